//! Places in the journal, and what can be wrong with it.

use serde::{Deserialize, Serialize};

/// An entry's place and hash. Kept somewhere else, it pins that entry and all before it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    /// The entry's number, from 1.
    pub seq: i64,
    /// The SHA-256 of its text, in hex.
    pub hash: String,
}

impl Head {
    /// The head of an empty journal, which the first entry names as its predecessor.
    pub(crate) fn genesis() -> Self {
        Self { seq: 0, hash: "0".repeat(64) }
    }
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
    /// The first thing that is wrong.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
}

/// How the chain of hashes can be broken.
#[derive(Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "code", rename_all = "kebab-case")]
pub enum Fault {
    /// A number is skipped.
    #[error("entry {seq} is missing")]
    EntryMissing {
        /// The first number that is.
        seq: i64,
    },
    /// An entry's text and its hash disagree.
    #[error("entry {seq} was changed: its text no longer has the hash stored beside it")]
    EntryChanged {
        /// The entry.
        seq: i64,
    },
    /// An entry does not name its predecessor's hash.
    #[error("entry {seq} does not follow from the one before it: one of the two was rewritten")]
    ChainBroken {
        /// The later of the two.
        seq: i64,
    },
    /// The chain is whole, and does not lead through the head that was expected.
    #[error("no entry has the expected hash {hash}: the journal was cut short or rewritten, or it is another fund's")]
    HeadNotFound {
        /// The hash that was expected.
        hash: String,
    },
}
