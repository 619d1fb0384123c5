//! An instance's memory and a portfolio's briefs: keyed records to which a write only ever adds a revision.

use jiff::Timestamp;
use serde_json::{Map, Value};

use crate::db::Fund;
use crate::model::{FundError, Note, Result, Run, Shelf};

const LONGEST_KEY: usize = 200;
const LARGEST_NOTE: usize = 256 << 10;

/// What one instance may keep on one shelf, old revisions included.
const SHELF_BYTES: i64 = 64 << 20;

impl Fund {
    /// The newest revision that `run` may see at `as_of`, of one key or of each.
    pub fn notes(&self, run: &Run, as_of: Timestamp, shelf: Shelf, key: Option<&str>) -> Result<Vec<Note>> {
        let last = char::MAX.to_string().repeat(LONGEST_KEY);
        let keys = key.map_or(""..=last.as_str(), |key| key..=key);
        self.read(|db| db.notes(run, as_of, shelf, keys))
    }

    /// Adds a revision, durably.
    pub fn write_note(&self, run: &Run, shelf: Shelf, key: &str, content: Map<String, Value>) -> Result<Note> {
        if key.trim().is_empty() || key.chars().count() > LONGEST_KEY {
            return Err(FundError::Refused(format!("a key has 1 to {LONGEST_KEY} characters")));
        }
        self.write(|db| {
            let revision = db.note_revision(run, shelf, key)? + 1;
            let manager_instance_id = run.instance_id.clone();
            let note = Note { key: key.into(), revision, as_of: run.as_of, manager_instance_id, content };

            let bytes = serde_json::to_vec(&note)?.len();
            if bytes > LARGEST_NOTE {
                return Err(FundError::TooLarge { what: "one record", limit: "256 KiB" });
            }
            let total = db.shelf_bytes(run, shelf)? + bytes as i64;
            if total > SHELF_BYTES {
                return Err(FundError::TooLarge { what: "all that one instance writes here", limit: "64 MiB" });
            }

            db.insert_note(run, shelf, &note, total)?;
            Ok(note)
        })
    }
}
