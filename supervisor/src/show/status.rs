//! The service's status.

use aumos_amp::{text, time};
use aumos_service::{Attention, Delay, InstanceStatus, NextWake, Status};

use super::figures::{UNKNOWN, local_minute};
use super::table;

pub fn status(status: &Status) -> String {
    let mut lines = match (status.service.running, status.service.pid) {
        (false, _) => "The service is not running.\n\n".to_owned(),
        (true, Some(pid)) => format!("The service is running, as process {pid}.\n\n"),
        (true, None) => "The service is starting.\n\n".to_owned(),
    };

    if status.instances.is_empty() {
        lines += "No manager is installed; see `aumos-supervisor install --help`.\n";
    } else {
        lines += &table(
            ["INSTANCE", "STATE", "LAST RUN", "THIS MONTH", "NEXT WAKE", "CAUSE"],
            status.instances.iter().map(row),
        );
    }

    if !status.attention.is_empty() {
        lines += "\nNeeds you:\n";
        lines.extend(status.attention.iter().map(attention));
    }
    lines
}

fn row(one: &InstanceStatus) -> [String; 6] {
    let last = one.last_run.as_ref().map(|run| format!("{}, {}", run.outcome.as_str(), local_minute(run.at)));
    let when = match &one.next_wake {
        None => UNKNOWN.into(),
        Some(wake) if wake.at <= time::now() => "due".into(),
        Some(wake) => local_minute(wake.at),
    };
    let watching = (one.watching > 0).then(|| format!("plans watched: {}", one.watching));
    let causes = Vec::from_iter(one.next_wake.iter().map(cause).chain(watching));
    [
        one.instance.clone(),
        one.state.to_string(),
        last.unwrap_or("never".into()),
        super::spend::this_month(&one.this_month),
        when,
        causes.join("; "),
    ]
}

fn cause(wake: &NextWake) -> String {
    let delay = match wake.delayed_by {
        None => "",
        Some(Delay::Retry) => ", tried again",
        Some(Delay::UsageLimit) => ", after the vendor's usage limit",
        Some(Delay::PlanWakeLimit) => ", held to its wakes per day",
    };
    format!("{} ({:.60}){delay}", wake.cause.as_str(), wake.detail)
}

fn attention(Attention { instance, message, .. }: &Attention) -> String {
    let whose = instance.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
    format!("  {}\n", text::line(&format!("{whose}{message}")))
}
