//! The journal: verified by us and without us, shared by many processes, and safe on a full disk.

mod book_support;

use std::process::Command;

use aumos_tests::{Finished, Run, machine, paths};
use book_support::{HOSTILE, ask, buy, journal, judge, open_book};
use serde_json::json;

/// The verifier that the manual prints, which shares no code with the product.
fn printed_verifier() -> String {
    let page = std::fs::read_to_string(paths::repository().join("docs/journal.md")).unwrap();
    page.split("```js\n").nth(1).unwrap().split("```").next().unwrap().into()
}

#[test]
fn an_export_is_verified_by_independent_code_and_an_edit_shows_to_both() {
    machine(|m| {
        open_book(m, true, "reference");
        let mut proposal = buy("BBB", 0.1 + 0.2);
        proposal["rationale"]["conclusion"] = format!("{HOSTILE} 한글 😀 \u{7f}\u{2028}").into();
        proposal["confidence"] = json!(1e-7);
        proposal["forecast"] =
            json!({"horizonDays": 9_007_199_254_740_991_u64, "expectedReturnRange": [-0.0, 1.5e300]});
        judge(m, "manager", proposal);
        m.write("verify.mjs", printed_verifier());
        let independently =
            || m.sh(&format!("aumos-supervisor journal export | {} verify.mjs", paths::node(22).display())).run();
        let head = ask(m, "journal verify")["head"]["hash"].as_str().unwrap().to_owned();
        independently().exits(0).says(&head);
        judge(m, "manager", buy("BBB", 0.2));
        m.supervisor(["journal", "verify", "--expect-head", &head]).ok();

        let sealed =
            journal(m).into_iter().find(|entry| entry["kind"] == "judgement").unwrap()["seq"].as_i64().unwrap();
        let database = rusqlite::Connection::open(m.state().join("fund.db")).unwrap();
        database.execute("UPDATE journal SET entry = replace(entry, 'BBB', 'CCC') WHERE seq = ?", [sealed]).unwrap();
        let found = m.supervisor(["journal", "verify", "--json"]).exits(1).says(&format!("entry {sealed} was changed"));
        assert_eq!(found.json()["fault"], json!({"code": "entry-changed", "seq": sealed}));
        independently().exits(1).says(&format!("entry {sealed} is bad"));
        m.supervisor(["orders", "list", "--all"]).exits(1).says("the journal is damaged");

        database.execute("DELETE FROM journal WHERE seq >= ?", [sealed]).unwrap();
        m.supervisor(["journal", "verify"]).exits(1).says("rolled back or cut short");
        m.supervisor(["journal", "verify", "--expect-head", &head]).exits(1).says("cut short or rewritten");
    });
}

#[test]
fn many_processes_make_and_share_one_fund_without_a_busy_error() {
    machine(|m| {
        let writes = |writer| {
            format!("for n in 1 2 3 4 5; do aumos-supervisor portfolio mandate --objective {writer}-$n || exit; done")
        };
        let writers: Vec<_> = (0..24).map(|writer| m.sh(&writes(writer)).start()).collect();
        writers.into_iter().for_each(|writer| drop(Finished::of(writer).exits(0)));
        assert_eq!(ask(m, "portfolio mandate")["version"], 1 + 24 * 5);
        assert_eq!(ask(m, "journal verify")["head"]["seq"], 2 + 24 * 5);
    });
}

#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    machine(|m| {
        let state = m.make_folder(".aumos");
        let options = format!("size=1m,mode=700,uid={}", m.operator_account().uid);
        Command::new("mount").args(["-t", "tmpfs", "-o", &options, "tmpfs"]).arg(&state).ok();
        ask(m, "portfolio mandate --cash-floor 5%");
        m.sh("cat /dev/zero > .aumos/filler").exits(1);
        m.supervisor(["portfolio", "mandate", "--cash-floor", "9%"]).exits(1).says("is full").says("free some space");
        m.sh("rm .aumos/filler").ok();
        assert_eq!(ask(m, "portfolio mandate")["constraints"]["cashFloor"], 0.05);
        assert_eq!(ask(m, "journal verify")["ok"], true);
    });
}
