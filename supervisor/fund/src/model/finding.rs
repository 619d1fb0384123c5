//! Something that a ruling or a review found, under a code that programs can match.

use serde::{Deserialize, Serialize};

/// A reason, a note, a flag or an obstacle.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// Lower case with hyphens, and never renamed.
    pub code: String,
    /// The same for a person, with the names and figures.
    pub message: String,
}

impl Finding {
    pub(crate) fn new(code: &str, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }
}

impl std::fmt::Display for Finding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}
