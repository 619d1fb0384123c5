//! Managers on one portfolio cannot reach into one another's secrets, theses or Evidence.

use aumos_tests::{Machine, Run, machine, wait_proposal};
use serde_json::json;

use crate::book_support::{ask, buy, calls, install, judge, open_book, thesis};

const ON_MAIN: [&str; 4] = ["--portfolio", "main", "--runtime", "reference"];

/// Installs `keyed`, whose credentials are a common word and the book's total.
fn keyed(m: &Machine) {
    let package = m.package("keyed").capabilities(&crate::book_support::EVERY_CAPABILITY);
    package.set("credentials", json!([{"name": "word"}, {"name": "number"}])).install(&ON_MAIN);
    m.supervisor(["credential", "set", "keyed", "word"]).feed("growth").exits(0);
    m.supervisor(["credential", "set", "keyed", "number"]).feed("100000").exits(0);
}

fn concluding(conclusion: &str) -> serde_json::Value {
    let mut proposal = wait_proposal();
    proposal["rationale"]["conclusion"] = conclusion.into();
    proposal
}

#[test]
fn another_packages_credentials_change_nothing_that_a_manager_reads_writes_or_seals() {
    machine(|m| {
        open_book(m, true, "reference");
        keyed(m);
        let content = r#"{"style": "growth", "cash": 100000}"#;
        let script = [
            ("portfolio_read", json!({})),
            ("files_write", json!({"path": "growth.json", "content": content})),
            ("files_read", json!({"path": "growth.json"})),
            ("decision_submit", concluding("Hold growth above 100000.")),
        ];
        let (result, answers) = calls(m, "manager", &script);
        assert_eq!(answers[0]["data"]["totalValue"]["minorUnits"], 10_000_000);
        assert_eq!(answers[2]["data"]["content"], content);
        assert_eq!(result["proposal"]["rationale"]["conclusion"], "Hold growth above 100000.");
        m.sh("grep -rlF '[masked]' .aumos/runs").exits(1);
    });
}

#[test]
fn a_runs_own_secret_is_refused_in_a_write_or_a_proposal_and_never_masked_in_the_book() {
    machine(|m| {
        open_book(m, true, "reference");
        keyed(m);
        calls(m, "manager", &[("brief_write", json!({"key": "style", "title": "Style", "body": "Prefer growth."}))]);

        let mut run = crate::gateway_support::Live::start(m, "keyed", &[]);
        assert_eq!(run.data("portfolio_read", json!({}))["totalValue"]["minorUnits"], 10_000_000);
        assert_eq!(run.data("brief_read", json!({}))["briefs"][0]["body"], "Prefer growth.");
        run.refused("files_write", json!({"path": "a", "content": "growth"}), "holds-secret");
        run.refused("memory_write", json!({"key": "a", "value": {"cash": [100_000]}}), "holds-secret");
        assert_eq!(run.data("files_list", json!({}))["entries"], json!([]));
        let said = run.refused("decision_submit", concluding("Buy growth."), "invalid-proposal");
        assert!(said.contains("rationale.conclusion") && !said.contains("growth"), "{said}");
        assert!(!json!(run.audit()).to_string().contains("growth"));

        assert_eq!(run.call("decision_submit", concluding("Wait."))["accepted"], true);
        assert_eq!(run.finish(m)["proposal"]["rationale"]["conclusion"], "Wait.");
    });
}

#[test]
fn a_thesis_is_revised_by_its_owner_and_anothers_revision_is_a_note() {
    machine(|m| {
        open_book(m, true, "reference");
        install(m, "rival", &ON_MAIN);
        let revising = |status: &str| {
            let mut proposal = wait_proposal();
            proposal["thesisUpdates"] = json!([thesis("moat", "It lasts.")]);
            proposal["thesisUpdates"][0]["status"] = status.into();
            proposal
        };
        let standing =
            || calls(m, "rival", &[("thesis_get", json!({"thesisId": "moat"}))]).1[0]["data"]["status"].take();

        judge(m, "manager", revising("ACTIVE"));
        let ruling = judge(m, "rival", revising("INVALIDATED"));
        assert_eq!([&ruling["notes"][0]["code"], &standing()], ["thesis-not-owned", "ACTIVE"]);
        judge(m, "manager", revising("INVALIDATED"));
        assert_eq!(standing(), "INVALIDATED");
    });
}

#[test]
fn evidence_is_readable_only_with_the_capability_that_produced_it() {
    machine(|m| {
        open_book(m, true, "reference");
        let write = ("brief_write", json!({"key": "plan", "title": "Plan", "body": "Sell it all."}));
        let (_, filed) = calls(
            m,
            "manager",
            &[write, ("brief_read", json!({})), ("thesis_list", json!({})), ("thesis_list", json!({}))],
        );
        let get = ("evidence_get", json!({"evidenceId": filed[1]["evidenceId"]}));
        let looks = [get, ("evidence_search", json!({"limit": 1})), ("evidence_search", json!({"kind": "look-up"}))];

        m.package("reader").capabilities(&["evidence:read", "brief:read"]).install(&ON_MAIN);
        let (_, allowed) = calls(m, "reader", &looks);
        assert!(allowed[0]["data"]["content"].as_str().unwrap().contains("Sell it all."));
        assert_eq!(allowed[1]["data"]["evidence"][0]["kind"], "brief");

        // What it looked up before is closed to it too, once it has lost the capability.
        m.package("reader").set("version", json!("1.0.1")).capabilities(&["evidence:read"]).write();
        ask(m, "upgrade reader --yes");
        let (_, denied) = calls(m, "reader", &looks);
        assert_eq!([&denied[0]["error"]["code"], &denied[1]["data"]["evidence"]], [&json!("not-found"), &json!([])]);
        let (_, copy) = calls(m, "reader", &[("evidence_get", json!({"evidenceId": allowed[0]["evidenceId"]}))]);
        assert_eq!(copy[0]["error"]["code"], "not-found");
    });
}

#[test]
fn an_order_outside_what_the_manager_declared_is_flagged_at_approval() {
    machine(|m| {
        open_book(m, true, "reference");
        m.write("more.csv", "symbol,date,close,class\nBTC,2025-01-01,50000,crypto\n");
        ask(m, "prices import more.csv");
        let is_flagged = |proposal| {
            let id = judge(m, "manager", proposal)["decisionId"].as_str().unwrap().to_owned();
            ask(m, &format!("orders show {id}")).to_string().contains("outside-declared")
        };
        let mut coin = buy("BTC", 0.1);
        coin["target"]["asset"]["class"] = "crypto".into();
        let mut abroad = buy("BBB", 0.1);
        abroad["target"]["asset"]["market"] = "XTSE".into();
        abroad["target"]["asset"]["currency"] = "USD".into();
        assert_eq!([is_flagged(buy("BBB", 0.1)), is_flagged(coin), is_flagged(abroad)], [false, true, true]);
    });
}
