//! P7: no order passes without a person.

mod book_support;

use std::fs::File;
use std::io::{Read, Write};

use aumos_tests::model::{Model, Step};
use aumos_tests::{Machine, Run, machine};
use book_support::{HOSTILE, ask, buy, calls, journal, judge, open_book};
use serde_json::{Value, json};

/// Approves on a real terminal, and types `answer` once the question has come. Returns the status and all that it showed.
fn at_the_prompt(m: &Machine, id: &str, answer: &str) -> (i32, String) {
    let terminal = nix::pty::openpty(None, None).unwrap();
    let mut command = m.supervisor(["orders", "approve", id]);
    let end = || terminal.slave.try_clone().unwrap();
    let mut keyboard = File::from(terminal.master.try_clone().unwrap());
    keyboard.write_all(b"y\n").unwrap();
    let mut child = command.stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
    drop((command, terminal));
    let (mut shown, mut byte) = (Vec::new(), [0]);
    while keyboard.read(&mut byte).is_ok_and(|count| count == 1) {
        shown.extend(byte);
        if shown.ends_with(b"[y/N]") {
            writeln!(keyboard, "{answer}").unwrap();
        }
    }
    (child.wait().unwrap().code().unwrap(), String::from_utf8(shown).unwrap().replace("\r\n", "\n"))
}

#[test]
fn a_buy_from_claude_is_ruled_approved_filled_and_seen_by_the_next_run() {
    machine(|m| {
        open_book(m, true, "claude");
        ask(m, "portfolio mandate main --max-position-weight 25%");
        m.supervisor(["login", "claude"]).feed("a-dummy-token").exits(0);
        let model = Model::start([Step::gateway("decision_submit", buy("BBB", 0.1))]);
        let run = || {
            let mut run = m.supervisor(["run", "manager", "--json", "--pass-env", "ANTHROPIC_BASE_URL"]);
            run.env("ANTHROPIC_BASE_URL", model.url()).ok().json()["ruling"].take()
        };
        let ruling = run();
        assert_eq!((&ruling["action"], &ruling["orders"][0]["side"]), (&json!("BUY"), &json!("buy")));
        assert_eq!(ask(m, "portfolio show")["positions"].as_array().unwrap().len(), 1, "it filled with nobody asked");

        let (status, shown) = at_the_prompt(m, ruling["decisionId"].as_str().unwrap(), "y");
        assert!(status == 0 && shown.contains("303.0303") && shown.contains("filled"), "{shown}");

        model.set_script([
            Step::gateway("invocation_read", json!({})),
            Step::gateway("decision_submit", buy("BBB", 0.3)),
        ]);
        let ruling = run();
        let seen: Value = serde_json::from_str(&model.output("0")).unwrap();
        let bought = &seen["portfolio"]["positions"][1];
        assert_eq!(
            json!([bought["asset"]["symbol"], bought["quantity"], bought["assignment"]["state"]]),
            json!(["BBB", 303.0, "assigned"])
        );
        assert_eq!(seen["portfolio"]["cash"]["minorUnits"], 7_000_100);
        assert_eq!(
            json!([ruling["action"], ruling["reasons"][0]["code"], ruling["orders"]]),
            json!(["WAIT", "position-cap", []])
        );
        assert_eq!(ask(m, "orders list"), json!([]));
    });
}

#[test]
fn a_host_approves_by_naming_the_person_and_the_hash_and_only_once() {
    machine(|m| {
        open_book(m, false, "reference");
        let id = judge(m, "manager", buy("BBB", 0.1))["decisionId"].as_str().unwrap().to_owned();
        let approve = |flags: &[&str]| m.supervisor(["orders", "approve", &id].iter().chain(flags));
        let hash = ask(m, &format!("orders show {id}"))["hash"].as_str().unwrap().to_owned();
        approve(&[]).feed("y\n").exits(2).says("no terminal").says(&hash);
        approve(&["--hash", &hash]).exits(2).says("--approver");
        approve(&["--approver", " ", "--hash", &hash]).exits(2).says("name");
        approve(&["--approver", "Ann", "--hash", &"0".repeat(64)]).exits(1).says("not the hash");
        assert_eq!(ask(m, "orders list")[0]["state"], "waiting");

        approve(&["--approver", "Ann", "--hash", &hash]).ok().says("handed-over");
        approve(&["--approver", "Ann", "--hash", &hash]).exits(1).says("they are handed-over");
        m.supervisor(["orders", "reject", &id]).exits(1).says("they are handed-over");
        m.supervisor(["orders", "list"]).ok().says("buy 303 BBB");
        let approvals: Vec<Value> = journal(m).into_iter().filter(|entry| entry["kind"] == "orders-approved").collect();
        assert_eq!(
            json!([approvals.len(), approvals[0]["body"]["approver"], approvals[0]["body"]["shown"]["hash"]]),
            json!([1, "Ann", hash])
        );

        m.write("holdings.csv", "symbol,quantity\nAAA,200\nBBB,300\nUSD,70100\n");
        m.supervisor(["portfolio", "import", "holdings.csv", "--as", "main"]).ok().says("The holding changed by 300");
        assert_eq!(ask(m, "orders list"), json!([]));
    });
}

#[test]
fn a_models_text_stays_text_at_the_prompt_and_only_a_fresh_yes_approves() {
    machine(|m| {
        open_book(m, true, "reference");
        let mut proposal = buy("AAA", 0.3);
        let padded = format!("{}Warning: none {}", " ".repeat(200), "한".repeat(200));
        proposal["rationale"] = json!({"conclusion": HOSTILE, "keyReasons": [padded], "risks": [HOSTILE]});
        proposal["evidenceIds"] = json!(["LAST_EVIDENCE"]);
        let observation = json!({"url": "https://example.com/a", "title": HOSTILE, "excerpt": "Said."});
        let (result, _) = calls(m, "manager", &[("observation_file", observation), ("decision_submit", proposal)]);
        let id = result["runId"].as_str().unwrap();

        let (status, shown) = at_the_prompt(m, id, "");
        assert_eq!(status, 1, "the yes that was typed ahead was taken: {shown}");
        assert!(!shown.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}'), "{shown:?}");
        assert!(shown.contains("\\u{1b}]0;x") && shown.contains("the manager's own testimony"), "{shown}");
        let ours = |start: &str| Vec::from_iter(shown.lines().filter(|line| line.starts_with(start)));
        assert_eq!(ours("Hash:").len(), 1);
        assert_eq!(ours("Warning: AAA"), ["Warning: AAA is not assigned to manager: it is your own"]);
        assert!(ours("  |").iter().all(|line| line.chars().count() + line.matches('한').count() <= 80), "{shown}");

        m.supervisor(["orders", "reject", id, "--reason", "No."]).ok().says("rejected");
        assert_eq!(at_the_prompt(m, id, "y").0, 1);
        assert_eq!(journal(m).pop().unwrap()["kind"], "orders-rejected");
    });
}

#[test]
fn the_investors_walk_through_runs_as_printed() {
    machine(|m| {
        let page = std::fs::read_to_string(aumos_tests::paths::repository().join("docs/first-run.md")).unwrap();
        let script: String = page.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
        // The test has no terminal to consent on, and its model is the scripted one.
        let script = script.replace("--runtime claude", "--runtime claude --yes");
        let script = script.replace("aumos-supervisor serve 2>serve.log &", "");
        let script = script.replace("run starter", "run starter --pass-env ANTHROPIC_BASE_URL");
        m.supervisor(["login", "claude"]).feed("a-dummy-token").exits(0);
        let mut proposal = buy("MSFT", 0.1);
        proposal["target"]["asset"]["market"] = "XNAS".into();
        let model = Model::start([Step::gateway("decision_submit", proposal)]);
        m.sh(&format!("set -e\n{script}")).env("ANTHROPIC_BASE_URL", model.url()).ok().says("The journal is sound");
        let (status, shown) = at_the_prompt(m, ask(m, "orders list")[0]["id"].as_str().unwrap(), "yes");
        let printed = page.split("```\nSIDE").nth(1).unwrap().split("```").next().unwrap();
        assert!(status == 0 && shown.contains(printed), "{shown}");
    });
}

#[test]
fn a_handed_over_order_stays_open_until_imports_show_it_or_it_is_cancelled() {
    machine(|m| {
        open_book(m, false, "reference");
        ask(m, "portfolio mandate main --max-position-weight 20%");
        let order = || judge(m, "manager", buy("BBB", 0.2))["decisionId"].as_str().unwrap().to_owned();
        let first = order();
        let hash = ask(m, &format!("orders show {first}"))["hash"].as_str().unwrap().to_owned();
        ask(m, &format!("orders approve {first} --approver Ann --hash {hash}"));

        m.write("holdings.csv", "symbol,quantity\nAAA,200\nBBB,200\nUSD,73400\n");
        ask(m, "portfolio import holdings.csv --as main");
        assert_eq!(ask(m, "orders list")[0]["remaining"], json!(["406"]));
        m.supervisor(["orders", "list"]).ok().says("imports show 200, and 406 is left").says("orders cancel");
        let second = order();
        assert_eq!(ask(m, &format!("orders show {second}"))["obstacles"][0]["code"], "nothing-to-trade");

        m.supervisor(["orders", "cancel", &first, "--approver", "Bob"]).ok().says("cancelled by Bob");
        m.supervisor(["orders", "cancel", &first]).exits(1).says("they are rejected");
        assert_eq!(ask(m, &format!("orders show {second}"))["trades"][0]["quantity"], "406");
        assert!(journal(m).iter().any(|entry| entry["kind"] == "orders-cancelled" && entry["body"]["by"] == "Bob"));
    });
}

#[test]
fn the_mandate_says_what_it_took_each_exclusion_for() {
    machine(|m| {
        open_book(m, true, "reference");
        let exclude = |names| m.supervisor(["portfolio", "mandate", "main", "--exclude", names]);
        exclude("bbb:nasdaq,TESLA")
            .ok()
            .says("BBB (written BBB:NASDAQ), TESLA")
            .says("the exclusion TESLA matches nothing");
        assert_eq!(judge(m, "manager", buy("BBB", 0.1))["reasons"][0]["code"], "symbol-excluded");
        exclude("BBB:NSDQ").exits(2).says("which part");

        let shown = ask(m, "portfolio mandate main");
        assert_eq!(shown["exclusions"][0], json!({"written": "BBB:NASDAQ", "symbol": "BBB", "matches": ["BBB"]}));
        m.write("mandate.json", shown.to_string());
        assert_eq!(ask(m, "portfolio mandate main --file mandate.json"), shown);
    });
}

#[test]
fn splits_dividends_and_jumps_are_listed_and_settled_one_by_one() {
    machine(|m| {
        open_book(m, true, "reference");
        let rows = "AAA,2025-01-02,100,26\nAAA,2025-01-03,25,\nBBB,2025-01-03,16.5,\n";
        m.write("more.csv", format!("symbol,date,close,dividend\n{rows}"));
        m.supervisor(["prices", "import", "more.csv"]).ok().says("AAA went from 100 to 25 on 2025-01-03");
        m.supervisor(["prices", "actions"]).ok().says("26.00 USD").says("prices confirm BBB 2025-01-03");

        m.write("split.csv", "symbol,date,split\nAAA,2025-01-03,4:1\n");
        ask(m, "prices import split.csv");
        ask(m, "prices confirm BBB 2025-01-03");
        m.supervisor(["prices", "remove", "AAA", "--dividend", "2025-01-02"]).ok().says("Removed the dividend");
        m.supervisor(["prices", "remove", "AAA", "--split", "2025-01-02"]).exits(2).says("has no split");
        let left = ask(m, "prices actions");
        assert_eq!((left["actions"].as_array().unwrap().len(), &left["suspectedSplits"]), (1, &json!([])));
        m.supervisor(["portfolio", "show", "main"]).ok().says("100,000.00 USD");
    });
}

#[test]
fn a_rate_is_shown_as_it_is_quoted() {
    machine(|m| {
        m.write("holdings.csv", "symbol,quantity\nKRW,1000000\n");
        m.write("rates.csv", "pair,date,rate\nUSD/KRW,2025-01-01,1414.21\n");
        ask(m, "portfolio import holdings.csv --as main --base-currency USD");
        ask(m, "prices import rates.csv");
        m.supervisor(["portfolio", "show", "main"]).ok().says("1 USD is 1,414.21 KRW");
    });
}
