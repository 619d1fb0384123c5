//! Toss Securities' daily candles, Korean and American, and its dollar rate.

use aumos_amp::Asset;
use aumos_fund::{Bar, Rate, Series};
use jiff::{SignedDuration, Timestamp};
use rust_decimal::Decimal;
use serde::Deserialize;

use super::{Amount, MOST_PAGES, endless, not_covered};
use crate::error::{Result, SourceError};
use crate::region::Region;
use crate::relay::{Fetched, Relay};

/// Toss has no rate for some minutes. It is then asked for these many minutes earlier, back to before a long weekend.
const STEPS_BACK: [i64; 8] = [1, 5, 30, 120, 12 * 60, 24 * 60, 2 * 24 * 60, 4 * 24 * 60];

#[derive(Deserialize)]
struct Envelope<T> {
    result: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    candles: Vec<Candle>,
    next_before: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Candle {
    timestamp: Timestamp,
    open_price: Amount,
    high_price: Amount,
    low_price: Amount,
    close_price: Amount,
    volume: Amount,
    currency: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ExchangeRate {
    /// Its `rate` is the dealer's, with the spread in it.
    mid_rate: Amount,
    valid_from: Timestamp,
    valid_until: Timestamp,
}

/// Toss has no lower bound, so this pages back from `to` until it has passed `from`.
pub(super) fn bars(relay: &Relay, asset: &Asset, from: Timestamp, to: Timestamp) -> Result<Series> {
    let region = Region::of_asset(asset).ok_or_else(|| not_covered(relay, asset))?;
    let symbol = region.symbol(&asset.symbol);
    let (mut bars, mut before) = (Vec::<Bar>::new(), String::new());
    for _ in 0..MOST_PAGES {
        // Toss adjusts prices unless told not to.
        let query =
            [("symbol", &*symbol), ("interval", "1d"), ("count", "200"), ("adjusted", "false"), ("before", &before)];
        let page = relay.ask("/api/v1/candles", &query, to)?.parse::<Envelope<Page>>()?.result;
        if page.candles.iter().any(|candle| candle.currency != region.currency()) {
            return Err(SourceError::malformed(relay.id(), format!("{symbol} is not priced in {}", region.currency())));
        }
        bars.extend(page.candles.into_iter().map(|candle| Bar {
            start: candle.timestamp,
            open: Some(candle.open_price.0),
            high: Some(candle.high_price.0),
            low: Some(candle.low_price.0),
            close: candle.close_price.0,
            volume: Some(candle.volume.0),
        }));
        match page.next_before {
            Some(next) if next != before && bars.iter().all(|bar| bar.start > from) => before = next,
            _ => return Ok(Series { currency: region.currency().into(), bars }),
        }
    }
    Err(endless(relay))
}

pub(super) fn rate(relay: &Relay, base: &str, quote: &str, as_of: Timestamp) -> Result<Option<Rate>> {
    if !matches!((base, quote), ("USD", "KRW") | ("KRW", "USD")) {
        return Ok(None);
    }
    let answer = dollar_rate(relay, as_of)?;
    let ExchangeRate { mid_rate: Amount(mid), valid_from, valid_until } = answer.parse::<Envelope<_>>()?.result;
    let rate = if base == "USD" { Some(mid) } else { Decimal::ONE.checked_div(mid).and_then(|rate| rate.round_sf(12)) };
    let rate = rate.ok_or_else(|| SourceError::malformed(relay.id(), "its rate is zero"))?;
    Ok(Some(Rate { rate, valid_from, valid_until: Some(valid_until) }))
}

/// The rate of `as_of`, or else the nearest before it that is tried.
fn dollar_rate(relay: &Relay, as_of: Timestamp) -> Result<Fetched> {
    // Asked one way only, so that a book converts there and back at one rate.
    let ask = |at| relay.ask("/api/v1/exchange-rate", &[("baseCurrency", "USD"), ("quoteCurrency", "KRW")], at);
    let mut answer = ask(as_of);
    for minutes in STEPS_BACK {
        if answer.as_ref().is_err_and(has_no_rate) {
            answer = ask(as_of - SignedDuration::from_mins(minutes));
        }
    }
    answer
}

/// Whether Toss said that it has no rate for the minute that was asked about.
pub(crate) fn has_no_rate(error: &SourceError) -> bool {
    matches!(error, SourceError::Refused { status: 404, said, .. } if said.contains("exchange-rate-not-found"))
}
