//! What the ledger is made of: statements of all that was held, and the trades between them.

use aumos_amp::time::{self, Timestamp};
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::actions::{DatedAction, split_since};
use super::amounts::scaled;
use super::ledger::{Balances, Ledger};
use super::listing::Listing;

/// All that a portfolio or one of its accounts holds, with the values that its broker gave.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Statement {
    #[serde(flatten)]
    pub ledger: Ledger,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stated: Vec<StatedPrice>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<OtherHolding>,
}

impl From<Ledger> for Statement {
    fn from(ledger: Ledger) -> Self {
        Self { ledger, ..Self::default() }
    }
}

/// What a broker's file said that one unit of a holding was worth. It marks a holding that has no close.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StatedPrice {
    /// Exactly as the holding is named.
    pub asset: Listing,
    pub price: Decimal,
    pub currency: String,
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
}

/// A bond or an option. It counts toward the total at the value that its broker gave, and no manager can trade it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct OtherHolding {
    /// As the broker's file names it.
    pub name: String,
    /// `bond` or `option`.
    pub kind: String,
    /// In the broker's own units.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quantity: Option<Decimal>,
    /// Of the whole holding, and below zero for a short.
    pub value: Decimal,
    /// The currency of `value`.
    pub currency: String,
    /// When it had that value.
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
}

/// An imported statement.
#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    pub at: Timestamp,
    /// Its journal entry, which orders it among the events of the same millisecond.
    pub seq: i64,
    /// The account that it replaces. With none it replaces all that the portfolio held.
    pub account: Option<String>,
    pub statement: Statement,
}

/// The whole book just before a snapshot, and just after it.
pub(crate) struct Restatement {
    pub at: Timestamp,
    pub seq: i64,
    pub before: Statement,
    pub after: Statement,
}

/// The close that a trade was sized at. The trade belongs to that close, whatever is imported later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PriceBasis {
    pub day: Date,
    /// What the close was divided by, for the splits after it that were known at the time.
    pub split: Decimal,
}

/// One trade, with all that it does to the cash.
#[derive(Clone, Debug)]
pub(crate) struct Fill {
    /// When it enters the book.
    pub at: Timestamp,
    /// The journal entry of its approval.
    pub seq: i64,
    pub asset: Listing,
    /// Below zero for a sale.
    pub quantity: Decimal,
    pub price: Decimal,
    pub cash: Balances,
    pub basis: PriceBasis,
}

impl Fill {
    /// How many shares of `at` each of its own has become.
    pub fn split_by(&self, at: Timestamp, actions: &[DatedAction]) -> Decimal {
        split_since(actions, self.basis.day, at).checked_div(self.basis.split).unwrap_or(Decimal::ONE)
    }

    /// The same trade, after the splits up to `at`.
    pub fn in_shares_of(&self, at: Timestamp, actions: &[DatedAction]) -> Self {
        Self { quantity: scaled(self.quantity, self.split_by(at, actions)), ..self.clone() }
    }

    /// `units` of it, with their share of the cash.
    pub fn part(mut self, units: Decimal) -> Self {
        let fraction = units.checked_div(self.quantity.abs()).unwrap_or_default();
        self.cash.values_mut().for_each(|amount| *amount = amount.saturating_mul(fraction));
        Self { quantity: if self.quantity.is_sign_negative() { -units } else { units }, ..self }
    }
}

/// One portfolio's snapshots and fills, from far enough back to tell what it held at any instant since `from`.
#[derive(Clone)]
pub(crate) struct Entries {
    pub from: Timestamp,
    pub snapshots: Vec<Snapshot>,
    pub fills: Vec<Fill>,
}

impl Entries {
    /// Each mention of an asset, with the instant from which its splits and dividends matter.
    pub fn assets(&self) -> impl Iterator<Item = (&Listing, Timestamp)> {
        let held = self.snapshots.iter().flat_map(|snapshot| {
            snapshot.statement.ledger.holdings.iter().map(|holding| (&holding.asset, snapshot.at))
        });
        held.chain(self.fills.iter().map(|fill| (&fill.asset, fill.at)))
    }
}
