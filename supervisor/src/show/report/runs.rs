//! One run: what it did and when, and what it was held to.

use std::fs::File;
use std::io::{BufRead, BufReader};

use aumos_amp::Proposal;
use aumos_amp::time::{self, Timestamp};
use aumos_fund::{Fund, Mode, Run};
use aumos_home::{Code, Home, Result};
use aumos_run::{PastRun, Report};
use serde::Deserialize;
use serde_json::{Value, json};

use super::html::{Html, html};
use crate::show::{figures, spend};

/// How many of a run's first calls its timeline lists.
const MOST_CALLS: usize = 100;

/// A line of the gateway's audit log.
#[derive(Deserialize)]
struct Call {
    #[serde(with = "time::wire")]
    at: Timestamp,
    tool: String,
    millis: u32,
    error: Option<String>,
}

pub fn run(home: &Home, fund: &Fund, run: &Run, face: &Html) -> Result<Html> {
    let report = match PastRun::of(home, fund, run.clone()) {
        Err(error) if error.code == Code::FundDamaged => {
            return Ok(html!(r#"<p class="words bad">The run {} is left out: {}</p>"#, run.id, error.message));
        }
        past => past?.report,
    };
    let ruled = report.ruling.as_ref().map(|ruling| ruling.action.to_string());
    let outcome = aumos_run::state(run);
    let mode = match run.mode {
        Mode::Live => "",
        Mode::Replay | Mode::Scratch => " · replay",
        Mode::Host => " · a host's book",
    };
    let failure = report.failure.as_ref();
    let failure = failure
        .map(|failure| html!(r#"<p class="words bad">{}</p>"#, super::message(&super::excerpt(&failure.message))));

    Ok(html!(
        r#"<details class="run"><summary>{}<b>{}</b> <span class="tag {}">{}</span> <b>{}</b>
<span class="soft">{} · {}{}</span></summary>{}{}{}
<div class="halves"><div><h4>Timeline</h4>{}</div><div><h4>Confinement</h4>{}</div></div>{}<p class="soft id">{}</p></details>"#,
        *face,
        run.instance,
        outcome,
        outcome,
        ruled.unwrap_or_default(),
        figures::minute(run.started_at),
        report.runtime.map_or(run.runtime.as_str(), |runtime| runtime.as_str()),
        mode,
        failure.unwrap_or_default(),
        judgement(&report).unwrap_or_default(),
        cost(&report).unwrap_or_default(),
        timeline(home, run),
        confinement(&report),
        activity(&report).unwrap_or_default(),
        run.id,
    ))
}

fn judgement(report: &Report) -> Option<Html> {
    let (proposal, ruling) = (Proposal::deserialize(report.proposal.as_ref()?).ok()?, report.ruling.as_ref()?);
    let findings = ruling.reasons.iter().chain(&ruling.notes).map(|finding| &finding.message);
    Some(html!(
        r#"<p class="words"><b>Proposed {}.</b> {}</p><ul>{}</ul><ul class="bad">{}</ul>"#,
        proposal.action,
        super::excerpt(&proposal.rationale.conclusion),
        items(proposal.rationale.key_reasons.iter()),
        items(findings),
    ))
}

fn cost(report: &Report) -> Option<Html> {
    let usage = report.usage.as_ref()?;
    let model = usage.model.as_deref().unwrap_or("its model");
    Some(html!(
        r#"<p class="soft words">Tokens of {}: {}. Cost: {}.</p>"#,
        model,
        spend::tokens(usage),
        spend::estimate(usage)
    ))
}

fn items<'a>(texts: impl Iterator<Item = &'a String>) -> Html {
    texts.take(20).map(|text| html!(r#"<li class="words">{}</li>"#, super::excerpt(text))).collect()
}

fn timeline(home: &Home, run: &Run) -> Html {
    // The service prunes old runs' files, and then the journal's three instants are all that is left.
    let log = File::open(home.run_folder(&run.id).join("mcp-audit.jsonl")).into_iter();
    let mut lines = log.flat_map(|log| BufReader::new(log).lines().map_while(std::io::Result::ok));
    let calls = lines.by_ref().take(MOST_CALLS).filter_map(|line| serde_json::from_str::<Call>(&line).ok());
    let moments = [(Some(run.started_at), "started"), (run.sealed_at, "sealed"), (run.finished_at, "ended")];
    let moments =
        moments.into_iter().filter_map(|(at, what)| Some(Call { at: at?, tool: what.into(), millis: 0, error: None }));
    let mut steps: Vec<Call> = calls.chain(moments).collect();
    steps.sort_by_key(|step| step.at);

    let offset = |step: &Call| step.at.duration_since(run.started_at).as_secs_f64().max(0.0);
    let length = steps.iter().map(|step| offset(step) + f64::from(step.millis) / 1000.0).fold(0.001, f64::max);
    let rows = steps.iter().map(|step| {
        let (left, width) = (offset(step) / length * 97.0, f64::from(step.millis) / 1000.0 / length * 97.0);
        html!(
            r#"<tr><td class="figure">{} s<td class="words">{} <span class="bad">{}</span><td class="lane"><i style="{}"></i></tr>"#,
            format!("{:.2}", offset(step)),
            step.tool,
            step.error.as_deref().unwrap_or_default(),
            format!("margin-left:{left:.1}%;width:{width:.1}%"),
        )
    });

    let more =
        Some(lines.count()).filter(|more| *more > 0).map(|more| html!(r#"<p class="soft">Later calls: {}</p>"#, more));
    html!(r#"<table class="timeline">{}</table>{}"#, Html::from_iter(rows), more.unwrap_or_default())
}

fn activity(report: &Report) -> Option<Html> {
    let lines = crate::show::activity::lines(report.activity.as_ref()?);
    let rows: Vec<Html> =
        lines.iter().map(|(label, line)| html!(r#"<dt>{}</dt><dd class="words">{}</dd>"#, *label, line)).collect();
    (!rows.is_empty()).then(|| html!(r#"<h4>Hosts and programs</h4><dl class="facts">{}</dl>"#, Html::from_iter(rows)))
}

/// Every member that the record has, so that a new protection shows without a line here.
fn confinement(report: &Report) -> Html {
    let enforced = json!(report.enforced);
    let facts = enforced.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), flat(value)));
    let rows = [("account", report.account.clone().unwrap_or_default())].into_iter().chain(facts);
    let rows = rows
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| html!(r#"<dt>{}</dt><dd class="words">{}</dd>"#, name, value));
    html!(r#"<dl class="facts">{}</dl>"#, Html::from_iter(rows))
}

fn flat(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(flat).collect::<Vec<_>>().join(", "),
        Value::Object(members) => {
            let stated = members.iter().map(|(name, value)| (name, flat(value))).filter(|(_, value)| !value.is_empty());
            stated.map(|(name, value)| format!("{name} {value}")).collect::<Vec<_>>().join(", ")
        }
        other => other.to_string(),
    }
}
