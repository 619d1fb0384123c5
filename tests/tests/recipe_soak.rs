//! 50,000 forked items. It takes minutes: `tests/run --test recipe_soak -- --ignored --nocapture`.

mod recipes_support;

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use aumos_tests::{Finished, Machine, Options, Run};
use recipes_support::workloads::{self, mean_close};
use recipes_support::{answer, numbered, recipe_run};
use serde_json::json;

const ITEMS: usize = 50_000;

/// By pid, the resident KiB and the open descriptors of the supervisor, the keeper and each template.
type Sample = BTreeMap<u32, (u64, usize)>;

fn sample(m: &Machine, supervisor: u32) -> Sample {
    let processes = m.processes();
    let children_of = |parents: &[u32]| {
        processes.iter().filter(|it| parents.contains(&it.parent)).map(|it| it.pid).collect::<Vec<_>>()
    };
    let keepers = children_of(&[supervisor]);
    let measure = |pid: u32| {
        let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        let kib =
            status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB")?.parse().ok())?;
        Some((pid, (kib, fs::read_dir(format!("/proc/{pid}/fd")).ok()?.count())))
    };
    [vec![supervisor], children_of(&keepers), keepers].concat().into_iter().filter_map(measure).collect()
}

#[test]
#[ignore = "takes minutes"]
fn fifty_thousand_items_finish_with_no_wrong_answer_no_hang_and_no_growth() {
    Options::accounts(1).on_disk().deadline(Duration::from_secs(3600)).run(|m| {
        let (package, ids, start) = (workloads::package(m).write(), numbered(ITEMS), Instant::now());
        let mut supervisor = recipe_run(m, &package, "tiny", &ids).start();
        let [early, late] = [ITEMS / 5, ITEMS / 100 * 98].map(|item| {
            while !m.home().join(format!("out/{}.json", ids[item])).exists() {
                assert!(supervisor.try_wait().unwrap().is_none(), "it ended before item {item}");
                std::thread::sleep(Duration::from_millis(100));
            }
            sample(m, supervisor.id())
        });
        // An item that hung or crashed would have been run again, fresh.
        let report = Finished::of(supervisor).exits(0).json();
        assert_eq!(report["runner"], json!({"mode": "fork", "forked": ITEMS, "fresh": 0}));
        println!("{:?}; (KiB, descriptors) by pid, at 20%: {early:?}, and at 98%: {late:?}", start.elapsed());

        assert!(early.len() >= 3 && early.keys().eq(late.keys()), "a template was replaced");
        // The supervisor holds a few descriptors for each item and each write under way, and SQLite a cache of 2 MiB.
        let is_flat = |(early, late): (&(u64, usize), &(u64, usize))| late.0 <= early.0 + 2048 && late.1 <= early.1 + 8;
        assert!(early.values().zip(late.values()).all(is_flat));
        for id in &ids {
            let found = answer(m, id);
            assert!(found["itemId"] == *id && found["mean"].as_f64() == Some(mean_close(id)), "{found}");
        }
    });
}
