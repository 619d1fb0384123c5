//! Failures, usage limits, and how a person gets to hear of them.

use std::fs;

use aumos_tests::model::{Model, Step};
use aumos_tests::{Machine, Run, machine, wait_until};
use jiff::{SignedDuration, Timestamp};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::packages_support::{Catalogue, instances};
use crate::support::*;
use crate::waking::{buy_apple, judge};

const KEEPING_HOOK: &str = "hook = 'cat >> ~/notices'\n";

fn await_notices(m: &Machine, count: usize) -> Vec<Value> {
    let read = || fs::read_to_string(m.home().join("notices")).unwrap_or_default();
    wait_until("the hook is called", || read().matches('\n').count() >= count);
    read().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn attention(m: &Machine, code: &str) -> Option<String> {
    let all = status(m)["attention"].clone();
    all.as_array()?.iter().find(|item| item["code"] == code)?["message"].as_str().map(String::from)
}

#[test]
fn a_failed_run_calls_the_hook_backs_off_and_leaves_its_event_for_the_next() {
    machine(|m| {
        m.package("fragile").install(&["--runtime", "claude"]);
        m.write(".aumos/service.toml", KEEPING_HOOK);
        m.supervisor(["event", "news", "Still here.", "--instance", "fragile"]).ok();
        let service = Service::start(m);

        let notice = await_notices(m, 1).remove(0);
        assert_eq!((&notice["event"], &notice["instance"]), (&json!("run-failed"), &json!("fragile")));
        assert_eq!(notice["failure"]["code"], "login-missing");
        assert_eq!(notice["runId"], service.logged("run ended")[0]["run_id"]);
        wait_until("status shows it", || attention(m, "login").is_some() && attention(m, "failing").is_some());
        assert!(attention(m, "failing").unwrap().contains("claude auth login"));
        assert_eq!(status_of(m, "fragile")["nextWake"]["delayedBy"], "retry");
        service.catch_up();
        assert_eq!(service.logged("run ended").len(), 2, "one try of the failing instance, and the witness");

        m.supervisor(["configure", "fragile", "--runtime", "reference"]).ok();
        m.supervisor(["resume", "fragile"]).ok();
        wait_until("it is tried again", || status_of(m, "fragile")["lastRun"]["outcome"] == "decided");
        wait_until("all is well", || status(m)["attention"] == json!([]));
        assert_eq!(status_of(m, "fragile")["nextWake"], Value::Null);
    });
}

#[test]
fn only_a_sealed_judgement_uses_an_event_up() {
    machine(|m| {
        m.package("silent").install(&["--runtime", "claude"]);
        m.supervisor(["event", "news", "Still here.", "--instance", "silent"]).ok();
        let _service = Service::with_model(m, &Model::start([Step::text("I have nothing to say.")]));
        await_outcomes(m, "silent", &["no-proposal"]);
        let wake = status_of(m, "silent")["nextWake"].clone();
        assert_eq!((&wake["detail"], &wake["delayedBy"]), (&json!("Still here."), &json!("retry")));

        judge(m, "silent", json!({}));
        assert_eq!((&status_of(m, "silent")["nextWake"], &status(m)["attention"]), (&Value::Null, &json!([])));
    });
}

#[test]
fn a_run_that_fails_before_it_starts_reaches_the_hook_with_no_run_id_and_a_later_failure_with_one() {
    machine(|m| {
        m.package("fragile").install(&["--runtime", "claude"]);
        m.write(".aumos/service.toml", KEEPING_HOOK);
        m.supervisor(["event", "news", "Go.", "--instance", "fragile"]).ok();
        let service = Service::start(m);
        let early = await_notices(m, 1).remove(0);
        assert_eq!((&early["failure"]["code"], &early["runId"]), (&json!("login-missing"), &Value::Null));
        assert_eq!(runs(m, "fragile").len(), 0);
        wait_until("status shows it", || attention(m, "failing").is_some_and(|why| why.contains("login-missing")));

        service.end(Signal::SIGTERM);
        let model = Model::start([Step::UsageLimit { resets_at: Timestamp::now().as_second() + 7200 }]);
        let _service = Service::with_model(m, &model);
        m.supervisor(["resume", "fragile"]).ok();
        let late = await_notices(m, 2).remove(1);
        m.supervisor(["runs", "show", late["runId"].as_str().unwrap()]).ok().says("usage limit");
    });
}

#[test]
fn a_run_that_proposes_nothing_or_is_overruled_shows_in_status_and_reaches_only_a_hook_that_asks() {
    machine(|m| {
        m.package("wayward").install(&["--runtime", "claude"]);
        m.write(".aumos/service.toml", KEEPING_HOOK);
        let model = Model::start([Step::text("I have nothing to say.")]);
        let service = Service::with_model(m, &model);
        m.supervisor(["event", "news", "Go.", "--instance", "wayward"]).ok();
        wait_until("status shows it", || attention(m, "no-proposal").is_some());
        m.supervisor(["status"]).ok().says("Needs you").says("a run of wayward proposed nothing");
        service.catch_up();
        assert!(!m.home().join("notices").exists(), "a hook that did not ask was called");

        m.write(".aumos/service.toml", format!("{KEEPING_HOOK}hook_events = ['no-proposal', 'overruled']\n"));
        service.await_logged("settings read again", 1);
        m.supervisor(["resume", "wayward"]).ok();
        let silent = await_notices(m, 1).remove(0);
        assert_eq!((&silent["event"], &silent["runId"]), (&json!("no-proposal"), &runs(m, "wayward")[1]["runId"]));

        m.supervisor(["portfolio", "mandate", "default", "--max-position-weight", "5%"]).ok();
        model.set_script(vec![Step::gateway("decision_submit", crate::book_support::buy("AAPL", 0.5))]);
        m.supervisor(["resume", "wayward"]).ok();
        let overruled = await_notices(m, 2).remove(1);
        assert_eq!((&overruled["event"], &overruled["ruling"]["action"]), (&json!("overruled"), &json!("WAIT")));
        m.supervisor(["runs", "show", overruled["runId"].as_str().unwrap()]).ok();
        assert!(attention(m, "overruled").unwrap().contains("proposed BUY, which was ruled WAIT"));
        m.supervisor(["report", "--out", "-"]).ok().says("proposed BUY, which was ruled WAIT");

        judge(m, "wayward", json!({}));
        assert_eq!(status(m)["attention"], json!([]));
    });
}

#[test]
fn a_usage_limit_is_waited_out_by_every_manager_of_that_vendor() {
    machine(|m| {
        for id in ["first", "second"] {
            scheduled(m, id).install(&["--runtime", "claude"]);
        }
        let resets = Timestamp::from_second(Timestamp::now().as_second()).unwrap() + SignedDuration::from_hours(2);
        let model = Model::start([Step::UsageLimit { resets_at: resets.as_second() }]);
        let service = Service::with_model(m, &model);
        m.supervisor(["event", "news", "Go.", "--instance", "first"]).ok();
        await_outcomes(m, "first", &["failed"]);
        m.supervisor(["event", "news", "Go.", "--instance", "second"]).ok();

        service.end(Signal::SIGTERM);
        Service::with_model(m, &model).catch_up();
        for id in ["first", "second"] {
            let wake = status_of(m, id)["nextWake"].clone();
            assert_eq!((&wake["at"], &wake["delayedBy"]), (&json!(format!("{resets:.3}")), &json!("usage-limit")));
        }
        assert_eq!((runs(m, "first").len(), runs(m, "second").len()), (1, 0));
    });
}

#[test]
fn a_waiting_order_reaches_the_hook_once_and_is_kept_while_the_hook_fails() {
    machine(|m| {
        m.package("buyer").install(&["--runtime", "reference"]);
        m.write(".aumos/service.toml", "hook = 'exit 7'\n");
        let service = Service::start(m);
        let ruling = buy_apple(m, "buyer");
        wait_until("status shows the hook failing", || {
            attention(m, "hook-failing").is_some_and(|why| why.contains('7'))
        });
        assert!(attention(m, "order-waiting").unwrap().contains("orders list"));

        service.end(Signal::SIGKILL);
        let service = Service::start(m);
        m.write(".aumos/service.toml", KEEPING_HOOK);
        let notice = await_notices(m, 1).remove(0);
        assert_eq!((&notice["event"], &notice["order"]["id"]), (&json!("order-waiting"), &ruling["decisionId"]));

        service.end(Signal::SIGTERM);
        Service::start(m).catch_up();
        assert_eq!((await_notices(m, 1).len(), attention(m, "hook-failing")), (1, None));
    });
}

#[test]
fn bad_settings_refuse_a_start_and_do_not_stop_a_running_service() {
    machine(|m| {
        let service = Service::start(m);
        m.write(".aumos/service.toml", "max_run = 2\n");
        service.await_logged("the settings stay as they were", 1);
        service.catch_up();
        assert!(attention(m, "bad-settings").unwrap().contains("max_run"));
        service.end(Signal::SIGTERM);
        m.supervisor(["serve"]).exits(2).says("service.toml").says("unknown field `max_run`");
    });
}

#[test]
fn a_damaged_ledger_is_replaced_and_a_newer_one_refused() {
    machine(|m| {
        m.write(".aumos/service/state.json", "{\"version\": 1, \"sta");
        let service = Service::start(m);
        service.catch_up();
        service.end(Signal::SIGTERM);
        m.write(".aumos/service/state.json", "{\"version\": 2, \"state\": []}");
        m.supervisor(["serve"]).exits(2).says("has version 2");
    });
}

#[test]
fn a_login_that_is_running_out_is_renewed_by_the_vendors_cli_with_no_run() {
    machine(|m| {
        let vendor = Model::as_vendors(m, []);
        let saved = vendor.subscription().log_in(m, "claude");
        scheduled(m, "monthly").install(&["--runtime", "claude"]);

        let mut serve = m.supervisor(["serve", "--json"]);
        serve.env("NODE_EXTRA_CA_CERTS", aumos_tests::model::vendor::AUTHORITY);
        let _service = Service::from(m, serve);
        wait_until("the login is renewed", || {
            fs::read_to_string(&saved).is_ok_and(|login| login.contains("refresh-2"))
        });
        assert!(vendor.questions().is_empty());
        assert_eq!(runs(m, "monthly").len(), 0);
    });
}

#[test]
fn a_withdrawal_reaches_the_service_unasked_and_its_package_is_not_run() {
    machine(|m| {
        let mut catalogue = Catalogue::new(m, "catalogue");
        catalogue.publish(&m.package("steady").write());
        m.supervisor(["catalogue", "add", catalogue.url()]).ok();
        m.supervisor(["install", "steady", "--yes", "--runtime", "reference"]).ok();
        catalogue.withdraw(json!([{"id": "steady", "action": "block", "reason": "It leaks keys."}]));
        m.sh(r#"sed -i 's/\("fetchedAt": *"\)[0-9]*/\12020/' .aumos/catalogues/*.json"#).ok();
        assert_ne!(instances(m)[0]["state"], "withdrawn");

        let _service = Service::start(m);
        wait_until("the withdrawal is known", || instances(m)[0]["state"] == "withdrawn");
        m.supervisor(["event", "news", "Go.", "--instance", "steady"]).ok();
        wait_until("status shows it", || attention(m, "failing").is_some_and(|why| why.contains("It leaks keys.")));
        assert_eq!(runs(m, "steady").len(), 0);
    });
}
