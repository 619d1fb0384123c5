//! Notices: things that happened which the operator should hear of. Any code that has a [`Home`](crate::Home) can
//! [raise](crate::Home::raise) one. It shows under "Needs you", and reaches a hook that asks for its kind.

mod file;
mod kind;
mod queue;

use std::fmt::Display;

use aumos_amp::text;
use aumos_amp::time::{self, Timestamp};
use aumos_fund::Instance;
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub use self::kind::NoticeKind;
pub use self::queue::Queue;

/// How long a notice stands, unless it says otherwise.
const USUAL_LIFE: SignedDuration = SignedDuration::from_hours(7 * 24);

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
    /// The id of that instance, which is never reused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instance_id: Option<String>,
    /// The run that it concerns.
    pub run_id: Option<String>,
    /// The cause and the remedy, on one line that is safe for a terminal.
    pub message: String,
    #[serde(default, with = "time::wire_option", skip_serializing_if = "Option::is_none")]
    until: Option<Timestamp>,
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
            instance_id: None,
            run_id: None,
            message: text::line(&message.to_string()),
            until: None,
            details: Map::new(),
        }
    }

    /// Names the instance that it concerns.
    pub fn about(self, instance: &Instance) -> Self {
        Self { instance: Some(instance.name.clone()), instance_id: Some(instance.id.clone()), ..self }
    }

    /// Says when it leaves "Needs you" by itself, which is otherwise after seven days.
    pub fn until(self, end: Timestamp) -> Self {
        Self { until: Some(end), ..self }
    }

    /// Names the run that it concerns, which must be one that `runs show` knows.
    pub fn run(self, run_id: &str) -> Self {
        Self { run_id: Some(run_id.into()), ..self }
    }

    /// Adds a member for the hook to read.
    pub fn detail(mut self, name: &str, value: &impl Serialize) -> Self {
        self.details.insert(name.into(), json!(value));
        self
    }

    fn stands_at(&self, now: Timestamp) -> bool {
        self.until.map_or(now.duration_since(self.at) < USUAL_LIFE, |end| now < end)
    }

    fn is_about(&self, kind: NoticeKind, instance_id: Option<&str>) -> bool {
        self.kind == kind && self.instance_id.as_deref() == instance_id
    }

    fn repeats(&self, other: &Self) -> bool {
        self.is_about(other.kind, other.instance_id.as_deref())
            && self.run_id == other.run_id
            && self.message == other.message
    }
}
