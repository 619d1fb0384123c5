//! The days that instants, bars and statements belong to.

use aumos_amp::AssetClass;
use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp};

use super::listing::Listing;
use super::venue::time_zone;

pub(crate) const DAY: SignedDuration = SignedDuration::from_hours(24);

pub(super) fn venue_zone(asset: &Listing, currency: &str) -> TimeZone {
    let asset = asset.canonical();
    if asset.class == Some(AssetClass::Crypto) { TimeZone::UTC } else { time_zone(asset.market.as_deref(), currency) }
}

pub(crate) fn utc_midnight(day: Date) -> Timestamp {
    Offset::UTC.to_timestamp(day.into()).unwrap_or(Timestamp::MIN)
}

pub(crate) fn utc_day(at: Timestamp) -> Date {
    Offset::UTC.to_datetime(at).date()
}

/// The trading day of a bar, which starts at that day's midnight in UTC or at its venue.
pub(crate) fn bar_day(start: Timestamp) -> Date {
    utc_day(start.checked_add(DAY / 2).unwrap_or(start))
}

/// The earliest instant at which an asset's close of `day` can be known. No venue closes before noon, even on a half day.
pub(crate) fn earliest_close(day: Date, asset: &Listing, currency: &str) -> Timestamp {
    let zone = venue_zone(asset, currency);
    if asset.canonical().class == Some(AssetClass::Crypto) {
        utc_midnight(day) + DAY
    } else if zone == TimeZone::UTC {
        // The venue is not known, and noon comes first at the date line.
        utc_midnight(day) - DAY / 12
    } else {
        zone.to_timestamp(day.at(12, 0, 0, 0)).unwrap_or(Timestamp::MIN)
    }
}

/// The day that begins at an asset's venue at this very instant, if one does.
pub(crate) fn day_begun_at(at: Timestamp, asset: &Listing) -> Option<Date> {
    let there = venue_zone(asset, asset.home_currency()?).to_datetime(at);
    (there.time() == Time::midnight()).then(|| there.date())
}

/// The day of a statement that was given a date and no time, which is kept as midnight UTC.
pub(crate) fn date_alone(at: Timestamp) -> Option<Date> {
    Some(utc_day(at)).filter(|day| utc_midnight(*day) == at)
}

/// The day at an asset's venue that a statement of `at` describes.
pub(crate) fn statement_day(at: Timestamp, asset: &Listing, currency: &str) -> Date {
    date_alone(at).unwrap_or_else(|| venue_zone(asset, currency).to_datetime(at).date())
}
