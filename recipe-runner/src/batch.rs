//! Many items of one recipe: forked where that can be trusted, and fresh otherwise.

use std::fmt;
use std::num::NonZero;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::fresh::Loading;
use crate::item::{Ending, Finished};
use crate::recipe::{Recipe, locked};
use crate::self_check::ForkCheck;
use crate::template::{Forking, Template};

/// Below this many items, starting a template or building a code cache takes longer than it saves.
pub const WORTH_PREPARING: usize = 6;
/// After this many items have hung, crashed or answered only when fresh, the rest of a batch is fresh.
const MOST_MISHAPS: u32 = 3;

/// How many items to run at once.
pub fn lanes() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get).min(32)
}

/// How an item gets its process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// A new `node` is started.
    #[default]
    Fresh,
    /// A template that has compiled the recipe is forked.
    Fork,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Which mode ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ModeRecord {
    /// The mode that the batch ended in.
    pub mode: Mode,
    /// Items whose result came from a forked process.
    pub forked: u64,
    /// Items whose result came from a fresh one.
    pub fresh: u64,
    /// Why the mode is not `fork`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// Holds one template for each thread that uses it, until it is dropped.
pub struct Batch {
    recipe: Arc<Recipe>,
    is_small: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    record: ModeRecord,
    idle: Vec<Template>,
    mishaps: u32,
}

impl State {
    fn fall_back(&mut self, why: impl Into<String>) {
        self.record.mode = Mode::Fresh;
        self.record.reason.get_or_insert_with(|| why.into());
        self.idle.clear();
    }
}

impl Batch {
    pub(crate) fn new(recipe: Arc<Recipe>, items: usize) -> Self {
        let mut state = State::default();
        state.record.mode = Mode::Fork;
        if items < WORTH_PREPARING {
            state.fall_back(format!("fewer than {WORTH_PREPARING} items are quicker without a template"));
        }
        Self { recipe, is_small: items < WORTH_PREPARING, state: Mutex::new(state) }
    }

    /// Which modes the items so far have run in.
    pub fn record(&self) -> ModeRecord {
        locked(&self.state).record.clone()
    }

    /// Only success is believed of a forked child. Any other result is that of running the item again, fresh.
    pub fn run(&self, request: &[u8], cancelled: &AtomicBool) -> Result<Finished> {
        let forked = self.forking().map(|forking| self.run_forked(forking, request, cancelled)).transpose()?.flatten();
        let doubted = match forked {
            Some(forked) if forked.ending == Ending::Exited(0) => {
                locked(&self.state).record.forked += 1;
                return Ok(forked);
            }
            other => other,
        };
        let cache = if self.is_small || doubted.is_some() { None } else { self.recipe.code_cache(cancelled) };
        let fresh = self.recipe.run_fresh(cache.map_or(Loading::Plain, Loading::Cached), request, cancelled)?;

        let mut state = locked(&self.state);
        state.record.fresh += 1;
        // A recipe that exits with the same status both times has failed by itself.
        let is_own = |forked: &Finished| matches!(forked.ending, Ending::Exited(_)) && forked.ending == fresh.ending;
        if let Some(forked) = doubted.filter(|forked| !is_own(forked)) {
            state.mishaps += 1;
            if state.mishaps >= MOST_MISHAPS {
                state.fall_back(format!("{MOST_MISHAPS} forked items went wrong; the last {}", forked.ending));
            }
        }
        Ok(fresh)
    }

    fn forking(&self) -> Option<&Forking> {
        if locked(&self.state).record.mode == Mode::Fresh {
            return None;
        }
        self.recipe.shared.forking(ForkCheck::Remembered).inspect_err(|why| locked(&self.state).fall_back(*why)).ok()
    }

    /// `None` where the template itself failed.
    fn run_forked(&self, forking: &Forking, request: &[u8], cancelled: &AtomicBool) -> Result<Option<Finished>> {
        let (host, idle) = (&self.recipe.shared.host, locked(&self.state).idle.pop());
        let template = idle.map_or_else(|| Template::start(host, forking, &self.recipe.entry), Ok)?;
        let result = template.run(host, forking, request, cancelled);
        let mut state = locked(&self.state);
        match result {
            Ok((finished, template)) => {
                let is_needed = state.record.mode == Mode::Fork;
                state.idle.extend(template.filter(|_| is_needed));
                Ok(Some(finished))
            }
            Err(Error::NoFork(why)) => {
                state.fall_back(why);
                Ok(None)
            }
            Err(other) => Err(other),
        }
    }
}
