//! An instance's effective access, as one value. The consent screen is written from it, an upgrade compares two of
//! them, a run is started by it, and the run's record holds its hash.

mod code;
mod sentences;
mod servers;
mod widening;
mod writes;

use std::collections::BTreeMap;

use aumos_amp::manifest::Schedule;
use aumos_amp::{AssetClass, Grants, canonical};
use aumos_fund::Instance;
use aumos_package::Package;
use aumos_package::carried::Carried;
use aumos_plan::{NetworkMode, Policy, Profile};
use serde::Serialize;
use serde_json::json;
use sha2::{Digest, Sha256};

use self::code::Programs;
pub use self::servers::ServerAccess;
use self::writes::Write;
use crate::controls::Controls;
use crate::{Code, Error, Home, Result, policy};

/// The most run accounts that one run may hold: half of the pool that setup makes.
pub const MOST_ACCOUNTS: usize = 8;

/// The members of the invocation, which every run is handed whatever its capabilities.
const ALWAYS_SHOWN: &[&str] =
    &["config", "events", "history", "mandate", "portfolio", "priceLevels", "standingPlans", "theses"];

/// All that the runs of one instance can see, do and spend.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Access {
    /// Of this shape, and so of what its hash means.
    version: u32,
    /// The portfolio that it is shown, and that it proposes orders for.
    portfolio: String,
    always_shown: &'static [&'static str],
    /// The tools, sources and logins that the gateway serves it.
    #[serde(flatten)]
    pub grants: Grants,
    writes: Vec<Write>,
    /// An order outside these and `markets` is flagged.
    asset_classes: Vec<AssetClass>,
    markets: Vec<String>,
    /// Whose model is told all that it sees, on the operator's login.
    runtime: String,
    /// Its network, its token, its budgets and its wakes, as the operator set them for this instance.
    #[serde(skip)]
    pub controls: Controls,
    /// The same, once the policy has capped the network and added the hosts that it allows to every instance.
    #[serde(flatten)]
    in_force: Controls,
    schedule: Vec<Schedule>,
    /// Its own MCP servers, by name.
    pub servers: BTreeMap<String, ServerAccess>,
    programs: Programs,
    /// How many run accounts a run holds.
    pub accounts: usize,
    /// For all of those accounts together, as is `processes`.
    memory_mib: Option<u32>,
    processes: u32,
}

impl Access {
    /// The access of `instance` if it runs `package` under `controls`. `policy` is the agent's, as `operator` has it.
    pub fn of(
        operator: &Home,
        policy: &Policy,
        package: &Package,
        instance: &Instance,
        controls: Controls,
    ) -> Result<Self> {
        let manifest = &package.manifest;
        let lost = || Error::new(Code::BadPackage, "the package has lost its manager; install it again");
        let manager = manifest.manager(&instance.manager).ok_or_else(lost)?;

        let grants = Grants::of(manifest);
        let carried = Carried::of(package)?;
        let servers = servers::of(manifest, &carried.servers, policy.network_mode(controls.network));
        let server_accounts = servers.values().filter(|server| server.own_account).count();

        // A server with an account of its own runs under another policy, and the package has whatever either allows.
        let for_servers = (server_accounts > 0).then(|| policy::load(operator, Profile::Server)).transpose()?;
        let in_force = under(&controls, [policy].into_iter().chain(&for_servers));

        Ok(Self {
            version: 1,
            portfolio: instance.portfolio.clone(),
            always_shown: ALWAYS_SHOWN,
            writes: writes::of(&grants),
            grants,
            asset_classes: manager.asset_classes.clone(),
            markets: manager.markets.clone(),
            runtime: instance.runtime.clone(),
            controls,
            in_force,
            schedule: instance.schedule.clone(),
            servers,
            programs: Programs::of(package, &carried),
            accounts: 1 + server_accounts + usize::from(!manifest.recipes.is_empty()),
            memory_mib: policy.limits.total_memory_mib,
            processes: policy.limits.processes,
        })
    }

    /// `sha256:` and the hash of its canonical JSON.
    pub fn hash(&self) -> Result<String> {
        let text = canonical::to_string(&json!(self)).map_err(|error| Error::new(Code::BadPackage, error))?;
        Ok(sha256(&text))
    }

    /// Refuses a package that would hold more than [`MOST_ACCOUNTS`].
    pub fn check_accounts(&self) -> Result {
        if self.accounts <= MOST_ACCOUNTS {
            return Ok(());
        }
        let message = format!(
            "the package needs {} run accounts, and a run may hold {MOST_ACCOUNTS}. Each MCP server that gets a \
             credential has its own, and a credential that no server names goes to every local one; its author must \
             name each in the `env` of the servers that need it",
            self.accounts
        );
        Err(Error::new(Code::TooManyAccounts, message))
    }
}

/// `controls`, with the widest network that any of `policies` leaves of them.
fn under<'p>(controls: &Controls, policies: impl Iterator<Item = &'p Policy>) -> Controls {
    let mut in_force = Controls { network: NetworkMode::Listed, ..controls.clone() };
    for policy in policies {
        in_force.network = in_force.network.max(policy.network_mode(controls.network));
        in_force.allow.extend(policy.allowed_hosts().cloned());
    }
    in_force.allow.sort();
    in_force.allow.dedup();
    in_force
}

fn sha256(text: &str) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(text)))
}
