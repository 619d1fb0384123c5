//! Keeps the tables true to the journal.
//!
//! Each journalled table has a copy, `journalled_<name>`, whose rows also name the entry that wrote them. Temporary
//! triggers keep the copy, or the checksum of a table that is not journalled, up to date. They exist only on our own
//! connections, so whatever else changes a table leaves the two apart.
//!
//! - `capture` writes each transaction's changes into its last entry.
//! - `check` answers a query from both a table and its copy, and compares the rows that it read with their entries.
//! - `audit` compares everything with the whole journal, and `repair` rebuilds the tables from it.

mod audit;
mod capture;
mod check;
mod columns;
mod repair;
mod shape;

use std::sync::{Arc, Mutex, OnceLock};

use rusqlite::Connection;

pub(super) use self::audit::LOSS_ACCEPTED;
use self::check::RowsRead;
pub use self::repair::OnLoss;
use self::shape::Shape;
pub(super) use self::shape::Table;
use crate::model::Result;

/// What one connection needs to capture and check changes.
pub(super) struct Tracking {
    shapes: OnceLock<Vec<Shape>>,
    triggers: OnceLock<()>,
    rows_read: Arc<Mutex<RowsRead>>,
}

impl Tracking {
    /// Gives `connection` the SQL functions that the triggers and the checks call.
    pub fn register(connection: &Connection) -> Result<Self> {
        columns::register(connection)?;
        let rows_read = check::register(connection)?;
        Ok(Self { shapes: OnceLock::new(), triggers: OnceLock::new(), rows_read })
    }

    /// Makes the triggers, once. A command that only reads does not pay for them.
    pub fn start_capturing(&self, connection: &mut Connection) -> Result<()> {
        if self.triggers.get().is_none() {
            let transaction = connection.transaction()?;
            transaction.execute_batch(&capture::triggers(self.shapes(&transaction)?))?;
            transaction.commit()?;
            self.triggers.get_or_init(|| ());
        }
        Ok(())
    }

    fn shapes(&self, connection: &Connection) -> Result<&[Shape]> {
        if let Some(shapes) = self.shapes.get() {
            return Ok(shapes);
        }
        let shapes = Shape::of_all(connection)?;
        Ok(self.shapes.get_or_init(|| shapes))
    }
}
