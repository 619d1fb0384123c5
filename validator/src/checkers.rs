//! The real judge: a package's own recipes, run from the installed bytes.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use aumos_recipe_runner::{Batch, Error, Finished, Recipe, Runner};
use serde::Serialize;

use crate::gate::{Case, Judge, Pace};

/// Starting Node takes a core from the write that is landing, so the next spare waits this long.
const TIME_TO_LAND: Duration = Duration::from_millis(10);

/// A [`Judge`] that runs each checker as a confined recipe.
pub struct Checkers {
    runner: Arc<Runner>,
    as_of: String,
    batches: Mutex<BTreeMap<String, Arc<Batch>>>,
}

/// What a checker reads on stdin.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    recipe_id: &'a str,
    recipe_version: &'a str,
    as_of: &'a str,
    path: &'a str,
    content: &'a str,
}

impl Checkers {
    /// `as_of` is what each checker is told the time is.
    pub fn new(runner: Arc<Runner>, as_of: String) -> Self {
        Self { runner, as_of, batches: Mutex::default() }
    }

    fn run(&self, case: &Case) -> Result<Finished, Error> {
        let recipe = self.runner.recipe(case.recipe)?;
        let request = Request {
            recipe_id: recipe.id(),
            recipe_version: recipe.version(),
            as_of: &self.as_of,
            path: case.path.as_str(),
            content: case.content,
        };
        let request = serde_json::to_vec(&request).map_err(std::io::Error::from)?;
        match case.pace {
            Pace::Batch => self.batch(&recipe).run(&request, &AtomicBool::new(false)),
            Pace::Single => {
                let finished = recipe.run(&request);
                // This write does not wait for the next one's spare. With none, that one is only slower.
                let _ = thread::Builder::new().spawn(move || {
                    thread::sleep(TIME_TO_LAND);
                    recipe.keep_spare()
                });
                finished
            }
        }
    }

    fn batch(&self, recipe: &Arc<Recipe>) -> Arc<Batch> {
        let mut batches = self.batches.lock().unwrap_or_else(PoisonError::into_inner);
        Arc::clone(batches.entry(recipe.id().into()).or_insert_with(|| Arc::new(recipe.batch(usize::MAX))))
    }
}

impl Judge for Checkers {
    fn judge(&self, case: &Case) -> Result<(), String> {
        self.run(case).map_err(|error| format!("the checker could not be run: {error}"))?.verdict()
    }
}
