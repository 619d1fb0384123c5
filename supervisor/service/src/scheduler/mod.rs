//! Decides who is woken, and when. It does no I/O and reads no clock: it is told the time and what the fund holds.
//!
//! A wake stays owed until the manager has had its turn. So a sleep, a crash or a failure delays a wake and never
//! loses one, and however many ticks pass meanwhile, they make one run.

#[cfg(test)]
mod simulation;
mod standing;
#[cfg(test)]
mod tests;
mod timetable;

use std::collections::BTreeMap;

use aumos_amp::manifest::Schedule;
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use self::standing::Attempt;
use self::timetable::Timetable;

pub use self::standing::{RunFailure, Standings};

/// How soon to ask again for an instance that somebody else is running.
const BUSY_PAUSE: SignedDuration = SignedDuration::from_secs(15);
/// How long to wait out a usage limit whose end the vendor did not give.
const UNKNOWN_LIMIT: SignedDuration = SignedDuration::from_mins(30);
const DAY: SignedDuration = SignedDuration::from_hours(24);
/// No vendor's limit lasts longer, so a wrong date cannot stop every manager for good.
const LONGEST_LIMIT: SignedDuration = SignedDuration::from_hours(8 * 24);

/// What the fund says of one instance.
#[derive(Clone, Debug)]
pub struct Manager {
    pub id: String,
    pub runtime: String,
    pub schedule: Vec<Schedule>,
    /// When it was installed, resumed or given this schedule. No earlier tick is owed.
    pub awake_since: Timestamp,
    /// False while it is paused, or runs on a host's book.
    pub wakeable: bool,
    /// When the latest of its plans came true, of those that no sealed judgement has used up.
    pub plan_came_true: Option<Timestamp>,
    /// In place of [`Limits::plan_wakes_per_day`].
    pub plan_wakes_per_day: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub runs_at_once: usize,
    /// A manager that keeps arming plans which are true already would otherwise spend the subscription.
    pub plan_wakes_per_day: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// A judgement was sealed.
    Judged,
    /// The manager had its turn and sealed nothing, with or without a fault.
    Unjudged(Option<RunFailure>),
    /// The manager did not get its turn.
    Failed(RunFailure),
    UsageLimit(Option<Timestamp>),
    /// Somebody else is running the instance.
    Busy,
    /// The service stopped first.
    Interrupted,
}

/// Why a manager is woken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Cause {
    /// A plan came true, or an event was posted to this instance.
    Plan,
    /// Its schedule ticked.
    Schedule,
    /// Both fell due together, and make one run.
    PlanAndSchedule,
}

impl Cause {
    fn at(instant: Timestamp, plan: Option<Timestamp>, tick: Option<Timestamp>) -> Self {
        match [plan, tick].map(|due| due.is_some_and(|due| due <= instant)) {
            [true, true] => Self::PlanAndSchedule,
            [true, false] => Self::Plan,
            [false, _] => Self::Schedule,
        }
    }

    /// The word that `status` and the log give.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Plan => "plan",
            Self::Schedule => "schedule",
            Self::PlanAndSchedule => "plan-and-schedule",
        }
    }
}

/// Why a wake is later than its cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Delay {
    /// The last try came to nothing.
    Retry,
    /// The vendor's usage limit has yet to end.
    UsageLimit,
    /// Its plans have woken it as often as they may in a day.
    PlanWakeLimit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wake {
    pub at: Timestamp,
    pub cause: Cause,
    pub delay: Option<Delay>,
}

pub struct Scheduler {
    pub limits: Limits,
    standings: Standings,
    entries: BTreeMap<String, Entry>,
    /// Until when each runtime is over its usage limit.
    over_limit_until: BTreeMap<String, Timestamp>,
}

struct Entry {
    manager: Manager,
    timetable: Timetable,
    /// The first tick after the instant beside it, kept because finding one is the costly part.
    tick: (Timestamp, Option<Timestamp>),
}

impl Scheduler {
    pub fn new(limits: Limits, standings: Standings) -> Self {
        Self { limits, standings, entries: BTreeMap::new(), over_limit_until: BTreeMap::new() }
    }

    pub fn standings(&self) -> &Standings {
        &self.standings
    }

    /// Takes in every instance as it is now. Call it again after [`Self::finish`], before anything more is started.
    pub fn observe(&mut self, now: Timestamp, managers: impl IntoIterator<Item = Manager>) {
        let mut before = std::mem::take(&mut self.entries);
        for manager in managers {
            let known = before.remove(&manager.id);
            let standing = self.standings.entry(manager.id.clone()).or_default();
            standing.adjust(now, &manager, known.as_ref().is_some_and(|known| !known.manager.wakeable));
            let (timetable, tick) = match known.filter(|known| known.manager.schedule == manager.schedule) {
                Some(Entry { timetable, tick, .. }) => (timetable, Some(tick)),
                None => (Timetable::new(&manager.schedule), None),
            };
            let served = standing.served_until;
            let tick =
                tick.filter(|(after, _)| *after == served).unwrap_or_else(|| (served, timetable.next_after(served)));
            self.entries.insert(manager.id.clone(), Entry { manager, timetable, tick });
        }

        // An instance that was removed during its run counts against the limit until that ends.
        self.standings.retain(|id, standing| self.entries.contains_key(id) || standing.attempt.is_some());

        self.over_limit_until.clear();
        for standing in self.standings.values() {
            let Some((runtime, until)) = &standing.usage_limit else { continue };
            // A person who resumes any manager of that vendor may know better, having changed the plan or the login.
            let mut managers = self.entries.values().map(|entry| &entry.manager);
            if !managers.any(|manager| manager.runtime == *runtime && manager.awake_since > standing.last_started) {
                let latest = self.over_limit_until.entry(runtime.clone()).or_insert(*until);
                *latest = (*until).max(*latest);
            }
        }
    }

    /// When the instance is woken next, unless a plan comes true before then. Nothing while it is running.
    fn next_wake(&self, id: &str) -> Option<Wake> {
        self.next_wake_given(id, None)
    }

    /// The same, given that a plan will come true at `foreseen`.
    pub fn next_wake_given(&self, id: &str, foreseen: Option<Timestamp>) -> Option<Wake> {
        let (Entry { manager, tick: (_, tick), .. }, standing) = (self.entries.get(id)?, self.standings.get(id)?);
        if !manager.wakeable || standing.attempt.is_some() {
            return None;
        }

        let plan = manager.plan_came_true.or(foreseen);
        let affordable = later(standing.plan_wakes_paid_until, self.limits.share_of_a_day(manager) - DAY);
        let for_plan = plan.map(|comes_true| comes_true.max(affordable));
        let mut at = for_plan.into_iter().chain(*tick).min()?;
        let mut delay = (for_plan == Some(at) && for_plan != plan).then_some(Delay::PlanWakeLimit);

        let waits = [
            (standing.retry_at, Delay::Retry),
            (self.over_limit_until.get(&manager.runtime).copied(), Delay::UsageLimit),
        ];
        for (until, why) in waits {
            if let Some(until) = until.filter(|until| *until > at) {
                (at, delay) = (until, Some(why));
            }
        }
        Some(Wake { at, cause: Cause::at(at, plan, *tick), delay })
    }

    /// The earliest instant at which [`Self::start_due`] has anything to start.
    pub fn next_start(&self) -> Option<Timestamp> {
        (self.room() > 0).then(|| self.entries.keys().filter_map(|id| Some(self.next_wake(id)?.at)).min())?
    }

    /// Chooses the runs to start now: plans before schedules, and then whoever has waited longest. The standings
    /// must be stored before the runs are started.
    pub fn start_due(&mut self, now: Timestamp) -> Vec<(String, Cause)> {
        let due = self.entries.iter().filter_map(|(id, entry)| {
            let wake = self.next_wake(id).filter(|wake| wake.at <= now)?;
            Some((entry.manager.plan_came_true.is_none(), wake.at, id.clone()))
        });
        let mut due: Vec<_> = due.collect();
        due.sort();

        let mut started = Vec::new();
        for (_, _, id) in due.into_iter().take(self.room()) {
            let (entry, standing) = (&self.entries[&id], self.standings.entry(id.clone()).or_default());
            standing.attempt = Some(Attempt { started: now, plan_came_true: entry.manager.plan_came_true });
            standing.last_started = now;
            let cause = Cause::at(now, entry.manager.plan_came_true, entry.tick.1);
            if cause == Cause::Plan && standing.retry_at.is_none() {
                let share = self.limits.share_of_a_day(&entry.manager);
                standing.plan_wakes_paid_until = later(standing.plan_wakes_paid_until.max(now), share);
            }
            started.push((id, cause));
        }
        started
    }

    /// The instances whose runs have not been reported to [`Self::finish`], and when each was started.
    pub fn attempts(&self) -> impl Iterator<Item = (&str, Timestamp)> {
        self.standings.iter().filter_map(|(id, standing)| Some((id.as_str(), standing.attempt?.started)))
    }

    pub fn finish(&mut self, id: &str, now: Timestamp, ending: Ending) {
        let Some(standing) = self.standings.get_mut(id) else { return };
        let (Some(attempt), Some(entry)) = (standing.attempt.take(), self.entries.get(id)) else { return };
        match ending {
            Ending::Judged => {
                // The schedule is a safety net, and the tick that follows a plan which came true has nothing to catch.
                let just_before = |instant| later(instant, -SignedDuration::from_millis(1));
                let caught = attempt.plan_came_true.and_then(|at| entry.timetable.next_after(just_before(at)));
                standing.serve(attempt.started.max(caught.unwrap_or_default()));
                standing.clear_failures();
            }
            Ending::Unjudged(failure) => {
                standing.serve(attempt.started);
                let unused_plan = attempt.plan_came_true.map(|_| RunFailure {
                    at: now,
                    code: "no-judgement".into(),
                    message: "a plan came true, and the run that it woke sealed no judgement".into(),
                });
                match failure.or(unused_plan) {
                    Some(failure) => standing.back_off(now, failure),
                    None => standing.clear_failures(),
                }
            }
            Ending::Failed(failure) => standing.back_off(now, failure),
            Ending::UsageLimit(until) => {
                let until = until.filter(|until| *until > now).unwrap_or(later(now, UNKNOWN_LIMIT));
                standing.usage_limit = Some((entry.manager.runtime.clone(), until.min(later(now, LONGEST_LIMIT))));
                standing.retry_at = Some(now);
            }
            Ending::Busy => standing.retry_at = Some(later(now, BUSY_PAUSE)),
            Ending::Interrupted => {}
        }
    }

    /// Somebody else's run sealed a judgement on an instance that was waiting to be tried again, so the fault is gone
    /// and what was owed has been served.
    pub fn judged_by_hand(&mut self, id: &str, started: Timestamp) {
        if let Some(standing) = self.standings.get_mut(id) {
            standing.serve(started);
            standing.clear_failures();
        }
    }

    pub fn schedule_fault(&self, id: &str) -> Option<&str> {
        self.entries.get(id)?.timetable.fault.as_deref()
    }

    fn room(&self) -> usize {
        self.limits.runs_at_once.saturating_sub(self.attempts().count())
    }

    /// If a plan has come true and is held back by the manager's wakes per day, how many those are.
    pub fn reached_wake_limit(&self, id: &str, now: Timestamp) -> Option<u32> {
        let (manager, standing) = (&self.entries.get(id)?.manager, self.standings.get(id)?);
        let affordable = later(standing.plan_wakes_paid_until, self.limits.share_of_a_day(manager) - DAY);
        let is_held =
            manager.wakeable && standing.attempt.is_none() && manager.plan_came_true.is_some() && affordable > now;
        is_held.then(|| self.limits.wakes_per_day(manager))
    }
}

impl Limits {
    fn wakes_per_day(self, manager: &Manager) -> u32 {
        manager.plan_wakes_per_day.unwrap_or(self.plan_wakes_per_day).max(1)
    }

    fn share_of_a_day(self, manager: &Manager) -> SignedDuration {
        SignedDuration::from_secs(DAY.as_secs() / i64::from(self.wakes_per_day(manager)))
    }
}

fn later(instant: Timestamp, by: SignedDuration) -> Timestamp {
    instant.checked_add(by).unwrap_or(instant)
}
