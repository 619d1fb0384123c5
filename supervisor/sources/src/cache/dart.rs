//! OpenDART, Korea's disclosure system. It reports its own refusals as a `status` inside an HTTP 200.

use std::collections::HashMap;

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{Cache, Collected, Refresh, Telling};
use crate::dates::{SEOUL, date_at, days_before, end_of_day};
use crate::error::{Result, SourceError};
use crate::relay::{Fetched, Relay};

/// The parameters that name one financial report.
pub(super) const REPORT_KEYS: [&str; 2] = ["year", "reportCode"];
const FILINGS_DAYS: i64 = 5 * 365 + 2;
/// Of 100 filings each. Only brokers, who file each note that they issue, have more.
const MOST_PAGES: u32 = 50;

/// A report's code, its name, and the months that its income statement covers.
const REPORTS: [(&str, &str, i8, i8); 4] =
    [("11013", "Q1", 1, 3), ("11012", "Q2", 4, 6), ("11014", "Q3", 7, 9), ("11011", "FY", 1, 12)];

/// Each metric, the statements that it is read from, and its account ids without their taxonomy's prefix.
const METRICS: [(&str, &str, &str); 10] = [
    ("revenue", "IS CIS", "Revenue RevenueFromContractsWithCustomers"),
    ("grossProfit", "IS CIS", "GrossProfit"),
    ("operatingIncome", "IS CIS", "OperatingIncomeLoss ProfitLossFromOperatingActivities"),
    ("netIncome", "IS CIS", "ProfitLoss"),
    ("epsDiluted", "IS CIS", "DilutedEarningsLossPerShare"),
    ("operatingCashFlow", "CF", "CashFlowsFromUsedInOperatingActivities"),
    ("assets", "BS", "Assets"),
    ("liabilities", "BS", "Liabilities"),
    ("equity", "BS", "Equity"),
    ("cash", "BS", "CashAndCashEquivalents"),
];

#[derive(Deserialize)]
struct Answer<Row> {
    #[serde(default)]
    status: String,
    #[serde(default)]
    message: String,
    #[serde(default)]
    total_page: u32,
    #[serde(default = "Vec::new")]
    list: Vec<Row>,
}

#[derive(Deserialize)]
struct Filing {
    rcept_no: String,
    rcept_dt: String,
    report_nm: String,
    #[serde(default)]
    stock_code: String,
}

#[derive(Deserialize)]
struct Account {
    rcept_no: String,
    sj_div: String,
    account_id: String,
    thstrm_amount: Option<String>,
    currency: Option<String>,
}

#[derive(Deserialize)]
struct Company {
    corp_code: String,
    corp_name: String,
    #[serde(default)]
    stock_code: String,
    modify_date: String,
}

impl<Row> Answer<Row> {
    /// "No such row" is an answer. "Out of quota" is not, though it too comes with no rows.
    fn accepted(self, relay: &Relay, from: &Fetched) -> Result<Self> {
        let message: String = self.message.chars().take(200).collect();
        let (host, status, said) = (from.host.clone(), from.status, format!("status {:.3}, {message}", self.status));
        Err(match self.status.as_str() {
            "000" | "013" => return Ok(self),
            "" => SourceError::malformed(relay.id(), "it has no status"),
            "010" | "011" | "012" | "901" => SourceError::Unauthorized { host, status, said },
            "020" => SourceError::RateLimited { id: relay.id().into(), retry_at: None, said },
            "800" | "900" => SourceError::Unavailable { host, status, said },
            _ => SourceError::Refused { host, status, said },
        })
    }
}

fn ask<Row: DeserializeOwned>(
    relay: &Relay,
    path: &str,
    query: &[(&str, &str)],
    as_of: Timestamp,
) -> Result<Answer<Row>> {
    let fetched = relay.ask(path, query, as_of)?;
    fetched.parse::<Answer<Row>>()?.accepted(relay, &fetched)
}

/// A receipt number starts with its date.
fn day(relay: &Relay, text: &str) -> Result<Date> {
    let date = text.trim().get(..8).and_then(|digits| Date::strptime("%Y%m%d", digits).ok());
    date.ok_or_else(|| SourceError::malformed(relay.id(), format!("{text:?} is not a date")))
}

fn corp_code(cache: &Cache, relay: &Relay, request: &Refresh) -> Result<String> {
    let code = |found: Telling| found.normalized["corp_code"].as_str().map(String::from);
    request.numbered(8, || Ok(cache.look_up(relay, request, directory)?.and_then(code)))
}

pub(super) fn corp_codes(cache: &Cache, relay: &Relay, request: &Refresh) -> Result<Collected> {
    let tellings = cache.look_up(relay, request, directory)?.into_iter().collect();
    Ok(Collected { vendor_id: request.filer.symbol().into(), tellings, omitted: None })
}

/// A ZIP of XML, or a bare XML refusal.
fn directory(relay: &Relay, as_of: Timestamp) -> Result<HashMap<String, Telling>> {
    let fetched = relay.ask("/api/corpCode.xml", &[], as_of)?;
    let xml = if fetched.is_zip() { fetched.unzipped()? } else { fetched.body.clone() };
    let mut answer: Answer<Company> =
        quick_xml::de::from_reader(&xml[..]).map_err(|fault| SourceError::malformed(relay.id(), fault))?;
    if answer.list.is_empty() {
        answer = answer.accepted(relay, &fetched)?;
    }
    answer.list.retain(|company| !company.stock_code.trim().is_empty());
    // Where two companies have had one stock code, the later entry holds it.
    answer.list.sort_by(|a, b| a.modify_date.cmp(&b.modify_date));
    let entry = |Company { corp_code, corp_name, stock_code, modify_date }| {
        let published_at = end_of_day(day(relay, &modify_date)?, SEOUL);
        let normalized = json!({ "corp_code": corp_code, "corp_name": corp_name, "stock_code": stock_code.trim() });
        Ok((stock_code.trim().into(), Telling { key: format!("corpcode:{corp_code}"), published_at, normalized }))
    };
    answer.list.into_iter().map(entry).collect()
}

/// The index of five years' filings.
pub(super) fn filings(cache: &Cache, relay: &Relay, request: &Refresh) -> Result<Collected> {
    let (as_of, symbol) = (request.run.as_of, request.filer.symbol());
    let code = corp_code(cache, relay, request)?;
    let [from, to] =
        [days_before(as_of, FILINGS_DAYS), as_of].map(|at| date_at(at, SEOUL).strftime("%Y%m%d").to_string());
    let (mut tellings, mut pages) = (Vec::new(), 1);
    for page in 1..=MOST_PAGES {
        let number = page.to_string();
        // It sorts by date, newest first, unless told otherwise.
        let query =
            [("corp_code", &*code), ("bgn_de", &from), ("end_de", &to), ("page_no", &number), ("page_count", "100")];
        let answer = ask::<Filing>(relay, "/api/list.json", &query, as_of)?;
        for Filing { rcept_no, rcept_dt, report_nm, stock_code } in answer.list {
            // A preferred share's code differs from its company's in the last place only.
            if stock_code.trim().get(..5).is_some_and(|company| !symbol.starts_with(company)) {
                return Err(SourceError::BadArguments(format!("vendorId {code} is {stock_code:.6}, and not {symbol}")));
            }
            // The row's `rm` is left out: it is rewritten when a correction comes, and so tells of the future.
            let normalized = json!({ "rcept_no": rcept_no, "rcept_dt": rcept_dt, "report_nm": report_nm.trim() });
            tellings.push(Telling {
                key: rcept_no,
                published_at: end_of_day(day(relay, &rcept_dt)?, SEOUL),
                normalized,
            });
        }
        pages = answer.total_page;
        if page >= pages {
            break;
        }
    }
    let omitted = (pages > MOST_PAGES).then(|| format!("all but the newest {MOST_PAGES} of {pages} pages of filings"));
    Ok(Collected { vendor_id: code, tellings, omitted })
}

/// One report's statements: the group's, or the company's own where it has no group.
pub(super) fn financials(cache: &Cache, relay: &Relay, request: &Refresh) -> Result<Collected> {
    let [year, report] = REPORT_KEYS.map(|key| request.parameters.get(key).map_or("", String::as_str));
    let year_start = year.parse().ok().filter(|_| year.len() == 4).and_then(|year| Date::new(year, 1, 1).ok());
    let (Some(year_start), Some(&(_, part, first, last))) = (year_start, REPORTS.iter().find(|row| row.0 == report))
    else {
        let rule = "financials needs parameters.year and parameters.reportCode: 11013 (Q1), 11012 (Q2), 11014 (Q3) or 11011 (the year)";
        return Err(SourceError::BadArguments(rule.into()));
    };
    let code = corp_code(cache, relay, request)?;
    for scope in ["CFS", "OFS"] {
        let query = [("corp_code", &*code), ("bsns_year", year), ("reprt_code", report), ("fs_div", scope)];
        let accounts = ask::<Account>(relay, "/api/fnlttSinglAcntAll.json", &query, request.run.as_of)?.list;
        let Some(receipt) = accounts.iter().max_by_key(|account| &account.rcept_no) else { continue };
        let (start, end) = (year_start + (first - 1).months(), (year_start + (last - 1).months()).last_of_month());
        let normalized = json!({
            // The vendor gives no dates, and nearly every Korean filer's year is the calendar's.
            "period": { "start": start, "end": end, "fiscalYear": start.year(), "fiscalPeriod": part, "basis": "calendar-year-assumed" },
            "currency": receipt.currency.as_deref().unwrap_or("KRW"),
            "metrics": metrics(&accounts, first == 1),
            "scope": scope,
            "rcept_no": receipt.rcept_no,
        });
        let published_at = end_of_day(day(relay, &receipt.rcept_no)?, SEOUL);
        let tellings = vec![Telling { key: format!("{year}:{report}"), published_at, normalized }];
        return Ok(Collected { vendor_id: code, tellings, omitted: None });
    }
    Ok(Collected { vendor_id: code, ..Collected::default() })
}

/// Income is for the quarter, but cash flow is for the year so far, and so fits only a period that starts the year.
fn metrics(accounts: &[Account], starts_the_year: bool) -> Map<String, Value> {
    let amount = |statements: &str, id: &str| {
        let named = |account: &&Account| account.account_id.split_once('_').is_some_and(|(_, name)| name == id);
        let stated = accounts.iter().filter(named).filter(|account| statements.split(' ').any(|s| s == account.sj_div));
        stated.filter_map(|account| account.thstrm_amount.as_ref()?.replace(',', "").trim().parse().ok()).next()
    };
    let found = METRICS.iter().filter(|(_, statements, _)| starts_the_year || *statements != "CF").filter_map(
        |(name, statements, ids)| {
            Some(((*name).into(), Value::Number(ids.split(' ').find_map(|id| amount(statements, id))?)))
        },
    );
    found.collect()
}
