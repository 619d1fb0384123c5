//! A recipe gives the bytes that `node entrypoint < request` gives, on each Node and in each mode.

mod recipes_support;

use std::fs;
use std::path::PathBuf;

use aumos_tests::{Machine, Run, machine, paths};
use recipes_support::{bare_node, override_policy, recipe, recipe_run, request};
use serde_json::{Value, json};

const READING: &str = include_str!("recipes_support/differential/recipes/reading.mjs");
const PLAIN: &str = include_str!("recipes_support/differential/recipes/plain.mjs");
const IMPORTING: &str = include_str!("recipes_support/differential/recipes/importing.mjs");
const WAYS_OF_READING: usize = 10;

fn package(m: &Machine) -> PathBuf {
    m.package("differential")
        .recipe("reading", READING)
        .recipe("plain", PLAIN)
        .recipe("importing", IMPORTING)
        .recipe("main", &recipe("answer(import.meta.main ?? 'this Node has none');"))
        .file("lib/counter.mjs", include_str!("recipes_support/differential/lib/counter.mjs"))
        .file("lib/cycle.mjs", include_str!("recipes_support/differential/lib/cycle.mjs"))
        .file("lib/data.json", "{\"window\": 20}")
        .file("package.json", r##"{"imports": {"#counter": "./lib/counter.mjs"}}"##)
        .file(
            "node_modules/legacy/index.js",
            "exports.named = 1; exports.loads = globalThis.loads = (globalThis.loads ?? 0) + 1;",
        )
        .file("node_modules/modern/package.json", r#"{"type": "module", "exports": {"./part": "./part.js"}}"#)
        .file("node_modules/modern/part.js", "export default 'modern';")
        .write()
}

/// One request for each key of the recipe's `CASES`.
fn cases(id: &str, source: &str) -> Vec<Value> {
    let names = source.lines().filter_map(|line| line.strip_prefix("  '")?.split_once("': "));
    names.map(|(name, _)| request(id, name)).collect()
}

/// Requests of consecutive lengths, each longer than one chunk of a stream and with characters that straddle its end.
fn readings() -> Vec<Value> {
    let padded = |way| {
        let mut request = request("reading", &format!("way-{way}"));
        request["input"] = format!("{}{}", "x".repeat(way), "한".repeat(30_000)).into();
        request
    };
    (0..WAYS_OF_READING).map(padded).collect()
}

fn agrees_with_bare_node(major: u32) {
    machine(|m| {
        let (package, node) = (package(m), paths::node(major));
        let main = (0..6).map(|number| request("main", &number.to_string())).collect();
        // Each recipe, its requests, and how many of them only a fresh process can answer.
        let suites = [
            ("reading", readings(), 0),
            ("plain", cases("plain", PLAIN), 3),
            ("importing", cases("importing", IMPORTING), 1),
            ("main", main, 6),
        ];
        for (id, requests, never_forked) in suites {
            let entrypoint = package.join(format!("recipes/{id}.mjs"));
            let expected: Vec<_> = requests.iter().map(|request| bare_node(m, &node, &entrypoint, request)).collect();
            for may_fork in [true, false].into_iter().filter(|may_fork| *may_fork || id != "main") {
                m.sh("rm -rf out .aumos/recipes/tasks.db*").ok();
                // Node 24 reserves 512 MiB for the code of each thread, and one case starts a second.
                let memory = if id == "importing" { 2048 } else { 1024 };
                override_policy(m, &format!("fork.enabled = {may_fork}\nlimits.memory_mib = {memory}"));
                let lines: Vec<String> = requests.iter().map(Value::to_string).collect();
                let report = recipe_run(m, &package, id, &lines).env("AUMOS_NODE", &node).run().json();
                let fresh = if may_fork { never_forked } else { requests.len() };
                let ran = json!([report["runner"]["forked"], report["runner"]["fresh"]]);
                assert_eq!(ran, json!([requests.len() - fresh, fresh]), "{report}");
                for (request, (status, printed)) in requests.iter().zip(&expected) {
                    compare(m, &report, request["itemId"].as_str().unwrap(), *status, printed);
                }
            }
        }
    });
}

fn compare(m: &Machine, report: &Value, item: &str, status: Option<i32>, printed: &str) {
    assert_eq!(status != Some(0), item.starts_with("fails-"), "{item} ended with {status:?} under bare node");
    if status == Some(0) {
        let landed = fs::read_to_string(m.home().join(format!("out/{item}.json")))
            .unwrap_or_else(|_| panic!("{item}: {report}"));
        let ours = format!("{{\"ok\":true,\"output\":{landed}}}\n");
        assert!(
            ours == printed,
            "{item} in {}:\n{ours:.2000}\nand under bare node:\n{printed:.2000}",
            report["runner"]
        );
    } else {
        let failure =
            report["failures"].as_array().unwrap().iter().find(|failure| failure["itemId"] == item).expect(item);
        assert!(failure["message"].as_str().unwrap().contains(&format!("status {}:", status.unwrap())), "{failure}");
    }
}

#[test]
fn on_node_18() {
    agrees_with_bare_node(18);
}

#[test]
fn on_node_20() {
    agrees_with_bare_node(20);
}

#[test]
fn on_node_22() {
    agrees_with_bare_node(22);
}

#[test]
fn on_node_24() {
    agrees_with_bare_node(24);
}
