//! Rebuilds the journalled tables from the journal.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use aumos_store::sqlite;
use rusqlite::types::Value as Column;
use rusqlite::{Connection, TransactionBehavior, params_from_iter};
use serde_json::json;

use super::audit::{JournalledRows, LOSS_ACCEPTED};
use super::capture::definitions;
use super::columns::Spelled;
use super::shape::{COPY, Shape, quoted};
use crate::db::fund::{Fund, log_of};
use crate::db::head::Position;
use crate::db::journal::{Change, Entry};
use crate::db::sql::Db;
use crate::db::steps::{JOURNALLED, STEPS};
use crate::model::{Damage, Fault, FundError, Repair, Result, without_remedy};

/// What a repair does about damage that the journal cannot undo.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OnLoss {
    /// Leaves it, to be reported again. Where entries are missing or altered, nothing at all is changed.
    Refuse,
    /// Goes on from what is left, and says so in the journal for good.
    Accept,
}

/// Withheld values, by the hash that the journal has of them.
type Withheld = BTreeMap<String, Column>;

impl Fund {
    /// Rebuilds the journalled tables of the fund at `path`, after keeping a copy of the database. Other tables stay
    /// as they are, and a sound fund is not touched.
    pub fn repair(path: impl AsRef<Path>, on_loss: OnLoss) -> Result<Repair> {
        let path = path.as_ref();
        let mut before = Self::audit(path, None)?.findings();
        if before.is_empty() {
            return Ok(Repair::default());
        }

        let mut repair = Self::connect(path)?.rebuild(path, on_loss)?;
        repair.remaining = Self::audit(path, None)?.findings();
        before.retain(|finding| !repair.remaining.contains(finding));
        repair.mended = before.iter().map(|finding| without_remedy(finding)).collect();
        repair.mended.retain(|cause| !repair.lost.contains(cause));
        Ok(repair)
    }

    fn rebuild(&self, path: &Path, on_loss: OnLoss) -> Result<Repair> {
        let mut connection = self.lock();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let db = self.db(&transaction);
        let (audit, rows) = db.audit(self.head.read()?.as_ref(), None, &self.evidence_folder)?;

        let fault = audit.chain.fault.filter(|_| !audit.is_fault_accepted);
        let mut lost: Vec<Damage> = audit.damage.into_iter().filter(Damage::is_beyond_the_journal).collect();
        if on_loss == OnLoss::Refuse {
            if let Some(loss) = lost.iter().find(|loss| loss.is_loss_of_history()) {
                return Err(loss.clone().into());
            }
            if let Some(fault) = fault {
                return Err(Damage::EntryBeyondRepair { fault: fault.to_string() }.into());
            }
            lost.clear();
        }

        let copy = self.keep_copy(path)?;
        let mut lost: Vec<String> = lost.iter().map(|loss| without_remedy(&loss.to_string())).collect();
        lost.extend(fault.iter().map(Fault::to_string));
        if !db.has_table("checksums")? {
            // What is left is of an earlier format. It has no copies to rebuild, and is migrated like any other.
            drop(transaction);
            drop(connection);
            self.head.reset(&Position::start())?;
            Self::open(path)?.write(|db| db.accept_loss(&lost))?;
            return Ok(Repair { copy: Some(copy), lost, ..Repair::default() });
        }

        lost.extend(db.rebuild_tables(rows.as_ref())?);
        if on_loss == OnLoss::Accept {
            db.forget_altered_evidence(&self.evidence_folder)?;
            // An earlier format gets its hashes when it is migrated.
            if sqlite::format_of(db.sql)? == STEPS.len() as i64 {
                db.reset_row_hashes()?;
            }
            db.reset_checksums()?;
        }
        if !lost.is_empty() {
            db.accept_loss(&lost)?;
        }

        let mut baseline = json!({"reason": "repair"});
        if fault.is_some() {
            baseline["acceptedJournal"] = db.hash_of_stored_journal()?.into();
        }
        db.write_baseline(baseline)?;

        let position = db.count_commit()?;
        transaction.commit()?;
        self.head.reset(&position)?;
        Ok(Repair { copy: Some(copy), lost, ..Repair::default() })
    }

    /// Keeps the database, and as they are the head and the log, which may hold the text of entries that were lost.
    fn keep_copy(&self, path: &Path) -> Result<PathBuf> {
        let suffix = format!("before-repair-{}", self.now().strftime("%Y%m%dT%H%M%S%3f"));
        let copy = path.with_added_extension(&suffix);
        sqlite::copy(path, &copy)?;

        for file in [&self.head.0, &log_of(path)].into_iter().filter(|file| file.exists()) {
            let keep = || {
                let mut draft = aumos_store::Draft::of(file.with_added_extension(&suffix))?;
                std::io::copy(&mut std::fs::File::open(file)?, &mut draft)?;
                draft.replace()
            };
            keep().map_err(FundError::beside_database)?;
        }
        Ok(copy)
    }
}

impl Db<'_> {
    fn accept_loss(&self, lost: &[String]) -> Result<()> {
        self.append(LOSS_ACCEPTED, json!({"lost": lost})).map(drop)
    }

    /// Makes each journalled table and its copy anew. Where the chain is broken there are no `rows` to go by, and the
    /// copies are the best that is left. Returns the rows that could not be rebuilt.
    fn rebuild_tables(&self, rows: Option<&JournalledRows>) -> Result<Vec<String>> {
        let withheld = self.withheld_values()?;
        let mut tables: BTreeSet<String> = self.copied_tables()?.into_iter().collect();
        tables.extend(rows.into_iter().flat_map(BTreeMap::keys).cloned());

        let pristine = pristine_schema(sqlite::format_of(self.sql)?)?;
        for table in &tables {
            self.sql.execute_batch(&format!("DROP TABLE IF EXISTS {}", quoted(table)))?;
            definitions(&pristine, table)?.iter().try_for_each(|definition| self.sql.execute_batch(&definition.sql))?;
        }

        let mut lost = Vec::new();
        for shape in Shape::of_all(self.sql)?.iter().filter(|shape| tables.contains(&shape.name)) {
            if let Some(rows) = rows {
                lost.extend(self.refill(shape, rows, &withheld)?);
            } else {
                let (table, columns, copy) = (&shape.name, shape.columns(""), shape.copy());
                self.sql.execute_batch(&format!("INSERT INTO {table} ({columns}) SELECT {columns} FROM {copy}"))?;
            }
        }
        self.copy_tables(&Vec::from_iter(tables))?;
        self.sql.execute_batch("REINDEX")?;
        Ok(lost)
    }

    fn withheld_values(&self) -> Result<Withheld> {
        let mut values = Withheld::new();
        for table in JOURNALLED {
            let Some(column) = table.withheld else { continue };
            for source in [table.name.to_owned(), format!("{COPY}{}", table.name)] {
                if self.has_table(&source)? {
                    // A value that is no longer text is of no use.
                    let select = format!("SELECT withheld({column}), {column} FROM {source}");
                    let found = self.all(&select, [], |row| Ok(row.get(0).ok().zip(row.get(1).ok())))?;
                    values.extend(found.into_iter().flatten());
                }
            }
        }
        Ok(values)
    }

    /// Inserts each row as the entry that last wrote it has it.
    fn refill(&self, shape: &Shape, rows: &JournalledRows, withheld: &Withheld) -> Result<Vec<String>> {
        let Some(rows) = rows.get(&shape.name) else { return Ok(Vec::new()) };
        let places = shape.each_column(", ", |_| "?".into());
        let insert = format!("INSERT INTO {} ({}) VALUES ({places})", shape.name, shape.columns(""));

        let mut lost = Vec::new();
        for seq in rows.values().map(|written| written.seq).collect::<BTreeSet<_>>() {
            let text = self.entry_text(seq)?;
            let is_last = |change: &&Change| {
                change.table == shape.name && rows.get(change.key.get()).is_some_and(|written| written.seq == seq)
            };
            for change in Entry::parse(&text)?.changes.iter().filter(is_last) {
                match columns_of(shape, change, withheld) {
                    Some(columns) => drop(self.execute(&insert, params_from_iter(columns))?),
                    None => lost.push(format!(
                        "the row {} of the table {} was left out: the journal has only its hash, so set it up again",
                        change.key, shape.name
                    )),
                }
            }
        }
        Ok(lost)
    }

    /// Judgements keep the hashes of what they cited, so nothing of theirs is rewritten.
    fn forget_altered_evidence(&self, folder: &Path) -> Result<()> {
        for damage in self.altered_evidence(folder, usize::MAX)? {
            if let Damage::EvidenceAltered { hash } = damage {
                self.execute("DELETE FROM evidence WHERE body ->> 'contentHash' = ?", [hash])?;
            }
        }
        Ok(())
    }
}

/// A row's columns in the order of `shape`, or `None` if one of them is not to be had.
fn columns_of(shape: &Shape, change: &Change, withheld: &Withheld) -> Option<Vec<Column>> {
    let mut spelled: BTreeMap<String, Spelled> = serde_json::from_str(change.key.get()).ok()?;
    spelled.append(&mut serde_json::from_str(change.row?.get()).ok()?);

    let column = |name: &String| match spelled.remove(name)? {
        Spelled::Text(hash) if shape.withheld == Some(name.as_str()) => withheld.get(&hash).cloned(),
        value => value.into_column(),
    };
    shape.key.iter().chain(&shape.values).map(column).collect()
}

/// An empty database of that format, in memory.
fn pristine_schema(format: i64) -> Result<Connection> {
    let connection = Connection::open_in_memory()?;
    for step in STEPS.iter().take(usize::try_from(format).unwrap_or_default()) {
        step.apply(&connection)?;
    }
    Ok(connection)
}
