//! What every benchmark shares: fair timing, and one way to report.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// The median time of each of `contenders`. They take turns, after one round to warm up, so that a change in the
/// machine's load falls on all alike.
pub fn medians<const N: usize>(rounds: usize, mut contenders: [&mut dyn FnMut(); N]) -> [Duration; N] {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..=rounds {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            let start = Instant::now();
            contender();
            times.push(start.elapsed());
        }
    }
    times.map(|mut times| median(&mut times[1..]))
}

/// The middle time. It sorts `times`.
pub fn median(times: &mut [Duration]) -> Duration {
    times.sort_unstable();
    times[times.len() / 2]
}

/// Runs a command with no pipes to slow it, and asserts that it succeeds.
#[track_caller]
pub fn run_silently(command: &mut Command) {
    let status = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    assert!(status.as_ref().is_ok_and(|status| status.success()), "{command:?} ended with {status:?}");
}

/// The most memory that a live process has had resident, in MiB.
pub fn peak_mib(pid: u32) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.trim().strip_suffix(" kB")?;
    Some(kib.parse::<f64>().ok()? / 1024.0)
}

/// One measured figure, with its peer and its target if it has them.
pub struct Row {
    case: String,
    value: f64,
    unit: &'static str,
    peer: Option<(String, f64)>,
    target: Option<Target>,
    is_detail: bool,
}

enum Target {
    AtMost(f64),
    AtLeast(f64),
}

impl Row {
    /// A figure in any unit, with no peer and no target.
    pub fn new(case: impl Into<String>, value: f64, unit: &'static str) -> Self {
        Self { case: case.into(), value, unit, peer: None, target: None, is_detail: false }
    }

    /// A time, in milliseconds.
    pub fn time(case: impl Into<String>, time: Duration) -> Self {
        Self::new(case, time.as_secs_f64() * 1e3, "ms")
    }

    /// What a peer took or reached, in the same unit. A target then bounds ours divided by the peer's.
    pub fn beside(self, peer: impl Into<String>, value: f64) -> Self {
        Self { peer: Some((peer.into(), value)), ..self }
    }

    /// Like [`Self::beside`], for a row made by [`Self::time`].
    pub fn beside_time(self, peer: impl Into<String>, time: Duration) -> Self {
        self.beside(peer, time.as_secs_f64() * 1e3)
    }

    /// Sets a target that the figure, or its ratio to the peer's, must not pass.
    pub fn at_most(self, bound: f64) -> Self {
        Self { target: Some(Target::AtMost(bound)), ..self }
    }

    /// Sets a target that the figure, or its ratio to the peer's, must reach.
    pub fn at_least(self, bound: f64) -> Self {
        Self { target: Some(Target::AtLeast(bound)), ..self }
    }

    /// Marks a figure that explains others, and that the manual leaves out.
    pub fn detail(self) -> Self {
        Self { is_detail: true, ..self }
    }

    fn ratio(&self) -> Option<f64> {
        self.peer.as_ref().map(|(_, peers)| self.value / peers)
    }

    /// The target in words, and whether it is met.
    fn verdict(&self) -> Option<(String, bool)> {
        let (judged, unit) = self.ratio().map_or((self.value, self.unit), |ratio| (ratio, "times"));
        Some(match *self.target.as_ref()? {
            Target::AtMost(bound) => (format!("at most {bound} {unit}"), judged <= bound),
            Target::AtLeast(bound) => (format!("at least {bound} {unit}"), judged >= bound),
        })
    }

    fn to_json(&self, benchmark: &str) -> Value {
        let peer = self.peer.as_ref().map(|(name, value)| json!({"name": name, "value": value}));
        let (target, met) = self.verdict().unzip();
        json!({
            "schema": 1, "benchmark": benchmark, "case": self.case, "value": self.value, "unit": self.unit,
            "peer": peer, "ratio": self.ratio(), "target": target, "met": met, "detail": self.is_detail,
        })
    }
}

/// Prints the rows as a table, or as JSON lines if the benchmark was given `--json`.
pub fn report(benchmark: &str, rows: &[Row]) {
    if cfg!(debug_assertions)
        && std::env::var_os("AUMOS_TEST_BIN_DIR").is_none_or(|dir| dir.as_encoded_bytes().ends_with(b"debug"))
    {
        eprintln!("note: this measures a debug build; add --release");
    }
    let rows: Vec<Value> = rows.iter().map(|row| row.to_json(benchmark)).collect();
    if std::env::args().any(|argument| argument == "--json") {
        rows.iter().for_each(|row| println!("{row}"));
    } else {
        print!("{}", table(&rows));
    }
}

/// A Markdown table of the JSON rows that [`report`] prints, from any number of benchmarks.
pub fn table(rows: &[Value]) -> String {
    let mut lines =
        String::from("| Benchmark | Case | Measured | Peer | Ratio | Target |\n|---|---|---|---|---|---|\n");
    for row in rows {
        let text = |pointer| row.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let figure = |pointer| row.pointer(pointer).and_then(Value::as_f64).map(three_digits);
        let measured = format!("{} {}", figure("/value").unwrap_or_default(), text("/unit"));
        let peer = figure("/peer/value").map(|value| format!("{}: {value} {}", text("/peer/name"), text("/unit")));
        let met = row["met"].as_bool().map_or("", |met| if met { ": met" } else { ": MISSED" });
        let (peer, ratio) = (peer.unwrap_or_default(), figure("/ratio").unwrap_or_default());
        let (benchmark, case, target) = (text("/benchmark"), text("/case"), text("/target"));
        lines += &format!("| {benchmark} | {case} | {measured} | {peer} | {ratio} | {target}{met} |\n");
    }
    lines
}

fn three_digits(value: f64) -> String {
    let decimals = [100.0, 10.0, 1.0, 0.1].iter().take_while(|&&step| value.abs() < step).count();
    format!("{value:.decimals$}")
}
