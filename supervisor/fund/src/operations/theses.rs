//! Theses: why a position is held, and what would prove that wrong. They belong to a portfolio, and are only added to.

use aumos_amp::invocation::Thesis;
use jiff::Timestamp;
use rusqlite::params;

use crate::db::{At, Db, Fund, Json, body};
use crate::model::{Result, Run};

/// How many theses are listed at once. The others can still be read and cited by their ids.
const MOST_LISTED: i64 = 200;

/// The newest revision of each thesis: the asker's own first, and then the most recently revised.
#[derive(Debug)]
pub struct Theses {
    pub listed: Vec<Thesis>,
    pub omitted: i64,
}

impl Fund {
    /// What `run` may see at `as_of`.
    pub fn theses(&self, run: &Run, as_of: Timestamp) -> Result<Theses> {
        self.read(|db| db.theses(&run.scope, &run.instance_id, run.mode.horizon(as_of)))
    }

    /// Each revision of one thesis that `run` may see at `as_of`, oldest first.
    pub fn thesis_revisions(&self, run: &Run, as_of: Timestamp, id: &str) -> Result<Vec<Thesis>> {
        let select = "SELECT body FROM theses WHERE scope = ? AND id = ? AND as_of <= ? ORDER BY version";
        self.read(|db| db.all(select, params![run.scope, id, At(run.mode.horizon(as_of))], body))
    }
}

impl Db<'_> {
    pub fn theses(&self, scope: &str, asker_id: &str, at: Timestamp) -> Result<Theses> {
        let select = "SELECT body, max(version) FROM theses WHERE scope = ? AND as_of <= ? GROUP BY id
                      ORDER BY body ->> 'managerInstanceId' = ? DESC, as_of DESC, id LIMIT ?";
        let listed = self.all(select, params![scope, At(at), asker_id, MOST_LISTED], body)?;
        let count = "SELECT count(DISTINCT id) FROM theses WHERE scope = ? AND as_of <= ?";
        let all = if listed.len() as i64 == MOST_LISTED { self.number(count, params![scope, At(at)])? } else { 0 };
        Ok(Theses { listed, omitted: (all - MOST_LISTED).max(0) })
    }

    pub fn newest_revision(&self, scope: &str, id: &str, at: Timestamp) -> Result<Option<Thesis>> {
        let select = "SELECT body FROM theses WHERE scope = ? AND id = ? AND as_of <= ? ORDER BY version DESC";
        self.first(select, params![scope, id, At(at)], body)
    }

    pub fn store_revision(&self, run: &Run, thesis: &Thesis) -> Result<()> {
        let row = params![run.scope, thesis.thesis_id, thesis.version, At(run.as_of), Json(thesis)];
        self.execute("INSERT INTO theses VALUES (?, ?, ?, ?, ?)", row).map(drop)
    }
}
