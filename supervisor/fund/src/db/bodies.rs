//! The stored form of each public type that fills a `body` column.
//!
//! The public types also shape `--json`, so the rows have definitions of their own: a change to how a type is shown
//! leaves its rows alone, and a change to its fields does not compile until it is decided here. To change one of these
//! definitions takes a migration.

use aumos_amp::manifest::Schedule;
use aumos_amp::time::{self, Timestamp};
use aumos_amp::{Asset, Task};
use rusqlite::Row;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::sql::Json;
use crate::model::{Evidence, Instance, Mode, Note, Outcome, PackageRef, Portfolio, Run};

/// A type that has a stored form.
pub(super) trait Body: Sized {
    /// The value to bind to its column.
    fn column(&self) -> Json<impl Serialize>;

    /// Reads it from a row's first column.
    fn read(row: &Row) -> rusqlite::Result<Self>;
}

macro_rules! stored_as {
    ($public:ty, $stored:literal) => {
        impl Body for $public {
            fn column(&self) -> Json<impl Serialize> {
                #[derive(Serialize)]
                struct Written<'a>(#[serde(with = $stored)] &'a $public);
                Json(Written(self))
            }

            fn read(row: &Row) -> rusqlite::Result<Self> {
                #[derive(Deserialize)]
                struct Read(#[serde(with = $stored)] $public);
                row.get(0).map(|Json(Read(value))| value)
            }
        }
    };
}

stored_as!(Evidence, "StoredEvidence");
stored_as!(Instance, "StoredInstance");
stored_as!(Note, "StoredNote");
stored_as!(Portfolio, "StoredPortfolio");
stored_as!(Run, "StoredRun");

#[derive(Serialize, Deserialize)]
#[serde(remote = "Evidence", rename_all = "camelCase")]
struct StoredEvidence {
    evidence_id: String,
    kind: String,
    source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    subject: Option<Asset>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reading: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    published_at: Option<Timestamp>,
    #[serde(with = "time::wire")]
    as_of: Timestamp,
    run_id: String,
    manager_instance_id: String,
    content_hash: String,
    content_bytes: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Instance", rename_all = "camelCase")]
struct StoredInstance {
    name: String,
    id: String,
    #[serde(with = "StoredPackageRef")]
    package: PackageRef,
    manager: String,
    portfolio: String,
    runtime: String,
    model: Option<String>,
    config: Option<Value>,
    language: String,
    schedule: Vec<Schedule>,
    timeout_seconds: Option<u64>,
    paused: bool,
    on_host_book: bool,
    #[serde(with = "time::wire")]
    installed_at: Timestamp,
    #[serde(with = "time::wire")]
    awake_since: Timestamp,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Note", rename_all = "camelCase")]
struct StoredNote {
    key: String,
    revision: i64,
    #[serde(with = "time::wire")]
    as_of: Timestamp,
    manager_instance_id: String,
    #[serde(flatten)]
    content: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PackageRef", rename_all = "camelCase")]
struct StoredPackageRef {
    id: String,
    version: String,
    digest: String,
    origin: Value,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Portfolio", rename_all = "camelCase")]
struct StoredPortfolio {
    #[serde(rename = "portfolioId")]
    id: String,
    base_currency: String,
    paper: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Run", rename_all = "camelCase")]
struct StoredRun {
    #[serde(rename = "runId")]
    id: String,
    instance_id: String,
    instance: String,
    #[serde(with = "StoredPackageRef")]
    package: PackageRef,
    runtime: String,
    portfolio: String,
    scope: String,
    mode: Mode,
    task: Task,
    #[serde(with = "time::wire")]
    as_of: Timestamp,
    #[serde(with = "time::wire")]
    started_at: Timestamp,
    #[serde(with = "time::wire_option")]
    sealed_at: Option<Timestamp>,
    #[serde(with = "time::wire_option")]
    finished_at: Option<Timestamp>,
    outcome: Option<Outcome>,
}
