//! The recipes that the benchmarks and the soak run, and how to run them without us.

use std::fmt::Write;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use aumos_tests::{Finished, Machine, PackageBuilder, Run};
use serde_json::{Value, json};

use super::{manager, recipe, recipe_run, request};

const MODULES: usize = 44;
const FUNCTIONS: usize = 36;

/// 250 made-up bars that follow from an id. [`mean_close`] mirrors it.
const BARS: &str = "export function barsOf(id) {
  let seed = [...id].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 65521, 7);
  return Array.from({ length: 250 }, () => {
    seed = (seed * 4099 + 1) % 65521;
    const close = 100 + seed / 1000;
    return { open: close - 0.3, high: close + 1.1, low: close - 0.9, close, volume: seed };
  });
}
";

const TINY: &str = "const chunks = [];
for await (const chunk of process.stdin) chunks.push(chunk);
const { itemId } = JSON.parse(Buffer.concat(chunks).toString());
const mean = barsOf(itemId).reduce((sum, bar) => sum + bar.close, 0) / 250;
process.stdout.write(`${JSON.stringify({ ok: true, output: { itemId, mean } })}\\n`);
";

const HEAVY: &str = "let text = '';
process.stdin.setEncoding('utf8').on('data', (chunk) => (text += chunk)).on('end', () => {
  const { itemId, parameters } = JSON.parse(text);
  const bars = barsOf(itemId);
  let values;
  for (let round = 0; round < (parameters.rounds ?? 1); round += 1) values = STUDIES.map((study) => study.band0(bars).value);
  const digest = createHash('sha256').update(JSON.stringify(values)).digest('hex');
  process.stdout.write(`${JSON.stringify({ ok: true, output: { itemId, values, digest } })}\\n`, () => process.exit(0));
});
";

/// What `tiny` must answer.
pub fn mean_close(id: &str) -> f64 {
    let mut seed = id.bytes().fold(7, |sum, letter| (sum * 31 + u32::from(letter)) % 65521);
    let close = |_| {
        seed = (seed * 4099 + 1) % 65521;
        100.0 + f64::from(seed) / 1000.0
    };
    (0..250).map(close).sum::<f64>() / 250.0
}

fn study(module: usize) -> String {
    let mut source = String::new();
    for function in 0..FUNCTIONS {
        let (days, decay) = (5 + (module * 11 + function) % 50, 2 + function % 7);
        let _ = write!(
            source,
            "/** Study {module}, band {function}: where the close stands in its {days}-day band, with older days fading. */
export function band{function}(bars, {{ days = {days}, decay = 1 / {decay} }} = {{}}) {{
  if (bars.length < days) return {{ study: 'study-{module}-band-{function}', value: null }};
  let total = 0;
  let faded = 0;
  for (let day = 0; day < bars.length; day += 1) {{
    total += bars[day].close - (day < days ? 0 : bars[day - days].close);
    const middle = total / Math.min(day + 1, days);
    const width = Math.sqrt(1 + bars[day].high - bars[day].low);
    faded += decay * ((bars[day].close - middle) / width - faded);
  }}
  return {{ study: 'study-{module}-band-{function}', value: Math.round(faded * 1e6) / 1e6 }};
}}
"
        );
    }
    source
}

/// `tiny` is one file. `heavy-imports` imports 45 modules, 1 MB in all, and repeats its arithmetic `rounds` times.
/// `check` stands in front of `state/*.json`. `$AUMOS_BENCH_RECIPES` may name a folder of files to lay over `recipes/`.
pub fn package(m: &Machine) -> PackageBuilder<'_> {
    let mut heavy = String::from("import { createHash } from 'node:crypto';\nimport process from 'node:process';\n");
    let mut package = manager(m, "workloads").file("recipes/lib/bars.mjs", BARS);
    for module in 0..MODULES {
        let _ = writeln!(heavy, "import * as study{module} from './lib/study{module}.mjs';");
        package = package.file(&format!("recipes/lib/study{module}.mjs"), study(module));
    }
    let studies: Vec<String> = (0..MODULES).map(|module| format!("study{module}")).collect();
    let _ = writeln!(
        heavy,
        "import {{ barsOf }} from './lib/bars.mjs';\nconst STUDIES = [{}];\n{HEAVY}",
        studies.join(", ")
    );
    package = package
        .recipe("tiny", &format!("{BARS}{TINY}"))
        .recipe("heavy-imports", &heavy)
        .recipe("check", &recipe("process.exitCode = JSON.parse(request.content).weight <= 1 ? 0 : 1;"))
        .set("validates", json!({"check": ["state/*.json"]}));
    match std::env::var_os("AUMOS_BENCH_RECIPES") {
        Some(folder) => lay_over(package, Path::new(&folder), "recipes"),
        None => package,
    }
}

fn lay_over<'m>(package: PackageBuilder<'m>, folder: &Path, at: &str) -> PackageBuilder<'m> {
    fs::read_dir(folder).unwrap().flatten().fold(package, |package, entry| {
        let at = format!("{at}/{}", entry.file_name().display());
        if entry.path().is_dir() {
            lay_over(package, &entry.path(), &at)
        } else {
            package.file(&at, fs::read(entry.path()).unwrap())
        }
    })
}

/// One recipe on one Node.
pub struct Workload<'a> {
    pub machine: &'a Machine,
    pub package: &'a Path,
    pub node: PathBuf,
    pub recipe: &'a str,
    pub parameters: Value,
}

impl Workload<'_> {
    /// `recipe run`, from the start of the command to its end, with whatever is in the cache.
    pub fn command(&self, ids: &[String]) -> Command {
        let mut command = recipe_run(self.machine, self.package, self.recipe, ids);
        command.args(["--parameters", &self.parameters.to_string()]).env("AUMOS_NODE", &self.node);
        command
    }

    pub fn forget_answers(&self) {
        self.machine.sh("rm -rf out .aumos/recipes/tasks.db*").ok();
    }

    /// The time that we take with nothing cached, all of it in `mode`.
    pub fn ours(&self, ids: &[String], mode: &str) -> Duration {
        self.forget_answers();
        let (mut command, start) = (self.command(ids), Instant::now());
        let (finished, took) = (command.ok(), start.elapsed());
        assert_eq!(finished.json()["runner"][if mode == "fork" { "forked" } else { mode }], ids.len(), "{finished}");
        took
    }

    /// The time that one `node` for each item takes, behind `wrapper`, on all cores. Nothing is synced.
    pub fn theirs(&self, ids: &[String], wrapper: &[&str]) -> Duration {
        let (folder, next) = (self.machine.make_folder("theirs"), AtomicUsize::new(0));
        let (operator, entrypoint) =
            (self.machine.operator_account(), self.package.join(format!("recipes/{}.mjs", self.recipe)));
        let words: Vec<&Path> = wrapper.iter().map(Path::new).chain([self.node.as_path(), &entrypoint]).collect();
        for id in ids {
            let mut request = request(self.recipe, id);
            request["parameters"] = self.parameters.clone();
            fs::write(folder.join(format!("{id}.request")), request.to_string()).unwrap();
        }
        let lane = || {
            while let Some(id) = ids.get(next.fetch_add(1, Ordering::Relaxed)) {
                let (stdin, stdout) = (File::open(folder.join(format!("{id}.request"))), File::create(folder.join(id)));
                let mut command = operator.command(words[0]);
                Finished::of(command.args(&words[1..]).stdin(stdin.unwrap()).stdout(stdout.unwrap()).spawn().unwrap())
                    .exits(0);
            }
        };
        let start = Instant::now();
        std::thread::scope(|scope| (0..cores()).for_each(|_| drop(scope.spawn(lane))));
        start.elapsed()
    }

    /// Items a second for us and for bare `node`. Its rate is steady, so it runs `sample` of the items, half before us and
    /// half after. Each of its answers must be ours.
    pub fn rates(&self, ids: &[String], sample: usize, mode: &str) -> (f64, f64) {
        let (first, second) = ids[..sample].split_at(sample / 2);
        let (before, ours, after) = (self.theirs(first, &[]), self.ours(ids, mode), self.theirs(second, &[]));
        for id in &ids[..sample] {
            let read = |path: String| fs::read_to_string(self.machine.home().join(path)).unwrap();
            assert_eq!(
                format!("{{\"ok\":true,\"output\":{}}}\n", read(format!("out/{id}.json"))),
                read(format!("theirs/{id}"))
            );
        }
        (ids.len() as f64 / ours.as_secs_f64(), sample as f64 / (before + after).as_secs_f64())
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// The `node` on the operator's PATH.
pub fn system_node(m: &Machine) -> PathBuf {
    m.sh("command -v node").ok().stdout.trim().into()
}
