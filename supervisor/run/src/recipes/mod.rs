//! Commands that run a package's recipes and its write gate, and what other commands need of the runner.

mod batch;
mod items;
mod resume;
mod validate;

use std::sync::Arc;

use aumos_gateway::workspace::{self, Recipes};
use aumos_home::output;
use aumos_home::policy;
use aumos_home::{Code, Error, Home, Result};
use aumos_package::Package;
use aumos_plan::Profile;
use aumos_recipe_runner::{Declared, Runner, Setup};
use aumos_runtimes::programs;
use aumos_sandbox::{Account, Pool, Program};
use aumos_sources::Vendors;

pub use self::resume::{has_paused_tasks, lasting_places};

/// In the state directory: the cache of `recipe run`, and which Nodes may be forked.
pub const FOLDER: &str = "recipes";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a package's recipes, confined as they are in a run
    #[command(subcommand)]
    Recipe(RecipeCommand),
    /// Ask a package's write gate whether a file may land on a path
    Validate(validate::Validate),
}

#[derive(clap::Subcommand)]
pub enum RecipeCommand {
    /// Run one recipe over a list of items, and write each answer to a file
    Run(batch::Run),
    /// Finish the tasks that an instance's last run left, without starting its manager
    Resume(resume::Resume),
}

impl Command {
    pub fn run(self) -> Result {
        match self {
            Self::Recipe(RecipeCommand::Run(command)) => command.run(),
            Self::Recipe(RecipeCommand::Resume(command)) => command.run(),
            Self::Validate(command) => command.run(),
        }
    }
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
        node: node(pool)?,
        policy: policy::load(operator, Profile::Recipe)?,
        package: Some(package.directory().into()),
        recipes: package.manifest.recipes.iter().map(declared).collect(),
        memory: operator.path().join(FOLDER),
    })))
}

/// What a workspace needs to run the recipes of `package`.
pub fn for_workspace(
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

pub fn node(pool: &Pool) -> Result<Program> {
    let missing = "recipes need Node 18 or later, and none was found; install it, or name it in AUMOS_NODE";
    programs::node(&aumos_home::process::site()?, pool)?.ok_or_else(|| Error::new(Code::NodeMissing, missing))
}

fn lease(pool: &Pool) -> Result<Account> {
    let mut said = false;
    let keep_waiting = || {
        if !std::mem::replace(&mut said, true) {
            output::note("waiting for a free run account");
        }
        true
    };
    Ok(pool.lease(1, keep_waiting)?.swap_remove(0))
}
