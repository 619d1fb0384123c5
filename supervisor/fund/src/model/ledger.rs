//! What a portfolio holds.

use std::collections::BTreeMap;

use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::listing::{Listing, Match};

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

impl AsRef<Listing> for Holding {
    fn as_ref(&self) -> &Listing {
        &self.asset
    }
}

/// A balance that comes to zero is left out.
pub(crate) fn credit(cash: &mut Balances, currency: &str, amount: Decimal) {
    let balance = cash.entry(currency.into()).or_default();
    *balance = balance.saturating_add(amount).normalize();
    cash.retain(|_, balance| !balance.is_zero());
}

impl Ledger {
    pub(crate) fn credit(&mut self, currency: &str, amount: Decimal) {
        credit(&mut self.cash, currency, amount);
    }

    pub(crate) fn find(&self, asset: &Listing) -> Match {
        asset.find(self.holdings.iter().map(|holding| &holding.asset))
    }
}
