//! Keeps the tables true to the journal.
//!
//! Each journalled table has a copy, `journalled_<name>`, whose rows also name the entry that wrote them. Temporary
//! triggers keep the copy, or the checksum of a table that is not journalled, up to date. They exist only on our own
//! connections, so whatever else changes a table leaves the two apart.
//!
//! - `capture` writes each transaction's changes into its last entry.
//! - `check` answers a query from both a table and its copy, and compares the rows that it read with their entries.
//! - `hashed` does as much for prices and running runs, which have no entries.
//! - `audit` compares everything with the whole journal, and `repair` rebuilds the tables from it.
//! - `accepted` lets both go on after a broken chain that the operator has accepted.

mod accepted;
mod audit;
mod capture;
mod check;
mod columns;
mod hashed;
mod repair;
mod shape;

use std::sync::{Arc, Mutex, OnceLock};

use rusqlite::Connection;

pub(super) use self::audit::LOSS_ACCEPTED;
use self::check::RowsRead;
pub(crate) use self::hashed::Hashed;
pub use self::repair::OnLoss;
pub(super) use self::shape::Table;
use self::shape::{Shape, Shapes};
use crate::model::Result;

/// What one connection needs to capture and check changes. Most processes touch few tables, so each table's shape is
/// read, and its triggers are made, only when a statement first names it.
pub(super) struct Tracking {
    shapes: OnceLock<Shapes>,
    started: OnceLock<()>,
    rows_read: Arc<Mutex<RowsRead>>,
}

impl Tracking {
    /// Gives `connection` the SQL functions that the triggers and the checks call.
    pub fn register(connection: &Connection) -> Result<Self> {
        columns::register(connection)?;
        let rows_read = check::register(connection)?;
        Ok(Self { shapes: OnceLock::new(), started: OnceLock::new(), rows_read })
    }

    /// Makes what all triggers need, once. Call it outside a transaction, so that no rollback undoes it.
    pub fn start_capturing(&self, connection: &Connection) -> Result<()> {
        if self.started.get().is_none() {
            connection.execute_batch(capture::START)?;
            self.started.get_or_init(|| ());
        }
        Ok(())
    }

    /// The tables whose names are words of `sql`.
    fn shapes_in(&self, connection: &Connection, sql: &str) -> Result<Vec<&Shape>> {
        if let Some(shapes) = self.shapes.get() {
            return shapes.named_in(connection, sql);
        }
        let shapes = Shapes::list(connection)?;
        self.shapes.get_or_init(|| shapes).named_in(connection, sql)
    }
}
