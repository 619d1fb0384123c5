//! `run`, `try`, `runs`, `demo` and `doctor`, as a host or an operator meets them.

mod run_support;

use std::io::{BufRead, BufReader};

use aumos_tests::{Finished, Options, Run, machine, wait_until};
use nix::sys::signal::Signal;
use run_support::*;
use serde_json::json;

const LINGER: &str = "echo ready; sleep 600";

#[test]
fn a_judgement_is_sealed_and_reported() {
    machine(|m| {
        install(m);
        let result = ended(&m.supervisor(["run", MANAGER, "--json"]).ok(), "decided", None);
        assert_eq!((&result["schema"], &result["runtime"]), (&json!(1), &json!("reference")));
        assert_eq!((&result["proposal"]["action"], &result["ruling"]["action"]), (&json!("WAIT"), &json!("WAIT")));
        assert_eq!(result["account"], m.run_account(1).name);
        assert_eq!(result["package"]["origin"]["kind"], "authored");
        m.supervisor(["journal", "verify", "--expect-head", result["journal"]["hash"].as_str().unwrap()]).ok();
        assert!(run_file(m, &result, "mcp-audit.jsonl").contains("decision_submit"));

        let shown = m.supervisor(["runs", "show", result["runId"].as_str().unwrap(), "--json"]).ok().json();
        for (name, value) in result.as_object().unwrap() {
            assert_eq!(&shown[name], value, "{name}");
        }
        m.supervisor(["runs", "list", MANAGER]).ok().says("decided");
        m.supervisor(["run", MANAGER]).ok().says("outcome   decided").says("gateway: invocation_read");
    });
}

#[test]
fn each_ending_has_its_outcome_and_exit_status() {
    machine(|m| {
        install(m);
        let bad = r#"aumos-supervisor call decision_submit '{"action":"YOLO"}'"#;
        ended(&agent(m, "true").exits(0), "no-proposal", None);
        ended(&agent(m, "exit 7").exits(1).says("status 7"), "failed", Some("agent-failed"));
        let refused = ended(&agent(m, bad).exits(1), "invalid-proposal", Some("invalid-proposal"));
        assert_eq!(refused["proposal"]["action"], "YOLO");
        ended(&agent(m, &format!("{bad}; {}; exit 9", submit())).exits(0), "decided", None);
        ended(&agent_with(m, &["--timeout", "1s"], "sleep 600").exits(1), "timeout", Some("timeout"));
        ended(
            &m.supervisor(["run", MANAGER, "--json", "--", "no-such-program"]).exits(1),
            "failed",
            Some("agent-not-started"),
        );
        m.supervisor(["journal", "verify"]).ok();
    });
}

#[test]
fn bad_input_prints_one_object_and_records_no_run() {
    machine(|m| {
        m.package(MANAGER)
            .edit(|manifest| manifest["contributes"]["managers"][0]["tasks"] = json!(["ASSET_REVIEW"]))
            .install(&["--runtime", "reference"]);
        m.write("broken.json", "{");
        for (args, code) in [
            (&["nobody"][..], "unknown-instance"),
            (&[MANAGER, "--no-such-flag"], "bad-usage"),
            (&[MANAGER, "--timeout", "soon"], "bad-usage"),
            (&[MANAGER, "--timeout", "169h"], "bad-usage"),
            (&[MANAGER, "--replay"], "bad-usage"),
            (&[MANAGER, "--pass-env", "UNSET"], "bad-usage"),
            (&[MANAGER, "--task", "EVENT_REVIEW"], "task-not-accepted"),
            (&[MANAGER, "--as-of", "2999-01-01"], "as-of-in-future"),
            (&[MANAGER, "--invocation", "broken.json"], "bad-invocation"),
        ] {
            let result = ended(&m.supervisor([&["run", "--json"], args].concat()).exits(2), "failed", Some(code));
            assert!(result["journal"].is_null());
        }
        assert_eq!(m.supervisor(["runs", "list", "--json"]).ok().json(), json!([]));
    });
}

#[test]
fn events_begin_with_the_run_id_and_end_with_the_result() {
    machine(|m| {
        install(m);
        let lines = m.supervisor(["run", MANAGER, "--events"]).ok().json_lines();
        assert!(lines.iter().all(|line| line["runId"] == lines[0]["runId"] && line["schema"] == 1));
        let kinds: Vec<&str> = lines.iter().filter_map(|line| line["event"].as_str()).collect();
        assert!(kinds.starts_with(&["started", "launched", "call"]) && kinds.contains(&"decided"), "{kinds:?}");
        assert_eq!(lines.last().unwrap()["outcome"], "decided");
    });
}

#[test]
fn an_agent_that_stays_after_its_judgement_is_interrupted() {
    machine(|m| {
        install(m);
        let script = format!("trap 'echo interrupted; exit' INT; {}; while :; do sleep 0.1; done", submit());
        ended(&agent(m, &script).ok().says("interrupted"), "decided", None);
    });
}

#[test]
fn a_signal_runs_cancel_or_a_closed_stdout_cancels_cleanly() {
    machine(|m| {
        install(m);
        for signal in [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP] {
            let run = started(agent(m, LINGER));
            m.signal(run.id(), signal);
            ended(&Finished::of(run).exits(1), "cancelled", Some("cancelled"));
            assert_nothing_left(m);
        }
        let latest = || m.supervisor(["runs", "list", "--json"]).ok().json()[0].take();

        let run = started(agent(m, LINGER));
        let id = latest()["runId"].as_str().unwrap().to_owned();
        m.supervisor(["runs", "show", &id]).ok().says("running");
        m.supervisor(["runs", "cancel", &id]).ok().says("cancelled");
        ended(&Finished::of(run).exits(1), "cancelled", Some("cancelled"));
        m.supervisor(["runs", "cancel", &id]).exits(1).says("not running");
        m.supervisor(["runs", "cancel", "../fund.db"]).exits(2).says("there is no run");

        let mut run = started(agent(m, LINGER));
        drop(run.stdout.take());
        assert_eq!(run.wait().unwrap().code(), Some(1));
        assert_eq!(latest()["outcome"], "cancelled");
        assert_nothing_left(m);
    });
}

#[test]
fn a_busy_instance_exits_4_unless_asked_to_wait() {
    machine(|m| {
        install(m);
        let first = started(agent(m, LINGER));
        ended(&agent(m, "true").exits(4), "failed", Some("busy"));
        let mut second = m.supervisor(["run", MANAGER, "--wait", "--events"]).start();
        let mut events = BufReader::new(second.stdout.take().unwrap()).lines().map(Result::unwrap);
        assert!(events.nth(1).unwrap().contains("waiting"));
        m.signal(first.id(), Signal::SIGTERM);
        Finished::of(first);
        assert!(events.last().unwrap().contains(r#""outcome":"decided""#));
        assert!(second.wait().unwrap().success());
    });
}

#[test]
fn with_more_runs_than_accounts_they_take_turns() {
    Options::accounts(2).run(|m| {
        let package = m.package(MANAGER).write();
        let names = ["a", "b", "c", "d", "e"];
        for name in names {
            m.supervisor(["install", package.to_str().unwrap(), "--yes", "--as", name]).ok();
        }
        let script = format!("sleep 0.3; {}", submit());
        let runs = names
            .map(|name| m.supervisor(["run", name, "--json", "--", "sh", "-c", &script]).start())
            .map(Finished::of);
        runs.iter().for_each(|run| drop(ended(run, "decided", None)));
        assert!(runs.iter().any(|run| run.stderr.contains("waiting for a free run account")));
    });
}

#[test]
fn the_question_reaches_the_invocation_and_the_prompt_reaches_stdin() {
    machine(|m| {
        install(m);
        let flags = ["--subject", "XNAS:AAPL", "--as-of", "2026-01-02T03:04:05Z"];
        let run = agent_with(m, &flags, "cat; echo at $AUMOS_AS_OF; aumos-supervisor call invocation_read").ok();
        run.says("Read the invocation").says("at 2026-01-02T03:04:05.000Z").says("ASSET_REVIEW").says("AAPL");
    });
}

#[test]
fn what_an_agent_prints_cannot_drive_the_terminal() {
    machine(|m| {
        install(m);
        let run = agent(m, r"printf '\033]0;title\007\033[2J\n'").ok();
        assert!(!run.stderr.contains('\x1b') && run.stderr.contains("[2J"), "{run}");
    });
}

#[test]
fn try_runs_the_present_bytes_and_leaves_the_fund_alone() {
    machine(|m| {
        let package = m.package(MANAGER).file("note", "first").write();
        let try_it = || {
            m.supervisor([
                "try",
                package.to_str().unwrap(),
                "--json",
                "--",
                "sh",
                "-c",
                &format!("cat note; {}", submit()),
            ])
            .ok()
        };
        ended(&try_it().says("first"), "decided", None);
        m.write(package.join("note"), "second");
        (0..6).for_each(|_| drop(try_it().says("second")));
        assert_eq!(m.supervisor(["runs", "list", "--json"]).ok().json(), json!([]));
        assert_eq!(m.state().join("scratch").read_dir().unwrap().count(), 5);
    });
}

#[test]
fn a_killed_supervisors_run_is_recorded_as_failed_by_the_next_command() {
    machine(|m| {
        install(m);
        let run = started(agent(m, "setsid sleep 600 & echo ready; sleep 600"));
        m.signal(run.id(), Signal::SIGKILL);
        Finished::of(run);
        wait_until("the keeper has cleaned up", || m.run_processes().is_empty());
        assert_nothing_left(m);
        let last = m.supervisor(["journal", "export"]).ok().stdout.lines().last().unwrap().to_owned();
        assert!(last.contains("interrupted") && last.contains(&m.run_account(1).name), "{last}");
        assert_eq!(m.supervisor(["runs", "list", "--json"]).ok().json()[0]["outcome"], "failed");
    });
}

#[test]
fn the_demo_decides_with_no_subscription() {
    machine(|m| {
        m.supervisor(["demo"]).ok().says("outcome   decided").says("recomputed");
        ended(&m.supervisor(["demo", "--json"]).ok(), "decided", None);
        assert_nothing_left(m);
    });
}

#[test]
fn doctor_starts_things_confined_and_gives_remedies() {
    machine(|m| {
        let report = m.supervisor(["doctor", "--json"]).ok().json();
        let check = |name: &str| {
            report["checks"].as_array().unwrap().iter().find(|check| check["check"] == name).unwrap().to_string()
        };
        assert!(check("confined probe").contains(&m.run_account(1).name));
        for program in ["node", "claude", "codex"] {
            assert!(check(program).contains("starts confined"), "{}", check(program));
        }
        assert!(check("claude login").contains("claude auth login"));

        override_policy(m, "agent", "paths.tmp = { paths = [\"/tmp\"], access = [\"read\"], why = \"A mistake.\" }");
        m.supervisor(["doctor"]).exits(3).says("list /tmp");
    });
    Options::accounts(0).run(|m| drop(m.supervisor(["doctor"]).exits(3).says("sudo aumos-setup install")));
}
