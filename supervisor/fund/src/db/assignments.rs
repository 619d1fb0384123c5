//! The `assignments` table, in which the newest row for an asset says who looks after it.

use aumos_amp::invocation::{Assignment, AssignmentState, Origin};
use jiff::Timestamp;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::sql::{At, Db, Json, body};
use crate::model::{Listing, Result};

#[derive(Serialize, Deserialize)]
struct StoredAssignment {
    asset: Listing,
    assignment: Assignment,
    origin: Option<Origin>,
}

impl Db<'_> {
    /// Whose a holding was at `at`, and which judgement opened it.
    pub fn assignment(&self, portfolio: &str, asset: &Listing, at: Timestamp) -> Result<(Assignment, Option<Origin>)> {
        let select =
            "SELECT body FROM assignments WHERE portfolio = ? AND symbol = ? AND at <= ? ORDER BY at DESC, rowid DESC";
        let rows: Vec<StoredAssignment> = self.all(select, params![portfolio, asset.key(), At(at)], body)?;
        let newest = rows.into_iter().find(|row| row.asset.could_be(asset));
        Ok(newest.map(|row| (row.assignment, row.origin)).unwrap_or_default())
    }

    /// With no instance, the holding is released.
    pub fn assign(
        &self,
        portfolio: &str,
        asset: &Listing,
        instance_id: Option<&str>,
        origin: Option<Origin>,
    ) -> Result<()> {
        let state = if instance_id.is_some() { AssignmentState::Assigned } else { AssignmentState::Released };
        let assignment = Assignment { state, manager_instance_id: instance_id.map(Into::into) };
        self.store_assignment(portfolio, &StoredAssignment { asset: asset.clone(), assignment, origin })
    }

    /// Marks all that a removed instance looked after.
    pub fn depart(&self, portfolio: &str, instance_id: &str) -> Result<()> {
        for StoredAssignment { asset, .. } in
            self.all("SELECT body FROM assignments WHERE portfolio = ?", [portfolio], body)?
        {
            let (assignment, origin) = self.assignment(portfolio, &asset, self.now)?;
            if assignment.manager_instance_id.as_deref() == Some(instance_id) {
                let assignment = Assignment { state: AssignmentState::Departed, manager_instance_id: None };
                self.store_assignment(portfolio, &StoredAssignment { asset, assignment, origin })?;
            }
        }
        Ok(())
    }

    fn store_assignment(&self, portfolio: &str, row: &StoredAssignment) -> Result<()> {
        let values = params![portfolio, row.asset.key(), At(self.now), Json(row)];
        self.execute("INSERT INTO assignments (portfolio, symbol, at, body) VALUES (?, ?, ?, ?)", values)?;
        self.revise(portfolio)
    }
}
