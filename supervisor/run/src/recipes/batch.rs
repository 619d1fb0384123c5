//! `recipe run`: one task, with its answers in a directory of the caller's.

use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use aumos_amp::text;
use aumos_amp::time::{self, Timestamp};
use aumos_gateway::workspace::{readings, tasks_file};
use aumos_home::data;
use aumos_home::output::{self, Format};
use aumos_home::packages;
use aumos_home::{Code, Error, Result};
use aumos_sandbox::Pool;
use aumos_tasks::{Context, ItemFailure, MOST_ITEMS, Spec, Started, State, Status, Tasks};
use aumos_validator::{Folder, FolderPath};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};

use super::items::Items;

/// Inside the output directory while the command runs, since a rename cannot cross file systems.
const STAGING: &str = ".aumos-staging";
const FAILURES_SHOWN: u64 = 20;

#[derive(clap::Args)]
pub struct Run {
    /// A package's directory, or a catalogue id
    package: String,
    /// The id of one of its recipes
    recipe: String,
    /// Each line is an item id, or a JSON request: {"itemId", "input", "parameters", "asOf", "readings"}
    #[arg(long, value_name = "FILE")]
    items: PathBuf,
    /// Where each <itemId>.json goes
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A JSON object, for the items that have none of their own
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = parse_parameters)]
    parameters: Box<RawValue>,
    /// The requests' asOf [default: the start of today in UTC, so that answers stay cached all day]
    #[arg(long, value_name = "TIME", value_parser = time::parse_or_date)]
    as_of: Option<Timestamp>,
    /// Whose cached filings and prices the items are handed
    #[arg(long, value_name = "ID", default_value = "default")]
    portfolio: String,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Report {
    schema: u32,
    #[serde(flatten)]
    status: Status,
    cached: bool,
    out: PathBuf,
    failures: Vec<ItemFailure>,
}

fn parse_parameters(given: &str) -> std::result::Result<Box<RawValue>, String> {
    let value = aumos_amp::json::parse(given.as_bytes()).map_err(|error| error.to_string())?;
    to_raw_value(&value)
        .ok()
        .filter(|_| value.is_object())
        .ok_or_else(|| "it must be an object, as in {\"window\":20}".into())
}

impl Run {
    pub fn run(self) -> Result {
        let home = aumos_home::process::home()?;
        let package = packages::resolve(&home, &self.package)?;
        let items = Items::open(&self.items)?;
        let pool = Pool::open()?;
        let runner = super::runner(&home, &pool, super::lease(&pool)?, &package)?;
        runner.recipe(&self.recipe)?;

        let out = Out::claim(&self.out)?;
        let context = Context {
            runner,
            folder: Arc::new(Folder::open(&out.path, &out.path.join(STAGING), None)?),
            scope: out.path.to_string_lossy().into(),
            package_digest: package.digest.clone(),
            readings: readings(data::vendors(&home, &self.portfolio)),
        };
        let tasks = Tasks::open(&tasks_file(&home.folder(super::FOLDER)?), context)?;
        let as_of = self.as_of.unwrap_or_else(start_of_today);
        let spec =
            Spec { recipe_id: self.recipe, as_of, parameters: self.parameters, output_path: FolderPath::default() };
        let Started { status, cached } = tasks.start(spec, items, None)?;
        let status = follow(&tasks, status)?;

        let failures =
            tasks.failures(&status.task_run_id, if self.format.json { MOST_ITEMS } else { FAILURES_SHOWN })?;
        let report = Report { schema: 1, status, cached, out: out.path.clone(), failures };
        self.format.print(&report, || report.for_people())?;
        outcome(&report.status)
    }
}

fn outcome(status: &Status) -> Result {
    match (&status.error, status.state) {
        (_, State::Completed) => Ok(()),
        (Some(error), _) => Err(Error::new(Code::TaskFailed, error)),
        (None, _) => {
            let counts = status.counts;
            Err(Error::new(
                Code::ItemsFailed,
                format!("{} of {} items have no answer", counts.total - counts.done, counts.total),
            ))
        }
    }
}

fn start_of_today() -> Timestamp {
    let now = time::now();
    Timestamp::from_second(now.as_second() - now.as_second().rem_euclid(24 * 60 * 60)).unwrap_or(now)
}

/// Shows progress until the task ends: a bar on a terminal, and a line every few seconds elsewhere.
pub(super) fn follow(tasks: &Tasks, mut status: Status) -> Result<Status> {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {human_pos}/{human_len} {msg}, {eta} left");
    let bar = ProgressBar::new(status.counts.total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let bar = bar.with_prefix(status.recipe_id.clone());
    let (is_plain, mut said) = (!std::io::stderr().is_terminal(), Instant::now());
    while status.state == State::Running && tasks.is_working_on(&status.task_run_id) {
        let counts = status.counts;
        bar.set_message(format!("({} failed)", counts.failed));
        bar.set_position(counts.done + counts.failed);
        if is_plain && said.elapsed() >= Duration::from_secs(5) {
            output::note(&format!("{} of {} done, {} failed", counts.done, counts.total, counts.failed));
            said = Instant::now();
        }
        status = tasks.wait(&status.task_run_id, Duration::from_millis(200))?;
    }
    bar.finish_and_clear();
    Ok(tasks.wait(&status.task_run_id, Duration::ZERO)?)
}

impl Report {
    fn for_people(&self) -> String {
        let Status { counts, from_cache, runner, .. } = &self.status;
        let mut lines =
            format!("{} of {} answers are in {}", counts.done, counts.total, text::line(&self.out.to_string_lossy()));
        if *from_cache > 0 {
            let _ = write!(lines, ", {from_cache} of them from the cache");
        }
        if let Some(runner) = runner {
            let why = runner.reason.as_ref().map(|why| format!(": {}", text::line(why))).unwrap_or_default();
            let _ = write!(lines, "\nran in {} mode{why}", runner.mode);
        }
        for ItemFailure { item_id, failure, .. } in &self.failures {
            let _ = write!(lines, "\n{} failed: {}", text::line(item_id), text::line(&failure.message));
        }
        if counts.failed > FAILURES_SHOWN {
            let _ = write!(lines, "\nand {} more, which --json lists", counts.failed - FAILURES_SHOWN);
        }
        lines
    }
}

/// The output directory, held against another `recipe run`. Dropping it leaves only answers there.
struct Out {
    path: PathBuf,
    _claim: File,
}

impl Out {
    fn claim(given: &Path) -> Result<Self> {
        let opened = fs::create_dir_all(given).and_then(|()| Ok((fs::canonicalize(given)?, File::open(given)?)));
        let (path, claim) = opened.map_err(|error| {
            Error::new(Code::BadUsage, format!("cannot use {} as a directory: {error}", given.display()))
        })?;
        if let Err(fs::TryLockError::WouldBlock) = claim.try_lock() {
            let message =
                format!("another `recipe run` is writing to {}; wait for it, or choose another --out", path.display());
            return Err(Error::new(Code::Busy, message));
        }
        Ok(Self { path, _claim: claim })
    }
}

impl Drop for Out {
    fn drop(&mut self) {
        // A group of answers that is still staged is in the cache too, and the next run lands it from there.
        let _ = fs::remove_dir_all(self.path.join(STAGING));
    }
}
