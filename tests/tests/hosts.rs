//! The example hosts of docs/hosts.md, and the failure codes that the page publishes.

mod run_support;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use aumos_tests::{Run, machine, paths};
use run_support::*;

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

/// The first string after each way of making a failure, outside tests.
fn codes_in(path: &Path, codes: &mut BTreeSet<String>) {
    if let Ok(entries) = fs::read_dir(path) {
        return entries.for_each(|entry| codes_in(&entry.unwrap().path(), codes));
    }
    let source = fs::read_to_string(path).unwrap();
    for maker in ["Failure::failed(", "Failure::bad_input(", "Failure::new("] {
        let firsts = source.split(maker).skip(1).filter_map(|rest| rest.split('"').nth(1));
        codes.extend(
            firsts.filter(|code| code.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')).map(String::from),
        );
    }
}

#[test]
fn every_failure_code_of_a_run_is_published() {
    let mut codes = BTreeSet::new();
    for part in ["run", "vendor", "credentials.rs", "policy/load.rs"] {
        codes_in(&paths::repository().join("supervisor/src").join(part), &mut codes);
    }
    let page = fs::read_to_string(paths::repository().join("docs/hosts.md")).unwrap();
    let missing: Vec<_> = codes.iter().filter(|code| !page.contains(&format!("`{code}`"))).collect();
    assert!(codes.len() > 20 && missing.is_empty(), "{missing:?}");
}
