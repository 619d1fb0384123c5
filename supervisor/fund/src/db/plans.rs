//! The `plans` table.

use aumos_amp::invocation::{Fate, StandingPlan};
use jiff::Timestamp;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::sql::{At, Db, Json, body};
use crate::model::Result;

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredPlan {
    pub plan: StandingPlan,
    /// For a drift: the weight when it was armed and the weight that was ordered, lower first. Drift is measured from
    /// outside both, so that an order that still waits does not count as drift.
    pub settled: Option<[f64; 2]>,
}

/// A plan that has not ended, of an instance that is installed.
pub(crate) struct WatchedPlan {
    pub instance_id: String,
    pub portfolio: String,
    pub stored: StoredPlan,
}

impl Db<'_> {
    /// Those of one instance, or of all.
    pub fn watched_plans(&self, instance_id: Option<&str>) -> Result<Vec<WatchedPlan>> {
        let select = "SELECT plans.body, instances.id, instances.body ->> 'portfolio'
                      FROM instances CROSS JOIN plans ON plans.instance = instances.id AND ended IS NULL";
        let read = |row: &Row| Ok(WatchedPlan { stored: body(row)?, instance_id: row.get(1)?, portfolio: row.get(2)? });
        match instance_id {
            Some(id) => self.all(&format!("{select} WHERE instances.id = ?"), [id], read),
            None => self.all(select, [], read),
        }
    }

    fn unended_plans(&self, instance_id: &str) -> Result<Vec<StoredPlan>> {
        self.all("SELECT body FROM plans WHERE instance = ? AND ended IS NULL ORDER BY rowid", [instance_id], body)
    }

    /// An instance's plans that have neither ended nor expired by `at`.
    pub fn live_plans(&self, instance_id: &str, at: Timestamp) -> Result<Vec<StandingPlan>> {
        let plans = self.unended_plans(instance_id)?.into_iter().map(|stored| stored.plan);
        Ok(plans.filter(|plan| plan.expires_at.is_none_or(|expiry| expiry > at)).collect())
    }

    /// The plans that stood at `at`.
    pub fn plans_at(&self, instance_id: &str, at: Timestamp) -> Result<Vec<StandingPlan>> {
        let select = "SELECT body, rowid FROM plans WHERE instance = ?1 AND ended IS NULL UNION ALL
                      SELECT body, rowid FROM plans WHERE instance = ?1 AND ended > ?2 ORDER BY 2";
        let mut plans = self.all(select, params![instance_id, At(at)], |row| Ok(body::<StoredPlan>(row)?.plan))?;
        plans.retain(|plan| plan.armed_at <= at && plan.expires_at.is_none_or(|expiry| expiry > at));
        Ok(plans)
    }

    /// Those of a decision's plans that had ended by `at`.
    pub fn ended_plans(&self, decision_id: &str, at: Timestamp) -> Result<Vec<(StandingPlan, Fate)>> {
        let select = "SELECT body, fate FROM plans WHERE decision = ? AND ended <= ?";
        self.all(select, params![decision_id, At(at)], |row| {
            Ok((body::<StoredPlan>(row)?.plan, row.get::<_, Json<Fate>>(1)?.0))
        })
    }

    /// Whether this call was the one that ended it.
    pub fn end_plan(&self, id: &str, fate: Fate, at: Timestamp) -> Result<bool> {
        let update = "UPDATE plans SET ended = ?, fate = ? WHERE id = ? AND ended IS NULL";
        Ok(self.execute(update, params![At(at), Json(fate), id])? == 1)
    }

    pub fn insert_plan(&self, instance_id: &str, stored: &StoredPlan) -> Result<()> {
        let row = params![stored.plan.plan_id, instance_id, stored.plan.armed_by_decision_id, Json(stored)];
        self.execute("INSERT INTO plans (id, instance, decision, body) VALUES (?, ?, ?, ?)", row).map(drop)
    }
}
