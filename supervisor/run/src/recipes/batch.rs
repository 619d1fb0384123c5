//! One recipe over a list of items, with its answers in a directory of the caller's.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aumos_amp::time::{self, Timestamp};
use aumos_gateway::workspace::{readings, tasks_file};
use aumos_home::{Code, Error, Home, Result, data};
use aumos_package::Package;
use aumos_tasks::{Context, ItemFailure, MOST_ITEMS, Spec, Started, State, Status, Tasks};
use aumos_validator::{Folder, FolderPath};
use serde::Serialize;
use serde_json::value::RawValue;

use super::{Items, Progress};

/// Inside the output directory while the batch runs, since a rename cannot cross file systems.
const STAGING: &str = ".aumos-staging";

/// A batch to run.
pub struct Batch<'a> {
    /// The package that has the recipe.
    pub package: &'a Package,
    /// The recipe's id.
    pub recipe: String,
    /// What to run it over.
    pub items: Items,
    /// Where each item's answer goes.
    pub out: &'a Path,
    /// A JSON object, for the items that have none of their own.
    pub parameters: Box<RawValue>,
    /// Unless set, the start of today in UTC, so that answers stay cached all day.
    pub as_of: Option<Timestamp>,
    /// Whose cached filings and prices the items are handed.
    pub portfolio: &'a str,
}

/// How a batch ended.
#[derive(Serialize)]
#[non_exhaustive]
pub struct BatchReport {
    schema: u32,
    /// Its counts and its state.
    #[serde(flatten)]
    pub status: Status,
    /// Whether the same batch had been run already.
    pub cached: bool,
    /// Where the answers are.
    pub out: PathBuf,
    /// Each item that failed.
    pub failures: Vec<ItemFailure>,
}

impl Batch<'_> {
    /// Runs it to its end, confined as in a run.
    pub fn run(self, home: &Home, progress: &mut dyn FnMut(Progress)) -> Result<BatchReport> {
        let pool = home.pool()?;
        let runner = super::runner(home, &pool, super::lease(&pool, progress)?, self.package)?;
        runner.recipe(&self.recipe)?;

        let out = Out::claim(self.out)?;
        let context = Context {
            runner,
            folder: Arc::new(Folder::open(&out.path, &out.path.join(STAGING), None)?),
            scope: out.path.to_string_lossy().into(),
            package_digest: self.package.digest.clone(),
            readings: readings(data::vendors(home, self.portfolio)),
        };
        let tasks = Tasks::open(&tasks_file(&home.folder(super::FOLDER)?), context)?;

        let as_of = self.as_of.unwrap_or_else(start_of_today);
        let spec =
            Spec { recipe_id: self.recipe, as_of, parameters: self.parameters, output_path: FolderPath::default() };
        let Started { status, cached } = tasks.start(spec, self.items, None)?;
        let status = super::follow(&tasks, status, progress)?;

        let failures = tasks.failures(&status.task_run_id, MOST_ITEMS)?;
        Ok(BatchReport { schema: 1, status, cached, out: out.path.clone(), failures })
    }
}

impl BatchReport {
    /// An error unless every item has an answer.
    pub fn result(&self) -> Result {
        let Status { state, error, counts, .. } = &self.status;
        match (state, error) {
            (State::Completed, _) => Ok(()),
            (_, Some(error)) => Err(Error::new(Code::TaskFailed, error)),
            (_, None) => {
                let message = format!("{} of {} items have no answer", counts.total - counts.done, counts.total);
                Err(Error::new(Code::ItemsFailed, message))
            }
        }
    }
}

fn start_of_today() -> Timestamp {
    let now = time::now();
    Timestamp::from_second(now.as_second() - now.as_second().rem_euclid(24 * 60 * 60)).unwrap_or(now)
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
