//! `runs show`, progress and `--events` tell what a run did.

use aumos_tests::model::{Model, Step};
use aumos_tests::{Run, machine};
use serde_json::{Value, json};

use crate::run_support::*;
use crate::support::*;

#[track_caller]
fn assert_in_order(text: &str, expected: &[&str]) {
    let mut rest = text;
    for part in expected {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in its place in:\n{text}")).1;
    }
}

#[test]
fn a_run_of_claude_is_told_in_order_while_it_goes_and_afterwards() {
    machine(|m| {
        let as_of = "2026-01-02T00:00:00.000Z";
        let commands = ["echo one\necho \u{1b}[2J two", "curl -s https://platform.claude.com/", "curl -s 127.0.0.1:9"];
        let mut proposal = aumos_tests::wait_proposal();
        proposal["rationale"] =
            json!({"conclusion": "Wait.", "keyReasons": ["Quinces are dear."], "risks": ["Frost."]});
        let mut steps = Vec::from(commands.map(Step::shell));
        steps.extend([
            Step::tool("WebSearch", json!({"query": "quince prices"})),
            Step::tool("WebFetch", json!({"url": "https://platform.claude.com/quinces", "prompt": "Read it."})),
            Step::tool("Write", json!({"file_path": "draft.md", "content": "x"})),
            Step::gateway("files_write", json!({"asOf": as_of, "path": "notes/quinces.md", "content": "x"})),
            Step::gateway("decision_submit", proposal),
        ]);
        let model = Model::as_vendors(m, steps);
        m.package(MANAGER).capabilities(&["manager-memory:write"]).install(&[
            "--runtime",
            "claude",
            "--model",
            "claude-opus-5",
        ]);
        m.supervisor(["login", "claude"]).feed(key("claude")).exits(0);

        let told = [
            "asking claude-opus-5",
            r"shell: echo one\necho \u{1b}[2J two",
            "shell: curl -s https://platform.claude.com/",
            "shell: curl -s 127.0.0.1:9",
            "web search: quince prices",
            "web fetch: https://platform.claude.com/quinces",
            "draft.md",
            "gateway: files_write notes/quinces.md",
            "sealed WAIT",
        ];
        let finished = run(m, MANAGER).args(["--as-of", as_of]).ok();
        assert_in_order(&finished.stderr, &told);
        assert_eq!(finished.json()["activity"]["commands"], json!(commands));

        let shown = m.supervisor(["runs", "show", MANAGER]).ok().stdout;
        assert_in_order(&shown, &told);
        assert!(model.output("4").contains("401"), "WebFetch reached its host: {}", model.output("4"));
        assert_in_order(&shown, &["asking", "platform.claude.com:443", "127.0.0.1:9", "sealed WAIT"]);
        assert_in_order(&shown, &["sealed WAIT", "Quinces are dear.", "Frost.", "USD, an estimate"]);
        assert!(shown.contains("/usr/bin/curl") && shown.contains("no proof") && !shown.contains('\u{1b}'), "{shown}");

        let streamed = supervisor(m, &["run", MANAGER, "--events", "--as-of", as_of]).ok().json_lines();
        let stored = m.supervisor(["runs", "show", MANAGER, "--json"]).ok().json()["story"].clone();
        let gist = |event: &Value| [&event["event"], &event["kind"], &event["subject"]].map(Value::to_string);
        let from_launch = streamed[..streamed.len() - 1].iter().skip_while(|event| event["event"] != "launched");
        assert_eq!(Vec::from_iter(from_launch.map(gist)), Vec::from_iter(stored.as_array().unwrap().iter().map(gist)));
    });
}

#[test]
fn a_run_of_codex_is_told_with_its_commands_and_patches_and_no_secret() {
    machine(|m| {
        let patch = json!("*** Begin Patch\n*** Add File: draft.md\n+x\n*** End Patch");
        let steps = [Step::shell(&format!("echo {}", key("codex"))), Step::tool("apply_patch", patch), decide()];
        let _model = Model::as_vendors(m, steps);
        install_with_key(m, "codex", &[]);
        run(m, MANAGER).ok();

        let shown = m.supervisor(["runs", "show", MANAGER]).ok().stdout;
        assert_in_order(&shown, &["asking gpt-", "shell: ", "echo [masked]", "write: ", "draft.md", "sealed WAIT"]);
        m.sh("grep -r canary .aumos/runs").exits(1);
    });
}

#[test]
fn a_run_is_found_by_the_start_of_its_id_its_decision_or_its_instance() {
    machine(|m| {
        install(m);
        m.supervisor(["runs", "show", MANAGER]).exits(2).says("has not run yet");
        let [first, last] = [(); 2].map(|()| m.supervisor(["run", MANAGER, "--json"]).ok().json());
        let found = |named: &str| m.supervisor(["runs", "show", named, "--json"]).ok().json()["runId"].clone();

        let (id, decision) = (first["runId"].as_str().unwrap(), first["ruling"]["decisionId"].as_str().unwrap());
        for named in [id, &id[..id.len() - 2], &id[4..id.len() - 2], decision, &decision[..decision.len() - 2]] {
            assert_eq!(found(named), id, "{named}");
        }
        assert_eq!(found(MANAGER), last["runId"]);
        m.supervisor(["runs", "show", "run_"]).exits(2).says("fits several runs").says(id);
        for unknown in ["%", "dec_none", ""] {
            m.supervisor(["runs", "show", unknown]).exits(2);
        }
    });
}
