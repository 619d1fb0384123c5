//! P3: the agent's environment holds only what policy lists, and it inherits no descriptor and no terminal.

mod run_support;

use aumos_tests::{Run, machine};
use run_support::*;
use serde_json::json;

#[test]
fn only_listed_variables_get_through() {
    machine(|m| {
        install(m);
        let mut run = m.supervisor(["run", MANAGER, "--", "env"]);
        let run = run
            .env("BROKER_KEY", "canary")
            .env("ANTHROPIC_API_KEY", "canary")
            .env("LD_PRELOAD", "")
            .env("TZ", "Asia/Seoul")
            .ok();
        let names: Vec<&str> = run.stderr.lines().filter_map(|line| Some(line.split_once('=')?.0)).collect();
        let listed =
            "AUMOS_AS_OF AUMOS_MANAGER_PACKAGE AUMOS_MCP_CONFIG HOME LANG LD_PRELOAD LOGNAME PATH TERM TMPDIR TZ USER";
        assert_eq!(names.join(" "), listed);
        assert!(run.stderr.contains("LD_PRELOAD=/var/lib/aumos/slots/1/run/private-paths.so\n"));
        assert!(!run.stderr.contains("canary") && !run.stderr.contains(m.home().to_str().unwrap()));
    });
}

#[test]
fn a_passed_variable_arrives_and_is_named_in_the_record_but_not_kept() {
    machine(|m| {
        install(m);
        let mut run = agent_with(m, &["--pass-env", "DATA_KEY"], "echo length ${#DATA_KEY} of $DATA_KEY");
        let run = run.env("DATA_KEY", "canary-value").ok().says("length 12 of [masked]");
        assert_eq!(run.json()["enforced"]["passedEnv"], json!(["DATA_KEY"]));
        m.sh("grep -r canary-value .aumos").exits(1);
        agent_with(m, &["--pass-env", "MAX_TOKENS"], "echo most $MAX_TOKENS")
            .env("MAX_TOKENS", "128000")
            .ok()
            .says("most 128000");
    });
}

#[test]
fn no_descriptor_and_no_terminal_is_inherited() {
    machine(|m| {
        install(m);
        m.write("broker.key", "the key");
        let run = format!("aumos-supervisor run {MANAGER} --");
        m.sh("sh -c 'cat <&7' 7< broker.key").ok().says("the key");
        m.sh(&format!("{run} sh -c 'cat <&7' 7< broker.key")).exits(1).says("Bad file descriptor");
        assert!(!m.sh(&format!("{run} cat < broker.key")).ok().stderr.contains("the key"));

        let on_a_terminal = |command: &str| m.sh(&format!("script -qec \"{command}\" /dev/null")).run();
        on_a_terminal("sh -c 'test -t 0 && test -t 2 && : < /dev/tty'").exits(0);
        on_a_terminal(&format!("{run} sh -c 'test -t 0 || test -t 1 || test -t 2 || : < /dev/tty'"))
            .exits(1)
            .says("No such device");
    });
}
