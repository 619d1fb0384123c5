//! The one object that a run ends with, whatever became of it.

use std::fmt::Write;

use aumos_amp::{text, time};
use aumos_fund::{Head, Instance, Outcome, Sealed};
use aumos_home::{Code, Error, Result, Status};
use aumos_runtimes::Usage;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

/// How a run ended. A field that is null was never reached: nothing is journalled for a run that did not start.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(title = "aumos-supervisor run result")]
pub struct Report {
    /// The version of this format. Later releases add fields under the same number.
    #[schemars(extend("const" = 1))]
    pub schema: u32,
    pub run_id: String,
    pub instance: Option<String>,
    /// claude, codex, reference or command.
    pub runtime: Option<String>,
    pub as_of: Option<String>,
    /// The OS account that the agent ran under.
    pub account: Option<String>,
    pub package: Option<PackageReport>,
    #[schemars(schema_with = "outcomes")]
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<FailureReport>,
    /// As submitted. For `invalid-proposal`, the last one that was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Value>,
    /// The Kernel's: `action`, `reasons`, `orders` and `plans`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ruling: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// What the agent was really held to: `policy`, `landlockAbi`, `protections`, `unavailable`, `limits`,
    /// `passedEnv`, and the same of each credentialed server under `servers`.
    pub enforced: Option<Value>,
    /// The entry that closes the run, with its `seq` and `hash`.
    #[schemars(with = "Option<std::collections::BTreeMap<String, Value>>")]
    pub journal: Option<Head>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PackageReport {
    pub id: String,
    pub version: String,
    pub digest: String,
    /// Its `kind` is `authored` or `downloaded`.
    pub origin: Value,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FailureReport {
    #[schemars(with = "String")]
    pub code: Code,
    pub message: String,
    /// When trying again may help, where the vendor says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_at: Option<String>,
    #[serde(skip)]
    pub status: Status,
}

fn outcomes(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"enum": ["decided", "no-proposal", "invalid-proposal", "timeout", "cancelled", "failed"]})
}

impl Report {
    pub fn new(run_id: String) -> Self {
        Self {
            schema: 1,
            run_id,
            instance: None,
            runtime: None,
            as_of: None,
            account: None,
            package: None,
            outcome: Outcome::Failed,
            failure: None,
            proposal: None,
            ruling: None,
            usage: None,
            enforced: None,
            journal: None,
        }
    }

    pub(super) fn describe(&mut self, instance: &Instance, runtime: &str) {
        let aumos_fund::PackageRef { id, version, digest, origin } = instance.package.clone();
        self.package = Some(PackageReport { id, version, digest, origin });
        (self.instance, self.runtime) = (Some(instance.name.clone()), Some(runtime.into()));
    }

    pub(super) fn fail(&mut self, error: Error) {
        let Error { status, code, message, retry_at, .. } = error;
        self.outcome = match code {
            Code::Timeout => Outcome::Timeout,
            Code::Cancelled => Outcome::Cancelled,
            Code::InvalidProposal => Outcome::InvalidProposal,
            _ => Outcome::Failed,
        };
        self.failure = Some(FailureReport { code, message, retry_at: retry_at.map(time::format), status });
    }

    /// A sealed judgement stands, whatever happened after it.
    pub(super) fn decide(&mut self, sealed: Sealed) {
        (self.outcome, self.failure) = (Outcome::Decided, None);
        (self.proposal, self.ruling) = (Some(sealed.proposal), sealed.ruling.map(|ruling| json!(ruling)));
        self.journal = Some(sealed.journal);
    }

    /// What the journal keeps of it. A judgement has an entry of its own, and a refused one stays in the run's files.
    pub(super) fn record(&self) -> Value {
        let mut record = json!(self);
        if let Some(fields) = record.as_object_mut() {
            fields.retain(|name, _| !["proposal", "ruling", "journal"].contains(&name.as_str()));
        }
        record
    }

    pub fn for_people(&self) -> String {
        for_people(&json!(self))
    }

    /// As a command's result, which sets the exit status.
    pub fn result(&self) -> Result {
        self.failure
            .as_ref()
            .map_or(Ok(()), |failed| Err(Error::new(failed.code, &failed.message).with_status(failed.status)))
    }
}

/// A report for a person. It takes JSON, so that one from the journal reads the same.
pub(super) fn for_people(report: &Value) -> String {
    let word = |pointer: &str| match report.pointer(pointer)? {
        Value::Null => None,
        Value::String(said) => Some(text::line(said)),
        other => Some(text::line(&other.to_string())),
    };
    let words = |pointer: &str| {
        let count = report.pointer(pointer).and_then(Value::as_array).map_or(0, Vec::len);
        let each = (0..count).filter_map(|index| {
            word(&format!("{pointer}/{index}/message")).or_else(|| word(&format!("{pointer}/{index}")))
        });
        Some(each.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty())
    };
    let pair = |a: &str, between: &str, b: &str| Some(format!("{}{between}{}", word(a)?, word(b)?));
    let orders = report.pointer("/ruling/orders").and_then(Value::as_array).map(Vec::len).filter(|count| *count > 0);
    let mut lines = String::new();
    for (label, value) in [
        ("run", word("/runId")),
        ("manager", pair("/instance", " on ", "/runtime")),
        (
            "package",
            pair("/package/id", "@", "/package/version")
                .map(|name| format!("{name}, {}", word("/package/origin/kind").unwrap_or_default())),
        ),
        ("as of", word("/asOf")),
        ("account", word("/account")),
        ("enforced", words("/enforced/protections")),
        ("lacking", words("/enforced/unavailable")),
        ("outcome", word("/outcome")),
        ("proposed", pair("/proposal/action", ": ", "/proposal/rationale/conclusion")),
        ("ruled", word("/ruling/action")),
        ("because", words("/ruling/reasons")),
        ("notes", words("/ruling/notes")),
        ("orders", orders.map(|count| count.to_string())),
        ("tokens", pair("/usage/inputTokens", " in, ", "/usage/outputTokens").map(|tokens| tokens + " out")),
        ("journal", pair("/journal/seq", " ", "/journal/hash").map(|entry| format!("entry {entry}"))),
    ] {
        if let Some(value) = value {
            let _ = writeln!(lines, "{label:9} {value}");
        }
    }
    lines
}
