//! What a portfolio holds at an instant: its last snapshot, and the fills, splits and dividends since.

use std::collections::BTreeSet;

use jiff::Timestamp;
use rusqlite::params;

use crate::db::{At, Db, Fund, Imported, Json, body};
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
        let select = "SELECT body, at, seq FROM snapshots WHERE portfolio = ? AND at <= ? ORDER BY at DESC, seq DESC";
        let snapshot = self.first(select, params![portfolio, At(at)], |row| {
            Ok((body::<Ledger>(row)?, row.get::<_, At>(1)?, row.get::<_, i64>(2)?))
        })?;
        let Some((ledger, since, seq)) = snapshot else { return Ok(Ledger::default()) };
        let select =
            "SELECT body, at FROM fills WHERE portfolio = ? AND (at, seq) > (?, ?) AND at <= ? ORDER BY at, seq";
        let approvals = self.all(select, params![portfolio, since, seq, At(at)], |row| {
            Ok((row.get::<_, At>(1)?.0, body::<Vec<Fill>>(row)?))
        })?;
        let fills = approvals.into_iter().flat_map(|(at, fills)| fills.into_iter().map(move |fill| (at, fill)));
        self.carry_forward(ledger, since.0, at, fills.chain(supposed).collect())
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
        self.execute("INSERT INTO snapshots VALUES (?, ?, ?, ?)", params![portfolio, At(at), seq, Json(ledger)])?;
        self.revise(portfolio)
    }
}
