//! `fund.head`: how far the fund has got, kept outside the database so that a loss of its latest writes shows.
//!
//! It is written after each synced commit, so it may be behind the database and is never ahead of a sound one.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::sql::Db;
use crate::model::{Damage, FundError, Head, Result, sha256};

const FORMAT: &str = "aumos-head";
const VERSION: i64 = 1;
const LARGEST_FILE: u64 = 512;

/// How far a fund has got.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Position {
    /// Its synced transactions. Some, such as the filing of Evidence, make no entry.
    pub commits: i64,
    pub head: Head,
}

impl Position {
    pub fn start() -> Self {
        Self { commits: 0, head: Head::genesis() }
    }

    /// Every line is equally long and fits one sector, so it is overwritten whole, and on a full disk too.
    fn line(&self) -> String {
        let fields = format!("{FORMAT} {VERSION} {:020} {:020} {}", self.commits, self.head.seq, self.head.hash);
        format!("{fields} {}\n", &sha256(fields.as_bytes())[..16])
    }

    /// `None` if the line is damaged.
    fn parse(line: &[u8]) -> Result<Option<Self>> {
        let text = String::from_utf8_lossy(line);
        let Some((fields, checksum)) = text.rsplit_once(' ') else { return Ok(None) };
        if checksum.strip_suffix('\n') != Some(&sha256(fields.as_bytes())[..16]) {
            return Ok(None);
        }

        let fields: Vec<&str> = fields.split(' ').collect();
        let number = |index: usize| fields.get(index)?.parse::<i64>().ok();
        if let Some(found) = number(1).filter(|&found| found != VERSION) {
            return Err(FundError::NewerFormat { found, known: VERSION });
        }
        let head = number(3).zip(fields.get(4)).map(|(seq, &hash)| Head { seq, hash: hash.into() });
        Ok(number(2).zip(head).map(|(commits, head)| Self { commits, head }))
    }
}

pub(super) struct HeadFile(pub PathBuf);

impl HeadFile {
    pub fn beside(database: &Path) -> Self {
        Self(database.with_extension("head"))
    }

    /// `None` if it is missing or damaged. Read it before the database, which can then only be further on.
    pub fn read(&self) -> Result<Option<Position>> {
        let read = File::open(&self.0).and_then(|file| {
            file.lock_shared()?;
            aumos_store::read_at_most(&file, LARGEST_FILE)
        });
        match read {
            Ok(line) => Position::parse(&line),
            Err(error) if error.kind() == io::ErrorKind::NotFound || aumos_store::is_too_large(&error) => Ok(None),
            Err(error) => Err(FundError::beside_database(error)),
        }
    }

    /// Makes the file anew, whatever it held.
    pub fn reset(&self, position: &Position) -> Result<()> {
        aumos_store::replace(&self.0, position.line().as_bytes()).map_err(FundError::beside_database)
    }

    /// Moves on to `position`, unless another process has gone further. With `sync`, a new entry is on the disk here too.
    pub fn advance(&self, position: &Position, sync: bool) -> io::Result<()> {
        let file = File::options().read(true).write(true).open(&self.0)?;
        file.lock()?;
        let kept = Position::parse(&aumos_store::read_at_most(&file, LARGEST_FILE)?).ok().flatten();
        let Some(kept) = kept.filter(|kept| kept.commits < position.commits) else { return Ok(()) };
        file.write_all_at(position.line().as_bytes(), 0)?;
        file.unlock()?;

        // Most commits file Evidence. They do not wait for a second sync, which only a new entry is worth.
        if sync && position.head != kept.head { file.sync_data() } else { Ok(()) }
    }
}

impl Db<'_> {
    pub(super) fn position(&self) -> Result<Position> {
        // A fund of an earlier format, or one whose first commits were lost, lacks these tables.
        let commits = if self.has_table("commits")? { self.number("SELECT count FROM commits", [])? } else { 0 };
        let head = if self.has_table("journal")? { self.head()? } else { Head::genesis() };
        Ok(Position { commits, head })
    }

    /// Counts the open transaction, and returns where its commit will leave the fund.
    pub(super) fn count_commit(&self) -> Result<Position> {
        self.execute("UPDATE commits SET count = count + 1", [])?;
        self.position()
    }

    /// What the database lacks of all that had been written when `kept` was.
    pub(super) fn loss_since(&self, kept: &Position) -> Result<Option<Damage>> {
        let found = self.position()?;
        if found.head.seq < kept.head.seq {
            return Ok(Some(Damage::EntriesLost { found: found.head.seq, kept: kept.head.clone() }));
        }

        // Either column will do, so that damage to this one entry is not taken for the loss of all history.
        if found.head != kept.head && kept.head.seq > 0 {
            let stored = self.stored_entry(kept.head.seq)?;
            if !stored.is_some_and(|(text, hash)| hash == kept.head.hash || sha256(&text) == kept.head.hash) {
                return Ok(Some(Damage::HistoryReplaced { kept: kept.head.clone() }));
            }
        }
        Ok((found.commits < kept.commits)
            .then(|| Damage::WritesLost { count: kept.commits.saturating_sub(found.commits) }))
    }
}
