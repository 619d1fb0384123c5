//! Theses: why a position is held, and what would prove that wrong. They belong to a portfolio, and are only added to.

use aumos_amp::invocation::Thesis;
use jiff::Timestamp;

use crate::db::Fund;
use crate::model::{Result, Run, Theses};

impl Fund {
    /// What `run` may see at `as_of`.
    pub fn theses(&self, run: &Run, as_of: Timestamp) -> Result<Theses> {
        self.read(|db| db.theses(&run.scope, &run.instance_id, run.mode.horizon(as_of)))
    }

    /// Each revision of one thesis that `run` may see at `as_of`, oldest first.
    pub fn thesis_revisions(&self, run: &Run, as_of: Timestamp, id: &str) -> Result<Vec<Thesis>> {
        self.read(|db| db.revisions(&run.scope, id, run.mode.horizon(as_of)))
    }
}
