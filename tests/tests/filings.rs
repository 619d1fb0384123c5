//! The filings cache, from a stand-in vendor to a recipe's readings and a sealed citation.

mod data_support;
mod gateway_support;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use aumos_tests::model::{Model, Step};
use aumos_tests::{Machine, Run, machine, wait_proposal};
use data_support::server::{Delivery, Reply, Vendors};
use data_support::{HOSTS, healthy, install_filing_sources, link, no_secret_is_on_record};
use gateway_support::Live;
use serde_json::{Value, json};

const DAY: u64 = 86_400;

fn collector(m: &Machine) {
    install_filing_sources(m);
    m.package("collector")
        .capabilities(&["source:passthrough", "source-cache:read", "source-cache:write", "portfolio:read"])
        .install(&[]);
}

fn replay(m: &Machine, as_of: &str) -> Live {
    Live::start(m, "collector", &["--replay", "--as-of", as_of])
}

/// `shelf` is the provider, the document, the market and the symbol.
fn of(shelf: &str, mut more: Value) -> Value {
    for (key, value) in ["provider", "document", "market", "symbol"].into_iter().zip(shelf.split(' ')) {
        more[key] = value.into();
    }
    more
}

const FACTS: &str = "sec-edgar companyfacts XNAS ACME";

#[test]
fn company_facts_are_dated_by_filing_and_a_correction_waits_its_turn() {
    machine(|m| {
        let vendors = Vendors::start(m, &HOSTS, healthy);
        collector(m);
        let mut run = replay(m, "2026-09-01");
        assert_eq!(run.data("source_cache_read", of(FACTS, json!({"freshFor": DAY})))["state"], "never-fetched");
        run.refused("source_cache_read", of(FACTS, json!({})), "invalid-arguments");
        assert!(
            run.refused(
                "source_cache_read",
                of("sec-edgar companyfacts XLON A", json!({"freshFor": 1})),
                "unknown-market"
            )
            .contains("XLON")
        );
        run.refused("source_cache_read", of("sec-edgar filings us ACME", json!({"freshFor": 1})), "source-failed");
        run.refused("source_cache_read", of("sec-edger companyfacts us ACME", json!({"freshFor": 1})), "source-failed");

        let refreshed = run.data("source_cache_refresh", of(FACTS, json!({})));
        assert_eq!(
            json!([refreshed["state"], refreshed["held"], refreshed["vendorId"]]),
            json!(["observed", 2, "0000004242"])
        );
        assert_eq!(run.data("source_cache_refresh", of(FACTS, json!({"vendorId": 4242})))["state"], "satisfied");
        assert_eq!(vendors.all().len(), 2);
        let mut newest = |as_of, market| {
            let shelf = format!("sec-edgar companyfacts {market} acme");
            let held = run
                .data("source_cache_read", of(&shelf, json!({"freshFor": 0, "asOf": as_of, "metrics": ["revenue"]})));
            let document = &held["documents"][0];
            json!([
                held["state"],
                document["normalized"]["period"]["end"],
                document["version"],
                document["normalized"]["metrics"]
            ])
        };
        assert_eq!(newest("2026-09-01T00:00:00Z", "us"), json!(["fresh", "2026-03-31", 2, {"revenue": 900}]));
        assert_eq!(newest("2026-08-03T20:00:00Z", "XNYS"), json!(["fresh", "2026-03-31", 1, {"revenue": 1000}]));
        assert_eq!(newest("2026-05-01T20:00:00Z", "XNAS"), json!(["fresh", "2025-03-31", 1, {"revenue": 800}]));
        assert_eq!(run.data("filings_list", json!({}))["filings"], json!([]));
        run.finish(m);

        let mut today = Live::start(m, "collector", &[]);
        assert_eq!(today.data("source_cache_read", of(FACTS, json!({"freshFor": DAY})))["state"], "stale");
        assert_eq!(today.data("source_cache_refresh", of(FACTS, json!({"freshFor": 1e9})))["state"], "satisfied");
        let listed = today.call("filings_list", json!({"limit": 2}));
        let newest = &listed["data"]["filings"][0];
        assert!(
            listed["omitted"].is_string() && newest["observedBy"].is_string() && newest["normalized"].is_null(),
            "{listed}"
        );
        assert_eq!(newest["publishedAt"], "2026-08-04T04:59:59.999Z");
    });
}

#[test]
fn a_failed_refresh_is_named_and_keeps_what_was_held() {
    machine(|m| {
        let fault = Arc::new(AtomicUsize::new(0));
        let current = Arc::clone(&fault);
        let _vendors = Vendors::start(m, &HOSTS, move |asked, before| {
            let mut reply = healthy(asked, before);
            match current.load(Ordering::SeqCst) {
                0 => reply,
                // The first page brings news, which must not be kept without the rest.
                _ if asked.parameter("page_no") == "1" => {
                    reply.body = String::from_utf8(reply.body).unwrap().replace("000001", "000002").into();
                    reply
                }
                1 => reply.status(401),
                2 => reply.status(502),
                3 => reply.delivered(Delivery::CutOff),
                4 => Reply::bytes("text/html", "<h1>Maintenance</h1>"),
                5 => Reply::json(json!({"status": "010", "message": asked.parameter("crtfc_key")})),
                _ => Reply::json(json!({"status": "020", "message": "한도 초과"})),
            }
        });
        collector(m);
        let index = "open-dart filings kr 005930";
        let mut run = replay(m, "2026-09-01");
        assert_eq!(run.data("source_cache_refresh", of(index, json!({})))["held"], 150);
        let held = run.data("source_cache_read", of(index, json!({"freshFor": 0})))["documents"].take();
        run.finish(m);

        let mut run = replay(m, "2026-09-02");
        for (case, code) in
            (1..).zip(["unauthorized", "unavailable", "cut-off", "malformed", "unauthorized", "rate-limited"])
        {
            fault.store(case, Ordering::SeqCst);
            let refreshed = run.data("source_cache_refresh", of(index, json!({"vendorId": "00126380"})));
            assert_eq!(
                json!([refreshed["state"], refreshed["failure"]["code"]]),
                json!(["failed", format!("vendor-{code}")])
            );
            let read = run.data("source_cache_read", of(index, json!({"freshFor": 9 * DAY})));
            assert_eq!(
                (&read["state"], &read["failure"], &read["cached"]),
                (&json!("refresh-failed"), &refreshed["failure"], &held)
            );
        }
        fault.store(0, Ordering::SeqCst);
        assert_eq!(run.data("source_cache_refresh", of(index, json!({})))["added"], 0);
        assert_eq!(run.data("source_cache_read", of(index, json!({"freshFor": 0})))["state"], "fresh");
        run.finish(m);
        no_secret_is_on_record(m);
    });
}

#[test]
fn open_dart_is_read_from_its_zip_its_pages_and_its_statements() {
    machine(|m| {
        let vendors = Vendors::start(m, &HOSTS, healthy);
        collector(m);
        let mut run = replay(m, "2026-09-01");
        let mut kept = |document, parameters: Value| {
            let shelf = format!("open-dart {document} XKRX 005930");
            assert_eq!(
                run.data("source_cache_refresh", of(&shelf, json!({"parameters": parameters})))["state"],
                "observed"
            );
            run.data("source_cache_read", of(&shelf, json!({"freshFor": 0})))["documents"][0].take()
        };
        let company = kept("corp-codes", json!({}));
        assert_eq!(
            json!([company["documentKey"], company["normalized"]["corp_name"]]),
            json!(["corpcode:00126380", "가 & 나"])
        );
        let filing = kept("filings", json!({}));
        assert_eq!(
            filing["normalized"],
            json!({"rcept_no": "20260530000001", "rcept_dt": "20260530", "report_nm": "보고서"})
        );
        assert_eq!(filing["publishedAt"], "2026-05-30T14:59:59.999Z");
        let report = kept("financials", json!({"year": 2026, "reportCode": "11012"}))["normalized"].take();
        assert_eq!(report["metrics"], json!({"revenue": 1200, "operatingIncome": -30, "equity": 7000}));
        assert_eq!(
            json!([report["period"]["start"], report["period"]["end"], report["scope"]]),
            json!(["2026-04-01", "2026-06-30", "OFS"])
        );
        assert_eq!(vendors.asked("/api/corpCode.xml").len(), 1);

        let other_report = json!({"freshFor": DAY, "parameters": {"year": "2025", "reportCode": 11011}});
        assert_eq!(
            run.data("source_cache_read", of("open-dart financials kr 005930", other_report))["state"],
            "never-fetched"
        );
        assert!(
            run.refused("source_cache_refresh", of("open-dart financials kr 005930", json!({})), "invalid-arguments")
                .contains("11013")
        );
        run.refused(
            "source_cache_refresh",
            of("open-dart filings kr 000660", json!({"vendorId": "00126380"})),
            "invalid-arguments",
        );
        let silent = "open-dart filings kr 000020";
        assert_eq!(
            run.data("source_cache_refresh", of(silent, json!({"vendorId": "00000001"})))["state"],
            "observed-empty"
        );
        let read = run.data("source_cache_read", of(silent, json!({"freshFor": 0})));
        assert_eq!(json!([read["state"], read["documents"]]), json!(["fresh", []]));
    });
}

#[test]
fn a_refresh_needs_a_source_for_its_market_and_the_passthrough_capability() {
    machine(|m| {
        let vendors = Vendors::start(m, &HOSTS, healthy);
        collector(m);
        link(m, "alpaca");
        let mut run = replay(m, "2026-09-01");
        for (shelf, state) in
            [("prices daily XKRX 005930", "no-source-for-market"), ("prices daily XNAS NONE", "observed-empty")]
        {
            assert_eq!(run.data("source_cache_refresh", of(shelf, json!({})))["state"], state);
        }
        let sent = vendors.all().len();
        m.package("keyless").capabilities(&["source-cache:write"]).install(&[]);
        let mut keyless = Live::start(m, "keyless", &[]);
        for shelf in [FACTS, "prices daily XNAS ACME"] {
            assert!(
                keyless
                    .refused("source_cache_refresh", of(shelf, json!({})), "source-failed")
                    .contains("source:passthrough")
            );
        }
        assert_eq!(vendors.all().len(), sent);
    });
}

#[test]
fn imported_closes_fill_the_cache_but_do_not_displace_a_broker_that_is_down() {
    machine(|m| {
        let _vendors = Vendors::start(m, &HOSTS, |asked, before| match asked.parameter("symbols") {
            "OWN" => healthy(asked, before).status(404),
            _ if asked.parameter("end").starts_with("2026-09-02") => healthy(asked, before).status(403),
            _ => healthy(asked, before),
        });
        collector(m);
        link(m, "alpaca");
        let prices = m.write("prices.csv", "symbol,market,date,close\nACME,XNAS,2026-08-03,7\nOWN,XNAS,2026-08-03,8\n");
        m.supervisor(["prices", "import"]).arg(prices).ok();
        let refreshed = |as_of, shelf| {
            let mut run = replay(m, as_of);
            let data = run.data("source_cache_refresh", of(shelf, json!({})));
            run.finish(m);
            json!([data["state"], data["held"]])
        };
        assert_eq!(refreshed("2026-09-01", "prices daily us OWN"), json!(["observed", 1]));
        assert_eq!(refreshed("2026-09-01", "prices daily us ACME"), json!(["observed", 285]));
        assert_eq!(refreshed("2026-09-02", "prices daily us ACME"), json!(["failed", 285]));
    });
}

#[test]
fn trying_a_package_reads_the_real_sources_and_leaves_the_cache_alone() {
    machine(|m| {
        let _vendors = Vendors::start(m, &HOSTS, healthy);
        collector(m);
        link(m, "alpaca");
        let mut run = Live::of(m, &mut m.supervisor(["try", "./packages/collector"]));
        for shelf in [FACTS, "prices daily XNAS ACME"] {
            assert_eq!(run.data("source_cache_refresh", of(shelf, json!({})))["state"], "observed");
        }
        run.finish(m);
        assert!(!m.state().join("filings.db").exists());
    });
}

const COUNT: &str = r#"
import { readFileSync } from 'node:fs'
const { readings, asOf } = JSON.parse(readFileSync(0, 'utf8'))
const bars = readings.flatMap((reading) => reading.normalized.bars ?? [])
const late = readings.filter((reading) => reading.publishedAt > asOf).length
console.log(JSON.stringify({ ok: true, output: { bars: bars.length, filings: readings.length - bars.length, late } }))
"#;

#[test]
fn claude_refreshes_filings_and_prices_computes_over_them_and_cites_the_evidence() {
    machine(|m| {
        let model = Arc::new(Model::start([]));
        let answer =
            |model: &Model, step: usize| serde_json::from_str::<Value>(&model.output(&step.to_string())).unwrap();
        // A real model reads `asOf` and the ids from earlier answers. The scripted one is told its next steps whenever
        // it asks the stand-in for the news, which makes the test independent of timing.
        let script = move |model: &Model, news: usize| {
            let as_of = answer(model, 0)["asOf"].take();
            let call = |tool, mut arguments: Value| {
                arguments["asOf"] = as_of.clone();
                Step::gateway(tool, arguments)
            };
            let mut steps = vec![Step::text("done already"); 2];
            steps.extend(
                [FACTS, "open-dart filings kr 005930", "prices daily XNAS ACME", "prices daily XKRX 005930"]
                    .map(|shelf| call("source_cache_refresh", of(shelf, json!({})))),
            );
            let items = json!([{"id": "us:ACME"}, {"id": "XKRX:005930"}, {"id": "nobody"}]);
            steps.push(call(
                "task_start",
                json!({"recipeId": "count", "items": items, "parameters": {}, "outputPath": "scan"}),
            ));
            steps.push(call(
                "connection_request",
                json!({"source": "alpaca", "path": "/v1beta1/news", "query": {"symbols": "ACME"}}),
            ));
            if news > 0 {
                steps.push(call(
                    "task_get",
                    json!({"taskRunId": answer(model, 6)["data"]["taskRunId"], "waitSeconds": 45}),
                ));
                steps.extend(
                    ["us:ACME", "XKRX:005930", "nobody"]
                        .map(|id| call("files_read", json!({"path": format!("scan/{id}.json")}))),
                );
                let mut proposal = wait_proposal();
                proposal["evidenceIds"] = (2..6).map(|step| answer(model, step)["evidenceId"].take()).collect();
                steps.push(Step::gateway("decision_submit", proposal));
            }
            model.set_script(steps);
        };
        let news = r#"aumos-supervisor call connection_request '{"source": "alpaca", "path": "/v1beta1/news"}'"#;
        model.set_script([Step::gateway("invocation_read", json!({})), Step::shell(news)]);
        let told = Arc::clone(&model);
        let _vendors = Vendors::start(m, &HOSTS, move |asked, before| {
            if asked.path != "/v1beta1/news" {
                return healthy(asked, before);
            }
            script(&told, before);
            Reply::json(json!({"news": []}))
        });
        install_filing_sources(m);
        link(m, "alpaca");
        link(m, "toss");
        // Those of the published evidence-gated.
        let capabilities = "portfolio:read thesis:read evidence:read brief:read brief:write manager-memory:read \
            manager-memory:write source:passthrough source-cache:read source-cache:write observation:file \
            research:prepare research:read connection:passthrough";
        let package = m.package("gated").capabilities(&capabilities.split(' ').collect::<Vec<_>>());
        package.recipe("count", COUNT).install(&["--runtime", "claude"]);

        m.supervisor(["login", "claude"]).feed("sk-ant-oat01-for-the-scripted-model").exits(0);
        let mut run = m.supervisor(["run", "gated", "--json", "--pass-env", "ANTHROPIC_BASE_URL"]);
        let result = run.env("ANTHROPIC_BASE_URL", model.url()).ok().json();
        assert_eq!(
            (&result["outcome"], &result["ruling"]["reasons"]),
            (&json!("decided"), &json!([])),
            "{:#?}",
            model.results()
        );
        assert_eq!(result["proposal"]["evidenceIds"].as_array().unwrap().len(), 4);
        for (refresh, read, filings) in [(Some(4), 9, 2), (Some(5), 10, 150), (None, 11, 0)] {
            let bars = refresh.map_or(0, |step| answer(&model, step)["data"]["added"].as_u64().unwrap());
            let counted: Value =
                serde_json::from_str(answer(&model, read)["data"]["content"].as_str().unwrap()).unwrap();
            assert_eq!(
                (counted, bars > 200),
                (json!({"bars": bars, "filings": filings, "late": 0}), refresh.is_some())
            );
        }
        m.supervisor(["journal", "verify"]).ok();
        no_secret_is_on_record(m);
    });
}
