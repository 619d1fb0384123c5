//! One run of an instance.

use aumos_amp::{Task, time};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::instance::PackageRef;

/// Which book a run judges, and what its judgement may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// The embedded book. Only this mode arms plans, revises theses and makes orders wait.
    Live,
    /// The embedded book as it was. Nothing that the run writes is seen by another.
    Replay,
    /// A host's own book. The ruling goes back to the host, and the embedded book is untouched.
    Host,
    /// A throw-away fund, for authors.
    Scratch,
}

impl Mode {
    /// The latest asOf whose rows a run may see. A replay of a run must not see what that very run concluded.
    pub(crate) fn horizon(self, as_of: Timestamp) -> Timestamp {
        if self == Self::Replay { as_of.checked_sub(SignedDuration::from_millis(1)).unwrap_or(as_of) } else { as_of }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Decided,
    NoProposal,
    InvalidProposal,
    Timeout,
    Cancelled,
    Failed,
}

impl Outcome {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Decided => "decided",
            Self::NoProposal => "no-proposal",
            Self::InvalidProposal => "invalid-proposal",
            Self::Timeout => "timeout",
            Self::Cancelled => "cancelled",
            Self::Failed => "failed",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    #[serde(rename = "runId")]
    pub id: String,
    pub instance_id: String,
    /// The instance's name.
    pub instance: String,
    pub package: PackageRef,
    pub runtime: String,
    /// The portfolio that the instance is installed on.
    pub portfolio: String,
    /// The book that it judged: `portfolio`, or `host:` and the id of the host's.
    pub scope: String,
    pub mode: Mode,
    pub task: Task,
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
    #[serde(with = "time::wire")]
    pub started_at: Timestamp,
    #[serde(with = "time::wire_option")]
    pub sealed_at: Option<Timestamp>,
    #[serde(with = "time::wire_option")]
    pub finished_at: Option<Timestamp>,
    /// Absent until it has finished.
    pub outcome: Option<Outcome>,
}
