//! An open transaction, and the types of its columns.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use jiff::Timestamp;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use rusqlite::{Connection, Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::integrity::Tracking;
use crate::model::{FundError, Result};

/// An open transaction, and the time at which it began.
pub(crate) struct Db<'a> {
    /// Write only through the methods, since what passes by them is not captured and reads as damage.
    pub(super) sql: &'a Connection,
    pub now: Timestamp,
    pub(super) tracking: &'a Tracking,
    /// Whether each query checks the rows that it relies on against the journal.
    pub(super) checked: bool,
    /// Where changes are captured, the tables that are known to have their triggers.
    pub(super) captured_tables: Option<RefCell<BTreeSet<String>>>,
    /// The last entry that can take no more changes.
    pub(super) last_final_entry: Cell<i64>,
}

impl Db<'_> {
    /// Returns how many rows changed.
    pub fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.capture_writes_of(sql)?;
        Ok(self.sql.prepare_cached(sql)?.execute(params)?)
    }

    pub fn first<T>(
        &self,
        sql: &str,
        params: impl Params + Clone,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.rows(sql, params, 1, read)?.pop())
    }

    pub fn all<T>(
        &self,
        sql: &str,
        params: impl Params + Clone,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.rows(sql, params, usize::MAX, read)
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params + Clone,
        limit: usize,
        mut read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        if self.captured_tables.is_some() && !self.sql.prepare_cached(sql)?.readonly() {
            self.capture_writes_of(sql)?;
        }
        if self.checked {
            self.check(sql, params.clone(), limit)?;
        }

        let mut query = |sql: &str| -> Result<Vec<T>> {
            let mut statement = self.sql.prepare_cached(sql)?;
            Ok(statement.query_map(params.clone(), &mut read)?.take(limit).collect::<rusqlite::Result<_>>()?)
        };
        match query(sql) {
            // One unreadable row must not hide the others, and the journalled copy still has it.
            Err(error @ (FundError::Damaged(_) | FundError::Database(_))) => match self.as_journalled(sql) {
                Ok(Some(journalled)) => query(&journalled).or(Err(error)),
                _ => Err(error),
            },
            answer => answer,
        }
    }

    pub(super) fn has_table(&self, name: &str) -> Result<bool> {
        Ok(self.number("SELECT 1 FROM sqlite_schema WHERE type = 'table' AND name = ?", [name])? == 1)
    }

    /// The number that a query such as `SELECT count(*)` gives, or 0 for none.
    pub fn number(&self, sql: &str, params: impl Params + Clone) -> Result<i64> {
        Ok(self.first(sql, params, |row| row.get::<_, Option<i64>>(0))?.flatten().unwrap_or(0))
    }
}

/// Reads a row's first column as JSON.
pub(crate) fn body<T: DeserializeOwned>(row: &Row) -> rusqlite::Result<T> {
    row.get(0).map(|Json(value)| value)
}

/// A column of JSON text.
#[derive(Clone)]
pub(crate) struct Json<T>(pub T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.into_sql(to)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(|error| FromSqlError::Other(error.into()))
    }
}

/// A column of milliseconds since 1970.
#[derive(Clone, Copy)]
pub(crate) struct At(pub Timestamp);

impl ToSql for At {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        self.0.as_millisecond().into_sql(to)
    }
}

impl FromSql for At {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Timestamp::from_millisecond(value.as_i64()?).map(Self).map_err(|error| FromSqlError::Other(error.into()))
    }
}
