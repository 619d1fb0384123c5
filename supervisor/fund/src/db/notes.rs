//! The `notes` table, with a row for each revision of a memory or a brief.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use rusqlite::params;

use super::bodies::Body;
use super::sql::{At, Db};
use crate::model::{Note, Result, Run, Shelf};

impl Db<'_> {
    /// The newest revision that `run` may see at `as_of`, of each of `keys`.
    pub fn notes(&self, run: &Run, as_of: Timestamp, shelf: Shelf, keys: RangeInclusive<&str>) -> Result<Vec<Note>> {
        let select = "SELECT body, max(revision) FROM notes WHERE shelf = ?1 AND key BETWEEN ?2 AND ?3 AND as_of <= ?4
                      AND (only_for = ?5 OR (only_for IS NULL AND as_of <= ?6)) GROUP BY key ORDER BY key";
        let filter = params![shelf.name(run), keys.start(), keys.end(), At(as_of), run.id, At(run.mode.horizon(as_of))];
        self.all(select, filter, Note::read)
    }

    /// The number of a key's newest revision, or 0.
    pub fn note_revision(&self, run: &Run, shelf: Shelf, key: &str) -> Result<i64> {
        self.number("SELECT max(revision) FROM notes WHERE shelf = ? AND key = ?", [&shelf.name(run), key])
    }

    /// How much the run's instance has written on a shelf. Each row holds its author's running total, so that a write
    /// costs the same however many came before.
    pub fn shelf_bytes(&self, run: &Run, shelf: Shelf) -> Result<i64> {
        self.number("SELECT max(total) FROM notes WHERE shelf = ? AND author = ?", [&shelf.name(run), &run.instance_id])
    }

    pub fn insert_note(&self, run: &Run, shelf: Shelf, note: &Note, total: i64) -> Result<()> {
        let only_for = (!shelf.outlasts(run)).then_some(&run.id);
        let insert = "INSERT INTO notes (shelf, key, revision, as_of, author, only_for, total, body)
                      VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        let (name, author) = (shelf.name(run), &run.instance_id);
        let row = params![name, note.key, note.revision, At(note.as_of), author, only_for, total, note.column()];
        self.execute(insert, row).map(drop)
    }

    /// Throws away what was written for one run alone.
    pub fn forget_run(&self, run_id: &str) -> Result<()> {
        self.execute("DELETE FROM notes WHERE only_for = ?", [run_id]).map(drop)
    }

    pub fn forget_instance(&self, instance_id: &str) -> Result<()> {
        self.execute("DELETE FROM notes WHERE shelf = 'memory:' || ?", [instance_id]).map(drop)
    }
}
