//! What a tool is made of: a blocking function from typed arguments to an [`Answer`].

use std::fmt::Display;
use std::ops::Deref;

use aumos_amp::Asset;
use aumos_fund::FundError;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::Session;
use crate::dispatch::Gateway;

/// What a tool gives, or its refusal.
pub type Result<T> = std::result::Result<T, ToolError>;

/// Makes a [`Tool`] of a name, a description and a `fn(&Call, Arguments) -> Result<Answer>`. The published schema
/// and the parser both come from the type of `Arguments`, so they cannot drift apart.
macro_rules! tool {
    ($name:literal, $description:expr, $function:expr $(,)?) => {
        $crate::tool::Tool::new(
            $name,
            $description,
            || $crate::tool::schema_of($function),
            |call, arguments| $function(call, $crate::tool::parse(arguments)?),
        )
    };
}

/// One MCP tool, and the rules that the gateway applies around each call of it.
#[derive(Clone, Copy)]
pub struct Tool {
    pub(crate) name: &'static str,
    pub(crate) description: &'static str,
    pub(crate) schema: fn() -> Value,
    pub(crate) run: fn(&Call, Value) -> Result<Answer>,
    pub(crate) offer: fn(&Session) -> Option<String>,
    pub(crate) appendix: fn() -> &'static str,
    pub(crate) evidence_kind: Option<&'static str>,
    pub(crate) until_sealed: bool,
    pub(crate) repeatable: bool,
    pub(crate) looks_back: bool,
}

impl Tool {
    /// A tool that is offered wherever it is granted, and files no Evidence. `schema` describes its arguments.
    pub const fn new(
        name: &'static str,
        description: &'static str,
        schema: fn() -> Value,
        run: fn(&Call, Value) -> Result<Answer>,
    ) -> Self {
        Self {
            name,
            description,
            schema,
            run,
            offer: |_| Some(String::new()),
            appendix: || "",
            evidence_kind: None,
            until_sealed: false,
            repeatable: false,
            looks_back: false,
        }
    }

    /// Until the run is sealed, each answer is filed as Evidence of this kind and carries its `evidenceId`.
    pub const fn files_evidence(self, kind: &'static str) -> Self {
        Self { evidence_kind: Some(kind), ..self }
    }

    /// Refused with `run-sealed` once a judgement is accepted. The seal waits for a call that is under way.
    pub const fn until_sealed(self) -> Self {
        Self { until_sealed: true, ..self }
    }

    /// A repeated call may get the first one's answer. Only for what nothing in the run can change.
    pub const fn repeatable(self) -> Self {
        Self { repeatable: true, ..self }
    }

    /// Honours an `asOf` before the run's. Any other tool answers as of the run, and its envelope says so.
    pub const fn looks_back(self) -> Self {
        Self { looks_back: true, ..self }
    }

    /// `offer` gives text to add to the description, or nothing where the tool is to be absent though granted.
    pub const fn offered(self, offer: fn(&Session) -> Option<String>) -> Self {
        Self { offer, ..self }
    }

    /// Ends the description with text that is worked out only when the tools are listed.
    pub(crate) const fn with_appendix(self, appendix: fn() -> &'static str) -> Self {
        Self { appendix, ..self }
    }
}

/// One call, whose `asOf` has been checked.
pub struct Call<'a> {
    pub(crate) gateway: &'a Gateway,
    /// The run's, or an earlier one for a tool that [looks back](Tool::looks_back).
    pub as_of: Timestamp,
}

impl Deref for Call<'_> {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.gateway.session
    }
}

/// For a tool that takes nothing but `asOf`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NoArguments {}

/// The parts of an answer's envelope that a tool decides.
pub struct Answer {
    pub(crate) data: Box<RawValue>,
    pub(crate) beside: Map<String, Value>,
    pub(crate) evidence: Filing,
    /// Not given again for a repeated call, though its tool is [repeatable](Tool::repeatable).
    pub(crate) may_change: bool,
}

/// How an answer is filed, where its tool [files Evidence](Tool::files_evidence).
#[derive(Default)]
pub(crate) struct Filing {
    pub source: Option<String>,
    pub subject: Option<Asset>,
    pub private: bool,
}

impl Answer {
    /// An answer whose `data` is this value as JSON.
    pub fn new(data: &impl Serialize) -> Result<Self> {
        serde_json::value::to_raw_value(data).map(Self::raw).map_err(ToolError::internal)
    }

    pub(crate) fn raw(data: Box<RawValue>) -> Self {
        Self { data, beside: Map::new(), evidence: Filing::default(), may_change: false }
    }

    /// Says what was left out of the data.
    pub fn omitted(self, what: impl Into<Value>) -> Self {
        self.beside("omitted", what)
    }

    /// Adds each of `phrases` to what is said to be left out.
    pub(crate) fn omitting(self, phrases: impl IntoIterator<Item = String>) -> Self {
        let said = self.beside.get("omitted").and_then(Value::as_str).map(String::from);
        let all: Vec<String> = said.into_iter().chain(phrases).collect();
        if all.is_empty() { self } else { self.omitted(all.join("; and ")) }
    }

    /// Says where the data came from.
    pub fn provenance(self, what: impl Into<Value>) -> Self {
        self.beside("provenance", what)
    }

    /// For a tool that has filed its own Evidence.
    pub fn evidence_id(self, id: impl Into<Value>) -> Self {
        self.beside("evidenceId", id)
    }

    /// The asset that the filed Evidence is found under.
    pub fn about(mut self, subject: Asset) -> Self {
        self.evidence.subject = Some(subject);
        self
    }

    /// Keeps the filed Evidence from other instances.
    pub fn private(mut self) -> Self {
        self.evidence.private = true;
        self
    }

    /// Adds a member to the envelope, beside `data`.
    pub fn beside(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.beside.insert(key.into(), value.into());
        self
    }
}

/// A refusal that the model can read and act on. Packages match on `code`, so a code is never renamed.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ToolError {
    /// A published word, such as `invalid-arguments`.
    pub code: &'static str,
    /// The cause and the remedy, written for the model.
    pub message: String,
    details: Map<String, Value>,
}

impl ToolError {
    /// A refusal whose message is cut to 32 KiB.
    pub fn new(code: &'static str, message: impl Display) -> Self {
        Self { code, message: shortened(&message.to_string(), 32 * 1024), details: Map::new() }
    }

    /// The call's arguments are at fault.
    pub fn invalid_arguments(message: impl Display) -> Self {
        Self::new("invalid-arguments", message)
    }

    /// The host failed, through no fault of the call.
    pub fn internal(cause: impl Display) -> Self {
        Self::new("internal", cause)
    }

    /// Adds a member beside `code` and `message`.
    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.details.insert(key.into(), value.into());
        self
    }

    pub(crate) fn into_json(self) -> Value {
        let (code, message) = (self.code, self.message.clone());
        json!({ "error": self.with("code", code).with("message", message).details })
    }
}

impl From<FundError> for ToolError {
    fn from(error: FundError) -> Self {
        Self::new(error.code(), error)
    }
}

/// At most `bytes` of `text`, with a mark where it was cut.
pub(crate) fn shortened(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.into() } else { format!("{}…", &text[..text.floor_char_boundary(bytes)]) }
}

pub(crate) fn parse<A: DeserializeOwned>(arguments: Value) -> Result<A> {
    serde_path_to_error::deserialize(arguments).map_err(|error| match error.path().iter().len() {
        0 => ToolError::invalid_arguments(error.inner()),
        _ => ToolError::invalid_arguments(error),
    })
}

pub(crate) fn schema_of<A: JsonSchema>(_: fn(&Call, A) -> Result<Answer>) -> Value {
    let mut schema = aumos_amp::schema::of::<A>();
    if let Some(keys) = schema.as_object_mut() {
        keys.retain(|key, _| !["$schema", "title", "description"].contains(&key.as_str()));
    }
    schema
}
