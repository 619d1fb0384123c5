//! Who is woken, when, and with what.

use std::fs;

use aumos_tests::{Machine, Run, machine, wait_proposal};
use jiff::{SignedDuration, Timestamp};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::*;

const REFERENCE: &[&str] = &["--runtime", "reference"];

fn apple() -> Value {
    json!({"class": "equity", "symbol": "AAPL", "market": "XNAS", "currency": "USD"})
}

/// Seals a judgement by hand, which has these fields besides those of a plain WAIT.
pub fn judge(m: &Machine, instance: &str, fields: Value) -> Value {
    let mut proposal = wait_proposal();
    proposal.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    let call = ["run", instance, "--json", "--", "aumos-supervisor", "call", "decision_submit", &proposal.to_string()];
    m.supervisor(call).ok().json()["ruling"].clone()
}

fn arm(m: &Machine, instance: &str, trigger: Value) {
    let ruling = judge(m, instance, json!({"plans": [{"intent": "Look again.", "trigger": trigger}]}));
    assert_eq!(ruling["plans"].as_array().map(Vec::len), Some(1), "{ruling}");
}

/// Gives AAPL a close for the day that ended `days_ago`.
pub fn import_price(m: &Machine, days_ago: i64, close: u32) {
    let date = (Timestamp::now() - SignedDuration::from_hours(24 * (days_ago + 1))).strftime("%Y-%m-%d");
    let prices = m.write("prices.csv", format!("date,symbol,market,currency,close\n{date},AAPL,XNAS,USD,{close}\n"));
    m.supervisor(["prices", "import"]).arg(prices).ok();
}

pub fn buy_apple(m: &Machine, instance: &str) -> Value {
    import_price(m, 2, 200);
    judge(
        m,
        instance,
        json!({"action": "BUY", "subject": apple(), "target": {"type": "position-weight", "asset": apple(), "targetWeight": 0.1}}),
    )
}

fn last_invocation(m: &Machine, instance: &str) -> Value {
    let run = runs(m, instance).pop().unwrap();
    let file = m.state().join("runs").join(run["runId"].as_str().unwrap()).join("invocation.json");
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

#[test]
fn ticks_slept_through_make_one_run_and_a_restart_makes_no_other() {
    machine(|m| {
        scheduled(m, "daily").install(REFERENCE);
        let first = status_of(m, "daily")["nextWake"].clone();
        sleep_through_three_ticks(m);
        assert_eq!(status(m)["attention"][0]["code"], "service-stopped");
        assert_eq!(runs(m, "daily").len(), 0, "nothing is recorded as run that never started");

        let service = Service::start(m);
        await_outcomes(m, "daily", &["decided"]);
        let (run, row) = (runs(m, "daily").remove(0), status_of(m, "daily"));
        assert_eq!((&row["lastRun"]["runId"], &row["lastRun"]["outcome"]), (&run["runId"], &json!("decided")));
        assert_eq!((&row["nextWake"], &first["cause"]), (&first, &json!("schedule")));
        assert_eq!(status(m)["attention"], json!([]));
        m.supervisor(["status"]).ok().says("The service is running").says("decided, ").says("* * * in UTC");
        for message in ["run started", "agent launched", "run ended"] {
            assert_eq!(service.logged(message)[0]["run_id"], run["runId"]);
        }
        assert!(service.logged("agent launched")[0]["account"].as_str().unwrap().starts_with("_aumos-run"));

        service.end(Signal::SIGKILL);
        Service::start(m).catch_up();
        await_outcomes(m, "daily", &["decided"]);
    });
}

#[test]
fn a_timed_plan_wakes_its_manager_as_an_event_and_stands_in_for_the_next_tick() {
    machine(|m| {
        scheduled(m, "planner").install(REFERENCE);
        let time_of = |wake: &Value| wake["at"].as_str().unwrap().parse::<Timestamp>().unwrap();
        let tick = time_of(&status_of(m, "planner")["nextWake"]);
        let service = Service::start(m);
        let at = format!("{:.3}", Timestamp::now() + SignedDuration::from_secs(3));
        arm(m, "planner", json!({"kind": "at-time", "at": at}));

        await_outcomes(m, "planner", &["decided", "decided"]);
        let invocation = last_invocation(m, "planner");
        assert!(invocation["asOf"].as_str().unwrap() >= at.as_str());
        assert_eq!(
            (&invocation["task"], &invocation["events"][0]["kind"]),
            (&json!("PORTFOLIO_REVIEW"), &json!("plan-trigger"))
        );
        assert!(invocation["events"][0]["summary"].as_str().unwrap().ends_with("watching for: Look again."));
        assert_eq!(service.logged("run started")[0]["cause"], "plan");
        assert_eq!(time_of(&status_of(m, "planner")["nextWake"]), tick + SignedDuration::from_hours(24));
    });
}

#[test]
fn status_foretells_a_timed_plan() {
    machine(|m| {
        scheduled(m, "planner").install(REFERENCE);
        let at = format!("{:.3}", Timestamp::now() + SignedDuration::from_hours(1));
        arm(m, "planner", json!({"kind": "at-time", "at": at}));
        arm(m, "planner", json!({"kind": "event", "eventKind": "macro"}));
        let row = status_of(m, "planner");
        assert_eq!(row["nextWake"], json!({"at": at, "cause": "plan", "detail": "Look again.", "delayedBy": null}));
        assert_eq!(row["watching"], 1);
    });
}

#[test]
fn a_plan_and_a_tick_that_are_due_together_make_one_run_with_an_accepted_task() {
    machine(|m| {
        let only_events =
            |manifest: &mut Value| manifest["contributes"]["managers"][0]["tasks"] = json!(["EVENT_REVIEW"]);
        scheduled(m, "both").edit(only_events).install(REFERENCE);
        arm(m, "both", json!({"kind": "event", "eventKind": "macro"}));
        m.supervisor(["event", "macro", "Rates were cut."]).ok().says("wakes  both").says("not running");
        sleep_through_three_ticks(m);

        let service = Service::start(m);
        service.catch_up();
        await_outcomes(m, "both", &["decided", "decided"]);
        assert_eq!(service.logged("run started")[0]["cause"], "plan-and-schedule");
        assert_eq!(last_invocation(m, "both")["task"], "EVENT_REVIEW");
    });
}

#[test]
fn a_posted_event_wakes_only_those_that_armed_for_it_and_only_once() {
    machine(|m| {
        for (id, symbol) in [("watcher", "AAPL"), ("other", "MSFT")] {
            m.package(id).install(REFERENCE);
            arm(
                m,
                id,
                json!({"kind": "event", "eventKind": "earnings", "subject": {"class": "equity", "symbol": symbol}}),
            );
        }
        let service = Service::start(m);
        let post =
            || m.supervisor(["event", "Earnings", "A beat.", "--subject", "aapl", "--id", "q4", "--json"]).ok().json();
        assert_eq!(post()["woken"], json!(["watcher"]));
        await_outcomes(m, "watcher", &["decided", "decided"]);
        let invocation = last_invocation(m, "watcher");
        assert_eq!((&invocation["task"], &invocation["subject"]["symbol"]), (&json!("EVENT_REVIEW"), &json!("AAPL")));

        assert_eq!(post()["told"], json!([]));
        service.catch_up();
        await_outcomes(m, "watcher", &["decided", "decided"]);
        await_outcomes(m, "other", &["decided"]);
        m.supervisor(["event", "plan-trigger", "Forged."]).exits(2);
        m.supervisor(["event", "news", "Lost.", "--instance", "nobody"]).exits(2).says("nobody");
    });
}

#[test]
fn a_new_price_wakes_the_plans_that_it_makes_true() {
    machine(|m| {
        let price = |dollars: u32| json!({"currency": "USD", "minorUnits": dollars * 100});
        m.package("drift").install(REFERENCE);
        let decision = buy_apple(m, "drift")["decisionId"].as_str().unwrap().to_owned();
        let shown = m.supervisor(["orders", "show", &decision, "--json"]).ok().json();
        m.supervisor(["orders", "approve", &decision, "--approver", "Ann", "--hash", shown["hash"].as_str().unwrap()])
            .ok();
        arm(m, "drift", json!({"kind": "weight-drift", "asset": apple(), "beyond": 0.02}));
        for (id, kind, dollars) in [("above", "price-above", 250), ("below", "price-below", 150)] {
            m.package(id).install(REFERENCE);
            arm(m, id, json!({"kind": kind, "asset": apple(), "price": price(dollars)}));
        }
        // Only a close from after a plan was armed can make it true.
        backdate(m, "plans", "plan.armedAt");
        let service = Service::start(m);
        service.catch_up();
        assert_eq!(service.logged("run started").len(), 1);

        import_price(m, 1, 300);
        await_outcomes(m, "above", &["decided", "decided"]);
        await_outcomes(m, "drift", &["decided", "decided", "decided"]);
        await_outcomes(m, "below", &["decided"]);
        // A fall to a half or a third would be held back, as a split that nobody has recorded.
        import_price(m, 0, 132);
        await_outcomes(m, "below", &["decided", "decided"]);
    });
}

#[test]
fn a_paused_instance_sleeps_and_its_event_waits_for_resume() {
    machine(|m| {
        scheduled(m, "sleeper").install(REFERENCE);
        m.supervisor(["pause", "sleeper"]).ok();
        sleep_through_three_ticks(m);
        m.supervisor(["event", "news", "Something happened.", "--instance", "sleeper"]).ok();
        let service = Service::start(m);
        service.catch_up();
        let row = status_of(m, "sleeper");
        assert_eq!((&row["state"], &row["nextWake"], runs(m, "sleeper").len()), (&json!("paused"), &Value::Null, 0));

        m.supervisor(["resume", "sleeper"]).ok();
        await_outcomes(m, "sleeper", &["decided"]);
        assert_eq!(service.logged("run started")[1]["cause"], "plan", "the ticks of the pause are not owed");
        m.supervisor(["pause", "nobody"]).exits(2).says("nobody");
    });
}

#[test]
fn an_instance_on_a_hosts_book_is_never_woken_against_the_embedded_one() {
    machine(|m| {
        scheduled(m, "hosted").install(REFERENCE);
        m.supervisor(["run", "hosted"]).ok();
        let mut invocation = last_invocation(m, "hosted");
        invocation["invocationId"] = "inv_of_the_host".into();
        m.supervisor(["run", "hosted", "--invocation"]).arg(m.write("book.json", invocation.to_string())).ok();
        sleep_through_three_ticks(m);
        m.supervisor(["event", "news", "Something happened.", "--instance", "hosted"]).ok();

        Service::start(m).catch_up();
        assert_eq!((runs(m, "hosted").len(), &status_of(m, "hosted")["state"]), (2, &json!("host-book")));
    });
}

#[test]
fn an_instances_own_wakes_per_day_hold_its_plans_back_and_say_so() {
    machine(|m| {
        for (name, wakes) in [("once", "1"), ("never", "0"), ("free", "5")] {
            m.package(name).install(&["--runtime", "reference", "--wakes-per-day", wakes]);
        }
        m.write(
            ".aumos/service.toml",
            "hook = 'cat >> ~/notices'\nhook_events = ['wake-limit']\nplan_wakes_per_day = 1\n",
        );
        let service = Service::start(m);
        let have_plan_come_true = |name: &str| {
            let at = format!("{:.3}", Timestamp::now() + SignedDuration::from_secs(4));
            arm(m, name, json!({"kind": "at-time", "at": at}));
        };

        ["once", "never", "free"].into_iter().for_each(have_plan_come_true);
        ["once", "free"].into_iter().for_each(|name| await_outcomes(m, name, &["decided"; 2]));
        ["once", "free"].into_iter().for_each(have_plan_come_true);
        await_outcomes(m, "free", &["decided"; 4]);
        service.catch_up();
        assert_eq!((runs(m, "once").len(), runs(m, "never").len()), (3, 1));
        assert_eq!(status_of(m, "once")["nextWake"]["delayedBy"], "plan-wake-limit");

        let notices = || fs::read_to_string(m.home().join("notices")).unwrap_or_default();
        aumos_tests::wait_until("the hook hears of both", || notices().matches("wake-limit").count() == 2);
        m.supervisor(["status"]).ok().says("configure once --wakes-per-day").says("configure never --wakes-per-day");

        // A person's event still wakes it, and the plan is in that run's invocation.
        m.supervisor(["event", "manual", "Wake up.", "--instance", "never"]).ok();
        await_outcomes(m, "never", &["decided"; 2]);
        assert_eq!(last_invocation(m, "never")["events"].as_array().unwrap().len(), 2);
    });
}

#[test]
fn a_wake_that_could_not_do_its_job_is_skipped_with_one_notice_until_that_is_mended() {
    machine(|m| {
        let needy = scheduled(m, "needy").capabilities(&["source:passthrough"]);
        needy.set("requires", json!({"skills": ["source_request"]})).install(REFERENCE);
        for (id, task) in [("assets", "ASSET_REVIEW"), ("events", "EVENT_REVIEW")] {
            scheduled(m, id).edit(|it| it["contributes"]["managers"][0]["tasks"] = json!([task])).install(REFERENCE);
        }
        sleep_through_three_ticks(m);

        let service = Service::start(m);
        service.await_logged("wake skipped", 3);
        m.supervisor(["event", "manual", "Look.", "--instance", "needy"]).ok();
        service.await_logged("wake skipped", 4);
        service.catch_up();
        let skipped = || {
            let attention = status(m)["attention"].take();
            let notices = attention.as_array().unwrap().iter().filter(|notice| notice["code"] == "wake-skipped");
            notices.map(|notice| notice["message"].to_string()).collect::<Vec<_>>()
        };
        assert_eq!(skipped().len(), 3, "{:#?}", skipped());
        for remedy in ["source install", "run assets --subject", "--instance events"] {
            assert!(skipped().concat().contains(remedy), "{:#?}", skipped());
        }
        assert!(["needy", "assets", "events"].iter().all(|instance| runs(m, instance).is_empty()));
        assert_eq!(service.logged("wake skipped").len(), 4);

        // The event was kept for the run that can use it.
        let source = json!({"spec": "SourceSpec/1", "id": "feed", "version": "1.0.0", "vendor": "feed",
                            "hosts": ["feed.example"], "endpoints": [{"host": "feed.example", "path": "/"}]});
        m.supervisor(["source", "install"]).arg(m.write("source.json", source.to_string())).ok();
        m.supervisor(["resume", "needy"]).ok();
        await_outcomes(m, "needy", &["decided"]);
        assert_eq!((last_invocation(m, "needy")["events"][0]["summary"].as_str(), skipped().len()), (Some("Look."), 2));
    });
}
