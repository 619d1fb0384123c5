//! P10: whatever was acknowledged survives a crash, whole. Edits to the journal are tested with the journal.

mod run_support;

use std::sync::Mutex;
use std::time::{Duration, Instant};

use aumos_tests::{Finished, Options, Run, machine, wait_until};
use nix::sys::signal::Signal;
use run_support::*;
use serde_json::Value;

const AT_ONCE: u64 = 8;
const RUNS_EACH: u64 = 25;

/// SplitMix64, so that the moments are the same at every run of the test.
fn random(seed: u64) -> u64 {
    let mixed = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 16
}

#[test]
fn two_hundred_runs_killed_at_random_moments_lose_and_leave_nothing() {
    Options::accounts(6).deadline(Duration::from_secs(900)).run(|m| {
        let package = m.package(MANAGER).write();
        let script =
            format!("setsid sleep 600 & touch $HOME/file; {} > /dev/null && echo acknowledged; sleep 0.1", submit());
        let (acknowledged, endings) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
        std::thread::scope(|scope| {
            for lane in 0..AT_ONCE {
                let (package, script, acknowledged, endings) = (&package, &script, &acknowledged, &endings);
                scope.spawn(move || {
                    let name = format!("lane-{lane}");
                    m.supervisor(["install", package.to_str().unwrap(), "--yes", "--as", &name]).ok();
                    let start = || m.supervisor(["run", &name, "--events", "--", "sh", "-c", script]).start();
                    // The moments are spread over as long as a run takes on this machine, and a little more.
                    let timing = Instant::now();
                    Finished::of(start()).exits(0);
                    let usual = timing.elapsed();
                    for seed in (0..RUNS_EACH).map(|index| (lane * RUNS_EACH + index) * 2) {
                        let run = start();
                        std::thread::sleep(usual.mul_f64((random(seed) % 1200) as f64 / 1000.0));
                        let keeper = m
                            .run_processes()
                            .into_iter()
                            .find(|process| process.parent == run.id())
                            .map(|process| process.pid);
                        let victims = [[Some(run.id()), None], [keeper, None], [keeper, Some(run.id())]];
                        victims[(random(seed + 1) % 3) as usize]
                            .iter()
                            .flatten()
                            .for_each(|pid| m.signal(*pid, Signal::SIGKILL));
                        let run = Finished::of(run);
                        let lines: Vec<Value> =
                            run.stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
                        if run.stderr.contains("acknowledged") || run.stdout.contains("decided") {
                            acknowledged.lock().unwrap().push(lines[0]["runId"].clone());
                        }
                        endings
                            .lock()
                            .unwrap()
                            .push(lines.last().map_or(Value::Null, |last| last["failure"]["code"].clone()));
                    }
                });
            }
        });

        wait_until("the keepers have gone", || keepers(m).is_empty());
        let runs = m.supervisor(["runs", "list", "--json", "--limit", "1000"]).ok().json();
        let (runs, acknowledged, endings) =
            (runs.as_array().unwrap(), acknowledged.into_inner().unwrap(), endings.into_inner().unwrap());
        let count = |outcome: &str| runs.iter().filter(|run| run["outcome"] == outcome).count();
        println!(
            "{} acknowledged; on record: {} decided, {} failed",
            acknowledged.len(),
            count("decided"),
            count("failed")
        );
        assert!(!acknowledged.is_empty() && count("failed") > 0, "the moments missed one side of the seal");
        assert_eq!(count("decided") + count("failed"), runs.len());
        for id in &acknowledged {
            assert!(runs.iter().any(|run| run["runId"] == *id && run["outcome"] == "decided"), "{id} was lost");
        }
        assert!(endings.iter().all(|code| code.is_null() || code == "keeper-lost"), "{endings:?}");
        m.supervisor(["journal", "verify"]).ok();
        assert_nothing_left(m);

        let holders: Vec<_> = (0..6)
            .map(|lane| {
                started(m.supervisor(["run", &format!("lane-{lane}"), "--", "sh", "-c", "echo ready; sleep 600"]))
            })
            .collect();
        assert_eq!(keepers(m).len(), holders.len(), "every account can be leased");
    });
}

#[test]
fn a_full_disk_gives_a_clear_error_and_loses_nothing() {
    machine(|m| {
        let state = m.make_folder(".aumos").display().to_string();
        root(&format!("mount -t tmpfs -o size=4m,mode=700,uid={} tmpfs {state}", m.operator_account().uid)).ok();
        install(m);
        let before = ended(&agent(m, &submit()).ok(), "decided", None);
        let (fill, free) = (format!("cat /dev/zero > {state}/filler || true"), format!("rm {state}/filler"));

        root(&fill).ok();
        ended(&agent(m, &submit()).exits(1).says("is full"), "failed", Some("disk-full"));
        root(&free).ok();

        // It fills while the run goes, so the judgement must be refused and not acknowledged.
        let wait_for_full = "echo ready; until [ -e /etc/full ]; do sleep 0.05; done";
        let big = submit().replace("Nothing changed.", &"x".repeat(100_000));
        let run = started(agent(m, &format!("{wait_for_full}; {big}")));
        root(&format!("{fill}; touch /etc/full")).ok();
        let run = Finished::of(run).exits(1).says("is full");
        assert_eq!(run.json()["outcome"], "failed");
        root(&free).ok();

        m.supervisor(["journal", "verify", "--expect-head", before["journal"]["hash"].as_str().unwrap()]).ok();
        assert_eq!(m.supervisor(["runs", "list", "--json"]).ok().json()[0]["outcome"], "failed");
        ended(&agent(m, &submit()).ok(), "decided", None);
        assert_nothing_left(m);
    });
}
