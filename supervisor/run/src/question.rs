//! What the manager is asked.

use aumos_amp::invocation::Invocation;
use aumos_amp::manifest::Manager;
use aumos_amp::{Manifest, Task, time};
use aumos_fund::Question;
use aumos_home::{Code, Error, Result};

use crate::job::Job;
use crate::{Asked, Report, obstacles};

/// Called before any account is leased, so that a wrong question fails at once.
pub(crate) fn task(job: &Job, manager: &Manager) -> Result<Task> {
    let request = &job.request;
    let asks_twice = request.task.is_some() || request.subject.is_some() || request.as_of.is_some();
    if job.given_invocation().is_some() && asks_twice {
        let message = "an invocation has its own task, subject and asOf; set none of them beside it";
        return Err(Error::new(Code::BadUsage, message));
    }

    let asked = job.given_invocation().map(|invocation| invocation.task).or(request.task);
    let usual = if request.subject.is_some() { Task::AssetReview } else { Task::PortfolioReview };
    let task = asked.unwrap_or(if manager.tasks.contains(&usual) { usual } else { manager.tasks[0] });
    if !manager.tasks.contains(&task) {
        let accepted: Vec<&str> = manager.tasks.iter().map(|task| task.as_str()).collect();
        let message = format!("{} does not accept {task}; it accepts {}", job.instance.name, accepted.join(", "));
        return Err(Error::new(Code::TaskNotAccepted, message));
    }
    Ok(task)
}

/// Called once the run holds its instance and its accounts, so that "now" is not stale.
pub(crate) fn invocation(job: &Job, task: Task) -> Result<Invocation> {
    if let Some(given) = job.given_invocation() {
        return Ok(given.clone());
    }
    let as_of = job.given_as_of().unwrap_or_else(time::now);
    let question = Question { mode: job.mode(), task, subject: job.request.subject.clone(), as_of };
    Ok(job.fund.invocation(&job.instance, &question)?)
}

/// Called before the agent starts, so that whoever is watching can stop the run while it has cost nothing.
pub(crate) fn warn_of_obstacles(job: &Job, manifest: &Manifest, invocation: &Invocation, report: &mut Report) {
    let Invocation { task, subject, events, .. } = invocation;
    let asked = Asked { task: *task, has_subject: subject.is_some(), has_events: !events.is_empty() };
    obstacles(&job.operator, &job.instance.name, manifest, asked)
        .into_iter()
        .for_each(|warning| job.warn(report, warning));
}
