//! The members that the fund adds to a marked book, beside those of the protocol.

use aumos_amp::Money;
use aumos_amp::invocation::{Portfolio, Position};
use aumos_amp::time::{self, Timestamp};
use serde::{Deserialize, Serialize};

pub(crate) const OTHER_HOLDINGS: &str = "otherHoldings";
pub(crate) const VALUE_STATED: &str = "valueStated";

/// A bond or an option, as a book's `otherHoldings` shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MarkedOther {
    /// As the broker's file names it.
    pub name: String,
    /// `bond` or `option`.
    pub kind: String,
    /// In the broker's own units.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quantity: Option<f64>,
    /// What the broker's file said that it was worth.
    pub stated_value: Money,
    /// When the file said so.
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
    /// The same in the base currency, where there is a rate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub market_value: Option<Money>,
    /// Absent where the book is not wholly priced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
}

/// The bonds and options of a marked book.
pub fn other_holdings(book: &Portfolio) -> Vec<MarkedOther> {
    book.extra.get(OTHER_HOLDINGS).and_then(|listed| Vec::deserialize(listed).ok()).unwrap_or_default()
}

/// Whether a position has no close, and is marked at the value that its broker's file gave.
pub fn is_value_stated(position: &Position) -> bool {
    position.extra.get(VALUE_STATED).is_some_and(|stated| *stated == true)
}
