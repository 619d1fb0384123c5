//! Daily bars, one to a document, by the rule and from the sources that mark the book.
//!
//! Each refresh records how far back it reached, so the next asks a broker only for what is not held yet.

use aumos_amp::time;
use aumos_fund::{Bar, Fund, IMPORTED, NO_BARS, Passed, PriceError, Priced, Series};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::store::Attempt;
use super::{Collected, Document, Refresh, Telling};
use crate::dates::days_before;
use crate::error::{Result, SourceError};
use crate::prices::bar_fields;

pub(super) const DOCUMENT: &str = "daily";
/// Some 270 sessions: a year's return, with a month to spare.
const USUAL_DAYS: i64 = 400;
/// Twenty years, which a recipe's request still has room for.
const MOST_DAYS: i64 = 7305;
const DAY: SignedDuration = SignedDuration::from_hours(24);
/// How far daylight saving moves a bar's stamp.
const CLOCK_CHANGE: SignedDuration = SignedDuration::from_hours(1);

/// The earliest stamp that `request` asks for.
pub(super) fn window_start(request: &Refresh) -> Result<Timestamp> {
    let days = request.parameters.get("days").map_or(Some(USUAL_DAYS), |days| days.trim().parse().ok());
    let days = days.filter(|days| (1..=MOST_DAYS).contains(days)).ok_or_else(|| {
        SourceError::BadArguments(format!("parameters.days must be a whole number of days, from 1 to {MOST_DAYS}"))
    })?;
    Ok(days_before(request.run.as_of, days))
}

/// How far back a refresh reached. The first release always took the usual window, and recorded nothing.
pub(super) fn reached_back_to(attempt: &Attempt) -> Timestamp {
    time::parse(&attempt.variant).unwrap_or_else(|_| days_before(attempt.as_of, USUAL_DAYS))
}

/// The series that readers get now.
pub(super) struct HeldSeries<'a> {
    pub source: &'a str,
    /// Every refresh that this source answered, in the order of their `asOf`.
    pub refreshes: Vec<&'a Attempt>,
    /// The stamp of its newest bar.
    pub newest: Option<Timestamp>,
}

impl HeldSeries<'_> {
    /// The earliest stamp from `start` on that no refresh has asked for, if a bar that is readable at `as_of` can have it.
    fn first_gap(&self, start: Timestamp, as_of: Timestamp) -> Option<Timestamp> {
        let mut spans: Vec<_> = self.refreshes.iter().map(|it| (reached_back_to(it), it.as_of - DAY)).collect();
        spans.sort();
        let gap = spans.iter().fold(start, |gap, &(from, to)| if from <= gap { gap.max(to) } else { gap });
        let latest = as_of - DAY;

        // Stamps fall whole days apart, so a short gap after the newest bar often has room for none.
        let Some(newest) = self.newest.filter(|&newest| newest <= gap && gap > start) else {
            return (gap < latest || gap == start).then_some(gap);
        };
        let days_passed = (gap - CLOCK_CHANGE).duration_since(newest).as_hours().max(0) / 24;
        let next_stamp = days_before(newest, -(days_passed + 1)) - CLOCK_CHANGE;
        (gap < latest && next_stamp <= latest).then_some(gap)
    }
}

pub(super) fn bars(fund: &Fund, request: &Refresh, held: Option<&HeldSeries>) -> Result<Collected> {
    let (start, as_of, asset) = (window_start(request)?, request.run.as_of, request.filer.asset());
    let market = fund.market(&request.run.portfolio);
    let ask = |from| market.bars(&asset, from, as_of, as_of, None);

    // Imported prices cost nothing to read again, and the investor may have added to them.
    let Some(held) = held.filter(|held| held.source != IMPORTED) else { return collected(ask(start)) };
    let Some(gap) = held.first_gap(start, as_of) else { return Ok(Collected::of(held.source, Vec::new())) };

    let answer = ask(gap);
    let (answered_by, passed) = match &answer {
        Ok(priced) => (Some(priced.selection.source_id.as_str()), &priced.selection.passed[..]),
        Err(error) => (None, passed_over(error)),
    };
    match (answered_by, passed.iter().find(|one| one.source_id == held.source)) {
        // No session has closed since.
        (_, Some(silent)) if silent.reason == NO_BARS && gap > start => Ok(Collected::of(held.source, Vec::new())),
        // A few imported closes must not take the place of a broker's series because the broker is down.
        (Some(IMPORTED), Some(down)) if down.reason != NO_BARS => {
            Err(SourceError::NoPrices(format!("{}: {}", down.source_id, down.reason)))
        }
        // Two sources' bars are never mixed, so the new one is asked for the whole window.
        (Some(other), _) if other != held.source && gap > start => collected(ask(start)),
        _ => collected(answer),
    }
}

fn passed_over(error: &PriceError) -> &[Passed] {
    if let PriceError::Unanswered(passed) = error { passed } else { &[] }
}

fn collected(answer: std::result::Result<Priced<Series>, PriceError>) -> Result<Collected> {
    let Priced { value: series, selection } = match answer {
        Ok(priced) => priced,
        Err(error) => {
            let passed = passed_over(&error);
            let failed = passed.iter().any(|one| one.source_id != IMPORTED && one.reason != NO_BARS);
            return match passed.iter().find(|one| one.reason == NO_BARS) {
                _ if failed || passed.is_empty() => Err(SourceError::NoPrices(error.to_string())),
                Some(empty) => Ok(Collected::of(&empty.source_id, Vec::new())),
                None => Err(SourceError::NoSourceForMarket(error.to_string())),
            };
        }
    };

    let told = |bar: &Bar| Telling {
        key: time::format(bar.start),
        published_at: bar.readable_at(),
        normalized: json!({ "interval": "1d", "currency": series.currency, "bars": [bar_fields(bar)] }),
    };
    Ok(Collected::of(selection.source_id, series.bars.iter().map(told).collect()))
}

/// Says which fields the bars among `documents` lack. A recipe that needs one passes over each bar without it.
pub(super) fn missing_fields(documents: &[Document]) -> Option<String> {
    const FIELDS: [&str; 4] = ["open", "high", "low", "volume"];
    let bars: Vec<_> = documents.iter().filter_map(|document| document.normalized.pointer("/bars/0")).collect();
    let incomplete = bars.iter().filter(|bar| FIELDS.iter().any(|field| bar.get(field).is_none())).count();
    let missing: Vec<_> = FIELDS.into_iter().filter(|field| bars.iter().any(|bar| bar.get(field).is_none())).collect();
    (incomplete > 0).then(|| {
        format!(
            "{} of {incomplete} of the {} bars, which were imported without them, so a recipe that needs whole bars \
             cannot use those; the investor can import those columns too, or link a broker with `connection add`",
            missing.join(", "),
            bars.len()
        )
    })
}
