//! Splits and dividends.

use std::fmt;

use aumos_amp::Asset;
use jiff::Timestamp;
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::days::{DAY, utc_midnight, venue_zone};
use super::listing::Listing;

/// The id under which imported prices answer.
pub const IMPORTED: &str = "imported";

/// What a corporate action does. On one day, a split comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ActionKind {
    /// Each unit becomes `amount` units.
    Split,
    /// Each unit earns `amount` in cash.
    Dividend,
}

impl ActionKind {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Split => "split",
            Self::Dividend => "dividend",
        }
    }
}

impl fmt::Display for ActionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A split or a dividend.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CorporateAction {
    /// Whose it is.
    pub asset: Listing,
    /// What it does.
    pub kind: ActionKind,
    /// The first day, at the asset's venue, on which the asset trades without it.
    pub ex_date: Date,
    /// New units for each old one, or cash for each unit.
    pub amount: Decimal,
    /// The currency that the asset trades in, and a dividend is paid in.
    pub currency: String,
    /// The id of the price source that gave it, or `imported`.
    pub source: String,
}

impl CorporateAction {
    /// For a price source's answer. The fund fills in `source`.
    pub fn new(asset: &Asset, kind: ActionKind, ex_date: Date, amount: Decimal, currency: &str) -> Self {
        Self { asset: asset.into(), kind, ex_date, amount, currency: currency.into(), source: String::new() }
    }
}

/// A corporate action, placed in time.
#[derive(Clone, Debug)]
pub(crate) struct DatedAction {
    pub kind: ActionKind,
    pub ex_date: Date,
    pub amount: Decimal,
    pub currency: String,
    /// When its ex-date begins at the venue. What is held then splits, or earns the dividend.
    pub begins: Timestamp,
    /// When a dividend is credited: as the close of its ex-date becomes readable, which is when the mark falls by it.
    pub paid: Timestamp,
}

impl DatedAction {
    pub fn new(action: CorporateAction, asset: &Listing) -> Self {
        let CorporateAction { kind, ex_date, amount, currency, source, .. } = action;
        let begins = venue_zone(asset, &currency).to_timestamp(ex_date.into()).unwrap_or(Timestamp::MIN);
        let bar_starts = if source == IMPORTED { utc_midnight(ex_date) } else { begins };
        Self { kind, ex_date, amount, currency, begins, paid: bar_starts.checked_add(DAY).unwrap_or(Timestamp::MAX) }
    }
}

/// How many units one unit at the close of `day` has become by `at`.
pub(crate) fn split_since(actions: &[DatedAction], day: Date, at: Timestamp) -> Decimal {
    ratio(between(actions, day, Date::MAX).iter().take_while(|action| action.begins <= at))
}

/// Those whose ex-dates are after `after` and up to `until`.
pub(crate) fn between(actions: &[DatedAction], after: Date, until: Date) -> &[DatedAction] {
    let later = &actions[actions.partition_point(|action| action.ex_date <= after)..];
    &later[..later.partition_point(|action| action.ex_date <= until)]
}

/// How many units one unit becomes through the splits among `actions`.
pub(crate) fn ratio<'a>(actions: impl Iterator<Item = &'a DatedAction>) -> Decimal {
    let splits = actions.filter(|action| action.kind == ActionKind::Split);
    splits.fold(Decimal::ONE, |units, split| units.saturating_mul(split.amount))
}
