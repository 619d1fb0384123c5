//! Writes what a transaction did to the journalled tables into its last entry.

use std::collections::{BTreeMap, BTreeSet};

use rusqlite::params;
use serde_json::json;

use super::columns::CHECKSUM_MASK;
use super::shape::{COPY, Shape, literal, quoted};
use crate::db::sql::Db;
use crate::db::steps::JOURNALLED;
use crate::model::{Damage, Result};

/// The entry that states every journalled row anew. What came before it no longer bears on the tables.
pub(super) const BASELINE: &str = "baseline";

/// The entry for changes that have no other.
const ROWS_CHANGED: &str = "rows-changed";

/// A baseline goes on in a further entry past this size, so that checking one of its rows stays cheap.
const BASELINE_BYTES: usize = 64 << 10;
const BASELINE_BATCH: i64 = 16;

/// The name under which the definitions of all tables have their checksum.
pub(super) const SCHEMA: &str = "sqlite_schema";

/// Rows by table and key, as JSON. A removed row is `null`.
type Changes = BTreeMap<(String, String), String>;

/// What a connection needs before its first trigger. Without recursive ones, a row that REPLACE deletes would go unnoticed.
pub(super) const START: &str =
    "PRAGMA recursive_triggers = ON; CREATE TEMP TABLE captured (name TEXT, removed_key TEXT, was_sound INTEGER)";

/// The SQL that makes one table's triggers.
fn triggers(shape: &Shape) -> String {
    let actions = if shape.is_journalled { keep_copy(shape) } else { keep_checksum(shape) };
    let trigger = |(event, action)| {
        let (trigger, table) = (quoted(&format!("{} {event}", shape.name)), quoted(&shape.name));
        format!("CREATE TEMP TRIGGER {trigger} AFTER {event} ON main.{table} {action};")
    };
    ["INSERT", "UPDATE", "DELETE"].into_iter().zip(actions).map(trigger).collect()
}

/// What follows an insert, an update and a delete of a journalled row. A copied row has no entry until the commit.
fn keep_copy(shape: &Shape) -> [String; 3] {
    let (name, copy) = (literal(&shape.name), quoted(&shape.copy()));
    let (is_old, is_new, old_key) = (shape.same_key_as("old."), shape.same_key_as("new."), shape.key_json("old."));

    // A key that the copy has already belongs to a row that was lost.
    let insert = format!(
        "BEGIN INSERT INTO captured VALUES ({name}, NULL, NOT EXISTS (SELECT 1 FROM {copy} WHERE {is_new}));
         REPLACE INTO {copy} ({}) VALUES ({}); END",
        shape.columns(""),
        shape.columns("new."),
    );

    // The copy takes only the columns that change, and only from their true values, so no edit gets into the journal.
    let changed = shape.each_column(" OR ", |column| format!("new.{column} IS NOT old.{column}"));
    let sound =
        shape.each_column(" AND ", |column| format!("(new.{column} IS old.{column} OR {column} IS old.{column})"));
    let set = shape
        .each_column(", ", |column| format!("{column} = iif(new.{column} IS old.{column}, {column}, new.{column})"));
    let update = format!(
        "WHEN {changed}
         BEGIN INSERT INTO captured VALUES ({name}, {old_key}, EXISTS (SELECT 1 FROM {copy} WHERE {is_old} AND {sound}));
         UPDATE {copy} SET {set}, journal_entry = NULL WHERE {is_old}; END"
    );

    let delete =
        format!("BEGIN INSERT INTO captured VALUES ({name}, {old_key}, 1); DELETE FROM {copy} WHERE {is_old}; END");
    [insert, update, delete]
}

/// What follows an insert, an update and a delete in any other table.
fn keep_checksum(shape: &Shape) -> [String; 3] {
    let add = format!("+ row_hash({})", shape.columns("new."));
    let subtract = format!("- row_hash({})", shape.columns("old."));
    let name = literal(&shape.name);
    [&add, &format!("{add} {subtract}"), &subtract].map(|change| {
        format!("BEGIN UPDATE checksums SET sum = (sum {change}) & {CHECKSUM_MASK} WHERE name = {name}; END")
    })
}

impl Db<'_> {
    /// Makes sure that each table which `sql` names has its triggers, if this transaction captures its changes.
    pub(in crate::db) fn capture_writes_of(&self, sql: &str) -> Result<()> {
        let Some(captured_tables) = &self.captured_tables else { return Ok(()) };
        for shape in self.tracking.shapes_in(self.sql, sql)? {
            if captured_tables.borrow().contains(&shape.name) {
                continue;
            }

            // A rollback takes back the triggers that its transaction made, so only SQLite knows which are there.
            let mut select = self.sql.prepare_cached("SELECT 1 FROM temp.sqlite_schema WHERE tbl_name = ?")?;
            if !select.exists([&shape.name])? {
                self.sql.execute_batch(&triggers(shape))?;
            }
            captured_tables.borrow_mut().insert(shape.name.clone());
        }
        Ok(())
    }

    /// Puts the changes so far into the transaction's last entry, or into one of their own.
    pub(in crate::db) fn journal_changes(&self) -> Result<()> {
        let captured: Vec<(String, Option<String>, bool)> =
            self.all("DELETE FROM captured RETURNING name, removed_key, was_sound", [], |row| {
                Ok((row.get(0)?, row.get(1)?, row.get(2)?))
            })?;
        if let Some((table, ..)) = captured.iter().find(|(.., was_sound)| !was_sound) {
            return Err(Damage::TableAltered { table: table.clone() }.into());
        }

        let mut seq = self.head()?.seq;
        if !captured.is_empty() {
            if seq == self.last_final_entry.get() {
                seq = self.append(ROWS_CHANGED, json!({}))?.seq;
            }

            // A row that was written again takes the place of its removal.
            let removed = captured.iter().filter_map(|(table, key, _)| Some((table.clone(), key.clone()?)));
            let mut changes: Changes = removed.map(|row| (row, "null".into())).collect();
            for table in BTreeSet::from_iter(captured.iter().map(|(table, ..)| table)) {
                for shape in self.tracking.shapes_in(self.sql, table)? {
                    changes.extend(self.claim_rows(shape, seq, i64::MAX)?);
                }
            }
            self.attach(seq, &spelled(changes))?;
        }
        self.last_final_entry.set(seq);
        Ok(())
    }

    /// Gives entry `seq` up to `limit` of the copied rows that have none.
    fn claim_rows(&self, shape: &Shape, seq: i64, limit: i64) -> Result<Changes> {
        let copy = quoted(&shape.copy());
        let key = shape.key.iter().map(|column| quoted(column)).collect::<Vec<_>>().join(", ");
        let claim = format!(
            "UPDATE {copy} SET journal_entry = ? WHERE ({key}) IN (SELECT {key} FROM {copy} WHERE journal_entry IS NULL LIMIT ?)
             RETURNING {}, {}",
            shape.key_json(""),
            shape.values_json(),
        );
        let rows = self.all(&claim, [seq, limit], |row| Ok(((shape.name.clone(), row.get(0)?), row.get(1)?)))?;
        Ok(rows.into_iter().collect())
    }

    /// Makes the copy of each declared table anew, from the rows that it has. They still need [`Self::write_baseline`].
    pub(in crate::db) fn copy_declared_tables(&self) -> Result<()> {
        self.copy_tables(&JOURNALLED.iter().map(|table| table.name.to_owned()).collect::<Vec<_>>())
    }

    pub(super) fn copy_tables(&self, tables: &[String]) -> Result<()> {
        for table in self.copied_tables()? {
            self.sql.execute_batch(&format!("DROP TABLE {}", quoted(&format!("{COPY}{table}"))))?;
        }

        // With the same indexes, a query costs the same on the copy and finds its rows in the same order.
        for table in tables {
            let copy = format!("{COPY}{table}");
            for Definition { name, sql } in definitions(self.sql, table)? {
                let columns = sql.split_once('(').map_or("", |(_, columns)| columns);
                self.sql.execute_batch(&if name == *table {
                    format!("CREATE TABLE {copy} (journal_entry INTEGER, {columns}")
                } else {
                    format!("CREATE INDEX {COPY}{name} ON {copy} ({columns}")
                })?;
            }
            let index = format!("CREATE INDEX {copy}_pending ON {copy} (journal_entry) WHERE journal_entry IS NULL");
            self.sql.execute_batch(&index)?;
        }

        for shape in Shape::of_all(self.sql)?.iter().filter(|shape| shape.is_journalled) {
            let (copy, columns, table) = (shape.copy(), shape.columns(""), &shape.name);
            self.sql.execute_batch(&format!("INSERT INTO {copy} ({columns}) SELECT {columns} FROM {table}"))?;
        }
        Ok(())
    }

    /// The tables that have a copy.
    pub(super) fn copied_tables(&self) -> Result<Vec<String>> {
        let select =
            "SELECT substr(name, length(?1) + 1) FROM sqlite_schema WHERE type = 'table' AND name GLOB ?1 || '*'";
        self.all(select, [COPY], |row| row.get(0))
    }

    /// Journals every row of the copies that were just made.
    pub(in crate::db) fn write_baseline(&self, body: serde_json::Value) -> Result<()> {
        let mut seq = self.append(BASELINE, body)?.seq;
        let (mut changes, mut bytes) = (Changes::new(), 0);
        for shape in Shape::of_all(self.sql)?.iter().filter(|shape| shape.is_journalled) {
            loop {
                let batch = self.claim_rows(shape, seq, BASELINE_BATCH)?;
                if batch.is_empty() {
                    break;
                }
                bytes += batch.values().map(String::len).sum::<usize>();
                changes.extend(batch);

                if bytes > BASELINE_BYTES {
                    self.attach(seq, &spelled(std::mem::take(&mut changes)))?;
                    (seq, bytes) = (self.append(ROWS_CHANGED, json!({}))?.seq, 0);
                }
            }
        }
        self.attach(seq, &spelled(changes))
    }

    /// Takes every table that is not journalled as right.
    pub(in crate::db) fn reset_checksums(&self) -> Result<()> {
        self.execute("DELETE FROM checksums", [])?;
        for (name, sum) in self.compute_checksums()? {
            self.execute("INSERT INTO checksums (name, sum) VALUES (?, ?)", params![name, sum])?;
        }
        Ok(())
    }

    pub(super) fn compute_checksums(&self) -> Result<BTreeMap<String, i64>> {
        let schema = format!("SELECT row_hash(type, name, tbl_name, sql) FROM {SCHEMA} WHERE name NOT GLOB 'sqlite_*'");
        let mut queries = vec![(SCHEMA.to_owned(), schema)];
        for shape in Shape::of_all(self.sql)?.into_iter().filter(|shape| !shape.is_journalled) {
            let select = format!("SELECT row_hash({}) FROM {} NOT INDEXED", shape.columns(""), quoted(&shape.name));
            queries.push((shape.name, select));
        }

        let mut sums = BTreeMap::new();
        for (name, select) in queries {
            let mut statement = self.sql.prepare(&select)?;
            let mut hashes = statement.query_map([], |row| row.get::<_, i64>(0))?;
            sums.insert(name, hashes.try_fold(0, |sum, hash| hash.map(|hash| (sum + hash) & CHECKSUM_MASK))?);
        }
        Ok(sums)
    }
}

/// The statement that made a table or an index.
pub(super) struct Definition {
    pub name: String,
    pub sql: String,
}

/// Those of a table and then of its indexes.
pub(super) fn definitions(connection: &rusqlite::Connection, table: &str) -> Result<Vec<Definition>> {
    let select =
        "SELECT name, sql FROM sqlite_schema WHERE tbl_name = ? AND type IN ('table', 'index') AND sql IS NOT NULL
                  ORDER BY type = 'index', rowid";
    let mut statement = connection.prepare(select)?;
    let found = statement.query_map([table], |row| Ok(Definition { name: row.get(0)?, sql: row.get(1)? }))?;
    Ok(found.collect::<rusqlite::Result<_>>()?)
}

fn spelled(changes: Changes) -> Vec<String> {
    changes.into_iter().map(|((table, key), row)| format!(r#"{{"key":{key},"row":{row},"table":"{table}"}}"#)).collect()
}
