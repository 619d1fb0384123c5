//! A package's recipes, ready to run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use aumos_sandbox::Enforced;

use crate::batch::{Batch, Mode};
use crate::error::{Error, Result};
use crate::fresh::{self, Loading, Waiting};
use crate::host::{Host, Setup};
use crate::item::Finished;
use crate::self_check::{ForkCheck, check_forking};
use crate::template::{Forking, Template};

/// Runs one package's recipes under one account. It costs nothing until a recipe is first started.
pub struct Runner {
    shared: Arc<Shared>,
    recipes: Mutex<BTreeMap<String, Arc<Recipe>>>,
}

pub(crate) struct Shared {
    pub host: Host,
    forking: OnceLock<std::result::Result<Forking, String>>,
}

impl Shared {
    /// The first call decides for as long as the account is leased. The error says why items are not forked.
    pub fn forking(&self, check: ForkCheck) -> std::result::Result<&Forking, &str> {
        let decide = || {
            check_forking(&self.host, check).map_err(|error| match error {
                Error::NoFork(why) => why,
                other => other.to_string(),
            })
        };
        self.forking.get_or_init(decide).as_ref().map_err(String::as_str)
    }
}

impl Runner {
    /// Copies and starts nothing yet.
    pub fn new(setup: Setup) -> Self {
        Self {
            shared: Arc::new(Shared { host: Host::new(setup), forking: OnceLock::new() }),
            recipes: Mutex::default(),
        }
    }

    /// The declared recipe with this id, once its entrypoint has been checked.
    pub fn recipe(&self, id: &str) -> Result<Arc<Recipe>> {
        let setup = &self.shared.host.setup;
        let unknown = || Error::Unknown {
            id: id.chars().take(100).collect(),
            known: setup.recipes.iter().map(|recipe| recipe.id.clone()).collect(),
        };
        let declared = setup.recipes.iter().find(|recipe| recipe.id == id);
        let (declared, package) = declared.zip(setup.package.as_ref()).ok_or_else(unknown)?;
        let mut recipes = locked(&self.recipes);
        if !recipes.contains_key(id) {
            let entry = setup.account.layout().package.join(declared.resolve(package)?);
            recipes.insert(id.into(), Arc::new(self.recipe_at(entry, id, &declared.version)));
        }
        Ok(Arc::clone(&recipes[id]))
    }

    /// A module of ours, with any files that it needs beside it, to be run as a package's would be. Give each `id` once.
    pub fn own_recipe(&self, id: &str, source: &str, beside: &[(&str, &[u8])]) -> Result<Recipe> {
        let host = &self.shared.host;
        beside.iter().try_for_each(|(name, content)| host.write(name, content).map(drop))?;
        Ok(self.recipe_at(host.write(&format!("{id}.mjs"), source.as_bytes())?, id, env!("CARGO_PKG_VERSION")))
    }

    fn recipe_at(&self, entry: PathBuf, id: &str, version: &str) -> Recipe {
        let (shared, id, version) = (Arc::clone(&self.shared), id.into(), version.into());
        Recipe {
            shared,
            id,
            version,
            entry,
            spare: Mutex::default(),
            template: Mutex::default(),
            cache: OnceLock::new(),
        }
    }

    /// The mode that batches will run in, and why it is not fork mode.
    pub fn batch_mode(&self, check: ForkCheck) -> (Mode, Option<String>) {
        self.shared.forking(check).map_or_else(|why| (Mode::Fresh, Some(why.into())), |_| (Mode::Fork, None))
    }

    /// What the kernel holds each item to.
    pub fn enforced(&self) -> Result<Enforced> {
        Ok(self.shared.host.confinement()?.enforced.clone())
    }

    /// Ends every item, whose callers get [`Error::Stopped`], and wipes the account.
    pub fn stop(&self) -> Result<()> {
        self.shared.host.stop();
        Ok(self.shared.host.setup.account.release()?)
    }
}

/// One recipe, which runs each item in a process of its own.
pub struct Recipe {
    pub(crate) shared: Arc<Shared>,
    id: String,
    version: String,
    /// In the account's copy.
    pub(crate) entry: PathBuf,
    spare: Mutex<Option<Waiting>>,
    /// For [`Self::run_only_in`]. A batch has its own.
    template: Mutex<Option<Template>>,
    cache: OnceLock<Option<PathBuf>>,
}

impl Recipe {
    /// Its id in the manifest.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its version in the manifest.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// Starts a process for the next [`run`](Self::run), unless one is waiting.
    pub fn keep_spare(&self) -> Result<()> {
        let mut spare = locked(&self.spare);
        if spare.is_none() {
            *spare = Some(Waiting::start(&self.shared.host, &self.entry, Loading::Ahead)?);
        }
        Ok(())
    }

    /// Runs one item in a fresh process: the spare, if there is one.
    pub fn run(&self, request: &[u8]) -> Result<Finished> {
        let (spare, never) = (locked(&self.spare).take(), AtomicBool::new(false));
        match spare {
            Some(spare) => spare.run(&self.shared.host, request, &never),
            None => self.run_fresh(Loading::Plain, request, &never),
        }
    }

    /// Runs one item in `mode` and in no other, whatever comes of it. This is for trying a mode's confinement.
    pub fn run_only_in(&self, mode: Mode, request: &[u8]) -> Result<Finished> {
        let (host, never) = (&self.shared.host, AtomicBool::new(false));
        if mode == Mode::Fresh {
            return self.run_fresh(Loading::Plain, request, &never);
        }
        let forking = self.shared.forking(ForkCheck::Remembered).map_err(|why| Error::NoFork(why.into()))?;
        let mut kept = locked(&self.template);
        let template = kept.take().map_or_else(|| Template::start(host, forking, &self.entry), Ok)?;
        let (finished, template) = template.run(host, forking, request, &never)?;
        *kept = template;
        Ok(finished)
    }

    /// For running about `items` items, from several threads.
    pub fn batch(self: &Arc<Self>, items: usize) -> Batch {
        Batch::new(Arc::clone(self), items)
    }

    pub(crate) fn run_fresh(&self, loading: Loading, request: &[u8], cancelled: &AtomicBool) -> Result<Finished> {
        Waiting::start(&self.shared.host, &self.entry, loading)?.run(&self.shared.host, request, cancelled)
    }

    /// Made on first use. Where that fails items only start more slowly, or meet the same failure and report it.
    pub(crate) fn code_cache(&self, cancelled: &AtomicBool) -> Option<&Path> {
        let host = &self.shared.host;
        let build = || {
            let cache = fresh::code_cache(host, &self.entry, cancelled).ok()??;
            host.write(&format!("{}.code-cache", self.id()), &cache).ok()
        };
        self.cache.get_or_init(build).as_deref()
    }
}

/// Nothing behind this crate's locks is left half-changed by a panic.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
