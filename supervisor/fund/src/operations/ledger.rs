//! What a portfolio holds at an instant: its last snapshot, and the fills, splits and dividends since.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::db::{Db, Fund, Imported};
use crate::model::{CorporateAction, Fill, Ledger, Listing, Result};

impl Fund {
    /// What a portfolio held at `at`, exactly.
    pub fn ledger(&self, portfolio: &str, at: Timestamp) -> Result<Ledger> {
        self.read(|db| db.ledger(portfolio, at, Vec::new()))
    }
}

impl Db<'_> {
    /// The ledger at `at`, as it would be had the `supposed` fills happened too.
    pub fn ledger(&self, portfolio: &str, at: Timestamp, supposed: Vec<(Timestamp, Fill)>) -> Result<Ledger> {
        let Some(snapshot) = self.snapshot(portfolio, at)? else { return Ok(Ledger::default()) };
        let mut fills = self.fills_since(portfolio, &snapshot, at)?;
        fills.extend(supposed);
        self.carry_forward(snapshot.ledger, snapshot.at, at, fills)
    }

    /// Takes `ledger` from `since` to `until`, through `fills` and whatever its holdings split or paid on the way.
    pub fn carry_forward(
        &self,
        mut ledger: Ledger,
        since: Timestamp,
        until: Timestamp,
        fills: Vec<(Timestamp, Fill)>,
    ) -> Result<Ledger> {
        enum Step<'a> {
            Action(Listing, CorporateAction),
            Fill(&'a Fill),
        }
        let held = ledger.holdings.iter().map(|holding| &holding.asset);
        let mut steps = Vec::new();
        for asset in held.chain(fills.iter().map(|(_, fill)| &fill.asset)).collect::<BTreeSet<_>>() {
            let actions = Imported(self).actions(asset, since, until)?;
            steps.extend(actions.into_iter().map(|(at, action)| (at, Step::Action(asset.clone(), action))));
        }
        steps.extend(fills.iter().map(|(at, fill)| (*at, Step::Fill(fill))));
        steps.sort_by_key(|(at, _)| *at);
        for (_, step) in steps {
            match step {
                Step::Action(asset, action) => ledger.undergo(&asset, &action),
                Step::Fill(fill) => ledger.fill(fill),
            }
        }
        Ok(ledger)
    }

    pub fn record_snapshot(&self, portfolio: &str, at: Timestamp, ledger: &Ledger) -> Result<()> {
        let body = serde_json::json!({"portfolio": portfolio, "asOf": aumos_amp::time::format(at), "ledger": ledger});
        // The entry's number orders the snapshot among fills of the same millisecond.
        let seq = self.append("snapshot", body)?.seq;
        self.insert_snapshot(portfolio, at, seq, ledger)?;
        self.revise(portfolio)
    }
}
