//! The `assignments` table, in which the newest row for an asset says who looks after it.

use std::collections::{BTreeMap, BTreeSet};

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

/// Whose some holdings were at one instant. Each symbol's rows are newest first.
pub(crate) struct Assignments(BTreeMap<String, Vec<StoredAssignment>>);

impl Assignments {
    /// Whose a holding is, and which judgement opened it.
    pub fn of(&self, asset: &Listing) -> (Assignment, Option<Origin>) {
        let newest = self.0.get(&asset.key()).into_iter().flatten().find(|row| row.asset.could_be(asset));
        newest.map(|row| (row.assignment.clone(), row.origin.clone())).unwrap_or_default()
    }
}

impl Db<'_> {
    /// Those of `assets` at `at`. They share one query, since a checked one reads the whole entry that wrote its rows.
    pub fn assignments<'a>(
        &self,
        portfolio: &str,
        assets: impl IntoIterator<Item = &'a Listing>,
        at: Timestamp,
    ) -> Result<Assignments> {
        let select = "SELECT body FROM assignments
                      WHERE portfolio = ? AND symbol IN (SELECT value FROM json_each(?)) AND at <= ?
                      ORDER BY at DESC, rowid DESC";
        let keys: BTreeSet<String> = assets.into_iter().map(Listing::key).collect();
        let mut by_key: BTreeMap<String, Vec<StoredAssignment>> = BTreeMap::new();
        for row in self.all(select, params![portfolio, Json(keys), At(at)], body::<StoredAssignment>)? {
            by_key.entry(row.asset.key()).or_default().push(row);
        }
        Ok(Assignments(by_key))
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
        let rows =
            self.all("SELECT body FROM assignments WHERE portfolio = ?", [portfolio], body::<StoredAssignment>)?;
        let assets: BTreeSet<Listing> = rows.into_iter().map(|row| row.asset).collect();
        let assignments = self.assignments(portfolio, &assets, self.now)?;
        for asset in assets {
            let (assignment, origin) = assignments.of(&asset);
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
