//! `evidence:read` and `observation:file`.

use std::sync::atomic::Ordering;

use aumos_amp::{Asset, time};
use aumos_fund::{LOOK_UP_KIND, NewEvidence};
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::readable::{OBSERVATION, is_readable};
use crate::tool::{Answer, Call, Result, Tool, ToolError};

pub(super) const GET: Tool = tool!(
    "evidence_get",
    "One piece of Evidence that this run or an earlier one on this portfolio filed, with its content, if you have the \
     capability that produced it. Long content \
     comes in parts: pass `omitted.nextOffset` back as `offset`.",
    get,
)
.files_evidence(LOOK_UP_KIND)
.looks_back();

pub(super) const SEARCH: Tool = tool!(
    "evidence_search",
    "The newest Evidence filed on this portfolio by capabilities that you have too, without its content. Every evidenceId in it may be cited. The kind \
     `observation` is a manager's own testimony, and not data that Aumos obtained.",
    search,
)
.files_evidence(LOOK_UP_KIND)
.looks_back();

pub(super) const OBSERVE: Tool = tool!(
    "observation_file",
    "Makes something that you read on the web citable, in this same run. Aumos fetches nothing: the row is your \
     testimony. File before you submit.",
    observe,
)
.until_sealed();

const PART_BYTES: usize = 256 << 10;
const MOST_ROWS: u32 = 200;
/// How many rows a search looks through for those that the run may read.
const DEEPEST_SEARCH: u32 = 50_000;
const MOST_OBSERVATIONS: u32 = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct GetArguments {
    evidence_id: String,
    /// The byte of the content to start from.
    #[serde(default)]
    offset: usize,
}

fn get(call: &Call, GetArguments { evidence_id, offset }: GetArguments) -> Result<Answer> {
    let found = call.fund.evidence(&call.run, call.as_of, &evidence_id)?;
    let found = found.filter(|(evidence, _)| is_readable(call, &call.grants(), evidence));
    let missing = || {
        let message =
            format!("no Evidence {evidence_id} that your capabilities reach had been filed on this portfolio by asOf");
        ToolError::new("not-found", message)
    };
    let (evidence, bytes) = found.ok_or_else(missing)?;
    let text = String::from_utf8_lossy(&bytes);
    let start = text.floor_char_boundary(offset);
    let end = text.floor_char_boundary(start + PART_BYTES);
    let mut data = json!(evidence);
    data["content"] = text[start..end].into();
    // What was read may be this instance's own memory, so the copy is no more public than the original.
    let answer = Answer::new(&data)?.private();
    Ok(if end < text.len() { answer.omitted(json!({"bytes": text.len() - end, "nextOffset": end})) } else { answer })
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "an asset, or its symbol")]
enum Subject {
    Asset(Asset),
    Symbol(String),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SearchArguments {
    subject: Option<Subject>,
    /// Such as observation, portfolio or thesis.
    kind: Option<String>,
    /// 50 unless given, and at most 200.
    limit: Option<u32>,
}

fn search(call: &Call, SearchArguments { subject, kind, limit }: SearchArguments) -> Result<Answer> {
    let limit = limit.unwrap_or(50).clamp(1, MOST_ROWS);
    let symbol = subject.map(|(Subject::Symbol(symbol) | Subject::Asset(Asset { symbol, .. }))| symbol);
    let grants = call.grants();

    // It looks further back for as long as what it finds is not this run's to read.
    let mut depth = limit + 1;
    let (mut rows, more) = loop {
        let mut rows = call.fund.search_evidence(&call.run, call.as_of, symbol.as_deref(), kind.as_deref(), depth)?;
        let may_be_more = rows.len() == depth as usize;
        rows.retain(|evidence| is_readable(call, &grants, evidence));
        if rows.len() > limit as usize || !may_be_more || depth >= DEEPEST_SEARCH {
            let more = rows.len() > limit as usize || may_be_more;
            break (rows, more);
        }
        depth = DEEPEST_SEARCH.min(depth * 8);
    };

    rows.truncate(limit as usize);
    let answer = Answer::new(&json!({"evidence": rows}))?.private();
    Ok(if more { answer.omitted("older rows; narrow the search, or pass an earlier asOf") } else { answer })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Observation {
    /// The http or https address that you read.
    url: String,
    title: String,
    /// The source's own words, verbatim and not summarised. At most 64,000 characters.
    excerpt: String,
    /// The document's own date, not after asOf. A date with no time counts as the end of that day in UTC.
    published_at: Option<String>,
    /// What you make of it. At most 2,000 characters.
    reading: Option<String>,
    subject: Option<Asset>,
}

fn observe(call: &Call, observation: Observation) -> Result<Answer> {
    let Observation { url, title, excerpt, published_at, reading, subject } = &observation;
    let lengths = [
        ("url", Some(url), 2000),
        ("title", Some(title), 500),
        ("excerpt", Some(excerpt), 64_000),
        ("reading", reading.as_ref(), 2000),
    ];
    for (name, text, most) in lengths {
        if text.is_some_and(|text| text.trim().is_empty() || text.chars().count() > most) {
            return Err(ToolError::invalid_arguments(format!(
                "{name} must have 1 to {most} characters; nothing was filed"
            )));
        }
    }
    let host = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    if host.is_none_or(|rest| rest.is_empty() || rest.contains(char::is_whitespace)) {
        return Err(ToolError::invalid_arguments("url must be an http or https address"));
    }
    if subject.as_ref().is_some_and(|subject| json!(subject).to_string().len() > 200) {
        return Err(ToolError::invalid_arguments("subject is too long to be an asset"));
    }
    let published_at = published_at.as_deref().map(published).transpose()?;
    if let Some(late) = published_at.filter(|published| *published > call.as_of) {
        let message =
            format!("publishedAt {} is after asOf; for something of asOf's own day, give its time", time::format(late));
        return Err(ToolError::new("post-as-of-timestamp", message));
    }
    if call.book.observations.fetch_add(1, Ordering::Relaxed) >= MOST_OBSERVATIONS {
        return Err(ToolError::new("evidence-limit", format!("a run may file {MOST_OBSERVATIONS} observations")));
    }
    let filed = call.fund.file_evidence(
        &call.run,
        NewEvidence {
            kind: OBSERVATION,
            source: "manager:web-research",
            subject: subject.as_ref(),
            title: Some(title),
            published_at,
            url: Some(url),
            reading: reading.as_deref(),
            private: false,
            content: excerpt.as_bytes(),
        },
    )?;
    let receipt = json!({
        "evidenceId": filed.evidence_id,
        "contentHash": filed.content_hash,
        "title": title,
        "publishedAt": published_at.map(time::format),
        "excerptChars": excerpt.chars().count(),
    });
    Ok(Answer::new(&receipt)?.evidence_id(filed.evidence_id))
}

fn published(text: &str) -> Result<Timestamp> {
    let rest_of_day = SignedDuration::from_hours(24) - SignedDuration::from_millis(1);
    let end_of_day = || time::parse_or_date(text).ok()?.checked_add(rest_of_day).ok();
    let read = time::parse(text).ok().or_else(end_of_day);
    read.ok_or_else(|| ToolError::invalid_arguments("publishedAt is a date such as 2026-09-01, or an RFC 3339 instant"))
}
