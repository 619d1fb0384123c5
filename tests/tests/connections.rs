//! Broker logins: the read-only relay, and the prices that mark the book and answer `market_*`.

mod data_support;
mod gateway_support;

use std::collections::BTreeSet;

use aumos_tests::model::{Model, Step};
use aumos_tests::{Machine, Run, machine};
use data_support::server::{Asked, Reply, Vendors};
use data_support::{
    ALPACA, CANARY, HOSTS, KEY, SECRET, close_of, document, healthy, install, link, no_secret_is_on_record,
};
use gateway_support::Live;
use jiff::civil::date;
use serde_json::{Value, json};

/// A Wednesday, while New York trades.
const PAST: [&str; 3] = ["--replay", "--as-of", "2026-09-02T15:00:00Z"];

fn trader(m: &Machine) {
    let all = ["connection:passthrough", "source:passthrough", "market:read", "portfolio:read"];
    m.package("trader").capabilities(&all).install(&[]);
}

fn acme() -> Value {
    json!({"class": "equity", "symbol": "ACME", "market": "XNAS"})
}

#[test]
fn a_login_is_tried_before_it_is_saved() {
    machine(|m| {
        let add = |broker, keys: &str| m.supervisor(["connection", "add", broker]).feed(keys);
        add("alpaca", &format!("{KEY}\n{SECRET}")).exits(1).says("cannot reach").says("--no-check");
        let _vendors = Vendors::start(m, &HOSTS, healthy);
        for broker in ["alpaca", "toss"] {
            add(broker, &format!("{KEY}\nwrong-secret"))
                .exits(1)
                .says("refused the credential")
                .says("Nothing was saved");
            add(broker, KEY).exits(2).says("secret");
        }
        add("robinhood", "").exits(2).says("alpaca and toss");
        assert_eq!(m.supervisor(["connection", "list", "--json"]).ok().json(), json!([]));
        add("alpaca", &format!("APCA_API_KEY_ID={KEY}\nAPCA_API_SECRET_KEY={SECRET}")).exits(0);
        m.supervisor(["connection", "list"]).ok().says(ALPACA);
        no_secret_is_on_record(m);
        m.supervisor(["connection", "remove", "alpaca"]).ok();
        assert_eq!(std::fs::read_dir(m.state().join("vault")).unwrap().count(), 0);
    });
}

#[test]
fn as_of_is_written_into_the_upper_bound_and_no_order_path_is_signed() {
    machine(|m| {
        let vendors = Vendors::start(m, &HOSTS, healthy);
        link(m, "alpaca");
        link(m, "toss");
        trader(m);
        let mut run = Live::start(m, "trader", &PAST);
        let later = "2026-12-01T00:00:00Z";
        for (source, path, query, bound, expected) in [
            ("alpaca", "/v2/stocks/bars", json!({"symbols": "A"}), "end", "2026-09-02T15:00:00Z"),
            ("alpaca", "/v2/stocks/bars", json!({"end": later}), "end", "2026-09-02T15:00:00Z"),
            ("alpaca", "/v2/stocks/bars", json!({"end": "2026-01-05T00:00:00Z"}), "end", "2026-01-05T00:00:00Z"),
            ("alpaca", "/v1/corporate-actions", json!({"end": later}), "end", "2026-09-02"),
            (
                "toss-market",
                "/api/v1/candles",
                json!({"symbol": "005930", "count": 5}),
                "before",
                "2026-09-02T15:00:00Z",
            ),
            ("toss", "/api/v1/exchange-rate", json!({"dateTime": later}), "dateTime", "2026-09-02T15:00:00Z"),
        ] {
            let answer = run.call("connection_request", json!({"source": source, "path": path, "query": query}));
            assert_eq!(answer["provenance"]["query"][bound], expected, "{answer}");
            assert_eq!(vendors.all().pop().unwrap().parameter(bound), expected);
        }
        let sent = vendors.all().len();
        for (source, path) in
            [("alpaca", "/v2/orders"), ("toss", "/api/v1/orders"), ("toss", "/api/v1/stocks/../orders/warnings")]
        {
            run.refused("connection_request", json!({"source": source, "path": path}), "source-failed");
        }
        assert_eq!(vendors.all().len(), sent);
        // The token that `connection add` bought is still the one in use.
        assert_eq!(vendors.asked("/oauth2/token").len(), 1);
        let logins = run.data("portfolio_connections_list", json!({}));
        assert!(logins["connections"][1]["id"] == "toss" && !logins.to_string().contains(CANARY));
        run.finish(m);
        no_secret_is_on_record(m);
    });
}

#[test]
fn a_free_alpaca_account_gives_bars_and_corporate_actions_through_either_relay() {
    machine(|m| {
        let _vendors = Vendors::start(m, &HOSTS, healthy);
        link(m, "alpaca");
        let example = m.copy_in("examples/sources/alpaca.json");
        m.supervisor(["source", "install"]).arg(example).feed(format!("{KEY}\n{SECRET}")).exits(0);
        trader(m);
        let mut run = Live::start(m, "trader", &[]);
        for tool in ["source_request", "connection_request"] {
            let query = json!({"symbols": "VTI", "timeframe": "1Day", "start": "2026-01-01T00:00:00Z", "end": run.as_of,
                               "adjustment": "split,dividend", "feed": "sip", "limit": 10_000});
            let bars = run.data(tool, json!({"source": "alpaca", "path": "/v2/stocks/bars", "query": query}));
            assert_eq!((bars["bars"]["VTI"].as_array().unwrap().len(), &bars["next_page_token"]), (100, &json!("1")));
            let query = json!({"symbols": "VTI", "types": ["cash_dividend", "name_change"], "start": "2026-01-01", "end": run.as_of});
            let actions = run.data(tool, json!({"source": "alpaca", "path": "/v1/corporate-actions", "query": query}));
            assert_eq!(actions["corporate_actions"]["cash_dividends"][0]["rate"], 0.9);
        }
        run.data("market_quote", json!({"asset": acme()}));
    });
}

#[test]
fn a_quote_is_the_last_readable_close_and_the_number_that_marks_the_book() {
    machine(|m| {
        let _vendors = Vendors::start(m, &HOSTS, healthy);
        link(m, "alpaca");
        trader(m);
        let mut run = Live::start(m, "trader", &PAST);
        let quote = run.call("market_quote", json!({"asset": acme()}));
        let expected = json!({
            "asset": acme(), "close": close_of(date(2026, 9, 1)), "currency": "USD", "unit": "major",
            "timestamp": "2026-09-01T05:00:00.000Z", "readableAt": "2026-09-02T05:00:00.000Z",
            "selection": {"sourceId": "alpaca", "reason": "first-in-order", "passed": []},
        });
        assert_eq!((&quote["data"], &quote["provenance"]["source"]), (&expected, &json!("alpaca")));
        let a_moment_early = run.data("market_quote", json!({"asset": acme(), "asOf": "2026-09-02T04:59:59.999Z"}));
        assert_eq!(a_moment_early["close"], close_of(date(2026, 8, 31)));
        let coin = json!({"class": "crypto", "symbol": "BTC-USD"});
        assert_eq!(run.data("market_quote", json!({"asset": coin}))["close"], expected["close"]);
        run.finish(m);

        let book = m.write("book.csv", "symbol,market,quantity\nACME,XNAS,10\n");
        m.supervisor(["portfolio", "import", "--as", "held"]).arg(book).ok();
        m.package("holder").capabilities(&["market:read"]).install(&["--portfolio", "held"]);
        let mut run = Live::start(m, "holder", &[]);
        let close = run.data("market_quote", json!({"asset": acme()}))["close"].as_f64().unwrap();
        let marked = run.call("invocation_read", json!({}))["portfolio"]["positions"][0]["marketValue"].take();
        assert_eq!(marked["minorUnits"].as_f64(), Some(close * 1000.0));
    });
}

#[test]
fn a_source_id_is_a_preference_and_never_a_filter() {
    machine(|m| {
        let _vendors =
            Vendors::start(m, &HOSTS, |asked, before| match (asked.parameter("symbols"), asked.parameter("symbol")) {
                ("ACME" | "GONE", _) | (_, "GONE") => Reply::json(json!({"message": "no such symbol"})).status(404),
                _ => healthy(asked, before),
            });
        link(m, "alpaca");
        link(m, "toss");
        trader(m);
        let prices =
            m.write("prices.csv", "symbol,market,date,close\nACME,XNAS,2026-09-01,7.25\nACME,XNAS,2026-09-02,8\n");
        m.supervisor(["prices", "import"]).arg(prices).ok();
        let mut run = Live::start(m, "trader", &PAST);
        let selection = run.data("market_quote", json!({"asset": acme(), "sourceId": "alpaca"}))["selection"].take();
        assert_eq!(
            json!([selection["sourceId"], selection["reason"], selection["requested"]]),
            json!(["toss", "fallback", "alpaca"])
        );
        assert!(selection["passed"][0]["reason"].as_str().unwrap().contains("no such symbol"));
        let imported = run.data("market_quote", json!({"asset": acme(), "sourceId": "imported"}));
        assert_eq!((&imported["close"], &imported["selection"]["reason"]), (&json!(7.25), &json!("requested")));
        let said = run.refused("market_quote", json!({"asset": acme(), "sourceId": "yahoo"}), "source-failed");
        assert!(said.contains("alpaca, toss, imported"), "{said}");
        run.refused("market_quote", json!({"asset": {"class": "etf", "symbol": "GONE"}}), "price-unavailable");
    });
}

#[test]
fn bars_are_paged_unadjusted_and_capped_to_the_newest() {
    machine(|m| {
        let _vendors = Vendors::start(m, &HOSTS, healthy);
        link(m, "alpaca");
        link(m, "toss");
        trader(m);
        let mut run = Live::start(m, "trader", &PAST);
        let samsung = json!({"class": "equity", "symbol": "005930", "market": "XKRX"});
        // Seoul's 2 September has ended by then, and New York's has not.
        for (asset, currency, last) in
            [(acme(), "USD", close_of(date(2026, 9, 1))), (samsung, "KRW", close_of(date(2026, 9, 2)) * 100.0)]
        {
            let answer = run.call("market_bars", json!({"asset": asset, "from": "2020-01-01", "to": "2027-01-01"}));
            let bars = answer["data"]["bars"].as_array().unwrap();
            assert_eq!(
                (bars.len(), &answer["data"]["currency"], bars[249]["close"].as_f64()),
                (250, &json!(currency), Some(last))
            );
            assert!(bars.is_sorted_by(|a, b| a["timestamp"].as_str() < b["timestamp"].as_str()));
            assert!(answer["omitted"].as_str().unwrap().contains(bars[0]["timestamp"].as_str().unwrap()));
        }
        let week = run.call("market_bars", json!({"asset": acme(), "from": "2026-08-03", "to": "2026-08-07"}));
        assert!(week["data"]["bars"].as_array().unwrap().len() == 5 && week["omitted"].is_null());
        run.refused("market_bars", json!({"asset": acme(), "from": "2026-10-01"}), "invalid-arguments");
    });
}

#[test]
fn a_rate_is_the_mid_and_its_window_never_passes_as_of() {
    machine(|m| {
        let _vendors = Vendors::start(m, &HOSTS, |asked, before| {
            let window = |from, until| {
                Reply::json(json!({"result": {"midRate": "1300", "validFrom": from, "validUntil": until}}))
            };
            match asked.parameter("dateTime") {
                "2026-08-01T00:00:00Z" => window("2026-07-31T09:00:00Z", "2026-07-31T09:01:00Z"),
                "2026-07-01T00:00:00Z" => window("2026-07-01T00:00:01Z", "2026-07-01T00:01:01Z"),
                _ => healthy(asked, before),
            }
        });
        link(m, "toss");
        trader(m);
        let mut run = Live::start(m, "trader", &PAST);
        let pair = |as_of: &str| json!({"base": "usd", "quote": "KRW", "asOf": as_of});
        let shown = |rate: Value| json!([rate["rate"], rate["validUntil"], rate["window"]]);
        assert_eq!(
            shown(run.data("market_fx_rate", pair(PAST[2]))),
            json!([1250, "2026-09-02T15:00:00.000Z", "read-time"])
        );
        let ended = run.data("market_fx_rate", pair("2026-08-01T00:00:00Z"));
        assert_eq!(shown(ended), json!([1300, "2026-07-31T09:01:00.000Z", "venue"]));
        assert!(
            run.refused("market_fx_rate", pair("2026-07-01T00:00:00Z"), "price-unavailable").contains("after asOf")
        );
        assert_eq!(run.data("market_fx_rate", json!({"base": "KRW", "quote": "USD"}))["rate"], 0.0008);
    });
}

#[test]
fn claude_shows_its_model_every_allowed_path_and_the_whole_of_a_large_answer() {
    machine(|m| {
        let news =
            json!({"news": vec![json!({"headline": "Something happened."}); 6000], "next_page_token": "the-end"});
        let _vendors = Vendors::start(m, &HOSTS, move |asked, before| match asked.path.as_str() {
            "/v1beta1/news" => Reply::json(news.clone()),
            _ => healthy(asked, before),
        });
        link(m, "alpaca");
        link(m, "toss");
        trader(m);
        let paths: Vec<_> = (0..200).map(|number| format!("/v1/series/{number}/observations from to page")).collect();
        install(m, &document("wide", "wide.example", &paths.iter().map(String::as_str).collect::<Vec<_>>()), "", &[])
            .exits(0);
        let model = Model::start([Step::gateway(
            "connection_request",
            json!({"asOf": PAST[2], "source": "alpaca", "path": "/v1beta1/news"}),
        )]);
        m.supervisor(["login", "claude"]).feed("sk-ant-oat01-for-the-scripted-model").exits(0);
        let mut run = m.supervisor(["run", "trader", "--pass-env", "ANTHROPIC_BASE_URL"]);
        run.args(PAST).env("ANTHROPIC_BASE_URL", model.url()).ok();
        let shown = model.output("0");
        assert!(shown.len() > 200_000 && shown.contains("the-end"), "{shown:.3000}");

        let request = model.requests().pop().unwrap().body;
        assert!(request.to_string().contains("suits an answer too large to read whole"), "the instructions were cut");
        let tools = request["tools"].to_string();
        for kind in ["connection", "source"] {
            for relay in m.supervisor([kind, "list", "--json"]).ok().json().as_array().unwrap() {
                for path in relay["declaredPaths"].as_array().unwrap() {
                    assert!(
                        tools.contains(&format!("{} {}", relay["id"].as_str().unwrap(), path.as_str().unwrap())),
                        "{path} was cut"
                    );
                }
            }
        }
    });
}

/// Alpaca's actions, in two pages and filed by the day on which it processes them. ACME splits ten for one on 1 September,
/// and on the 2nd goes ex two dividends that are paid in October.
fn acme_actions(asked: &Asked) -> Reply {
    let filed = |processed: &str, row: Value| {
        let wanted = (asked.parameter("start")..=asked.parameter("end")).contains(&processed);
        Vec::from_iter((wanted && asked.parameter("symbols").split(',').any(|symbol| symbol == "ACME")).then_some(row))
    };
    let dividend = |rate: f64| filed("2026-10-15", json!({"symbol": "ACME", "ex_date": "2026-09-02", "rate": rate}));
    let split = filed("2026-08-28", json!({"symbol": "ACME", "ex_date": "2026-09-01", "new_rate": 10, "old_rate": 1}));
    Reply::json(match asked.parameter("page_token") {
        "" => json!({"corporate_actions": {"forward_splits": split}, "next_page_token": "2"}),
        _ => {
            json!({"corporate_actions": {"cash_dividends": ([dividend(0.25), dividend(0.5)].concat())}, "next_page_token": null})
        }
    })
}

#[test]
fn alpacas_splits_and_dividends_reach_the_book_and_outlast_the_login() {
    machine(|m| {
        let _vendors = Vendors::start(m, &HOSTS, |asked, before| match asked.path.as_str() {
            "/v1/corporate-actions" => acme_actions(asked),
            _ => healthy(asked, before),
        });
        link(m, "alpaca");
        let book = m.write("book.csv", "symbol,market,quantity\nACME,XNAS,10\n");
        m.supervisor(["portfolio", "import", "--as", "held", "--as-of", "2026-08-31"]).arg(book).ok();
        let held = || {
            let book = m.supervisor(["portfolio", "show", "held", "--as-of", "2026-09-04", "--json"]).ok().json();
            json!([book["positions"][0]["quantity"], book["cash"]["minorUnits"]])
        };
        assert_eq!(held(), json!([100.0, 7500]));
        m.supervisor(["prices", "actions", "ACME"]).ok().says("10:1").says("0.75 USD").says("alpaca");

        m.supervisor(["prices", "remove", "ACME", "--dividend", "2026-09-02"]).ok();
        assert_eq!(held(), json!([100.0, 0]));
        m.supervisor(["connection", "remove", "alpaca"]).ok();
        assert_eq!(held(), json!([100.0, 0]));
    });
}

#[test]
fn alpaca_is_asked_in_its_own_spelling_and_only_about_what_it_lists() {
    machine(|m| {
        let vendors = Vendors::start(m, &HOSTS, |asked, before| match asked.parameter("feed") {
            "otc" => Reply::json(json!({"message": "subscription does not permit querying OTC data"})).status(403),
            _ => healthy(asked, before),
        });
        link(m, "alpaca");
        let rows = "BTCUSD,,1,1\nX-PL,XNYS,1,1\nBRKB,,1,1\nTCEHY,OTC,10,600\nBA.L,,10,$200\n";
        let book = m.write("book.csv", format!("symbol,market,quantity,market value\n{rows}"));
        m.supervisor(["portfolio", "import", "--as", "held", "--base-currency", "USD"]).arg(book).ok();
        m.supervisor(["portfolio", "show", "held"]).ok().says("OTCM:TCEHY has no close");

        let asked = vendors.all().into_iter().filter(|asked| asked.path.ends_with("/bars"));
        let symbols: BTreeSet<String> = asked.map(|asked| asked.parameter("symbols").into()).collect();
        assert_eq!(Vec::from_iter(symbols), ["BRK.B", "BTC/USD", "SPY", "TCEHY", "X.PRL"]);
    });
}

#[test]
fn a_minute_for_which_toss_has_no_rate_is_stepped_back_from() {
    machine(|m| {
        let _vendors = Vendors::start(m, &HOSTS, |asked, before| {
            let too_late = asked.parameter("dateTime") > "2026-09-02T14:00:00Z";
            let none = Reply::json(json!({"error": {"code": "exchange-rate-not-found"}})).status(404);
            if too_late { none } else { healthy(asked, before) }
        });
        link(m, "toss");
        let book = m.write("book.csv", "symbol,quantity\nKRW,1250000\n");
        m.supervisor(["portfolio", "import", "--as", "held", "--base-currency", "USD", "--as-of", "2026-09-01"])
            .arg(book)
            .ok();
        let book = m.supervisor(["portfolio", "show", "held", "--as-of", PAST[2], "--json"]).ok().json();
        assert_eq!(
            json!([book["totalValue"]["minorUnits"], book["fxRates"][0]["asOf"]]),
            json!([100_000, "2026-09-02T12:59:40.000Z"])
        );
    });
}
