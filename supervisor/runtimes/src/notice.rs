//! What a runtime tells a run, in terms that are the same for every vendor.

use aumos_amp::manifest::Vendor;
use aumos_amp::time::{self, Timestamp};
use aumos_home::{Code, Error};
use serde::{Deserialize, Serialize};

/// What one line of a vendor's output means to the run.
pub enum Notice {
    /// The model said this.
    Message(String),
    /// The model called one of the CLI's own tools, or a package server's.
    Tool(String),
    /// The CLI's count for the whole session.
    Usage(Usage),
    /// Why the CLI is about to fail. The run goes on until it exits.
    Trouble(Error),
    /// The run cannot be what the package declared, and is ended.
    Fatal(Error),
}

/// What a run used of its model.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Cached ones included.
    pub input_tokens: u64,
    /// The input tokens that the vendor read from its cache.
    pub cached_input_tokens: u64,
    /// Reasoning included.
    pub output_tokens: u64,
    /// At list price, where the vendor says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
}

pub(crate) fn server_failed(name: &str, detail: &str) -> Error {
    Error::new(Code::ServerFailed, format!("the MCP server {name} did not start{detail}"))
}

pub(crate) fn usage_limit(vendor: Vendor, retry_at: Option<Timestamp>, said: &str) -> Error {
    let when = retry_at.map_or("it resets".into(), time::format);
    let message = format!(
        "the {vendor} login is over its usage limit{said}; wait until {when}, or use another login with \
         `aumos-supervisor login {vendor}`"
    );
    Error::new(Code::UsageLimit, message).with_retry_at(retry_at)
}

/// The text of a member of an event, which is empty if it has none.
pub(crate) fn text(member: &serde_json::Value) -> String {
    member.as_str().unwrap_or_default().to_owned()
}
