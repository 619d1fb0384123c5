//! The commands that read or change a fund, at a usual size and at ten times that.
//!
//! For each thing that grows it reports the command whose time grew most and the one whose memory did, and every other
//! that grew faster than its input. Arguments such as `prices` choose among the things. Each figure goes to stderr.

#![forbid(unsafe_code)]

use std::fs;
use std::time::{Duration, Instant};

use aumos_tests::bench::{Row, report, run_silently};
use aumos_tests::large_state::{DAYS, LargeState, MANAGER, current_program, symbol};
use aumos_tests::{Machine, Options, Run};

/// Ten times, with room for noise and for a sort.
const LINEAR: f64 = 13.0;
const USUAL_HOLDINGS: usize = 20;

/// What grows, and its usual size.
const SIZES: [(Growing, &str, usize); 5] = [
    (Growing::Holdings, "holdings", 499),
    (Growing::Prices, "prices", 50 * DAYS),
    (Growing::Judgements, "judgements", 200),
    (Growing::Runs, "runs", 200),
    (Growing::Instances, "instances", 50),
];

#[derive(Clone, Copy)]
enum Growing {
    Holdings,
    Prices,
    Judgements,
    Runs,
    Instances,
}

struct Cost {
    command: String,
    milliseconds: f64,
    peak_mib: f64,
}

fn main() {
    Options::default().on_disk().deadline(Duration::from_secs(3600)).run(|m| {
        let chosen = Vec::from_iter(std::env::args().skip(1).filter(|argument| argument != "--json"));
        let mut rows = Vec::new();
        for (growing, name, usual) in SIZES {
            if chosen.is_empty() || chosen.iter().any(|chosen| chosen == name) {
                let [small, large] = [usual, 10 * usual].map(|size| costs(m, growing, size));
                rows.extend(fastest_growing(&format!("{} {name}", 10 * usual), &small, &large));
            }
        }
        report("growth", &rows);
    });
}

fn costs(m: &Machine, growing: Growing, size: usize) -> Vec<Cost> {
    m.sh("rm -rf grown grown.tar").ok();
    let (holdings, days) = if let Growing::Holdings = growing { (size, 5) } else { (USUAL_HOLDINGS, DAYS) };
    let state = LargeState::new(m, current_program(), "grown", holdings, days);
    match growing {
        Growing::Holdings => {}
        Growing::Prices => state.import_closes(0..size / DAYS, DAYS),
        Growing::Judgements => state.judge(size),
        Growing::Runs => (0..size).for_each(|_| run_silently(&mut state.command(&format!("run {MANAGER} -- true")))),
        Growing::Instances => (0..size).for_each(|number| state.install(&format!("another-{number}"))),
    }
    let run = state.propose_trades();
    m.sh("sync -f .").ok();

    let reading = format!(
        "status, doctor, list, runs list, runs show {run}, spend, inspect packages/{MANAGER}, policy explain {MANAGER}, \
         portfolio show, portfolio list, portfolio history, prices list, prices actions, orders list --all, \
         orders show {run}, plans list, theses list, compare, report, journal verify, journal export"
    );
    let mut costs = Vec::from_iter(reading.split(", ").map(|line| cost(m, &state, line, 3)));

    // Each of these can follow those before it.
    let (asset, approve) = (symbol(0), state.approval_of(&run));
    let changing = format!(
        "{approve}, run {MANAGER}, install packages/{MANAGER} --as new --yes --portfolio main --runtime reference, \
         configure {MANAGER} --timeout 1h, configure --all --network web, upgrade {MANAGER} --yes, pause {MANAGER}, \
         resume {MANAGER}, event manual Look, portfolio mandate --max-position-weight 0.5, \
         portfolio assign {asset} --to {MANAGER}, portfolio import holdings.csv --as main, \
         portfolio copy main trial --paper, prices import prices.csv, prices remove {asset}, journal repair, \
         backup grown.tar, prune, remove {MANAGER} --yes"
    );
    costs.extend(changing.split(", ").map(|line| cost(m, &state, line, 1)));

    m.sh("rm -r grown && sync -f .").ok();
    costs.push(cost(m, &state, "restore grown.tar", 1));
    costs
}

/// The best of `tries`. A command that takes over a second is tried once.
fn cost(m: &Machine, state: &LargeState, line: &str, tries: usize) -> Cost {
    let mut best = Duration::MAX;
    for _ in 0..tries {
        let mut command = state.command_behind(&["time", "--format=%M", "--output=peak"], line);
        let start = Instant::now();
        run_silently(&mut command);
        best = best.min(start.elapsed());
        if best > Duration::from_secs(1) {
            break;
        }
    }

    let kib: f64 = fs::read_to_string(m.home().join("peak")).unwrap().trim().parse().unwrap();
    let is_name = |word: &&str| *word != MANAGER && word.chars().all(|letter| letter.is_ascii_lowercase());
    let command = Vec::from_iter(line.split(' ').take(2).take_while(is_name)).join(" ");
    Cost { command, milliseconds: best.as_secs_f64() * 1e3, peak_mib: kib / 1024.0 }
}

fn fastest_growing(size: &str, small: &[Cost], large: &[Cost]) -> Vec<Row> {
    let mut rows = Vec::new();
    for (unit, of) in [("ms", (|cost| cost.milliseconds) as fn(&Cost) -> f64), ("MiB", |cost| cost.peak_mib)] {
        let growth = |(small, large): &(&Cost, &Cost)| of(large) / of(small);
        let mut pairs = Vec::from_iter(small.iter().zip(large));
        pairs.sort_by(|a, b| growth(b).total_cmp(&growth(a)));

        for (place, pair @ (small, large)) in pairs.iter().enumerate() {
            eprintln!("{size}: {}: {:.1} {unit}, from {:.1}", large.command, of(large), of(small));
            if place == 0 || growth(pair) > LINEAR {
                let row = Row::new(format!("{size}: `{}`", large.command), of(large), unit);
                let row = row.beside("a tenth as many", of(small)).at_most(LINEAR);
                rows.push(if unit == "ms" || growth(pair) > LINEAR { row } else { row.detail() });
            }
        }
    }
    rows
}
