//! Writes a run's `asOf` into the parameter by which a vendor bounds its answer.

use jiff::Timestamp;
use jiff::civil::Date;

use super::Query;
use crate::connectors::Bound;
use crate::dates::{NEW_YORK, date_at, end_of_day, spelled};
use crate::error::{Result, SourceError};

impl Bound {
    pub(crate) fn parameter(self) -> &'static str {
        let (Self::Instant(name, _) | Self::Date(name, _)) = self;
        name
    }

    /// Fills the bound in, or trims it. Without `as_of`, it only keeps a bound that was given to what the vendor takes.
    pub(crate) fn apply(self, query: &mut Query, as_of: Option<Timestamp>, now: Timestamp) -> Result<()> {
        let name = self.parameter();
        let given = query.get(name).map(|text| text.trim()).filter(|text| !text.is_empty());
        if given.is_none() && as_of.is_none() {
            return Ok(());
        }
        let instant = given.and_then(|text| text.parse::<Timestamp>().ok());
        let date = given.and_then(|text| Date::strptime("%Y-%m-%d", text).ok());
        if given.is_some() && instant.is_none() && date.is_none() {
            return Err(SourceError::BadArguments(format!("query.{name} must be a date or an RFC 3339 instant")));
        }
        let written = match self {
            Self::Date(_, offset) => {
                let days = [instant, as_of].into_iter().flatten().map(|instant| date_at(instant, offset));
                days.chain(date).min().map(|day| day.to_string())
            }
            Self::Instant(_, delay) => {
                let limit = as_of.into_iter().chain(delay.map(|delay| now - delay)).min();
                // No vendor of ours ends a day later than New York does.
                let reach = instant.or(date.map(|date| end_of_day(date, NEW_YORK)));
                limit.filter(|limit| reach.is_none_or(|reach| reach > *limit)).map(spelled)
            }
        };
        query.extend(written.map(|written| (name.into(), written)));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::*;
    use crate::dates::SEOUL;

    fn applied(bound: Bound, given: Option<&str>, as_of: Option<&str>) -> Result<Option<String>> {
        let mut query: Query = given.map(|text| ("end".into(), text.into())).into_iter().collect();
        bound.apply(&mut query, as_of.map(|text| text.parse().unwrap()), "2026-09-10T12:00:00Z".parse().unwrap())?;
        Ok(query.remove("end"))
    }

    #[test]
    fn a_bound_is_filled_in_or_trimmed_and_never_widened() {
        let delayed = Bound::Instant("end", Some(SignedDuration::from_mins(16)));
        let (past, now) = (Some("2026-09-01T20:00:00.900Z"), Some("2026-09-10T12:00:00Z"));
        for (bound, given, as_of, expected) in [
            (delayed, None, past, Some("2026-09-01T20:00:00Z")),
            (delayed, Some(""), past, Some("2026-09-01T20:00:00Z")),
            (delayed, Some("2026-09-02T06:00:00+09:00"), past, Some("2026-09-01T20:00:00Z")),
            (delayed, Some("2026-09-01"), past, Some("2026-09-01T20:00:00Z")),
            (delayed, Some("2026-08-01"), past, Some("2026-08-01")),
            (delayed, None, now, Some("2026-09-10T11:44:00Z")),
            (delayed, now, None, Some("2026-09-10T11:44:00Z")),
            (delayed, None, None, None),
            (Bound::Date("end", SEOUL), None, past, Some("2026-09-02")),
            (Bound::Date("end", NEW_YORK), Some("2027-01-01"), past, Some("2026-09-01")),
            (Bound::Date("end", NEW_YORK), now, None, Some("2026-09-10")),
        ] {
            assert_eq!(applied(bound, given, as_of).unwrap().as_deref(), expected, "{given:?} {as_of:?}");
        }
        assert!(matches!(applied(delayed, Some("tomorrow"), past), Err(SourceError::BadArguments(_))));
    }
}
