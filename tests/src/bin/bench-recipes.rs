//! Fork mode's throughput beside one unconfined `node` for each item, on the machine's Node and on each that the tests use.
//!
//! Arguments such as `system` or `22` choose among them.

#![forbid(unsafe_code)]

#[path = "../../tests/recipes_support/mod.rs"]
mod recipes_support;

use std::time::Duration;

use aumos_tests::bench::{Row, report};
use aumos_tests::{Options, Run, paths};
use recipes_support::numbered;
use recipes_support::workloads::{self, Workload, system_node};
use serde_json::json;

const ITEMS: usize = 2000;
const SAMPLE: usize = 60;

fn main() {
    Options::accounts(1).on_disk().deadline(Duration::from_secs(1800)).run(|machine| {
        let package = workloads::package(machine).write();
        let chosen: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--json").collect();
        let for_tests = paths::NODE_MAJORS.map(|major| (major.to_string(), paths::node(major)));
        let nodes = [("system".into(), system_node(machine))].into_iter().chain(for_tests);
        let mut rows = Vec::new();
        for (name, node) in nodes.filter(|(name, _)| chosen.is_empty() || chosen.contains(name)) {
            let version = machine.operator(&node).arg("--version").ok().stdout;
            let label = format!(
                "{}Node {}",
                if name == "system" { "system " } else { "" },
                version.trim().trim_start_matches('v')
            );
            for (recipe, target) in [("heavy-imports", 10.0), ("tiny", 4.0)] {
                let workload =
                    Workload { machine, package: &package, node: node.clone(), recipe, parameters: json!({}) };
                let (ours, bare) = workload.rates(&numbered(ITEMS), SAMPLE, "fork");
                let row = Row::new(format!("2,000 `{recipe}`, {label}"), ours, "items/s").beside("bare node", bare);
                rows.push(if name == "system" { row.at_least(target) } else { row.detail() });
            }
        }
        report("recipes", &rows);
    });
}
