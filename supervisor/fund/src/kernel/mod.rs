//! The Kernel: a pure function from a proposal, a book and a mandate to a ruling. It reads no clock and no database,
//! and the ids that it gives out are derived from the decision's.

mod arming;
mod citations;
pub(crate) mod limits;
mod targets;

use std::collections::{BTreeMap, BTreeSet};

use aumos_amp::invocation::{Constraints, Portfolio, StandingPlan, Thesis};
use aumos_amp::proposal::PriceLevel;
use aumos_amp::{Action, Asset, Proposal};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(crate) use self::citations::cited_evidence;
pub use self::citations::thesis_reference;

/// How many reasons, and how many notes, a ruling lists.
const MOST_FINDINGS: usize = 100;

/// All that a ruling depends on.
pub struct Case<'a> {
    pub decision_id: &'a str,
    pub instance_id: &'a str,
    pub as_of: Timestamp,
    pub proposal: &'a Proposal,
    pub constraints: &'a Constraints,
    pub book: &'a Portfolio,
    /// Those of the cited evidence ids that the run could see.
    pub evidence: &'a BTreeSet<String>,
    /// The newest revision of each thesis, by id.
    pub theses: &'a BTreeMap<String, Thesis>,
    pub standing_plans: &'a [StandingPlan],
    /// False for a host's book, whose evidence and theses only the host can check.
    pub knows_all_citations: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ruling {
    pub decision_id: String,
    /// The proposed action, or WAIT.
    pub action: Action,
    /// Why it was ruled WAIT. Empty where the proposal stands.
    pub reasons: Vec<Finding>,
    /// Sells first.
    pub orders: Vec<Order>,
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    pub code: String,
    pub message: String,
}

impl Finding {
    pub(crate) fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

/// An order is a weight to reach. It becomes a number of shares only at approval, at that day's prices.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Order {
    pub order_id: String,
    pub side: Side,
    pub asset: Asset,
    /// Neither the investor's file nor the manager gave a class, so `asset.class` is a guess.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub class_assumed: bool,
    /// Unknown where the book was not wholly priced.
    pub from_weight: Option<f64>,
    pub target_weight: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    Sell,
    Buy,
}

impl std::fmt::Display for Side {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Self::Buy { "buy" } else { "sell" })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArmedPlan {
    /// The standing plan that it takes the place of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
    #[serde(flatten)]
    pub plan: StandingPlan,
}

impl Case<'_> {
    /// The id of the decision's `index`th order, plan or thesis.
    fn id(&self, prefix: &str, index: usize) -> String {
        format!("{prefix}_{}_{}", self.decision_id.trim_start_matches("dec_"), index + 1)
    }
}

/// As JSON, in bytes.
fn size(part: &impl Serialize) -> usize {
    serde_json::to_vec(part).map_or(usize::MAX, |bytes| bytes.len())
}

/// Rules on a proposal. One that is overruled orders nothing, and still revises its theses and arms its plans.
pub fn rule(case: &Case) -> Ruling {
    let mut notes = Vec::new();
    let theses = citations::revise_theses(case, &mut notes);
    let mut reasons = citations::unknown(case, &theses);
    if !case.knows_all_citations {
        notes.append(&mut reasons);
    }
    let mut orders = targets::orders(case, &mut notes).unwrap_or_else(|mut refused| {
        reasons.append(&mut refused);
        Vec::new()
    });
    if !reasons.is_empty() {
        orders.clear();
    }
    let (plans, price_levels) = (arming::plans(case, &mut notes), arming::levels(case, &mut notes));
    reasons.truncate(MOST_FINDINGS);
    notes.truncate(MOST_FINDINGS);
    Ruling {
        decision_id: case.decision_id.into(),
        action: if reasons.is_empty() { case.proposal.action } else { Action::Wait },
        plans,
        price_levels,
        reasons,
        orders,
        theses,
        notes,
    }
}
