//! The kinds of notice. A kind's word is published, and is never renamed.

use serde::{Deserialize, Serialize};

/// What a notice tells of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NoticeKind {
    /// A judgement's orders wait for a person.
    OrderWaiting,
    /// A run that the service started failed.
    RunFailed,
}

impl std::fmt::Display for NoticeKind {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(f)
    }
}
