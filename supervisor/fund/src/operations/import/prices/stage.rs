//! A scratch database on disk, in which the rows of an import wait, sorted by asset and day, until all are read.

use std::collections::BTreeMap;
use std::fmt;

use rusqlite::{Connection, params};

use super::history::{Adjustment, Day};
use crate::db::{At, Json};
use crate::model::Listing;
use crate::operations::import::refusal::{Importing, Reading, Refusal};

/// What is priced.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Subject {
    Asset(Listing),
    /// The base, of which one unit buys the rate, and the quote.
    Pair(String, String),
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Asset(asset) => asset.fmt(f),
            Self::Pair(base, quote) => write!(f, "{base}/{quote}"),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct SubjectId(u32);

/// One subject, in one file.
pub(super) struct Staged {
    pub id: SubjectId,
    pub subject: Subject,
    /// The index of its file.
    pub file: usize,
    pub adjustment: Adjustment,
    /// Whether the file has a column of splits, and one of dividends, so that an empty cell means that there was none.
    pub lists: [bool; 2],
}

pub(super) struct Stage {
    scratch: Connection,
    pub files: Vec<String>,
    pub subjects: Vec<Staged>,
    /// Those of the file that is being read.
    ids: BTreeMap<Subject, SubjectId>,
    /// How many rows have been put.
    pub rows: u64,
}

impl Stage {
    pub const MOST_SUBJECTS: usize = 100_000;

    pub fn new() -> rusqlite::Result<Self> {
        // With no name, SQLite makes a private temporary file once its cache is full, and deletes it on closing.
        let scratch = Connection::open("")?;
        scratch.execute_batch(
            "PRAGMA journal_mode = OFF;
             CREATE TABLE days (subject, start, bar, split, dividend, PRIMARY KEY (subject, start)) WITHOUT ROWID;
             BEGIN",
        )?;
        Ok(Self { scratch, files: Vec::new(), subjects: Vec::new(), ids: BTreeMap::new(), rows: 0 })
    }

    /// A later file may differ from an earlier one, and takes its place.
    pub fn begin_file(&mut self, name: &str) {
        self.files.push(name.into());
        self.ids.clear();
    }

    pub fn add_subject(&mut self, subject: Subject, adjustment: Adjustment, lists: [bool; 2]) -> Reading<SubjectId> {
        if let Some(id) = self.ids.get(&subject) {
            return Ok(*id);
        }
        if self.subjects.len() == Self::MOST_SUBJECTS {
            return Err(format!("an import may have {} assets; split it", Self::MOST_SUBJECTS).into());
        }
        let id = SubjectId(self.subjects.len() as u32);
        self.ids.insert(subject.clone(), id);
        self.subjects.push(Staged { id, subject, file: self.files.len() - 1, adjustment, lists });
        Ok(id)
    }

    pub fn subject(&self, SubjectId(id): SubjectId) -> &Subject {
        &self.subjects[id as usize].subject
    }

    /// A repeated row is harmless, and a different one for the same day is not.
    pub fn put(&mut self, SubjectId(id): SubjectId, day: &Day) -> Importing<()> {
        let mut upsert = self.scratch.prepare_cached(
            "INSERT INTO days (subject, start, bar, split, dividend) VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
             SET bar = ifnull(bar, ?3), split = ifnull(split, ?4), dividend = ifnull(dividend, ?5)
             WHERE ifnull(bar = ?3, 1) AND ifnull(split = ?4, 1) AND ifnull(dividend = ?5, 1)",
        )?;
        let row = params![id, At(day.start), day.bar.as_ref().map(Json), day.split.map(Json), day.dividend.map(Json)];
        if upsert.execute(row)? == 0 {
            let name = &self.subjects[id as usize].subject;
            return Err(Refusal::new(format!(
                "{name} has two different rows for one day; import one daily bar for each"
            ))
            .into());
        }
        self.rows += 1;
        Ok(())
    }

    /// Oldest first. There is one a day at most, from 1900 on, so they fit in memory.
    pub fn days(&self, SubjectId(id): SubjectId) -> rusqlite::Result<Vec<Day>> {
        let mut select = self
            .scratch
            .prepare_cached("SELECT start, bar, split, dividend FROM days WHERE subject = ? ORDER BY start")?;
        let days = select.query_map([id], |row| {
            Ok(Day {
                start: row.get::<_, At>(0)?.0,
                bar: row.get::<_, Option<Json<_>>>(1)?.map(|Json(bar)| bar),
                split: row.get::<_, Option<Json<_>>>(2)?.map(|Json(ratio)| ratio),
                dividend: row.get::<_, Option<Json<_>>>(3)?.map(|Json(paid)| paid),
            })
        })?;
        days.collect()
    }
}
