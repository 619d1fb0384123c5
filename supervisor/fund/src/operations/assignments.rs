//! Which manager looks after which holding. Assignments are kept by asset, so they outlast an import.

use aumos_amp::invocation::{Assignment, AssignmentState, Origin};
use jiff::Timestamp;
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::db::{At, Db, Fund, Json, body};
use crate::model::{FundError, Listing, Match, Result};

#[derive(Serialize, Deserialize)]
struct Row {
    asset: Listing,
    assignment: Assignment,
    origin: Option<Origin>,
}

impl Fund {
    /// Hands a holding to the instance of that name, or takes it back. Returns the holding that `asset` meant.
    pub fn assign(&self, portfolio: &str, asset: &Listing, instance: Option<&str>) -> Result<Listing> {
        self.write(|db| {
            db.portfolio_or_default(portfolio)?;
            let instance = instance.map(|name| db.instance(name)).transpose()?;
            if let Some(elsewhere) = instance.as_ref().filter(|instance| instance.portfolio != portfolio) {
                return Err(FundError::Refused(format!("{} is installed on {}", elsewhere.name, elsewhere.portfolio)));
            }
            let ledger = db.ledger(portfolio, db.now, Vec::new())?;
            let held = match ledger.find(asset) {
                Match::One(index) => ledger.holdings[index].asset.clone(),
                Match::None => return Err(FundError::Refused(format!("{portfolio} holds no {asset}"))),
                Match::Several(names) => return Err(FundError::Refused(asset.ambiguous(&names))),
            };
            let id = instance.map(|instance| instance.id);
            let (_, origin) = db.assignment(portfolio, &held, db.now)?;
            db.assign(portfolio, &held, id.as_deref(), origin)?;
            db.append("holding-assigned", json!({"portfolio": portfolio, "asset": held, "instanceId": id}))?;
            Ok(held)
        })
    }
}

impl Db<'_> {
    /// Whose a holding was at `at`, and which judgement opened it.
    pub fn assignment(&self, portfolio: &str, asset: &Listing, at: Timestamp) -> Result<(Assignment, Option<Origin>)> {
        let select =
            "SELECT body FROM assignments WHERE portfolio = ? AND symbol = ? AND at <= ? ORDER BY at DESC, rowid DESC";
        let rows: Vec<Row> = self.all(select, params![portfolio, asset.key(), At(at)], body)?;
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
        self.store_assignment(portfolio, &Row { asset: asset.clone(), assignment, origin })
    }

    /// Marks all that a removed instance looked after.
    pub fn depart(&self, portfolio: &str, instance_id: &str) -> Result<()> {
        for Row { asset, .. } in self.all("SELECT body FROM assignments WHERE portfolio = ?", [portfolio], body)? {
            let (assignment, origin) = self.assignment(portfolio, &asset, self.now)?;
            if assignment.manager_instance_id.as_deref() == Some(instance_id) {
                let assignment = Assignment { state: AssignmentState::Departed, manager_instance_id: None };
                self.store_assignment(portfolio, &Row { asset, assignment, origin })?;
            }
        }
        Ok(())
    }

    fn store_assignment(&self, portfolio: &str, row: &Row) -> Result<()> {
        let values = params![portfolio, row.asset.key(), At(self.now), Json(row)];
        self.execute("INSERT INTO assignments VALUES (?, ?, ?, ?)", values)?;
        self.revise(portfolio)
    }
}
