//! Carries what the fund holds over to the scheduler, for `serve` and `status` alike.

use std::collections::{BTreeMap, BTreeSet};

use aumos_amp::invocation::Event;
use aumos_amp::time::Timestamp;
use aumos_fund::{Fund, Instance, Mode, Run};
use aumos_home::controls::Controls;
use aumos_home::notices::{Notice, NoticeKind};
use aumos_home::{Home, Result};
use aumos_run::PastRun;
use jiff::SignedDuration;

use crate::ended::EndedRun;
use crate::scheduler::{Manager, Scheduler};

/// How far back to look for a run of the service's, past replays and runs by hand.
const RECENT_RUNS: usize = 20;

#[derive(Default)]
pub struct Roster {
    /// By id.
    pub instances: BTreeMap<String, Instance>,
    /// What waits to wake each instance, oldest first.
    events: BTreeMap<String, Vec<Event>>,
    /// Of the instances that have a limit of their own.
    wakes_per_day: BTreeMap<String, u32>,
    /// The instances that no plan may wake, and that have one which came true.
    unwoken: BTreeSet<String>,
}

impl Roster {
    pub fn read(fund: &Fund) -> Result<Self> {
        let mut roster = Self::default();
        roster.instances.extend(fund.instances()?.into_iter().map(|instance| (instance.id.clone(), instance)));
        for (id, instance) in &roster.instances {
            roster.wakes_per_day.extend(Controls::of(fund, instance)?.wakes_per_day.map(|most| (id.clone(), most)));
        }

        // A plan that may wake nobody is still in the invocation of its manager's next run.
        for (instance_id, event) in fund.pending_events()? {
            if event.plan_id.is_some() && !roster.may_wake_itself(&instance_id) {
                roster.unwoken.insert(instance_id);
            } else {
                roster.events.entry(instance_id).or_default().push(event);
            }
        }
        Ok(roster)
    }

    pub fn may_wake_itself(&self, instance_id: &str) -> bool {
        self.wakes_per_day.get(instance_id) != Some(&0)
    }

    /// A notice for each instance that a plan would wake now, but for its wakes per day.
    pub fn wake_limit_notices(&self, scheduler: &Scheduler, now: Timestamp) -> impl Iterator<Item = Notice> {
        self.instances.values().filter(|instance| is_wakeable(instance)).filter_map(move |instance| {
            let Instance { id, name, .. } = instance;
            let most = if self.unwoken.contains(id) { 0 } else { scheduler.reached_wake_limit(id, now)? };
            let message = format!(
                "a plan of {name} came true and must wait, as its plans may wake it {most} times a day; \
                 `aumos-supervisor configure {name} --wakes-per-day N` changes that"
            );
            let notice = Notice::new(NoticeKind::WakeLimit, message).about(instance).detail("wakesPerDay", &most);
            Some(notice.until(now.checked_add(SignedDuration::from_hours(24)).unwrap_or(now)))
        })
    }

    pub fn by_name(&self) -> Vec<&Instance> {
        let mut instances = Vec::from_iter(self.instances.values());
        instances.sort_by_key(|instance| &instance.name);
        instances
    }

    pub fn events(&self, instance_id: &str) -> &[Event] {
        self.events.get(instance_id).map_or(&[], Vec::as_slice)
    }

    pub fn managers(&self) -> impl Iterator<Item = Manager> {
        self.instances.values().map(|instance| Manager {
            id: instance.id.clone(),
            runtime: instance.runtime.clone(),
            schedule: instance.schedule.clone(),
            awake_since: instance.awake_since,
            wakeable: is_wakeable(instance),
            // With none, events that a person posts are still held to the service's limit.
            plan_wakes_per_day: self.wakes_per_day.get(&instance.id).copied().filter(|most| *most > 0),
            plan_came_true: self.events(&instance.id).iter().map(|event| event.occurred_at).max(),
        })
    }
}

pub fn is_wakeable(instance: &Instance) -> bool {
    !instance.paused && !instance.on_host_book
}

/// Stops the service from waking an instance. A run that has started goes on.
pub fn pause(home: &Home, name: &str) -> Result<Instance> {
    Ok(home.open_fund()?.update_instance(name, |instance| instance.paused = true)?)
}

/// Lets the service wake an instance again, and has it try a failing one at once. Its notices count as read.
pub fn resume(home: &Home, name: &str) -> Result<Instance> {
    let fund = home.open_fund()?;
    let now = fund.now();
    let instance = fund.update_instance(name, |instance| (instance.paused, instance.awake_since) = (false, now))?;
    home.withdraw_all(&instance);
    Ok(instance)
}

/// The attempts of an earlier service whose runs are over, as the fund has them. `is_ours` says which are not such.
pub fn orphans(
    home: &Home,
    fund: &Fund,
    scheduler: &Scheduler,
    is_ours: impl Fn(&str) -> bool,
) -> Result<Vec<EndedRun>> {
    let mut ended = Vec::new();
    for (id, started) in scheduler.attempts().filter(|(id, _)| !is_ours(id)) {
        let runs = live_runs_since(fund, id, started)?;
        match runs.iter().find(|run| run.sealed_at.is_some()).or(runs.last()) {
            None => ended.push(EndedRun::unreported(id, None, true)),
            Some(run) if run.outcome.is_none() => {}
            Some(run) => {
                // A sealed judgement stands, whatever the run's record says happened after it.
                let mut report = PastRun::of(home, fund, run.clone())?.report;
                report.outcome = run.outcome.unwrap_or(report.outcome);
                ended.push(EndedRun::reported(id, &report, true));
            }
        }
    }
    Ok(ended)
}

/// Lets a judgement that a person got by hand count for an instance that the service is waiting to try again.
pub fn credit_runs_by_hand(fund: &Fund, scheduler: &mut Scheduler) -> Result {
    let waiting =
        scheduler.standings().iter().filter_map(|(id, standing)| Some((id.clone(), standing.retrying_since()?)));
    for (id, since) in waiting.collect::<Vec<_>>() {
        if let Some(run) = live_runs_since(fund, &id, since)?.iter().find(|run| run.sealed_at.is_some()) {
            scheduler.judged_by_hand(&id, run.started_at);
        }
    }
    Ok(())
}

/// Newest first.
pub fn live_runs_since(fund: &Fund, instance_id: &str, since: Timestamp) -> Result<Vec<Run>> {
    let mut runs = fund.runs(Some(instance_id), RECENT_RUNS)?;
    runs.retain(|run| run.mode == Mode::Live && run.started_at >= since);
    Ok(runs)
}
