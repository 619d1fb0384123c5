//! When a schedule ticks. Cron fields are wall-clock time, and each wall-clock time has exactly one instant here.

use aumos_amp::manifest::Schedule;
use croner::Cron;
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

/// Every entry of one instance's schedule.
pub struct Timetable {
    entries: Vec<(Cron, TimeZone)>,
    /// Why an entry was left out. It passed at install, so the machine has since lost its time zone.
    pub fault: Option<String>,
}

impl Timetable {
    pub fn new(schedule: &[Schedule]) -> Self {
        let mut timetable = Self { entries: Vec::new(), fault: None };
        for entry in schedule {
            match entry.parse() {
                Ok(parsed) => timetable.entries.push(parsed),
                Err(fault) => timetable.fault = Some(fault.to_string()),
            }
        }
        timetable
    }

    /// The first tick of any entry that is later than `after`.
    pub fn next_after(&self, after: Timestamp) -> Option<Timestamp> {
        self.entries.iter().filter_map(|(cron, zone)| next_tick(cron, zone, after)).min()
    }
}

fn next_tick(cron: &Cron, zone: &TimeZone, after: Timestamp) -> Option<Timestamp> {
    let mut wall = zone.to_datetime(after);
    loop {
        wall = cron.find_next_occurrence(&wall, false).ok()?;
        // During the second pass of a repeated hour, the next wall-clock time has had its tick already.
        if let tick = instant_of(wall, zone)?
            && tick > after
        {
            return Some(tick);
        }
    }
}

/// A repeated time is its first occurrence, and a skipped one is the moment at which the clocks jump over it.
fn instant_of(wall: DateTime, zone: &TimeZone) -> Option<Timestamp> {
    let earlier = zone.to_ambiguous_timestamp(wall).earlier().ok()?;
    if zone.to_datetime(earlier) == wall { Some(earlier) } else { Some(zone.following(earlier).next()?.timestamp()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(entries: &[(&str, &str)], after: &str, count: usize) -> Vec<String> {
        let entry = |&(cron, zone): &(&str, &str)| Schedule { cron: cron.into(), time_zone: zone.into(), label: None };
        let timetable = Timetable::new(&entries.iter().map(entry).collect::<Vec<_>>());
        let all = std::iter::successors(after.parse().ok(), |&tick| timetable.next_after(tick));
        all.skip(1).take(count).map(|tick| tick.to_string()).collect()
    }

    #[test]
    fn a_skipped_time_ticks_once_when_the_clocks_jump() {
        assert_eq!(
            ticks(&[("15,30 2 * * *", "America/New_York")], "2027-03-13T07:20:00.5Z", 3),
            ["2027-03-13T07:30:00Z", "2027-03-14T07:00:00Z", "2027-03-15T06:15:00Z"]
        );
    }

    #[test]
    fn a_repeated_time_ticks_once_even_when_asked_between_the_two() {
        let entry = [("30 1 * * *", "America/New_York")];
        assert_eq!(ticks(&entry, "2027-11-07T00:00:00Z", 2), ["2027-11-07T05:30:00Z", "2027-11-08T06:30:00Z"]);
        assert_eq!(ticks(&entry, "2027-11-07T06:10:00Z", 1), ["2027-11-08T06:30:00Z"]);
    }

    #[test]
    fn the_last_weekday_steps_back_over_a_weekend() {
        assert_eq!(
            ticks(&[("0 22 LW * *", "Asia/Seoul")], "2027-01-01T00:00:00Z", 3),
            ["2027-01-29T13:00:00Z", "2027-02-26T13:00:00Z", "2027-03-31T13:00:00Z"]
        );
    }

    #[test]
    fn entries_merge_and_two_at_one_instant_tick_once() {
        assert_eq!(
            ticks(&[("0 9 * * *", "Asia/Seoul"), ("0 0,12 * * *", "UTC")], "2027-01-01T01:00:00Z", 3),
            ["2027-01-01T12:00:00Z", "2027-01-02T00:00:00Z", "2027-01-02T12:00:00Z"]
        );
    }
}
