//! `recipe resume`: an instance's paused tasks, finished between its runs.

use std::time::Duration;

use aumos_amp::time;
use aumos_fund::Instance;
use aumos_gateway::workspace::{Places, Workspace, tasks_file};
use aumos_home::data;
use aumos_home::output::{self, Format};
use aumos_home::packages;
use aumos_home::{Error, Home, InstanceLock, Result};
use aumos_sandbox::Pool;
use aumos_tasks::Status;
use serde_json::json;

use super::batch::follow;

#[derive(clap::Args)]
pub struct Resume {
    /// The instance's name or id
    instance: String,
    #[command(flatten)]
    format: Format,
}

/// The folders that an instance keeps from one run to the next.
pub fn lasting_places(home: &Home, instance: &Instance) -> Places {
    let (own, shared) =
        (home.path().join("instances").join(&instance.id), home.path().join("portfolios").join(&instance.portfolio));
    Places { own, shared, throw_away: None }
}

/// A record that cannot be read counts as none, and the next use of a task tool reports it.
pub fn has_paused_tasks(home: &Home, instance: &Instance) -> bool {
    aumos_tasks::unfinished(&tasks_file(&lasting_places(home, instance).own)).is_ok_and(|tasks| !tasks.is_empty())
}

impl Resume {
    /// Failed items are the manager's to learn of, so they do not fail the command.
    pub fn run(self) -> Result {
        let home = aumos_home::process::home()?;
        let instance = home.open_fund()?.instance(&self.instance)?;
        let _running = InstanceLock::take(&home, &instance)?;
        let unfinished = aumos_tasks::unfinished(&tasks_file(&lasting_places(&home, &instance).own))?;
        let ended = if unfinished.is_empty() { Vec::new() } else { finish(&home, &instance, &unfinished)? };
        let row = |task: &Status| {
            let [done, failed] = [task.counts.done, task.counts.failed].map(|count| count.to_string());
            [
                task.task_run_id.clone(),
                task.recipe_id.clone(),
                task.state.to_string(),
                done,
                failed,
                task.error.clone().unwrap_or_default(),
            ]
        };
        self.format.print(&json!({ "schema": 1, "tasks": ended }), || match ended.len() {
            0 => format!("{} has no unfinished task", instance.name),
            _ => output::table(["TASK", "RECIPE", "STATE", "DONE", "FAILED", ""], ended.iter().map(row)),
        })
    }
}

fn finish(home: &Home, instance: &Instance, unfinished: &[String]) -> Result<Vec<Status>> {
    let (package, pool) = (packages::load(home, instance)?, Pool::open()?);
    let (as_of, vendors) = (time::format(time::now()), data::vendors(home, &instance.portfolio));
    let recipes = super::for_workspace(home, &pool, super::lease(&pool)?, &package, as_of, vendors)?;
    let workspace = Workspace::new(lasting_places(home, instance), Some(recipes))
        .map_err(Error::io("open the manager's folder"))?;
    let tasks = workspace.tasks()?;
    unfinished.iter().map(|id| follow(&tasks, tasks.wait(id, Duration::ZERO)?)).collect()
}
