//! Prices and rates, and the sources that give them.

use aumos_amp::{Asset, time};
use jiff::Timestamp;
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::actions::{CorporateAction, IMPORTED};
use super::days::DAY;
use super::error::FundError;

/// One day's prices, unadjusted. An imported bar may have only its close.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bar {
    /// When the day's bar opens. An imported one opens at midnight UTC.
    #[serde(with = "time::wire")]
    pub start: Timestamp,
    /// The first price.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub open: Option<Decimal>,
    /// The highest price.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub high: Option<Decimal>,
    /// The lowest price.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub low: Option<Decimal>,
    /// The last price.
    pub close: Decimal,
    /// How many units were traded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub volume: Option<Decimal>,
}

impl Bar {
    /// The day after the one that it closed on.
    pub fn readable_at(&self) -> Timestamp {
        self.start.checked_add(DAY).unwrap_or(Timestamp::MAX)
    }
}

/// Bars, oldest first, in whole units of `currency`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Series {
    /// The currency of every price.
    pub currency: String,
    /// One for each trading day.
    pub bars: Vec<Bar>,
}

/// What one unit of the base currency buys of the quote currency, and when that held.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rate {
    /// Units of the quote currency.
    pub rate: Decimal,
    /// When it came into force.
    pub valid_from: Timestamp,
    /// When its source said that it would end.
    pub valid_until: Option<Timestamp>,
}

/// Somewhere to get prices, such as a broker login. An error is its cause, for a person or a model to read.
pub trait PriceSource: Send + Sync {
    /// The name that a manager may ask for it by.
    fn id(&self) -> &str;

    /// Whether it is worth asking about `asset`.
    fn covers(&self, asset: &Asset) -> bool;

    /// The daily bars that start from `from` to `to`. Those that are not readable yet are dropped by the caller.
    fn bars(&self, asset: &Asset, from: Timestamp, to: Timestamp) -> Result<Series, String>;

    /// The mid rate in force at `as_of`, or `None` where it does not publish the pair.
    fn fx_rate(&self, _base: &str, _quote: &str, _as_of: Timestamp) -> Result<Option<Rate>, String> {
        Ok(None)
    }

    /// The splits and dividends of `assets`, all of which it covers, whose ex-dates are from `from` to `to`.
    fn corporate_actions(&self, _assets: &[Asset], _from: Date, _to: Date) -> Result<Vec<CorporateAction>, String> {
        Ok(Vec::new())
    }
}

/// An answer, and who gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Priced<T> {
    /// The answer.
    pub value: T,
    /// Who gave it.
    pub selection: Selection,
}

/// Which source answered, and why that one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Selection {
    /// The source that answered.
    pub source_id: String,
    /// `requested`, `first-in-order` or `fallback`.
    pub reason: &'static str,
    /// The source that was asked for, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requested: Option<String>,
    /// The sources that were asked before it, and did not answer.
    pub passed: Vec<Passed>,
}

impl Selection {
    pub(crate) fn is_imported(&self) -> bool {
        self.source_id == IMPORTED
    }
}

/// A source that did not answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Passed {
    /// Its id.
    pub source_id: String,
    /// Its cause, for a person or a model to read.
    pub reason: String,
}

/// The last readable close.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Quote {
    /// The currency of the bar's prices.
    pub currency: String,
    /// The day that it closed.
    pub bar: Bar,
}

/// Why there is no price.
#[derive(Debug, thiserror::Error)]
pub enum PriceError {
    /// The source that was asked for does not exist.
    #[error("no source is named {requested}; these are: {}", .known.join(", "))]
    UnknownSource {
        /// What was asked for.
        requested: String,
        /// The ids that there are.
        known: Vec<String>,
    },
    /// No source had an answer.
    #[error("{}", .0.iter().map(|one| format!("{}: {}", one.source_id, one.reason)).collect::<Vec<_>>().join("; "))]
    Unanswered(Vec<Passed>),
    /// The fund itself could not be read.
    #[error(transparent)]
    Fund(#[from] FundError),
}

/// Why a source that answered was passed over all the same.
pub const NO_BARS: &str = "it has no readable bar in that window";
