//! Places in the journal, and what can be wrong with it.

use serde::{Deserialize, Serialize};

/// An entry's place and hash. Kept somewhere else, it pins that entry and all before it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub seq: i64,
    pub hash: String,
}

/// What recomputing the chain showed.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verification {
    /// The last entry that is sound, with all before it. An empty journal's is number 0.
    pub head: Head,
    /// The entry that has the expected hash.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected_at: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
}

#[derive(Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum Fault {
    #[error("entry {seq} is missing")]
    EntryMissing { seq: i64 },
    #[error("entry {seq} was changed: its text no longer has the hash stored beside it")]
    EntryChanged { seq: i64 },
    #[error("entry {seq} does not follow from the one before it: one of the two was rewritten")]
    ChainBroken { seq: i64 },
    #[error("no entry has the expected hash {hash}: the journal was cut short or rewritten, or it is another fund's")]
    HeadNotFound { hash: String },
}
