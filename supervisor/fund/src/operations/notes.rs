//! An instance's memory and a portfolio's briefs: keyed records to which a write only ever adds a revision.

use jiff::Timestamp;
use rusqlite::params;
use serde_json::{Map, Value};

use crate::db::{At, Db, Fund, Json, body};
use crate::model::{FundError, Note, Result, Run, Shelf};

const LONGEST_KEY: usize = 200;
const LARGEST_NOTE: usize = 256 << 10;

/// What one instance may keep on one shelf, old revisions included.
const SHELF_BYTES: i64 = 64 << 20;

impl Fund {
    /// The newest revision that `run` may see at `as_of`, of one key or of each.
    pub fn notes(&self, run: &Run, as_of: Timestamp, shelf: Shelf, key: Option<&str>) -> Result<Vec<Note>> {
        let select = "SELECT body, max(revision) FROM notes WHERE shelf = ?1 AND key BETWEEN ?2 AND ?3 AND as_of <= ?4
                      AND (only_for = ?5 OR (only_for IS NULL AND as_of <= ?6)) GROUP BY key ORDER BY key";
        let last = char::MAX.to_string().repeat(LONGEST_KEY);
        let (from, to) = key.map_or(("", last.as_str()), |key| (key, key));
        let filter = params![shelf.name(run), from, to, At(as_of), run.id, At(run.mode.horizon(as_of))];
        self.read(|db| db.all(select, filter, body))
    }

    /// Adds a revision, durably.
    pub fn write_note(&self, run: &Run, shelf: Shelf, key: &str, content: Map<String, Value>) -> Result<Note> {
        if key.trim().is_empty() || key.chars().count() > LONGEST_KEY {
            return Err(FundError::Refused(format!("a key has 1 to {LONGEST_KEY} characters")));
        }
        let name = shelf.name(run);
        self.write(|db| {
            let newest = db.number("SELECT max(revision) FROM notes WHERE shelf = ? AND key = ?", [&name, key])?;
            let manager_instance_id = run.instance_id.clone();
            let note = Note { key: key.into(), revision: newest + 1, as_of: run.as_of, manager_instance_id, content };
            let bytes = serde_json::to_vec(&note)?.len();
            if bytes > LARGEST_NOTE {
                return Err(FundError::TooLarge { what: "one record", limit: "256 KiB" });
            }
            // Each row holds its author's running total, so that a write costs the same however many came before.
            let used =
                db.number("SELECT max(total) FROM notes WHERE shelf = ? AND author = ?", [&name, &run.instance_id])?;
            let total = used + bytes as i64;
            if total > SHELF_BYTES {
                return Err(FundError::TooLarge { what: "all that one instance writes here", limit: "64 MiB" });
            }
            let only_for = (!shelf.outlasts(run)).then_some(&run.id);
            let row = params![name, key, note.revision, At(run.as_of), run.instance_id, only_for, total, Json(&note)];
            db.execute("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)?;
            Ok(note)
        })
    }
}

impl Db<'_> {
    /// Throws away what was written for one run alone.
    pub fn forget_run(&self, run_id: &str) -> Result<()> {
        self.execute("DELETE FROM notes WHERE only_for = ?", [run_id]).map(drop)
    }

    pub fn forget_instance(&self, instance_id: &str) -> Result<()> {
        self.execute("DELETE FROM notes WHERE shelf = 'memory:' || ?", [instance_id]).map(drop)
    }
}
