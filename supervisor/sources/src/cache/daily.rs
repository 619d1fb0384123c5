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

pub(super) fn bars(fund: &Fund, request: &Refresh) -> Result<Collected> {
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
    let told = |bar: &Bar| Telling {
        key: time::format(bar.start),
        published_at: bar.readable_at(),
        normalized: json!({ "interval": "1d", "currency": series.currency, "bars": [bar_fields(bar)] }),
    };
    Ok(Collected { vendor_id: selection.source_id, tellings: series.bars.iter().map(told).collect(), omitted: None })
}
