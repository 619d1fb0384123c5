//! Scripts of our own, run as a package's recipe would be, for `doctor` and `policy selftest`.

use std::path::PathBuf;
use std::sync::Arc;

use aumos_home::policy;
use aumos_home::{Code, Error, Home, Result};
use aumos_plan::{Policy, Profile};
use aumos_recipe_runner::{Ending, ForkCheck, Mode, PROBE_ADDON, Recipe, Runner, Setup};
use aumos_sandbox::{Account, Pool};
use serde::Serialize;

const LOADS_PROBE: &str = "import { fileURLToPath } from 'node:url';
process.dlopen({ exports: {} }, fileURLToPath(new URL('probe.node', import.meta.url)));";
const NAMES_NODE: &str = "console.log(JSON.stringify({ ok: true, output: [process.execPath, process.version] }));";

fn runner(home: &Home, pool: &Pool, account: Arc<Account>, policy: Policy) -> Result<Runner> {
    let (node, memory) = (aumos_run::recipes::node(pool)?, home.path().join(aumos_run::recipes::FOLDER));
    Ok(Runner::new(Setup { account, node, policy, package: None, recipes: Vec::new(), memory }))
}

/// Makes the selftest's attempts from inside real items.
pub struct Prober {
    runner: Runner,
    /// `None` on a system that has no such addon.
    recipe: Option<Recipe>,
}

impl Prober {
    /// The account may hold a package and other processes already, for attempts to be aimed at.
    pub fn new(home: &Home, pool: &Pool, account: Arc<Account>, policy: Policy) -> Result<Self> {
        let runner = runner(home, pool, account, policy)?;
        let recipe =
            PROBE_ADDON.map(|addon| runner.own_recipe("probe", LOADS_PROBE, &[("probe.node", addon)])).transpose()?;
        Ok(Self { runner, recipe })
    }

    /// The modes that items run in on this machine, and that can be probed.
    pub fn modes(&self) -> Vec<Mode> {
        match self.recipe.as_ref().map(|_| self.runner.batch_mode(ForkCheck::Remembered)) {
            None => Vec::new(),
            Some((Mode::Fresh, _)) => vec![Mode::Fresh],
            Some((Mode::Fork, _)) => vec![Mode::Fresh, Mode::Fork],
        }
    }

    /// `0` if the attempt worked, its errno if it did not, and otherwise what went wrong.
    pub fn probe(&self, mode: Mode, attempt: &str, target: &str) -> Result<String> {
        let Some(recipe) = &self.recipe else { return Ok(aumos_sandbox::probe::UNKNOWN.into()) };
        let finished = recipe.run_only_in(mode, format!("{attempt} {target}").as_bytes())?;
        Ok(match finished.ending {
            Ending::Exited(0) => String::from_utf8_lossy(&finished.stdout).trim().into(),
            ending => format!("it {ending}"),
        })
    }
}

/// How recipes run on this machine.
#[derive(Serialize)]
pub struct Diagnosis {
    pub node: PathBuf,
    pub version: String,
    /// The mode that a batch runs in.
    pub mode: Mode,
    /// Why that is not `fork`.
    pub reason: Option<String>,
}

/// Really runs a confined recipe, and the self-check of fork mode, whose verdict later runs then go by.
pub fn diagnose(home: &Home, pool: &Pool, account: Account) -> Result<Diagnosis> {
    let runner = runner(home, pool, account.into(), policy::load(home, Profile::Recipe)?)?;
    let answer = runner.own_recipe("doctor", NAMES_NODE, &[])?.run(b"")?.answer().map_err(|failure| failure.message);
    let answer = answer.and_then(|answer| serde_json::from_str(&answer).map_err(|error| error.to_string()));
    let (node, version) = answer.map_err(|why| {
        Error::new(
            Code::NodeBroken,
            format!("Node does not work under the recipe policy ({why}); name another in AUMOS_NODE"),
        )
    })?;
    let (mode, reason) = runner.batch_mode(ForkCheck::Again);
    Ok(Diagnosis { node, version, mode, reason })
}
