//! A judgement's orders, and what became of them.

use std::fmt;

use aumos_amp::{Action, time};
use jiff::Timestamp;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::ledger::Balances;
use super::listing::Listing;
use super::ruling::{Order, Side};
use super::statement::{Fill, PriceBasis};

/// Where a judgement's orders stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OrderState {
    /// Nobody has answered.
    Waiting,
    /// Approved, on a paper portfolio.
    Filled,
    /// Approved, for the investor or the host to place.
    HandedOver,
    /// Handed over, and shown by imports to have been placed.
    Settled,
    /// A person said no, or cancelled them after they were handed over.
    Rejected,
    /// Their time ran out, or their manager made newer ones or was removed.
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
    /// The run that sealed the judgement.
    pub run_id: String,
    /// The id of the instance that made it.
    pub instance_id: String,
    /// The instance's name.
    pub instance: String,
    /// The id of the portfolio that they would trade.
    pub portfolio: String,
    /// As it was ruled.
    pub action: Action,
    /// The manager's own words.
    pub conclusion: String,
    /// The judgement's asOf.
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
    /// When they stop waiting, if nobody answers.
    #[serde(with = "time::wire")]
    pub lapses_at: Timestamp,
    /// Where they stand.
    pub state: OrderState,
    /// The weights to reach, sells first.
    pub orders: Vec<Order>,
    /// Empty while they wait.
    #[serde(flatten)]
    pub answer: Answer,
}

/// How orders stopped waiting.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Answer {
    /// The person who approved or rejected them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answered_by: Option<String>,
    /// When that person did.
    #[serde(skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    pub answered_at: Option<Timestamp>,
    /// Why they were rejected, or lapsed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// What was approved, sells first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub trades: Vec<Trade>,
    /// For each trade, by how much imports have changed its holding since.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub observed: Vec<Decimal>,
}

/// One order as a number of units.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Trade {
    /// The order that it carries out.
    pub order_id: String,
    /// Whether it buys or sells.
    pub side: Side,
    /// The holding that the order meant, or else the order's own asset.
    pub asset: Listing,
    /// Zero where no whole lot would bring the book nearer to the target.
    pub quantity: Decimal,
    /// What would reach the target exactly.
    pub unrounded_quantity: Decimal,
    /// The close that it was sized at.
    pub price: Decimal,
    /// The currency of `price`.
    pub currency: String,
    /// The start of that close's bar.
    #[serde(with = "time::wire")]
    pub price_as_of: Timestamp,
    /// What it adds to each currency's cash.
    pub cash: Balances,
    /// Absent where the book is not wholly priced.
    pub from_weight: Option<Decimal>,
    /// What the order asks for.
    pub target_weight: Decimal,
    /// What the rounded quantity reaches, where the book is wholly priced.
    pub resulting_weight: Option<Decimal>,
    /// What the approver should know.
    pub flags: Vec<Finding>,
}

/// A trade counts as placed once less than this share of it is missing, since people round what they type.
const NEAR_ENOUGH: Decimal = Decimal::from_parts(1, 0, 0, false, 2);

/// What is still to be placed of `change`, once its holding has changed by `observed`. Below zero is a sale.
pub(crate) fn left_of(change: Decimal, observed: Decimal) -> Decimal {
    let left = change - observed;
    let open = left.is_sign_negative() == change.is_sign_negative() && left.abs() >= change.abs() * NEAR_ENOUGH;
    if open && !change.is_zero() { left.normalize() } else { Decimal::ZERO }
}

impl Answer {
    /// For each trade of handed-over orders, the quantity that no import has shown yet.
    pub fn remaining(&self) -> Vec<Decimal> {
        let observed = self.observed.iter().copied().chain(std::iter::repeat(Decimal::ZERO));
        self.trades.iter().zip(observed).map(|(trade, observed)| left_of(trade.change(), observed).abs()).collect()
    }
}

impl Trade {
    fn change(&self) -> Decimal {
        if self.side == Side::Buy { self.quantity } else { -self.quantity }
    }

    pub(crate) fn fill(&self, at: Timestamp, seq: i64, basis: PriceBasis) -> Fill {
        Fill {
            at,
            seq,
            asset: self.asset.clone(),
            quantity: self.change(),
            price: self.price,
            cash: self.cash.clone(),
            basis,
        }
    }
}

impl AsRef<Listing> for Trade {
    fn as_ref(&self) -> &Listing {
        &self.asset
    }
}
