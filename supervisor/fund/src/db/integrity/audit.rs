//! Checks everything that the fund holds: the chain, the head, each table and the Evidence files.

use std::collections::BTreeMap;
use std::path::Path;

use rusqlite::ErrorCode;

use super::capture::BASELINE;
use super::columns::row_hash;
use super::shape::{Shape, quoted};
use crate::db::contents;
use crate::db::fund::Fund;
use crate::db::head::Position;
use crate::db::journal::{Chain, Entry};
use crate::db::sql::Db;
use crate::model::{Audit, Damage, FundError, Result};

/// The entry in which the operator accepts that something is gone.
pub(in crate::db) const LOSS_ACCEPTED: &str = "loss-accepted";

/// How many faults of one table, or of the Evidence folder, are listed.
const MOST_LISTED: usize = 10;

/// What the journal says of each row, by table and key.
pub(super) type JournalledRows = BTreeMap<String, BTreeMap<String, Written>>;

#[derive(Clone, Copy)]
pub(super) struct Written {
    pub seq: i64,
    hash: i64,
}

impl Fund {
    /// Checks the whole fund at `path`, which may be too damaged to open. `expected` is a hash that its journal must
    /// lead through. A sound fund of an earlier format is migrated first, and nothing else is written.
    pub fn audit(path: impl AsRef<Path>, expected: Option<&str>) -> Result<Audit> {
        let path = path.as_ref();
        let opened = match Self::open(path) {
            Err(error) if error.damage().is_some() => Self::connect(path),
            opened => opened,
        };
        let audit = opened.and_then(|fund| {
            let kept = fund.head.read()?;
            fund.read(|db| db.audit(kept.as_ref(), expected, &fund.evidence_folder))
        });
        match audit {
            Ok((audit, _)) => Ok(audit),
            Err(error) => Ok(Audit::of(Chain::new(None), vec![unreadable(error)?])),
        }
    }
}

impl Audit {
    pub(in crate::db) fn of(chain: Chain, damage: Vec<Damage>) -> Self {
        Self {
            chain: chain.finish(),
            damage,
            accepted_losses: Vec::new(),
            is_fault_accepted: false,
            signed: None,
            is_of_export: false,
        }
    }
}

impl Db<'_> {
    /// Also returns the rows that the journal gives, unless its chain has a fault that was not accepted.
    pub(super) fn audit(
        &self,
        kept: Option<&Position>,
        expected: Option<&str>,
        evidence_folder: &Path,
    ) -> Result<(Audit, Option<JournalledRows>)> {
        let is_tracked = self.has_table("checksums")?;
        let mut damage = Vec::new();
        match kept {
            Some(kept) => damage.extend(self.loss_since(kept)?),
            None => damage.extend(is_tracked.then_some(Damage::HeadUnreadable)),
        }

        let mut chain = Chain::new(expected);
        let mut accepted_losses = Vec::new();
        let rows = if self.has_table("journal")? { self.replay(&mut chain, &mut accepted_losses)? } else { None };

        // What one check cannot read does not keep the others from being made.
        let mut gather = |found: Result<Vec<Damage>>| -> Result<()> {
            damage.extend(found.or_else(|error| unreadable(error).map(|damage| vec![damage]))?);
            Ok(())
        };
        gather(self.malformations())?;
        if is_tracked {
            if let Some(rows) = &rows {
                gather(self.altered_rows(rows))?;
            }
            gather(self.wrong_checksums())?;
            gather(self.altered_evidence(evidence_folder, MOST_LISTED))?;
        }
        let is_fault_accepted = chain.is_broken() && rows.is_some();
        Ok((Audit { accepted_losses, is_fault_accepted, ..Audit::of(chain, damage) }, rows))
    }

    /// The first way in which the tables differ from the journal or their checksums.
    pub(in crate::db) fn first_alteration(&self) -> Result<Option<Damage>> {
        let rows = self.replay(&mut Chain::new(None), &mut Vec::new())?;
        let altered = rows.map(|rows| self.altered_rows(&rows)).transpose()?.unwrap_or_default();
        Ok(altered.into_iter().chain(self.wrong_checksums()?).next())
    }

    /// The rows that the whole journal gives, or else its part since a broken chain was accepted.
    fn replay(&self, chain: &mut Chain, accepted_losses: &mut Vec<i64>) -> Result<Option<JournalledRows>> {
        if let Some(rows) = self.replay_from(i64::MIN, chain, accepted_losses)? {
            return Ok(Some(rows));
        }
        let Some(accepted) = self.accepted_head()? else { return Ok(None) };
        accepted_losses.retain(|seq| *seq < accepted.seq);
        accepted_losses.push(accepted.seq);
        self.replay_from(accepted.seq + 1, &mut Chain::after(accepted), accepted_losses)
    }

    fn replay_from(
        &self,
        first: i64,
        chain: &mut Chain,
        accepted_losses: &mut Vec<i64>,
    ) -> Result<Option<JournalledRows>> {
        let mut rows = JournalledRows::new();
        self.each_entry(|seq, text, hash| {
            if seq < first {
                return Ok(true);
            }
            if !chain.follow(seq, text, hash) {
                return Ok(false);
            }

            let entry = Entry::parse(text)?;
            match entry.kind {
                BASELINE => rows.clear(),
                LOSS_ACCEPTED => accepted_losses.push(seq),
                _ => {}
            }
            for change in entry.changes {
                let table = rows.entry(change.table.into()).or_default();
                match change.row {
                    Some(row) => table.insert(change.key.get().into(), Written { seq, hash: hash_of(row.get()) }),
                    None => table.remove(change.key.get()),
                };
            }
            Ok(true)
        })?;
        Ok((!chain.is_broken()).then_some(rows))
    }

    fn malformations(&self) -> Result<Vec<Damage>> {
        let mut found: Vec<String> =
            self.all(&format!("PRAGMA main.integrity_check({MOST_LISTED})"), [], |row| row.get(0))?;
        found.retain(|line| line != "ok");
        Ok(found.into_iter().map(|detail| Damage::Malformed { detail }).collect())
    }

    fn altered_rows(&self, journalled: &JournalledRows) -> Result<Vec<Damage>> {
        let shapes = Shape::of_all(self.sql)?;
        let shapes: Vec<&Shape> = shapes.iter().filter(|shape| shape.is_journalled).collect();
        let dropped = journalled.keys().filter(|table| shapes.iter().all(|shape| shape.name != **table));
        let mut damage: Vec<Damage> = dropped.map(|table| Damage::TableAltered { table: table.clone() }).collect();

        let no_rows = BTreeMap::new();
        for shape in shapes {
            let expected = journalled.get(&shape.name).unwrap_or(&no_rows);
            damage.extend(self.compare(shape, &shape.name, "NULL", expected)?);
            damage.extend(self.compare(shape, &shape.copy(), "coalesce(journal_entry, 0)", expected)?);
        }
        Ok(damage)
    }

    /// Compares a table or its copy with the journal. `entry` is an expression for the entry that a row names, if any.
    fn compare(
        &self,
        shape: &Shape,
        table: &str,
        entry: &str,
        expected: &BTreeMap<String, Written>,
    ) -> Result<Vec<Damage>> {
        let mut unseen: BTreeMap<&str, Written> =
            expected.iter().map(|(key, written)| (key.as_str(), *written)).collect();
        let mut damage = Vec::new();

        let select = format!(
            "SELECT {}, {}, {entry} FROM {} NOT INDEXED",
            shape.key_json(""),
            shape.values_json(),
            quoted(table)
        );
        let mut statement = self.sql.prepare(&select)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let (key, values, named): (String, String, Option<i64>) = (row.get(0)?, row.get(1)?, row.get(2)?);
            match unseen.remove(key.as_str()) {
                None => damage.push(Damage::RowAdded { table: table.into(), key }),
                Some(Written { seq, hash }) if hash != hash_of(&values) || named.is_some_and(|named| named != seq) => {
                    damage.push(Damage::RowChanged { table: table.into(), key, seq });
                }
                Some(_) => {}
            }
            damage.truncate(MOST_LISTED);
        }

        let missing = |(key, Written { seq, .. }): (&str, Written)| Damage::RowMissing {
            table: table.into(),
            key: key.into(),
            seq,
        };
        Ok(damage.into_iter().chain(unseen.into_iter().map(missing)).take(MOST_LISTED).collect())
    }

    fn wrong_checksums(&self) -> Result<Vec<Damage>> {
        let mut wrong = Vec::new();
        for (table, sum) in self.compute_checksums()? {
            if self.number("SELECT sum = ? FROM checksums WHERE name = ?", (sum, &table))? != 1 {
                wrong.push(Damage::ChecksumWrong { table });
            }
        }
        Ok(wrong)
    }

    /// Up to `limit` of the Evidence files that are missing or do not have their hash.
    pub(super) fn altered_evidence(&self, folder: &Path, limit: usize) -> Result<Vec<Damage>> {
        let mut damage = Vec::new();
        for hash in self.hashes_of_files()? {
            if let Err(error) = contents::load(folder, &hash) {
                damage.push(error.damage().ok_or(error)?);
            }
            if damage.len() == limit {
                break;
            }
        }
        Ok(damage)
    }
}

fn hash_of(row: &str) -> i64 {
    row_hash([row.into()].into_iter())
}

/// Our own statements fail with SQLite's plain error only where a table, a column or its JSON is not as it was made.
pub(super) fn is_plain_sql_error(error: &FundError) -> bool {
    matches!(error, FundError::Database(cause) if matches!(cause.sqlite_error_code(), None | Some(ErrorCode::Unknown)))
}

fn unreadable(error: FundError) -> Result<Damage> {
    match &error {
        FundError::Database(cause) if is_plain_sql_error(&error) => Ok(Damage::Malformed { detail: cause.to_string() }),
        _ => error.damage().ok_or(error),
    }
}
