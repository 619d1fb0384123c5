//! The fund's part in a run: what the manager is asked, and the book that its tools read.

use aumos_amp::invocation::Invocation;
use aumos_amp::manifest::Manager;
use aumos_amp::{Task, time};
use aumos_fund::Question;
use aumos_gateway::book::Book;
use aumos_home::{Code, Error, Result};

use super::Job;

/// Called before any account is leased, so that a wrong question fails at once.
pub fn task(job: &Job, manager: &Manager) -> Result<Task> {
    let asked = job.invocation.as_ref().map(|invocation| invocation.task).or(job.options.task);
    let usual = if job.options.subject.is_some() { Task::AssetReview } else { Task::PortfolioReview };
    let task = asked.unwrap_or(if manager.tasks.contains(&usual) { usual } else { manager.tasks[0] });
    if !manager.tasks.contains(&task) {
        let accepted: Vec<&str> = manager.tasks.iter().map(|task| task.as_str()).collect();
        let message = format!("{} does not accept {task}; it accepts {}", job.instance.name, accepted.join(", "));
        return Err(Error::new(Code::TaskNotAccepted, message));
    }
    Ok(task)
}

/// Called once the run holds its instance and its accounts, so that "now" is not stale.
pub fn invocation(job: &Job, task: Task) -> Result<Invocation> {
    if let Some(given) = &job.invocation {
        return Ok(given.clone());
    }
    let as_of = job.options.as_of.unwrap_or_else(time::now);
    let question = Question { mode: job.mode, task, subject: job.options.subject.clone(), as_of };
    Ok(job.fund.invocation(&job.instance, &question)?)
}

pub fn open(_job: &Job) -> Result<Book> {
    Ok(Book::default())
}
