//! Whether a run may connect to a host, answered by the rules that its broker would have.

use aumos_broker::{Allowed, Refusal, Rules};
use aumos_fund::Instance;
use aumos_home::controls::Controls;
use aumos_home::{Code, Error, Home, Result, policy};
use aumos_plan::{Host, NetworkMode, Profile};
use aumos_run::network;
use serde::Serialize;

/// How much of the network one of a run's processes would reach.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Reach {
    /// The instance's mode, after the policy has had its say.
    pub mode: NetworkMode,
    /// What is allowed by name, and by what.
    pub allowed: Vec<Allowed>,
    #[serde(skip)]
    rules: Rules,
}

/// Whether a process may connect to one host and port.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Connection {
    /// A name or an address.
    pub host: String,
    /// The TCP port.
    pub port: u16,
    /// Whether the connection would be made.
    pub allowed: bool,
    /// What allows it, or what stands in the way.
    pub why: String,
    /// The command that would allow it, where one would.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
}

impl Reach {
    /// `None` for a recipe, which has no network.
    pub fn of(home: &Home, instance: &Instance, profile: Profile) -> Result<Option<Self>> {
        if profile == Profile::Recipe {
            return Ok(None);
        }
        let rules = network::rules(&policy::load(home, profile)?, &Controls::of(&home.open_fund()?, instance)?);
        Ok(Some(Self { mode: rules.mode(), allowed: rules.allowed().into(), rules }))
    }
}

/// Answers for `asked`, which is `HOST:PORT`. The name is looked up if a run's would be, and nothing is connected to.
pub fn explain(home: &Home, instance: &Instance, profile: Profile, asked: &str) -> Result<Connection> {
    let bad = |why: String| Error::new(Code::BadUsage, format!("--connect takes HOST:PORT, and {why}"));
    let (host, port) = Host::with_port(asked.trim()).map_err(bad)?;
    let port = port.ok_or_else(|| bad(format!("{host} has no port; try {host}:443")))?;
    let outbound = home.site().outbound();
    outbound.vpn_ranges().map_err(|error| Error::new(Code::NetworkSettings, error))?;

    let explained = Reach::of(home, instance, profile)?.map(|reach| reach.rules.explain(outbound, host.clone(), port));
    let (allowed, why, remedy) = match explained {
        None => (false, "a recipe has no network".into(), None),
        Some(Err(_)) if profile == Profile::Agent && network::is_vendors(instance, &host, port) => {
            (true, format!("it is where {} asks its model", instance.runtime), None)
        }
        Some(Ok(why)) => (true, why, None),
        Some(Err(reason)) => {
            (false, reason.to_string(), network::remedy(&instance.name, &Refusal::new(&host, port, reason)))
        }
    };
    Ok(Connection { host: host.to_string(), port, allowed, why, remedy })
}
