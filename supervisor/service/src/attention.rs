//! "Needs you": what only a person can answer or mend.

use aumos_fund::{Fund, Instance, OrderSet, Run};
use aumos_home::notices::{Notice, NoticeKind};
use aumos_home::{Home, Result};
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::roster;
use crate::scheduler::RunFailure;
use crate::status::{Activity, InstanceStatus, Outlook};

/// One thing that needs a person.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Attention {
    /// A published word for its kind, such as `order-waiting`.
    pub code: String,
    /// The name of the instance that it concerns, if it concerns one.
    pub instance: Option<String>,
    /// The cause and the remedy. Part of it may be a package's or a model's text.
    pub message: String,
}

impl Attention {
    /// Whether it only points at orders that wait for a person, for a reader who shows those itself.
    pub fn is_waiting_order(&self) -> bool {
        self.code == NoticeKind::OrderWaiting.to_string()
    }

    fn new(code: impl ToString, instance: Option<&str>, message: impl Into<String>) -> Self {
        Self { code: code.to_string(), instance: instance.map(Into::into), message: message.into() }
    }
}

pub(crate) fn gather(
    home: &Home,
    fund: &Fund,
    outlook: &Outlook,
    instances: &[InstanceStatus],
    zone: &TimeZone,
) -> Result<Vec<Attention>> {
    let mut all = Vec::from_iter(service_stopped(outlook, instances));
    all.extend(fund.waiting_orders()?.iter().map(|orders| order_waiting(orders, zone)));
    all.extend(fund.overdue_standing_orders()?.iter().map(order_unfilled));
    for instance in outlook.roster.by_name().into_iter().filter(|instance| roster::is_wakeable(instance)) {
        all.extend(of_instance(outlook, instance));
    }
    for notice in home.standing_notices()? {
        if still_matters(fund, outlook, &notice)? {
            all.push(Attention::new(notice.kind, notice.instance.as_deref(), notice.message));
        }
    }
    all.extend(aumos_run::network::left_open(fund)?.map(|warning| Attention::new("network-open", None, warning)));
    all.extend(of_service(outlook));
    Ok(all)
}

fn still_matters(fund: &Fund, outlook: &Outlook, notice: &Notice) -> Result<bool> {
    let Some(id) = &notice.instance_id else { return Ok(true) };
    let is_later_judgement = |run: &Run| run.sealed_at.is_some() && Some(&run.id) != notice.run_id.as_ref();
    let is_outdated = notice.kind.ends_with_next_judgement()
        && roster::live_runs_since(fund, id, notice.at)?.iter().any(is_later_judgement);
    Ok(outlook.roster.instances.contains_key(id) && !is_outdated)
}

fn service_stopped(outlook: &Outlook, instances: &[InstanceStatus]) -> Option<Attention> {
    let awaits_a_wake =
        |one: &InstanceStatus| one.state == Activity::Waiting && (one.next_wake.is_some() || one.watching > 0);
    let message = "the service is not running, so nothing is woken; run `aumos-supervisor serve`, or have it start at \
                   boot with `sudo aumos-setup install --service`";
    (!outlook.service.running && instances.iter().any(awaits_a_wake))
        .then(|| Attention::new("service-stopped", None, message))
}

fn order_waiting(orders: &OrderSet, zone: &TimeZone) -> Attention {
    let until = orders.lapses_at.to_zoned_datetime(zone.clone()).strftime("%F %H:%M %Z");
    let message = format!("{} waits for you until {until}; see `aumos-supervisor orders list`", orders.action);
    Attention::new(NoticeKind::OrderWaiting, Some(&orders.instance), message)
}

fn order_unfilled(OrderSet { id, instance, action, .. }: &OrderSet) -> Attention {
    let remedy = format!("import its closes, or see what `aumos-supervisor orders show {id}` warns of");
    Attention::new("order-unfilled", Some(instance), format!("{action} has not filled in a week; {remedy}"))
}

fn of_instance(outlook: &Outlook, Instance { id, name, .. }: &Instance) -> Vec<Attention> {
    let mut found = Vec::new();
    let standing = &outlook.scheduler.standings()[id];
    if let Some(RunFailure { code, message, .. }) = &standing.failure {
        let remedy = format!("`aumos-supervisor resume {name}` ends the wait before the next try");
        let message = format!("{message} ({code}; {} in a row); {remedy}", standing.failures);
        found.push(Attention::new("failing", Some(name), message));
    }
    if let Some(fault) = outlook.scheduler.schedule_fault(id) {
        found.push(Attention::new("bad-schedule", Some(name), fault));
    }
    if let Some(why) = outlook.state.problems.unchecked_plans.get(id) {
        found.push(Attention::new("plan-unchecked", Some(name), format!("a plan cannot be checked: {why}")));
    }
    found
}

fn of_service(Outlook { state, settings, .. }: &Outlook) -> Vec<Attention> {
    let mut found = Vec::from_iter(state.problems.logins.values().map(|why| Attention::new("login", None, why)));
    if let Some(why) = &state.problems.hook {
        let message = format!("{why}; notices that wait for it: {}", state.notices.iter().len());
        found.push(Attention::new("hook-failing", None, message));
    }
    if let Err(error) = settings {
        found.push(Attention::new("bad-settings", None, &error.message));
    }
    found
}
