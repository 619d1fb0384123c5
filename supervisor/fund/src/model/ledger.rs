//! What a portfolio holds, and how a trade or a corporate action changes that.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::amounts::quotient;
use super::listing::{Listing, Match};
use super::price::CorporateAction;

/// Amounts by currency.
pub type Balances = BTreeMap<String, Decimal>;

/// All that a portfolio holds at one instant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ledger {
    /// One for each asset, and none with a quantity of zero.
    pub holdings: Vec<Holding>,
    /// Below zero where it is borrowed.
    pub cash: Balances,
}

/// A quantity of one asset.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Holding {
    /// As the file or the order that brought it named it.
    pub asset: Listing,
    /// Below zero for a short.
    pub quantity: Decimal,
    /// Of one unit, in the asset's currency.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub average_cost: Option<Decimal>,
}

/// One trade, with all that it does to the cash.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fill {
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

    pub(crate) fn undergo(&mut self, asset: &Listing, action: &CorporateAction) {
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
