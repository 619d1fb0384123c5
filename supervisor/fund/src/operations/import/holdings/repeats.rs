//! Drops the rows that would count something twice: those of other report dates, and lots beside their summary.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use rust_decimal::Decimal;

use super::HoldingsRequest;
use super::entry::{Dated, Entry, Level};
use crate::operations::import::refusal::{Reading, Refusal};
use crate::operations::import::{Notes, dates};

/// An entry with its index and its date.
type DatedEntry<'a> = (usize, &'a Entry, &'a Dated);

/// Keeps each account's rows of one date: the latest, or the latest up to `--as-of`.
pub(super) fn drop_other_dates(entries: &mut Vec<Entry>, request: &HoldingsRequest, notes: &mut Notes) -> Reading<()> {
    let mut by_account: BTreeMap<(usize, &str), Vec<DatedEntry>> = BTreeMap::new();
    for (index, entry) in entries.iter().enumerate() {
        let origin = &entry.origin;
        // Two files are of one account only if they name it alike.
        let name = if origin.account.is_empty() { &origin.title } else { &origin.account };
        let account = (if name.is_empty() { origin.file } else { 0 }, name.as_str());
        by_account.entry(account).or_default().extend(origin.date.as_ref().map(|date| (index, entry, date)));
    }

    let mut dropped = BTreeSet::new();
    for rows in by_account.values().filter(|rows| rows.iter().any(|(.., date)| date.text() != rows[0].2.text())) {
        if !are_report_dates(rows, request)? {
            continue;
        }
        let order = request.dates.or_else(|| rows.iter().find_map(|(.., date)| dates::shown_order(date.text())));
        let days = rows.iter().map(|(.., date)| dates::parse(date.text(), order)).collect::<Reading<Vec<_>>>()?;
        let chosen = choose(&days, request.options.as_of)?;

        let others: Vec<usize> =
            rows.iter().zip(&days).filter(|(_, day)| **day != chosen).map(|(row, _)| row.0).collect();
        if !others.is_empty() {
            let day = chosen.strftime("%F");
            notes.add(format!("there are several report dates, and only {day} was read; --as-of chooses another"));
        }
        dropped.extend(others);
    }

    let mut indices = 0..;
    entries.retain(|_| indices.next().is_some_and(|index| !dropped.contains(&index)));
    Ok(())
}

/// The latest day that the files say they are of.
pub(super) fn reported_day(entries: &[Entry], request: &HoldingsRequest) -> Option<Timestamp> {
    let dates = entries.iter().filter_map(|entry| entry.origin.date.as_ref());
    let written: BTreeSet<&str> =
        dates.filter(|date| !matches!(date, Dated::Unclear { .. })).map(Dated::text).collect();
    written.into_iter().filter_map(|text| dates::parse(text, request.dates).ok()).max()
}

/// Dates that are not headed as a report's matter only where one thing is listed under two of them.
fn are_report_dates(rows: &[DatedEntry], request: &HoldingsRequest) -> Reading<bool> {
    if rows.iter().all(|(.., date)| matches!(date, Dated::Report(_))) {
        return Ok(true);
    }
    let mut first_dates = BTreeMap::new();
    let mut repeats =
        rows.iter().filter(|(_, entry, date)| *first_dates.entry(entry.key()).or_insert(date.text()) != date.text());
    let Some((_, entry, date)) = repeats.next() else { return Ok(false) };

    let cause = |remedy: &str| Refusal::new(format!("{} is listed under several dates. {remedy}", entry.key()));
    match date {
        Dated::Report(_) => Ok(true),
        Dated::Unclear { heading, .. } => {
            let question = cause("Say whether they are report dates, of which one is read, or lots, which are added");
            Err(question
                .answer("--map", format!("report-date={heading}"))
                .answer("--map", format!("acquired={heading}")))
        }
        Dated::Title(_) if request.options.as_of.is_some() => Ok(true),
        Dated::Title(_) => {
            let question = cause("Say which to read or, if they are of different accounts, import each with --account");
            let days = rows.iter().filter_map(|(.., date)| dates::parse(date.text(), request.dates).ok());
            Err(question.answer("--as-of", days.max().map_or("DATE".into(), |day| day.strftime("%F").to_string())))
        }
    }
}

fn choose(days: &[Timestamp], as_of: Option<Timestamp>) -> Reading<Timestamp> {
    let known_by_then = days.iter().filter(|day| as_of.is_none_or(|as_of| **day <= as_of));
    known_by_then.max().copied().ok_or_else(|| Refusal::new("all of its report dates are after --as-of"))
}

/// A row that is called a lot is part of any summary of the same thing. So are purchases that add up to one.
pub(super) fn drop_lots(entries: &mut Vec<Entry>, notes: &mut Notes) {
    let key = |entry: &Entry| (entry.origin.account.clone(), entry.key());
    let total_of = |level: Level| {
        let mut totals: BTreeMap<_, Decimal> = BTreeMap::new();
        for entry in entries.iter().filter(|entry| entry.level == level) {
            *totals.entry(key(entry)).or_default() += entry.quantity();
        }
        totals
    };
    let (wholes, purchases) = (total_of(Level::Whole), total_of(Level::Purchase));

    entries.retain(|entry| {
        let key = key(entry);
        let is_part = match entry.level {
            Level::Whole => false,
            Level::Lot => wholes.contains_key(&key) || purchases.contains_key(&key),
            Level::Purchase => wholes.get(&key) == purchases.get(&key),
        };
        if is_part {
            notes.add(format!("the lots of {} were left out, since another row sums them up", key.1));
        }
        !is_part
    });
}
