//! One woken run. It is a child `aumos-supervisor run`, just as a host would start it, so that whatever befalls a
//! run costs the service nothing. The child cancels itself when its stdout closes, so it does not outlive the service.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use aumos_amp::invocation::Event;
use aumos_amp::{Asset, Task, text};
use aumos_fund::Instance;
use aumos_home::packages;
use aumos_home::{Error, Home, Result};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use super::roster::Ended;
use super::scheduler::Cause;
use super::systemd::SOCKET_VARIABLE;

/// How many bytes of a child's stderr reach the log. Some of them may be a package's.
const MOST_REMARKS: u64 = 8 << 10;

/// Lets the service end a child that another thread is waiting for.
#[derive(Clone, Default)]
pub struct Leash(Arc<Mutex<Held>>);

#[derive(Default)]
struct Held {
    /// Taken away before the child is reaped, so it never names another process.
    pid: Option<Pid>,
    is_pulled: bool,
}

impl Leash {
    pub fn pull(&self, signal: Signal) {
        let mut held = self.held();
        held.is_pulled = true;
        let _ = held.pid.map(|pid| kill(pid, signal));
    }

    fn is_pulled(&self) -> bool {
        self.held().is_pulled
    }

    /// Runs `command` to its end, unless the leash was pulled first, and says whether it succeeded. `each` gets the
    /// lines of its stdout, and `each_remark` the first of its stderr.
    fn walk(
        &self,
        command: &mut Command,
        each: impl FnMut(String),
        each_remark: impl FnMut(String) + Send,
    ) -> Result<bool> {
        let mut held = self.held();
        if held.is_pulled {
            return Ok(false);
        }
        let mut child = command.spawn().map_err(Error::io(format!("start {}", command.get_program().display())))?;
        held.pid = Some(Pid::from_raw(child.id().cast_signed()));
        drop(held);
        if let (Some(stdout), Some(mut stderr)) = (child.stdout.take(), child.stderr.take()) {
            std::thread::scope(|scope| {
                scope.spawn(move || {
                    lines_of((&mut stderr).take(MOST_REMARKS)).for_each(each_remark);
                    std::io::copy(&mut stderr, &mut std::io::sink())
                });
                lines_of(stdout).for_each(each);
            });
        }
        self.held().pid = None;
        Ok(child.wait().map_err(Error::io("wait for a run"))?.success())
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn lines_of(stream: impl Read) -> impl Iterator<Item = String> {
    BufReader::new(stream).split(b'\n').map_while(|line| Some(String::from_utf8_lossy(&line.ok()?).into_owned()))
}

/// This program, started again on the same state directory. In a group of its own, a Ctrl-C meant for the service
/// does not pass for a person cancelling the run.
pub fn ourselves(program: &Path, home: &Home) -> Command {
    let mut command = Command::new(program);
    command.env("AUMOS_HOME", home.path()).env_remove(SOCKET_VARIABLE).current_dir("/").process_group(0);
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Finishes the recipe tasks that the instance's last run left, with no agent, so that its next finds the answers.
pub fn finish_tasks(mut command: Command, instance: &Instance, leash: &Leash) {
    let name = instance.name.as_str();
    tracing::info!(instance = name, "tasks resumed");
    let remark = |line: String| tracing::info!(instance = name, line = text::line(&line), "tasks said");
    match leash.walk(command.args(["recipe", "resume", &instance.id]), drop, remark) {
        Ok(true) => tracing::info!(instance = name, "tasks finished"),
        Ok(false) if leash.is_pulled() => tracing::info!(instance = name, "tasks paused"),
        Ok(false) => tracing::warn!(instance = name, "tasks did not finish"),
        Err(failure) => tracing::warn!(instance = name, why = failure.message, "tasks did not start"),
    }
}

pub struct Wake {
    pub home: Home,
    /// From [`ourselves`].
    pub command: Command,
    pub instance: Instance,
    pub cause: Cause,
    pub events: Vec<Event>,
    pub pass_env: Vec<String>,
    /// Another child of the service has the instance, and has been told to let go.
    pub waits_for_instance: bool,
}

impl Wake {
    pub fn carry_out(mut self, leash: &Leash) -> Ended {
        let report = self.run(leash).unwrap_or_else(
            |Error { code, message, .. }| json!({"outcome": "failed", "failure": {"code": code, "message": message}}),
        );
        let ended = Ended::from_report(&self.instance.id, &report, leash.is_pulled());
        let (instance, run_id) = (self.instance.name.as_str(), ended.run_id.as_deref());
        let (outcome, action) = (report["outcome"].as_str(), report["ruling"]["action"].as_str());
        match &ended.failure {
            None => tracing::info!(instance, run_id, outcome, action, "run ended"),
            Some(trouble) => {
                tracing::warn!(
                    instance,
                    run_id,
                    outcome,
                    code = trouble.code,
                    why = text::line(&trouble.message),
                    "run ended"
                );
            }
        }
        ended
    }

    fn run(&mut self, leash: &Leash) -> Result<Value> {
        let package = packages::load(&self.home, &self.instance)?;
        let managers = &package.manifest.contributes.managers;
        let accepted =
            managers.iter().find(|manager| manager.id == self.instance.manager).map(|manager| &manager.tasks[..]);
        let (task, subject) = choose_task(accepted.unwrap_or_default(), self.cause, &self.events);
        self.command.args(["run", &self.instance.id, "--events", "--task", task.as_str()]);
        self.command.args(self.waits_for_instance.then_some("--wait"));
        self.command.args(subject.map(|asset| format!("--subject={}", json!(asset))));
        self.command.args(self.pass_env.iter().map(|name| format!("--pass-env={name}")));

        let (instance, cause) = (self.instance.name.as_str(), self.cause.as_str());
        let (mut report, known_id) = (Value::Null, OnceLock::<String>::new());
        let remark =
            |line: String| tracing::info!(instance, run_id = known_id.get(), line = text::line(&line), "run said");
        let follow = |line: String| {
            let line: Value = serde_json::from_str(&line).unwrap_or_default();
            let run_id = line["runId"].as_str();
            match line["event"].as_str() {
                Some("started") => {
                    tracing::info!(instance, run_id, cause, task = task.as_str(), "run started");
                    known_id.get_or_init(|| run_id.unwrap_or_default().into());
                    report = json!({"runId": run_id});
                }
                Some("waiting") => tracing::info!(instance, run_id, awaited = line["for"].as_str(), "run waits"),
                Some("launched") => {
                    tracing::info!(instance, run_id, account = line["account"].as_str(), "agent launched")
                }
                None if line.get("outcome").is_some() => report = line,
                _ => {}
            }
        };
        leash.walk(&mut self.command, follow, remark)?;
        Ok(report)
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
