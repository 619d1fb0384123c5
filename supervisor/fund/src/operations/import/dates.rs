//! Dates as people write them. A time of day after one is ignored: a bar belongs to the day that is written.

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::numbers::is_number;
use super::refusal::{Reading, Refusal, shortened};

/// How a date such as 01/02/2026 is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// As 1 February.
    DayFirst,
    /// As 2 January.
    MonthFirst,
}

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// The order, where `cell` is a date in only one of the two.
pub(super) fn shown_order(cell: &str) -> Option<DateOrder> {
    match (read_with(cell, DateOrder::DayFirst), read_with(cell, DateOrder::MonthFirst)) {
        (Some(_), None) => Some(DateOrder::DayFirst),
        (None, Some(_)) => Some(DateOrder::MonthFirst),
        _ => None,
    }
}

/// Whether `cell` is a date in either order.
pub(super) fn is_date(cell: &str) -> bool {
    [DateOrder::DayFirst, DateOrder::MonthFirst].into_iter().any(|order| parse(cell, Some(order)).is_ok())
}

/// A date that is not also a number or a code.
pub(super) fn is_written_date(cell: &str) -> bool {
    !is_number(cell) && is_date(cell)
}

/// The day that `26/09/14` is where the year comes first, as in Korea.
pub(super) fn year_first(cell: &str) -> Option<Timestamp> {
    let is_short = cell.len() == 8 && cell.split(['/', '.', '-']).all(|part| part.len() == 2);
    is_short.then(|| parse(&format!("20{cell}"), None).ok())?
}

/// The instant of a cell that is written in UTC or as Unix time.
pub(super) fn utc_instant(cell: &str) -> Option<Timestamp> {
    match (cell.parse::<i64>(), cell.len()) {
        (Ok(seconds), 10) => Timestamp::from_second(seconds).ok(),
        (Ok(milliseconds), 13) => Timestamp::from_millisecond(milliseconds).ok(),
        _ => (cell.ends_with('Z') || cell.ends_with("+00:00")).then(|| cell.parse().ok())?,
    }
}

/// Whether dates that are written like this one can read two ways.
pub(super) fn needs_order(cell: &str) -> bool {
    let digits = cell.bytes().take_while(u8::is_ascii_digit).count();
    (1..=2).contains(&digits)
        && cell.get(digits + 1..).is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

/// The first instant of the day, in UTC.
pub(super) fn parse(cell: &str, order: Option<DateOrder>) -> Reading<Timestamp> {
    let refused = |why: &str| Refusal::new(format!("{:?} {why}", shortened(cell)));
    let date = match order {
        Some(order) => read_with(cell, order),
        None => match (read_with(cell, DateOrder::DayFirst), read_with(cell, DateOrder::MonthFirst)) {
            (Some(day), Some(month)) if day != month => {
                let question =
                    refused(&format!("is {day} with --dates day-first, and {month} with --dates month-first"));
                return Err(question.answer("--dates", "day-first").answer("--dates", "month-first"));
            }
            (day, month) => day.or(month),
        },
    };
    let start = date.filter(|date| date.year() >= 1900).and_then(|date| date.to_zoned_datetime(TimeZone::UTC).ok());
    let start = start.ok_or_else(|| refused("is not a date like the file's others; write 2026-09-01"))?;
    Ok(start.timestamp())
}

fn read_with(cell: &str, order: DateOrder) -> Option<Date> {
    let whole = cell.split_once(['.', ',']).filter(|(_, part)| part.bytes().all(|byte| byte.is_ascii_digit()));
    let whole = whole.map_or(cell, |(whole, _)| whole);
    if whole.bytes().all(|byte| byte.is_ascii_digit()) {
        return counted(whole);
    }
    // Statements write an instant as 20260901;160000.
    if let Some((day, _)) =
        cell.split_once([';', ' ', 'T']).filter(|(day, _)| day.len() == 8 && super::names::is_digits(day))
    {
        return counted(day);
    }
    let text = cell.to_ascii_lowercase();
    let month = text.split(|c: char| !c.is_ascii_alphabetic()).find_map(|word| {
        MONTHS.iter().zip(1..).find(|(name, _)| word.len() >= 3 && name.starts_with(word)).map(|(_, number)| number)
    });
    let before_time =
        text.split_once(':').map_or(&*text, |(day, _)| day.trim_end_matches(|c: char| c.is_ascii_digit()));
    let numbers: Vec<&str> = before_time.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty()).collect();
    let date = |year: &str, month: i8, day: &str| {
        let century = match (year.len(), year.parse::<i16>().ok()?) {
            (2, ..70) => 2000,
            (2, _) => 1900,
            (4, _) => 0,
            _ => return None,
        };
        Date::new(century + year.parse::<i16>().ok()?, month, day.parse().ok()?).ok()
    };
    match (month, &numbers[..]) {
        (Some(month), [year, day]) if year.len() == 4 => date(year, month, day),
        (Some(month), [day, year]) => date(year, month, day),
        (None, [year, month, day]) if year.len() == 4 => date(year, month.parse().ok()?, day),
        // 26.09.01 and 26-09-01 are 1 September in Korea and 26 September in Europe, and no option tells them apart.
        (None, [_, _, year]) if year.len() == 2 && !text.contains('/') => None,
        (None, [day, month, year]) if order == DateOrder::DayFirst || before_time.contains('.') => {
            date(year, month.parse().ok()?, day)
        }
        (None, [month, day, year]) => date(year, month.parse().ok()?, day),
        _ => None,
    }
}

/// A spreadsheet's serial number, `20260901`, or Unix time in seconds or milliseconds.
fn counted(digits: &str) -> Option<Date> {
    /// The serial number of 1 January 1970.
    const UNIX_SERIAL: i64 = 25_569;
    let number: i64 = digits.parse().ok()?;
    let seconds = match digits.len() {
        5 => (number - UNIX_SERIAL) * 86_400,
        8 => return Date::new(digits[..4].parse().ok()?, digits[4..6].parse().ok()?, digits[6..].parse().ok()?).ok(),
        10 => number,
        13 => number / 1000,
        _ => return None,
    };
    Some(TimeZone::UTC.to_datetime(Timestamp::UNIX_EPOCH.checked_add(SignedDuration::from_secs(seconds)).ok()?).date())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_spelling_is_the_same_day() {
        let spellings = "2026-09-14|2026/9/14|2026. 9. 14.|2026년 9월 14일|20260914|14.09.2026|14/09/2026|9/14/26|14 Sep 2026|\
                         September 14, 2026|14-SEP-26|Mon, 14 Sept 2026|46279|46279.0|1789344000|1789344000000|\
                         2026-09-14T04:00:00Z|2026-09-14 00:00:00+09:00|9/14/2026 4:00 PM";
        for cell in spellings.split('|') {
            assert_eq!(parse(cell, None), Ok("2026-09-14T00:00:00Z".parse().unwrap()), "{cell}");
        }
    }

    #[test]
    fn a_date_that_reads_two_ways_needs_its_order() {
        assert!(parse("01/02/2026", None).unwrap_err().cause.contains("--dates"));
        assert_eq!(parse("01/02/2026", Some(DateOrder::DayFirst)), parse("2026-02-01", None));
        assert_eq!(shown_order("1/13/2026"), Some(DateOrder::MonthFirst));
        for cell in ["", "2026-02-30", "26.09.01", "yesterday", "2026-09", "123", "0001-01-01"] {
            assert!(parse(cell, None).is_err(), "{cell}");
        }
    }
}
