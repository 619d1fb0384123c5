//! What a run was told or testified to, kept so that a judgement can cite it.

use aumos_amp::{Asset, time};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The kind that a read of Evidence is filed under. A search leaves it out unless asked, or it would find mostly itself.
pub const LOOK_UP_KIND: &str = "look-up";

/// Evidence that is about to be filed.
#[derive(Clone, Copy, Debug, Default)]
pub struct NewEvidence<'a> {
    /// What it is, such as `quote` or `observation`.
    pub kind: &'a str,
    /// Who gave it.
    pub source: &'a str,
    /// The asset that it is about.
    pub subject: Option<&'a Asset>,
    /// A line that says what it holds.
    pub title: Option<&'a str>,
    /// When its source published it.
    pub published_at: Option<Timestamp>,
    /// Where an observation was read.
    pub url: Option<&'a str>,
    /// What the manager made of an observation.
    pub reading: Option<&'a str>,
    /// Kept from other instances, as whatever is read from an instance's own memory must be.
    pub private: bool,
    /// The bytes that are kept.
    pub content: &'a [u8],
}

/// Filed Evidence, without its content.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    /// What a proposal cites it by.
    pub evidence_id: String,
    /// What it is, such as `quote` or `observation`.
    pub kind: String,
    /// Who gave it.
    pub source: String,
    /// The asset that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Asset>,
    /// A line that says what it holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Where an observation was read. Only the manager vouches for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// What the manager made of an observation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reading: Option<String>,
    /// When its source published it.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    pub published_at: Option<Timestamp>,
    /// The asOf of the run that filed it.
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
    /// The run that filed it.
    pub run_id: String,
    /// The instance whose run filed it.
    pub manager_instance_id: String,
    /// `sha256:` and hex.
    pub content_hash: String,
    /// The length of its content.
    pub content_bytes: usize,
}
