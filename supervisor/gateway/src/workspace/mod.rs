//! Tools for the manager's folders and its tasks, and what they keep for the length of a run.

mod files;
mod tasks;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{fs, io, thread};

use aumos_amp::Manifest;
use aumos_recipe_runner::Runner;
use aumos_sources::Vendors;
use aumos_tasks::{Context, Readings, TaskError, Tasks};
use aumos_validator::{Checkers, FOLDER_LIMIT, Folder, FolderError, Judge};

use crate::dispatch::locked;
use crate::tool::{Result, Tool, ToolError};

pub(crate) const TOOLS: &[Tool] = &[
    tool!("files_list", files::LIST, files::list::<Own>),
    tool!("files_read", files::READ, files::read::<Own>).files_evidence("file"),
    tool!("files_write", files::WRITE, files::write::<Own>),
    tool!("files_write_many", files::WRITE_MANY, files::write_many),
    tool!("files_mkdir", files::MKDIR, files::make_directory::<Own>),
    tool!("files_move", files::MOVE, files::rename::<Own>),
    tool!("files_remove", files::REMOVE, files::remove::<Own>),
    tool!("fund_files_list", files::LIST, files::list::<Shared>),
    tool!("fund_files_read", files::READ, files::read::<Shared>).files_evidence("file"),
    tool!("fund_files_write", files::WRITE, files::write::<Shared>),
    tool!("fund_files_mkdir", files::MKDIR, files::make_directory::<Shared>),
    tool!("fund_files_move", files::MOVE, files::rename::<Shared>),
    tool!("fund_files_remove", files::REMOVE, files::remove::<Shared>),
    tool!("task_start", tasks::START, tasks::start).looks_back(),
    tool!("task_get", tasks::GET, tasks::get).files_evidence("task"),
    tool!("task_cancel", tasks::CANCEL, tasks::cancel),
];

/// Each waiting checker holds some 50 MB.
const CHECKERS_STARTED_EARLY: usize = 4;

/// Where a run's folders are. Each directory gets `files` and `staging` inside it, and `own` gets `tasks.db` too.
pub struct Places {
    /// The instance's own directory.
    pub own: PathBuf,
    /// The directory that all managers of the portfolio share.
    pub shared: PathBuf,
    /// A directory that is removed before and after the run. The other two may lie in it.
    pub throw_away: Option<PathBuf>,
}

/// What a package with recipes adds.
pub struct Recipes {
    /// Runs the recipes, under their own account.
    pub runner: Arc<Runner>,
    /// Identifies the installed bytes, so that no answer is reused across versions.
    pub package_digest: String,
    /// Each checker's id with its globs, as [`validates`] gives them.
    pub validates: Vec<(String, Vec<String>)>,
    /// What checkers are told.
    pub as_of: String,
    /// Where an item's readings come from.
    pub vendors: Vendors,
}

/// Nothing is opened before a tool needs it. The default has no folders.
#[derive(Default)]
pub struct Workspace {
    recipes: Option<Recipes>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// `None` once the run is over.
    places: Option<Places>,
    own: Option<Arc<Folder>>,
    shared: Option<Arc<Folder>>,
    tasks: Option<Arc<Tasks>>,
}

/// The file of tasks in [`Places::own`].
pub fn tasks_file(own: &Path) -> PathBuf {
    own.join("tasks.db")
}

/// Each checker's id with its globs. A key that names no recipe of the package validates nothing.
pub fn validates(manifest: &Manifest) -> Vec<(String, Vec<String>)> {
    let is_declared = |id: &str| manifest.recipes.iter().any(|recipe| recipe.id == id);
    manifest.validates.iter().filter(|(id, _)| is_declared(id)).map(|(id, globs)| (id.clone(), globs.clone())).collect()
}

/// Hands each item of a task what the filings cache holds for its id.
pub fn readings(vendors: Vendors) -> Readings {
    Box::new(move |item_id, as_of| vendors.readings(item_id, as_of).map_err(|error| error.to_string()))
}

impl Workspace {
    /// Starts from an empty throw-away directory, if there is one.
    pub fn new(places: Places, recipes: Option<Recipes>) -> io::Result<Self> {
        discard(&places)?;
        Ok(Self { recipes, state: Mutex::new(State { places: Some(places), ..State::default() }) })
    }

    /// Has a process waiting for each checker by the time of the first write.
    pub fn start_checkers(&self) {
        let Some(Recipes { runner, validates, .. }) = self.recipes.as_ref().filter(|it| !it.validates.is_empty())
        else {
            return;
        };
        let checkers: Vec<_> =
            validates.iter().take(CHECKERS_STARTED_EARLY).filter_map(|(id, _)| runner.recipe(id).ok()).collect();
        // Whatever fails here fails again at the first write, which reports it.
        let _ = thread::Builder::new().spawn(move || checkers.iter().try_for_each(|checker| checker.keep_spare()));
    }

    /// The instance's folder, behind the package's checkers.
    pub fn own_folder(&self) -> Result<Arc<Folder>> {
        self.open_own(&mut locked(&self.state))
    }

    fn open_own(&self, state: &mut State) -> Result<Arc<Folder>> {
        if let Some(folder) = &state.own {
            return Ok(Arc::clone(folder));
        }
        let mut folder = open_folder(&state.places()?.own)?;
        if let Some(recipes) = self.recipes.as_ref().filter(|recipes| !recipes.validates.is_empty()) {
            let judge: Arc<dyn Judge> = Arc::new(Checkers::new(Arc::clone(&recipes.runner), recipes.as_of.clone()));
            folder = folder.guarded_by(&recipes.validates, &judge)?;
        }
        Ok(Arc::clone(state.own.insert(Arc::new(folder))))
    }

    fn shared_folder(&self) -> Result<Arc<Folder>> {
        let mut state = locked(&self.state);
        let folder = state.shared.clone().map_or_else(|| open_folder(&state.places()?.shared).map(Arc::new), Ok)?;
        Ok(Arc::clone(state.shared.insert(folder)))
    }

    /// The first call carries on with whatever an earlier run left unfinished.
    pub fn tasks(&self) -> Result<Arc<Tasks>> {
        let recipes =
            self.recipes.as_ref().ok_or_else(|| ToolError::new("unknown-recipe", "the package declares no recipes"))?;
        let mut state = locked(&self.state);
        if let Some(tasks) = &state.tasks {
            return Ok(Arc::clone(tasks));
        }
        let context = Context {
            runner: Arc::clone(&recipes.runner),
            folder: self.open_own(&mut state)?,
            scope: String::new(),
            package_digest: recipes.package_digest.clone(),
            readings: readings(recipes.vendors.clone()),
        };
        let tasks = Tasks::open(&tasks_file(&state.places()?.own), context)?;
        tasks.resume()?;
        Ok(Arc::clone(state.tasks.insert(Arc::new(tasks))))
    }

    /// Pauses the tasks, ends every recipe's process and removes what does not outlive the run.
    pub fn close(&self) {
        let State { places, tasks, .. } = std::mem::take(&mut *locked(&self.state));
        tasks.iter().for_each(|tasks| tasks.pause());
        if let Some(Err(error)) = self.recipes.as_ref().map(|recipes| recipes.runner.stop()) {
            tracing::warn!("the recipes' run account is not clean, and is not leased again until it is: {error}");
        }
        tasks.iter().for_each(|tasks| tasks.await_pause());
        if let Some(Err(error)) = places.as_ref().map(discard) {
            tracing::warn!("cannot remove the run's throw-away folder, which the next run will: {error}");
        }
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        self.close();
    }
}

impl State {
    fn places(&self) -> Result<&Places> {
        self.places.as_ref().ok_or_else(|| ToolError::new("run-sealed", "the run is over, and its folders are closed"))
    }
}

fn open_folder(place: &Path) -> Result<Folder> {
    Ok(Folder::open(&place.join("files"), &place.join("staging"), Some(FOLDER_LIMIT))?)
}

fn discard(places: &Places) -> io::Result<()> {
    match places.throw_away.as_ref().map_or(Ok(()), fs::remove_dir_all) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

/// Which of the two folders a tool works on.
trait Which {
    const IS_PRIVATE: bool;

    fn folder(workspace: &Workspace) -> Result<Arc<Folder>>;
}

struct Own;
struct Shared;

impl Which for Own {
    const IS_PRIVATE: bool = true;

    fn folder(workspace: &Workspace) -> Result<Arc<Folder>> {
        workspace.own_folder()
    }
}

impl Which for Shared {
    const IS_PRIVATE: bool = false;

    fn folder(workspace: &Workspace) -> Result<Arc<Folder>> {
        workspace.shared_folder()
    }
}

impl From<FolderError> for ToolError {
    fn from(error: FolderError) -> Self {
        let refusal = Self::new(error.code(), &error);
        match error {
            FolderError::Refused { path, recipe, printed } => {
                refusal.with("path", path.as_str()).with("recipeId", recipe).with("printed", printed)
            }
            FolderError::Conflict { path, found } => refusal.with("path", path.as_str()).with("hash", found),
            _ => refusal,
        }
    }
}

impl From<TaskError> for ToolError {
    fn from(error: TaskError) -> Self {
        Self::new(error.code(), error)
    }
}
