//! A call as a run's story tells it.

use serde_json::Value;

const LONGEST_SUBJECT: usize = 500;
/// The arguments that say what a call is about, in the order in which they are told.
const TELLING: [&str; 12] = [
    "source",
    "provider",
    "recipeId",
    "taskRunId",
    "thesisId",
    "key",
    "asset",
    "symbol",
    "path",
    "outputPath",
    "from",
    "to",
];

/// Called on the gateway's threads, so it should not block.
pub type CallObserver = Box<dyn Fn(ObservedCall) + Send + Sync>;

/// A call that was answered or refused. Secrets are already masked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ObservedCall {
    /// The name that the client gave, cut to 64 bytes.
    pub tool: String,
    /// The paths, the source or the asset that its arguments name. It may be empty.
    pub subject: String,
    /// The code that it failed with.
    pub error: Option<&'static str>,
    /// How long it took.
    pub millis: u64,
}

pub(crate) fn subject(arguments: &Value) -> String {
    let named = TELLING.iter().map(|key| &arguments[key]).map(|value| value.get("symbol").unwrap_or(value));
    let files = arguments["files"].as_array().into_iter().flatten().map(|file| &file["path"]);
    let words = named.chain(files).filter_map(Value::as_str);
    words.flat_map(|word| " ".chars().chain(word.chars())).skip(1).take(LONGEST_SUBJECT).collect()
}
