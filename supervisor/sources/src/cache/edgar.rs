//! SEC EDGAR's company facts, as one document for each quarter or year that the filer reported on.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;

use jiff::civil::Date;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Number, json};

use super::relayed::Relayed;
use super::store::Directory;
use super::{Cache, Collected, Filer, Refresh, Telling};
use crate::dates::{NEW_YORK, end_of_day};
use crate::error::{Result, SourceError};
use crate::region::Region;
use crate::relay::{Fetched, Relay};

pub(super) const VENDOR: &str = "sec-edgar";
pub(super) const COMPANY_FACTS: &str = "companyfacts";
const DIRECTORY_PATH: &str = "/files/company_tickers.json";
/// The filer's CIK and `.json` follow.
const FACTS_PATH: &str = "/api/xbrl/companyfacts/CIK";

/// The lengths of periods, in days. Some filers count in weeks, and give one quarter 16 of them.
const QUARTER: RangeInclusive<i64> = 75..=120;
const YEAR: RangeInclusive<i64> = 340..=380;
/// Share counts change within a year, so one period's figure is not the difference of two others.
const PER_SHARE: &str = "epsDiluted";

/// Each metric with its US GAAP and IFRS tags. Within one filing, the first that is reported counts.
const METRICS: [(&str, &str); 10] = [
    (
        "revenue",
        "Revenues RevenueFromContractWithCustomerExcludingAssessedTax \
         RevenueFromContractWithCustomerIncludingAssessedTax SalesRevenueNet Revenue",
    ),
    ("grossProfit", "GrossProfit"),
    ("operatingIncome", "OperatingIncomeLoss ProfitLossFromOperatingActivities"),
    ("netIncome", "NetIncomeLoss ProfitLoss"),
    ("epsDiluted", "EarningsPerShareDiluted DilutedEarningsLossPerShare"),
    ("operatingCashFlow", "NetCashProvidedByUsedInOperatingActivities CashFlowsFromUsedInOperatingActivities"),
    ("assets", "Assets"),
    ("liabilities", "Liabilities"),
    ("equity", "StockholdersEquity Equity"),
    ("cash", "CashAndCashEquivalentsAtCarryingValue CashAndCashEquivalents"),
];

#[derive(Deserialize)]
struct Company<'a> {
    /// By taxonomy and tag. Most of its megabytes are tags that are never parsed.
    #[serde(borrow, default)]
    facts: BTreeMap<String, HashMap<String, &'a RawValue>>,
}

#[derive(Deserialize)]
struct Concept {
    units: BTreeMap<String, Vec<Fact>>,
}

#[derive(Clone, Deserialize)]
struct Fact {
    /// None for a balance, which holds at an instant.
    start: Option<Date>,
    end: Date,
    val: Number,
    accn: String,
    fy: Option<i32>,
    fp: Option<String>,
    form: String,
    filed: Date,
}

impl Fact {
    fn lasts(&self, length: &RangeInclusive<i64>) -> bool {
        self.start.is_some_and(|start| length.contains(&days(start, self.end)))
    }
}

/// A fact that is one of our metrics.
#[derive(Clone)]
struct Reported {
    metric: &'static str,
    tag: &'static str,
    currency: String,
    fact: Fact,
    /// Worked out by us from two longer periods.
    derived: bool,
}

/// A period's first and last day.
type Period = (Date, Date);

/// What is in force for one period: its heading, from the report on it, and its figures.
struct Statement<'a> {
    year: Option<i32>,
    part: Option<&'a str>,
    currency: &'a str,
    figures: BTreeMap<&'static str, &'a Reported>,
}

pub(super) fn company_facts(cache: &Cache, relay: &Relay, request: &Refresh) -> Result<Collected> {
    let listed = || Ok(directory(cache, relay)?.get(request.filer.symbol()).map(|found| found.key.clone()));
    let cik = request.numbered(10, listed)?;
    match relay.ask(&format!("{FACTS_PATH}{cik}.json"), &[], request.run.as_of) {
        // A filer that has tagged nothing, as most funds have not, has no file.
        Err(SourceError::Refused { status: 404, .. }) => Ok(Collected::of(cik, Vec::new())),
        answer => read_facts(relay, cik, &answer?),
    }
}

pub(super) fn keep_relayed(relayed: &Relayed, path: &str) -> Result<()> {
    let Relayed { cache, relay, fetched, .. } = *relayed;
    if path == DIRECTORY_PATH {
        return cache.directory(relay, || read_directory(fetched)).map(drop);
    }
    let Some(cik) = path.strip_prefix(FACTS_PATH).and_then(|rest| rest.strip_suffix(".json")) else { return Ok(()) };

    // Each class of a company's shares has its own ticker.
    let collected = read_facts(relay, cik.into(), fetched)?;
    for (symbol, _) in directory(cache, relay)?.iter().filter(|(_, listed)| listed.key == cik.trim_start_matches('0')) {
        relayed.keep(&Filer::new(Region::UnitedStates.key(), symbol)?, COMPANY_FACTS, "", true, &collected)?;
    }
    Ok(())
}

fn directory(cache: &Cache, relay: &Relay) -> Result<Directory> {
    cache.directory(relay, || read_directory(&relay.ask(DIRECTORY_PATH, &[], jiff::Timestamp::now())?))
}

/// Only the keys are used, which are the CIKs.
fn read_directory(answer: &Fetched) -> Result<HashMap<String, Telling>> {
    #[derive(Deserialize)]
    struct Row {
        cik_str: u64,
        ticker: String,
    }

    let rows: HashMap<String, Row> = answer.parse()?;
    let told = |cik: u64| Telling { key: cik.to_string(), published_at: jiff::Timestamp::MIN, normalized: json!(null) };
    Ok(rows.into_values().map(|row| (Region::UnitedStates.symbol(&row.ticker), told(row.cik_str))).collect())
}

fn read_facts(relay: &Relay, cik: String, answer: &Fetched) -> Result<Collected> {
    let tellings = tellings(&answer.parse()?).map_err(|fault| SourceError::malformed(relay.id(), fault))?;
    Ok(Collected::of(cik, tellings))
}

fn tellings(company: &Company) -> serde_json::Result<Vec<Telling>> {
    let mut filings = by_filing(company)?;
    add_last_quarters(filings.values_mut());

    let mut statements = BTreeMap::<Period, Statement>::new();
    let mut tellings = BTreeMap::new();
    for ((filed, accession), facts) in &filings {
        let own = own_periods(facts);
        for &(period, year, part) in &own {
            let heading = Statement { year, part, currency: commonest_currency(facts), figures: BTreeMap::new() };
            statements.entry(period).or_insert(heading);
        }

        for (&(start, end), statement) in &mut statements {
            let is_own = own.iter().any(|(period, ..)| *period == (start, end));
            if statement.update((start, end), facts, is_own) {
                let (key, published_at) = (format!("{start}/{end}"), end_of_day(*filed, NEW_YORK));
                let normalized = statement.normalized((start, end), &facts[0].fact.form, accession);
                // Of two filings on one day, the later stands for the day.
                tellings.insert((start, end, filed), Telling { key, published_at, normalized });
            }
        }
    }
    Ok(tellings.into_values().collect())
}

impl<'a> Statement<'a> {
    /// Takes what one filing says of the period, and says whether any figure is new.
    fn update(&mut self, (start, end): Period, facts: &'a [Reported], is_own: bool) -> bool {
        let applies = |it: &&Reported| {
            it.currency == self.currency && it.fact.end == end && it.fact.start.is_none_or(|from| from == start)
        };
        // Reversed, so that the first tag of a metric is the one that stays.
        let mut told: BTreeMap<_, _> = facts.iter().filter(applies).rev().map(|it| (it.metric, it)).collect();
        // Later reports repeat a period for comparison. Only a changed figure is a new telling of it.
        told.retain(|metric, it| match self.figures.get(metric) {
            Some(held) => held.fact.val.as_f64() != it.fact.val.as_f64(),
            None => is_own,
        });

        let changed = !told.is_empty();
        self.figures.extend(told);
        changed
    }

    fn normalized(&self, (start, end): Period, form: &str, accession: &str) -> serde_json::Value {
        let metrics: BTreeMap<_, _> = self.figures.iter().map(|(metric, it)| (metric, &it.fact.val)).collect();
        let mut normalized = json!({
            "period": { "start": start, "end": end, "fiscalYear": self.year, "fiscalPeriod": self.part },
            "currency": self.currency,
            "metrics": metrics,
            "form": form,
            "accession": accession,
        });
        let derived: Vec<_> = self.figures.values().filter(|it| it.derived).map(|it| it.metric).collect();
        if !derived.is_empty() {
            normalized["derived"] = derived.into();
        }
        normalized
    }
}

/// The facts of each financial report, oldest report first, and in the order of [`METRICS`] within one.
fn by_filing(company: &Company) -> serde_json::Result<BTreeMap<(Date, String), Vec<Reported>>> {
    // Proxy statements and prospectuses tag figures too, and often at the wrong scale.
    let is_report = |fact: &Fact| ["10-", "20-F", "40-F", "6-K", "8-K"].iter().any(|form| fact.form.starts_with(form));
    let tags = METRICS.into_iter().flat_map(|(metric, tags)| tags.split_whitespace().map(move |tag| (metric, tag)));

    let mut filings = BTreeMap::<_, Vec<_>>::new();
    for (metric, tag) in tags {
        for concept in company.facts.values().filter_map(|taxonomy| taxonomy.get(tag)) {
            for (unit, facts) in serde_json::from_str::<Concept>(concept.get())?.units {
                let currency = unit.trim_end_matches("/shares");
                for fact in facts.into_iter().filter(is_report) {
                    let filing = filings.entry((fact.filed, fact.accn.clone())).or_default();
                    filing.push(Reported { metric, tag, currency: currency.into(), fact, derived: false });
                }
            }
        }
    }
    Ok(filings)
}

/// Cash flow is filed for the year so far, and the fourth quarter only within its year. Gives each filing the last
/// quarter of each such figure: the figure, less what had been filed by then for the months before.
///
/// Only a filing's own period is split. An earlier year that it restates may no longer fit that year's quarters.
fn add_last_quarters<'a>(filings: impl Iterator<Item = &'a mut Vec<Reported>>) {
    let mut in_force = HashMap::<(&str, String), BTreeMap<Period, Number>>::new();
    for facts in filings {
        for Reported { tag, currency, fact, .. } in facts.iter() {
            let figures = in_force.entry((tag, currency.clone())).or_default();
            figures.extend(fact.start.map(|start| ((start, fact.end), fact.val.clone())));
        }

        let own_end = own_end(facts);
        let last_quarter = |it: &Reported| {
            let (start, end) = (it.fact.start?, Some(it.fact.end).filter(|&end| Some(end) == own_end)?);
            let (before_ends, before) = total_before(&in_force[&(it.tag, it.currency.clone())], (start, end))?;
            let fact =
                Fact { start: before_ends.tomorrow().ok(), val: sum(&it.fact.val, &before, -1)?, ..it.fact.clone() };
            Some(Reported { fact, derived: true, ..it.clone() })
        };
        // They go last, since a figure that the filer gave counts before ours.
        let derived: Vec<_> = facts.iter().filter(|it| it.metric != PER_SHARE).filter_map(last_quarter).collect();
        facts.extend(derived);
    }
}

/// The total from the start of a period until a quarter before its end, with the day on which that total ends. It is
/// one figure where there is one, and otherwise the sum of the quarters.
fn total_before(figures: &BTreeMap<Period, Number>, (start, end): Period) -> Option<(Date, Number)> {
    let (mut from, mut total) = (start, Number::from(0));
    loop {
        let leaves_a_quarter = |((_, until), _): &(&Period, &Number)| days(*until, end) >= *QUARTER.start();
        let (&(_, until), figure) = figures.range((from, from)..=(from, Date::MAX)).rfind(leaves_a_quarter)?;
        total = sum(&total, figure, 1)?;
        if QUARTER.contains(&days(until, end)) {
            return Some((until, total));
        }
        from = until.tomorrow().ok()?;
    }
}

/// `a + sign × b`, exact for whole numbers.
fn sum(a: &Number, b: &Number, sign: i32) -> Option<Number> {
    match a.as_i64().zip(b.as_i64()) {
        Some((a, b)) => a.checked_add(b.checked_mul(sign.into())?).map(Number::from),
        None => Number::from_f64(a.as_f64()? + f64::from(sign) * b.as_f64()?),
    }
}

fn days(from: Date, to: Date) -> i64 {
    to.duration_since(from).as_hours() / 24
}

/// The last day of the latest quarter, year or part of a year that a filing reports on.
fn own_end(facts: &[Reported]) -> Option<Date> {
    let reports = |fact: &&Fact| fact.lasts(&(*QUARTER.start()..=*YEAR.end())) && fact.end <= fact.filed;
    facts.iter().map(|it| &it.fact).filter(reports).map(|fact| fact.end).max()
}

/// The periods that a filing reports on, each with its fiscal year and part: the latest year of an annual report with
/// its fourth quarter, and the latest quarter of any other. `fy` and `fp` describe the filing, so they are right for
/// these periods alone.
fn own_periods(facts: &[Reported]) -> Vec<(Period, Option<i32>, Option<&str>)> {
    let own_length = |fact: &Fact| if fact.fp.as_deref() == Some("FY") { YEAR } else { QUARTER };
    let all = || facts.iter().map(|it| &it.fact).filter(|fact| fact.fp.is_some() && fact.end <= fact.filed);
    let Some(own) = all().filter(|fact| fact.lasts(&own_length(fact))).rev().max_by_key(|fact| fact.end) else {
        return Vec::new();
    };

    let fourth = all().find(|fact| own.lasts(&YEAR) && fact.end == own.end && fact.lasts(&QUARTER));
    let periods = [(Some(own), own.fp.as_deref()), (fourth, Some("Q4"))].into_iter();
    periods.filter_map(|(fact, part)| Some(((fact?.start?, own.end), own.fy, part))).collect()
}

/// A foreign filer adds a few figures in dollars, for convenience.
fn commonest_currency(facts: &[Reported]) -> &str {
    let mut counts = BTreeMap::<&str, usize>::new();
    facts.iter().for_each(|it| *counts.entry(&it.currency).or_default() += 1);
    counts.into_iter().max_by_key(|(_, count)| *count).map_or("", |(currency, _)| currency)
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn a_report_is_one_period_and_only_a_changed_figure_is_told_again() {
        let fact = |start: Option<&str>, end, val, filed: &str, fp| json!({ "start": start, "end": end, "val": val, "accn": filed, "fy": 2025, "fp": fp, "form": "10-Q", "filed": filed });
        let (april, july) = (Some("2025-04-01"), Some("2025-07-01"));
        let usd = |facts: Vec<Value>| json!({ "units": { "USD": facts } });
        let answer = json!({ "facts": { "us-gaap": {
            "Revenues": usd(vec![
                fact(Some("2024-04-01"), "2024-06-30", 80, "2025-08-01", "Q2"),
                fact(Some("2025-01-01"), "2025-06-30", 190, "2025-08-01", "Q2"),
                fact(april, "2025-06-30", 100, "2025-08-01", "Q2"),
                fact(april, "2025-06-30", 100, "2025-11-01", "Q3"),
                fact(july, "2025-09-30", 110, "2025-11-01", "Q3"),
                fact(april, "2025-06-30", 95, "2025-12-01", "Q2"),
            ]),
            "SalesRevenueNet": usd(vec![fact(april, "2025-06-30", 1, "2025-08-01", "Q2")]),
            "Assets": usd(vec![fact(None, "2025-06-30", 500, "2025-08-01", "Q2")]),
        }}})
        .to_string();
        let told: Vec<_> = tellings(&serde_json::from_str(&answer).unwrap())
            .unwrap()
            .into_iter()
            .map(|told| format!("{} {:.0} {}", told.key, told.published_at, told.normalized["metrics"]))
            .collect();
        let expected = [
            r#"2025-04-01/2025-06-30 2025-08-02T04:59:59Z {"assets":500,"revenue":100}"#,
            r#"2025-04-01/2025-06-30 2025-12-02T04:59:59Z {"assets":500,"revenue":95}"#,
            r#"2025-07-01/2025-09-30 2025-11-02T04:59:59Z {"revenue":110}"#,
        ];
        assert_eq!(told, expected);
    }
}
