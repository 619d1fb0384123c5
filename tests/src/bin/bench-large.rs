//! Large packages and large funds, beside release 0.1.0 on the same input.
//!
//! The argument `packages` or `funds` chooses one of the two.

#![forbid(unsafe_code)]

use std::time::{Duration, Instant};

use aumos_tests::bench::{Row, median, medians, report, run_silently};
use aumos_tests::large_state::{DAYS, LargeState, current_program, released_program};
use aumos_tests::{Machine, Options, Run};
use serde_json::json;

const RELEASE: &str = "release 0.1.0";
const FILES: usize = 20_000;

fn main() {
    Options::default().on_disk().deadline(Duration::from_secs(3600)).run(|m| {
        let chosen = Vec::from_iter(std::env::args().skip(1).filter(|argument| argument != "--json"));
        let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|chosen| chosen == name);
        if is_chosen("packages") {
            report("large", &launch(m));
        }
        if is_chosen("funds") {
            for case in [approval, list_of_prices, report_of_judgements] {
                report("large", &[case(m)]);
            }
        }
    });
}

fn launch(m: &Machine) -> Vec<Row> {
    let server = json!({"command": "cat"});
    for (name, has_servers) in [("plain", false), ("served", true)] {
        let mut package = m.package(name);
        for number in 0..FILES {
            package = package.file(&format!("node_modules/m{}/f{number}.js", number / 100), "// A line.\n".repeat(200));
        }
        if has_servers {
            package = package
                .set("credentials", json!([{"name": "key", "description": "For the servers."}]))
                .file(".mcp.json", json!({"mcpServers": {"a": server, "b": server, "c": server}}).to_string());
        }
        package.write();
    }

    let released = LargeState::new(m, released_program(), "packages-released", 1, 1);
    for name in ["plain", "served"] {
        released.command(&format!("install packages/{name} --yes --portfolio main --runtime reference")).ok();
    }
    released.command("credential set served key").feed("a-key-for-the-servers").exits(0);
    let current = released.copy(current_program(), "packages-current");
    m.sh("sync").ok();

    let launch = |state: &LargeState, name: &str| run_silently(&mut state.command(&format!("run {name} -- true")));
    let [plain, served, plain_before, served_before] = medians(
        5,
        [
            &mut || launch(&current, "plain"),
            &mut || launch(&current, "served"),
            &mut || launch(&released, "plain"),
            &mut || launch(&released, "served"),
        ],
    );
    let with_servers = || Row::time("The same with three credentialed servers", served);
    vec![
        Row::time("A run of a 20,000-file package", plain).beside_time(RELEASE, plain_before).at_most(0.5),
        with_servers().beside_time(format!("{RELEASE} with none"), plain_before).at_most(0.5),
        with_servers().beside_time(RELEASE, served_before),
    ]
}

/// The current program opens a copy of the release's state, which it has migrated before it is timed.
fn beside_release(case: &str, released: &LargeState, line: &str) -> Row {
    let current = released.copy(current_program(), "current");
    let [ours, theirs] = medians(
        1,
        [&mut || run_silently(&mut current.command(line)), &mut || run_silently(&mut released.command(line))],
    );
    Row::time(case, ours).beside_time(RELEASE, theirs)
}

fn report_of_judgements(m: &Machine) -> Row {
    let released = LargeState::new(m, released_program(), "judgements", 20, DAYS);
    released.judge(3000);
    beside_release("`report`, 3,000 judgements", &released, "report").at_most(0.1)
}

fn list_of_prices(m: &Machine) -> Row {
    let released = LargeState::new(m, released_program(), "prices", 500, DAYS);
    beside_release("`prices list`, 500,000 rows", &released, "prices list").at_most(0.01)
}

fn approval(m: &Machine) -> Row {
    // With its cash, that is as many rows as a file of holdings may have.
    let waiting = LargeState::new(m, released_program(), "positions", 4999, 2);
    let run = waiting.propose_trades();

    let [ours, theirs] = [current_program(), released_program()].map(|program| {
        median(&mut [(); 3].map(|()| {
            let state = waiting.copy(program.clone(), "approving");
            let (mut approve, start) = (state.command(&state.approval_of(&run)), Instant::now());
            run_silently(&mut approve);
            start.elapsed()
        }))
    });
    Row::time("Approving trades in 4,999 positions", ours).beside_time(RELEASE, theirs).at_most(0.2)
}
