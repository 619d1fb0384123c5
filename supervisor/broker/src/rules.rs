//! Where one confinement may connect. [`Rules::judge`] is the one function that decides it.

use std::collections::BTreeSet;
use std::net::{IpAddr, TcpStream};
use std::sync::Arc;

use aumos_net::Outbound;
use aumos_plan::{Allow, Host, NetworkMode, Policy};
use serde::{Deserialize, Serialize};

use crate::log::Reason;
use crate::machine::{self, Machine};

/// A name that only the site's proxy can resolve might be a local one, so it gets the web's ports alone.
const WEB_PORTS: [u16; 2] = [80, 443];

/// Where one confinement may connect.
#[derive(Clone)]
pub struct Rules {
    mode: NetworkMode,
    allowed: Vec<Allowed>,
    /// The policy's `[tcp]` table.
    ports: Option<BTreeSet<u16>>,
    routes: Vec<Route>,
    model_gateway: Option<(Host, u16)>,
}

/// An entry of the allow-list, with where it came from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Allowed {
    /// The host, and perhaps its port.
    pub host: Allow,
    /// What allowed it, as in `--allow` or `--pass-env FEED_URL`.
    pub by: String,
}

/// A host that the supervisor serves itself. Its name is never looked up, and it is reached in every mode.
#[derive(Clone)]
pub struct Route {
    host: String,
    port: u16,
    pub(crate) take: Arc<dyn Fn(TcpStream) + Send + Sync>,
}

/// A host, and the addresses that were found for it.
#[derive(Clone, Debug)]
pub(crate) struct Destination {
    pub host: Host,
    /// Empty for a name that was not found, or that the rules keep from being looked up.
    pub addresses: Vec<IpAddr>,
}

/// How a connection that is allowed gets there.
#[derive(Clone)]
pub(crate) enum Way {
    Routed(Route),
    /// To the destination's addresses, which are the ones that were judged.
    Direct,
    ThroughSiteProxy,
}

impl Route {
    /// Each connection to `host` and `port` is given to `take`, unread and in a thread of its own.
    pub fn new(host: impl Into<String>, port: u16, take: Arc<dyn Fn(TcpStream) + Send + Sync>) -> Self {
        Self { host: host.into().to_ascii_lowercase(), port, take }
    }

    fn names(&self, host: &Host) -> bool {
        matches!(host, Host::Name(name) if *name == self.host)
    }
}

impl Rules {
    /// The rules that `policy` gives to an instance which is set to `mode`.
    pub fn new(policy: &Policy, mode: NetworkMode) -> Self {
        let ports = policy.tcp.as_ref().map(|tcp| tcp.connect.clone());
        let mode = policy.network_mode(mode);
        let mut rules = Self { mode, allowed: Vec::new(), ports, routes: Vec::new(), model_gateway: None };
        policy.allowed_hosts().for_each(|host| rules.allow(host.clone(), "the policy"));
        rules
    }

    /// Adds to the allow-list. `by` says what allowed it.
    pub fn allow(&mut self, host: Allow, by: impl Into<String>) {
        self.allowed.push(Allowed { host, by: by.into() });
    }

    /// Adds a host that the supervisor serves itself.
    pub fn route(&mut self, route: Route) {
        self.routes.push(route);
    }

    /// Refuses the vendor proxy's upstream though it is public, unless an entry has its port.
    pub fn withhold_gateway(&mut self, host: Host, port: u16) {
        self.model_gateway = Some((host, port));
    }

    /// The mode, after the policy has had its say.
    pub fn mode(&self) -> NetworkMode {
        self.mode
    }

    /// The allow-list.
    pub fn allowed(&self) -> &[Allowed] {
        &self.allowed
    }

    /// Says why a run could connect to `host`, or why not. It looks the name up if a run's broker would, and connects
    /// to nothing.
    pub fn explain(&self, outbound: &Outbound, host: Host, port: u16) -> Result<String, Reason> {
        if self.mode == NetworkMode::Open {
            let is_open = self.ports.as_ref().is_none_or(|ports| ports.contains(&port));
            return if is_open { Ok("its network is open".into()) } else { Err(Reason::PortClosed) };
        }

        let machine = Machine::new(outbound.clone());
        let mut candidates = match host {
            Host::Address(address) => Destination::all_at(address, &machine),
            name => vec![self.find(name)],
        };
        // A name in the hosts file reaches the broker as its address.
        let in_hosts_file = machine.addresses_of_alias(&candidates[0].host).collect::<Vec<_>>();
        candidates.extend(in_hosts_file.into_iter().map(Destination::at));

        let (destination, way) = self.first_allowed(&candidates, port, &machine).map_err(|(_, reason)| reason)?;
        let hosts = destination.addresses.iter().map(|address| Host::at(*address)).chain([destination.host.clone()]);
        let entry = hosts.filter_map(|host| self.entries_for(&host, port).next()).next_back();
        Ok(match (way, entry) {
            (Way::Routed(_), _) => "the supervisor serves it".into(),
            (_, Some(Allowed { host, by })) => format!("{host} is allowed by {by}"),
            (_, None) if destination.addresses.is_empty() => "only the site's proxy can resolve it".into(),
            (_, None) => "it is on the public internet".into(),
        })
    }

    /// Whether the rules name `host`, on whatever port.
    pub(crate) fn names(&self, host: &Host) -> bool {
        self.is_routed(host) || self.allowed.iter().any(|allowed| allowed.host.names(host))
    }

    pub(crate) fn is_routed(&self, host: &Host) -> bool {
        self.routes.iter().any(|route| route.names(host))
    }

    /// A query would itself carry data out, so an allow-list is checked before any is sent.
    pub(crate) fn may_look_up(&self, host: &Host) -> bool {
        !self.is_routed(host) && (self.mode != NetworkMode::Listed || self.names(host))
    }

    /// Finds the addresses of `host`, if the rules let it be looked up.
    pub(crate) fn find(&self, host: Host) -> Destination {
        let addresses = match &host {
            Host::Address(address) => vec![*address],
            Host::Name(name) if self.may_look_up(&host) => machine::resolve(name),
            _ => Vec::new(),
        };
        Destination { host, addresses }
    }

    pub(crate) fn entries_for<'a>(&'a self, host: &Host, port: u16) -> impl Iterator<Item = &'a Allowed> {
        self.allowed.iter().filter(move |allowed| allowed.host.admits(host, port))
    }

    /// Only an entry with a port opens a local address.
    fn opens(&self, host: &Host, port: u16) -> bool {
        self.entries_for(host, port).any(|allowed| allowed.host.port().is_some())
    }

    /// Other names may share the gateway's addresses, so only its own name and number count.
    fn is_withheld(&self, host: &Host, port: u16, machine: &Machine) -> bool {
        let Some((gateway, gateways_port)) = &self.model_gateway else { return false };
        let mut spellings = machine.addresses_of_alias(gateway).map(Host::at).chain([gateway.clone()]);
        port == *gateways_port && spellings.any(|spelling| spelling == *host) && !self.opens(host, port)
    }

    pub(crate) fn judge(&self, to: &Destination, port: u16, machine: &Machine) -> Result<Way, Reason> {
        let Destination { host, addresses } = to;
        if let Some(route) = self.routes.iter().find(|route| route.names(host) && route.port == port) {
            return Ok(Way::Routed(route.clone()));
        }

        // One local answer among public ones is enough to refuse a name.
        let local: Vec<IpAddr> = addresses.iter().copied().filter(|address| machine.is_local(host, *address)).collect();
        if !self.opens(host, port) && local.iter().any(|address| !self.opens(&Host::at(*address), port)) {
            return Err(Reason::LocalAddress);
        }
        if self.is_withheld(host, port, machine) {
            return Err(Reason::ModelGateway);
        }
        if self.mode == NetworkMode::Listed && self.entries_for(host, port).next().is_none() {
            return Err(Reason::NotListed);
        }

        let proxy = if local.is_empty() { machine.outbound.proxy_for_port(&host.to_string(), port) } else { Ok(None) };
        let proxy_port = proxy.map_err(|_| Reason::SiteProxy)?.map(|proxy| proxy.port());
        // A `[tcp]` table that lists the proxy's port has always let everything through that proxy.
        let is_listed =
            |ports: &BTreeSet<u16>| ports.contains(&port) || proxy_port.is_some_and(|at| ports.contains(&at));
        if !self.ports.as_ref().is_none_or(is_listed) {
            return Err(Reason::PortClosed);
        }

        match (proxy_port, addresses.is_empty()) {
            (None, false) => Ok(Way::Direct),
            (None, true) => Err(Reason::NoSuchHost),
            (Some(_), false) => Ok(Way::ThroughSiteProxy),
            (Some(_), true) if self.opens(host, port) => Ok(Way::ThroughSiteProxy),
            (Some(_), true) if host.looks_public() && WEB_PORTS.contains(&port) => Ok(Way::ThroughSiteProxy),
            (Some(_), true) => Err(Reason::Unchecked),
        }
    }

    /// The first of `candidates` that is allowed, a routed one before any other. If none is, the first and its reason.
    pub(crate) fn first_allowed<'a>(
        &self,
        candidates: &'a [Destination],
        port: u16,
        machine: &Machine,
    ) -> Result<(&'a Destination, Way), (&'a Destination, Reason)> {
        let mut judged: Vec<_> = candidates.iter().map(|to| (to, self.judge(to, port, machine))).collect();
        judged.sort_by_key(|(_, way)| (way.is_err(), !matches!(way, Ok(Way::Routed(_)))));
        match judged.swap_remove(0) {
            (to, Ok(way)) => Ok((to, way)),
            (to, Err(reason)) => Err((to, reason)),
        }
    }
}

impl Destination {
    fn at(address: IpAddr) -> Self {
        Self { host: Host::at(address), addresses: vec![aumos_plan::reached_by(address)] }
    }

    /// What a run may mean by a number: the number, and each name that the hosts file has for it. There is always one.
    /// A public host goes on record by its name, and a local one by its number.
    pub fn all_at(address: IpAddr, machine: &Machine) -> Vec<Self> {
        let number = Self::at(address);
        let address = number.addresses[0];
        let named = |name: &Host| {
            // Its `connect` has succeeded, so the run will not try the name's other addresses itself.
            let others = machine.addresses_of_alias(name).filter(|other| *other != address);
            Self { host: name.clone(), addresses: std::iter::once(address).chain(others).collect() }
        };
        let mut all: Vec<Self> = machine.aliases_of(address).map(named).collect();
        all.insert(if number.host.looks_public() { all.len() } else { 0 }, number);
        all
    }
}
