//! Armed plans, and whether they have come true.

use std::collections::BTreeMap;

use aumos_amp::invocation::{EndedPlan, Event, Fate, StandingPlan};
use aumos_amp::{Asset, EventKind, Money, Trigger, invocation, time};
use jiff::Timestamp;
use rusqlite::params;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::market::Market;
use crate::db::{At, Db, Fund, Imported, Json, body};
use crate::model::amounts::{amount, percent, weight};
use crate::model::{DAY, Known, Listing, Match, PriceError, Result, Ruling, Run, new_id};

#[derive(Serialize, Deserialize)]
struct Stored {
    plan: StandingPlan,
    /// For a drift: the weight when it was armed and the weight that was ordered, lower first. Drift is measured from
    /// outside both, so that an order that still waits does not count as drift.
    settled: Option<[f64; 2]>,
}

/// What a walk found, each thing with its instance's id.
#[derive(Debug, Default)]
pub struct Fired {
    /// One for each plan that came true. They are pending now.
    pub events: Vec<(String, Event)>,
    /// Why a plan could not be checked, for each such plan.
    pub unchecked: Vec<(String, String)>,
}

/// When and why a plan came true.
type Cause = (Timestamp, String);

/// Which plans a walk is over.
#[derive(Clone, Copy)]
enum Walk<'a> {
    Timed,
    Market,
    AllOf(&'a str),
}

fn needs_prices(plan: &StandingPlan) -> bool {
    !matches!(plan.trigger, Trigger::AtTime { .. } | Trigger::Event { .. })
}

impl Fund {
    /// The plans of one instance that stand now.
    pub fn standing_plans(&self, instance_id: &str) -> Result<Vec<StandingPlan>> {
        self.read(|db| db.live_plans(instance_id, db.now))
    }

    /// When [`Self::fire_timed_plans`] next has something to do.
    pub fn next_plan_time(&self) -> Result<Option<Timestamp>> {
        let plans = self.read(|db| db.walk(Walk::Timed))?;
        let due = plans.iter().filter_map(|(_, Stored { plan, .. }, _)| match plan.trigger {
            Trigger::AtTime { at, .. } => Some(at),
            _ => plan.expires_at,
        });
        Ok(due.min())
    }

    /// Fires every `at-time` plan that is due, and lets `event` plans expire. It asks no price source.
    pub fn fire_timed_plans(&self) -> Result<Fired> {
        self.fire_due(Walk::Timed, self.now())
    }

    /// Fires every price and drift plan that came true, and lets such plans expire. It may wait for the network.
    pub fn fire_market_plans(&self) -> Result<Fired> {
        self.fire_due(Walk::Market, self.now())
    }

    pub(crate) fn fire_plans_of(&self, instance_id: &str, at: Timestamp) -> Result<Fired> {
        self.fire_due(Walk::AllOf(instance_id), at)
    }

    /// A plan fires once, however many processes walk it. Where nothing is due, nothing is written.
    fn fire_due(&self, walk: Walk, now: Timestamp) -> Result<Fired> {
        let plans = self.read(|db| db.walk(walk))?;
        let priced = || plans.iter().filter(|(_, stored, _)| needs_prices(&stored.plan));
        let since = priced().map(|(_, stored, _)| stored.plan.armed_at).min().unwrap_or(now);
        let mut markets = BTreeMap::new();
        for (_, _, portfolio) in priced() {
            markets.entry(portfolio).or_insert_with(|| self.market(portfolio).remembering(since, now));
        }
        let (mut fired, mut endings, mut books) = (Fired::default(), Vec::new(), BTreeMap::new());
        for (instance_id, Stored { plan, settled }, portfolio) in &plans {
            let (armed, until) = (plan.armed_at, plan.expires_at.map_or(now, |expiry| expiry.min(now)));
            let cause = match &plan.trigger {
                _ if armed >= now => continue,
                Trigger::AtTime { at, .. } => {
                    Ok((*at <= until).then(|| (*at, format!("{} has come", time::format(*at)))))
                }
                Trigger::PriceAbove { asset, price } => {
                    crossing(&markets[portfolio], asset, price, true, armed, until)?
                }
                Trigger::PriceBelow { asset, price } => {
                    crossing(&markets[portfolio], asset, price, false, armed, until)?
                }
                Trigger::WeightDrift { asset, beyond } if until == now => {
                    if !books.contains_key(portfolio) {
                        books.insert(portfolio, self.mark(portfolio, now)?);
                    }
                    drift(&books[portfolio], asset, *beyond, *settled).map(|reason| reason.map(|reason| (now, reason)))
                }
                Trigger::WeightDrift { .. } | Trigger::Event { .. } => Ok(None),
            };
            let cause = cause.unwrap_or_else(|reason| {
                fired.unchecked.push((instance_id.clone(), format!("{}: {reason}", plan.intent)));
                None
            });
            if cause.is_some() || plan.expires_at.is_some_and(|expiry| expiry <= now) {
                endings.push((instance_id, plan, cause, until));
            }
        }
        if !endings.is_empty() {
            self.write(|db| {
                for (id, plan, cause, until) in endings {
                    if let Some(cause) = cause {
                        fired.events.extend(db.fire(id, plan, cause, now)?.map(|event| (id.clone(), event)));
                    } else if db.end_plan(&plan.plan_id, Fate::Lapsed, until)? {
                        db.append("plan-lapsed", json!({"instanceId": id, "planId": plan.plan_id}))?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(fired)
    }
}

/// The first close at or past `level` that became readable after the plan was armed. One that the manager could
/// already see does not count, or re-arming would wake it for ever.
fn crossing(
    market: &Market,
    asset: &Asset,
    level: &Money,
    above: bool,
    armed: Timestamp,
    until: Timestamp,
) -> Result<Known<Option<Cause>>> {
    let asset = Asset { currency: Some(level.currency.clone()), ..asset.clone() };
    // The window opens early enough to hold a bar, so that an empty one means that there are no prices.
    let bars = match market.bars(&asset, armed.checked_sub(DAY * 14).unwrap_or(armed), until, until, None) {
        Ok(series) => series.value.bars,
        Err(PriceError::Fund(error)) => return Err(error),
        Err(unanswered) => return Ok(Err(unanswered.to_string())),
    };
    for bar in bars.iter().filter(|bar| bar.readable_at() > armed) {
        let split = market.fund.read(|db| Imported(db).split_between(&(&asset).into(), armed, bar.start))?;
        let close = bar.close.saturating_mul(split);
        if if above { close >= amount(level) } else { close <= amount(level) } {
            let side = if above { "above" } else { "below" };
            let reason = format!("{asset} closed at {} {}, at or {side} {level}", bar.close, level.currency);
            return Ok(Ok(Some((bar.readable_at(), reason))));
        }
    }
    Ok(Ok(None))
}

fn drift(book: &invocation::Portfolio, asset: &Asset, beyond: f64, settled: Option<[f64; 2]>) -> Known<Option<String>> {
    let [low, high] = settled.ok_or("the book had no weights when the plan was armed")?.map(weight);
    let now = weight(weight_of(book, asset).ok_or("the book has no weights while a holding is unpriced")?);
    let drifted = (low - now).max(now - high).max(Decimal::ZERO);
    Ok((drifted > weight(beyond)).then(|| format!("{asset} drifted by {} to {}", percent(drifted), percent(now))))
}

fn weight_of(book: &invocation::Portfolio, asset: &Asset) -> Option<f64> {
    let held: Vec<Listing> = book.positions.iter().map(Into::into).collect();
    match Listing::from(asset).find(&held) {
        Match::One(index) => book.positions[index].weight,
        Match::None => Some(0.0),
        Match::Several(_) => None,
    }
}

impl Db<'_> {
    /// The unended plans of installed instances, each between its instance's id and its portfolio's.
    fn walk(&self, walk: Walk) -> Result<Vec<(String, Stored, String)>> {
        let select = "SELECT plans.body, instances.id, instances.body ->> 'portfolio'
                      FROM instances CROSS JOIN plans ON plans.instance = instances.id AND ended IS NULL";
        let read = |row: &rusqlite::Row| Ok((row.get(1)?, body::<Stored>(row)?, row.get(2)?));
        if let Walk::AllOf(id) = walk {
            return self.all(&format!("{select} WHERE instances.id = ?"), [id], read);
        }
        let mut plans = self.all(select, [], read)?;
        plans.retain(|(_, stored, _)| needs_prices(&stored.plan) == matches!(walk, Walk::Market));
        Ok(plans)
    }

    fn unended_plans(&self, instance_id: &str) -> Result<Vec<Stored>> {
        self.all("SELECT body FROM plans WHERE instance = ? AND ended IS NULL ORDER BY rowid", [instance_id], body)
    }

    /// An instance's plans that have neither ended nor expired by `at`.
    pub fn live_plans(&self, instance_id: &str, at: Timestamp) -> Result<Vec<StandingPlan>> {
        let plans = self.unended_plans(instance_id)?.into_iter().map(|stored| stored.plan);
        Ok(plans.filter(|plan| plan.expires_at.is_none_or(|expiry| expiry > at)).collect())
    }

    /// The plans that stood at `at`.
    pub fn plans_at(&self, instance_id: &str, at: Timestamp) -> Result<Vec<StandingPlan>> {
        let select = "SELECT body, rowid FROM plans WHERE instance = ?1 AND ended IS NULL UNION ALL
                      SELECT body, rowid FROM plans WHERE instance = ?1 AND ended > ?2 ORDER BY 2";
        let mut plans = self.all(select, params![instance_id, At(at)], |row| Ok(body::<Stored>(row)?.plan))?;
        plans.retain(|plan| plan.armed_at <= at && plan.expires_at.is_none_or(|expiry| expiry > at));
        Ok(plans)
    }

    /// Those of a decision's plans that had ended by `at`.
    pub fn ended_plans(&self, decision_id: &str, at: Timestamp) -> Result<Vec<EndedPlan>> {
        let select = "SELECT fate, id FROM plans WHERE decision = ? AND ended <= ?";
        self.all(select, params![decision_id, At(at)], |row| {
            Ok(EndedPlan { plan_id: row.get(1)?, fate: body(row)?, review: None })
        })
    }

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
            let stored = Json(Stored { plan: armed.plan.clone(), settled });
            let insert = "INSERT INTO plans (id, instance, decision, body) VALUES (?, ?, ?, ?)";
            self.execute(insert, params![armed.plan.plan_id, run.instance_id, ruling.decision_id, stored])?;
        }
        Ok(())
    }

    /// Ends the plan and leaves its event pending, unless somebody else has ended it.
    pub fn fire(&self, instance_id: &str, plan: &StandingPlan, cause: Cause, now: Timestamp) -> Result<Option<Event>> {
        if !self.end_plan(&plan.plan_id, Fate::Fired, now)? {
            return Ok(None);
        }
        let watched = match &plan.trigger {
            Trigger::PriceAbove { asset, .. }
            | Trigger::PriceBelow { asset, .. }
            | Trigger::WeightDrift { asset, .. } => Some(asset),
            Trigger::Event { subject, .. } => subject.as_ref(),
            Trigger::AtTime { .. } => None,
        };
        let event = Event {
            event_id: new_id("evt"),
            kind: EventKind::PlanTrigger,
            subject: plan.subject.as_ref().or(watched).cloned(),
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

    /// Whether this call was the one that ended it.
    fn end_plan(&self, id: &str, fate: Fate, at: Timestamp) -> Result<bool> {
        let update = "UPDATE plans SET ended = ?, fate = ? WHERE id = ? AND ended IS NULL";
        Ok(self.execute(update, params![At(at), Json(fate), id])? == 1)
    }
}
