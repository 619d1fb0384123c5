//! What these tests share.

use std::process::Command;

use aumos_tests::model::vendor::AUTHORITY;
use aumos_tests::model::{INPUT_TOKENS, Model, OUTPUT_TOKENS, Step};
use aumos_tests::{Machine, Run, wait_proposal, wait_until};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::run_support::MANAGER;

/// What each answer counts for against a budget.
pub const ANSWER: u64 = INPUT_TOKENS + OUTPUT_TOKENS;
const HOLD: &str = "sleep 1000";

/// `ask PATH [CURL ARGUMENTS...]` in a run on codex with a key: a request of the shell's own, on the run's token.
pub const ASK: &str = r#"#!/bin/sh
token=$(sed 's/.*"OPENAI_API_KEY":"\([^"]*\)".*/\1/' "$CODEX_HOME/auth.json")
origin=${OPENAI_BASE_URL:-https://api.openai.com/v1}
path=$1
shift
exec curl -sSN --cacert "$CODEX_CA_CERTIFICATE" -H "authorization: Bearer ${TOKEN:-$token}" -w ' [%{http_code}]\n' \
  "${origin%/v1}$path" "$@"
"#;

pub fn key(vendor: &str) -> &'static str {
    if vendor == "claude" { "sk-ant-api03-canary-key" } else { "sk-proj-canary-key" }
}

/// Installs the manager on `vendor`, with a key given to `login`.
pub fn install_with_key(m: &Machine, vendor: &str, settings: &[&str]) {
    m.package(MANAGER).executable("bin/ask", ASK).install(&[&["--runtime", vendor], settings].concat());
    m.supervisor(["login", vendor]).feed(key(vendor)).exits(0);
}

pub fn configure(m: &Machine, settings: &[&str]) {
    m.supervisor(["configure", MANAGER]).args(settings).ok();
}

/// The supervisor, at a site whose CLIs trust the stand-in.
pub fn supervisor(m: &Machine, words: &[&str]) -> Command {
    let mut command = m.supervisor(words);
    command.env("NODE_EXTRA_CA_CERTS", AUTHORITY);
    command
}

pub fn run(m: &Machine, instance: &str) -> Command {
    supervisor(m, &["run", instance, "--json"])
}

pub fn decide() -> Step {
    Step::gateway("decision_submit", wait_proposal())
}

/// A step that lasts until [`release`].
pub fn hold() -> Step {
    Step::shell(HOLD)
}

/// Waits until this many runs are at a [`hold`], and returns its processes.
pub fn await_held(m: &Machine, count: usize) -> Vec<u32> {
    let held = || Vec::from_iter(m.run_processes().into_iter().filter(|it| it.command == HOLD).map(|it| it.pid));
    wait_until("the runs are held", || held().len() >= count);
    held()
}

pub fn release(m: &Machine, held: Vec<u32>) {
    held.into_iter().for_each(|pid| m.signal(pid, Signal::SIGKILL));
}

pub fn tokens(usage: &Value) -> u64 {
    usage["inputTokens"].as_u64().unwrap() + usage["outputTokens"].as_u64().unwrap()
}

/// What the vendor would bill for.
pub fn answered(model: &Model) -> u64 {
    model.questions().len() as u64 * ANSWER
}

pub fn needs_you(m: &Machine, code: &str) -> Option<String> {
    let status = m.supervisor(["status", "--json"]).ok().json();
    status["attention"].as_array()?.iter().find(|item| item["code"] == code)?["message"].as_str().map(String::from)
}

/// The arguments of `ask` for a question to `model`, with the members of `more`.
pub fn question(model: &str, mut more: Value) -> String {
    more["model"] = model.into();
    more["stream"] = json!(true);
    format!("/v1/responses -d '{more}'")
}
