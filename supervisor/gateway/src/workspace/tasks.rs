//! `task_start`, `task_get` and `task_cancel`.

use std::time::Duration;

use aumos_tasks::{Item, ItemLists, Spec, Started, Status};
use aumos_validator::FolderPath;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Map, Value, json};

use crate::tool::{Answer, Call, Result, ToolError};

const MOST_LISTED: u64 = 200;
/// Shorter than the minute after which codex gives up on a call.
const LONGEST_WAIT_SECONDS: u64 = 45;
const LONGEST_KEY: usize = 256;

pub(super) const START: &str = "Has the host run one of your package's recipes once for each item, and write each answer to \
    <outputPath>/<id>.json in your own folder. An id such as kr:005930 or XNAS:AAPL is handed the documents that the fund \
    holds for it. Returns at once: follow it with task_get, and read answers with files_read. `cached: true` means that all \
    the answers are already there.";
pub(super) const GET: &str = "Says where a task is: its state (running, completed, partial, failed or cancelled), its counts, and \
    the items behind each count. The answers are in files, not in this reply. Pass waitSeconds in place of polling.";
pub(super) const CANCEL: &str = "Stops a task. Answers that have landed stay.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Start {
    /// The id of a recipe in your manifest.
    recipe_id: String,
    /// Up to 100,000.
    items: Vec<GivenItem>,
    /// Handed to every item.
    #[serde(default)]
    parameters: Map<String, Value>,
    /// A directory in your own folder.
    output_path: String,
    /// Repeating a call with the same key and asOf gives the same task, whatever has become of it.
    idempotency_key: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GivenItem {
    /// Names the answer file, so it holds no `/`.
    id: String,
    /// Handed to the recipe as it is.
    input: Option<Value>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Get {
    task_run_id: String,
    /// Answer when the task ends, or after this long: 45 at most.
    #[serde(default)]
    wait_seconds: u64,
    /// How many to skip of each list. A list holds 200 at most.
    #[serde(default)]
    offset: u64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Cancel {
    task_run_id: String,
}

pub(super) fn start(call: &Call, start: Start) -> Result<Answer> {
    if start.idempotency_key.as_ref().is_some_and(|key| key.len() > LONGEST_KEY) {
        return Err(ToolError::invalid_arguments(format!("idempotencyKey may be {LONGEST_KEY} bytes at most")));
    }
    let parameters: Box<RawValue> = to_raw_value(&start.parameters).map_err(ToolError::internal)?;
    let output_path = FolderPath::parse(&start.output_path)?;
    let spec = Spec { recipe_id: start.recipe_id, as_of: call.as_of, parameters, output_path };
    let item = |GivenItem { id, input }| {
        Ok(Item { id, input: input.as_ref().map(to_raw_value).transpose()?, ..Item::default() })
    };
    let items = start.items.into_iter().map(item);
    let Started { status, cached } = call.workspace.tasks()?.start(spec, items, start.idempotency_key.as_deref())?;
    Answer::new(&json!({
        "taskRunId": status.task_run_id, "cached": cached, "status": status.state, "counts": status.counts,
        "outputPath": status.output_path,
    }))
}

pub(super) fn get(call: &Call, Get { task_run_id, wait_seconds, offset }: Get) -> Result<Answer> {
    #[derive(Serialize)]
    struct Report {
        #[serde(flatten)]
        status: Status,
        #[serde(flatten)]
        lists: ItemLists,
    }

    let tasks = call.workspace.tasks()?;
    tasks.wait(&task_run_id, Duration::from_secs(wait_seconds.min(LONGEST_WAIT_SECONDS)))?;
    let (status, lists) = tasks.inspect(&task_run_id, offset, MOST_LISTED)?;
    let (counts, next) = (status.counts, offset.saturating_add(MOST_LISTED));
    let [pending, done, failed] = [counts.pending, counts.done, counts.failed].map(|count| count.saturating_sub(next));
    let answer = Answer::new(&Report { status, lists })?.private();
    let omitted = json!({ "pendingItems": pending, "outputs": done, "failures": failed, "offset": next });
    Ok(if pending + done + failed > 0 { answer.omitted(omitted) } else { answer })
}

pub(super) fn cancel(call: &Call, Cancel { task_run_id }: Cancel) -> Result<Answer> {
    Answer::new(&call.workspace.tasks()?.cancel(&task_run_id)?)
}
