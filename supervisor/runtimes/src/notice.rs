//! What a runtime tells a run, in terms that are the same for every vendor.

use aumos_amp::Tokens;
use aumos_amp::manifest::Vendor;
use aumos_amp::time::{self, Timestamp};
use aumos_home::{Code, Error};
use serde::{Deserialize, Serialize};

/// What one line of a vendor's output means to the run.
pub enum Notice {
    /// The model said this.
    Message(String),
    /// The model called one of the CLI's own tools, or a package server's.
    Tool {
        /// As the CLI gives it.
        name: String,
        /// What it does.
        kind: ToolKind,
        /// The command, the query, the URL, the path, or else the arguments.
        subject: String,
    },
    /// The CLI's count of one answer so far. A later notice for the same answer includes it.
    Answer {
        /// The vendor's id of the answer.
        id: String,
        /// The model that gave it.
        model: String,
        /// What it has used.
        tokens: Tokens,
    },
    /// The CLI's count of the whole session.
    Session {
        /// Of every model together.
        tokens: Tokens,
        /// Its own estimate, if it makes one.
        cost_usd: Option<f64>,
    },
    /// Why the CLI is about to fail. The run goes on until it exits.
    Trouble(Error),
    /// The run cannot be what the package declared, and is ended.
    Fatal(Error),
}

/// What a tool does, whichever CLI it belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ToolKind {
    /// Runs a shell command.
    Shell,
    /// Searches the web.
    Search,
    /// Fetches a page.
    Fetch,
    /// Writes a file in the run's own account.
    Write,
    /// Anything else.
    #[default]
    #[serde(other)]
    Other,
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

/// The items of a member of an event, of which there are none if it is not a list.
pub(crate) fn items(list: &serde_json::Value) -> impl Iterator<Item = &serde_json::Value> {
    list.as_array().into_iter().flatten()
}
