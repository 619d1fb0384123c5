//! Theses: why a position is held, and what would prove that wrong. They belong to a portfolio, and are only added to.

use aumos_amp::invocation::Thesis;
use jiff::Timestamp;
use rusqlite::params;

use crate::database::{At, Db, Fund, Json, body};
use crate::error::Result;
use crate::runs::Run;

impl Fund {
    /// The newest revision of each thesis that `run` may see at `as_of`.
    pub fn theses(&self, run: &Run, as_of: Timestamp) -> Result<Vec<Thesis>> {
        self.read(|db| db.theses(&run.scope, run.mode.horizon(as_of)))
    }

    /// Each revision of one thesis that `run` may see at `as_of`, oldest first.
    pub fn thesis_revisions(&self, run: &Run, as_of: Timestamp, id: &str) -> Result<Vec<Thesis>> {
        let select = "SELECT body FROM theses WHERE scope = ? AND id = ? AND as_of <= ? ORDER BY version";
        self.read(|db| db.all(select, params![run.scope, id, At(run.mode.horizon(as_of))], body))
    }
}

impl Db<'_> {
    pub fn theses(&self, scope: &str, at: Timestamp) -> Result<Vec<Thesis>> {
        let select = "SELECT body, max(version) FROM theses WHERE scope = ? AND as_of <= ? GROUP BY id ORDER BY id";
        self.all(select, params![scope, At(at)], body)
    }

    pub fn newest_revision(&self, scope: &str, id: &str) -> Result<Option<Thesis>> {
        self.first("SELECT body FROM theses WHERE scope = ? AND id = ? ORDER BY version DESC", [scope, id], body)
    }

    pub fn store_revision(&self, run: &Run, thesis: &Thesis) -> Result<()> {
        let row = params![run.scope, thesis.thesis_id, thesis.version, At(run.as_of), Json(thesis)];
        self.execute("INSERT INTO theses VALUES (?, ?, ?, ?, ?)", row).map(drop)
    }
}
