//! What a run says is amiss without failing for it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Something that the operator should know of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Warning {
    /// What kind it is. Later releases may add kinds.
    #[schemars(with = "String")]
    pub code: WarningCode,
    /// The cause, and the command that mends it.
    pub message: String,
}

/// The kinds of warning. Each is published as its name in lower case with hyphens, and is never renamed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum WarningCode {
    /// The result is an earlier run's, whose invocation had the same id and other content.
    InvocationDiffers,
    /// The run could reach this machine and its local network, and no host was recorded.
    NetworkOpen,
    /// The file of the run's hosts does not have the digest that the journal recorded.
    ActivityAltered,
    /// The run could read the vendor's token, so neither it nor the budget was protected.
    TokenInside,
    /// A tool that the package requires is not served.
    ToolNotServed,
    /// An asset review has no subject.
    NoSubject,
    /// An event review has no event.
    NoEvent,
    /// A later release recorded a kind that this one does not have.
    #[serde(other)]
    Unknown,
}

impl Warning {
    /// A warning of this kind.
    pub fn new(code: WarningCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}
