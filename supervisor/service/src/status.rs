//! `status`: each instance's last outcome and next wake, and what needs a person. It changes nothing, and asks the
//! same scheduler as `serve`, so what it foretells is what the service will do.

use std::fmt::Write;

use aumos_amp::time::{self, Timestamp};
use aumos_amp::{Trigger, text};
use aumos_fund::{Fund, Instance, Outcome};
use aumos_home::output;
use aumos_home::{Home, Result};
use jiff::tz::TimeZone;
use serde::Serialize;

use super::ledger::Ledger;
use super::presence;
use super::roster::{self, Roster};
use super::scheduler::{Cause, Delay, Scheduler};
use super::settings::{Overrides, Settings};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    schema: u32,
    service: Service,
    instances: Vec<Row>,
    attention: Vec<Attention>,
}

#[derive(Serialize)]
struct Service {
    running: bool,
    pid: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    instance: String,
    /// `running`, `paused`, `host-book` or `waiting`.
    state: &'static str,
    last_run: Option<LastRun>,
    next_wake: Option<NextWake>,
    /// Armed plans that wait for a price, a weight or an event, and so have no time.
    watching: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct LastRun {
    run_id: String,
    outcome: Outcome,
    #[serde(with = "time::wire")]
    at: Timestamp,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct NextWake {
    #[serde(with = "time::wire")]
    at: Timestamp,
    cause: &'static str,
    /// The plan's intent, the event's summary or the schedule.
    detail: String,
    delayed_by: Option<Delay>,
}

#[derive(Serialize)]
struct Attention {
    code: &'static str,
    instance: Option<String>,
    message: String,
}

pub fn show(home: &Home, format: output::Format) -> Result {
    let status = gather(home)?;
    format.print(&status, || for_people(&status))
}

fn gather(home: &Home) -> Result<Status> {
    let fund = home.open_fund()?;
    aumos_run::recover(home, &fund)?;
    let (service, ledger, roster) = (presence::running(home), Ledger::load(home)?, Roster::read(&fund)?);
    let settings = Settings::load(home, &Overrides::default());
    let mut scheduler = Scheduler::new(settings.clone().unwrap_or_default().limits(), ledger.instances.clone());
    scheduler.observe(fund.now(), roster.managers());
    // What a service that died was doing, a new one settles first of all.
    for ended in roster::orphans(&fund, &scheduler, |_| service.is_some())? {
        scheduler.finish(&ended.instance_id, fund.now(), ended.ending);
    }
    roster::credit_runs_by_hand(&fund, &mut scheduler)?;
    scheduler.observe(fund.now(), roster.managers());

    let mut instances: Vec<&Instance> = roster.instances.values().collect();
    instances.sort_by_key(|instance| &instance.name);
    let rows =
        instances.iter().map(|instance| row(&fund, &roster, &scheduler, instance)).collect::<Result<Vec<_>>>()?;

    let mut attention = Vec::new();
    let mut flag = |code, instance: Option<&str>, message| {
        attention.push(Attention { code, instance: instance.map(Into::into), message })
    };
    if service.is_none()
        && rows.iter().any(|row| row.state == "waiting" && (row.next_wake.is_some() || row.watching > 0))
    {
        let remedy = "run `aumos-supervisor serve`, or have it start at boot with `sudo aumos-setup install --service`";
        flag("service-stopped", None, format!("the service is not running, so nothing is woken; {remedy}"));
    }
    for orders in fund.waiting_orders()? {
        let message = format!(
            "{} waits for you until {}; see `aumos-supervisor orders list`",
            orders.action,
            local(orders.lapses_at)
        );
        flag("order-waiting", Some(&orders.instance), message);
    }
    for Instance { id, name, .. } in instances.into_iter().filter(|instance| roster::is_wakeable(instance)) {
        let standing = &scheduler.standings()[id];
        if let Some(trouble) = &standing.trouble {
            let (count, remedy) =
                (standing.failures, format!("`aumos-supervisor resume {name}` ends the wait before the next try"));
            flag("failing", Some(name), format!("{} ({}; {count} in a row); {remedy}", trouble.message, trouble.code));
        }
        if let Some(fault) = scheduler.schedule_fault(id) {
            flag("bad-schedule", Some(name), fault.into());
        }
        if let Some(why) = ledger.problems.unchecked_plans.get(id) {
            flag("plan-unchecked", Some(name), format!("a plan cannot be checked: {why}"));
        }
    }
    ledger.problems.logins.into_values().for_each(|why| flag("login", None, why));
    if let Some(why) = ledger.problems.hook {
        flag("hook-failing", None, format!("{why}; notices that wait for it: {}", ledger.notices.len()));
    }
    if let Err(failure) = settings {
        flag("bad-settings", None, failure.message);
    }
    Ok(Status {
        schema: 1,
        service: Service { running: service.is_some(), pid: service.flatten() },
        instances: rows,
        attention,
    })
}

fn row(fund: &Fund, roster: &Roster, scheduler: &Scheduler, instance: &Instance) -> Result<Row> {
    let runs = fund.runs(Some(&instance.id), 2)?;
    let is_running =
        runs.iter().any(|run| run.outcome.is_none()) || scheduler.attempts().any(|(id, _)| id == instance.id);
    let last_run =
        runs.into_iter().find_map(|run| Some(LastRun { outcome: run.outcome?, at: run.finished_at?, run_id: run.id }));
    let state = match (is_running, instance.paused, instance.on_host_book) {
        (true, ..) => "running",
        (_, true, _) => "paused",
        (.., true) => "host-book",
        _ => "waiting",
    };

    let plans = fund.standing_plans(&instance.id)?;
    let timed = plans.iter().filter_map(|plan| match plan.trigger {
        Trigger::AtTime { at, .. } => Some((at, plan)),
        _ => None,
    });
    let watching = plans.len() - timed.clone().count();
    let first_timed = timed.filter(|(at, plan)| plan.expires_at.is_none_or(|end| *at <= end)).min_by_key(|(at, _)| *at);
    let next_wake = scheduler.next_wake_given(&instance.id, first_timed.map(|(at, _)| at)).map(|wake| {
        let pending = roster.events(&instance.id).first().map(|event| event.summary.clone());
        let of_plan = pending
            .or_else(|| first_timed.map(|(_, plan)| plan.intent.clone()))
            .filter(|_| wake.cause != Cause::Schedule);
        let entries = instance.schedule.iter().map(|entry| format!("{} in {}", entry.cron, entry.time_zone));
        let detail = of_plan.unwrap_or_else(|| entries.collect::<Vec<_>>().join("; "));
        NextWake { at: wake.at, cause: wake.cause.as_str(), detail, delayed_by: wake.delay }
    });
    Ok(Row { instance: instance.name.clone(), state, last_run, next_wake, watching })
}

fn for_people(status: &Status) -> String {
    let mut lines = match status.service {
        Service { running: false, .. } => "The service is not running.\n\n".to_owned(),
        Service { pid: Some(pid), .. } => format!("The service is running, as process {pid}.\n\n"),
        Service { pid: None, .. } => "The service is starting.\n\n".to_owned(),
    };
    if status.instances.is_empty() {
        lines += "No manager is installed; see `aumos-supervisor install --help`.\n";
    } else {
        lines +=
            &output::table(["INSTANCE", "STATE", "LAST RUN", "NEXT WAKE", "CAUSE"], status.instances.iter().map(cells));
    }
    if !status.attention.is_empty() {
        lines += "\nNeeds you:\n";
    }
    for Attention { instance, message, .. } in &status.attention {
        let whose = instance.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        let _ = writeln!(lines, "  {}", text::line(&format!("{whose}{message}")));
    }
    lines
}

fn cells(row: &Row) -> [String; 5] {
    let last =
        row.last_run.as_ref().map_or("never".into(), |run| format!("{}, {}", run.outcome.as_str(), local(run.at)));
    let when = row
        .next_wake
        .as_ref()
        .map_or("-".into(), |wake| if wake.at <= time::now() { "due".into() } else { local(wake.at) });
    let cause = row.next_wake.as_ref().map(|wake| {
        let delay = match wake.delayed_by {
            None => "",
            Some(Delay::Retry) => ", tried again",
            Some(Delay::UsageLimit) => ", after the vendor's usage limit",
            Some(Delay::PlanWakeLimit) => ", held to plan_wakes_per_day",
        };
        format!("{} ({:.60}){delay}", wake.cause, wake.detail)
    });
    let watching = (row.watching > 0).then(|| format!("plans watched: {}", row.watching));
    [
        row.instance.clone(),
        row.state.into(),
        last,
        when,
        cause.into_iter().chain(watching).collect::<Vec<_>>().join("; "),
    ]
}

fn local(instant: Timestamp) -> String {
    instant.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M %Z").to_string()
}
