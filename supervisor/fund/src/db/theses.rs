//! The `theses` table, with a row for each revision.

use aumos_amp::invocation::Thesis;
use jiff::Timestamp;
use rusqlite::params;

use super::sql::{At, Db, Json, body};
use crate::model::{Result, Run, Theses};

/// How many theses are listed at once. The others can still be read and cited by their ids.
const MOST_LISTED: i64 = 200;

impl Db<'_> {
    pub fn theses(&self, scope: &str, asker_id: &str, at: Timestamp) -> Result<Theses> {
        let select = "SELECT body, max(version) FROM theses WHERE scope = ? AND as_of <= ? GROUP BY id
                      ORDER BY body ->> 'managerInstanceId' = ? DESC, as_of DESC, id LIMIT ?";
        let listed = self.all(select, params![scope, At(at), asker_id, MOST_LISTED], body)?;
        let count = "SELECT count(DISTINCT id) FROM theses WHERE scope = ? AND as_of <= ?";
        let all = if listed.len() as i64 == MOST_LISTED { self.number(count, params![scope, At(at)])? } else { 0 };
        Ok(Theses { listed, omitted: (all - MOST_LISTED).max(0) })
    }

    /// Oldest first.
    pub fn revisions(&self, scope: &str, id: &str, at: Timestamp) -> Result<Vec<Thesis>> {
        let select = "SELECT body FROM theses WHERE scope = ? AND id = ? AND as_of <= ? ORDER BY version";
        self.all(select, params![scope, id, At(at)], body)
    }

    /// The ids of the instances that have revised a thesis, in the order in which they first did.
    pub fn thesis_authors(&self, scope: &str, id: &str) -> Result<Vec<String>> {
        let select = "SELECT body ->> 'managerInstanceId' AS author FROM theses WHERE scope = ? AND id = ?
                      AND author IS NOT NULL GROUP BY author ORDER BY min(version)";
        self.all(select, [scope, id], |row| row.get(0))
    }

    pub fn newest_revision(&self, scope: &str, id: &str, at: Timestamp) -> Result<Option<Thesis>> {
        let select = "SELECT body FROM theses WHERE scope = ? AND id = ? AND as_of <= ? ORDER BY version DESC";
        self.first(select, params![scope, id, At(at)], body)
    }

    pub fn store_revision(&self, run: &Run, thesis: &Thesis) -> Result<()> {
        let row = params![run.scope, thesis.thesis_id, thesis.version, At(run.as_of), Json(thesis)];
        self.execute("INSERT INTO theses (scope, id, version, as_of, body) VALUES (?, ?, ?, ?, ?)", row).map(drop)
    }
}
