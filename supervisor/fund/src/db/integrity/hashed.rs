//! The rows that a ruling or an approval relies on, and that the journal does not cover. Each has a hash of its own, so
//! that a change to one shows without reading its whole table.

use rusqlite::{Params, Row};

use super::columns::row_hash;
use crate::db::sql::Db;
use crate::model::{Damage, Result};

/// A table with a `row_hash` column.
pub(crate) struct Hashed {
    table: &'static str,
    /// Those that the hash covers, in the order in which they are read and written.
    columns: &'static str,
}

impl Hashed {
    pub const SERIES: Self = Self { table: "series", columns: "body, id, symbol" };
    pub const BARS: Self = Self { table: "bars", columns: "body, series, start" };
    pub const ACTIONS: Self = Self { table: "actions", columns: "amount, series, at, kind" };
    pub const RATES: Self = Self { table: "rates", columns: "rate, base, quote, start" };
    /// Its hash holds until the run is sealed or ends.
    pub const RUNS: Self = Self { table: "runs", columns: "invocation, body, id, instance, invocation_id" };

    const ALL: [Self; 5] = [Self::SERIES, Self::BARS, Self::ACTIONS, Self::RATES, Self::RUNS];

    /// A statement that takes the columns as its parameters. `verb` is `INSERT` or `REPLACE`.
    fn writing(&self, verb: &str) -> String {
        let Self { table, columns } = self;
        let values = Vec::from_iter((1..).zip(columns.split(',')).map(|(number, _)| format!("?{number}"))).join(", ");
        format!("{verb} INTO {table} ({columns}, row_hash) VALUES ({values}, row_hash({values}))")
    }
}

impl Db<'_> {
    /// The first `limit` rows that `clauses` select. Where reads are checked, each must have its hash.
    pub(in crate::db) fn hashed_rows<T>(
        &self,
        Hashed { table, columns }: Hashed,
        clauses: &str,
        params: impl Params + Clone,
        limit: usize,
        mut read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let select = format!("SELECT {columns}, row_hash FROM {table} {clauses}");
        let rows = self.rows(&select, params, limit, |row| {
            if self.checked && !has_its_hash(row) { Ok(None) } else { read(row).map(Some) }
        })?;
        Option::from_iter(rows).ok_or_else(|| Damage::ChecksumWrong { table: table.into() }.into())
    }

    pub fn insert_hashed(&self, table: Hashed, columns: impl Params) -> Result<()> {
        self.execute(&table.writing("INSERT"), columns).map(drop)
    }

    pub fn replace_hashed(&self, table: Hashed, columns: impl Params) -> Result<()> {
        self.execute(&table.writing("REPLACE"), columns).map(drop)
    }

    /// Takes every such row as right. The checksums cover these hashes, so reset those afterwards.
    pub(in crate::db) fn reset_row_hashes(&self) -> Result<()> {
        for Hashed { table, columns } in Hashed::ALL {
            let hash = format!("row_hash({columns})");
            self.execute(&format!("UPDATE {table} SET row_hash = {hash} WHERE row_hash IS NOT {hash}"), [])?;
        }
        Ok(())
    }
}

fn has_its_hash(row: &Row) -> bool {
    let last = row.as_ref().column_count() - 1;
    row.get(last).ok() == Some(row_hash((0..last).map(|column| row.get_ref_unwrap(column))))
}
