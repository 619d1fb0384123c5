//! Each instance's last outcome and next wake, and what needs a person. It asks the same scheduler as the service, so
//! what it foretells is what the service will do.

use std::fmt;

use aumos_amp::Trigger;
use aumos_amp::time::{self, Timestamp};
use aumos_fund::{Fund, Instance, Outcome};
use aumos_home::spend::ThisMonth;
use aumos_home::{Home, Result};
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::attention::{self, Attention};
use crate::presence::Presence;
use crate::roster::{self, Roster};
use crate::scheduler::{Cause, Delay, Scheduler};
use crate::settings::{Overrides, Settings};
use crate::state::State;

/// What `status --json` prints.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Status {
    schema: u32,
    /// Whether anything is being woken.
    pub service: Presence,
    /// Every instance, by name.
    pub instances: Vec<InstanceStatus>,
    /// What needs a person.
    pub attention: Vec<Attention>,
}

/// What one instance did last, and will do next.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct InstanceStatus {
    /// Its name.
    pub instance: String,
    /// What it is doing.
    pub state: Activity,
    /// The latest of its runs that has ended.
    pub last_run: Option<LastRun>,
    /// When it is woken, unless a watched plan comes true first.
    pub next_wake: Option<NextWake>,
    /// How many armed plans wait for a price, a weight or an event, and so have no time.
    pub watching: usize,
    /// What it has spent on its model in this calendar month of UTC.
    pub this_month: ThisMonth,
}

/// What an instance is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Activity {
    /// A run is under way, whoever started it.
    Running,
    /// The operator has stopped the service from waking it.
    Paused,
    /// Its latest run was on a host's book, so it is never woken.
    HostBook,
    /// It is woken when something falls due.
    Waiting,
}

/// A run that has ended.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct LastRun {
    /// The id that `runs show` takes.
    pub run_id: String,
    /// How it ended.
    pub outcome: Outcome,
    /// When it ended.
    #[serde(with = "time::wire")]
    pub at: Timestamp,
}

/// A wake that is foreseen.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct NextWake {
    /// In the past where it is due.
    #[serde(with = "time::wire")]
    pub at: Timestamp,
    /// What wakes it.
    pub cause: Cause,
    /// The plan's intent, the event's summary or the schedule.
    pub detail: String,
    /// Why it is later than its cause.
    pub delayed_by: Option<Delay>,
}

/// What the service knows, or would know if it started now.
pub(crate) struct Outlook {
    pub service: Presence,
    pub settings: Result<Settings>,
    pub state: State,
    pub roster: Roster,
    pub scheduler: Scheduler,
}

impl Status {
    /// Records the end of any run whose supervisor died, and changes nothing else. Messages give times in `zone`.
    pub fn of(home: &Home, fund: &Fund, zone: &TimeZone) -> Result<Self> {
        aumos_run::recover(home, fund)?;
        let outlook = Outlook::of(home, fund)?;

        let instances = outlook.roster.by_name().into_iter().map(|instance| outlook.status_of(fund, instance));
        let instances = instances.collect::<Result<Vec<_>>>()?;
        let attention = attention::gather(home, fund, &outlook, &instances, zone)?;
        Ok(Self { schema: 1, service: outlook.service, instances, attention })
    }
}

impl Outlook {
    fn of(home: &Home, fund: &Fund) -> Result<Self> {
        let (service, state, roster) = (Presence::of(home), State::load(home)?, Roster::read(fund)?);
        let settings = Settings::load(home, &Overrides::default());
        let mut scheduler = Scheduler::new(settings.clone().unwrap_or_default().limits(), state.instances.clone());
        scheduler.observe(fund.now(), roster.managers());

        // What a service that died was doing, a new one settles first of all.
        for ended in roster::orphans(home, fund, &scheduler, |_| service.running)? {
            scheduler.finish(&ended.instance_id, fund.now(), ended.ending);
        }
        roster::credit_runs_by_hand(fund, &mut scheduler)?;
        scheduler.observe(fund.now(), roster.managers());
        Ok(Self { service, settings, state, roster, scheduler })
    }

    fn status_of(&self, fund: &Fund, instance: &Instance) -> Result<InstanceStatus> {
        let runs = fund.runs(Some(&instance.id), 2)?;
        let is_running =
            runs.iter().any(|run| run.outcome.is_none()) || self.scheduler.attempts().any(|(id, _)| id == instance.id);
        let state = match (is_running, instance.paused, instance.on_host_book) {
            (true, ..) => Activity::Running,
            (_, true, _) => Activity::Paused,
            (.., true) => Activity::HostBook,
            _ => Activity::Waiting,
        };
        let last_run = runs
            .into_iter()
            .find_map(|run| Some(LastRun { outcome: run.outcome?, at: run.finished_at?, run_id: run.id }));

        let plans = fund.standing_plans(&instance.id)?;
        let timed = plans.iter().filter_map(|plan| match plan.trigger {
            Trigger::AtTime { at, .. } => Some((at, plan)),
            _ => None,
        });
        let watching = plans.len() - timed.clone().count();
        let first_timed =
            timed.filter(|(at, plan)| plan.expires_at.is_none_or(|end| *at <= end)).min_by_key(|(at, _)| *at);

        let next_wake = self.next_wake(instance, first_timed.map(|(at, plan)| (at, plan.intent.as_str())));
        let this_month = ThisMonth::of(fund, instance)?;
        Ok(InstanceStatus { instance: instance.name.clone(), state, last_run, next_wake, watching, this_month })
    }

    /// `timed_plan` is the time and the intent of the first plan that will come true by the clock.
    fn next_wake(&self, instance: &Instance, timed_plan: Option<(Timestamp, &str)>) -> Option<NextWake> {
        let (comes_true, intent) = timed_plan.filter(|_| self.roster.may_wake_itself(&instance.id)).unzip();
        let wake = self.scheduler.next_wake_given(&instance.id, comes_true)?;

        let pending = self.roster.events(&instance.id).first().map(|event| event.summary.as_str());
        let detail = match pending.or(intent) {
            Some(of_plan) if wake.cause != Cause::Schedule => of_plan.to_owned(),
            _ => {
                let entries = instance.schedule.iter().map(|entry| format!("{} in {}", entry.cron, entry.time_zone));
                entries.collect::<Vec<_>>().join("; ")
            }
        };
        Some(NextWake { at: wake.at, cause: wake.cause, detail, delayed_by: wake.delay })
    }
}

impl fmt::Display for Activity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}
