//! An instance's memory and a portfolio's briefs.

use aumos_amp::time;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::run::{Mode, Run};

/// Where a note is kept, which decides who reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shelf {
    /// The instance's own. Unless it is `persistent`, each run starts with it empty.
    Memory {
        /// Whether later runs find what is written.
        persistent: bool,
    },
    /// Shared by all managers of the run's book.
    Briefs,
}

impl Shelf {
    pub(crate) fn name(self, run: &Run) -> String {
        match self {
            Self::Memory { .. } => format!("memory:{}", run.instance_id),
            Self::Briefs => format!("briefs:{}", run.scope),
        }
    }

    /// Whether later runs see what `run` writes.
    pub(crate) fn outlasts(self, run: &Run) -> bool {
        run.mode != Mode::Replay && self != Self::Memory { persistent: false }
    }
}

/// One revision of a record.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Note {
    /// What it is filed under.
    pub key: String,
    /// Counts the writes to its key, from 1.
    pub revision: i64,
    /// The asOf of the run that wrote it.
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
    /// The instance that wrote it.
    pub manager_instance_id: String,
    /// What was written.
    #[serde(flatten)]
    pub content: Map<String, Value>,
}
