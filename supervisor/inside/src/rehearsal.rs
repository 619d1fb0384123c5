//! `reference.json`: gateway calls that a package asks the reference runtime to make before it answers, so that its
//! recipes and validators can be shown and tested with no model.

use std::io::ErrorKind;
use std::time::{Duration, Instant};

use aumos_amp::schema;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::Client;
use crate::error::{InsideError, Result};

const FILE: &str = "reference.json";
const VERSION: u64 = 1;
const POLL_EVERY: Duration = Duration::from_millis(50);
const POLL_FOR: Duration = Duration::from_secs(300);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Rehearsal {
    #[serde(rename = "version")]
    _version: u64,
    calls: Vec<Listed>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Listed {
    /// A line of progress.
    say: Option<String>,
    tool: String,
    #[serde(default)]
    arguments: Map<String, Value>,
    /// The call is made again while its data has all of these members.
    repeat_while: Option<Map<String, Value>>,
    /// The code that the call must be refused with.
    refused: Option<String>,
}

#[derive(Default)]
pub struct Rehearsed {
    pub evidence_ids: Vec<String>,
    pub submitted: bool,
}

/// The calls of the package whose copy is the working directory.
pub fn listed() -> Result<Vec<Listed>> {
    let bytes = match std::fs::read(FILE) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.map_err(InsideError::io(format!("read {FILE}")))?,
    };
    let document = aumos_amp::json::parse(&bytes).map_err(|fault| InsideError::BadRehearsal(fault.to_string()))?;
    if let Some(found) = document["version"].as_u64().filter(|&found| found != VERSION) {
        return Err(InsideError::BadRehearsal(format!("its version is {found}, and this build reads {VERSION}")));
    }
    let read = schema::read::<Rehearsal>(&schema::of::<Rehearsal>(), &document);
    Ok(read.map_err(|issues| InsideError::BadRehearsal(schema::summary(&issues)))?.calls)
}

/// Fails at the first call that ends otherwise than is listed.
pub fn perform(gateway: &mut Client, calls: Vec<Listed>, say: &dyn Fn(&str)) -> Result<Rehearsed> {
    let mut rehearsed = Rehearsed::default();
    let mut seen = Map::new();
    for (index, mut listed) in calls.into_iter().enumerate() {
        let failed = |fault: String| InsideError::Refused(format!("{FILE}: calls[{index}]: {fault}"));
        listed.say.as_deref().map(say);
        listed.arguments.values_mut().for_each(|value| fill_in(value, &seen));
        let mut answer = settled(gateway, &listed).map_err(|failure| failed(failure.to_string()))?;

        let (tool, said) = (&listed.tool, answer["error"]["message"].as_str().unwrap_or_default());
        match (answer["error"]["code"].as_str(), listed.refused.as_deref()) {
            (None, None) => rehearsed.submitted |= tool == "decision_submit",
            (Some(code), Some(expected)) if code == expected => say(&format!("refused: {said}")),
            (Some(code), _) => return Err(failed(format!("{tool} was refused with {code}: {said}"))),
            (None, Some(expected)) => return Err(failed(format!("{tool} was not refused with {expected}"))),
        }

        if let Value::Object(data) = answer["data"].take() {
            seen.extend(data);
        }
        if let Some(id) = answer["evidenceId"].as_str() {
            seen.insert("evidenceId".into(), id.into());
            rehearsed.evidence_ids.push(id.into());
        }
    }
    Ok(rehearsed)
}

fn settled(gateway: &mut Client, listed: &Listed) -> Result<Value> {
    let deadline = Instant::now() + POLL_FOR;
    loop {
        let answer = gateway.call(&listed.tool, listed.arguments.clone())?.json()?;
        let holds = |members: &Map<String, Value>| members.iter().all(|(key, value)| answer["data"][key] == *value);
        if !listed.repeat_while.as_ref().is_some_and(holds) {
            return Ok(answer);
        }
        if Instant::now() > deadline {
            return Err(InsideError::Refused(format!("repeatWhile still holds after {POLL_FOR:?}")));
        }
        std::thread::sleep(POLL_EVERY);
    }
}

/// Replaces each string `$name` with the member `name` of the latest answer that had one.
fn fill_in(value: &mut Value, seen: &Map<String, Value>) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| fill_in(item, seen)),
        Value::Object(members) => members.values_mut().for_each(|member| fill_in(member, seen)),
        _ => {
            if let Some(earlier) = value.as_str().and_then(|text| seen.get(text.strip_prefix('$')?)) {
                *value = earlier.clone();
            }
        }
    }
}
