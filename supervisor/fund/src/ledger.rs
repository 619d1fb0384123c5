//! What a portfolio holds at an instant: its last snapshot, and the fills, splits and dividends since.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use rusqlite::params;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use crate::amounts::quotient;
use crate::database::{At, Db, Fund, Json, body};
use crate::error::Result;
use crate::listing::{Listing, Match};
use crate::prices::{CorporateAction, Imported};

/// Amounts by currency.
pub type Balances = BTreeMap<String, Decimal>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ledger {
    pub holdings: Vec<Holding>,
    pub cash: Balances,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Holding {
    pub asset: Listing,
    /// Below zero for a short.
    pub quantity: Decimal,
    /// Of one unit, in the asset's currency.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub average_cost: Option<Decimal>,
}

/// One trade, with all that it does to the cash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fill {
    pub asset: Listing,
    /// Below zero for a sale.
    pub quantity: Decimal,
    pub price: Decimal,
    pub cash: Balances,
}

impl Ledger {
    pub(crate) fn find(&self, asset: &Listing) -> Match {
        asset.find(self.holdings.iter().map(|holding| &holding.asset))
    }

    pub(crate) fn quantity(&self, asset: &Listing) -> Decimal {
        if let Match::One(index) = self.find(asset) { self.holdings[index].quantity } else { Decimal::ZERO }
    }

    pub(crate) fn credit(&mut self, currency: &str, amount: Decimal) {
        let balance = self.cash.entry(currency.into()).or_default();
        *balance = balance.saturating_add(amount).normalize();
        self.cash.retain(|_, balance| !balance.is_zero());
    }

    pub(crate) fn fill(&mut self, fill: &Fill) {
        fill.cash.iter().for_each(|(currency, amount)| self.credit(currency, *amount));
        let Match::One(index) = self.find(&fill.asset) else {
            let opened = Holding { asset: fill.asset.clone(), quantity: fill.quantity, average_cost: Some(fill.price) };
            return self.holdings.push(opened);
        };
        let holding = &mut self.holdings[index];
        let (before, after) = (holding.quantity, (holding.quantity + fill.quantity).normalize());
        if after.is_sign_negative() != before.is_sign_negative() {
            holding.average_cost = Some(fill.price);
        } else if after.abs() > before.abs() {
            let paid = |cost: Decimal| cost.checked_mul(before)?.checked_add(fill.price.checked_mul(fill.quantity)?);
            holding.average_cost = holding.average_cost.and_then(|cost| quotient(paid(cost)?, after));
        }
        holding.quantity = after;
        if after.is_zero() {
            self.holdings.remove(index);
        }
    }

    fn undergo(&mut self, asset: &Listing, action: &CorporateAction) {
        let Some(holding) = self.holdings.iter_mut().find(|holding| holding.asset == *asset) else { return };
        match action {
            CorporateAction::Split(ratio) => {
                // Rounding makes 300 shares exactly 100 after a split of one for three.
                holding.quantity = holding.quantity.saturating_mul(*ratio).round_dp(12).normalize();
                holding.average_cost = holding.average_cost.and_then(|cost| quotient(cost, *ratio));
            }
            CorporateAction::Dividend { per_unit, currency } => {
                let paid = holding.quantity.saturating_mul(*per_unit);
                self.credit(currency, paid);
            }
        }
    }
}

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
