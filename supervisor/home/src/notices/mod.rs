//! Notices: things that happened which the operator should hear of.

mod kind;

use std::fmt::Display;

use aumos_amp::text;
use aumos_amp::time::{self, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub use self::kind::NoticeKind;

/// One notice. As JSON, it is what the operator's hook is given.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notice {
    schema: u32,
    /// The same each time that a hook is given this notice.
    pub id: String,
    /// What kind of thing happened.
    #[serde(rename = "event")]
    pub kind: NoticeKind,
    /// When it was made.
    #[serde(with = "time::wire")]
    pub at: Timestamp,
    /// The name of the instance that it concerns.
    pub instance: Option<String>,
    /// The run that it concerns.
    pub run_id: Option<String>,
    /// The cause and the remedy, on one line that is safe for a terminal.
    pub message: String,
    #[serde(flatten)]
    details: Map<String, Value>,
}

impl Notice {
    /// A notice that concerns no instance and no run.
    pub fn new(kind: NoticeKind, message: impl Display) -> Self {
        Self {
            schema: 1,
            id: aumos_fund::new_id("ntc"),
            kind,
            at: time::now(),
            instance: None,
            run_id: None,
            message: text::line(&message.to_string()),
            details: Map::new(),
        }
    }

    /// Names the run that it concerns.
    pub fn run(self, run_id: &str) -> Self {
        Self { run_id: Some(run_id.into()), ..self }
    }

    /// Adds a member for the hook to read.
    pub fn detail(mut self, name: &str, value: &impl Serialize) -> Self {
        self.details.insert(name.into(), json!(value));
        self
    }
}
