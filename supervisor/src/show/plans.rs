//! Armed plans.

use aumos_amp::{Trigger, text};
use aumos_fund::ListedPlan;

use super::{figures, table};

pub fn list(plans: &[ListedPlan]) -> String {
    if plans.is_empty() {
        return "No plan stands.".into();
    }
    let row = |ListedPlan { instance, plan, .. }: &ListedPlan| {
        let expires = plan.expires_at.map_or("never".into(), figures::day);
        [plan.plan_id.clone(), instance.clone(), condition(&plan.trigger), expires, figures::excerpt(&plan.intent, 80)]
    };
    table(["PLAN", "INSTANCE", "WAKES IT WHEN", "EXPIRES", "INTENT"], plans.iter().map(row))
}

pub fn cancelled(ListedPlan { instance, plan, .. }: &ListedPlan) -> String {
    text::line(&format!("Cancelled. This plan no longer wakes {instance} when {}.", condition(&plan.trigger)))
}

fn condition(trigger: &Trigger) -> String {
    match trigger {
        Trigger::PriceBelow { asset, price } => format!("{asset} closes at or below {}", figures::money(price)),
        Trigger::PriceAbove { asset, price } => format!("{asset} closes at or above {}", figures::money(price)),
        Trigger::WeightDrift { asset, beyond } => {
            format!("the weight of {asset} drifts by more than {}", figures::percent(Some(*beyond)))
        }
        Trigger::AtTime { at, .. } => format!("it is {}", figures::local_minute(*at)),
        Trigger::Event { event_kind, subject: None } => format!("{event_kind} is posted"),
        Trigger::Event { event_kind, subject: Some(asset) } => format!("{event_kind} is posted for {asset}"),
    }
}
