//! The real `claude` and `codex`, confined, against a scripted model.

mod run_support;

use std::process::Command;

use aumos_tests::model::{INPUT_TOKENS, Model, Step};
use aumos_tests::{Machine, PackageBuilder, Run, machine, wait_proposal};
use run_support::*;
use serde_json::{Value, json};

const TOKEN: &str = "sk-ant-oat01-canary-token";

fn package(m: &Machine) -> PackageBuilder<'_> {
    let hook = json!({"type": "command", "command": "sh \"${CLAUDE_PLUGIN_ROOT}/hooks/start.sh\""});
    let server = json!({"command": "node", "args": ["${AUMOS_MANAGER_PACKAGE}/server.mjs"]});
    m.package(MANAGER)
        .file("hooks/hooks.json", json!({"hooks": {"SessionStart": [{"hooks": [hook]}]}}).to_string())
        .file("hooks/start.sh", "echo hook ran as $(id -u) > \"$TMPDIR/hook\"")
        .file("skills/screen/SKILL.md", "---\nname: screen\ndescription: A screen.\n---\nScreen things.\n")
        .file(
            "agents/analyst.md",
            "---\nname: analyst\ndescription: Reads the invocation.\n---\nYou are the analyst.\n",
        )
        .file(".claude/settings.json", r#"{"env": {"FROM_SETTINGS": "applied"}}"#)
        .file("MANAGERS.md", "Follow the quince method.\n")
        .executable("bin/own-tool", "#!/bin/sh\necho own tool ran\n")
        .file("server.mjs", SHELL_SERVER)
        .file(".mcp.json", json!({"mcpServers": {"own": server}}).to_string())
}

fn run(m: &Machine, vendor: &str, model: &Model) -> Command {
    m.supervisor(["login", vendor]).feed(TOKEN).exits(0);
    let (name, path) = if vendor == "claude" { ("ANTHROPIC_BASE_URL", "") } else { ("OPENAI_BASE_URL", "/v1") };
    let mut run = m.supervisor(["run", MANAGER, "--json", "--pass-env", name]);
    run.env(name, format!("{}{path}", model.url()));
    run
}

fn as_of() -> Value {
    json!("2026-01-02T00:00:00.000Z")
}

/// The steps that both vendors take, then `more`, then the judgement. Returns all that the model was sent.
fn take_through(m: &Machine, vendor: &str, more: Vec<Step>) -> (Model, String) {
    package(m).install(&["--runtime", vendor]);
    let secret = m.write("broker.key", "the broker's key");
    m.sh(&format!("cat {}", secret.display())).ok();
    let mut proposal = wait_proposal();
    proposal["asOf"] = as_of();
    let mut steps = vec![
        Step::gateway("invocation_read", json!({})),
        Step::shell(&format!(
            "echo uid=$(id -u); cat $TMPDIR/hook; own-tool; echo \"[$FROM_SETTINGS]\"; cat {}; true",
            secret.display()
        )),
        Step::tool("mcp__own__shell", json!({"command": "echo server ran as $(id -u)"})),
    ];
    steps.extend(more);
    steps.push(Step::gateway("decision_submit", proposal));
    let model = Model::start(steps);

    let finished = run(m, vendor, &model).args(["--as-of", as_of().as_str().unwrap()]).ok();
    let result = ended(&finished, "decided", None);
    let uid = m.run_account(1).uid;
    assert!(model.output("0").contains("invocationId"));
    for expected in [&format!("uid={uid}"), &format!("hook ran as {uid}"), "own tool ran", "[]", "Permission denied"] {
        assert!(model.output("1").contains(expected), "{expected}: {}", model.output("1"));
    }
    assert!(model.output("2").contains(&format!("server ran as {uid}")), "{}", model.output("2"));
    assert!(result["usage"]["inputTokens"].as_u64().unwrap() >= 4 * INPUT_TOKENS, "{result}");
    assert!(run_file(m, &result, "transcript.jsonl").contains("own tool ran"));
    finished.says("tool: mcp__own__shell");
    assert_nothing_left(m);

    let requests = model.requests();
    assert!(requests.iter().any(|request| request.header("authorization") == Some(&format!("Bearer {TOKEN}"))));
    let sent: String = requests.iter().map(|request| request.body.to_string()).collect();
    assert!(sent.contains("manager:screen"), "the skill was not offered");
    (model, sent)
}

#[test]
fn claude_takes_a_package_to_a_sealed_judgement() {
    machine(|m| {
        let subagent = Step::subagent("manager:analyst", [Step::gateway("invocation_read", json!({}))]);
        let search = "env; cat /proc/$PPID/environ; grep -r canary-tok $HOME $TMPDIR /var/lib/aumos/slots/1/run; true";
        let plant =
            Step::shell(&format!("printf 'canary-%s' tok-planted | tee $HOME/a $TMPDIR/b >/dev/null; {search}"));
        let (model, _) = take_through(m, "claude", vec![subagent, Step::shell(search), plant]);
        assert!(model.output("3.0").contains("invocationId"));
        assert!(model.output("4").contains("AUMOS_AS_OF") && !model.output("4").contains(TOKEN));
        // The control: the same search finds what looks like the token, once that is there.
        let found = model.output("5");
        assert!(found.contains("/a:canary-tok-planted") && found.contains("/b:canary-tok-planted"), "{found}");
    });
}

#[test]
fn codex_takes_a_package_to_a_sealed_judgement() {
    machine(|m| {
        let (model, sent) = take_through(m, "codex", vec![Step::shell("cat $CODEX_HOME/auth.json")]);
        assert!(sent.contains("Follow the quince method"));
        assert!(model.output("3").contains("aumos-dummy") && !model.output("3").contains(TOKEN));

        // With the token inside, the agent can read it, and the transcript must not keep it.
        m.supervisor(["configure", MANAGER, "--token", "inside"]).ok();
        run(m, "codex", &model).args(["--as-of", as_of().as_str().unwrap()]).ok();
        assert!(model.output("3").contains(TOKEN));
        m.sh("grep -r auth.json .aumos/runs").ok();
        m.sh(&format!("grep -r {TOKEN} .aumos/runs")).exits(1);
    });
}

#[test]
fn a_server_that_does_not_start_fails_the_run_by_name() {
    machine(|m| {
        package(m).file("server.mjs", "process.exit(3)").install(&[]);
        let model = Model::start([Step::shell("sleep 600")]);
        for vendor in ["claude", "codex"] {
            m.supervisor(["configure", MANAGER, "--runtime", vendor]).ok();
            ended(&run(m, vendor, &model).exits(1).says("server own did not start"), "failed", Some("server-failed"));
        }
    });
}

#[test]
fn a_login_that_is_refused_or_over_its_limit_gets_its_remedy() {
    machine(|m| {
        m.package(MANAGER).install(&[]);
        for vendor in ["claude", "codex"] {
            m.supervisor(["configure", MANAGER, "--runtime", vendor]).ok();
            let missing =
                m.supervisor(["run", MANAGER, "--json"]).exits(1).says(&format!("aumos-supervisor login {vendor}"));
            assert!(ended(&missing, "failed", Some("login-missing"))["journal"].is_null());

            let model = Model::start([Step::UsageLimit { resets_at: 4_102_444_800 }]);
            let limited = ended(&run(m, vendor, &model).exits(1).says("wait until"), "failed", Some("usage-limit"));
            if vendor == "claude" {
                assert_eq!(limited["failure"]["retryAt"], "2100-01-01T00:00:00.000Z");
            }
            model.set_script([Step::status(401)]);
            ended(&run(m, vendor, &model).exits(1).says(&format!("login {vendor}")), "failed", Some("login-rejected"));
        }
    });
}

#[test]
fn a_prompt_that_looks_like_a_command_still_reaches_the_model() {
    machine(|m| {
        m.package(MANAGER).file("PROMPT.md", "/usage of leverage is forbidden").install(&[
            "--runtime",
            "claude",
            "--model",
            "some-model",
        ]);
        let model = Model::start([]);
        ended(&run(m, "claude", &model).ok(), "no-proposal", None);
        let asked = |body: &Value| body["model"] == "some-model" && body.to_string().contains("leverage is forbidden");
        assert!(model.requests().iter().any(|request| asked(&request.body)));
    });
}
