//! Which manager looks after which holding. Assignments are kept by asset, so they outlast an import.

use serde_json::json;

use crate::db::Fund;
use crate::model::{FundError, Listing, Match, Result};

impl Fund {
    /// Hands a holding to the instance of that name, or takes it back. Returns the holding that `asset` meant.
    pub fn assign(&self, portfolio: &str, asset: &Listing, instance: Option<&str>) -> Result<Listing> {
        self.write(|db| {
            db.portfolio_or_default(portfolio)?;
            let instance = instance.map(|name| db.instance(name)).transpose()?;
            if let Some(elsewhere) = instance.as_ref().filter(|instance| instance.portfolio != portfolio) {
                return Err(FundError::Refused(format!("{} is installed on {}", elsewhere.name, elsewhere.portfolio)));
            }
            let ledger = db.ledger(portfolio, db.now)?;
            let held = match ledger.find(asset) {
                Match::One(index) => ledger.holdings[index].asset.clone(),
                Match::None => return Err(FundError::Refused(format!("{portfolio} holds no {asset}"))),
                Match::Several(names) => return Err(FundError::Refused(asset.ambiguous(&names))),
            };
            let id = instance.map(|instance| instance.id);
            let (_, origin) = db.assignments(portfolio, [&held], db.now)?.of(&held);
            db.assign(portfolio, &held, id.as_deref(), origin)?;
            db.append("holding-assigned", json!({"portfolio": portfolio, "asset": held, "instanceId": id}))?;
            Ok(held)
        })
    }
}
