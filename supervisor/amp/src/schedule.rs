//! Checks a [`Schedule`], and turns it into something that can be asked for times.

use croner::Cron;
use croner::parser::{CronParser, Seconds, Year};
use jiff::tz::TimeZone;

use crate::manifest::Schedule;

/// Why a schedule gives no times.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScheduleError {
    /// Its fields cannot be read.
    #[error(
        "{cron:?} is not a schedule ({cause}); write minute, hour, day, month and weekday, as in \"30 16 * * 1-5\""
    )]
    Cron {
        /// The fields, as they were written.
        cron: String,
        /// What is wrong with them.
        cause: String,
    },
    /// Its fields name a date such as 30 February.
    #[error("{0:?} names a date that never comes; correct the day or the month")]
    Never(String),
    /// This machine does not know its zone.
    #[error("{0:?} is not a time zone known here; give an IANA name, such as Asia/Seoul or UTC")]
    TimeZone(String),
}

impl Schedule {
    /// The pattern, and the zone whose clock it is read on.
    pub fn parse(&self) -> Result<(Cron, TimeZone), ScheduleError> {
        let unreadable = |cause: String| ScheduleError::Cron { cron: self.cron.clone(), cause };
        let fields = self.cron.split_whitespace().count();
        if fields != 5 && !self.cron.trim_start().starts_with('@') {
            return Err(unreadable(format!("it has {fields} fields, not 5")));
        }
        let parser = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed).sloppy_ranges(true);
        let cron = parser.build().parse(&self.cron).map_err(|error| unreadable(error.to_string()))?;
        cron.find_next_occurrence(&jiff::civil::date(2000, 1, 1).at(0, 0, 0, 0), true)
            .map_err(|_| ScheduleError::Never(self.cron.clone()))?;
        let zone = TimeZone::get(&self.time_zone).ok().filter(|zone| !zone.is_unknown());
        Ok((cron, zone.ok_or_else(|| ScheduleError::TimeZone(self.time_zone.clone()))?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault(cron: &str, zone: &str) -> Option<ScheduleError> {
        Schedule { cron: cron.into(), time_zone: zone.into(), label: None }.parse().err()
    }

    #[test]
    fn only_five_fields_that_can_fire_in_a_real_zone_pass() {
        for cron in ["0 22 LW * *", "30 16 * * mon-fri", "0 0 29 2 *", "@daily"] {
            assert_eq!(fault(cron, "Asia/Seoul"), None, "{cron}");
        }
        assert!(matches!(fault("0 0 0 * * *", "UTC"), Some(ScheduleError::Cron { .. })));
        assert!(matches!(fault("61 * * * *", "UTC"), Some(ScheduleError::Cron { .. })));
        assert!(matches!(fault("0 0 30 2 *", "UTC"), Some(ScheduleError::Never(_))));
        assert!(matches!(fault("0 0 * * *", "Seoul"), Some(ScheduleError::TimeZone(_))));
    }
}
