use super::*;

/// A time on 1 March 2027, or so many hours after its start.
fn at(hour: i64, minute: i64) -> Timestamp {
    "2027-03-01T00:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_mins(hour * 60 + minute)
}

fn manager(id: &str, cron: &str) -> Manager {
    let schedule = vec![Schedule { cron: cron.into(), time_zone: "UTC".into(), label: None }];
    Manager {
        id: id.into(),
        runtime: "claude".into(),
        schedule,
        awake_since: at(0, 0),
        wakeable: true,
        plan_came_true: None,
        plan_wakes_per_day: None,
    }
}

fn failure() -> RunFailure {
    RunFailure { at: at(0, 0), code: "broken".into(), message: "it broke".into() }
}

/// A scheduler with the fund's part played by `managers`.
struct Bench {
    scheduler: Scheduler,
    managers: Vec<Manager>,
}

impl Bench {
    fn new(managers: impl Into<Vec<Manager>>) -> Self {
        let limits = Limits { runs_at_once: 2, plan_wakes_per_day: 24 };
        Self { scheduler: Scheduler::new(limits, Standings::new()), managers: managers.into() }
    }

    fn daily() -> Self {
        Self::new([manager("a", "0 9 * * *")])
    }

    fn start(&mut self, now: Timestamp) -> Vec<(String, Cause)> {
        self.scheduler.observe(now, self.managers.clone());
        self.scheduler.start_due(now)
    }

    /// Runs `a` if it is due.
    fn run(&mut self, now: Timestamp, ending: Ending) -> Option<Cause> {
        let (_, cause) = self.start(now).pop()?;
        if ending == Ending::Judged {
            self.managers[0].plan_came_true = None;
        }
        self.scheduler.finish("a", now, ending);
        Some(cause)
    }

    fn next(&mut self, now: Timestamp) -> Option<(Timestamp, Option<Delay>)> {
        self.scheduler.observe(now, self.managers.clone());
        self.scheduler.next_wake("a").map(|wake| (wake.at, wake.delay))
    }
}

#[test]
fn a_sleep_through_many_ticks_makes_one_run() {
    let mut bench = Bench::daily();
    assert_eq!(bench.run(at(8, 59), Ending::Judged), None);
    assert_eq!(bench.run(at(24 * 5, 0), Ending::Judged), Some(Cause::Schedule));
    assert_eq!(bench.next(at(24 * 5, 0)), Some((at(24 * 5 + 9, 0), None)));
}

#[test]
fn the_schedule_wakes_only_a_manager_for_which_nothing_came_true() {
    let mut bench = Bench::daily();
    bench.managers[0].plan_came_true = Some(at(7, 0));
    assert_eq!(bench.run(at(7, 0), Ending::Judged), Some(Cause::Plan));
    assert_eq!(bench.next(at(7, 0)), Some((at(24 + 9, 0), None)));
}

#[test]
fn a_plan_and_a_tick_that_fall_together_make_one_run_and_leave_the_next_tick() {
    let mut bench = Bench::daily();
    bench.managers[0].plan_came_true = Some(at(9, 0));
    assert_eq!(bench.run(at(9, 1), Ending::Judged), Some(Cause::PlanAndSchedule));
    assert_eq!(bench.next(at(9, 1)), Some((at(24 + 9, 0), None)));
}

#[test]
fn a_plan_outlasts_a_run_without_a_judgement_and_a_tick_does_not() {
    let mut bench = Bench::daily();
    bench.run(at(9, 0), Ending::Unjudged(None));
    assert_eq!(bench.next(at(9, 0)), Some((at(24 + 9, 0), None)));
    bench.managers[0].plan_came_true = Some(at(10, 0));
    bench.run(at(10, 0), Ending::Unjudged(None));
    assert_eq!(bench.next(at(10, 0)), Some((at(10, 1), Some(Delay::Retry))));
}

#[test]
fn failures_back_off_to_six_hours_until_a_person_resumes() {
    let mut bench = Bench::daily();
    let mut now = at(9, 0);
    for minutes in [1, 4, 16, 64, 256].into_iter().chain([360; 40]) {
        assert_eq!(bench.run(now, Ending::Failed(failure())), Some(Cause::Schedule));
        now += SignedDuration::from_mins(minutes);
        assert_eq!(bench.next(now), Some((now, Some(Delay::Retry))));
    }
    bench.managers[0].awake_since = now - SignedDuration::from_hours(1);
    assert_eq!(bench.run(bench.managers[0].awake_since, Ending::Judged), Some(Cause::Schedule));
    assert_eq!(bench.scheduler.standings()["a"].failures, 0);
}

#[test]
fn a_usage_limit_holds_every_manager_of_that_vendor_and_no_other() {
    let codex = Manager { runtime: "codex".into(), ..manager("c", "30 9 * * *") };
    let mut bench = Bench::new([manager("a", "0 9 * * *"), manager("b", "30 9 * * *"), codex]);
    bench.run(at(9, 0), Ending::UsageLimit(Some(at(14, 0))));
    assert_eq!(bench.next(at(9, 0)), Some((at(14, 0), Some(Delay::UsageLimit))));
    assert_eq!(bench.start(at(13, 59)), [("c".into(), Cause::Schedule)]);
    bench.scheduler.finish("c", at(13, 59), Ending::Judged);
    assert_eq!(bench.start(at(14, 0)).len(), 2);
    assert_eq!(bench.scheduler.standings()["a"].failures, 0);
}

#[test]
fn resuming_any_manager_of_the_vendor_ends_the_wait_for_its_usage_limit() {
    let mut bench = Bench::new([manager("a", "0 9 * * *"), manager("b", "0 23 * * *")]);
    bench.run(at(9, 0), Ending::UsageLimit(None));
    assert_eq!(bench.next(at(9, 0)), Some((at(9, 30), Some(Delay::UsageLimit))));
    bench.managers[1].awake_since = at(9, 5);
    assert_eq!(bench.run(at(9, 5), Ending::Judged), Some(Cause::Schedule));
}

#[test]
fn no_more_start_than_the_limit_and_plans_go_first() {
    let planned = Manager { plan_came_true: Some(at(9, 30)), ..manager("d", "0 23 * * *") };
    let mut bench =
        Bench::new([manager("a", "2 9 * * *"), manager("b", "1 9 * * *"), manager("c", "3 9 * * *"), planned]);
    assert_eq!(bench.start(at(10, 0)), [("d".into(), Cause::Plan), ("b".into(), Cause::Schedule)]);
    assert_eq!((bench.start(at(10, 1)), bench.scheduler.next_start()), (vec![], None));
    bench.scheduler.finish("b", at(10, 2), Ending::Judged);
    assert_eq!(bench.start(at(10, 2)), [("a".into(), Cause::Schedule)]);
}

#[test]
fn ticks_during_a_pause_are_not_owed() {
    let mut bench = Bench::daily();
    bench.managers[0].wakeable = false;
    assert_eq!(bench.run(at(10, 0), Ending::Judged), None);
    (bench.managers[0].wakeable, bench.managers[0].awake_since) = (true, at(11, 0));
    assert_eq!(bench.next(at(11, 0)), Some((at(24 + 9, 0), None)));
}

#[test]
fn a_manager_whose_plans_are_always_true_is_slowed_to_its_allowance() {
    let mut bench = Bench::daily();
    let wakes = (0..100).filter(|_| {
        bench.managers[0].plan_came_true = Some(at(1, 0));
        bench.run(at(1, 0), Ending::Judged).is_some()
    });
    assert_eq!(wakes.count(), 24);
    assert_eq!(bench.next(at(1, 0)), Some((at(2, 0), Some(Delay::PlanWakeLimit))));
}

#[test]
fn a_clock_set_back_doubles_nothing_and_one_that_was_years_ahead_stops_nothing() {
    let mut bench = Bench::daily();
    bench.run(at(9, 0), Ending::Judged);
    assert_eq!(bench.next(at(8, 0)), Some((at(24 + 9, 0), None)));
    bench.run(at(24 * 3650, 0), Ending::Judged);
    assert_eq!(bench.next(at(24 * 2, 0)), Some((at(24 * 2 + 9, 0), None)));
}
