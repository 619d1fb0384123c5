//! Queries that serve the investor's overview, and what a manager is told of the investor's answers.

use aumos_amp::invocation::Thesis;
use jiff::Timestamp;
use rusqlite::params;

use super::bodies::Body;
use super::sql::{At, Db, Json, body};
use crate::model::{Answer, Instance, OrderState, Result, Run};

impl Db<'_> {
    /// Of each of a portfolio's theses, the most recently revised first.
    pub fn newest_revisions(&self, portfolio: &str) -> Result<Vec<Thesis>> {
        let select = "SELECT body, max(version) FROM theses WHERE scope = ? GROUP BY id ORDER BY as_of DESC, id";
        self.all(select, [portfolio], body)
    }

    /// The newest first, of every instance that has had this name or id.
    pub fn runs_named(&self, name: &str, limit: usize) -> Result<Vec<Run>> {
        let select =
            "SELECT body FROM runs WHERE instance = ?1 OR body ->> 'instance' = ?1 ORDER BY rowid DESC LIMIT ?2";
        self.all(select, params![name, i64::try_from(limit).unwrap_or(i64::MAX)], Run::read)
    }

    /// The journal entries of the judgements whose orders were rejected after the instance last judged, and by `at`.
    pub fn newly_rejected(&self, instance: &Instance, horizon: Timestamp, at: Timestamp) -> Result<Vec<i64>> {
        let select = "SELECT seq FROM orders WHERE instance = ?1 AND portfolio = ?2 AND state = ?3 AND closed BETWEEN
                      (SELECT max(as_of) FROM decisions WHERE instance = ?1 AND scope = ?2 AND as_of <= ?4) AND ?5
                      AND as_of <= ?4 ORDER BY seq DESC";
        let filter = params![instance.id, instance.portfolio, Json(OrderState::Rejected), At(horizon), At(at)];
        self.all(select, filter, |row| row.get(0))
    }

    /// Why a judgement's orders were not carried out, if that was known by `at`.
    pub fn orders_reason(&self, decision_id: &str, at: Timestamp) -> Result<Option<String>> {
        let select = "SELECT body FROM orders WHERE id = ? AND closed <= ?";
        Ok(self.first(select, params![decision_id, At(at)], body::<Answer>)?.and_then(|answer| answer.reason))
    }
}
