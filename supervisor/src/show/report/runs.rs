//! One run: what it did and when, and what it was held to.

use std::fs::File;
use std::io::{BufRead, BufReader};

use aumos_amp::time::{self, Timestamp};
use aumos_fund::{Fund, Mode, Run, Sealed};
use aumos_home::{Home, Result};
use serde::Deserialize;
use serde_json::Value;

use super::html::{Html, html};
use crate::show::figures;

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
    let record = fund.record(&run.id)?.map(|(record, _)| record).unwrap_or_default();
    let sealed = fund.sealed(&run.id)?;
    let ruled = sealed.as_ref().and_then(|sealed| sealed.ruling.as_ref()).map(|ruling| ruling.action.to_string());
    let outcome = run.outcome.map_or("running", |outcome| outcome.as_str());
    let mode = match run.mode {
        Mode::Live => "",
        Mode::Replay | Mode::Scratch => " · replay",
        Mode::Host => " · a host's book",
    };
    let failure = record["failure"]["message"]
        .as_str()
        .map(|cause| html!(r#"<p class="words bad">{}</p>"#, super::excerpt(cause)));
    Ok(html!(
        r#"<details class="run"><summary>{}<b>{}</b> <span class="tag {}">{}</span> <b>{}</b>
<span class="soft">{} · {}{}</span></summary>{}{}
<div class="halves"><div><h4>Timeline</h4>{}</div><div><h4>Confinement</h4>{}</div></div><p class="soft id">{}</p></details>"#,
        *face,
        run.instance,
        outcome,
        outcome,
        ruled.unwrap_or_default(),
        figures::minute(run.started_at),
        record["runtime"].as_str().unwrap_or(&run.runtime),
        mode,
        failure.unwrap_or_default(),
        sealed.as_ref().map(judgement).unwrap_or_default(),
        timeline(home, run),
        confinement(&record),
        run.id,
    ))
}

fn judgement(sealed: &Sealed) -> Html {
    let said = |pointer| sealed.proposal.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
    let list = |class: &str, items: Vec<&str>| {
        let items = items.into_iter().take(20).map(|item| html!(r#"<li class="words">{}</li>"#, super::excerpt(item)));
        html!(r#"<ul class="{}">{}</ul>"#, class, Html::from_iter(items))
    };
    let findings = sealed.ruling.iter().flat_map(|ruling| ruling.reasons.iter().chain(&ruling.notes));
    html!(
        r#"<p class="words"><b>Proposed {}.</b> {}</p>{}{}"#,
        said("/action"),
        super::excerpt(said("/rationale/conclusion")),
        list("", strings(&sealed.proposal["rationale"]["keyReasons"])),
        list("bad", findings.map(|finding| finding.message.as_str()).collect()),
    )
}

fn strings(list: &Value) -> Vec<&str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str).collect()
}

fn timeline(home: &Home, run: &Run) -> Html {
    // The service prunes old runs' files, and then the journal's three instants are all that is left.
    let log = File::open(home.path().join("runs").join(&run.id).join("mcp-audit.jsonl")).into_iter();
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

fn confinement(record: &Value) -> Html {
    let facts = record["enforced"].as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), value));
    let rows = [("account", &record["account"])].into_iter().chain(facts).map(|(name, value)| (name, flat(value)));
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
            members.iter().map(|(name, value)| format!("{name} {}", flat(value))).collect::<Vec<_>>().join(", ")
        }
        other => other.to_string(),
    }
}
