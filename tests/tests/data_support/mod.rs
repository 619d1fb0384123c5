//! Source documents, logins, and stand-ins that answer as the vendors' own documents say they do.

#![allow(dead_code, reason = "each test file uses a part of this")]

pub mod server;

use std::io::{Cursor, Write};
use std::path::Path;
use std::process::Command;

use aumos_tests::{Finished, Machine, Run};
use jiff::civil::{Date, Weekday, date};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp, ToSpan};
use serde_json::{Value, json};
use server::{Asked, Reply};

/// Every secret of these tests holds this, so that one search finds any of them.
pub const CANARY: &str = "canary7f3a";
pub const KEY: &str = "key+canary7f3a/0=";
pub const SECRET: &str = "secret-canary7f3a";
pub const ALPACA: &str = "data.alpaca.markets";
pub const TOSS: &str = "openapi.tossinvest.com";
pub const HOSTS: [&str; 5] = [ALPACA, TOSS, "www.sec.gov", "data.sec.gov", "opendart.fss.or.kr"];

/// A source on one host. Each endpoint is a path, and then its parameters, parted by spaces.
pub fn document(id: &str, host: &str, endpoints: &[&str]) -> Value {
    let endpoint = |line: &&str| {
        let words: Vec<_> = line.split(' ').collect();
        json!({"host": host, "path": words[0], "query": words[1..]})
    };
    let endpoints: Vec<_> = endpoints.iter().map(endpoint).collect();
    json!({"spec": "SourceSpec/1", "id": id, "version": "1.2.3", "vendor": id, "hosts": [host], "endpoints": endpoints})
}

pub fn keyed(mut document: Value, location: &str, name: &str) -> Value {
    document["credentials"] = json!([{"name": "api-key", "inject": {"location": location, "name": name}}]);
    document
}

/// Installs with no rate limit to speak of, unless `flags` give one.
pub fn install(m: &Machine, document: &Value, stdin: &str, flags: &[&str]) -> Finished {
    let file = m.write("source.json", document.to_string());
    let rate: &[&str] = if flags.contains(&"--rate") { &[] } else { &["--rate", "1000000"] };
    m.supervisor(["source", "install"]).arg(file).args(rate).args(flags).feed(stdin)
}

pub fn link(m: &Machine, broker: &str) {
    m.supervisor(["connection", "add", broker, "--rate", "1000000"]).feed(format!("{KEY}\n{SECRET}\n")).exits(0);
}

pub fn install_filing_sources(m: &Machine) {
    let mut edgar =
        document("sec-edgar", "data.sec.gov", &["/api/xbrl/companyfacts/{symbol}", "/files/company_tickers.json"]);
    edgar["hosts"] = json!(["data.sec.gov", "www.sec.gov"]);
    edgar["endpoints"][1]["host"] = json!("www.sec.gov");
    install(m, &edgar, "", &[]).exits(0);
    let paths = [
        "/api/corpCode.xml",
        "/api/list.json corp_code bgn_de end_de page_no page_count",
        "/api/fnlttSinglAcntAll.json corp_code bsns_year reprt_code fs_div",
    ];
    install(m, &keyed(document("open-dart", "opendart.fss.or.kr", &paths), "query", "crtfc_key"), KEY, &[]).exits(0);
}

/// Asserts that no file of the state directory holds a secret, but for the vault, which must.
#[track_caller]
pub fn no_secret_is_on_record(m: &Machine) {
    let holders = Command::new("grep").args(["-rlaF", CANARY]).arg(m.state()).ok().stdout;
    assert!(holders.lines().all(|file| Path::new(file).starts_with(m.state().join("vault"))), "{holders}");
}

pub fn zipped(content: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("CORPCODE.xml", zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(content.as_bytes()).unwrap();
    archive.finish().unwrap().into_inner()
}

/// A day's close is its number in the year and a half, so that a test can tell which day it was given.
pub fn close_of(day: Date) -> f64 {
    f64::from(day.day_of_year()) + 0.5
}

/// Each weekday's midnight at `hours` from UTC, from 2023 to `end`.
fn sessions(hours: i8, end: Timestamp) -> Vec<(Timestamp, f64)> {
    let open = |day: &Date| !matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday);
    let bar = |day: Date| (Offset::constant(hours).to_timestamp(day.at(0, 0, 0, 0)).unwrap(), close_of(day));
    date(2023, 1, 1).series(1.day()).filter(open).map(bar).take_while(|(start, _)| *start <= end).collect()
}

/// All four vendors, in good health.
pub fn healthy(asked: &Asked, before: usize) -> Reply {
    match asked.header("host") {
        ALPACA => alpaca(asked),
        TOSS => toss(asked, before),
        "opendart.fss.or.kr" => dart(asked),
        _ => edgar(asked),
    }
}

/// A free account, with pages of 100 bars and an empty page after the first.
fn alpaca(asked: &Asked) -> Reply {
    if (asked.header("apca-api-key-id"), asked.header("apca-api-secret-key")) != (KEY, SECRET) {
        return Reply::bytes("text/html", "<h1>401 Authorization Required</h1>").status(401);
    }
    let (symbol, end) = (asked.parameter("symbols"), asked.parameter("end"));
    if asked.path == "/v1/corporate-actions" {
        let actions = json!({"corporate_actions": {"cash_dividends": [{"symbol": symbol, "rate": 0.9}]}, "next_page_token": null});
        return Reply::json(actions).status(if end.len() == "2026-01-01".len() { 200 } else { 400 });
    }
    let recent = Timestamp::now() - SignedDuration::from_mins(15);
    let end = end.parse().unwrap_or(recent);
    if end > recent && asked.path == "/v2/stocks/bars" {
        return Reply::json(json!({"message": "subscription does not permit querying recent SIP data"})).status(403);
    }
    let start = asked.parameter("start").parse().unwrap_or(Timestamp::MIN);
    let bar = |(t, c): (Timestamp, f64)| json!({"t": t, "o": c, "h": c + 1.0, "l": c - 1.0, "c": c, "v": 1000, "n": 9, "vw": c});
    let bars: Vec<_> =
        sessions(-5, end).into_iter().filter(|(t, _)| *t >= start && symbol != "NONE").map(bar).collect();
    let mut pages: Vec<&[Value]> = bars.chunks(100).collect();
    pages.insert(pages.len().min(1), &[]);
    let page: usize = asked.parameter("page_token").parse().unwrap_or(0);
    let by_symbol = if pages[page].is_empty() { json!({}) } else { json!({symbol: pages[page]}) };
    Reply::json(json!({"bars": by_symbol, "next_page_token": (page + 1 < pages.len()).then(|| (page + 1).to_string())}))
}

/// Its pages overlap by one bar, since `before` is inclusive.
fn toss(asked: &Asked, before: usize) -> Reply {
    if asked.path == "/oauth2/token" {
        let known = asked.body
            == format!("grant_type=client_credentials&client_id=key%2B{CANARY}%2F0%3D&client_secret={SECRET}");
        let token =
            json!({"access_token": format!("token-{CANARY}-{before}"), "token_type": "Bearer", "expires_in": 86_400});
        return if known { Reply::json(token) } else { Reply::json(json!({"error": "invalid_client"})).status(401) };
    }
    if !asked.header("authorization").starts_with("Bearer token-") {
        return Reply::json(json!({"error": {"code": "invalid-token"}})).status(401);
    }
    if asked.path == "/api/v1/exchange-rate" {
        let at: Timestamp = asked.parameter("dateTime").parse().unwrap();
        let (from, until) = (at - SignedDuration::from_secs(20), at + SignedDuration::from_secs(40));
        return Reply::json(
            json!({"result": {"rate": "1260", "midRate": "1250", "validFrom": from, "validUntil": until}}),
        );
    }
    let scale = if asked.parameter("adjusted") == "false" { 100.0 } else { 50.0 };
    let currency = if asked.parameter("symbol").starts_with('0') { "KRW" } else { "USD" };
    let candle = |&(timestamp, close): &(Timestamp, f64)| {
        let price = (close * scale).to_string();
        json!({"timestamp": timestamp.display_with_offset(Offset::constant(9)).to_string(), "openPrice": price, "highPrice": price,
               "lowPrice": price, "closePrice": price, "volume": "1000", "currency": currency})
    };
    let all = sessions(9, asked.parameter("before").parse().unwrap());
    let candles: Vec<_> = all.iter().rev().take(200).map(candle).collect();
    let next = candles.last().filter(|_| all.len() > 200).map(|oldest| oldest["timestamp"].clone());
    Reply::json(json!({"result": {"candles": candles, "nextBefore": next}}))
}

/// One filer, whose first quarter of 2026 is filed on 1 May and corrected on 3 August.
fn edgar(asked: &Asked) -> Reply {
    let fact = |year, val, filed, form| {
        json!({"start": format!("{year}-01-01"), "end": format!("{year}-03-31"), "val": val, "accn": filed, "fy": year,
               "fp": "Q1", "form": form, "filed": filed})
    };
    let usd = |scale: i64| {
        let told =
            [(2025, 80, "2025-05-01", "10-Q"), (2026, 100, "2026-05-01", "10-Q"), (2026, 90, "2026-08-03", "10-Q/A")];
        json!({"label": "A figure", "units": {"USD": told.map(|(year, val, filed, form)| fact(year, val * scale, filed, form))}})
    };
    match asked.path.as_str() {
        "/files/company_tickers.json" => {
            Reply::json(json!({"0": {"cik_str": 4242, "ticker": "ACME", "title": "Acme"}}))
        }
        "/api/xbrl/companyfacts/CIK0000004242.json" => Reply::json(
            json!({"cik": 4242, "facts": {"us-gaap": {"Revenues": usd(10), "OperatingIncomeLoss": usd(1)}}}),
        ),
        _ => Reply::bytes("application/xml", "<Error><Code>NoSuchKey</Code></Error>").status(404),
    }
}

/// One filer with 150 filings in 2026, and no consolidated statements.
fn dart(asked: &Asked) -> Reply {
    let status = |status| Reply::json(json!({"status": status, "message": "메시지"}));
    let company = |code, stock| {
        format!(
            "<list><corp_code>{code}</corp_code><corp_name>가 &amp; 나</corp_name><stock_code>{stock}</stock_code><modify_date>20240102</modify_date></list>"
        )
    };
    match (asked.path.as_str(), asked.parameter("corp_code")) {
        _ if asked.parameter("crtfc_key") != KEY => status("010"),
        ("/api/corpCode.xml", _) => {
            let companies = company("00000001", " ") + &company("00126380", "005930");
            Reply::bytes(
                "application/x-msdownload",
                zipped(&format!("<?xml version=\"1.0\"?>\n<result>{companies}</result>")),
            )
        }
        ("/api/list.json", "00126380") => {
            let filing = |day: Date| {
                let day = day.strftime("%Y%m%d").to_string();
                json!({"rcept_no": format!("{day}000001"), "rcept_dt": day, "report_nm": "보고서 ", "stock_code": "005930", "rm": "정"})
            };
            let skipped = (asked.parameter("page_no").parse::<usize>().unwrap() - 1) * 100;
            let list: Vec<_> =
                date(2026, 5, 30).series(-1.day()).take(150).skip(skipped).take(100).map(filing).collect();
            Reply::json(json!({"status": "000", "message": "정상", "total_page": 2, "list": list}))
        }
        ("/api/fnlttSinglAcntAll.json", "00126380") if asked.parameter("fs_div") == "OFS" => {
            let list = [
                ("SCE", "ifrs-full_Equity", "1"),
                ("BS", "ifrs-full_Equity", "7000"),
                ("CIS", "ifrs-full_Revenue", "1,200"),
                ("CIS", "dart_OperatingIncomeLoss", "-30"),
                ("CIS", "ifrs-full_GrossProfit", ""),
                ("CF", "ifrs-full_CashFlowsFromUsedInOperatingActivities", "55"),
            ]
            .map(|(part, id, amount)| {
                json!({"rcept_no": "20260814000123", "sj_div": part, "account_id": id, "thstrm_amount": amount, "currency": "KRW"})
            });
            Reply::json(json!({"status": "000", "message": "정상", "list": list}))
        }
        _ => status("013"),
    }
}
