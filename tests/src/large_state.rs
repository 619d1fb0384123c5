//! A state directory that is filled to any size through a program's own commands, for benchmarks.

use std::fmt::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;

use jiff::civil::Date;
use jiff::{Span, Timestamp};
use serde_json::{Value, json};

use crate::{Machine, Run, paths, wait_proposal};

/// The instance that every state has, on the paper portfolio `main`.
pub const MANAGER: &str = "manager";
/// How many days of closes each priced asset has. The last is yesterday's.
pub const DAYS: usize = 1000;

/// A state directory in the operator's home, and the program that works on it.
#[derive(Clone)]
pub struct LargeState<'m> {
    machine: &'m Machine,
    program: PathBuf,
    folder: String,
}

/// The program of this build.
pub fn current_program() -> PathBuf {
    format!("{}/aumos-supervisor", paths::BIN).into()
}

/// The program of release 0.1.0, which `bench-build` leaves.
pub fn released_program() -> PathBuf {
    let program = PathBuf::from(format!("{}/release-0.1.0/aumos-supervisor", paths::TOOLS));
    assert!(program.exists(), "release 0.1.0 is not built; run `tests/bench build`");
    program
}

/// The made-up symbol of a number: SAAA, SAAB and so on.
pub fn symbol(number: usize) -> String {
    let letter = |place: u32| char::from(b'A' + (number / 26_usize.pow(place) % 26) as u8);
    format!("S{}{}{}", letter(2), letter(1), letter(0))
}

fn day(number: usize) -> Date {
    let today = Timestamp::now().in_tz("UTC").expect("a known zone").date();
    today - Span::new().days((DAYS + 1 - number) as i64)
}

fn target(asset: usize, weight: f64) -> Value {
    json!({"type": "position-weight", "asset": {"class": "equity", "symbol": symbol(asset)}, "targetWeight": weight})
}

impl<'m> LargeState<'m> {
    /// Makes `main` with `holdings` shares, each with the closes of the last `days`, and installs [`MANAGER`] on it.
    pub fn new(machine: &'m Machine, program: PathBuf, folder: &str, holdings: usize, days: usize) -> Self {
        let state = Self { machine, program, folder: folder.into() };
        state.import_closes(0..holdings, days);

        let rows: String = (0..holdings).map(|asset| format!("{},100,USD\n", symbol(asset))).collect();
        machine.write("holdings.csv", format!("symbol,quantity,currency\nUSD,{},USD\n{rows}", holdings * 10_000));
        state.command(&format!("portfolio import holdings.csv --as main --paper --as-of {}", day(0))).ok();

        machine.package(MANAGER).capabilities(&["portfolio:read"]).write();
        state.install(MANAGER);
        state
    }

    /// A copy in `folder`, which replaces whatever is there, for `program`.
    pub fn copy(&self, program: PathBuf, folder: &str) -> Self {
        self.machine.sh(&format!("rm -rf {folder} && cp -a {} {folder}", self.folder)).ok();
        Self { machine: self.machine, program, folder: folder.into() }
    }

    /// The program with the words of `line`, which are split at spaces.
    pub fn command(&self, line: &str) -> Command {
        self.command_behind(&[], line)
    }

    /// The same, as the last arguments of `wrapper`.
    pub fn command_behind(&self, wrapper: &[&str], line: &str) -> Command {
        let program = self.program.to_str().expect("a plain path");
        let mut words = wrapper.iter().copied().chain([program]).chain(line.split(' '));
        let mut command = self.machine.operator(words.next().expect("a program"));
        command.args(words).env("AUMOS_HOME", self.machine.home().join(&self.folder));
        command
    }

    /// Writes `prices.csv`, with the closes of the last `days` for each of `assets`, and imports it.
    pub fn import_closes(&self, assets: Range<usize>, days: usize) {
        let dates = Vec::from_iter((DAYS - days..DAYS).map(|number| (number, day(number))));
        let mut rows = String::from("symbol,date,close,currency\n");
        for asset in assets {
            for (number, date) in &dates {
                let close = 100.0 + 9.0 * (*number as f64 / 40.0 + asset as f64).sin();
                let _ = writeln!(rows, "{},{date},{close:.2},USD", symbol(asset));
            }
        }
        self.machine.write("prices.csv", rows);
        self.command("prices import prices.csv").ok();
    }

    /// Another instance of [`MANAGER`]'s package.
    pub fn install(&self, name: &str) {
        self.command(&format!("install packages/{MANAGER} --as {name} --yes --portfolio main --runtime reference"))
            .ok();
    }

    /// Seals `count` judgements, spread over the days that have closes. Every fourth resizes one of the first 20 holdings.
    pub fn judge(&self, count: usize) {
        for number in 0..count {
            let mut proposal = wait_proposal();
            if number % 4 == 0 {
                proposal["action"] = "RESIZE".into();
                proposal["target"] = target(number / 4 % 20, 0.04);
            }
            let as_of = day(10 + number * (DAYS - 50) / count);
            let mut run =
                self.command(&format!("run {MANAGER} --as-of {as_of} -- aumos-supervisor call decision_submit"));
            run.arg(proposal.to_string()).ok();
        }
    }

    /// Has a manager propose more cash, which sells some of every holding, and returns the id of that run.
    pub fn propose_trades(&self) -> String {
        let mut proposal = wait_proposal();
        proposal["action"] = "REBALANCE".into();
        proposal["targets"] = json!([{"type": "cash-weight", "targetWeight": 0.8}]);
        self.machine.package("trader").file("proposal.json", proposal.to_string()).write();
        self.command("install packages/trader --yes --portfolio main --runtime reference").ok();

        let mut run = self.command("run trader --json -- sh -c");
        let ran = run.arg("aumos-supervisor call decision_submit - < proposal.json > /dev/null").ok().json();
        ran["runId"].as_str().expect("a run's id").into()
    }

    /// The command line that approves the orders of `run`, as this program sizes them.
    pub fn approval_of(&self, run: &str) -> String {
        let shown = self.command(&format!("orders show {run} --json")).ok().json();
        format!("orders approve {run} --approver investor --hash {}", shown["hash"].as_str().expect("a hash"))
    }
}
