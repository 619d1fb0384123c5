//! The one object that a run ends with, whatever became of it.

use std::collections::BTreeMap;

use aumos_amp::time::{self, Timestamp};
use aumos_amp::{RunId, RuntimeName};
use aumos_fund::{Head, Instance, Outcome, PackageRef, Ruling, Run, Sealed};
use aumos_home::{Code, Error, Result, Status};
use aumos_runtimes::Custody;
use aumos_sandbox::Enforced;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use crate::network::NetworkEnforcement;
use crate::{Activity, ActivitySummary, Usage, Warning};

/// How a run ended. A field that is null was never reached: nothing is journalled for a run that did not start.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(title = "aumos-supervisor run result")]
#[non_exhaustive]
pub struct Report {
    /// The version of this format. Later releases add fields under the same number.
    #[schemars(extend("const" = 1))]
    pub schema: u32,
    /// The id for `runs show` and `runs cancel`.
    #[schemars(with = "String")]
    pub run_id: RunId,
    /// The id of the invocation that it was asked.
    pub invocation_id: Option<String>,
    /// The name of the instance that ran.
    pub instance: Option<String>,
    /// claude, codex, reference or command.
    #[schemars(with = "Option<String>")]
    pub runtime: Option<RuntimeName>,
    /// The instant that was judged.
    #[serde(deserialize_with = "time::wire_option::deserialize", serialize_with = "time::wire_option::serialize")]
    #[schemars(with = "Option<String>")]
    pub as_of: Option<Timestamp>,
    /// The OS account that the agent ran under.
    pub account: Option<String>,
    /// Exactly which bytes ran.
    pub package: Option<PackageReport>,
    /// How it ended.
    #[schemars(schema_with = "outcomes")]
    pub outcome: Outcome,
    /// Why it failed, for every outcome but `decided` and `no-proposal`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// What is amiss, though the run went on.
    #[serde(default)]
    pub warnings: Vec<Warning>,
    /// As submitted. For `invalid-proposal`, the last one that was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proposal: Option<Value>,
    /// The Kernel's: `action`, `reasons`, `orders` and `plans`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Value>")]
    pub ruling: Option<Ruling>,
    /// What the run used of its model.
    #[serde(default, deserialize_with = "usage_if_readable", skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// What the agent was really held to: `policy`, `landlockAbi`, `protections`, `unavailable`, `limits`,
    /// `token`, `passedEnv`, `network`, and the same of each credentialed server under `servers`.
    #[schemars(with = "Option<Value>")]
    pub enforced: Option<Enforcement>,
    /// The hosts that it reached and was refused, and the commands and programs that it ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub activity: Option<Activity>,
    /// The digest of `activity`, and its totals. They stay in the journal when the run's files are pruned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub activity_summary: Option<ActivitySummary>,
    /// The entry that closes the run, with its `seq` and `hash`.
    #[schemars(with = "Option<BTreeMap<String, Value>>")]
    pub journal: Option<Head>,
}

/// The package that ran.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PackageReport {
    /// The id in its manifest.
    pub id: String,
    /// The version in its manifest.
    pub version: String,
    /// The digest of its files.
    pub digest: String,
    /// Its `kind` is `authored` or `downloaded`.
    pub origin: Value,
}

/// Why a run failed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "FailureReport")]
#[non_exhaustive]
pub struct Failure {
    /// One of the published failure codes.
    #[schemars(with = "String")]
    pub code: Code,
    /// The cause and the remedy.
    pub message: String,
    /// When trying again may help, where that is known.
    #[serde(default, with = "time::wire_option", skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub retry_at: Option<Timestamp>,
    /// The JSON has no place for it, so a failure that is read back has its code's usual status.
    #[serde(skip)]
    status: Option<Status>,
}

/// What the kernel held a run's accounts to.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Enforcement {
    /// The agent's confinement.
    #[serde(flatten)]
    pub agent: Enforced,
    /// The hash of the instance's access, as `inspect --installed --json` shows it. A record of 0.1.0 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub access: Option<String>,
    /// Who held the vendor's token. Only `outside` protects it, and the budget.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub token: Option<Custody>,
    /// The operator's variables that were handed to the agent by name.
    pub passed_env: Vec<String>,
    /// Where the agent could connect. Release 0.1.0 recorded none, and its runs were open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub network: Option<NetworkEnforcement>,
    /// Each server that had an account of its own, by its name.
    pub servers: BTreeMap<String, ServerEnforcement>,
}

/// What the kernel held one package server to.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ServerEnforcement {
    /// Its confinement.
    #[serde(flatten)]
    pub enforced: Enforced,
    /// Where it could connect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub network: Option<NetworkEnforcement>,
    /// The OS account that it ran under.
    pub account: String,
}

fn outcomes(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"enum": ["decided", "no-proposal", "invalid-proposal", "timeout", "cancelled", "failed"]})
}

/// An agent can claim a count that the journal must keep as text. That should not hide the rest of its record.
fn usage_if_readable<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<Option<Usage>, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(from)?).ok())
}

impl Report {
    /// The report of a run that `error` kept from being started at all.
    pub fn not_started(error: Error) -> Self {
        let mut report = Self::new(RunId::generate());
        report.fail(error);
        report
    }

    /// The failure, if there was one, as an error with its exit status.
    pub fn result(&self) -> Result {
        let Some(Failure { code, message, retry_at, status }) = &self.failure else { return Ok(()) };
        Err(Error::new(*code, message).with_status(status.unwrap_or(code.status())).with_retry_at(*retry_at))
    }

    pub(crate) fn new(run_id: RunId) -> Self {
        Self {
            schema: 1,
            run_id,
            invocation_id: None,
            instance: None,
            runtime: None,
            as_of: None,
            account: None,
            package: None,
            outcome: Outcome::Failed,
            failure: None,
            warnings: Vec::new(),
            proposal: None,
            ruling: None,
            usage: None,
            enforced: None,
            activity: None,
            activity_summary: None,
            journal: None,
        }
    }

    pub(crate) fn describe(&mut self, instance: &Instance) {
        let PackageRef { id, version, digest, origin } = instance.package.clone();
        self.package = Some(PackageReport { id, version, digest, origin });
        self.instance = Some(instance.name.clone());
    }

    pub(crate) fn fail(&mut self, error: Error) {
        let Error { code, status, message, retry_at, .. } = error;
        self.outcome = match code {
            Code::Timeout => Outcome::Timeout,
            Code::Cancelled => Outcome::Cancelled,
            Code::InvalidProposal => Outcome::InvalidProposal,
            _ => Outcome::Failed,
        };
        self.failure = Some(Failure { code, message, retry_at, status: Some(status) });
    }

    /// A sealed judgement stands, whatever happened after it.
    pub(crate) fn decide(&mut self, sealed: Sealed) {
        (self.outcome, self.failure) = (Outcome::Decided, None);
        (self.proposal, self.ruling) = (Some(sealed.proposal), sealed.ruling);
        self.journal = Some(sealed.journal);
    }

    /// What the journal keeps of it. A judgement has an entry of its own, and a refused one stays in the run's files.
    pub(crate) fn record(&self) -> Value {
        let mut record = json!(self);
        if let Some(fields) = record.as_object_mut() {
            fields.retain(|name, _| !["proposal", "ruling", "activity", "journal"].contains(&name.as_str()));
        }
        record
    }

    /// Reads a [`Self::record`] back. Any program may close a run, so of another's record only the outcome is known.
    pub(crate) fn from_record(run: &Run, record: Value) -> Result<Self> {
        serde_json::from_value(record).or_else(|_| {
            let id = run.id.parse().map_err(|error| Error::new(Code::FundDamaged, error))?;
            Ok(Self { outcome: run.outcome.unwrap_or(Outcome::Failed), ..Self::new(id) })
        })
    }
}
