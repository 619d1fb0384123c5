//! Armed plans, and whether they have come true.

use aumos_amp::invocation::{Event, Fate, StandingPlan};
use aumos_amp::{EventKind, Trigger, invocation};
use jiff::Timestamp;
use serde_json::json;

use super::triggers::{Cause, Checker, Verdict, needs_prices, watched_until, weight_of};
use crate::db::{Db, Fund, StoredPlan, WatchedPlan};
use crate::model::{Listing, Result, Ruling, Run, new_id};

/// What a check of plans found, each thing with its instance's id.
#[derive(Debug, Default)]
pub struct Fired {
    /// One for each plan that came true. They are pending now.
    pub events: Vec<(String, Event)>,
    /// Why a plan could not be checked, for each such plan.
    pub unchecked: Vec<(String, String)>,
}

impl Fund {
    /// The plans of one instance that stand now.
    pub fn standing_plans(&self, instance_id: &str) -> Result<Vec<StandingPlan>> {
        self.read(|db| db.live_plans(instance_id, db.now))
    }

    /// When [`Self::fire_timed_plans`] next has something to do.
    pub fn next_plan_time(&self) -> Result<Option<Timestamp>> {
        let plans = self.watched(|plan| !needs_prices(plan))?;
        let due = plans.iter().map(|watched| &watched.stored.plan).filter_map(|plan| match plan.trigger {
            Trigger::AtTime { at, .. } => Some(at),
            _ => plan.expires_at,
        });
        Ok(due.min())
    }

    /// Fires every `at-time` plan that is due, and lets `event` plans expire. It asks no price source.
    pub fn fire_timed_plans(&self) -> Result<Fired> {
        self.fire_due(&self.watched(|plan| !needs_prices(plan))?, self.now())
    }

    /// Fires every price and drift plan that came true, and lets such plans expire. It may wait for the network.
    pub fn fire_market_plans(&self) -> Result<Fired> {
        self.fire_due(&self.watched(needs_prices)?, self.now())
    }

    pub(crate) fn fire_plans_of(&self, instance_id: &str, at: Timestamp) -> Result<Fired> {
        self.fire_due(&self.read(|db| db.watched_plans(Some(instance_id)))?, at)
    }

    fn watched(&self, wanted: impl Fn(&StandingPlan) -> bool) -> Result<Vec<WatchedPlan>> {
        let mut plans = self.read(|db| db.watched_plans(None))?;
        plans.retain(|watched| wanted(&watched.stored.plan));
        Ok(plans)
    }

    /// A plan fires once, however many processes check it. Where nothing is due, nothing is written.
    fn fire_due(&self, plans: &[WatchedPlan], now: Timestamp) -> Result<Fired> {
        let mut checker = Checker::new(self, plans, now)?;
        let mut fired = Fired::default();
        let mut endings = Vec::new();
        for watched in plans.iter().filter(|watched| watched.stored.plan.armed_at < now) {
            let (instance_id, plan) = (&watched.instance_id, &watched.stored.plan);
            let mut unchecked =
                |reason| fired.unchecked.push((instance_id.clone(), format!("{}: {reason}", plan.intent)));
            let cause = match checker.check(watched)? {
                Verdict::True(cause) => Some(cause),
                Verdict::NotYet => None,
                Verdict::Unknown(reason) => {
                    unchecked(reason);
                    None
                }
                Verdict::Held(jump) => {
                    unchecked(format!("it is held back, since {jump}"));
                    continue;
                }
            };
            if cause.is_some() || plan.expires_at.is_some_and(|expiry| expiry <= now) {
                endings.push((instance_id, plan, cause));
            }
        }
        if endings.is_empty() {
            return Ok(fired);
        }

        self.write(|db| {
            for (id, plan, cause) in endings {
                if let Some(cause) = cause {
                    fired.events.extend(db.fire(id, plan, cause, now)?.map(|event| (id.clone(), event)));
                } else if db.end_plan(&plan.plan_id, Fate::Lapsed, watched_until(plan, now))? {
                    db.append("plan-lapsed", json!({"instanceId": id, "planId": plan.plan_id}))?;
                }
            }
            Ok(fired)
        })
    }
}

impl Db<'_> {
    pub fn arm(&self, run: &Run, book: &invocation::Portfolio, ruling: &Ruling) -> Result<()> {
        for armed in &ruling.plans {
            if let Some(replaced) = &armed.replaces {
                self.end_plan(replaced, Fate::Replaced, run.as_of)?;
            }
            let settled = match &armed.plan.trigger {
                Trigger::WeightDrift { asset, .. } => weight_of(book, asset).map(|held| {
                    let order = ruling.orders.iter().find(|order| Listing::from(*order).could_be(&asset.into()));
                    let ordered = order.map_or(held, |order| order.target_weight);
                    [held.min(ordered), held.max(ordered)]
                }),
                _ => None,
            };
            self.insert_plan(&run.instance_id, &StoredPlan { plan: armed.plan.clone(), settled })?;
        }
        Ok(())
    }

    /// Ends the plan and leaves its event pending, unless somebody else has ended it.
    pub fn fire(&self, instance_id: &str, plan: &StandingPlan, cause: Cause, now: Timestamp) -> Result<Option<Event>> {
        if !self.end_plan(&plan.plan_id, Fate::Fired, now)? {
            return Ok(None);
        }
        let event = Event {
            event_id: new_id("evt"),
            kind: EventKind::PlanTrigger,
            subject: plan.subject.as_ref().or(plan.trigger.named_asset()).cloned(),
            occurred_at: cause.0,
            detected_at: now,
            // Packages parse this very form.
            summary: format!("{} — watching for: {}", cause.1, plan.intent),
            materiality: "medium".into(),
            evidence_ids: Vec::new(),
            plan_id: Some(plan.plan_id.clone()),
            extra: serde_json::Map::new(),
        };
        self.deliver(instance_id, &event, true)?;
        self.append("plan-fired", json!({"instanceId": instance_id, "event": event}))?;
        Ok(Some(event))
    }
}
