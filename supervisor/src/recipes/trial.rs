//! Scripts of our own, run as a package's recipe would be, for `doctor` and `policy selftest`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use aumos_plan::{Policy, Profile};
use aumos_recipe_runner::{Declared, Finished, ForkCheck, Mode, Runner, Setup};
use aumos_sandbox::{Account, Pool};
use serde::Serialize;

use crate::failure::{Failure, Result};
use crate::home::Home;
use crate::policy;

const ID: &str = "trial";
const ENTRYPOINT: &str = "trial.mjs";

/// A package of one recipe, under a leased account.
pub struct Trial {
    pub runner: Runner,
    _package: tempfile::TempDir,
}

impl Trial {
    /// `source` is an ES module, and `beside` holds any other files that it needs, by name.
    pub fn new(
        home: &Home,
        pool: &Pool,
        account: Account,
        policy: Policy,
        source: &str,
        beside: &[(&str, &[u8])],
    ) -> Result<Self> {
        let memory = home.folder(super::FOLDER)?;
        let written = tempfile::tempdir_in(&memory).and_then(|package| {
            fs::set_permissions(&package, Permissions::from_mode(0o755))?;
            for (name, content) in beside.iter().chain([&(ENTRYPOINT, source.as_bytes())]) {
                fs::write(package.path().join(name), content)?;
                fs::set_permissions(package.path().join(name), Permissions::from_mode(0o644))?;
            }
            Ok(package)
        });
        let package = written.map_err(Failure::io("write a trial recipe"))?;
        let recipes = vec![Declared { id: ID.into(), version: "1.0.0".into(), entrypoint: ENTRYPOINT.into() }];
        let setup =
            Setup { account, node: super::node(pool)?, policy, package: package.path().into(), recipes, memory };
        Ok(Self { runner: Runner::new(setup), _package: package })
    }

    /// Runs it once with `request` on stdin, in `mode` and with no fallback.
    pub fn run(&self, mode: Mode, request: &[u8]) -> Result<Finished> {
        Ok(self.runner.recipe(ID)?.run_only_in(mode, request)?)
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
    let source = "console.log(JSON.stringify({ ok: true, output: [process.execPath, process.version] }));";
    let trial = Trial::new(home, pool, account, policy::load(home, Profile::Recipe)?, source, &[])?;
    let answer = trial.run(Mode::Fresh, b"")?.answer().map_err(|failure| failure.message);
    let answer = answer.and_then(|answer| serde_json::from_str(&answer).map_err(|error| error.to_string()));
    let (node, version) = answer.map_err(|why| {
        Failure::failed(
            "node-broken",
            format!("Node does not work under the recipe policy ({why}); name another in AUMOS_NODE"),
        )
    })?;
    let (mode, reason) = trial.runner.batch_mode(ForkCheck::Again);
    Ok(Diagnosis { node, version, mode, reason })
}
