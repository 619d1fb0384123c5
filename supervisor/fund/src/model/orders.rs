//! A judgement's orders, and what became of them.

use std::fmt;

use aumos_amp::{Action, time};
use jiff::Timestamp;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::ledger::{Balances, Fill};
use super::listing::Listing;
use super::ruling::{Order, Side};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OrderState {
    Waiting,
    /// Approved, on a paper portfolio.
    Filled,
    /// Approved, for the investor or the host to place.
    HandedOver,
    /// Handed over, and followed by an import.
    Settled,
    Rejected,
    Lapsed,
}

impl fmt::Display for OrderState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Waiting => "waiting",
            Self::Filled => "filled",
            Self::HandedOver => "handed-over",
            Self::Settled => "settled",
            Self::Rejected => "rejected",
            Self::Lapsed => "lapsed",
        })
    }
}

/// One judgement's orders, and what became of them.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct OrderSet {
    /// The decision's id.
    pub id: String,
    pub run_id: String,
    pub instance_id: String,
    /// The instance's name.
    pub instance: String,
    pub portfolio: String,
    pub action: Action,
    pub conclusion: String,
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
    #[serde(with = "time::wire")]
    pub lapses_at: Timestamp,
    pub state: OrderState,
    pub orders: Vec<Order>,
    #[serde(flatten)]
    pub answer: Answer,
}

/// How orders stopped waiting.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answered_by: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    pub answered_at: Option<Timestamp>,
    /// Why they were rejected, or lapsed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What was approved, sells first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trades: Vec<Trade>,
    /// For each trade, by how much the settling import changed that holding.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub observed: Vec<Decimal>,
}

/// One order as a number of units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Trade {
    pub order_id: String,
    pub side: Side,
    pub asset: Listing,
    /// Zero where the book is at the target already, or less than one unit from it.
    pub quantity: Decimal,
    /// What would reach the target exactly.
    pub unrounded_quantity: Decimal,
    pub price: Decimal,
    pub currency: String,
    #[serde(with = "time::wire")]
    pub price_as_of: Timestamp,
    /// What it adds to each currency's cash.
    pub cash: Balances,
    /// Absent where the book is not wholly priced.
    pub from_weight: Option<Decimal>,
    pub target_weight: Decimal,
    pub resulting_weight: Option<Decimal>,
    /// What the approver should know.
    pub flags: Vec<Finding>,
}

impl Trade {
    pub(crate) fn fill(&self) -> Option<Fill> {
        let quantity = if self.side == Side::Buy { self.quantity } else { -self.quantity };
        (!quantity.is_zero()).then(|| Fill {
            asset: self.asset.clone(),
            quantity,
            price: self.price,
            cash: self.cash.clone(),
        })
    }
}
