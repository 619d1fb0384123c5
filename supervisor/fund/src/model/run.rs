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

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    /// It sealed a judgement.
    Decided,
    /// The manager ended without submitting.
    NoProposal,
    /// Nothing that the manager submitted fitted the schema.
    InvalidProposal,
    /// Its time ran out.
    Timeout,
    /// The operator or the host stopped it.
    Cancelled,
    /// Something other than the manager went wrong.
    Failed,
}

impl Outcome {
    /// The published word.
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

/// What the fund keeps of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    /// Unique among all runs.
    #[serde(rename = "runId")]
    pub id: String,
    /// The id of the instance that ran.
    pub instance_id: String,
    /// The instance's name.
    pub instance: String,
    /// What the instance ran, at the time.
    pub package: PackageRef,
    /// The name of the runtime that carried it out.
    pub runtime: String,
    /// The portfolio that the instance is installed on.
    pub portfolio: String,
    /// The book that it judged: `portfolio`, or `host:` and the id of the host's.
    pub scope: String,
    /// What its judgement may change.
    pub mode: Mode,
    /// What it was asked to do.
    pub task: Task,
    /// The instant that it judged.
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
    /// When it was recorded.
    #[serde(with = "time::wire")]
    pub started_at: Timestamp,
    /// When it sealed a judgement, if it has.
    #[serde(with = "time::wire_option")]
    pub sealed_at: Option<Timestamp>,
    /// When its end was journalled, if it has been.
    #[serde(with = "time::wire_option")]
    pub finished_at: Option<Timestamp>,
    /// Absent until it has finished.
    pub outcome: Option<Outcome>,
}
