//! What the broker tells of a run: as it happens, and at the end.

use aumos_plan::Host;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// All that went through a run's broker.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Log {
    /// By host and port.
    pub hosts: Vec<Contact>,
    /// By reason, host and port.
    pub refused: Vec<Refusal>,
    /// The paths that were executed, each once and in order.
    pub programs: Vec<String>,
    /// How many refusals and programs there was no room for.
    pub omitted: u64,
}

/// The connections to one host and port.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Contact {
    /// A name, or an address where the run gave one.
    pub host: String,
    /// 0 for a name that was looked up and never connected to.
    pub port: u16,
    /// How many were allowed, whether or not the host answered.
    pub connections: u64,
    /// Bytes from the run.
    pub sent: u64,
    /// Bytes to the run.
    pub received: u64,
    /// Only the site's proxy could resolve the name, so its address was not checked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unchecked: bool,
}

/// The attempts on one host and port that were refused for one reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Refusal {
    /// A name, or an address where the run gave one.
    pub host: String,
    /// 0 for a name that was asked for and never connected to.
    pub port: u16,
    /// Why it was refused.
    pub reason: Reason,
    /// How often.
    pub attempts: u64,
    /// The command that would allow it, where one would.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
}

/// Why a connection is refused. Later releases may add reasons.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Reason {
    /// It is this machine, or a private or link-local network.
    LocalAddress,
    /// The network is `listed`, and the list lacks it.
    NotListed,
    /// The connection went to a listed host, and its TLS hello named this one, or could not be read.
    TlsName,
    /// The policy's `[tcp]` table lacks the port.
    PortClosed,
    /// It is the gateway to the run's model, which only the vendor proxy reaches.
    ModelGateway,
    /// It is UDP, and not a DNS query.
    Udp,
    /// The name has no address.
    NoSuchHost,
    /// Only the site's proxy could resolve the name, and the port is not the web's.
    Unchecked,
    /// The site's proxy did not make the connection, or is of a kind that cannot be used.
    SiteProxy,
    /// The run has too many connections, names or hosts.
    TooMany,
}

/// What the broker says as it happens, once for each host and port.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Observation {
    /// A connection was allowed.
    Contacted {
        /// A name or an address.
        host: String,
        /// Its port.
        port: u16,
    },
    /// One was refused.
    Refused(Refusal),
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::LocalAddress => "it is on this machine or a local network",
            Self::NotListed => "it is not on the instance's list",
            Self::TlsName => "the TLS hello named no host that is on the instance's list",
            Self::PortClosed => "the policy's [tcp] table does not list the port",
            Self::ModelGateway => "it is the model's gateway, which only the vendor proxy reaches",
            Self::Udp => "a run has no UDP, other than for DNS",
            Self::NoSuchHost => "the name has no address",
            Self::Unchecked => "only the site's proxy can resolve it, so it gets ports 80 and 443 alone",
            Self::SiteProxy => {
                "the site's proxy did not connect it, or is no http:// or https:// one; check HTTPS_PROXY"
            }
            Self::TooMany => "the run has too many connections, names or hosts",
        })
    }
}

impl Refusal {
    /// One attempt, with no remedy.
    pub fn new(host: &Host, port: u16, reason: Reason) -> Self {
        Self { host: host.to_string(), port, reason, attempts: 1, remedy: None }
    }

    /// Whether it was aimed at this machine or a local network.
    pub fn is_local(&self) -> bool {
        let is_private = matches!(self.host.parse(), Ok(host @ Host::Address(_)) if !host.looks_public());
        self.reason == Reason::LocalAddress || is_private
    }

    /// The entry of an allow-list that would let it through, if one would.
    pub fn entry(&self) -> Option<String> {
        let Self { host, port, reason, .. } = self;
        // A public name goes without its port, so that the entry can never open a local address.
        let is_public = host.parse().is_ok_and(|host: Host| host.looks_public());
        match reason {
            Reason::NotListed | Reason::TlsName if is_public => Some(host.clone()),
            Reason::NotListed | Reason::LocalAddress | Reason::ModelGateway | Reason::Unchecked if *port != 0 => {
                Some(format!("{host}:{port}"))
            }
            _ => None,
        }
    }
}
