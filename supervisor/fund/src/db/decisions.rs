//! The `decisions` table: an index of the journal's judgements, replays and trials aside.

use aumos_amp::proposal::PriceLevel;
use jiff::Timestamp;
use rusqlite::params;

use super::sql::{At, Db, Json, body};
use crate::model::{Instance, Result, Ruling, Run};

impl Db<'_> {
    pub fn insert_decision(&self, run: &Run, ruling: &Ruling, seq: i64) -> Result<()> {
        let ordinal = self.decisions_ever(&run.instance_id, &run.scope)? + 1;
        let row =
            params![seq, run.instance_id, run.scope, ordinal, At(run.as_of), ruling.price_levels.as_ref().map(Json)];
        let insert = "INSERT INTO decisions (seq, instance, scope, ordinal, as_of, levels) VALUES (?, ?, ?, ?, ?, ?)";
        self.execute(insert, row).map(drop)
    }

    /// The journal entry of each, oldest first.
    pub fn decisions(&self) -> Result<Vec<i64>> {
        self.all("SELECT seq FROM decisions ORDER BY as_of, seq", [], |row| row.get(0))
    }

    /// The journal entries of an instance's judgements on its portfolio up to `at`, newest first.
    pub fn latest_decisions(&self, instance: &Instance, at: Timestamp, limit: i64) -> Result<Vec<i64>> {
        let select = "SELECT seq FROM decisions WHERE instance = ? AND scope = ? AND as_of <= ?
                      ORDER BY as_of DESC, seq DESC LIMIT ?";
        self.all(select, params![instance.id, instance.portfolio, At(at), limit], |row| row.get(0))
    }

    /// The journal entries of the judgements that the instance of `run` made on its book after entry `seq`, oldest first.
    pub fn decisions_after(&self, run: &Run, seq: i64) -> Result<Vec<i64>> {
        let select =
            "SELECT seq FROM decisions WHERE instance = ? AND scope = ? AND as_of >= ? AND seq > ? ORDER BY as_of, seq";
        self.all(select, params![run.instance_id, run.scope, At(run.as_of), seq], |row| row.get(0))
    }

    /// How many judgements an instance had made on its portfolio by `at`. It counts only those since, which are few.
    pub fn count_decisions(&self, instance: &Instance, at: Timestamp) -> Result<i64> {
        let select = "SELECT count(*) FROM decisions WHERE instance = ? AND scope = ? AND as_of > ?";
        let since = self.number(select, params![instance.id, instance.portfolio, At(at)])?;
        Ok(self.decisions_ever(&instance.id, &instance.portfolio)? - since)
    }

    fn decisions_ever(&self, instance_id: &str, scope: &str) -> Result<i64> {
        self.number("SELECT max(ordinal) FROM decisions WHERE instance = ? AND scope = ?", [instance_id, scope])
    }

    /// The last list of levels that the instance gave, less those that have expired.
    pub fn price_levels(&self, instance: &Instance, at: Timestamp) -> Result<Vec<PriceLevel>> {
        let select = "SELECT levels FROM decisions INDEXED BY decisions_with_levels
                      WHERE instance = ? AND scope = ? AND as_of <= ? AND levels IS NOT NULL ORDER BY as_of DESC, seq DESC";
        let newest = self.first(select, params![instance.id, instance.portfolio, At(at)], body)?;
        let mut levels: Vec<PriceLevel> = newest.unwrap_or_default();
        levels.retain(|level| level.expires_at.is_none_or(|expiry| expiry > at));
        Ok(levels)
    }
}
