//! A year of 100 managers in three zones, with sleeps, crashes, failures and plans.
//!
//! The expected ticks come from an oracle that shares nothing with the scheduler: it reads no cron, and walks the
//! year's instants forwards instead of turning wall-clock times into instants.

use jiff::civil::{DateTime, Weekday};
use jiff::tz::TimeZone;

use super::*;

/// Their clocks change on six different days, and Sydney's the other way round.
const ZONES: [&str; 3] = ["America/New_York", "Europe/London", "Australia/Sydney"];
const QUARTER: SignedDuration = SignedDuration::from_mins(15);
const MANAGERS: usize = 100;

type Matches = fn(DateTime) -> bool;

/// Each schedule, beside what it means. Between them they tick in every hour that these zones skip or repeat.
const SCHEDULES: [(&[&str], Matches); 5] = [
    (&["30 1 * * *"], |wall| is(wall, 1, 30)),
    (&["30 2 * * *"], |wall| is(wall, 2, 30)),
    (&["30 16 * * 1-5"], |wall| is(wall, 16, 30) && is_weekday(wall)),
    (&["0 22 LW * *"], |wall| {
        let mut rest = (wall.day() + 1..=wall.days_in_month()).map(|day| wall.with().day(day).build().unwrap());
        is(wall, 22, 0) && is_weekday(wall) && !rest.any(is_weekday)
    }),
    (&["15 1,2 * * 0", "0 9 1 * *"], |wall| {
        (wall.weekday() == Weekday::Sunday && (is(wall, 1, 15) || is(wall, 2, 15)))
            || (wall.day() == 1 && is(wall, 9, 0))
    }),
];

fn is(wall: DateTime, hour: i8, minute: i8) -> bool {
    (wall.hour(), wall.minute()) == (hour, minute)
}

fn is_weekday(wall: DateTime) -> bool {
    !matches!(wall.weekday(), Weekday::Saturday | Weekday::Sunday)
}

fn year() -> (Timestamp, Timestamp) {
    ("2027-01-01T00:00:00Z".parse().unwrap(), "2028-01-01T00:00:00Z".parse().unwrap())
}

/// A schedule ticks whenever the wall clock first reaches or passes a time that matches.
fn oracle(zone: &str, matches: Matches) -> Vec<Timestamp> {
    let (zone, (mut now, end)) = (TimeZone::get(zone).unwrap(), year());
    let (mut reached, mut ticks) = (zone.to_datetime(now), Vec::new());
    while now < end {
        now += QUARTER;
        while reached < zone.to_datetime(now) {
            reached += QUARTER;
            if matches(reached) && ticks.last() != Some(&now) {
                ticks.push(now);
            }
        }
    }
    ticks
}

struct World {
    /// A seeded xorshift, which is 0 in a world without misfortune.
    luck: u64,
    now: Timestamp,
    scheduler: Scheduler,
    /// What the service last stored.
    stored: Standings,
    managers: Vec<Manager>,
    /// The manager, and when its run began and will end.
    running: Vec<(usize, Timestamp, Timestamp)>,
    /// For each manager, when each run began that was judged, and the plan that it used up.
    judged: Vec<Vec<(Timestamp, Option<Timestamp>)>>,
    plans: usize,
    crashes: usize,
    sleeps: usize,
}

impl World {
    fn new(luck: u64, runs_at_once: usize) -> Self {
        let manager = |index: usize| {
            let entry =
                |cron: &&str| Schedule { cron: (*cron).into(), time_zone: ZONES[index % 3].into(), label: None };
            let schedule = SCHEDULES[index % 5].0.iter().map(entry).collect();
            let (id, runtime) = (index.to_string(), ["claude", "codex"][index % 2].into());
            Manager {
                id,
                runtime,
                schedule,
                awake_since: year().0,
                wakeable: true,
                plan_came_true: None,
                plan_wakes_per_day: None,
            }
        };
        Self {
            luck,
            now: year().0,
            scheduler: Scheduler::new(Limits { runs_at_once, plan_wakes_per_day: 24 }, Standings::new()),
            stored: Standings::new(),
            managers: (0..MANAGERS).map(manager).collect(),
            running: Vec::new(),
            judged: vec![Vec::new(); MANAGERS],
            plans: 0,
            crashes: 0,
            sleeps: 0,
        }
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.luck ^= self.luck << 13;
        self.luck ^= self.luck >> 7;
        self.luck ^= self.luck << 17;
        self.luck % bound
    }

    /// The last week is quiet, so that all that is owed gets its run.
    fn one_in(&mut self, odds: u64) -> bool {
        self.below(odds) == 1 && self.now < year().1 - DAY * 7
    }

    fn live_the_year(&mut self) {
        while self.now <= year().1 + DAY {
            self.scheduler.observe(self.now, self.managers.clone());
            for (id, _) in self.scheduler.start_due(self.now) {
                self.running.push((id.parse().unwrap(), self.now, self.now + QUARTER / 3));
            }
            assert!(self.running.len() <= self.scheduler.limits.runs_at_once);
            let may_crash = self.one_in(40);
            if may_crash {
                self.stored = self.scheduler.standings().clone();
            }
            let ends = self.running.iter().map(|(_, _, ends)| *ends);
            self.now = ends.chain(self.scheduler.next_start()).min().unwrap();
            if self.one_in(60) {
                let asleep = SignedDuration::from_mins(self.below(3 * 24 * 60).cast_signed());
                self.now += asleep;
                self.sleeps += 1;
            }
            let endings = self.end_runs();
            if may_crash {
                self.crash(endings)
            } else {
                self.report(endings)
            }
            self.fire_a_plan();
        }
    }

    /// The fund's part: a sealed judgement is on record, whether or not the service lives to hear of it.
    fn end_runs(&mut self) -> Vec<(usize, Ending)> {
        let ended: Vec<_> = self.running.extract_if(.., |(_, _, ends)| *ends <= self.now).collect();
        let mut endings = Vec::new();
        for (index, started, _) in ended {
            let ending = if self.one_in(20) {
                Ending::Failed(RunFailure { at: self.now, code: "broken".into(), message: String::new() })
            } else if self.one_in(500) {
                Ending::UsageLimit(Some(self.now + QUARTER * 20))
            } else {
                self.judged[index].push((started, self.managers[index].plan_came_true.take()));
                Ending::Judged
            };
            endings.push((index, ending));
        }
        endings
    }

    fn report(&mut self, endings: Vec<(usize, Ending)>) {
        for (index, ending) in endings {
            self.scheduler.finish(&index.to_string(), self.now, ending);
        }
    }

    /// Starts again from what was stored, and settles each attempt as the fund has it.
    fn crash(&mut self, mut endings: Vec<(usize, Ending)>) {
        let stored = serde_json::from_str(&serde_json::to_string(&self.stored).unwrap()).unwrap();
        self.scheduler = Scheduler::new(self.scheduler.limits, stored);
        self.scheduler.observe(self.now, self.managers.clone());
        endings.extend(self.running.drain(..).map(|(index, ..)| (index, Ending::Interrupted)));
        assert_eq!(self.scheduler.attempts().count(), endings.len());
        self.report(endings);
        self.crashes += 1;
    }

    fn fire_a_plan(&mut self) {
        let index = self.below(MANAGERS as u64) as usize;
        let is_idle = self.managers[index].plan_came_true.is_none() && self.running.iter().all(|run| run.0 != index);
        if self.one_in(10) && is_idle {
            self.managers[index].plan_came_true = Some(self.now);
            self.plans += 1;
        }
    }
}

fn expected_ticks() -> Vec<Vec<Timestamp>> {
    (0..15).map(|index| oracle(ZONES[index % 3], SCHEDULES[index % 5].1)).collect()
}

#[test]
fn in_an_undisturbed_year_every_run_starts_on_its_tick() {
    let (mut world, expected) = (World::new(0, MANAGERS), expected_ticks());
    world.live_the_year();
    assert_eq!([0, 1, 2, 3].map(|index| expected[index].len()), [365, 365, 261, 12]);
    for (index, judged) in world.judged.iter().enumerate() {
        let starts: Vec<_> = judged.iter().map(|run| run.0).filter(|started| *started <= year().1).collect();
        assert_eq!(starts, expected[index % 15], "manager {index}");
    }
}

#[test]
fn a_year_of_sleeps_restarts_and_failures_misses_no_wake_and_doubles_none() {
    let (mut world, expected) = (World::new(0x5eed, 8), expected_ticks());
    world.live_the_year();
    assert!(world.crashes > 30 && world.sleeps > 30 && world.plans > 100, "the year was too quiet to prove anything");
    assert_eq!(world.judged.iter().flatten().filter(|(_, plan)| plan.is_some()).count(), world.plans);

    for (index, judged) in world.judged.iter().enumerate() {
        let mut owed = expected[index % 15].iter().copied().peekable();
        for &(started, plan) in judged.iter().filter(|(started, _)| *started <= year().1) {
            let served: Vec<_> = std::iter::from_fn(|| owed.next_if(|tick| *tick <= started)).collect();
            assert!(plan.is_some() || !served.is_empty(), "manager {index} was woken for nothing at {started}");
            // The longest sleep, twice over, and a backoff.
            let late = served.first().map_or(SignedDuration::ZERO, |tick| started.duration_since(*tick));
            assert!(late < DAY * 9, "manager {index} waited {late:#} at {started}");
            if let Some(plan) = plan {
                let net = expected[index % 15].iter().find(|tick| **tick >= plan);
                owed.next_if(|tick| Some(tick) == net);
            }
        }
        // What fell due at the very end has its run in the next year.
        let is_served_later = judged.last().is_some_and(|(started, _)| *started > year().1);
        assert!(owed.all(|tick| is_served_later && tick > year().1 - QUARTER * 4), "manager {index} missed a wake");
    }
}
