//! AMP/1 wire types, schemas, lint and conformance rules, with no I/O.

#![forbid(unsafe_code)]

mod asset;
pub mod canonical;
mod capability;
pub mod conformance;
pub mod engines;
pub mod expand;
mod grants;
mod id;
pub mod invocation;
pub mod json;
pub mod lint;
pub mod manifest;
pub mod mcp;
mod money;
mod past_decisions;
pub mod path;
pub mod proposal;
pub mod schedule;
pub mod schema;
pub mod text;
pub mod time;
mod tokens;
mod word;

pub use asset::{Asset, AssetClass};
pub use capability::{ALWAYS_GRANTED, Capability, CapabilityKind};
pub use grants::{Grants, Scope};
pub use id::{BadId, InstanceId, RunId, RuntimeName, new_id};
pub use manifest::{Manifest, Task, manifest_schema};
pub use money::Money;
pub use proposal::{Action, EventKind, Proposal, Target, Trigger, proposal_schema};
pub use schema::Issue;
pub use tokens::Tokens;

/// What an invocation and an envelope give as their `protocol`.
pub const PROTOCOL: &str = "AMP/1";

/// The gateway's MCP server name, which no package may take.
pub const GATEWAY_NAME: &str = "aumos";

/// Whether `text` is a whole git commit id, as manifests and catalogues must give it.
pub fn is_commit(text: &str) -> bool {
    text.len() == 40 && text.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f'))
}
