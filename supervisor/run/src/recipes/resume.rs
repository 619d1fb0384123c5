//! An instance's paused tasks, finished between its runs.

use std::time::Duration;

use aumos_amp::time;
use aumos_fund::Instance;
use aumos_gateway::workspace::{Places, Workspace, tasks_file};
use aumos_home::{Error, Home, InstanceLock, Result, data, packages};
use aumos_tasks::Status;

use super::Progress;

/// The folders that an instance keeps from one run to the next.
pub fn lasting_places(home: &Home, instance: &Instance) -> Places {
    let (own, shared) = (home.path().join("instances").join(&instance.id), home.portfolio_folder(&instance.portfolio));
    Places { own, shared, throw_away: None }
}

/// A record that cannot be read counts as none, and the next use of a task tool reports it.
pub fn has_paused_tasks(home: &Home, instance: &Instance) -> bool {
    aumos_tasks::unfinished(&tasks_file(&lasting_places(home, instance).own)).is_ok_and(|tasks| !tasks.is_empty())
}

/// Finishes the tasks that the instance's last run left. Failed items are the manager's to learn of, and are no error.
pub fn resume(home: &Home, instance: &Instance, progress: &mut dyn FnMut(Progress)) -> Result<Vec<Status>> {
    let _running = InstanceLock::take(home, instance)?;
    let places = lasting_places(home, instance);
    let unfinished = aumos_tasks::unfinished(&tasks_file(&places.own))?;
    if unfinished.is_empty() {
        return Ok(Vec::new());
    }

    let package = packages::load(home, instance)?;
    let pool = home.pool()?;
    let account = super::lease(&pool, progress)?;
    let vendors = data::vendors(home, &instance.portfolio);
    let recipes = super::for_workspace(home, &pool, account, &package, time::format(time::now()), vendors)?;

    let workspace = Workspace::new(places, Some(recipes)).map_err(Error::io("open the manager's folder"))?;
    let tasks = workspace.tasks()?;
    unfinished.iter().map(|id| super::follow(&tasks, tasks.wait(id, Duration::ZERO)?, progress)).collect()
}
