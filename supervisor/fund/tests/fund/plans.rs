//! Plans and events.

use aumos_amp::invocation::Fate;
use aumos_amp::{EventKind, Task};
use aumos_fund::{Audience, Mode, NewEvent, Outcome, Question, new_id};
use serde_json::{Value, json};

use crate::support::*;

fn arm(desk: &Desk, trigger: Value) -> aumos_fund::Ruling {
    desk.judge(
        "WATCH",
        json!({"watches": [{"intent": "Look.", "trigger": trigger, "expiresAt": "2026-09-10T00:00:00Z"}]}),
    )
}

fn below(dollars: i64) -> Value {
    json!({"kind": "price-below", "asset": asset("AAA"), "price": {"currency": "USD", "minorUnits": dollars * 100}})
}

#[test]
fn a_fired_plan_reaches_each_invocation_until_one_is_sealed() {
    let desk = Desk::paper();
    let trigger = json!({"kind": "at-time", "at": "2026-09-02T00:00:00Z"});
    let first = arm(&desk, trigger.clone());
    assert_eq!(arm(&desk, trigger).plans[0].replaces.as_ref(), Some(&first.plans[0].plan.plan_id));
    assert_eq!(desk.fund.next_plan_time().unwrap(), Some(at("2026-09-02")));
    assert!(desk.fund.fire_timed_plans().unwrap().events.is_empty());

    // The machine sleeps through its time and its expiry.
    desk.pass_hours(20 * 24);
    assert_eq!([(); 2].map(|()| desk.fund.fire_timed_plans().unwrap().events.len()), [1, 0]);
    let (failed, invocation) = desk.begin();
    assert_eq!(invocation.events[0].summary, "2026-09-02T00:00:00.000Z has come — watching for: Look.");
    let fates =
        invocation.history.recent_decisions.iter().map(|past| (past.armed[0].fate, past.armed[0].review.as_deref()));
    assert_eq!(Vec::from_iter(fates), [(Fate::Fired, Some("this-run")), (Fate::Replaced, None)]);
    desk.fund.finish_run(&failed.id, Outcome::Failed, json!({})).unwrap();
    desk.seal(&desk.begin_at("manager", Mode::Replay, desk.fund.now()).0, proposal("WAIT", json!({})));
    assert_eq!(desk.fund.pending_events().unwrap().len(), 1);
    desk.judge("WAIT", json!({}));
    assert!(desk.fund.pending_events().unwrap().is_empty() && desk.begin().1.events.is_empty());
}

#[test]
fn a_price_plan_fires_on_a_new_close_only_and_is_not_fooled_by_a_split() {
    let desk = Desk::paper();
    arm(&desk, below(90));
    desk.pass_hours(5 * 24);
    desk.prices("symbol,date,close,split\nAAA,2026-09-02,50,2\n");
    assert!(desk.fund.fire_market_plans().unwrap().events.is_empty());
    desk.prices("symbol,date,close\nAAA,2026-09-03,44\nAAA,2026-09-04,48\n");
    assert_eq!(desk.begin().1.events[0].occurred_at, at("2026-09-04"), "a dip that has passed still fires");

    arm(&desk, below(60));
    desk.pass_hours(5 * 24);
    assert!(desk.fund.fire_market_plans().unwrap().events.is_empty());
    assert_eq!(desk.begin().1.history.recent_decisions[0].armed[0].fate, Fate::Lapsed);
}

#[test]
fn drift_is_measured_from_both_the_held_and_the_ordered_weight() {
    let desk = Desk::paper();
    let plans =
        json!([{"intent": "Trim.", "trigger": {"kind": "weight-drift", "asset": asset("AAA"), "beyond": 0.05}}]);
    desk.judge("BUY", json!({"target": to("AAA", 0.3), "plans": plans}));
    desk.pass_hours(24);
    assert!(desk.fund.fire_market_plans().unwrap().events.is_empty());
    desk.prices("symbol,date,close\nAAA,2026-09-01,400\n");
    assert!(desk.fund.fire_market_plans().unwrap().events[0].1.summary.starts_with("AAA drifted by 20% to 50%"));
}

#[test]
fn a_plan_that_is_due_at_once_is_not_armed() {
    let ruling = arm(&Desk::paper(), json!({"kind": "at-time", "at": "2026-09-01T12:00:00Z"}));
    assert_eq!((ruling.plans.len(), codes(&ruling.notes)), (0, vec!["trigger-in-the-past"]));
}

#[test]
fn a_posted_event_is_told_once_to_its_portfolio_and_wakes_who_asked() {
    let desk = Desk::paper();
    desk.install("other", "main");
    desk.install("stranger", "default");
    arm(&desk, json!({"kind": "event", "eventKind": "earnings", "subject": asset("AAA")}));
    let post = |id: &str, symbol: &str| {
        let (id, subject, summary) = (Some(id.into()), symbol.parse().ok(), "Results.".into());
        let event =
            NewEvent { id, kind: EventKind::Earnings, subject, summary, occurred_at: None, materiality: "high".into() };
        let posted = desk.fund.post_event(Audience::Portfolio("main"), event).unwrap();
        (posted.told.join(" "), posted.woken.join(" "))
    };
    assert_eq!(post("one", "BBB"), ("manager other".into(), "".into()));
    assert_eq!(post("two", "XNAS:AAA"), ("manager other".into(), "manager".into()));
    assert_eq!(post("two", "XNAS:AAA"), ("".into(), "".into()));
    let seen = |name| desk.begin_at(name, Mode::Live, desk.fund.now()).1.events.len();
    assert_eq!([seen("manager"), seen("other"), seen("stranger")], [3, 2, 0]);
}

#[test]
fn an_instance_is_known_by_the_book_that_it_last_ran_on() {
    let desk = Desk::paper();
    let instance = desk.fund.instance("manager").unwrap();
    let question = Question { mode: Mode::Replay, task: Task::PortfolioReview, subject: None, as_of: desk.fund.now() };
    let invocation = desk.fund.invocation(&instance, &question).unwrap();
    let after = [Mode::Host, Mode::Replay, Mode::Live].map(|mode| {
        desk.fund.begin_run(&new_id("run"), &instance, mode, &invocation).unwrap();
        desk.fund.instance("manager").unwrap().on_host_book
    });
    assert_eq!(after, [true, true, false]);
}
