//! What a run was told or testified to, kept so that a judgement can cite it.

use aumos_amp::{Asset, time};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The kind that a read of Evidence is filed under. A search leaves it out unless asked, or it would find mostly itself.
pub const LOOK_UP_KIND: &str = "look-up";

#[derive(Clone, Copy, Debug, Default)]
pub struct NewEvidence<'a> {
    pub kind: &'a str,
    pub source: &'a str,
    pub subject: Option<&'a Asset>,
    pub title: Option<&'a str>,
    pub published_at: Option<Timestamp>,
    /// Where an observation was read, and what the manager made of it.
    pub url: Option<&'a str>,
    pub reading: Option<&'a str>,
    /// Kept from other instances, as whatever is read from an instance's own memory must be.
    pub private: bool,
    pub content: &'a [u8],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Evidence {
    pub evidence_id: String,
    pub kind: String,
    pub source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Asset>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reading: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    pub published_at: Option<Timestamp>,
    /// The asOf of the run that filed it.
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
    pub run_id: String,
    pub manager_instance_id: String,
    /// `sha256:` and hex.
    pub content_hash: String,
    pub content_bytes: usize,
}
