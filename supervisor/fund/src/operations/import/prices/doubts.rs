//! Figures that are well formed, and still cannot be what the import was told that they are.

use super::history::Day;
use crate::model::DAY;
use crate::model::amounts::float;
use crate::operations::import::refusal::Reading;

/// About what a dollar has bought of each in recent decades.
fn rough_rate(currency: &str) -> Option<f64> {
    match currency {
        "USD" | "EUR" | "GBP" | "CHF" | "CAD" | "AUD" => Some(1.0),
        "CNY" | "HKD" => Some(7.5),
        "JPY" => Some(125.0),
        "KRW" => Some(1200.0),
        _ => None,
    }
}

/// Refuses rates that are the wrong way round, or for a hundred yen, where their size shows it.
pub(super) fn check_rates(base: &str, quote: &str, days: &[Day]) -> Reading<()> {
    let last = days.iter().rev().find_map(|day| day.bar.as_ref());
    let Some(((of_base, of_quote), last)) = rough_rate(base).zip(rough_rate(quote)).zip(last) else { return Ok(()) };
    let is_near = |rate: f64| (float(last.close) / rate).ln().abs() < 2_f64.ln();

    let (expected, rate) = (of_quote / of_base, last.close);
    if expected.ln().abs() > 5_f64.ln() && is_near(expected.recip()) {
        Err(format!("1 {base} is not {rate} {quote}; these are rates of {quote}/{base}, so name that pair").into())
    } else if base == "JPY" && is_near(expected * 100.0) {
        Err(format!("1 JPY is not {rate} {quote}; these are rates for 100 JPY, so divide them by 100").into())
    } else {
        Ok(())
    }
}

/// Whether each bar spans a week or more. Vendors date such a bar by its first day, and give it its last day's close.
pub(super) fn are_not_daily(days: &[Day]) -> bool {
    let is_whole_bar = |day: &Day| day.bar.as_ref().is_some_and(|bar| bar.open.is_some());
    let is_apart = |pair: &[Day]| pair[1].start.duration_since(pair[0].start) >= DAY * 6;
    days.len() > 3 && days.iter().all(is_whole_bar) && days.windows(2).all(is_apart)
}
