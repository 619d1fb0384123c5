//! Jumps in price that look like a split that nobody has recorded.

use std::fmt;

use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::Serialize;

use super::actions::{ActionKind, DatedAction, between, ratio};
use super::amounts::float;
use super::days::{DAY, bar_day};
use super::listing::Listing;
use super::price::Bar;

/// Between closes further apart than this, a price may well halve or double.
const WIDEST_GAP_DAYS: i32 = 100;

/// How far the price may have moved by itself across a split.
const OWN_MOVE: f64 = 0.07;

/// The same across three for two, which an ordinary bad day comes close to.
const OWN_MOVE_AT_THREE_FOR_TWO: f64 = 0.015;

/// Two closes in a row that stand in a split's ratio, with no such split between them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct SuspectedSplit {
    /// Whose closes they are.
    pub asset: Listing,
    /// The day of the second close.
    pub day: Date,
    /// The first close.
    pub before: Decimal,
    /// The second close.
    pub after: Decimal,
    /// The split that would explain it, such as `4:1`.
    pub ratio: String,
}

impl fmt::Display for SuspectedSplit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { asset, day, before, after, ratio } = self;
        write!(
            f,
            "{asset} went from {before} to {after} on {day}, which looks like a {ratio} split that is not recorded; \
             import the split as symbol,date,split, or if the move is real run `prices confirm {asset} {day}`"
        )
    }
}

/// The jumps among `bars` that `actions` do not explain, oldest first.
pub(crate) fn suspected_splits(asset: &Listing, bars: &[Bar], actions: &[DatedAction]) -> Vec<SuspectedSplit> {
    let pairs = bars.iter().zip(bars.iter().skip(1));
    let near = pairs.filter(|(first, second)| second.start.duration_since(first.start) <= DAY * WIDEST_GAP_DAYS);
    let suspected = near.filter_map(|(first, second)| {
        let (from, day) = (bar_day(first.start), bar_day(second.start));
        let between = between(actions, from, day);

        let dividends = between.iter().filter(|action| action.kind == ActionKind::Dividend);
        let with_dividends = dividends.fold(second.close, |sum, dividend| sum.saturating_add(dividend.amount));
        let fall = first.close.checked_div(with_dividends.saturating_mul(ratio(between.iter())))?;
        let ratio = split_like(float(fall))?;
        Some(SuspectedSplit { asset: asset.clone(), day, before: first.close, after: second.close, ratio })
    });
    suspected.collect()
}

/// The split that divides a price by about `fall`.
fn split_like(fall: f64) -> Option<String> {
    let near = |seen: f64, ratio: f64, own_move: f64| (seen / ratio - 1.0).abs() <= own_move;
    let whole = |seen: f64| Some(seen.round()).filter(|whole| *whole >= 2.0 && near(seen, *whole, OWN_MOVE));
    let forward = whole(fall).map(|new| format!("{new}:1"));
    let reverse = || whole(fall.recip()).map(|old| format!("1:{old}"));
    forward.or_else(reverse).or_else(|| near(fall, 1.5, OWN_MOVE_AT_THREE_FOR_TWO).then(|| "3:2".into()))
}
