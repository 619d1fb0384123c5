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
pub fn past(PastRun { run, report, files, story, .. }: &PastRun) -> String {
    let mut lines = setting(report);
    if !story.is_empty() {
        let _ = write!(lines, "\n{}\n", super::story::story(story));
    }
    lines += &ending(report, aumos_run::state(run), &rationale(report));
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
    setting(report) + &ending(report, outcome, "")
}

/// What ran, and what it was held to.
fn setting(report: &Report) -> String {
    let mut lines = String::new();
    add(&mut lines, "run", Some(&report.run_id));
    if let (Some(instance), Some(runtime)) = (&report.instance, report.runtime) {
        add(&mut lines, "manager", Some(format!("{instance} on {runtime}")));
    }
    add(&mut lines, "model", report.usage.as_ref().and_then(|usage| usage.model.as_ref()));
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

    for warning in &report.warnings {
        add(&mut lines, "warning", Some(&warning.message));
    }
    lines
}

/// The hosts and programs in all, what came of it, and what it cost.
fn ending(report: &Report, outcome: &str, rationale: &str) -> String {
    let mut lines = String::new();
    for (label, line) in report.activity.iter().flat_map(activity::lines) {
        add(&mut lines, label, Some(line));
    }

    add(&mut lines, "outcome", Some(outcome));
    if let Some(proposal) = &report.proposal {
        // One that was refused may lack either.
        let said = proposal["action"].as_str().zip(proposal["rationale"]["conclusion"].as_str());
        add(&mut lines, "proposed", said.map(|(action, conclusion)| format!("{action}: {conclusion}")));
    }
    lines += rationale;
    if let Some(ruling) = &report.ruling {
        add(&mut lines, "ruled", Some(ruling.action));
        add(&mut lines, "because", listed(&ruling.reasons));
        add(&mut lines, "notes", listed(&ruling.notes));
        add(&mut lines, "orders", Some(ruling.orders.len()).filter(|count| *count > 0));
    }

    if let Some(usage) = &report.usage {
        add(&mut lines, "tokens", Some(super::spend::tokens(usage)));
        add(&mut lines, "cost", Some(super::spend::estimate(usage)));
    }
    add(&mut lines, "journal", report.journal.as_ref().map(|head| format!("entry {} {}", head.seq, head.hash)));
    lines
}

/// The manager's own reasons and doubts, a line each.
fn rationale(report: &Report) -> String {
    let mut lines = String::new();
    let Some(proposal) = &report.proposal else { return lines };
    let lists =
        [("reason", "keyReasons"), ("against", "counterArguments"), ("risk", "risks"), ("unsure", "uncertainty")];
    for (label, key) in lists {
        for item in proposal["rationale"][key].as_array().into_iter().flatten() {
            add(&mut lines, label, item.as_str());
        }
    }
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
