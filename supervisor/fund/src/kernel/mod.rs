//! The Kernel: a pure function from a proposal, a book and a mandate to a ruling. It reads no clock and no database,
//! and the ids that it gives out are derived from the decision's.

mod arming;
mod citations;
pub(crate) mod limits;
pub(crate) mod lots;
mod targets;

use std::collections::{BTreeMap, BTreeSet};

use aumos_amp::invocation::{Constraints, Portfolio, StandingPlan, Thesis};
use aumos_amp::{Action, Proposal};
use jiff::Timestamp;
use serde::Serialize;

pub(crate) use self::citations::cited_evidence;
pub use self::citations::thesis_reference;
use crate::model::Ruling;

/// How many reasons, and how many notes, a ruling lists.
const MOST_FINDINGS: usize = 100;

/// All that a ruling depends on.
pub struct Case<'a> {
    /// The id that the judgement will have.
    pub decision_id: &'a str,
    /// The instance that proposes.
    pub instance_id: &'a str,
    /// The instant that it judged.
    pub as_of: Timestamp,
    /// What it proposes.
    pub proposal: &'a Proposal,
    /// The mandate's limits.
    pub constraints: &'a Constraints,
    /// The portfolio as the run was shown it.
    pub book: &'a Portfolio,
    /// Those of the cited evidence ids that the run could see.
    pub evidence: &'a BTreeSet<String>,
    /// The newest revision of each thesis, by id. One with a `manager_instance_id` may be revised by that instance alone.
    pub theses: &'a BTreeMap<String, Thesis>,
    /// The instance's plans that are in force.
    pub standing_plans: &'a [StandingPlan],
    /// False for a host's book, whose evidence and theses only the host can check.
    pub knows_all_citations: bool,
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
