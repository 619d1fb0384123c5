//! The manager's folders and its recipes, for the length of one run.

use aumos_amp::{CapabilityKind, time};
use aumos_fund::{Mode, Run};
use aumos_gateway::workspace::{Places, Workspace};
use aumos_home::{Error, Result};
use aumos_package::Package;
use aumos_sandbox::{Account, Pool};
use aumos_sources::Vendors;

use crate::job::Job;
use crate::recipes;

/// `account` is there if the package has recipes.
pub(crate) fn open(
    job: &Job,
    run: &Run,
    package: &Package,
    pool: &Pool,
    account: Option<Account>,
    vendors: &Vendors,
) -> Result<Workspace> {
    let Places { own, shared, .. } = recipes::lasting_places(&job.home, &job.instance);
    // The instance's lock keeps this one run's alone, and a fixed name lets the next run clear up after a crash.
    let throw_away = own.join("throw-away");
    let is_replay = job.mode() == Mode::Replay;
    let own_lasts = package.manifest.keeps_memory() && !is_replay;
    let places = Places {
        own: if own_lasts { own } else { throw_away.join("own") },
        shared: if is_replay { throw_away.join("shared") } else { shared },
        throw_away: Some(throw_away),
    };
    let with = |account| {
        recipes::for_workspace(&job.operator, pool, account, package, time::format(run.as_of), vendors.clone())
    };
    let recipes = account.map(with).transpose()?;
    let resumes = recipes.is_some() && own_lasts && recipes::has_paused_tasks(&job.home, &job.instance);

    let workspace = Workspace::new(places, recipes).map_err(Error::io("clear the last run's throw-away folder"))?;
    if package.manifest.has(CapabilityKind::ManagerMemoryWrite) {
        workspace.start_checkers();
    }
    if resumes {
        workspace.tasks()?;
    }
    Ok(workspace)
}
