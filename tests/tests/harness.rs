//! The harness itself: other tests prove nothing unless the machine is private and the model drives the real CLIs.

use std::fs;

use aumos_tests::model::{Model, Step};
use aumos_tests::{Run, machine, paths};

#[test]
fn a_machine_is_private_and_leaves_nothing_behind() {
    machine(|m| {
        assert!(m.processes().len() < 4, "{:#?}", m.processes());
        assert_ne!(m.sh("id -u").ok().stdout.trim(), "0");
        assert_eq!(m.sh("ip -o link | grep -c LOWER_UP").ok().stdout.trim(), "1");
        fs::write("/etc/left-by-a-test", "").unwrap();
    });
    assert!(!fs::exists("/etc/left-by-a-test").unwrap());
}

#[test]
#[should_panic(expected = "failed inside the machine")]
fn a_failure_in_any_machine_of_a_test_fails_the_test() {
    machine(|m| assert!(m.home().exists()));
    machine(|m| assert!(!m.home().exists()));
}

#[test]
fn each_version_of_node_is_there() {
    machine(|m| {
        for major in paths::NODE_MAJORS {
            m.operator(paths::node(major)).args(["-p", "process.version"]).ok().says(&format!("v{major}."));
        }
    });
}

#[test]
fn the_model_drives_claude_and_its_subagent() {
    machine(|m| {
        let model = Model::start([
            Step::shell("echo $((6*7))"),
            Step::subagent("general-purpose", [Step::shell("echo inner")]),
        ]);
        let mut claude = m.operator("claude");
        claude.env("ANTHROPIC_BASE_URL", model.url()).env("ANTHROPIC_API_KEY", "dummy");
        claude.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1").env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
        claude.args(["-p", "--permission-mode", "bypassPermissions"]).feed("Go.").exits(0).says("done");
        assert!(model.output("0").starts_with("42"));
        assert!(model.output("1.0").starts_with("inner"));
    });
}

#[test]
fn the_model_drives_codex() {
    machine(|m| {
        let model = Model::start([Step::shell("echo answer-$((6*7))")]);
        let quiet = "check_for_update_on_startup = false\nanalytics.enabled = false\nfeatures = { apps = false, plugins = false }";
        m.write(".codex/config.toml", format!("openai_base_url = \"{}/v1\"\n{quiet}\n", model.url()));
        let mut codex = m.operator("codex");
        codex.env("CODEX_API_KEY", "dummy").args(["exec", "--skip-git-repo-check", "--ephemeral"]);
        codex.args(["--dangerously-bypass-approvals-and-sandbox", "-"]).feed("Go.").exits(0).says("done");
        assert!(model.output("0").contains("answer-42"));
    });
}
