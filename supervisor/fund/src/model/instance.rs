//! An installed manager.

use aumos_amp::manifest::Schedule;
use aumos_amp::time;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::digest::digest;
use super::error::Result;
use super::names::new_id;

/// Exactly which bytes a manager is, and where they came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PackageRef {
    pub id: String,
    pub version: String,
    pub digest: String,
    /// Written and read by the package layer.
    pub origin: Value,
}

/// One package, installed on one portfolio.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Instance {
    pub name: String,
    /// Never reused, even where the name is.
    pub id: String,
    pub package: PackageRef,
    pub manager: String,
    pub portfolio: String,
    pub runtime: String,
    pub model: Option<String>,
    pub config: Option<Value>,
    pub language: String,
    pub schedule: Vec<Schedule>,
    pub timeout_seconds: Option<u64>,
    pub paused: bool,
    /// Its latest run, replays aside, was on a host's book, so it is never woken against the embedded one.
    pub on_host_book: bool,
    #[serde(with = "time::wire")]
    pub installed_at: Timestamp,
    /// When it was installed, resumed or last given a schedule. No tick of the schedule before this is owed.
    #[serde(with = "time::wire")]
    pub awake_since: Timestamp,
}

impl Instance {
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
