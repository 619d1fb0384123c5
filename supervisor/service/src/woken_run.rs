//! One woken run. It is a child `aumos-supervisor run`, just as a host would start it, so that whatever befalls a
//! run costs the service nothing. The child cancels itself when its stdout closes, so it does not outlive the service.

use std::process::Command;
use std::sync::{Arc, OnceLock};

use aumos_amp::invocation::Event;
use aumos_amp::{Asset, Task, text};
use aumos_fund::{Fund, Instance};
use aumos_home::notices::{Notice, NoticeKind};
use aumos_home::{Home, Result, packages};
use aumos_run::{Asked, EventLine, Report};
use serde_json::json;

use crate::child::{self, ChildHandle};
use crate::ended::EndedRun;
use crate::scheduler::Cause;

pub struct WokenRun {
    pub home: Home,
    pub fund: Arc<Fund>,
    pub instance: Instance,
    pub cause: Cause,
    pub events: Vec<Event>,
    pub pass_env: Vec<String>,
    /// Another child of the service has the instance, and has been told to let go.
    pub waits_for_instance: bool,
}

/// What a woken manager would be asked.
struct Question<'a> {
    task: Task,
    subject: Option<&'a Asset>,
    /// Why it could not answer, and the remedy.
    obstacle: Option<String>,
}

impl WokenRun {
    /// Runs it to its end, and logs its course.
    pub fn carry_out(self, child: &ChildHandle) -> EndedRun {
        let (id, run_id) = (&self.instance.id, OnceLock::new());
        let reported = match self.question() {
            Ok(Question { obstacle: Some(why), .. }) => return self.skip(&why),
            Ok(Question { task, subject, .. }) => self.follow(task, subject, child, &run_id),
            Err(error) => Err(error),
        };
        let mut ended = match &reported {
            Ok(Some(report)) => EndedRun::reported(id, report, child.was_signalled()),
            Ok(None) => EndedRun::unreported(id, run_id.into_inner(), child.was_signalled()),
            Err(error) => EndedRun::failed(id, None, error.clone()),
        };
        // A run that failed before it started has an id, and no record that anybody could look up by it.
        ended.run_id.take_if(|run_id| self.fund.run(run_id).is_err());

        let (instance, run_id) = (self.instance.name.as_str(), ended.run_id.as_deref());
        let report = reported.ok().flatten();
        let outcome = report.as_ref().map(|report| report.outcome.as_str());
        if let Some(failure) = &ended.failure {
            let (outcome, why) = (outcome.unwrap_or("failed"), text::line(&failure.message));
            tracing::warn!(instance, run_id, outcome, code = failure.code, why, "run ended");
        } else {
            let action = report.and_then(|report| report.ruling).map(|ruling| ruling.action.as_str());
            tracing::info!(instance, run_id, outcome, action, "run ended");
        }
        ended
    }

    fn question(&self) -> Result<Question<'_>> {
        let manifest = packages::load(&self.home, &self.instance)?.manifest;
        let accepted = manifest.manager(&self.instance.manager).map_or(&[][..], |manager| &manager.tasks);
        let (task, subject) = choose_task(accepted, self.cause, &self.events);

        let asked = Asked { task, has_subject: subject.is_some(), has_events: !self.events.is_empty() };
        let obstacles = aumos_run::obstacles(&self.home, &self.instance.name, &manifest, asked);
        let obstacle =
            obstacles.into_iter().map(|warning| warning.message).reduce(|all, next| format!("{all}. {next}"));
        Ok(Question { task, subject, obstacle })
    }

    /// The notice is the same each time, so it is told once while it stands.
    fn skip(&self, why: &str) -> EndedRun {
        tracing::warn!(instance = self.instance.name, why = text::line(why), "wake skipped");
        let message = format!("The service did not start a run, since {why}");
        self.home.raise(Notice::new(NoticeKind::WakeSkipped, &message).about(&self.instance));
        EndedRun::skipped(&self.instance.id, self.cause, message)
    }

    /// Starts the child, and returns its report if it printed one. `run_id` is set as soon as it is known.
    fn follow(
        &self,
        task: Task,
        subject: Option<&Asset>,
        child: &ChildHandle,
        run_id: &OnceLock<String>,
    ) -> Result<Option<Report>> {
        self.home.withdraw(NoticeKind::WakeSkipped, Some(&self.instance));

        let mut report = None;
        let on_stdout = |line: String| match serde_json::from_str::<EventLine>(&line) {
            Ok(line) => self.log(run_id.get_or_init(|| line.run_id.into()), &line.event, task),
            Err(_) => report = serde_json::from_str(&line).ok().or(report.take()),
        };
        let on_stderr = |line: String| {
            tracing::info!(instance = self.instance.name, run_id = run_id.get(), line = text::line(&line), "run said");
        };
        child.run(&mut self.command(task, subject), on_stdout, on_stderr)?;
        Ok(report)
    }

    fn command(&self, task: Task, subject: Option<&Asset>) -> Command {
        let mut command = child::supervisor(&self.home);
        command.args(["run", &self.instance.id, "--events", "--task", task.as_str()]);
        command.args(self.waits_for_instance.then_some("--wait"));
        command.args(subject.map(|asset| format!("--subject={}", json!(asset))));
        command.args(self.pass_env.iter().map(|name| format!("--pass-env={name}")));
        command
    }

    fn log(&self, run_id: &str, event: &aumos_run::Event, task: Task) {
        let instance = self.instance.name.as_str();
        match event {
            aumos_run::Event::Started => {
                tracing::info!(instance, run_id, cause = self.cause.as_str(), task = task.as_str(), "run started");
            }
            aumos_run::Event::Waiting { r#for } => {
                tracing::info!(instance, run_id, awaited = json!(r#for).as_str(), "run waits")
            }
            aumos_run::Event::Launched { account, .. } => tracing::info!(instance, run_id, account, "agent launched"),
            _ => {}
        }
    }
}

/// The accepted task that best fits what woke the manager. The events reach it whichever that is.
fn choose_task<'e>(accepted: &[Task], cause: Cause, events: &'e [Event]) -> (Task, Option<&'e Asset>) {
    use Task::{AssetReview, EventReview, PortfolioReview, ThesisReview};
    let first_named = events.iter().find_map(|event| event.subject.as_ref());
    let all_named = first_named.filter(|_| events.iter().all(|event| event.subject.as_ref() == first_named));

    // A plan that names no asset is the manager's own cadence, and asks for the whole book as a tick does.
    let is_news = all_named.is_some() || events.iter().any(|event| event.plan_id.is_none());
    let (preferred, subject) = if cause == Cause::Plan && is_news {
        ([EventReview, AssetReview, PortfolioReview, ThesisReview], all_named)
    } else {
        ([PortfolioReview, EventReview, ThesisReview, AssetReview], None)
    };

    match preferred.into_iter().find(|task| accepted.contains(task)).unwrap_or(PortfolioReview) {
        AssetReview => (AssetReview, first_named),
        PortfolioReview => (PortfolioReview, None),
        task => (task, subject),
    }
}

#[cfg(test)]
mod tests {
    use Task::*;

    use super::*;

    fn fired(subject: Option<&str>) -> Event {
        let at = "2027-01-01T00:00:00Z";
        let event = json!({"eventId": "e", "kind": "plan-trigger", "occurredAt": at, "detectedAt": at, "summary": "s", "planId": "p"});
        Event { subject: subject.map(|text| text.parse().unwrap()), ..serde_json::from_value(event).unwrap() }
    }

    #[test]
    fn the_task_fits_the_cause_and_is_always_one_that_is_accepted() {
        let (apple, both) = ([fired(Some("XNAS:AAPL"))], [fired(Some("XNAS:AAPL")), fired(Some("MSFT"))]);
        let named = Some("XNAS:AAPL".to_owned());
        for (accepted, cause, events, expected) in [
            (Task::ALL, Cause::Schedule, &[][..], (PortfolioReview, None)),
            (Task::ALL, Cause::Plan, &[fired(None)], (PortfolioReview, None)),
            (Task::ALL, Cause::Plan, &apple, (EventReview, named.clone())),
            (Task::ALL, Cause::Plan, &both, (PortfolioReview, None)),
            (Task::ALL, Cause::PlanAndSchedule, &apple, (PortfolioReview, None)),
            (&[PortfolioReview], Cause::Plan, &apple, (PortfolioReview, None)),
            (&[AssetReview], Cause::PlanAndSchedule, &both, (AssetReview, named)),
            (&[AssetReview, ThesisReview], Cause::Schedule, &[], (ThesisReview, None)),
            (&[AssetReview], Cause::Schedule, &[], (AssetReview, None)),
        ] {
            let (task, subject) = choose_task(accepted, cause, events);
            assert_eq!((task, subject.map(Asset::to_string)), expected, "{accepted:?} {cause:?}");
        }
    }
}
