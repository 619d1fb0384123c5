//! The example hosts of docs/hosts.md, and the published failure codes.

mod run_support;

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use aumos_tests::model::{Model, Step};
use aumos_tests::{Machine, Options, Run, machine, paths, wait_proposal};
use run_support::*;
use serde_json::{Value, json};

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

fn example_invocation() -> Value {
    serde_json::from_slice(&fs::read(paths::repository().join("examples/hosts/invocation.json")).unwrap()).unwrap()
}

fn asking(m: &Machine, id: &str, flags: &[&str]) -> Command {
    let mut invocation = example_invocation();
    invocation["invocationId"] = id.into();
    m.write(format!("{id}.json"), invocation.to_string());
    m.supervisor([&["run", MANAGER, "--json", "--invocation", &format!("{id}.json")], flags].concat())
}

fn judgements_on(m: &Machine, id: &str) -> usize {
    let export = m.supervisor(["journal", "export"]).ok().stdout;
    export.lines().filter(|line| line.contains(r#""kind":"judgement""#) && line.contains(&format!("\"{id}\""))).count()
}

#[test]
fn once_gives_the_first_result_again_and_seals_nothing() {
    machine(|m| {
        install(m);
        ended(&asking(m, "q1", &["--once", "--", "false"]).exits(1), "failed", Some("agent-failed"));
        let first = ended(&asking(m, "q1", &["--once"]).ok(), "decided", None);
        assert_eq!((&first["invocationId"], &first["warnings"]), (&json!("q1"), &json!([])));
        assert_eq!(asking(m, "q1", &["--once"]).ok().json(), first);
        assert_eq!(judgements_on(m, "q1"), 1);

        // Without the flag the same id is judged again, and the first answer stays the one that is repeated.
        assert_ne!(asking(m, "q1", &[]).ok().json()["runId"], first["runId"]);
        assert_eq!((asking(m, "q1", &["--once"]).ok().json(), judgements_on(m, "q1")), (first.clone(), 2));

        let mut other = asking(m, "q1", &["--once"]);
        m.sh("sed -i s/client-7/client-8/ q1.json").ok();
        let repeated = other.ok().json();
        assert_eq!(
            (&repeated["runId"], &repeated["warnings"][0]["code"]),
            (&first["runId"], &json!("invocation-differs"))
        );

        let listed = m.supervisor(["runs", "list", "--json"]).ok().json();
        assert!(listed.as_array().unwrap().iter().map(|run| &run["invocationId"]).eq([&json!("q1"); 3]), "{listed}");
        ended(&m.supervisor(["run", MANAGER, "--json", "--once"]).exits(2), "failed", Some("bad-usage"));
    });
}

#[test]
fn a_host_killed_at_any_instant_and_retried_once_gets_exactly_one_judgement() {
    const INSTANTS: u32 = 16;
    machine(|m| {
        install(m);
        let began = Instant::now();
        asking(m, "timed", &["--once"]).ok();
        let whole = began.elapsed();

        for instant in 0..=INSTANTS {
            let id = format!("k{instant}");
            let mut attempt = asking(m, &id, &["--once"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(whole * instant / INSTANTS);

            // Either the supervisor dies with its host, or it only loses its stdout and is still ending at the retry.
            drop(attempt.stdout.take());
            if instant % 2 == 0 {
                attempt.kill().unwrap();
            }
            let result = ended(&asking(m, &id, &["--once"]).ok(), "decided", None);
            attempt.wait().unwrap();
            assert_eq!((judgements_on(m, &id), &result["ruling"]["action"]), (1, &json!("WAIT")), "at {instant}");
        }
        m.supervisor(["journal", "verify"]).ok();
    });
}

#[test]
fn a_wait_for_the_instance_or_for_an_account_can_be_bounded() {
    Options::accounts(1).run(|m| {
        install(m);
        m.package("other").install(&["--runtime", "reference"]);
        let mut holder = started(agent(m, "echo ready; sleep 600"));
        for (instance, cause) in [(MANAGER, "is still running"), ("other", "run accounts")] {
            let began = Instant::now();
            let refused = m.supervisor(["run", instance, "--json", "--wait", "--wait-timeout", "1s"]).exits(4);
            assert!(ended(&refused.says(cause), "failed", Some("busy"))["journal"].is_null());
            assert!(began.elapsed() >= Duration::from_secs(1));
        }

        let waiting = m.supervisor(["run", MANAGER, "--json", "--wait-timeout", "4m"]).start();
        drop(holder.stdout.take());
        holder.wait().unwrap();
        assert!(waiting.wait_with_output().unwrap().status.success());
    });
}

#[test]
fn every_command_that_takes_json_names_its_failure_in_json() {
    machine(|m| {
        let cases = [
            ("configure nobody", 2, "unknown-instance"),
            ("upgrade nobody --yes", 2, "unknown-instance"),
            ("inspect ./nothing", 2, "package-not-found"),
            ("runs show run_none", 2, "unknown-run"),
            ("runs cancel run_none", 2, "unknown-run"),
            ("portfolio show nothing", 2, "unknown-portfolio"),
            ("portfolio import nothing.csv --as mine", 2, "unreadable-file"),
            ("prices import nothing.csv", 2, "unreadable-file"),
            ("orders show dec_none", 2, "unknown-orders"),
            ("policy explain nobody", 2, "unknown-instance"),
            ("recipe resume nobody", 2, "unknown-instance"),
            ("list --no-such-flag", 2, "bad-usage"),
        ];
        for (command, status, code) in cases {
            let failed = m.sh(&format!("aumos-supervisor {command} --json")).exits(status);
            assert_eq!(failed.json()["error"]["code"], code, "{failed}");
            assert!(failed.stderr.contains(failed.json()["error"]["message"].as_str().unwrap()), "{failed}");
        }

        // A command that has findings to report keeps them, in the same one object.
        m.write("broken/aumos.json", "{}");
        let linted = m.supervisor(["lint", "broken", "--json"]).exits(1).json();
        assert!(linted["error"]["code"] == "lint-failed" && linted.as_object().unwrap().len() > 1, "{linted}");
    });
}

#[test]
fn the_manual_names_exactly_the_fields_that_are_absent_and_all_others_are_there() {
    machine(|m| {
        let page = fs::read_to_string(paths::repository().join("docs/hosts.md")).unwrap();
        let sentence =
            page.split("\n\n").find_map(|text| text.split_once(" are absent where there is none")).unwrap().0;
        let mut documented = Vec::from_iter(sentence.split('`').skip(1).step_by(2));
        documented.retain(|name| *name != "failure");
        documented.sort_unstable();

        let schema = m.supervisor(["schema", "run-result"]).ok().json();
        let unstarted = m.supervisor(["run", "nobody", "--json"]).exits(2).json();
        let fields = schema["properties"].as_object().unwrap().keys();
        let mut absent = Vec::from_iter(fields.filter(|name| unstarted.get(name).is_none()));
        absent.sort_unstable();
        assert_eq!(absent, documented);
        assert_eq!(["account", "enforced", "journal"].map(|name| unstarted.get(name)), [Some(&Value::Null); 3]);

        install(m);
        assert_eq!(m.supervisor(["run", MANAGER, "--json"]).ok().json().get("failure"), None);
    });
}

#[test]
fn the_published_invocation_schema_accepts_what_a_run_does() {
    let printed = Command::new(paths::built_programs().join("aumos-supervisor")).args(["schema", "invocation"]).ok();
    let issues = |invocation: &Value| aumos_amp::schema::check(&printed.json(), invocation).unwrap();
    let mut invocation = example_invocation();
    assert_eq!(issues(&invocation).len(), 0);

    invocation["mandate"]["constraints"]["maxPositionWieght"] = 0.1.into();
    assert_eq!(issues(&invocation).len(), 1);
    assert!(aumos_amp::invocation::Invocation::parse(invocation.to_string().as_bytes()).is_err());
}
