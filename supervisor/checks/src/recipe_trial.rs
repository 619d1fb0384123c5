//! Scripts of our own, run as a package's recipe would be, for the doctor and the selftest.

use std::sync::Arc;

use aumos_home::{Code, Error, Home, Result, policy};
use aumos_plan::{Policy, Profile};
use aumos_recipe_runner::{Ending, ForkCheck, Mode, PROBE_ADDON, Recipe, Runner, Setup};
use aumos_run::recipes;
use aumos_sandbox::{Account, Pool};

use crate::confined::Attempted;

const LOADS_PROBE: &str = "import { fileURLToPath } from 'node:url';
process.dlopen({ exports: {} }, fileURLToPath(new URL('probe.node', import.meta.url)));";
const NAMES_NODE: &str = "console.log(JSON.stringify({ ok: true, output: process.version }));";

fn runner(home: &Home, pool: &Pool, account: Arc<Account>, policy: Policy) -> Result<Runner> {
    let (node, memory) = (recipes::node(home, pool)?, home.path().join(recipes::FOLDER));
    Ok(Runner::new(Setup { account, node, policy, package: None, recipes: Vec::new(), memory }))
}

/// Makes the selftest's attempts from inside real items.
pub(crate) struct Prober {
    runner: Runner,
    recipe: Recipe,
}

impl Prober {
    /// The account may hold a package and other processes already, for attempts to be aimed at. There is no prober
    /// on a system that has no addon for one.
    pub fn new(home: &Home, pool: &Pool, account: Arc<Account>, policy: Policy) -> Result<Option<Self>> {
        let runner = runner(home, pool, account, policy)?;
        let Some(addon) = PROBE_ADDON else { return Ok(None) };
        let recipe = runner.own_recipe("probe", LOADS_PROBE, &[("probe.node", addon)])?;
        Ok(Some(Self { runner, recipe }))
    }

    /// The modes that items run in on this machine.
    pub fn modes(&self) -> &'static [Mode] {
        match self.runner.batch_mode(ForkCheck::Remembered) {
            (Mode::Fresh, _) => &[Mode::Fresh],
            (Mode::Fork, _) => &[Mode::Fresh, Mode::Fork],
        }
    }

    pub fn probe(&self, mode: Mode, attempt: &str, target: &str) -> Result<Attempted> {
        let finished = self.recipe.run_only_in(mode, format!("{attempt} {target}").as_bytes())?;
        Ok(match finished.ending {
            Ending::Exited(0) => Attempted::from_output(&String::from_utf8_lossy(&finished.stdout)),
            ending => Attempted::Broken(format!("it {ending}")),
        })
    }
}

/// How recipes run on this machine.
pub(crate) struct Diagnosis {
    /// Node's.
    pub version: String,
    /// The mode that a batch runs in.
    pub mode: Mode,
    /// Why that is not `fork`.
    pub reason: Option<String>,
}

/// Really runs a confined recipe, and the self-check of fork mode, whose verdict later runs then go by.
pub(crate) fn diagnose(home: &Home, pool: &Pool) -> Result<Diagnosis> {
    let account = pool.lease(1, || true)?.remove(0);
    let runner = runner(home, pool, account.into(), policy::load(home, Profile::Recipe)?)?;

    let answer = runner.own_recipe("doctor", NAMES_NODE, &[])?.run(b"")?.answer().map_err(|failure| failure.message);
    let answer = answer.and_then(|answer| serde_json::from_str(&answer).map_err(|error| error.to_string()));
    let version = answer.map_err(|why| {
        let message = format!("Node does not work under the recipe policy ({why}); name another in AUMOS_NODE");
        Error::new(Code::NodeBroken, message)
    })?;

    let (mode, reason) = runner.batch_mode(ForkCheck::Again);
    Ok(Diagnosis { version, mode, reason })
}
