//! Vendors' dates as instants. A date with no time counts as the end of its day, so that nothing is seen early.

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

pub(crate) const SEOUL: Offset = Offset::constant(9);
/// Standard time all year: in summer a day then ends an hour late, which is the safe side.
pub(crate) const NEW_YORK: Offset = Offset::constant(-5);

pub(crate) fn end_of_day(date: Date, offset: Offset) -> Timestamp {
    offset.to_timestamp(date.at(23, 59, 59, 999_000_000)).unwrap_or(Timestamp::MAX)
}

pub(crate) fn date_at(instant: Timestamp, offset: Offset) -> Date {
    offset.to_datetime(instant).date()
}

pub(crate) fn days_before(instant: Timestamp, days: i64) -> Timestamp {
    instant.checked_sub(SignedDuration::from_hours(24 * days)).unwrap_or(Timestamp::MIN)
}

/// RFC 3339 to the second, which every vendor reads.
pub(crate) fn spelled(instant: Timestamp) -> String {
    format!("{instant:.0}")
}
