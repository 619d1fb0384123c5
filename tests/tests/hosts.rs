//! The example hosts of docs/hosts.md, and the published failure codes.

mod run_support;

use std::fs;

use aumos_tests::model::{Model, Step};
use aumos_tests::{Run, machine, paths, wait_proposal};
use run_support::*;
use serde_json::Value;

#[test]
fn the_python_and_node_hosts_get_a_ruling_or_the_cause() {
    machine(|m| {
        install(m);
        for host in ["python3 host.py", "node host.mjs"] {
            let call = |instance: &str| {
                m.sh(&format!("cd {}/examples/hosts && {host} {instance} invocation.json", paths::CHECKOUT))
            };
            let said = call(MANAGER).ok().json();
            assert_eq!((said["outcome"].as_str(), said["ruling"]["action"].as_str()), (Some("decided"), Some("WAIT")));
            m.supervisor(["journal", "verify", "--expect-head", said["journal"]["hash"].as_str().unwrap()]).ok();
            call("nobody").exits(1).says("unknown-instance");
        }
    });
}

#[test]
fn a_rust_host_runs_two_managers_at_once_and_cancels_one() {
    machine(|m| {
        let host = "/usr/local/bin/example-host";
        fs::copy(paths::built_programs().join("examples/host"), host).unwrap();

        for (vendor, variable, path) in [("claude", "ANTHROPIC_BASE_URL", ""), ("codex", "OPENAI_BASE_URL", "/v1")] {
            let names = ["kept", "cancelled"].map(|role| format!("{role}-{vendor}"));
            names.iter().for_each(|name| drop(m.package(name).install(&["--runtime", vendor])));
            m.supervisor(["login", vendor]).feed("sk-ant-oat01-canary-token").exits(0);
            let submit = format!("aumos-supervisor call decision_submit '{}'", wait_proposal());
            let model = Model::start(vec![Step::shell(&submit)]);

            let finished =
                m.operator(host).args(&names).arg(variable).env(variable, format!("{}{path}", model.url())).ok();
            let reports: Vec<Value> = finished.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
            let [kept, cancelled] = &reports[..] else { panic!("{finished}") };
            assert_eq!((&kept["outcome"], &kept["runtime"]), (&"decided".into(), &vendor.into()), "{finished}");
            assert_eq!(cancelled["failure"]["message"], "the run was cancelled: the host changed its mind");
            assert_ne!(kept["account"], cancelled["account"], "each held its account while the other did");

            for report in [kept, cancelled] {
                let shown = m.supervisor(["runs", "show", report["runId"].as_str().unwrap(), "--json"]).ok().json();
                assert_eq!((&shown["outcome"], &shown["journal"]), (&report["outcome"], &report["journal"]));
            }
            assert_nothing_left(m);
        }
        m.supervisor(["journal", "verify"]).ok();
    });
}

/// The program's own codes are an enum, from which the page is made. The lower crates' are words that must be in it.
#[test]
fn every_failure_code_is_published() {
    let read = |path: &str| fs::read_to_string(paths::repository().join(path)).unwrap();
    let page = read("docs/failure-codes.md");
    let errors = [
        "policies/sandbox/src/error.rs",
        "recipe-runner/src/error.rs",
        "supervisor/fund/src/model/error.rs",
        "supervisor/package/src/error.rs",
        "supervisor/sources/src/error.rs",
        "supervisor/tasks/src/error.rs",
        "validator/src/error.rs",
    ];
    for path in errors {
        let source = read(path);
        let arms = source.split("=> ").skip(1).filter_map(|arm| arm.trim_start_matches('(').strip_prefix('"'));
        let words = arms.filter_map(|rest| rest.split('"').next());
        let codes: Vec<_> = words.filter(|word| word.contains('-') && !word.contains(' ')).collect();
        let missing: Vec<_> = codes.iter().filter(|code| !page.contains(&format!("| `{code}` |"))).collect();
        assert!(!codes.is_empty() && missing.is_empty(), "{path}: {missing:?}");
    }
    assert!(page.contains("| `node-missing` | 1 |"));
}
