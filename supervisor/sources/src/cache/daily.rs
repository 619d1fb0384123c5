//! Daily bars, one to a document, by the rule and from the sources that mark the book.

use aumos_amp::time;
use aumos_fund::{Bar, Fund, IMPORTED, NO_BARS, PriceError, Priced};
use serde_json::json;

use super::{Collected, Refresh, Telling};
use crate::dates::days_before;
use crate::error::{Result, SourceError};
use crate::prices::bar_fields;

pub(super) const DOCUMENT: &str = "daily";
/// Some 270 sessions: a year's return, with a month to spare.
const WINDOW_DAYS: i64 = 400;

/// `held_from` is the source of the series that readers get now.
pub(super) fn bars(fund: &Fund, request: &Refresh, held_from: Option<&str>) -> Result<Collected> {
    let (as_of, asset) = (request.run.as_of, request.filer.asset());
    let answer = fund.market(&request.run.portfolio).bars(&asset, days_before(as_of, WINDOW_DAYS), as_of, as_of, None);
    let Priced { value: series, selection } = match answer {
        Ok(priced) => priced,
        Err(error) => {
            let passed = if let PriceError::Unanswered(passed) = &error { &passed[..] } else { &[] };
            let failed = passed.iter().any(|one| one.source_id != IMPORTED && one.reason != NO_BARS);
            return match passed.iter().find(|one| one.reason == NO_BARS) {
                _ if failed || passed.is_empty() => Err(SourceError::NoPrices(error.to_string())),
                Some(empty) => Ok(Collected { vendor_id: empty.source_id.clone(), ..Collected::default() }),
                None => Err(SourceError::NoSourceForMarket(error.to_string())),
            };
        }
    };
    // A few imported closes must not take the place of a broker's series because the broker is down.
    let lost = selection.passed.iter().find(|one| Some(&*one.source_id) == held_from && one.reason != NO_BARS);
    if let Some(lost) = lost.filter(|_| selection.source_id == IMPORTED) {
        return Err(SourceError::NoPrices(format!("{}: {}", lost.source_id, lost.reason)));
    }
    let told = |bar: &Bar| Telling {
        key: time::format(bar.start),
        published_at: bar.readable_at(),
        normalized: json!({ "interval": "1d", "currency": series.currency, "bars": [bar_fields(bar)] }),
    };
    Ok(Collected { vendor_id: selection.source_id, tellings: series.bars.iter().map(told).collect(), omitted: None })
}
