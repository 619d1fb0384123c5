//! The plan that a run would get, made by the code that makes a run's, and what follows from it.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

use aumos_amp::time;
use aumos_fund::Instance;
use aumos_home::{Code, Error, Home, Result, packages, policy};
use aumos_plan::{Access, NetworkLevel, NetworkMode, Plan, Profile};
use aumos_run::{Prepared, secrets_in};
use aumos_runtimes::{Runtime, programs};
use aumos_sandbox::{Layout, open_to_all};
use serde::Serialize;

use crate::connections::Reach;

/// What one of a run's processes would be held to.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Explanation {
    /// The instance's name.
    pub instance: String,
    /// Which of the run's processes it is.
    pub profile: Profile,
    /// The run account that the plan's paths are written for. A run may lease any.
    pub account: String,
    /// The gateway tools that the package's capabilities grant it.
    pub tools: BTreeSet<&'static str>,
    /// Where it could connect. A recipe has no network.
    pub network: Option<Reach>,
    /// The plan, with the secrets in its environment masked.
    pub plan: Plan,
    /// The names of the operator's variables that are not in its environment.
    pub dropped_variables: Vec<String>,
    #[serde(skip)]
    layout: Layout,
}

/// Whether a process may read, or write, one path.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// The path, with its links followed.
    pub path: String,
    /// What was asked about.
    pub access: Access,
    /// Whether both the policy and the file's own modes allow it.
    pub allowed: bool,
    /// The grant that allows it, or what stands in the way.
    pub why: String,
}

/// Works out the plan for `profile` in a run of `instance`. No account is leased.
pub fn explain(home: &Home, instance: &Instance, profile: Profile) -> Result<Explanation> {
    let (site, pool, policy) = (home.site(), home.pool()?, policy::load(home, profile)?);
    let (account, layout) = pool.example();

    let runtime = Runtime::of(instance, &[])?.name();
    let installed = runtime.vendor().filter(|&vendor| aumos_runtimes::locate(site, vendor).is_ok());
    let program = installed.map(|vendor| aumos_runtimes::expose(site, &pool, vendor)).transpose()?;

    let mut plan = if profile == Profile::Recipe {
        let mut facts = layout.facts(account);
        programs::node(site, &pool)?.inspect(|node| node.grant_in(&mut facts));
        policy.plan(&facts)
    } else {
        let runtime = (profile == Profile::Agent).then_some((runtime.as_str(), program.as_ref()));
        Prepared::new(home, &pool, time::format(time::now()))?.plan(&policy, &layout, account, runtime)
    };
    let network = Reach::of(home, instance, profile)?;
    if network.as_ref().is_some_and(|network| network.mode != NetworkMode::Open) {
        plan = plan.brokered(NetworkLevel::Notification);
    }

    let names = site.variables().map(|(name, _)| name.to_string_lossy().into_owned());
    let dropped_variables = names.filter(|name| !plan.environment.contains_key(name)).collect();

    let mask = aumos_vault::Mask::default().with(secrets_in(&plan));
    plan.environment.values_mut().for_each(|set| set.value = mask.text(&set.value).into());

    let tools = match profile {
        Profile::Agent => packages::load(home, instance)?.manifest.granted_tools(),
        Profile::Server | Profile::Recipe => BTreeSet::new(),
    };
    Ok(Explanation {
        instance: instance.name.clone(),
        profile,
        account: account.into(),
        tools,
        network,
        plan,
        dropped_variables,
        layout,
    })
}

impl Explanation {
    /// Whether the process may have `access` to `asked`.
    pub fn answer(&self, asked: &Path, access: Access) -> Result<Answer> {
        let absolute = std::path::absolute(asked);
        let path =
            resolve(&absolute.map_err(|error| Error::new(Code::BadUsage, format!("{}: {error}", asked.display())))?);

        let existing = path.ancestors().find(|step| step.exists()).unwrap_or(&path);
        let all_may_write = existing.metadata().is_ok_and(|found| found.mode() & 0o002 != 0);
        let is_open = open_to_all(existing) && (access == Access::Read || all_may_write);
        let modes_allow = is_open || path.starts_with(&self.layout.root);

        let (allowed, why) = match self.plan.grant_for(&path, access, resolve) {
            _ if aumos_preload::redirects(&self.plan, &path) => {
                (false, "The machine's is closed. Programs that ask for it get a private one in its place.".into())
            }
            None => (false, format!("No grant of {access} covers it, and what is not granted is refused.")),
            Some(grant) if modes_allow => (true, format!("It is within {}: {}", grant.path, grant.why)),
            Some(grant) => {
                (false, format!("The policy grants {}, but the file's modes close it to a run account.", grant.path))
            }
        };
        Ok(Answer { path: path.to_string_lossy().into(), access, allowed, why })
    }
}

/// Follows links as far as the path exists.
fn resolve(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut so_far, step| {
        if step == Component::ParentDir {
            so_far.pop();
        } else {
            so_far.push(step);
        }
        // These mean whichever process asks, so they are not followed to ours.
        if so_far.starts_with("/proc/self") { so_far } else { so_far.canonicalize().unwrap_or(so_far) }
    })
}
