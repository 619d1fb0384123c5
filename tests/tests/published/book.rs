//! The members of the book and of the history that published managers read.

use aumos_tests::{Machine, Run, machine, paths, wait_proposal};
use serde_json::{Value, json};

use crate::book_support::{ask, buy, calls, install, judge, open_book, thesis};

fn shown(m: &Machine, instance_and_flags: &str) -> Value {
    calls(m, instance_and_flags, &[("invocation_read", json!({}))]).1.remove(0)
}

fn origins(book: &Value) -> Value {
    let row = |position: &Value| json!([position["asset"]["symbol"], position["origin"]["decisionId"]]);
    book["positions"].as_array().unwrap().iter().map(row).collect()
}

fn watching(symbol: &str) -> Value {
    let asset = json!({"class": "equity", "symbol": symbol});
    let trigger = json!({"kind": "price-below", "asset": asset, "price": {"currency": "USD", "minorUnits": 100}});
    let mut proposal = wait_proposal();
    proposal["action"] = "WATCH".into();
    proposal["watches"] = json!([{"intent": "Buy the dip.", "trigger": trigger}]);
    proposal
}

#[test]
fn a_positions_origin_is_the_earliest_judgement_that_names_its_asset() {
    machine(|m| {
        open_book(m, true, "reference");
        install(m, "other", &["--portfolio", "main", "--runtime", "reference"]);
        let mut of_a_thesis = wait_proposal();
        of_a_thesis["thesisUpdates"] = json!([thesis("moat", "It lasts.")]);

        judge(m, "manager --replay --as-of 2025-02-01", of_a_thesis.clone());
        assert_eq!(origins(&shown(m, "manager")["portfolio"]), json!([["AAA", null]]));

        // One holding was inherited, and the other was watched before it was bought.
        let first = judge(m, "other", of_a_thesis.clone())["decisionId"].take();
        let watch = judge(m, "manager", watching("BBB"))["decisionId"].take();
        judge(m, "other", of_a_thesis);
        let order = judge(m, "manager", buy("BBB", 0.1))["decisionId"].take();
        let hash = ask(m, &format!("orders show {}", order.as_str().unwrap()))["hash"].take();
        ask(m, &format!("orders approve {} --approver Kim --hash {}", order.as_str().unwrap(), hash.as_str().unwrap()));

        assert_eq!(origins(&shown(m, "manager")["portfolio"]), json!([["AAA", first], ["BBB", watch]]));
        assert_eq!(origins(&shown(m, "manager --replay --as-of 2025-03-01")["portfolio"]), json!([["AAA", null]]));
        m.supervisor(["journal", "verify"]).ok();
    });
}

#[test]
fn judgements_that_a_release_sealed_are_origins_too() {
    machine(|m| {
        m.sh(&format!("tar -xpzf {}/tests/released/0.1.0/home.tar.gz", paths::CHECKOUT)).ok();
        let book = ask(m, "portfolio show paper");

        // It bought BBB, and opened a thesis on AAA, which was held already.
        let first = "dec_01kjqh0fqcbv3s4a5xgcaxj22b";
        assert_eq!(origins(&book), json!([["AAA", first], ["BBB", first]]));
    });
}

#[test]
fn a_plan_that_has_ended_keeps_its_intent_and_its_trigger() {
    machine(|m| {
        open_book(m, true, "reference");
        let plan = judge(m, "manager", watching("BBB"))["plans"][0]["planId"].take();
        judge(m, "manager", watching("BBB"));

        let trigger = watching("BBB")["watches"][0]["trigger"].take();
        let armed = json!([{"planId": plan, "fate": "replaced", "intent": "Buy the dip.", "trigger": trigger}]);
        let mut invocation = shown(m, "manager");
        assert_eq!(invocation["history"]["recentDecisions"][1]["armed"], armed);

        // A host's own reach the manager too.
        invocation["history"]["recentDecisions"][1]["armed"][0]["note"] = "The host's.".into();
        m.write("invocation.json", invocation.to_string());
        assert_eq!(shown(m, "manager --invocation invocation.json")["history"], invocation["history"]);
    });
}

#[test]
fn each_balance_is_also_a_plain_number_of_whole_units() {
    machine(|m| {
        m.write("holdings.csv", "symbol,quantity\nUSD,1234.56\nKRW,2500000\n");
        ask(m, "portfolio import holdings.csv --as main --base-currency USD");
        install(m, "manager", &["--portfolio", "main", "--runtime", "reference"]);
        let balances = |flags: &str| {
            let asked = ["invocation_read", "portfolio_read", "portfolio_get"].map(|tool| (tool, json!({})));
            let (_, answers) = calls(m, &format!("manager{flags}"), &asked);
            let books = [&answers[0]["portfolio"], &answers[1]["data"], &answers[2]["data"]["snapshot"]];
            assert!(books.iter().all(|book| book == &books[0]));
            books[0]["cashByCurrency"].clone()
        };

        let expected = json!([
            {"currency": "KRW", "amount": {"currency": "KRW", "minorUnits": 2_500_000}, "value": 2_500_000},
            {"currency": "USD", "amount": {"currency": "USD", "minorUnits": 123_456}, "value": 1234.56},
        ]);
        assert_eq!(balances(""), expected);

        // A host need not work it out.
        let example = std::fs::read(paths::repository().join("examples/hosts/invocation.json")).unwrap();
        let mut invocation: Value = serde_json::from_slice(&example).unwrap();
        invocation["portfolio"]["cashByCurrency"] = json!([{"currency": "USD", "amount": expected[1]["amount"]}]);
        m.write("invocation.json", invocation.to_string());
        assert_eq!(balances(" --invocation invocation.json"), json!([expected[1]]));
    });
}
