//! Tasks beyond fork mode's throughput: fresh mode, a compute-heavy recipe, the cache, and ten times the items.

#![forbid(unsafe_code)]

#[path = "../../tests/recipes_support/mod.rs"]
mod recipes_support;

use std::time::{Duration, Instant};

use aumos_tests::bench::{Row, medians, peak_mib, report};
use aumos_tests::{Finished, Options, Run};
use recipes_support::workloads::{self, Workload, system_node};
use recipes_support::{numbered, override_policy};
use serde_json::json;

/// The time of a first run, and the supervisor's peak memory in MiB.
fn first_run(workload: &Workload, items: usize) -> (Duration, f64) {
    workload.forget_answers();
    let (mut command, start, mut peak) = (workload.command(&numbered(items)), Instant::now(), 0.0);
    let supervisor = command.start();
    while let Some(mib) = peak_mib(supervisor.id()) {
        peak = mib;
        std::thread::sleep(Duration::from_millis(20));
    }
    Finished::of(supervisor).exits(0);
    (start.elapsed(), peak)
}

fn main() {
    Options::accounts(1).on_disk().deadline(Duration::from_secs(1800)).run(|machine| {
        let package = workloads::package(machine).write();
        let workload = |recipe, parameters| Workload {
            machine,
            package: &package,
            node: system_node(machine),
            recipe,
            parameters,
        };
        let (ours, bare) = workload("heavy-imports", json!({"rounds": 1000})).rates(&numbered(40), 40, "fork");
        let mut rows = vec![
            Row::new("40 compute-heavy items, fork mode", ours, "items/s").beside("bare node", bare).at_least(1.0),
        ];

        let tiny = workload("tiny", json!({}));
        let (before, (many, many_mib)) = (first_run(&tiny, 1000), first_run(&tiny, 10_000));
        let mut again = tiny.command(&numbered(10_000));
        let [cached] = medians(3, [&mut || assert_eq!(again.ok().json()["cached"], true)]);
        let after = first_run(&tiny, 1000);
        let (few, few_mib) = ((before.0 + after.0) / 2, before.1.max(after.1));
        rows.extend([
            Row::time("10,000 `tiny`, cached", cached).beside_time("first run", many).at_most(0.02),
            Row::time("10,000 `tiny`, time", many).beside_time("1,000 items", few).at_most(11.0).detail(),
            Row::new("10,000 `tiny`, supervisor's peak memory", many_mib, "MiB")
                .beside("1,000 items", few_mib)
                .detail(),
        ]);

        override_policy(machine, "fork.enabled = false");
        let (ours, bare) = workload("heavy-imports", json!({})).rates(&numbered(500), 200, "fresh");
        rows.push(Row::new("500 `heavy-imports`, fresh mode", ours, "items/s").beside("bare node", bare).at_least(1.3));
        report("tasks", &rows);
    });
}
