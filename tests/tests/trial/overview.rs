//! What the investor sees of plans, theses and runs, and what a manager hears back.

use crate::book_support::{HOSTILE, ask, buy, install, journal, judge, open_book, thesis};
use aumos_tests::{Machine, Run, machine, wait_proposal};
use serde_json::{Value, json};

fn wait_with(member: &str, value: Value) -> Value {
    let mut proposal = wait_proposal();
    proposal[member] = value;
    proposal
}

/// What `manager` is asked in a new run.
fn next_invocation(m: &Machine) -> Value {
    let run = ask(m, "run manager");
    let file = m.state().join("runs").join(run["runId"].as_str().unwrap()).join("invocation.json");
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

#[test]
fn a_stop_price_is_listed_and_once_cancelled_wakes_nobody() {
    machine(|m| {
        open_book(m, true, "reference");
        m.supervisor(["plans", "list"]).ok().says("No plan stands");
        let stop = |symbol: &str| {
            let trigger = json!({
                "kind": "price-below", "asset": {"class": "equity", "symbol": symbol},
                "price": {"currency": "USD", "minorUnits": 9050},
            });
            json!({"intent": HOSTILE, "trigger": trigger})
        };
        judge(m, "manager --as-of 2025-01-02", wait_with("plans", json!([stop("AAA"), stop("BBB")])));
        let listed = m.supervisor(["plans", "list", "manager"]).ok().says("AAA closes at or below 90.50 USD").stdout;
        assert_eq!((listed.lines().count(), listed.contains('\x1b')), (3, false));

        let plans = ask(m, "plans list");
        let [cancelled, kept] = [0, 1].map(|index| plans[index]["planId"].as_str().unwrap());
        m.supervisor(["plans", "cancel", cancelled]).ok().says("no longer wakes manager");
        m.supervisor(["plans", "cancel", cancelled]).exits(2).says("plans list");
        let entry = journal(m).into_iter().find(|entry| entry["kind"] == "plan-cancelled").unwrap();
        assert_eq!((&entry["body"]["planId"], &entry["body"]["by"]), (&json!(cancelled), &json!("investor")));

        m.write("fall.csv", "symbol,date,close\nAAA,2025-01-06,88\nBBB,2025-01-06,29\n");
        ask(m, "prices import fall.csv");
        let events = next_invocation(m)["events"].take();
        assert_eq!((events.as_array().unwrap().len(), &events[0]["planId"]), (1, &json!(kept)));
        m.supervisor(["journal", "verify"]).ok();
    });
}

#[test]
fn a_thesis_is_listed_and_shown_with_its_revisions_even_after_its_manager_is_gone() {
    machine(|m| {
        open_book(m, true, "reference");
        install(m, "other", &["--runtime", "reference"]);
        for (instance, claim) in [("manager", "It is cheap."), ("manager", HOSTILE), ("other", "Elsewhere.")] {
            judge(m, instance, wait_with("thesisUpdates", json!([thesis("aaa", claim)])));
        }
        ask(m, "remove manager");

        let listed = ask(m, "theses list --portfolio main");
        assert_eq!(json!([listed[0]["instance"], listed[0]["version"], listed[1]]), json!(["manager", 2, null]));
        assert_eq!(m.supervisor(["theses", "list"]).ok().says("Elsewhere.").stdout.lines().count(), 3);

        m.supervisor(["theses", "show", "aaa"]).exits(2).says("default, main").says("--portfolio");
        m.supervisor(["theses", "show", "bbb"]).exits(2).says("theses list");
        let shown = m.supervisor(["theses", "show", "aaa", "--portfolio", "main"]).ok();
        assert!(!shown.says("It falls.").says("It is cheap.").stdout.contains('\x1b'));
    });
}

#[test]
fn runs_are_listed_with_their_actions_also_for_a_removed_instance() {
    machine(|m| {
        open_book(m, true, "reference");
        ask(m, "portfolio mandate main --max-position-weight 30%");
        judge(m, "manager", buy("BBB", 0.1));
        judge(m, "manager", buy("BBB", 0.9));
        m.supervisor(["run", "manager", "--", "true"]).ok();
        ask(m, "remove manager");

        let runs = ask(m, "runs list manager");
        let actions = [0, 1, 2].map(|index| json!([runs[index]["proposedAction"], runs[index]["action"]]));
        assert_eq!(json!(actions), json!([[null, null], ["BUY", "WAIT"], ["BUY", "BUY"]]));
        m.supervisor(["runs", "list", "manager"]).ok().says("WAIT (proposed BUY)");
        m.supervisor(["runs", "list", "nobody"]).exits(2).says("no instance named nobody");

        install(m, "manager", &["--runtime", "reference"]);
        assert_eq!(ask(m, "runs list manager"), json!([]));
        assert_eq!(ask(m, &format!("runs list {}", runs[0]["instanceId"].as_str().unwrap())), runs);
    });
}

#[test]
fn a_rejections_reason_reaches_the_managers_next_invocation() {
    machine(|m| {
        open_book(m, true, "reference");
        let ruling = judge(m, "manager", buy("BBB", 0.1));
        let id = ruling["decisionId"].as_str().unwrap();
        m.supervisor(["orders", "reject", id, "--reason", "No tobacco, please."]).ok();

        let past = next_invocation(m)["history"]["recentDecisions"][0].take();
        assert_eq!(json!([past["ordersState"], past["ordersReason"]]), json!(["rejected", "No tobacco, please."]));
    });
}
