//! What the tests of the service share.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command};

use aumos_tests::model::{Model, Step};
use aumos_tests::{Machine, PackageBuilder, Run, wait_proposal, wait_until};
use jiff::{SignedDuration, Timestamp};
use nix::sys::signal::Signal;
use serde_json::{Value, json};

/// A package with a daily schedule whose ticks are half a day from now, so that none falls within a test.
pub fn scheduled<'m>(m: &'m Machine, id: &str) -> PackageBuilder<'m> {
    let cron = (Timestamp::now() + SignedDuration::from_hours(12)).strftime("%M %H * * *").to_string();
    m.package(id).set("schedule", json!({"cron": cron, "timeZone": "UTC"}))
}

/// Makes it look as if every instance had been installed three days ago, and the machine had slept since.
pub fn sleep_through_three_ticks(m: &Machine) {
    let fund = aumos_fund::Fund::open(m.state().join("fund.db")).unwrap();
    let then = fund.now() - SignedDuration::from_hours(72);
    for instance in fund.instances().unwrap() {
        fund.update_instance(&instance.id, |instance| instance.awake_since = then).unwrap();
    }
}

/// Sets a time back by three days in every row of one of the fund's tables. No test can move the kernel's clock.
/// The journal knows nothing of it, so the fund no longer verifies.
pub fn backdate(m: &Machine, table: &str, field: &str) {
    let then = format!("{:.3}", Timestamp::now() - SignedDuration::from_hours(72));
    let fund = rusqlite::Connection::open(m.state().join("fund.db")).unwrap();
    assert!(fund.execute(&format!("UPDATE {table} SET body = json_set(body, '$.{field}', ?)"), [then]).unwrap() > 0);
}

pub fn status(m: &Machine) -> Value {
    m.supervisor(["status", "--json"]).ok().json()
}

pub fn status_of(m: &Machine, instance: &str) -> Value {
    status(m)["instances"].as_array().unwrap().iter().find(|row| row["instance"] == instance).unwrap().clone()
}

/// The instance's runs, oldest first.
pub fn runs(m: &Machine, instance: &str) -> Vec<Value> {
    let fund = rusqlite::Connection::open(m.state().join("fund.db")).unwrap();
    let mut select = fund.prepare("SELECT body FROM runs WHERE body ->> 'instance' = ? ORDER BY rowid").unwrap();
    let bodies = select.query_map([instance], |row| row.get::<_, String>(0)).unwrap();
    bodies.map(|body| serde_json::from_str(&body.unwrap()).unwrap()).collect()
}

/// Waits until exactly these runs have ended, and the service has taken note.
#[track_caller]
pub fn await_outcomes(m: &Machine, instance: &str, expected: &[&str]) {
    let outcomes =
        || runs(m, instance).iter().filter_map(|run| run["outcome"].as_str().map(String::from)).collect::<Vec<_>>();
    wait_until(&format!("{instance} has had {expected:?}"), || outcomes().len() >= expected.len());
    wait_until(&format!("{instance} is at rest"), || status_of(m, instance)["state"] != "running");
    assert_eq!(outcomes(), expected);
}

/// A model that submits WAIT.
pub fn deciding() -> Vec<Step> {
    vec![Step::gateway("decision_submit", wait_proposal())]
}

/// A model whose first step outlasts the test.
pub fn stalling() -> Vec<Step> {
    vec![Step::shell("sleep 100")]
}

pub fn await_stalled(m: &Machine, count: usize) {
    wait_until("the agents are at work", || {
        m.run_processes().iter().filter(|it| it.command == "sleep 100").count() >= count
    });
}

pub struct Service<'m> {
    machine: &'m Machine,
    pub child: Child,
    log: PathBuf,
}

impl<'m> Service<'m> {
    pub fn start(m: &'m Machine) -> Self {
        Self::from(m, m.supervisor(["serve", "--json"]))
    }

    /// A service whose runs on `claude` reach `model`.
    pub fn with_model(m: &'m Machine, model: &Model) -> Self {
        Self::from(m, Self::command_with_model(m, model))
    }

    pub fn command_with_model(m: &Machine, model: &Model) -> Command {
        m.supervisor(["login", "claude"]).feed("sk-ant-oat01-dummy-token").exits(0);
        let mut serve = m.supervisor(["serve", "--json", "--pass-env", "ANTHROPIC_BASE_URL"]);
        serve.env("ANTHROPIC_BASE_URL", model.url());
        serve
    }

    pub fn from(machine: &'m Machine, mut serve: Command) -> Self {
        let (log, path) = tempfile::NamedTempFile::new().unwrap().keep().unwrap();
        let service = Self { machine, child: serve.stderr::<File>(log).spawn().unwrap(), log: path };
        service.await_logged("service started", 1);
        service
    }

    pub fn logged(&self, message: &str) -> Vec<Value> {
        let log = fs::read_to_string(&self.log).unwrap();
        log.lines()
            .filter_map(|line| serde_json::from_str::<Value>(line).ok())
            .filter(|line| line["message"] == message)
            .collect()
    }

    #[track_caller]
    pub fn await_logged(&self, message: &str, count: usize) {
        wait_until(&format!("the service logs {message:?}"), || self.logged(message).len() >= count);
    }

    /// Shows that the service has seen all that happened before, by having it wake an instance that does nothing else.
    pub fn catch_up(&self) {
        let m = self.machine;
        if !m.home().join("packages/witness").exists() {
            m.package("witness").install(&["--runtime", "reference"]);
        }
        let expected = vec!["decided"; runs(m, "witness").len() + 1];
        m.supervisor(["event", "manual", "Wake up.", "--instance", "witness"]).ok();
        await_outcomes(m, "witness", &expected);
    }

    pub fn end(mut self, signal: Signal) -> Option<i32> {
        self.machine.signal(self.child.id(), signal);
        self.child.wait().unwrap().code()
    }
}

impl Drop for Service<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the service's log\n{}", fs::read_to_string(&self.log).unwrap_or_default());
        }
    }
}
