//! Whether a plan's trigger has come true.

use std::collections::{BTreeMap, BTreeSet};

use aumos_amp::invocation::StandingPlan;
use aumos_amp::{Asset, Money, Trigger, invocation, time};
use jiff::Timestamp;
use rust_decimal::Decimal;

use super::market::Market;
use crate::db::{Fund, Imported, WatchedPlan};
use crate::model::amounts::{amount, percent, weight};
use crate::model::{DAY, Known, Listing, Match, PriceError, Result};

/// When and why a plan came true.
pub(crate) type Cause = (Timestamp, String);

pub(super) fn needs_prices(plan: &StandingPlan) -> bool {
    !matches!(plan.trigger, Trigger::AtTime { .. } | Trigger::Event { .. })
}

/// `now`, or the plan's expiry if that came first.
pub(super) fn watched_until(plan: &StandingPlan, now: Timestamp) -> Timestamp {
    plan.expires_at.map_or(now, |expiry| expiry.min(now))
}

/// Checks many plans at one instant, and asks for each portfolio's prices and book only once.
pub(super) struct Checker<'a> {
    fund: &'a Fund,
    now: Timestamp,
    markets: BTreeMap<&'a str, Market<'a>>,
    books: BTreeMap<&'a str, invocation::Portfolio>,
}

impl<'a> Checker<'a> {
    pub fn new(fund: &'a Fund, plans: &'a [WatchedPlan], now: Timestamp) -> Self {
        let priced = || plans.iter().filter(|watched| needs_prices(&watched.stored.plan));
        let since = priced().map(|watched| watched.stored.plan.armed_at).min().unwrap_or(now);
        let portfolios: BTreeSet<&str> = priced().map(|watched| watched.portfolio.as_str()).collect();
        let markets = portfolios.into_iter().map(|id| (id, fund.market(id).remembering(since, now))).collect();
        Self { fund, now, markets, books: BTreeMap::new() }
    }

    pub fn cause(&mut self, watched: &'a WatchedPlan) -> Result<Known<Option<Cause>>> {
        let (portfolio, plan) = (watched.portfolio.as_str(), &watched.stored.plan);
        let (armed, until) = (plan.armed_at, watched_until(plan, self.now));
        match &plan.trigger {
            Trigger::AtTime { at, .. } => {
                Ok(Ok((*at <= until).then(|| (*at, format!("{} has come", time::format(*at))))))
            }
            Trigger::PriceAbove { asset, price } => {
                crossing(&self.markets[portfolio], asset, price, true, armed, until)
            }
            Trigger::PriceBelow { asset, price } => {
                crossing(&self.markets[portfolio], asset, price, false, armed, until)
            }
            Trigger::WeightDrift { asset, beyond } if until == self.now => {
                if !self.books.contains_key(portfolio) {
                    self.books.insert(portfolio, self.fund.mark(portfolio, until)?);
                }
                let drifted = drift(&self.books[portfolio], asset, *beyond, watched.stored.settled);
                Ok(drifted.map(|reason| reason.map(|reason| (until, reason))))
            }
            Trigger::WeightDrift { .. } | Trigger::Event { .. } => Ok(Ok(None)),
        }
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

pub(super) fn weight_of(book: &invocation::Portfolio, asset: &Asset) -> Option<f64> {
    let held: Vec<Listing> = book.positions.iter().map(Into::into).collect();
    match Listing::from(asset).find(&held) {
        Match::One(index) => book.positions[index].weight,
        Match::None => Some(0.0),
        Match::Several(_) => None,
    }
}
