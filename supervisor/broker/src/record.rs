//! What a run reached, was refused and executed. It is bounded, whatever the run does.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aumos_plan::Host;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// No host is reached without being on record, so past this many a new one is refused.
const MOST_HOSTS: usize = 2048;
/// For each reason, so that a flood of one kind cannot hide another.
const MOST_REFUSALS: usize = 256;
const MOST_PROGRAMS: usize = 512;
const LONGEST_PROGRAM: usize = 512;
/// The ports to which C libraries connect a UDP socket in order to sort addresses.
const ROUTE_PROBES: [u16; 3] = [0, 9, 65535];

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
    /// It is UDP, and not a DNS query.
    Udp,
    /// The name has no address.
    NoSuchHost,
    /// Only the site's proxy could resolve the name, and the port is not the web's.
    Unchecked,
    /// The site's proxy is of a kind that cannot be used.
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
            Self::Udp => "a run has no UDP, other than for DNS",
            Self::NoSuchHost => "the name has no address",
            Self::Unchecked => "only the site's proxy can resolve it, so it gets ports 80 and 443 alone",
            Self::SiteProxy => "the site's proxy must be an http:// or https:// one; check HTTPS_PROXY and ALL_PROXY",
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
            Reason::NotListed | Reason::LocalAddress | Reason::Unchecked if *port != 0 => {
                Some(format!("{host}:{port}"))
            }
            _ => None,
        }
    }
}

/// The counts of one host and port, which its connections add to as they go.
#[derive(Default)]
pub(crate) struct Counts {
    connections: AtomicU64,
    pub sent: AtomicU64,
    pub received: AtomicU64,
    unchecked: bool,
}

pub(crate) struct Record {
    kept: Mutex<Kept>,
    observer: Box<dyn Fn(Observation) + Send + Sync>,
}

#[derive(Default)]
struct Kept {
    hosts: BTreeMap<(Host, u16), Arc<Counts>>,
    /// Each name that was asked for, and whether a query went out for it. The table of names bounds it.
    names: BTreeMap<Host, bool>,
    refused: Refusals,
    /// Attempts that honest programs make too. They are dropped at the end if their port turns out to be in use.
    doubtful: Refusals,
    ports_in_use: BTreeSet<u16>,
    programs: Vec<String>,
    omitted: u64,
}

#[derive(Default)]
struct Refusals(BTreeMap<Reason, BTreeMap<(Host, u16), u64>>);

impl Refusals {
    /// Returns how many such attempts there have now been, or nothing if there is no room for another kind.
    fn add(&mut self, host: &Host, port: u16, reason: Reason, attempts: u64) -> Option<u64> {
        let (same_reason, key) = (self.0.entry(reason).or_default(), (host.clone(), port));
        if same_reason.len() == MOST_REFUSALS && !same_reason.contains_key(&key) {
            return None;
        }
        let count = same_reason.entry(key).or_default();
        *count += attempts;
        Some(*count)
    }

    fn iter(&self) -> impl Iterator<Item = (&Host, u16, Reason, u64)> {
        self.0.iter().flat_map(|(reason, all)| all.iter().map(|((host, port), count)| (host, *port, *reason, *count)))
    }
}

impl Record {
    pub fn new(observer: Box<dyn Fn(Observation) + Send + Sync>) -> Self {
        Self { kept: Mutex::default(), observer }
    }

    pub fn has_room_for(&self, host: &Host, port: u16) -> bool {
        self.kept().has_room_for(host, port)
    }

    /// Counts a connection. `None` if there is no room for another host.
    pub fn connect(&self, host: &Host, port: u16, unchecked: bool) -> Option<Arc<Counts>> {
        let mut kept = self.kept();
        if !kept.has_room_for(host, port) {
            return None;
        }
        kept.ports_in_use.insert(port);
        let new = || Arc::new(Counts { unchecked, ..Counts::default() });
        let counts = kept.hosts.entry((host.clone(), port)).or_insert_with(new).clone();
        drop(kept);

        if counts.connections.fetch_add(1, Ordering::Relaxed) == 0 {
            (self.observer)(Observation::Contacted { host: host.to_string(), port });
        }
        Some(counts)
    }

    pub fn refuse(&self, host: &Host, port: u16, reason: Reason) {
        self.refuse_often(host, port, reason, 1);
    }

    fn refuse_often(&self, host: &Host, port: u16, reason: Reason, attempts: u64) {
        let total = self.kept().refused.add(host, port, reason, attempts);
        match total {
            Some(total) if total == attempts => (self.observer)(Observation::Refused(Refusal::new(host, port, reason))),
            Some(_) => {}
            None => self.kept().omitted += attempts,
        }
    }

    /// For a refusal that may be only a program waiting for a server of its own, or sorting addresses.
    pub fn refuse_doubtfully(&self, host: &Host, port: u16, reason: Reason) {
        if self.kept().doubtful.add(host, port, reason, 1).is_none() {
            self.refuse(host, port, reason);
        }
    }

    pub fn note_own_port(&self, port: u16) {
        self.kept().ports_in_use.insert(port);
    }

    pub fn note_name(&self, host: &Host, was_looked_up: bool) {
        *self.kept().names.entry(host.clone()).or_default() |= was_looked_up;
    }

    pub fn note_program(&self, path: &str) {
        let (mut kept, path) = (self.kept(), format!("{path:.LONGEST_PROGRAM$}"));
        match kept.programs.contains(&path) {
            true => {}
            false if kept.programs.len() < MOST_PROGRAMS => kept.programs.push(path),
            false => kept.omitted += 1,
        }
    }

    /// Settles what was in doubt, and returns it all.
    pub fn close(&self) -> Log {
        let (doubtful, names, ports_in_use, mut seen) = {
            let mut kept = self.kept();
            let refused = kept.refused.iter().map(|(host, ..)| host);
            let seen: BTreeSet<Host> = kept.hosts.keys().map(|(host, _)| host).chain(refused).cloned().collect();
            (std::mem::take(&mut kept.doubtful), std::mem::take(&mut kept.names), kept.ports_in_use.clone(), seen)
        };

        let tried_by_tcp: BTreeSet<u16> =
            self.kept().refused.iter().chain(doubtful.iter()).filter(|it| it.2 != Reason::Udp).map(|it| it.1).collect();
        for (host, port, reason, attempts) in doubtful.iter() {
            let was_sorting = reason == Reason::Udp && (ROUTE_PROBES.contains(&port) || tried_by_tcp.contains(&port));
            if !was_sorting && !ports_in_use.contains(&port) {
                self.refuse_often(host, port, reason, attempts);
                seen.insert(host.clone());
            }
        }

        // A query alone can carry data out, so a name is on record even if nothing followed it.
        for (host, was_looked_up) in names.into_iter().filter(|(host, _)| !seen.contains(host)) {
            if was_looked_up {
                self.kept().hosts.insert((host, 0), Arc::default());
            } else {
                self.refuse(&host, 0, Reason::NotListed);
            }
        }
        self.kept().log()
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Kept {
    fn has_room_for(&self, host: &Host, port: u16) -> bool {
        self.hosts.len() < MOST_HOSTS || self.hosts.contains_key(&(host.clone(), port))
    }

    fn log(&self) -> Log {
        let contact = |((host, port), counts): (&(Host, u16), &Arc<Counts>)| Contact {
            host: host.to_string(),
            port: *port,
            connections: counts.connections.load(Ordering::Relaxed),
            sent: counts.sent.load(Ordering::Relaxed),
            received: counts.received.load(Ordering::Relaxed),
            unchecked: counts.unchecked,
        };
        let refusal = |(host, port, reason, attempts)| Refusal { attempts, ..Refusal::new(host, port, reason) };
        Log {
            hosts: self.hosts.iter().map(contact).collect(),
            refused: self.refused.iter().map(refusal).collect(),
            programs: self.programs.clone(),
            omitted: self.omitted,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_is_bounded_and_hides_no_attempt_of_another_kind() {
        let record = Record::new(Box::new(|_| {}));
        let name = |number: usize| Host::Name(format!("{number}.example"));
        for number in 0..5000 {
            assert_eq!(record.connect(&name(number), 443, false).is_some(), number < MOST_HOSTS);
            record.refuse(&name(number), 22, Reason::NotListed);
            record.note_program(&format!("/{number}"));
        }
        record.refuse(&"127.0.0.1".parse().unwrap(), 5000, Reason::LocalAddress);

        let log = record.close();
        assert_eq!((log.hosts.len(), log.refused.len(), log.programs.len()), (2048, 257, 512));
        assert_eq!(log.omitted, 10_000 - 256 - 512);
        assert!(log.refused[0].is_local());
    }
}
