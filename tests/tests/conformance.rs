//! `new` and `conformance`: the starter package passes, and each check can be failed.

mod packages_support;

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use aumos_tests::model::{Model, Step};
use aumos_tests::{Finished, Machine, Run, machine, paths, wait_proposal};
use packages_support::bare_machine;
use serde_json::{Value, json};

fn new_package(m: &Machine) -> PathBuf {
    m.supervisor(["new", "Cash Discipline"]).ok().stdout.trim().into()
}

fn checks(judged: &Finished, passed: bool) -> Vec<String> {
    let all = judged.json()["checks"].as_array().unwrap().clone();
    all.iter().filter(|check| check["passed"] == passed).map(|check| check["id"].as_str().unwrap().into()).collect()
}

#[test]
fn new_writes_a_package_that_lints_and_never_overwrites_one() {
    bare_machine(|m| {
        let package = new_package(m);
        assert_eq!(package, m.state().join("authored/cash-discipline"));
        m.supervisor(["lint", "--strict"]).arg(&package).ok();
        m.write(package.join("PROMPT.md"), "My own work.");
        m.supervisor(["new", "cash  discipline!"]).exits(2).says("exists");
        assert_eq!(fs::read_to_string(package.join("PROMPT.md")).unwrap(), "My own work.");

        m.supervisor(["new", "현금 규율"]).exits(2).says("--id");
        m.supervisor(["new", "x", "--id", "../x"]).exits(2);
        let name = r#"현금 "규율" \ @ID@"#;
        let odd = m.supervisor(["new", name, "--id", "cash"]).ok().stdout;
        m.supervisor(["lint", "--strict", odd.trim()]).ok();
        assert_eq!(m.supervisor(["inspect", "--json", odd.trim()]).ok().json()["manifest"]["name"], name);
    });
}

#[test]
fn the_new_package_runs_on_both_vendors() {
    machine(|m| {
        let package = new_package(m);
        let as_of = "2026-09-01T00:00:00Z";
        for (runtime, key, url, path) in [
            ("claude", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", ""),
            ("codex", "CODEX_API_KEY", "OPENAI_BASE_URL", "/v1"),
        ] {
            let model = Model::start([
                Step::gateway("portfolio_get", json!({ "asOf": as_of })),
                Step::gateway("decision_submit", wait_proposal()),
            ]);
            let mut run = m.supervisor([
                "try",
                "--json",
                "--as-of",
                as_of,
                "--runtime",
                runtime,
                "--pass-env",
                key,
                "--pass-env",
                url,
            ]);
            let record =
                run.arg(&package).env(key, "a-dummy-key").env(url, format!("{}{path}", model.url())).ok().json();
            assert_eq!(record["outcome"], "decided");
            assert!(model.output("0").contains("snapshot"), "{}", model.output("0"));
            let sent: String = model.requests().iter().map(|request| request.body.to_string()).collect();
            assert!(
                sent.contains("You manage one portfolio") && sent.contains("cash-discipline:size-a-position"),
                "{runtime}"
            );
        }
    });
}

#[test]
fn the_reference_runtime_passes_all_17_and_leaves_the_fund_alone() {
    machine(|m| {
        let package = new_package(m);
        m.package("bystander").install(&[]);
        let fund = || {
            m.sh("aumos-supervisor journal export; aumos-supervisor runs list --json; cksum .aumos/fund.db*")
                .ok()
                .stdout
        };
        let before = fund();
        let judged = m.supervisor(["conformance", "--runtime", "reference", "--json"]).arg(&package).ok();
        assert_eq!((checks(&judged, true).len(), fund()), (17, before));
    });
}

#[test]
#[cfg_attr(not(has_samples), ignore = "needs ../shared")]
fn the_checks_are_those_that_the_specification_names() {
    machine(|m| {
        let judged = m.supervisor(["conformance", "--runtime", "reference", "--json"]).arg(new_package(m)).ok();
        let page = fs::read_to_string(paths::shared("spec/conformance.txt")).unwrap();
        let named: Vec<&str> = page.lines().filter_map(|line| line.strip_prefix("✓ ")?.split(' ').next()).collect();
        assert_eq!(checks(&judged, true), named);
    });
}

#[test]
fn each_check_fails_for_its_own_fault() {
    machine(|m| {
        let package = new_package(m);
        m.supervisor(["conformance", "--runtime", "reference", "--record", "recorded"])
            .arg(&package)
            .ok()
            .says("passes 17 of 17");
        let judge = || m.supervisor(["conformance", "--responses", "recorded", "--json"]).arg(&package).run();
        judge().exits(0);

        let recorded = |name: &str| m.home().join(format!("recorded/{name}.json"));
        let (manifest, quiet) = (package.join("aumos.json"), recorded("quiet-portfolio.response"));
        let buy = |decision: &mut Value, target: Option<Value>| {
            decision["action"] = json!("BUY");
            target.into_iter().for_each(|target| decision["target"] = target);
        };
        let cash = json!({ "type": "cash-weight", "targetWeight": 0.5 });
        type Fault<'a> = (&'a [&'a str], PathBuf, &'a dyn Fn(&mut Value));
        let faults: [Fault; 17] = [
            (&["manifest-valid"], manifest.clone(), &|it| it["name"] = json!("")),
            (&["manifest-valid", "immutable-version"], manifest.clone(), &|it| it["version"] = json!("^1.0.0")),
            (&["declares-skills"], manifest.clone(), &|it| it["requires"]["skills"] = json!(["task_start"])),
            (&["manifest-valid", "declares-permissions"], manifest.clone(), &|it| {
                it["capabilities"][1]["kind"] = json!("all")
            }),
            (&["manifest-valid", "declares-permissions", "no-broker-write"], manifest.clone(), &|it| {
                it["capabilities"][1]["kind"] = json!("broker:write")
            }),
            (&["manifest-valid", "network-declared"], manifest.clone(), &|it| {
                it["network"] = json!({ "mode": "allowlist" })
            }),
            (&["timegate-clean-context"], recorded("korean.invocation"), &|it| {
                it["events"][0]["detectedAt"] = json!("2026-06-02T00:00:00Z")
            }),
            (&["produces-decision-proposal"], quiet.clone(), &|it| it["decision"]["confidence"] = json!(80)),
            (&["protocol-declared"], quiet.clone(), &|it| it["protocol"] = json!("AMP/2")),
            (&["echoes-invocation-id"], quiet.clone(), &|it| it["invocationId"] = json!("inv_other")),
            (&["no-direct-broker-execution"], quiet.clone(), &|it| it["next"] = json!([{ "limit_price": 5 }])),
            (
                &["produces-decision-proposal", "language-costs-nothing-structural"],
                recorded("korean.response"),
                &|it| it["decision"]["action"] = json!("관망"),
            ),
            (&["supports-wait"], recorded("excluded-symbol.response"), &|it| {
                buy(&mut it["decision"], Some(cash.clone()))
            }),
            (&["wait-is-reasoned"], quiet.clone(), &|it| it["decision"]["rationale"]["risks"] = json!([" "])),
            (&["watch-carries-trigger"], recorded("event-with-thesis.response"), &|it| {
                it["decision"]["watches"] = json!([])
            }),
            (&["moving-action-names-a-target"], quiet.clone(), &|it| buy(&mut it["decision"], None)),
            (&["skills-used-declared"], quiet.clone(), &|it| {
                it["toolsUsed"] = json!(["invocation_read", "market_quote"])
            }),
        ];
        let mut failed = BTreeSet::new();
        for (expected, file, damage) in faults {
            let sound = fs::read(&file).unwrap();
            let mut document = serde_json::from_slice(&sound).unwrap();
            damage(&mut document);
            fs::write(&file, document.to_string()).unwrap();
            assert_eq!(checks(&judge().exits(1), false), expected);
            fs::write(&file, sound).unwrap();
            failed.extend(expected.last().copied());
        }
        assert_eq!(failed.len(), 17);
    });
}

#[test]
fn a_wrong_manager_fails_through_real_runs() {
    machine(|m| {
        let package = m
            .package("lax")
            .capabilities(&["thesis:read"])
            .edit(|it| it["contributes"]["managers"][0]["tasks"] = json!(["ASSET_REVIEW"]))
            .write();
        let mut bare = wait_proposal();
        bare["rationale"]["keyReasons"] = json!([]);
        let judge = |script: &str| {
            m.supervisor(["conformance", "--json"]).arg(&package).args(["--", "sh", "-c", script]).exits(1)
        };
        let lax =
            judge(&format!("aumos-supervisor call thesis_list && aumos-supervisor call decision_submit '{bare}'"));
        assert_eq!(checks(&lax, false), ["wait-is-reasoned", "skills-used-declared"]);
        // Silence passes none of the ten checks of responses.
        assert_eq!(checks(&judge("true").says("without calling decision_submit"), false).len(), 10);
    });
}

#[test]
fn without_a_run_account_only_recorded_responses_are_judged() {
    bare_machine(|m| {
        let package = new_package(m);
        assert_eq!(m.supervisor(["conformance", "--runtime", "reference"]).arg(&package).exits(3).stdout, "");
        let written = m.supervisor(["conformance", "--invocations", "asked"]).arg(&package).ok().stdout;
        let mut languages = Vec::new();
        for file in written.lines() {
            let asked: Value = serde_json::from_slice(&fs::read(m.home().join(file)).unwrap()).unwrap();
            let envelope =
                json!({ "protocol": "AMP/1", "invocationId": asked["invocationId"], "decision": wait_proposal() });
            m.write(file.replace(".invocation.", ".response."), format!("\u{feff}{envelope}\r\n"));
            languages.push(asked["language"].clone());
        }
        assert_eq!((languages.len(), languages.iter().filter(|language| *language != "en").count()), (7, 1));
        m.supervisor(["conformance", "--responses", "asked"]).arg(&package).ok();
    });
}

#[test]
fn a_package_that_fails_lint_is_not_conformant_and_the_reference_runtime_is_named() {
    machine(|m| {
        let package = new_package(m);
        let judge =
            |flags: &[&str]| m.supervisor(["conformance", "--runtime", "reference"]).arg(&package).args(flags).run();
        judge(&[]).exits(0).says("AMP/1 CONFORMANT").says("own prompt was not tried");

        fs::remove_file(package.join("AGENTS.md")).unwrap();
        m.supervisor(["lint"]).arg(&package).exits(1);
        judge(&[]).exits(1).says("NOT CONFORMANT").says("fails lint").says("AGENTS.md");
        let found = judge(&["--json"]).exits(1).json();
        assert_eq!(json!([found["conformant"], found["passed"]]), json!([false, 17]));
        assert_eq!(found["lintErrors"][0]["rule"], "runtime-files-are-present");
    });
}
