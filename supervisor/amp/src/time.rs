//! Instants and durations, as people type them and as the wire spells them.

use std::time::Duration;

pub use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, SpanRelativeTo};

/// Text that is not what was asked for. Each holds the text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TimeError {
    /// It is no instant, or lacks its offset.
    #[error("{0:?} is not a time; write it with its offset, as in 2026-09-01T00:00:00Z")]
    NotAnInstant(String),
    /// It is no length of time, or is not above zero.
    #[error("{0:?} is not a length of time above zero; write it with a unit, as in 90s, 1h30m or 7d")]
    NotADuration(String),
}

/// The present, cut to what [`format`] keeps, so that it equals itself after a round trip.
pub fn now() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
}

/// Reads an instant that states its offset, as RFC 3339 does.
pub fn parse(text: &str) -> Result<Timestamp, TimeError> {
    text.trim().parse().map_err(|_| TimeError::NotAnInstant(text.to_owned()))
}

/// Like [`parse`], and takes a bare date as its first instant in UTC. For the command line.
pub fn parse_or_date(text: &str) -> Result<Timestamp, TimeError> {
    parse(text).or_else(|error| {
        let date = Date::strptime("%Y-%m-%d", text.trim()).and_then(|date| date.to_zoned_datetime(TimeZone::UTC));
        date.map(|start| start.timestamp()).map_err(|_| error)
    })
}

/// `2026-09-01T00:00:00.000Z`: of one width, so that text order is time order.
pub fn format(instant: Timestamp) -> String {
    format!("{instant:.3}")
}

/// Reads `90s`, `30m`, `1h30m`, `2d` and the like.
pub fn parse_duration(text: &str) -> Result<Duration, TimeError> {
    let span = text.trim().to_ascii_lowercase().parse::<Span>().ok();
    let signed = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    let duration = signed.and_then(|signed| Duration::try_from(signed).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or_else(|| TimeError::NotADuration(text.to_owned()))
}

/// `1h 30m`.
pub fn format_duration(duration: Duration) -> String {
    format!("{:#}", jiff::SignedDuration::try_from(duration).unwrap_or(jiff::SignedDuration::MAX))
}

/// For `#[serde(with = "aumos_amp::time::wire")]` on a `Timestamp`.
pub mod wire {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Timestamp;

    /// Writes it as [`super::format`] does.
    pub fn serialize<S: Serializer>(instant: &Timestamp, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&super::format(*instant))
    }

    /// Reads it as [`super::parse`] does.
    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Timestamp, D::Error> {
        super::parse(&String::deserialize(from)?).map_err(serde::de::Error::custom)
    }
}

/// For `#[serde(default, with = "aumos_amp::time::wire_option")]` on an `Option<Timestamp>`.
pub mod wire_option {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Timestamp;

    /// Writes an instant as [`super::format`] does, or null.
    pub fn serialize<S: Serializer>(instant: &Option<Timestamp>, to: S) -> Result<S::Ok, S::Error> {
        instant.map(super::format).serialize(to)
    }

    /// Reads an instant as [`super::parse`] does, or null.
    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Timestamp>, D::Error> {
        let text = Option::<String>::deserialize(from)?;
        text.map(|text| super::parse(&text).map_err(serde::de::Error::custom)).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_instant_needs_an_offset_and_prints_in_utc() {
        assert_eq!(format(parse("2026-09-01T09:00:00+09:00").unwrap()), "2026-09-01T00:00:00.000Z");
        assert_eq!(parse_or_date("2026-09-01"), parse("2026-09-01T00:00:00Z"));
        assert!(parse("2026-09-01").is_err() && parse_or_date("2026-09-01T10:00:00").is_err());
    }

    #[test]
    fn a_duration_needs_a_unit_and_is_above_zero() {
        assert_eq!(parse_duration("1H30m"), Ok(Duration::from_secs(5400)));
        assert_eq!(parse_duration("2d"), Ok(Duration::from_secs(172_800)));
        for bad in ["30", "0s", "-5m", "1 month", ""] {
            assert!(parse_duration(bad).is_err(), "{bad}");
        }
    }
}
