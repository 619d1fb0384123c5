//! The manager's folders and its recipes, for the length of one run.

use aumos_amp::Manifest;
use aumos_fund::Run;
use aumos_gateway::workspace::Workspace;
use aumos_package::Package;
use aumos_sandbox::{Account, Pool};
use aumos_sources::Vendors;

use super::Job;
use crate::failure::Result;

pub fn needs_account(manifest: &Manifest) -> bool {
    !manifest.recipes.is_empty()
}

/// `account` is there if [`needs_account`] said so.
pub fn open(
    _job: &Job,
    _run: &Run,
    _package: &Package,
    _pool: &Pool,
    _account: Option<Account>,
    _vendors: &Vendors,
) -> Result<Workspace> {
    Ok(Workspace::default())
}

/// Called once the agent is gone and the gateway has stopped.
pub fn close(_workspace: &Workspace) {}
