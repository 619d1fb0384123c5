//! A package's recipes and its write gate, inside a run and outside one.

mod batch;
mod items;
mod resume;
mod validate;

use std::sync::Arc;
use std::time::Duration;

use aumos_gateway::workspace::{self, Recipes};
use aumos_home::policy;
use aumos_home::{Code, Error, Home, Result};
use aumos_package::Package;
use aumos_plan::Profile;
use aumos_recipe_runner::{Declared, Runner, Setup};
use aumos_runtimes::programs;
use aumos_sandbox::{Account, Pool, Program};
use aumos_sources::Vendors;
use aumos_tasks::{State, Status, Tasks};

pub use self::batch::{Batch, BatchReport};
pub use self::items::Items;
pub use self::resume::{has_paused_tasks, lasting_places, resume};
pub use self::validate::{Refusal, Validation, validate};

/// In the state directory: the cache of `recipe run`, and which Nodes may be forked.
pub const FOLDER: &str = "recipes";

/// How far recipes that run outside a run have got.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Progress<'a> {
    /// Every run account is leased. Said once.
    WaitingForAccount,
    /// A task is under way. Said a few times a second.
    Working(&'a Status),
    /// That task has ended.
    TaskEnded,
}

/// A runner for `package` under `account`, with the operator's Node and policy.
fn runner(operator: &Home, pool: &Pool, account: Account, package: &Package) -> Result<Arc<Runner>> {
    let declared = |recipe: &aumos_amp::manifest::Recipe| Declared {
        id: recipe.id.clone(),
        version: recipe.version.clone(),
        entrypoint: recipe.entrypoint.clone(),
    };
    Ok(Arc::new(Runner::new(Setup {
        account: account.into(),
        node: node(operator, pool)?,
        policy: policy::load(operator, Profile::Recipe)?,
        package: Some(package.directory().into()),
        recipes: package.manifest.recipes.iter().map(declared).collect(),
        memory: operator.path().join(FOLDER),
    })))
}

/// What a workspace needs to run the recipes of `package`.
pub(crate) fn for_workspace(
    operator: &Home,
    pool: &Pool,
    account: Account,
    package: &Package,
    as_of: String,
    vendors: Vendors,
) -> Result<Recipes> {
    let (package_digest, validates) = (package.digest.clone(), workspace::validates(&package.manifest));
    Ok(Recipes { runner: runner(operator, pool, account, package)?, package_digest, validates, as_of, vendors })
}

/// The operator's Node, made reachable for run accounts.
pub fn node(operator: &Home, pool: &Pool) -> Result<Program> {
    let missing = "recipes need Node 18 or later, and none was found; install it, or name it in AUMOS_NODE";
    programs::node(operator.site(), pool)?.ok_or_else(|| Error::new(Code::NodeMissing, missing))
}

fn lease(pool: &Pool, progress: &mut dyn FnMut(Progress)) -> Result<Account> {
    let mut has_said = false;
    let keep_waiting = || {
        if !std::mem::replace(&mut has_said, true) {
            progress(Progress::WaitingForAccount);
        }
        true
    };
    Ok(pool.lease(1, keep_waiting)?.swap_remove(0))
}

/// Reports a task's progress until it ends.
fn follow(tasks: &Tasks, mut status: Status, progress: &mut dyn FnMut(Progress)) -> Result<Status> {
    while status.state == State::Running && tasks.is_working_on(&status.task_run_id) {
        progress(Progress::Working(&status));
        status = tasks.wait(&status.task_run_id, Duration::from_millis(200))?;
    }
    progress(Progress::TaskEnded);
    Ok(tasks.wait(&status.task_run_id, Duration::ZERO)?)
}
