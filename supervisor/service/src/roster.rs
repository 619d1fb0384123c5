//! Carries what the fund holds over to the scheduler, for `serve` and `status` alike.

use std::collections::BTreeMap;

use aumos_amp::invocation::Event;
use aumos_amp::time::{self, Timestamp};
use aumos_fund::{Fund, Instance, Mode, Outcome, Run};
use aumos_home::Result;
use serde_json::Value;

use super::scheduler::{Ending, Manager, Scheduler, Trouble};

/// How far back to look for a run of the service's, past replays and runs by hand.
const RECENT_RUNS: usize = 20;

#[derive(Default)]
pub struct Roster {
    /// By id.
    pub instances: BTreeMap<String, Instance>,
    /// What waits to wake each instance, oldest first.
    events: BTreeMap<String, Vec<Event>>,
}

/// A run that is over.
pub struct Ended {
    pub instance_id: String,
    pub run_id: Option<String>,
    pub ending: Ending,
    /// What the hook should hear of.
    pub failure: Option<Trouble>,
}

impl Roster {
    pub fn read(fund: &Fund) -> Result<Self> {
        let mut roster = Self::default();
        roster.instances.extend(fund.instances()?.into_iter().map(|instance| (instance.id.clone(), instance)));
        for (instance_id, event) in fund.pending_events()? {
            roster.events.entry(instance_id).or_default().push(event);
        }
        Ok(roster)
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
            plan_came_true: self.events(&instance.id).iter().map(|event| event.occurred_at).max(),
        })
    }
}

pub fn is_wakeable(instance: &Instance) -> bool {
    !instance.paused && !instance.on_host_book
}

/// The attempts of an earlier service whose runs are over, as the fund has them. `is_ours` says which are not such.
pub fn orphans(fund: &Fund, scheduler: &Scheduler, is_ours: impl Fn(&str) -> bool) -> Result<Vec<Ended>> {
    let mut ended = Vec::new();
    for (id, started) in scheduler.attempts().filter(|(id, _)| !is_ours(id)) {
        let runs = live_runs_since(fund, id, started)?;
        match runs.iter().find(|run| run.sealed_at.is_some()).or(runs.last()) {
            None => ended.push(Ended::from_report(id, &Value::Null, true)),
            Some(run) => {
                let record = fund.record(&run.id)?.map(|(record, _)| record);
                ended.extend(record.map(|mut record| {
                    record["outcome"] = run.outcome.map(Outcome::as_str).into();
                    Ended::from_report(id, &record, true)
                }));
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
fn live_runs_since(fund: &Fund, instance_id: &str, since: Timestamp) -> Result<Vec<Run>> {
    let mut runs = fund.runs(Some(instance_id), RECENT_RUNS)?;
    runs.retain(|run| run.mode == Mode::Live && run.started_at >= since);
    Ok(runs)
}

impl Ended {
    /// Reads the object that `run` ends with, which is null if it printed none. `stopped` says that it was the
    /// service's own end, and no person, that cancelled it.
    pub fn from_report(instance_id: &str, report: &Value, stopped: bool) -> Self {
        let text = |pointer| report.pointer(pointer).and_then(Value::as_str);
        let trouble = Trouble {
            at: time::now(),
            code: text("/failure/code").unwrap_or("interrupted").into(),
            message: text("/failure/message").unwrap_or("the run's supervisor died before it could report").into(),
        };
        let (ending, has_failed) = match (text("/outcome"), trouble.code.as_str()) {
            (Some("decided"), _) => (Ending::Judged, false),
            (Some("cancelled") | None, _) if stopped => (Ending::Interrupted, false),
            (Some("no-proposal" | "cancelled"), _) => (Ending::Unjudged(None), false),
            (Some("invalid-proposal" | "timeout"), _) => (Ending::Unjudged(Some(trouble.clone())), true),
            (_, "busy") => (Ending::Busy, false),
            (_, "usage-limit") => {
                (Ending::UsageLimit(text("/failure/retryAt").and_then(|at| time::parse(at).ok())), true)
            }
            _ => (Ending::Failed(trouble.clone()), true),
        };
        let run_id = text("/runId").map(String::from);
        Self { instance_id: instance_id.into(), run_id, ending, failure: has_failed.then_some(trouble) }
    }
}
