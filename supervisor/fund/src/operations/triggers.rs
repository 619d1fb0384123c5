//! Whether a plan's trigger has come true.

use std::collections::BTreeMap;

use aumos_amp::invocation::StandingPlan;
use aumos_amp::{Asset, Money, Trigger, invocation, time};
use jiff::Timestamp;
use rust_decimal::Decimal;

use super::market::{LOOKBACK, Market, known};
use crate::db::{Fund, WatchedPlan};
use crate::model::amounts::{amount, float, percent, weight};
use crate::model::{Bar, DatedAction, Known, Listing, Match, Result, SuspectedSplit, bar_day, ratio, split_since};

/// When and why a plan came true.
pub(crate) type Cause = (Timestamp, String);

/// What checking a plan showed.
pub(super) enum Verdict {
    NotYet,
    True(Cause),
    /// It could not be checked, for this reason.
    Unknown(String),
    /// A jump that may be a split must be settled first. Until then the plan neither fires nor lapses.
    Held(SuspectedSplit),
}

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
    pub fn new(fund: &'a Fund, plans: &'a [WatchedPlan], now: Timestamp) -> Result<Self> {
        let mut watched: BTreeMap<&str, Vec<(Listing, Timestamp)>> = BTreeMap::new();
        for WatchedPlan { portfolio, stored, .. } in plans {
            if let Trigger::PriceAbove { asset, price } | Trigger::PriceBelow { asset, price } = &stored.plan.trigger {
                watched.entry(portfolio).or_default().push((priced_in(asset, price), stored.plan.armed_at));
            }
        }

        let mut markets = BTreeMap::new();
        for (portfolio, assets) in watched {
            let since = assets.iter().map(|(_, armed)| *armed).min().unwrap_or(now);
            let market = fund.market(portfolio).remembering(since, now);
            market.fetch_actions(assets.iter().map(|(asset, armed)| (asset, *armed)))?;
            markets.insert(portfolio, market);
        }
        Ok(Self { fund, now, markets, books: BTreeMap::new() })
    }

    pub fn check(&mut self, watched: &'a WatchedPlan) -> Result<Verdict> {
        let (portfolio, plan) = (watched.portfolio.as_str(), &watched.stored.plan);
        let (armed, until) = (plan.armed_at, watched_until(plan, self.now));
        match &plan.trigger {
            Trigger::AtTime { at, .. } if *at <= until => {
                Ok(Verdict::True((*at, format!("{} has come", time::format(*at)))))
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
                Ok(match drift(&self.books[portfolio], asset, *beyond, watched.stored.settled) {
                    Ok(reason) => reason.map_or(Verdict::NotYet, |reason| Verdict::True((until, reason))),
                    Err(reason) => Verdict::Unknown(reason),
                })
            }
            Trigger::AtTime { .. } | Trigger::WeightDrift { .. } | Trigger::Event { .. } => Ok(Verdict::NotYet),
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
) -> Result<Verdict> {
    let asset = priced_in(asset, level);
    let profile = market.profile(&asset)?;
    // The window opens early enough to hold a bar, so that an empty one means that there are no prices.
    let bars = match known(market.bars_of(&profile, armed.checked_sub(LOOKBACK).unwrap_or(armed), until, until, None))?
    {
        Ok(series) => series.value.bars,
        Err(reason) => return Ok(Verdict::Unknown(reason)),
    };

    let (seen, new) = bars.split_at(bars.partition_point(|bar| bar.readable_at() <= armed));
    let threshold =
        seen.last().map_or(amount(level), |seen| in_shares_of_arming(amount(level), seen, &profile.actions, armed));
    let crossed = new.iter().find(|bar| {
        let day = bar_day(bar.start);
        let later = ratio(profile.actions.iter().filter(|action| action.begins > armed && action.ex_date <= day));
        let earlier = split_since(&profile.actions, day, armed);
        let (close, threshold) = (bar.close.saturating_mul(later), threshold.saturating_mul(earlier));
        if above { close >= threshold } else { close <= threshold }
    });

    let jumps = market.suspected_splits(&asset, armed, crossed.map_or(until, Bar::readable_at))?;
    Ok(match (jumps.into_iter().next(), crossed) {
        (Some(jump), _) => Verdict::Held(jump),
        (None, Some(bar)) => {
            let side = if above { "above" } else { "below" };
            let reason = format!("{asset} closed at {} {}, at or {side} {level}", bar.close, level.currency);
            Verdict::True((bar.readable_at(), reason))
        }
        (None, None) => Verdict::NotYet,
    })
}

/// A level is in the shares of the day on which it was armed. But on the day of a split, the last close that the manager
/// had `seen` was still in the old shares, and a level nearer to that close than to the new price is in those too.
fn in_shares_of_arming(level: Decimal, seen: &Bar, actions: &[DatedAction], armed: Timestamp) -> Decimal {
    let split = split_since(actions, bar_day(seen.start), armed);
    let distance = |level: Decimal| (float(level) / float(seen.close)).ln().abs();
    let in_old_shares = distance(level) < distance(level.saturating_mul(split));
    level.checked_div(split).filter(|_| in_old_shares).unwrap_or(level)
}

fn priced_in(asset: &Asset, level: &Money) -> Listing {
    Listing { currency: Some(level.currency.clone()), ..asset.into() }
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
