//! What this machine knows of addresses: its own networks, its hosts file, and its resolver.

use std::net::{IpAddr, ToSocketAddrs};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use aumos_net::Outbound;
use aumos_plan::{Host, is_public, reached_by};
use ipnet::IpNet;
use nix::sys::socket::SockaddrStorage;

/// Interfaces come and go while a run lasts, and listing them takes a while on a machine with many.
const INTERFACES_KEPT_FOR: Duration = Duration::from_secs(1);
/// A hosts file that blocks advertisers gives one address thousands of names.
const MOST_ALIASES: usize = 32;

pub(crate) struct Machine {
    pub outbound: Outbound,
    /// `None` if they could not be listed.
    interfaces: Mutex<Option<(Instant, Vec<IpNet>)>>,
    hosts_file: OnceLock<Vec<(IpAddr, Host)>>,
    search_domains: OnceLock<Vec<Host>>,
}

impl Machine {
    pub fn new(outbound: Outbound) -> Self {
        Self { outbound, interfaces: Mutex::default(), hosts_file: OnceLock::new(), search_domains: OnceLock::new() }
    }

    /// Whether `address`, which `host` has, is not on the public internet. The prefixes of this machine's interfaces
    /// are not, since an IPv6 LAN has global addresses.
    pub fn is_local(&self, host: &Host, address: IpAddr) -> bool {
        let mut interfaces = self.interfaces.lock().unwrap_or_else(PoisonError::into_inner);
        if interfaces.as_ref().is_none_or(|(listed, _)| listed.elapsed() > INTERFACES_KEPT_FOR) {
            *interfaces = list_interfaces().map(|networks| (Instant::now(), networks));
        }
        let Some((_, networks)) = &*interfaces else { return true };

        let vpn = self.outbound.vpn_ranges().unwrap_or_default();
        if matches!(host, Host::Name(_)) && vpn.iter().any(|range| range.contains(&address)) {
            return address.is_loopback() || networks.iter().any(|network| network.addr() == address);
        }
        !is_public(address) || networks.iter().any(|network| network.contains(&address))
    }

    /// The names that the hosts file gives to `address`. A run reads that file itself, so they arrive as numbers.
    pub fn aliases_of(&self, address: IpAddr) -> impl Iterator<Item = &Host> {
        self.hosts_file().iter().filter(move |(known, _)| *known == address).map(|(_, name)| name).take(MOST_ALIASES)
    }

    /// The addresses that the hosts file gives to `name`.
    pub fn addresses_of_alias(&self, name: &Host) -> impl Iterator<Item = IpAddr> {
        self.hosts_file().iter().filter(move |(_, known)| known == name).map(|(address, _)| *address)
    }

    /// Whether `name` is another one with a domain added, as `resolv.conf` tells resolvers to do.
    pub fn ends_in_search_domain(&self, name: &Host) -> bool {
        let domains = self.search_domains.get_or_init(|| {
            let file = std::fs::read_to_string("/etc/resolv.conf").unwrap_or_default();
            let lists = file.lines().filter_map(|line| line.strip_prefix("search").or(line.strip_prefix("domain")));
            lists.flat_map(str::split_whitespace).filter_map(|domain| domain.parse().ok()).collect()
        });
        let name = name.to_string();
        domains.iter().any(|domain| name.ends_with(&format!(".{domain}")))
    }

    fn hosts_file(&self) -> &[(IpAddr, Host)] {
        self.hosts_file.get_or_init(|| {
            let file = std::fs::read("/etc/hosts").unwrap_or_default();
            // Programs take `localhost` for both of these, whatever the file says.
            let text = format!("127.0.0.1 localhost\n::1 localhost\n{}", String::from_utf8_lossy(&file));
            let mut entries: Vec<_> = text.lines().filter_map(hosts_line).flatten().collect();
            let mut seen = std::collections::BTreeSet::new();
            entries.retain(|entry| seen.insert(entry.clone()));
            entries
        })
    }
}

/// Asks the system's resolver. A name that it cannot find has no address.
pub(crate) fn resolve(name: &str) -> Vec<IpAddr> {
    (name, 0).to_socket_addrs().into_iter().flatten().map(|address| reached_by(address.ip())).collect()
}

fn hosts_line(line: &str) -> Option<impl Iterator<Item = (IpAddr, Host)>> {
    let mut words = line.split('#').next()?.split_whitespace();
    let address = words.next()?.parse::<IpAddr>().ok()?.to_canonical();
    Some(words.filter_map(move |name| Some((address, name.parse().ok()?))))
}

fn list_interfaces() -> Option<Vec<IpNet>> {
    let ip = |address: SockaddrStorage| match address.as_sockaddr_in() {
        Some(address) => Some(IpAddr::from(address.ip())),
        None => Some(address.as_sockaddr_in6()?.ip().into()),
    };
    let network = |interface: nix::ifaddrs::InterfaceAddress| {
        let address = ip(interface.address?)?;
        let masked = interface.netmask.and_then(ip).and_then(|mask| IpNet::with_netmask(address, mask).ok());
        Some(masked.unwrap_or(address.into()))
    };
    Some(nix::ifaddrs::getifaddrs().ok()?.filter_map(network).collect())
}
