//! Runs and their reports, for a person.

use std::fmt::{Display, Write};
use std::path::Path;

use aumos_amp::{text, time};
use aumos_run::{ListedRun, PastRun, Report};

use super::{activity, table};

/// What `run` and `try` print.
pub fn ended(report: &Report, files: &Path, queued_orders: bool) -> String {
    let mut lines = summary(report, report.outcome.as_str());
    add(&mut lines, "files", Some(files.display()));
    if let Some(ruling) = report.ruling.as_ref().filter(|ruling| queued_orders && !ruling.orders.is_empty()) {
        let _ = write!(lines, "Its orders wait for you: aumos-supervisor orders approve {}", ruling.decision_id);
    }
    lines
}

/// What `runs show` prints.
pub fn past(PastRun { run, report, files, .. }: &PastRun) -> String {
    let mut lines = summary(report, aumos_run::state(run));
    add(&mut lines, "failure", report.failure.as_ref().map(|failure| &failure.message));
    add(&mut lines, "files", Some(files.display()));
    lines
}

pub fn list(runs: &[ListedRun]) -> String {
    let row = |ListedRun { run, proposed_action, action, .. }: &ListedRun| {
        let action = match action.zip(*proposed_action) {
            Some((ruled, proposed)) if ruled != proposed => format!("{ruled} (proposed {proposed})"),
            Some((ruled, _)) => ruled.to_string(),
            None => super::figures::UNKNOWN.into(),
        };
        let started = time::format(run.started_at);
        [run.id.clone(), run.instance.clone(), started, run.task.to_string(), aumos_run::state(run).into(), action]
    };
    table(["RUN", "INSTANCE", "STARTED", "TASK", "OUTCOME", "ACTION"], runs.iter().map(row))
}

/// A line for each thing that the run reached.
pub fn summary(report: &Report, outcome: &str) -> String {
    let mut lines = String::new();
    add(&mut lines, "run", Some(&report.run_id));
    if let (Some(instance), Some(runtime)) = (&report.instance, report.runtime) {
        add(&mut lines, "manager", Some(format!("{instance} on {runtime}")));
    }
    if let Some(package) = &report.package {
        let origin = package.origin["kind"].as_str().unwrap_or_default();
        add(&mut lines, "package", Some(format!("{}@{}, {origin}", package.id, package.version)));
    }
    add(&mut lines, "as of", report.as_of.map(time::format));

    add(&mut lines, "account", report.account.as_ref());
    if let Some(enforced) = &report.enforced {
        add(&mut lines, "enforced", listed(&enforced.agent.protections));
        add(&mut lines, "lacking", listed(&enforced.agent.unavailable));
        add(&mut lines, "network", enforced.network.as_ref().map(activity::network));
    }
    for (label, line) in report.activity.iter().flat_map(activity::lines) {
        add(&mut lines, label, Some(line));
    }

    for warning in &report.warnings {
        add(&mut lines, "warning", Some(&warning.message));
    }
    add(&mut lines, "outcome", Some(outcome));
    if let Some(proposal) = &report.proposal {
        // One that was refused may lack either.
        let said = proposal["action"].as_str().zip(proposal["rationale"]["conclusion"].as_str());
        add(&mut lines, "proposed", said.map(|(action, conclusion)| format!("{action}: {conclusion}")));
    }
    if let Some(ruling) = &report.ruling {
        add(&mut lines, "ruled", Some(ruling.action));
        add(&mut lines, "because", listed(&ruling.reasons));
        add(&mut lines, "notes", listed(&ruling.notes));
        add(&mut lines, "orders", Some(ruling.orders.len()).filter(|count| *count > 0));
    }

    let tokens = report.usage.as_ref().map(|usage| format!("{} in, {} out", usage.input_tokens, usage.output_tokens));
    add(&mut lines, "tokens", tokens);
    add(&mut lines, "journal", report.journal.as_ref().map(|head| format!("entry {} {}", head.seq, head.hash)));
    lines
}

fn add(lines: &mut String, label: &str, value: Option<impl Display>) {
    if let Some(value) = value {
        let _ = writeln!(lines, "{label:9} {}", text::line(&value.to_string()));
    }
}

fn listed(items: &[impl Display]) -> Option<String> {
    (!items.is_empty()).then(|| items.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "))
}
