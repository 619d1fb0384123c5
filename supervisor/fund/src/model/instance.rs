//! An installed manager.

use aumos_amp::manifest::Schedule;
use aumos_amp::{new_id, time};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::digest::digest;
use super::error::Result;

/// Exactly which bytes a manager is, and where they came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PackageRef {
    /// The manifest's id.
    pub id: String,
    /// The manifest's version.
    pub version: String,
    /// The hash of all its files.
    pub digest: String,
    /// Written and read by the package layer.
    pub origin: Value,
}

/// One package, installed on one portfolio.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Instance {
    /// What the operator calls it.
    pub name: String,
    /// Never reused, even where the name is.
    pub id: String,
    /// What it runs.
    pub package: PackageRef,
    /// Which of the package's managers it is.
    pub manager: String,
    /// The id of the portfolio that it judges.
    pub portfolio: String,
    /// The name of the runtime that carries out its runs.
    pub runtime: String,
    /// The model to ask for, in the place of the runtime's default.
    pub model: Option<String>,
    /// The operator's answers to the package's config schema.
    pub config: Option<Value>,
    /// The language that it is asked to write in.
    pub language: String,
    /// When the service runs it.
    pub schedule: Vec<Schedule>,
    /// How long a run may take, in the place of the default.
    pub timeout_seconds: Option<u64>,
    /// The service starts no run of it.
    pub paused: bool,
    /// Its latest run, replays aside, was on a host's book, so it is never woken against the embedded one.
    pub on_host_book: bool,
    /// When it was added.
    #[serde(with = "time::wire")]
    pub installed_at: Timestamp,
    /// When it was installed, resumed or last given a schedule. No tick of the schedule before this is owed.
    #[serde(with = "time::wire")]
    pub awake_since: Timestamp,
}

impl Instance {
    /// An instance with a new id, in English, with no schedule.
    pub fn new(
        name: impl Into<String>,
        package: PackageRef,
        manager: impl Into<String>,
        portfolio: impl Into<String>,
        runtime: impl Into<String>,
    ) -> Self {
        let now = time::now();
        Self {
            name: name.into(),
            id: new_id("agt"),
            package,
            manager: manager.into(),
            portfolio: portfolio.into(),
            runtime: runtime.into(),
            model: None,
            config: None,
            language: "en".into(),
            schedule: Vec::new(),
            timeout_seconds: None,
            paused: false,
            on_host_book: false,
            installed_at: now,
            awake_since: now,
        }
    }

    /// The journal can never be edited, so it gets only a hash of the config, which may be private.
    pub(crate) fn journal_body(&self) -> Result<Value> {
        let mut body = serde_json::to_value(self)?;
        body["config"] = self.config.as_ref().map(digest).transpose()?.map(|hash| format!("sha256:{hash}")).into();
        Ok(body)
    }
}
