//! The idle service with 1,000 instances, each with a schedule, a timed plan and a price plan: its memory and its
//! share of a core. `bench-service [SECONDS]` watches it for that long; the default takes in one walk of the prices.

#![forbid(unsafe_code)]

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use aumos_tests::bench::{self, Row};
use aumos_tests::{Machine, Options, Run, wait_proposal, wait_until};
use jiff::{SignedDuration, Timestamp};
use nix::sys::signal::Signal;
use serde_json::json;

const INSTANCES: usize = 1000;
const ZONES: [&str; 3] = ["America/New_York", "Europe/London", "Asia/Seoul"];

fn main() {
    let watch = Duration::from_secs(std::env::args().find_map(|word| word.parse().ok()).unwrap_or(310));
    Options::default().deadline(watch + Duration::from_secs(900)).run(|m| {
        install_instances(m);
        let mut service = m.supervisor(["serve"]).stderr(Stdio::null()).spawn().expect("start the service");
        let pid = service.id();
        wait_until("the service has read the fund", || m.state().join("service/state.json").exists());
        std::thread::sleep(Duration::from_secs(5));

        let (before, started) = (processor_time(pid), Instant::now());
        std::thread::sleep(watch);
        let share = (processor_time(pid) - before).as_secs_f64() / started.elapsed().as_secs_f64();
        let memory = bench::peak_mib(pid).expect("the service is alive");
        let [status] = bench::medians(5, [&mut || bench::run_silently(&mut m.supervisor(["status"]))]);
        let rows = m.supervisor(["status", "--json"]).ok().json()["instances"].take();
        let is_armed = |row: &&serde_json::Value| row["watching"] == 1 && row["nextWake"]["cause"] == "plan";
        assert_eq!(rows.as_array().expect("rows").iter().filter(is_armed).count(), INSTANCES);
        m.signal(pid, Signal::SIGTERM);
        assert!(service.wait().expect("wait for the service").success());

        bench::report(
            "service",
            &[
                Row::new("idle with 1,000 instances and 2,000 plans: peak memory", memory, "MiB").at_most(30.0),
                Row::new(format!("the same: processor, over {} s", watch.as_secs()), share * 100.0, "% of a core")
                    .at_most(0.1),
                Row::time("`status` for them all", status).detail(),
            ],
        );
    });
}

fn install_instances(m: &Machine) {
    let (package, now) = (m.package("idle").write(), Timestamp::now());
    let day = (now - SignedDuration::from_hours(48)).strftime("%Y-%m-%d");
    let prices: String = (0..INSTANCES).map(|index| format!("{day},S{index},XNAS,USD,100\n")).collect();
    m.supervisor(["prices", "import"])
        .arg(m.write("prices.csv", format!("date,symbol,market,currency,close\n{prices}")))
        .ok();
    for index in 0..INSTANCES {
        let (name, zone) = (format!("idle-{index}"), ZONES[index % ZONES.len()]);
        let tick = (now + SignedDuration::from_hours(12)).in_tz(zone).expect("a known zone");
        let cron = format!("{} {} * * *", index % 60, tick.hour());
        let settings = ["--as", &name, "--runtime", "reference", "--schedule", &cron, "--time-zone", zone];
        m.supervisor(["install", "--yes"]).arg(&package).args(settings).ok();

        let asset = json!({"class": "equity", "symbol": format!("S{index}"), "market": "XNAS"});
        let mut proposal = wait_proposal();
        proposal["plans"] = json!([
            {"intent": "Review.", "trigger": {"kind": "at-time", "at": format!("{:.3}", now + SignedDuration::from_hours(6))}},
            {"intent": "Buy.", "trigger": {"kind": "price-below", "asset": asset, "price": {"currency": "USD", "minorUnits": 1}}},
        ]);
        m.supervisor(["run", &name, "--", "aumos-supervisor", "call", "decision_submit", &proposal.to_string()]).ok();
    }
}

/// User and system time, of threads that have ended too. The kernel reports it in hundredths of a second.
fn processor_time(pid: u32) -> Duration {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).expect("the service is alive");
    let fields = stat.rsplit_once(") ").expect("a process name").1.split(' ');
    Duration::from_millis(10 * fields.skip(11).take(2).map(|ticks| ticks.parse::<u64>().expect("a count")).sum::<u64>())
}
