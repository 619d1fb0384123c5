//! OpenDART, Korea's disclosure system. It reports its own refusals as a `status` inside an HTTP 200.

use std::collections::HashMap;

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Map, Value, json};

use super::relayed::Relayed;
use super::store::Directory;
use super::{Cache, Collected, Filer, Refresh, Telling};
use crate::dates::{SEOUL, date_at, days_before, end_of_day};
use crate::error::{Result, SourceError};
use crate::region::Region;
use crate::relay::{Fetched, Relay};

pub(super) const VENDOR: &str = "open-dart";
pub(super) const FILINGS: &str = "filings";
pub(super) const FINANCIALS: &str = "financials";
const DIRECTORY_PATH: &str = "/api/corpCode.xml";
const FILINGS_PATH: &str = "/api/list.json";
const FINANCIALS_PATH: &str = "/api/fnlttSinglAcntAll.json";
/// The statements of a company with its subsidiaries, and of the company alone.
const SCOPES: [&str; 2] = ["CFS", "OFS"];
const CASH_FLOW: &str = "operatingCashFlow";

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
    (CASH_FLOW, "CF", "CashFlowsFromUsedInOperatingActivities"),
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
    corp_code: String,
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
    request.numbered(8, || Ok(directory(cache, relay)?.get(request.filer.symbol()).and_then(code_of).map(String::from)))
}

fn code_of(company: &Telling) -> Option<&str> {
    company.normalized["corp_code"].as_str()
}

pub(super) fn corp_codes(cache: &Cache, relay: &Relay, request: &Refresh) -> Result<Collected> {
    let symbol = request.filer.symbol();
    Ok(Collected::of(symbol, directory(cache, relay)?.get(symbol).cloned().into_iter().collect()))
}

fn directory(cache: &Cache, relay: &Relay) -> Result<Directory> {
    cache.directory(relay, || read_directory(relay, &relay.ask(DIRECTORY_PATH, &[], Timestamp::now())?))
}

/// A ZIP of XML, or a bare XML refusal.
fn read_directory(relay: &Relay, fetched: &Fetched) -> Result<HashMap<String, Telling>> {
    let xml = if fetched.is_zip() { fetched.unzipped()? } else { fetched.body.clone() };
    let mut answer: Answer<Company> =
        quick_xml::de::from_reader(&xml[..]).map_err(|fault| SourceError::malformed(relay.id(), fault))?;
    if answer.list.is_empty() {
        answer = answer.accepted(relay, fetched)?;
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

/// The first and the last day of the index that the cache keeps, as the vendor spells days.
fn filings_window(as_of: Timestamp) -> [String; 2] {
    [days_before(as_of, FILINGS_DAYS), as_of].map(|at| date_at(at, SEOUL).strftime("%Y%m%d").to_string())
}

/// The index of five years' filings.
pub(super) fn filings(cache: &Cache, relay: &Relay, request: &Refresh) -> Result<Collected> {
    let (as_of, symbol) = (request.run.as_of, request.filer.symbol());
    let code = corp_code(cache, relay, request)?;
    let [from, to] = filings_window(as_of);

    let (mut tellings, mut pages) = (Vec::new(), 1);
    for page in 1..=MOST_PAGES {
        let number = page.to_string();
        // It sorts by date, newest first, unless told otherwise.
        let query =
            [("corp_code", &*code), ("bgn_de", &from), ("end_de", &to), ("page_no", &number), ("page_count", "100")];
        let answer = ask::<Filing>(relay, FILINGS_PATH, &query, as_of)?;
        for filing in answer.list {
            // A preferred share's code differs from its company's in the last place only.
            let stock_code = filing.stock_code.trim();
            if stock_code.get(..5).is_some_and(|company| !symbol.starts_with(company)) {
                return Err(SourceError::BadArguments(format!("vendorId {code} is {stock_code:.6}, and not {symbol}")));
            }
            tellings.push(filing.telling(relay)?);
        }
        pages = answer.total_page;
        if page >= pages {
            break;
        }
    }

    let omitted = (pages > MOST_PAGES).then(|| format!("all but the newest {MOST_PAGES} of {pages} pages of filings"));
    Ok(Collected { vendor_id: code, tellings, omitted })
}

impl Filing {
    /// The row's `rm` is left out: it is rewritten when a correction comes, and so tells of the future.
    fn telling(&self, relay: &Relay) -> Result<Telling> {
        let Self { rcept_no, rcept_dt, report_nm, .. } = self;
        let normalized = json!({ "rcept_no": rcept_no, "rcept_dt": rcept_dt, "report_nm": report_nm.trim() });
        Ok(Telling { key: rcept_no.clone(), published_at: end_of_day(day(relay, rcept_dt)?, SEOUL), normalized })
    }
}

/// One of a year's four financial reports.
#[derive(Clone, Copy)]
struct Report {
    year_start: Date,
    /// Its place in [`REPORTS`].
    index: usize,
}

impl Report {
    fn named(year: &str, code: &str) -> Option<Self> {
        let year_start = Date::new(year.parse().ok().filter(|_| year.len() == 4)?, 1, 1).ok()?;
        Some(Self { year_start, index: REPORTS.iter().position(|row| row.0 == code)? })
    }

    fn key(self) -> String {
        format!("{}:{}", self.year_start.year(), REPORTS[self.index].0)
    }

    /// The report on the months before this one's, unless this one starts the year.
    fn previous(self) -> Option<Self> {
        let (.., first_month, _) = REPORTS[self.index];
        (first_month > 1).then(|| Self { index: self.index - 1, ..self })
    }

    fn fetch(self, relay: &Relay, corp_code: &str, scope: &str, as_of: Timestamp) -> Result<Vec<Account>> {
        let (year, code) = (self.year_start.year().to_string(), REPORTS[self.index].0);
        let query = [("corp_code", corp_code), ("bsns_year", &year), ("reprt_code", code), ("fs_div", scope)];
        Ok(ask::<Account>(relay, FINANCIALS_PATH, &query, as_of)?.list)
    }

    /// `before` holds the accounts of the [previous](Self::previous) report. There is no telling without accounts.
    fn telling(self, relay: &Relay, scope: &str, accounts: &[Account], before: &[Account]) -> Result<Option<Telling>> {
        let Some(receipt) = accounts.iter().max_by_key(|account| &account.rcept_no) else { return Ok(None) };
        let (_, part, first, last) = REPORTS[self.index];
        let start = self.year_start + (first - 1).months();
        let end = (self.year_start + (last - 1).months()).last_of_month();

        // Income is for the quarter, but cash flow is for the year so far. A report that was corrected after this one
        // cannot be subtracted from it, since that would tell of the future.
        let (mut figures, mut derived) = (metrics(accounts), None);
        if self.previous().is_some() {
            let is_earlier = before.iter().all(|account| account.rcept_no < receipt.rcept_no);
            let [so_far, until_then] = [figures.remove(CASH_FLOW), metrics(before).remove(CASH_FLOW)];
            let difference = || so_far?.as_i64()?.checked_sub(until_then?.as_i64()?);
            derived = difference().filter(|_| is_earlier);
            figures.extend(derived.map(|amount| (CASH_FLOW.into(), amount.into())));
        }

        let mut normalized = json!({
            // The vendor gives no dates, and nearly every Korean filer's year is the calendar's.
            "period": { "start": start, "end": end, "fiscalYear": start.year(), "fiscalPeriod": part, "basis": "calendar-year-assumed" },
            "currency": receipt.currency.as_deref().unwrap_or("KRW"),
            "metrics": figures,
            "scope": scope,
            "rcept_no": receipt.rcept_no,
        });
        if derived.is_some() {
            normalized["derived"] = json!([CASH_FLOW]);
        }
        let published_at = end_of_day(day(relay, &receipt.rcept_no)?, SEOUL);
        Ok(Some(Telling { key: self.key(), published_at, normalized }))
    }
}

/// One report's statements: the group's, or the company's own where it has no group.
pub(super) fn financials(cache: &Cache, relay: &Relay, request: &Refresh) -> Result<Collected> {
    let [year, report] = REPORT_KEYS.map(|key| request.parameters.get(key).map_or("", String::as_str));
    let rule = "financials needs parameters.year and parameters.reportCode: 11013 (Q1), 11012 (Q2), 11014 (Q3) or \
                11011 (the year)";
    let report = Report::named(year, report).ok_or_else(|| SourceError::BadArguments(rule.into()))?;
    let code = corp_code(cache, relay, request)?;

    for scope in SCOPES {
        let fetch = |report: Report| report.fetch(relay, &code, scope, request.run.as_of);
        let accounts = fetch(report)?;
        let before = report.previous().filter(|_| !accounts.is_empty()).map(fetch).transpose()?;
        if let Some(telling) = report.telling(relay, scope, &accounts, &before.unwrap_or_default())? {
            return Ok(Collected::of(code, vec![telling]));
        }
    }
    Ok(Collected::of(code, Vec::new()))
}

fn metrics(accounts: &[Account]) -> Map<String, Value> {
    let amount = |statements: &str, id: &str| {
        let named = |account: &&Account| account.account_id.split_once('_').is_some_and(|(_, name)| name == id);
        let stated = accounts.iter().filter(named).filter(|account| statements.split(' ').any(|s| s == account.sj_div));
        stated.filter_map(|account| account.thstrm_amount.as_ref()?.replace(',', "").trim().parse().ok()).next()
    };
    let found = |(name, statements, ids): (&str, &str, &str)| {
        Some((name.into(), Value::Number(ids.split(' ').find_map(|id| amount(statements, id))?)))
    };
    METRICS.into_iter().filter_map(found).collect()
}

/// The refusal comes as JSON or as XML, as the path's answer would have.
pub(super) fn is_refusal(relay: &Relay, fetched: &Fetched) -> bool {
    let as_xml = || quick_xml::de::from_reader(&fetched.body[..]).ok();
    let answer = || fetched.parse::<Answer<IgnoredAny>>().ok().or_else(as_xml);
    !fetched.is_zip() && answer().is_none_or(|answer| answer.accepted(relay, fetched).is_err())
}

pub(super) fn keep_relayed(relayed: &Relayed, path: &str) -> Result<()> {
    let Relayed { cache, relay, fetched, .. } = *relayed;
    match path {
        DIRECTORY_PATH => cache.directory(relay, || read_directory(relay, fetched)).map(drop),
        FILINGS_PATH => keep_relayed_filings(relayed),
        FINANCIALS_PATH => keep_relayed_financials(relayed),
        _ => Ok(()),
    }
}

/// The rows name their companies, and an answer may have many companies' rows.
fn keep_relayed_filings(relayed: &Relayed) -> Result<()> {
    let answer: Answer<Filing> = relayed.fetched.parse()?;
    let asked_for = relayed.parameter("corp_code");
    let mut by_company = HashMap::<(&str, &str), Vec<Telling>>::new();
    for filing in answer.list.iter().filter(|filing| !filing.stock_code.trim().is_empty()) {
        let code = if filing.corp_code.is_empty() { asked_for } else { &filing.corp_code };
        by_company.entry((filing.stock_code.trim(), code)).or_default().push(filing.telling(relayed.relay)?);
    }

    let [from, to] = filings_window(relayed.run.as_of);
    let (first, last) = (relayed.parameter("bgn_de"), relayed.parameter("end_de"));
    let spans_window = !first.is_empty() && *first <= *from && (last.is_empty() || *last >= *to);
    let is_filtered =
        ["last_reprt_at", "pblntf_ty", "pblntf_detail_ty"].iter().any(|name| !relayed.parameter(name).is_empty());
    let whole = !asked_for.is_empty() && spans_window && !is_filtered && answer.total_page <= 1;

    for ((symbol, code), tellings) in by_company.into_iter().filter(|((_, code), _)| !code.is_empty()) {
        relayed.keep(&Filer::new(Region::Korea.key(), symbol)?, FILINGS, "", whole, &Collected::of(code, tellings))?;
    }
    Ok(())
}

/// A refresh would choose the group's statements and work out the quarter's cash flow, so an answer that is less than
/// that never takes the place of one that is held.
fn keep_relayed_financials(relayed: &Relayed) -> Result<()> {
    let Relayed { cache, relay, fetched, .. } = *relayed;
    let [code, year, report, scope] =
        ["corp_code", "bsns_year", "reprt_code", "fs_div"].map(|it| relayed.parameter(it));
    let Some(report) = Report::named(year, report) else { return Ok(()) };
    let Some(telling) = report.telling(relay, scope, &fetched.parse::<Answer<Account>>()?.list, &[])? else {
        return Ok(());
    };

    let whole = scope == SCOPES[0] && report.previous().is_none();
    let collected = Collected::of(code, vec![telling]);
    for (symbol, _) in directory(cache, relay)?.iter().filter(|(_, company)| code_of(company) == Some(code)) {
        let filer = Filer::new(Region::Korea.key(), symbol)?;
        if whole || !relayed.holds(&filer, FINANCIALS, &report.key())? {
            relayed.keep(&filer, FINANCIALS, &report.key(), whole, &collected)?;
        }
    }
    Ok(())
}
