//! 10,000 runs killed at random instants, with the service among the victims.
//!
//! It takes minutes: `tests/run --test durability -- --ignored --nocapture`. `AUMOS_TEST_RUNS` sets another count.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use aumos_tests::{Finished, Machine, Options, Run, wait_until};
use nix::sys::signal::Signal;
use serde_json::Value;

use crate::book_support::{ask, journal};
use crate::run_support::{assert_nothing_left, keepers, started, submit};
use crate::{Random, run};

const LANES: usize = 4;
const ACCOUNTS: usize = 6;

/// Starts runs and kills the supervisor, the keeper or both, until `left` is used up. Returns the acknowledged ones.
fn kill_runs(m: &Machine, lane: usize, left: &AtomicUsize) -> Vec<Value> {
    let script =
        format!("setsid sleep 600 & touch $HOME/file; {} >/dev/null && echo acknowledged; sleep 0.05", submit());
    let start = || m.supervisor(["run", &format!("lane-{lane}"), "--events", "--", "sh", "-c", &script]).start();

    // The instants are spread over as long as a run takes here, and a little more. A first run takes far longer.
    Finished::of(start()).exits(0);
    let timing = Instant::now();
    Finished::of(start()).exits(0);
    let usual = timing.elapsed();

    let (mut random, mut acknowledged) = (Random(lane as u64), Vec::new());
    while left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(1)).is_ok() {
        let supervisor = start();
        std::thread::sleep(usual.mul_f64(random.below(1100) as f64 / 1000.0));
        let keeper = m.run_processes().into_iter().find(|it| it.parent == supervisor.id()).map(|it| it.pid);
        let victims = [[Some(supervisor.id()), None], [keeper, None], [keeper, Some(supervisor.id())]];
        victims[random.below(3)].iter().flatten().for_each(|&pid| m.signal(pid, Signal::SIGKILL));

        let ended = Finished::of(supervisor);
        let last: Value =
            ended.stdout.lines().last().and_then(|line| serde_json::from_str(line).ok()).unwrap_or_default();
        let failure = &last["failure"];
        assert!(
            failure.is_null() || failure["code"] == "keeper-lost",
            "a kill was taken for something else: {failure}"
        );

        if ended.stderr.contains("acknowledged") || ended.stdout.contains("decided") {
            let first: Value = serde_json::from_str(ended.stdout.lines().next().unwrap()).unwrap();
            acknowledged.push(first["runId"].clone());
        }
    }
    acknowledged
}

fn serve(m: &Machine) -> std::process::Child {
    m.supervisor(["serve"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// Posts events and kills the service that answers them, until `is_over`. Returns the events' ids.
fn kill_services(m: &Machine, is_over: &AtomicBool) -> Vec<String> {
    let (mut random, mut posted) = (Random(99), Vec::new());
    while !is_over.load(Ordering::Relaxed) {
        let (mut service, id) = (serve(m), format!("soak-{}", posted.len()));
        run(m, &format!("event manual Wake. --instance woken --id {id}")).exits(0);
        posted.push(id);
        // A run that the kill cut short would otherwise hold the next one back for minutes.
        run(m, "resume woken").exits(0);

        std::thread::sleep(Duration::from_millis(random.below(1500) as u64));
        m.signal(service.id(), Signal::SIGKILL);
        service.wait().unwrap();
    }
    posted
}

#[test]
#[ignore = "a soak"]
fn runs_and_services_killed_at_random_instants_lose_nothing_and_strand_no_account() {
    let count = std::env::var("AUMOS_TEST_RUNS").map_or(10_000, |count| count.parse().unwrap());
    Options::accounts(ACCOUNTS as u32).on_disk().deadline(Duration::from_secs(6 * 3600)).run(|m| {
        let package = m.package("manager").write();
        for name in (0..ACCOUNTS).map(|lane| format!("lane-{lane}")).chain(["woken".into()]) {
            run(m, &format!("install {} --yes --runtime reference --as {name}", package.display())).exits(0);
        }

        let (left, is_over) = (&AtomicUsize::new(count), &AtomicBool::new(false));
        let (acknowledged, posted) = std::thread::scope(|scope| {
            let services = scope.spawn(|| kill_services(m, is_over));
            let lanes: Vec<_> = (0..LANES).map(|lane| scope.spawn(move || kill_runs(m, lane, left))).collect();
            let ended: Vec<_> = lanes.into_iter().map(|lane| lane.join()).collect();
            is_over.store(true, Ordering::Relaxed);
            (ended.into_iter().flat_map(Result::unwrap).collect::<Vec<_>>(), services.join().unwrap())
        });

        // A last service answers whatever the others left.
        let mut service = serve(m);
        let fund = rusqlite::Connection::open(m.state().join("fund.db")).unwrap();
        let answered = || fund.query_row("SELECT count(used) FROM events", [], |row| row.get::<_, i64>(0)).unwrap();
        wait_until("every event has been answered", || {
            run(m, "resume woken").exits(0);
            answered() == posted.len() as i64
        });
        m.signal(service.id(), Signal::SIGTERM);
        service.wait().unwrap();
        wait_until("the keepers have gone", || keepers(m).is_empty());

        let runs = ask(m, "runs list --limit 1000000");
        let runs = runs.as_array().unwrap();
        let decided: BTreeSet<_> = runs.iter().filter(|run| run["outcome"] == "decided").map(|run| run["runId"].as_str()).collect();
        println!(
            "{count} runs and {} services were killed; {} judgements were acknowledged; {} of the {} runs on record are decided",
            posted.len(), acknowledged.len(), decided.len(), runs.len()
        );
        assert!(!acknowledged.is_empty() && decided.len() < runs.len(), "the instants missed one side of the seal");
        assert!(acknowledged.iter().all(|id| decided.contains(&id.as_str())), "an acknowledged judgement was lost");
        assert!(runs.iter().all(|run| run["outcome"].is_string()), "a run was left open");
        assert_eq!(journal(m).iter().filter(|entry| entry["kind"] == "judgement").count(), decided.len());
        run(m, "journal verify").exits(0);
        assert_nothing_left(m);

        let hold = |lane| started(m.supervisor(["run", &format!("lane-{lane}"), "--", "sh", "-c", "echo ready; sleep 600"]));
        let holders: Vec<_> = (0..ACCOUNTS).map(hold).collect();
        assert_eq!(keepers(m).len(), holders.len(), "every account can be leased");
    });
}
