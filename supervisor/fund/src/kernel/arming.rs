//! Which of a proposal's plans and price levels come to stand.

use std::collections::BTreeMap;

use aumos_amp::invocation::StandingPlan;
use aumos_amp::proposal::{LevelPrice, Plan, PriceLevel};
use aumos_amp::{Asset, Money, Trigger};

use super::Case;
use crate::model::amounts::amount;
use crate::model::{ArmedPlan, Finding, Listing};

/// How many plans one instance may have standing. The service checks them all.
const MOST_PLANS: usize = 500;
const LARGEST_PLAN: usize = 8 << 10;

pub(super) fn plans(case: &Case, notes: &mut Vec<Finding>) -> Vec<ArmedPlan> {
    let mut armed: Vec<ArmedPlan> = Vec::new();
    let mut standing = case.standing_plans.len();
    for (index, plan) in case.proposal.armed().enumerate() {
        let same = |other: &StandingPlan| {
            other.subject == plan.subject && other.intent == plan.intent && other.trigger == plan.trigger
        };
        let replaces = case.standing_plans.iter().find(|other| same(other)).map(|other| other.plan_id.clone());
        let defect = plan_defect(case, plan).or_else(|| {
            let full = replaces.is_none() && standing >= MOST_PLANS;
            full.then(|| ("too-many-plans", format!("{MOST_PLANS} plans stand already")))
        });
        if let Some((code, cause)) = defect {
            notes.push(Finding::new(code, format!("\"{:.200}\" was not armed: {cause}", plan.intent)));
        } else if !armed.iter().any(|other| same(&other.plan)) {
            standing += usize::from(replaces.is_none());
            let plan = StandingPlan {
                plan_id: case.id("pln", index),
                armed_at: case.as_of,
                armed_by_decision_id: case.decision_id.into(),
                expires_at: plan.expires_at,
                key: plan.key.clone(),
                subject: plan.subject.clone(),
                intent: plan.intent.clone(),
                trigger: plan.trigger.clone(),
                extra: serde_json::Map::new(),
            };
            armed.push(ArmedPlan { replaces, plan });
        }
    }
    armed
}

type Defect = (&'static str, String);

/// A plan that could never fire, or that would wake its manager again at once, for ever.
fn plan_defect(case: &Case, plan: &Plan) -> Option<Defect> {
    if super::size(plan) > LARGEST_PLAN {
        return Some(("plan-too-large", "it is over 8 KiB".into()));
    }
    if plan.expires_at.is_some_and(|expiry| expiry <= case.as_of) {
        return Some(("plan-expired", "it expires before asOf".into()));
    }
    match &plan.trigger {
        Trigger::AtTime { at, .. } if *at <= case.as_of => {
            Some(("trigger-in-the-past", "its time is not after asOf".into()))
        }
        Trigger::AtTime { at, .. } if plan.expires_at.is_some_and(|expiry| expiry < *at) => {
            Some(("plan-expired", "it expires before its own time".into()))
        }
        Trigger::WeightDrift { beyond, .. } if *beyond <= 0.0 => {
            Some(("non-positive-drift", "its drift is not above zero".into()))
        }
        Trigger::PriceAbove { asset, price } | Trigger::PriceBelow { asset, price } => price_defect(asset, price),
        _ => None,
    }
}

fn price_defect(asset: &Asset, price: &Money) -> Option<Defect> {
    if price.minor_units <= 0 {
        return Some(("non-positive-price", format!("{price} is not above zero")));
    }
    let other = asset.currency.as_ref().filter(|currency| **currency != price.currency);
    other.map(|currency| ("asset-currency-mismatch", format!("{asset} trades in {currency}, not {}", price.currency)))
}

/// The sound levels of the proposal, if it has a list. A level whose link to a plan is wrong still stands.
pub(super) fn levels(case: &Case, notes: &mut Vec<Finding>) -> Option<Vec<PriceLevel>> {
    let mut keyed: BTreeMap<&str, &Trigger> = BTreeMap::new();
    for (key, plan) in case.proposal.armed().filter_map(|plan| Some((plan.key.as_deref()?, plan))) {
        if keyed.insert(key, &plan.trigger).is_some() {
            notes.push(Finding::new("duplicate-armed-key", format!("two plans have the key {key}")));
        }
    }
    for plan in case.standing_plans {
        if let Some(key) = &plan.key {
            keyed.entry(key).or_insert(&plan.trigger);
        }
    }
    let mut standing = Vec::new();
    for level in case.proposal.price_levels.as_ref()? {
        let name = format!("the {} level of {}", level.purpose, level.asset);
        if let Some((code, cause)) = level_defect(level) {
            notes.push(Finding::new(code, format!("{name} was dropped: {cause}")));
            continue;
        }
        if let Some((code, cause)) = level.armed_key.as_deref().and_then(|key| link_defect(level, key, keyed.get(key)))
        {
            notes.push(Finding::new(code, format!("{name} is not watched: {cause}")));
        }
        standing.push(level.clone());
    }
    Some(standing)
}

fn bounds(level: &PriceLevel) -> (&Money, &Money) {
    match &level.price {
        LevelPrice::Point { value } => (value, value),
        LevelPrice::Band { low, high } => (low, high),
    }
}

fn level_defect(level: &PriceLevel) -> Option<Defect> {
    let (low, high) = bounds(level);
    if low.currency != high.currency {
        return Some(("band-currency-mismatch", format!("its ends are {low} and {high}")));
    }
    let inverted = || (amount(low) > amount(high)).then(|| ("band-inverted", format!("{low} is above {high}")));
    price_defect(&level.asset, low).or_else(|| price_defect(&level.asset, high)).or_else(inverted)
}

fn link_defect(level: &PriceLevel, key: &str, trigger: Option<&&Trigger>) -> Option<Defect> {
    let (low, high) = bounds(level);
    match trigger {
        None => Some(("dangling-armed-key", format!("no plan has the key {key}"))),
        Some(Trigger::PriceAbove { asset, price } | Trigger::PriceBelow { asset, price }) => {
            if !Listing::from(asset).could_be(&(&level.asset).into()) {
                return Some(("armed-asset-mismatch", format!("plan {key} watches {asset}")));
            }
            let inside = price.currency == low.currency && (amount(low)..=amount(high)).contains(&amount(price));
            (!inside).then(|| ("armed-price-mismatch", format!("plan {key} watches {price}")))
        }
        Some(_) => Some(("armed-not-a-price-watch", format!("plan {key} does not watch a price"))),
    }
}
