//! Checks the rows that one query relies on, at a cost in proportion to the query's own.
//!
//! The query is also put to the journalled copies. Equal answers show that no row which bears on it was changed, added
//! or removed. The newest of the copied rows that it read are then compared with the entries that wrote them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, PoisonError};

use rusqlite::functions::FunctionFlags;
use rusqlite::{Connection, Params};

use super::audit::is_plain_sql_error;
use super::columns::row_hash;
use super::shape::{Shape, literal, quoted};
use crate::db::journal::Entry;
use crate::db::sql::Db;
use crate::model::{Damage, FundError, Result};

/// How many entries one query is compared with.
const MOST_ENTRIES: usize = 32;

/// A row's table, key and other columns, by the entry that wrote it.
pub(super) type RowsRead = BTreeMap<i64, BTreeSet<[String; 3]>>;

/// Gives `connection` the function `note_row`, by which a query of a copy says what it read.
pub(super) fn register(connection: &Connection) -> rusqlite::Result<Arc<Mutex<RowsRead>>> {
    let shared = Arc::<Mutex<RowsRead>>::default();
    let rows_read = shared.clone();
    connection.create_scalar_function("note_row", 4, FunctionFlags::SQLITE_UTF8, move |call| {
        // A row of the open transaction has no entry yet.
        if let Some(seq) = call.get(0)? {
            let mut rows_read = rows_read.lock().unwrap_or_else(PoisonError::into_inner);
            rows_read.entry(seq).or_default().insert([call.get(1)?, call.get(2)?, call.get(3)?]);
            if rows_read.len() > MOST_ENTRIES {
                rows_read.pop_first();
            }
        }
        Ok(true)
    })?;
    Ok(shared)
}

impl Db<'_> {
    /// Fails unless the first `limit` rows of the query's answer are what the journal would give.
    pub(in crate::db) fn check(&self, sql: &str, params: impl Params + Clone, limit: usize) -> Result<()> {
        let tables = self.journalled_tables_in(sql)?;
        if tables.is_empty() || !self.sql.prepare_cached(sql)?.readonly() {
            return Ok(());
        }
        let altered = || {
            let table = tables.iter().map(|shape| shape.name.as_str()).collect::<Vec<_>>().join(" or ");
            Damage::TableAltered { table }.into()
        };

        self.take_rows_read();
        let journalled = self.answer(&on_copies(sql, &tables), params.clone(), limit)?;
        match self.answer(sql, params, limit) {
            Ok(answer) if answer == journalled => {}
            Err(error) if !is_plain_sql_error(&error) => return Err(error),
            _ => return Err(altered()),
        }

        let needs_its_entry =
            |[table, ..]: &[String; 3]| tables.iter().any(|shape| shape.name == *table && shape.needs_its_entries);
        for (seq, mut rows) in self.take_rows_read() {
            let text = match self.entry_text(seq) {
                Err(FundError::JournalDamaged(_)) if !rows.iter().any(needs_its_entry) => continue,
                text => text?,
            };
            for change in Entry::parse(&text)?.changes {
                rows.remove(
                    &[change.table, change.key.get(), change.row.map_or("", |row| row.get())].map(String::from),
                );
            }
            if !rows.is_empty() {
                return Err(altered());
            }
        }
        Ok(())
    }

    /// The same query, answered by the journalled copies. `None` if it reads no journalled table.
    pub(in crate::db) fn as_journalled(&self, sql: &str) -> Result<Option<String>> {
        let tables = self.journalled_tables_in(sql)?;
        Ok((!tables.is_empty() && self.sql.prepare_cached(sql)?.readonly()).then(|| on_copies(sql, &tables)))
    }

    fn journalled_tables_in(&self, sql: &str) -> Result<Vec<&Shape>> {
        let mut shapes = self.tracking.shapes_in(self.sql, sql)?;
        shapes.retain(|shape| shape.is_journalled);
        Ok(shapes)
    }

    /// A hash of each row, in no order.
    fn answer(&self, sql: &str, params: impl Params, limit: usize) -> Result<Vec<i64>> {
        let mut statement = self.sql.prepare_cached(sql)?;
        let width = statement.column_count();
        let rows =
            statement.query_map(params, |row| Ok(row_hash((0..width).map(|column| row.get_ref_unwrap(column)))))?;
        let mut hashes: Vec<i64> = rows.take(limit).collect::<rusqlite::Result<_>>()?;
        hashes.sort_unstable();
        Ok(hashes)
    }

    fn take_rows_read(&self) -> RowsRead {
        std::mem::take(&mut self.tracking.rows_read.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Puts each table's copy in its place, by giving the table's name to a common table expression.
fn on_copies(sql: &str, tables: &[&Shape]) -> String {
    let stand_in = |shape: &&Shape| {
        let rowid = if shape.key == ["rowid"] { "rowid AS rowid," } else { "" };
        let row = format!("{}, {}, {}", literal(&shape.name), shape.key_json(""), shape.values_json());
        let (table, copy) = (quoted(&shape.name), quoted(&shape.copy()));
        // Outside a subquery, SQLite would put the constants of the query's own conditions in the place of these columns.
        format!(
            "{table} AS NOT MATERIALIZED (SELECT {rowid} * FROM {copy} WHERE (SELECT note_row(journal_entry, {row})))"
        )
    };
    let stand_ins = tables.iter().map(stand_in).collect::<Vec<_>>().join(", ");
    match sql.trim_start().strip_prefix("WITH ") {
        Some(rest) => format!("WITH {stand_ins}, {rest}"),
        None => format!("WITH {stand_ins} {sql}"),
    }
}
