//! Figures, as people read them.

use aumos_amp::Money;
use aumos_amp::time::Timestamp;
use jiff::tz::TimeZone;
use rust_decimal::Decimal;

/// What stands in for a figure that is not known.
pub const UNKNOWN: &str = "-";

/// `1,234.50 USD`.
pub fn money(money: &Money) -> String {
    grouped(&money.to_string())
}

/// `230.105 USD`: like [`money`], and keeps the digits of a price that is finer than its currency.
pub fn price(price: Decimal, currency: &str) -> String {
    money(&aumos_fund::price_as_money(price, currency))
}

/// `1,234.5`.
pub fn number(number: impl ToString) -> String {
    grouped(&number.to_string())
}

/// `12.35%`.
pub fn percent(fraction: Option<f64>) -> String {
    fraction.map_or(UNKNOWN.into(), |fraction| format!("{:.2}%", fraction * 100.0))
}

/// `+12.35%`. A figure that rounds to nothing has no sign.
pub fn signed_percent(fraction: Option<f64>) -> String {
    match fraction {
        Some(fraction) if fraction.abs() < 0.00005 => percent(Some(0.0)),
        Some(fraction) if fraction > 0.0 => format!("+{}", percent(Some(fraction))),
        _ => percent(fraction),
    }
}

/// At most `length` characters of a text, and a mark where there was more.
pub fn excerpt(text: &str, length: usize) -> String {
    text.char_indices().nth(length).map_or(text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// `2026-09-01`, in UTC.
pub fn day(time: Timestamp) -> String {
    time.strftime("%F").to_string()
}

/// `2026-09-01 14:30 UTC`.
pub fn minute(time: Timestamp) -> String {
    time.strftime("%F %H:%M UTC").to_string()
}

/// `2026-09-01 10:30 EDT`, in this machine's time zone.
pub fn local_minute(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%F %H:%M %Z").to_string()
}

/// A line for each of what an import left out or assumed.
pub fn notes(notes: &[String]) -> String {
    const MOST: usize = 20;
    let listed = notes.iter().take(MOST).map(|note| format!("\nnote: {}", aumos_amp::text::line(note)));
    listed.chain((notes.len() > MOST).then(|| format!("\nnote: --json lists {} more", notes.len() - MOST))).collect()
}

/// Puts commas into the first run of digits.
fn grouped(text: &str) -> String {
    let start = usize::from(text.starts_with('-'));
    let end = text[start..].find(|c: char| !c.is_ascii_digit()).map_or(text.len(), |length| start + length);
    let mut grouped = text.to_owned();
    (start + 1..end).rev().filter(|place| (end - place) % 3 == 0).for_each(|place| grouped.insert(place, ','));
    grouped
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_whole_digits_are_grouped() {
        assert_eq!(["-123456.7891 USD", "123", "1000"].map(super::grouped), ["-123,456.7891 USD", "123", "1,000"]);
    }
}
