//! SEC EDGAR's company facts, as one document for each quarter or year that the filer reported on.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Number, json};

use super::{Cache, Collected, Refresh, Telling};
use crate::dates::{NEW_YORK, end_of_day};
use crate::error::{Result, SourceError};
use crate::region::Region;
use crate::relay::Relay;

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
    #[serde(borrow)]
    facts: BTreeMap<String, HashMap<String, &'a RawValue>>,
}

#[derive(Deserialize)]
struct Concept {
    units: BTreeMap<String, Vec<Fact>>,
}

#[derive(Deserialize)]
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

/// A fact, with its metric and currency.
type Reported = (&'static str, String, Fact);

pub(super) fn company_facts(cache: &Cache, relay: &Relay, request: &Refresh) -> Result<Collected> {
    let cik = request.numbered(10, || Ok(cache.look_up(relay, request, directory)?.map(|found| found.key)))?;
    let answer = relay.ask(&format!("/api/xbrl/companyfacts/CIK{cik}.json"), &[], request.run.as_of)?;
    let tellings = tellings(&answer.parse()?).map_err(|fault| SourceError::malformed(relay.id(), fault))?;
    Ok(Collected { vendor_id: cik, tellings, omitted: None })
}

fn directory(relay: &Relay, as_of: Timestamp) -> Result<HashMap<String, Telling>> {
    #[derive(Deserialize)]
    struct Row {
        cik_str: u64,
        ticker: String,
    }

    let rows: HashMap<String, Row> = relay.ask("/files/company_tickers.json", &[], as_of)?.parse()?;
    let told = |cik: u64| Telling { key: cik.to_string(), published_at: as_of, normalized: json!(null) };
    Ok(rows.into_values().map(|row| (Region::UnitedStates.symbol(&row.ticker), told(row.cik_str))).collect())
}

fn tellings(company: &Company) -> serde_json::Result<Vec<Telling>> {
    let filings = by_filing(company)?;
    // What is in force for each period: its heading, from the report on it, and its figures.
    let mut periods = BTreeMap::new();
    let mut tellings = BTreeMap::new();
    for ((filed, accession), facts) in &filings {
        let own = own_period(facts);
        if let Some((period, fact)) = own {
            let currency = commonest_currency(facts);
            periods.entry(period).or_insert((fact.fy, fact.fp.as_deref(), currency, BTreeMap::new()));
        }
        for (&(start, end), (year, part, currency, metrics)) in &mut periods {
            let applies = |(_, unit, fact): &&Reported| {
                unit == currency && fact.end == end && fact.start.is_none_or(|from| from == start)
            };
            // Reversed, so that the first tag of a metric is the one that stays.
            let mut told: BTreeMap<_, _> =
                facts.iter().filter(applies).rev().map(|(name, _, f)| (*name, &f.val)).collect();
            // Later reports repeat a period for comparison. Only a changed figure is a new telling of it.
            if own.is_none_or(|(period, _)| period != (start, end)) {
                told.retain(|name, _| metrics.contains_key(name));
            }
            if told
                .iter()
                .all(|(name, value)| metrics.get(name).is_some_and(|held: &&Number| held.as_f64() == value.as_f64()))
            {
                continue;
            }
            metrics.extend(told);
            let normalized = json!({
                "period": { "start": start, "end": end, "fiscalYear": year, "fiscalPeriod": part },
                "currency": currency,
                "metrics": metrics,
                "form": facts[0].2.form,
                "accession": accession,
            });
            // Of two filings on one day, the later stands for the day.
            let (key, published_at) = (format!("{start}/{end}"), end_of_day(*filed, NEW_YORK));
            tellings.insert((start, end, filed), Telling { key, published_at, normalized });
        }
    }
    Ok(tellings.into_values().collect())
}

/// The facts of each financial report, oldest report first, and in the order of [`METRICS`] within one.
fn by_filing(company: &Company) -> serde_json::Result<BTreeMap<(Date, String), Vec<Reported>>> {
    let mut filings = BTreeMap::<_, Vec<_>>::new();
    for (metric, tags) in METRICS {
        for concept in
            tags.split_whitespace().flat_map(|tag| company.facts.values().filter_map(move |all| all.get(tag)))
        {
            for (unit, facts) in serde_json::from_str::<Concept>(concept.get())?.units {
                let currency = unit.trim_end_matches("/shares");
                // Proxy statements and prospectuses tag figures too, and often at the wrong scale.
                let is_report =
                    |fact: &Fact| ["10-", "20-F", "40-F", "6-K", "8-K"].iter().any(|f| fact.form.starts_with(f));
                for fact in facts.into_iter().filter(is_report) {
                    filings.entry((fact.filed, fact.accn.clone())).or_default().push((metric, currency.into(), fact));
                }
            }
        }
    }
    Ok(filings)
}

/// The period that a filing reports on: the latest year of an annual report, and the latest quarter of any other.
/// `fy` and `fp` describe the filing, so they are right for this period alone.
fn own_period(facts: &[Reported]) -> Option<((Date, Date), &Fact)> {
    let candidates = facts.iter().filter_map(|(_, _, fact)| {
        let days = fact.end.duration_since(fact.start?).as_hours() / 24;
        let usual = if fact.fp.as_deref()? == "FY" { 340..=380 } else { 75..=120 };
        (usual.contains(&days) && fact.end <= fact.filed).then_some(((fact.start?, fact.end), fact))
    });
    candidates.rev().max_by_key(|((_, end), _)| *end)
}

/// A foreign filer adds a few figures in dollars, for convenience.
fn commonest_currency(facts: &[Reported]) -> &str {
    let mut counts = BTreeMap::<&str, usize>::new();
    facts.iter().for_each(|(_, currency, _)| *counts.entry(currency).or_default() += 1);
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
