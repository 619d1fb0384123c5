//! The cache: prices of the length asked for, what `asOf` hides, and quarters from figures for the year so far.

use aumos_tests::{Run, machine};
use serde_json::{Value, json};

use crate::data_support::server::{Reply, Vendors};
use crate::data_support::{HOSTS, healthy, install_filing_sources, link};
use crate::gateway_support::Live;
use crate::{install_collector, of, replay};

const FACTS: &str = "sec-edgar companyfacts us ACME";
const INDEX: &str = "open-dart filings kr 005930";

fn read(run: &mut Live, shelf: &str) -> Value {
    run.call("source_cache_read", of(shelf, json!({"freshFor": 0})))
}

#[test]
fn prices_reach_back_as_far_as_asked_and_only_the_gap_is_fetched() {
    machine(|m| {
        let vendors = Vendors::start(m, &HOSTS, healthy);
        link(m, "alpaca");
        install_collector(m);
        let first_pages = || {
            let mut asked = vendors.asked("/v2/stocks/bars");
            asked.retain(|it| it.parameter("symbols") == "ACME" && it.parameter("page_token").is_empty());
            asked
        };

        // 1 September 2026 is a Tuesday, and the stand-in stamps each weekday's bar at 05:00 UTC.
        for (as_of, days, state, added, held, asks_from) in [
            ("2026-09-01T00:00:00Z", None, "observed", 285, 285, Some("2025-07-28T00:00:00Z")),
            ("2026-09-01T00:00:00Z", Some(700), "observed", 214, 499, Some("2024-10-01T00:00:00Z")),
            ("2026-09-01T02:00:00Z", Some(700), "satisfied", 0, 499, None),
            ("2026-09-01T02:00:00Z", Some(30), "satisfied", 0, 499, None),
            ("2026-09-05T12:00:00Z", None, "observed", 5, 504, Some("2026-08-31T02:00:00Z")),
            ("2026-09-06T12:00:00Z", None, "satisfied", 0, 504, Some("2026-09-04T12:00:00Z")),
            ("2026-09-06T18:00:00Z", Some(700), "satisfied", 0, 504, None),
        ] {
            let (mut run, before) = (replay(m, as_of), first_pages().len());
            let data =
                run.data("source_cache_refresh", of("prices daily XNAS ACME", json!({"parameters": {"days": days}})));
            let asked = first_pages().get(before).map(|asked| asked.parameter("start").to_owned());
            let found = json!([data["state"], data["refreshed"], data["held"], asked]);
            assert_eq!(found, json!([state, added, held, asks_from]), "{as_of} {days:?}");
            assert_eq!(read(&mut run, "prices daily us ACME")["data"]["state"], "fresh");
            run.finish(m);
        }

        let mut run = replay(m, "2026-09-01");
        for days in [json!(0), json!(1.5), json!("a year"), json!(100_000)] {
            let refresh = of("prices daily XNAS ACME", json!({"parameters": {"days": days}}));
            assert!(run.refused("source_cache_refresh", refresh, "invalid-arguments").contains("days"));
        }
    });
}

#[test]
fn a_coin_has_one_series_however_it_is_named() {
    machine(|m| {
        let vendors = Vendors::start(m, &HOSTS, healthy);
        link(m, "alpaca");
        install_collector(m);
        let mut run = replay(m, "2026-09-01");

        let states =
            [("crypto BTC", None), ("CBSE BTC-USD", None), ("us btc/usd", Some("crypto")), ("CRYPTO BTCUSD", None)]
                .map(|(coin, class)| {
                    let refresh = of(&format!("prices daily {coin}"), json!({"parameters": {"assetClass": class}}));
                    let data = run.data("source_cache_refresh", refresh);
                    assert_eq!(
                        json!([data["market"], data["symbol"], data["held"]]),
                        json!(["crypto", "BTC-USD", 285])
                    );
                    data["state"].clone()
                });
        assert_eq!(json!(states), json!(["observed", "satisfied", "satisfied", "satisfied"]));
        assert_eq!(vendors.asked("/v1beta3/crypto/us/bars")[0].parameter("symbols"), "BTC/USD");
        assert_eq!(read(&mut run, "prices daily us BTC")["data"]["state"], "never-fetched", "a share of that name");
    });
}

#[test]
fn bars_that_have_only_a_close_are_said_to() {
    machine(|m| {
        install_collector(m);
        let import = |content: &str| m.supervisor(["prices", "import"]).arg(m.write("prices.csv", content)).ok();
        import("symbol,market,date,close\nOWN,XNAS,2026-08-03,8\nOWN,XNAS,2026-08-04,9\n");
        import("symbol,market,date,open,high,low,close,volume\nFULL,XNAS,2026-08-03,8,9,7,8,100\n");

        let mut run = replay(m, "2026-09-01");
        let refreshed = run.call("source_cache_refresh", of("prices daily us OWN", json!({})));
        for answer in [refreshed, read(&mut run, "prices daily us OWN")] {
            assert!(answer["omitted"].to_string().contains("open, high, low, volume of 2 of the 2 bars"), "{answer}");
        }
        let whole = run.call("source_cache_refresh", of("prices daily us FULL", json!({})));
        assert_eq!(json!([whole["data"]["held"], whole["omitted"]]), json!([1, null]));
    });
}

#[test]
fn what_as_of_hides_is_said_to_be_omitted() {
    machine(|m| {
        let _vendors = Vendors::start(m, &HOSTS, healthy);
        install_filing_sources(m);
        link(m, "alpaca");
        install_collector(m);

        // It is noon in Seoul, on the day of the newest filing.
        let mut run = replay(m, "2026-05-30T03:00:00Z");
        let refreshed = [(); 2].map(|()| run.call("source_cache_refresh", of(INDEX, json!({}))));
        assert_eq!(json!([refreshed[0]["data"]["held"], refreshed[1]["data"]["state"]]), json!([149, "satisfied"]));
        for answer in refreshed.into_iter().chain([read(&mut run, INDEX)]) {
            assert!(
                answer["omitted"].to_string().contains("1 documents published after asOf"),
                "{}",
                answer["omitted"]
            );
        }
        assert!(run.call("filings_list", json!({}))["omitted"].to_string().contains("after asOf"));
        let asset = json!({"class": "equity", "symbol": "ACME", "market": "XNAS"});
        let mut bars =
            |to| run.call("market_bars", json!({"asset": asset, "from": "2026-05-01", "to": to}))["omitted"].take();
        assert!(bars("2026-05-30").to_string().contains("not readable at asOf") && bars("2026-05-20").is_null());
        run.finish(m);

        assert_eq!(read(&mut replay(m, "2026-05-31"), INDEX)["omitted"], json!(null));
    });
}

#[test]
fn what_a_manager_fetches_itself_fills_the_cache() {
    machine(|m| {
        let vendors = Vendors::start(m, &HOSTS, healthy);
        install_filing_sources(m);
        install_collector(m);
        let mut run = replay(m, "2026-09-01");
        let report = json!({"corp_code": "00126380", "bsns_year": 2026, "reprt_code": 11013, "fs_div": "OFS"});
        for (source, path, query, shelf, state, held) in [
            ("sec-edgar", "/api/xbrl/companyfacts/CIK0000004242.json", json!({}), FACTS, "fresh", 2),
            // One page is not the index, and a company's own statements may not be its group's.
            ("open-dart", "/api/list.json", json!({"corp_code": "00126380", "page_no": 1}), INDEX, "stale", 100),
            ("open-dart", "/api/fnlttSinglAcntAll.json", report, "open-dart financials kr 005930", "stale", 1),
        ] {
            assert_eq!(read(&mut run, shelf)["data"]["state"], "never-fetched");
            run.data("source_request", json!({"source": source, "path": path, "query": query}));
            let data = read(&mut run, shelf)["data"].take();
            assert_eq!(
                json!([data["state"], data["documents"].as_array().unwrap().len()]),
                json!([state, held]),
                "{shelf}"
            );
        }

        let sent = vendors.all().len();
        assert_eq!(run.data("source_cache_refresh", of(FACTS, json!({})))["state"], "satisfied");
        assert_eq!(vendors.all().len(), sent);
        let completed = run.data("source_cache_refresh", of(INDEX, json!({})));
        assert_eq!(json!([completed["state"], completed["added"], completed["held"]]), json!(["observed", 50, 150]));
    });
}

/// A year as filers really tag it: income for the quarter and for the year so far, cash flow for the year so far alone,
/// and no fourth quarter.
fn a_year_of_facts() -> Value {
    let filings = [
        ("Q1", "2025-01-01", "2025-03-31", "2025-05-01"),
        ("Q2", "2025-04-01", "2025-06-30", "2025-08-01"),
        ("Q3", "2025-07-01", "2025-09-30", "2025-11-01"),
        ("FY", "2025-10-01", "2025-12-31", "2026-02-01"),
    ];
    let fact = |index: usize, start: Option<&str>, val: i64| {
        let (fp, _, end, filed) = filings[index];
        let form = if fp == "FY" { "10-K" } else { "10-Q" };
        json!({"start": start, "end": end, "val": val, "accn": filed, "fy": 2025, "fp": fp, "form": form, "filed": filed})
    };
    let so_far = |values: [i64; 4]| Vec::from_iter((0..4).map(|index| fact(index, Some("2025-01-01"), values[index])));
    let quarters =
        |values: [i64; 3]| Vec::from_iter((0..3).map(|index| fact(index, Some(filings[index].1), values[index])));
    let usd = |facts: Vec<Value>| json!({"units": {"USD": facts}});
    json!({"cik": 4242, "facts": {"us-gaap": {
        "Revenues": usd([so_far([100, 210, 330, 470]), quarters([100, 110, 120])].concat()),
        "NetIncomeLoss": usd([quarters([1, 2, 3]), vec![fact(3, Some("2025-01-01"), 10)]].concat()),
        "NetCashProvidedByUsedInOperatingActivities": usd(so_far([10, 25, 20, 60])),
        "EarningsPerShareDiluted": {"units": {"USD/shares": so_far([1, 2, 3, 4])}},
        "Assets": usd(vec![fact(3, None, 900)]),
    }}})
}

#[test]
fn each_quarter_is_worked_out_from_the_year_so_far() {
    machine(|m| {
        let _vendors = Vendors::start(m, &HOSTS, |asked, before| {
            let report = |receipt, so_far| {
                let account = "ifrs-full_CashFlowsFromUsedInOperatingActivities";
                let row = json!({"rcept_no": receipt, "sj_div": "CF", "account_id": account, "thstrm_amount": so_far});
                Reply::json(json!({"status": "000", "list": [row]}))
            };
            match (asked.path.rsplit('/').next().unwrap(), asked.parameter("reprt_code")) {
                ("CIK0000004242.json", _) => Reply::json(a_year_of_facts()),
                ("CIK0000000007.json", _) => Reply::json(json!({})),
                (_, "11013") => report("20250515000001", "1,000"),
                (_, "11012") => report("20251201000001", "2,500"),
                (_, "11014") => report("20251114000001", "4,500"),
                _ => healthy(asked, before),
            }
        });
        install_filing_sources(m);
        install_collector(m);
        let mut run = replay(m, "2026-09-01");

        run.data("source_cache_refresh", of(FACTS, json!({})));
        let documents = read(&mut run, FACTS)["data"]["documents"].take();
        let shown = |document: &Value| {
            let it = &document["normalized"];
            json!([it["period"]["fiscalPeriod"], document["documentKey"], it["metrics"], it["derived"]])
        };
        let (cash, all) = (["operatingCashFlow"], ["netIncome", "operatingCashFlow", "revenue"]);
        let expected = json!([
            ["FY", "2025-01-01/2025-12-31", {"revenue": 470, "netIncome": 10, "operatingCashFlow": 60, "epsDiluted": 4, "assets": 900}, null],
            ["Q4", "2025-10-01/2025-12-31", {"revenue": 140, "netIncome": 4, "operatingCashFlow": 40, "assets": 900}, all],
            ["Q3", "2025-07-01/2025-09-30", {"revenue": 120, "netIncome": 3, "operatingCashFlow": -5}, cash],
            ["Q2", "2025-04-01/2025-06-30", {"revenue": 110, "netIncome": 2, "operatingCashFlow": 15}, cash],
            ["Q1", "2025-01-01/2025-03-31", {"revenue": 100, "netIncome": 1, "operatingCashFlow": 10, "epsDiluted": 1}, null],
        ]);
        assert_eq!(documents.as_array().unwrap().iter().map(shown).collect::<Value>(), expected);
        assert_eq!(documents[1]["publishedAt"], documents[0]["publishedAt"]);

        // One filer has no file, and the other an empty one.
        for (symbol, cik) in [("FUND", 6), ("SHELL", 7)] {
            let refresh = of(&format!("sec-edgar companyfacts us {symbol}"), json!({"vendorId": cik}));
            assert_eq!(run.data("source_cache_refresh", refresh)["state"], "observed-empty");
        }

        // The half year's report was corrected after the third quarter's, which therefore cannot use it.
        let financials = "open-dart financials kr 005930";
        for report in [11012, 11014] {
            run.data(
                "source_cache_refresh",
                of(financials, json!({"parameters": {"year": 2025, "reportCode": report}})),
            );
        }
        let documents = read(&mut run, financials)["data"]["documents"].take();
        let expected = json!([["Q2", "2025:11012", {"operatingCashFlow": 1500}, cash], ["Q3", "2025:11014", {}, null]]);
        assert_eq!(documents.as_array().unwrap().iter().map(shown).collect::<Value>(), expected);
    });
}
