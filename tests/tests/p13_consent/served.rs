//! What is served is what the access value lists, no more and no less.

use std::collections::BTreeSet;

use aumos_tests::{Machine, Run, machine};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::book_support::ask;
use crate::data_support::server::Vendors;
use crate::data_support::{HOSTS, healthy, install_filing_sources, link};
use crate::gateway_support::Live;
use crate::packages_support::Catalogue;

const KINDS: [&str; 16] = [
    "portfolio:read",
    "thesis:read",
    "evidence:read",
    "market:read",
    "skill:invoke",
    "manager-memory:read",
    "manager-memory:write",
    "brief:read",
    "brief:write",
    "source:passthrough",
    "connection:passthrough",
    "source-cache:read",
    "source-cache:write",
    "observation:file",
    "research:prepare",
    "research:read",
];
const NAMES: [&str; 6] = ["sec-edgar", "open-dart", "alpaca", "toss", "prices", "absent"];

fn with_vendors(body: impl FnOnce(&Machine, &Vendors)) {
    machine(|m| {
        let vendors = Vendors::start(m, &HOSTS, healthy);
        install_filing_sources(m);
        link(m, "alpaca");
        link(m, "toss");
        body(m, &vendors);
    });
}

fn acme() -> Value {
    json!({"class": "equity", "symbol": "ACME", "market": "XNAS"})
}

/// A manifest's capabilities, which may repeat, whether it keeps memory, and the flags that it is installed with.
fn installs() -> impl Strategy<Value = (Vec<Value>, bool, Vec<&'static str>)> {
    let names = prop_oneof![Just(Vec::new()), subsequence(NAMES.to_vec(), 1..4)];
    let capability = (select(KINDS.to_vec()), names, select(vec!["sources", "connectors"]));
    let capability = capability.prop_map(|(kind, names, key)| json!({"kind": kind, key: names}));
    let flags = (select(vec!["web", "listed", "open"]), select(vec!["0", "3"]), select(vec!["none", "900 tokens"]));
    let flags = flags.prop_map(|(network, wakes, budget)| {
        vec!["--network", network, "--wakes-per-day", wakes, "--run-budget", budget]
    });
    (prop::collection::vec(capability, 0..24), any::<bool>(), flags)
}

/// The calls that each source or login answers, under the member of the access value that must then list it.
fn probes() -> Vec<(&'static str, &'static str, &'static str, Value)> {
    let bars = json!({"symbols": "ACME", "timeframe": "1Day", "start": "2026-08-01T00:00:00Z"});
    let shelf = |provider, document| json!({"provider": provider, "document": document, "market": "XNAS", "symbol": "ACME", "freshFor": 1e6});
    vec![
        (
            "sources",
            "sec-edgar",
            "source_request",
            json!({"source": "sec-edgar", "path": "/files/company_tickers.json"}),
        ),
        ("sources", "open-dart", "source_request", json!({"source": "open-dart", "path": "/api/corpCode.xml"})),
        (
            "logins",
            "alpaca",
            "connection_request",
            json!({"source": "alpaca", "path": "/v2/stocks/bars", "query": bars}),
        ),
        (
            "logins",
            "toss",
            "connection_request",
            json!({"source": "toss", "path": "/api/v1/candles", "query": {"symbol": "005930", "count": 5}}),
        ),
        ("priceLogins", "alpaca", "market_quote", json!({"asset": acme(), "sourceId": "alpaca"})),
        ("priceLogins", "toss", "market_quote", json!({"asset": acme(), "sourceId": "toss"})),
        ("cacheWrites", "prices", "source_cache_refresh", shelf("prices", "daily")),
        ("cacheReads", "prices", "source_cache_read", shelf("prices", "daily")),
        ("cacheReads", "sec-edgar", "source_cache_read", shelf("sec-edgar", "companyfacts")),
    ]
}

#[test]
fn nothing_is_served_that_the_access_value_does_not_list_and_nothing_listed_is_withheld() {
    with_vendors(|m, _| {
        // One run of every capability names all the tools, and leaves Evidence of each source and login.
        m.package("all").capabilities(&KINDS).install(&[]);
        let mut run = Live::start(m, "all", &[]);
        let tools: Vec<String> = run.tools().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect();
        let filed: Vec<Value> = probes().into_iter().map(|(.., tool, asked)| run.call(tool, asked)).collect();
        assert!(filed.iter().all(|answer| answer["evidenceId"].is_string() && answer["error"].is_null()), "{filed:?}");
        run.finish(m);

        let config = Config {
            cases: 14,
            max_shrink_iters: 0,
            rng_seed: RngSeed::Fixed(13),
            failure_persistence: None,
            ..Config::default()
        };
        let number = std::cell::Cell::new(0);
        let checked = TestRunner::new(config).run(&installs(), |(capabilities, persistent, flags)| {
            let id = format!("case-{}", number.replace(number.get() + 1));
            let package = m.package(&id).set("capabilities", json!(capabilities));
            package.set("memory", json!({"persistent": persistent})).install(&flags);
            compare(m, &id, &tools, &filed);
            Ok(())
        });
        checked.unwrap();
    });
}

fn compare(m: &Machine, id: &str, tools: &[String], filed: &[Value]) {
    let sheet = ask(m, &format!("inspect --installed {id}"));
    let access = &sheet["access"];
    let lists =
        |member: &str, name: &str| access[member] == "any" || access[member].as_array().unwrap().contains(&json!(name));
    let mut run = Live::start(m, id, &[]);

    let invocation = run.call("invocation_read", json!({}));
    for member in invocation.as_object().unwrap().keys() {
        let is_the_question =
            ["protocol", "invocationId", "asOf", "language", "task", "subject"].contains(&member.as_str());
        assert!(is_the_question || lists("alwaysShown", member), "{member}");
    }

    let offered: BTreeSet<String> = run.tools().iter().map(|tool| tool["name"].as_str().unwrap().into()).collect();
    for tool in tools {
        let has_a_relay = match tool.as_str() {
            "source_request" => lists("sources", "sec-edgar") || lists("sources", "open-dart"),
            "connection_request" => lists("logins", "alpaca") || lists("logins", "toss"),
            _ => true,
        };
        let answers = run.call(tool, json!({}))["error"]["code"] != "unknown-tool";
        assert_eq!([answers, offered.contains(tool)], [lists("tools", tool) && has_a_relay; 2], "{tool} in {access}");
    }

    for ((member, name, tool, asked), by_another) in probes().into_iter().zip(filed) {
        let answer = run.call(tool, asked);
        assert_eq!(
            answer["error"].is_null(),
            lists(member, name),
            "{name} by {tool} in {access}: {:.500}",
            answer.to_string()
        );
        let copy = run.call("evidence_get", json!({"evidenceId": by_another["evidenceId"]}));
        let may_read = lists("tools", "evidence_get") && lists(member, name);
        // A read of the cache is filed without its provider, so it takes a capability that reaches them all.
        let may_read = may_read && (member != "cacheReads" || access[member] == "any");
        assert_eq!(copy["error"].is_null(), may_read, "Evidence of {name} by {tool} in {access}");
    }

    // What `source_request` fetches is kept for other managers, as what a refresh fetches is.
    let shares = json!({"what": "cache", "lasts": "for-good", "seenBy": "portfolio"});
    assert_eq!(access["writes"].as_array().unwrap().contains(&shares), lists("tools", "source_request"), "{access}");

    run.call("files_write", json!({"path": "note", "content": "x"}));
    assert_eq!(run.finish(m)["enforced"]["access"], sheet["accessHash"]);
    let instance = ask(m, &format!("configure {id}"))["instance"]["id"].as_str().unwrap().to_owned();
    let lasts = json!({"what": "own-folder", "lasts": "until-removed", "seenBy": "itself"});
    let is_listed = lists("tools", "files_write") && access["writes"].as_array().unwrap().contains(&lasts);
    assert_eq!(m.state().join(format!("instances/{instance}/files/note")).exists(), is_listed, "{access}");
}

#[test]
fn market_read_never_falls_back_on_a_login_that_it_does_not_name() {
    with_vendors(|m, vendors| {
        m.package("narrow")
            .set("capabilities", json!([{"kind": "market:read", "connectors": ["alpaca"]}]))
            .install(&[]);
        let before = vendors.all().len();
        let mut run = Live::start(m, "narrow", &[]);
        assert_eq!(run.data("market_quote", json!({"asset": acme()}))["selection"]["sourceId"], "alpaca");
        run.refused(
            "market_quote",
            json!({"asset": {"class": "equity", "symbol": "005930", "market": "XKRX"}}),
            "price-unavailable",
        );
        run.refused("market_fx_rate", json!({"base": "USD", "quote": "KRW"}), "price-unavailable");
        let hash = run.finish(m)["enforced"]["access"].take();
        assert!(vendors.all()[before..].iter().all(|asked| asked.header("host") == crate::data_support::ALPACA));

        ask(m, "configure narrow --wakes-per-day 1");
        assert_ne!(ask(m, "inspect --installed narrow")["accessHash"], hash);
    });
}

#[test]
fn try_and_conformance_name_what_they_serve_and_a_catalogue_package_gets_none_unasked() {
    with_vendors(|m, vendors| {
        let capabilities = json!([{"kind": "source:passthrough", "sources": ["sec-edgar"]}, {"kind": "market:read", "connectors": ["toss"]}]);
        let package = m.package("asker").set("capabilities", capabilities).write();
        let ask = r#"aumos-supervisor call source_request '{"source": "sec-edgar", "path": "/files/company_tickers.json"}'; true"#;
        let named = "served your data source sec-edgar, and your broker login toss";
        let is_served = |command: &[&str], said: &str| {
            let before = vendors.all().len();
            m.supervisor(command).args(["--", "sh", "-c", ask]).run().says(said);
            vendors.all().len() > before
        };
        assert!(is_served(&["try", "packages/asker"], &format!("It is {named}")));
        assert!(is_served(&["conformance", "packages/asker"], &format!("It is {named}")));

        let mut catalogue = Catalogue::new(m, "catalogue");
        catalogue.publish(&package);
        m.supervisor(["catalogue", "add", "catalogue"]).ok();
        assert!(!is_served(&["conformance", "asker"], &format!("It is not {named}")));
        assert!(is_served(&["conformance", "asker", "--yes"], &format!("It is {named}")));

        catalogue.withdraw(json!([{"id": "asker", "reason": "Harmful."}]));
        m.supervisor(["catalogue", "refresh"]).ok();
        for command in ["try", "conformance"] {
            assert!(!is_served(&[command, "catalogue/managers/asker"], "has been withdrawn"));
        }
    });
}
