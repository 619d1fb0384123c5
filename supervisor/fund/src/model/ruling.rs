//! The Kernel's answer to a proposal.

use aumos_amp::invocation::{StandingPlan, Thesis};
use aumos_amp::proposal::PriceLevel;
use aumos_amp::{Action, Asset};
use serde::{Deserialize, Serialize};

use super::finding::Finding;
use super::listing::Listing;

/// What comes of a proposal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ruling {
    /// The id of the judgement that it is part of.
    pub decision_id: String,
    /// The proposed action, or WAIT.
    pub action: Action,
    /// Why it was ruled WAIT. Empty where the proposal stands.
    pub reasons: Vec<Finding>,
    /// Sells first.
    pub orders: Vec<Order>,
    /// The plans that it arms.
    pub plans: Vec<ArmedPlan>,
    /// The revisions that it made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub theses: Vec<Thesis>,
    /// The new standing levels, where it replaced them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price_levels: Option<Vec<PriceLevel>>,
    /// Defects that did not change the action.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Finding>,
}

/// An order is a weight to reach. It becomes a number of shares only at approval, at that day's prices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    /// Derived from the decision's id.
    pub order_id: String,
    /// Whether the weight is to rise or to fall.
    pub side: Side,
    /// What is traded.
    pub asset: Asset,
    /// Neither the investor's file nor the manager gave a class, so `asset.class` is a guess.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub class_assumed: bool,
    /// Unknown where the book was not wholly priced.
    pub from_weight: Option<f64>,
    /// The fraction of the portfolio to hold afterwards.
    pub target_weight: f64,
}

/// The direction of an order. Sells sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    /// Lowers a position, or opens a short.
    Sell,
    /// Raises a position, or covers a short.
    Buy,
}

impl std::fmt::Display for Side {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Buy { "buy" } else { "sell" })
    }
}

/// A plan that a ruling puts in force.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArmedPlan {
    /// The standing plan that it takes the place of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
    /// The plan, as later invocations show it.
    #[serde(flatten)]
    pub plan: StandingPlan,
}

impl From<&Order> for Listing {
    fn from(order: &Order) -> Self {
        Self { class: (!order.class_assumed).then_some(order.asset.class), ..Self::from(&order.asset) }
    }
}
