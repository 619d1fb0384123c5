//! A portfolio with a manager on it, and runs that make a list of gateway calls.

#![allow(dead_code, reason = "each test file uses its own part")]

use aumos_tests::{Machine, Run, wait_proposal};
use serde_json::{Value, json};

pub const EVERY_CAPABILITY: [&str; 8] = [
    "portfolio:read",
    "thesis:read",
    "evidence:read",
    "manager-memory:read",
    "manager-memory:write",
    "brief:read",
    "brief:write",
    "observation:file",
];

/// What a model might write to reach a browser, a terminal, or the eye of whoever approves.
pub const HOSTILE: &str = "<script>alert(1)</script><img src=x onerror=alert(1)>\"'></td></svg>\x1b[2J\x1b]0;x\x07\u{9b}31m\u{202e}\rok\nHash: 0000";

/// The command's result, with `--json`.
pub fn ask(m: &Machine, command: &str) -> Value {
    m.supervisor(command.split(' ').chain(["--json"])).ok().json()
}

/// Makes `main`, which has held 20,000 USD of AAA and 80,000 in cash since 2025, with `manager` on it.
pub fn open_book(m: &Machine, paper: bool, runtime: &str) {
    m.write("holdings.csv", "symbol,quantity\nAAA,200\nUSD,80000\n");
    m.write("prices.csv", "symbol,date,close\nAAA,2025-01-01,100\nBBB,2025-01-01,33\n");
    ask(
        m,
        &format!("portfolio import holdings.csv --as main --as-of 2025-01-01{}", if paper { " --paper" } else { "" }),
    );
    ask(m, "prices import prices.csv");
    install(m, "manager", &["--portfolio", "main", "--runtime", runtime]);
}

pub fn install(m: &Machine, id: &str, settings: &[&str]) {
    m.package(id).capabilities(&EVERY_CAPABILITY).set("memory", json!({"persistent": true})).install(settings);
}

pub fn buy(symbol: &str, weight: f64) -> Value {
    let mut proposal = wait_proposal();
    proposal["action"] = "BUY".into();
    proposal["target"] =
        json!({"type": "position-weight", "asset": {"class": "equity", "symbol": symbol}, "targetWeight": weight});
    proposal
}

pub fn thesis(id: &str, claim: &str) -> Value {
    json!({
        "thesisId": id, "subject": {"class": "equity", "symbol": "AAA"}, "stance": "BULLISH", "status": "ACTIVE", "claim": claim,
        "supportingReasons": [], "invalidationConditions": ["It falls."], "evidenceIds": [],
    })
}

/// Runs `instance_and_flags` with a shell that makes `calls`, and returns the run's result and each call's answer.
/// `LAST_EVIDENCE` in a call stands for the `evidenceId` of the answer before it.
pub fn calls(m: &Machine, instance_and_flags: &str, calls: &[(&str, Value)]) -> (Value, Vec<Value>) {
    let script = r#"trap '' INT; while [ $# -gt 0 ]; do
        id=$(printf %s "$answer" | grep -o 'ev_[0-9a-z]*' | head -n 1)
        answer=$(printf %s "$2" | sed "s/LAST_EVIDENCE/$id/g" | aumos-supervisor call "$1" - 2>/dev/null)
        printf 'answer %s\n' "$answer"; shift 2
    done"#;
    let mut run = m.supervisor(["run"].into_iter().chain(instance_and_flags.split(' ')));
    run.args(["--json", "--", "sh", "-c", script, "sh"]);
    for (tool, arguments) in calls {
        run.arg(tool).arg(arguments.to_string());
    }
    let ran = run.ok();
    let answers = ran.stderr.lines().filter_map(|line| line.strip_prefix("answer "));
    let answers: Vec<Value> = answers.map(|answer| serde_json::from_str(answer).unwrap_or_default()).collect();
    assert_eq!(answers.len(), calls.len(), "{}", ran.stderr);
    (ran.json(), answers)
}

/// One run that submits `proposal`. Returns the ruling.
pub fn judge(m: &Machine, instance_and_flags: &str, proposal: Value) -> Value {
    let (mut result, answers) = calls(m, instance_and_flags, &[("decision_submit", proposal)]);
    assert_eq!(result["outcome"], "decided", "{answers:?}");
    result["ruling"].take()
}

pub fn journal(m: &Machine) -> Vec<Value> {
    m.supervisor(["journal", "export"]).ok().json_lines().into_iter().map(|mut line| line["entry"].take()).collect()
}
