//! Keeps what a run reached, was refused and executed. It is bounded, whatever the run does.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aumos_plan::Host;

use crate::log::{Contact, Log, Observation, Reason, Refusal};

/// No host is reached without being on record, so past this many a new one is refused.
const MOST_HOSTS: usize = 2048;
/// For each reason, so that a flood of one kind cannot hide another.
const MOST_REFUSALS: usize = 256;
const MOST_PROGRAMS: usize = 512;
const LONGEST_PROGRAM: usize = 512;
/// The ports to which C libraries connect a UDP socket in order to sort addresses.
const ROUTE_PROBES: [u16; 3] = [0, 9, 65535];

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
    /// The run's own ports, and the local ones that it was allowed.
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
        if !host.looks_public() {
            kept.ports_in_use.insert(port);
        }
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
        let attempts = self.kept().take_real_attempts();
        for (host, port, reason, count) in attempts {
            self.refuse_often(&host, port, reason, count);
        }

        // A query alone can carry data out, so a name is on record even if nothing followed it.
        let names = self.kept().take_unused_names();
        for (host, was_looked_up) in names {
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

    /// The doubtful attempts that have no honest explanation.
    fn take_real_attempts(&mut self) -> Vec<(Host, u16, Reason, u64)> {
        let doubtful = std::mem::take(&mut self.doubtful);
        let refused_tcp = self.refused.iter().chain(doubtful.iter()).filter(|(_, _, reason, _)| *reason != Reason::Udp);
        let tcp_ports = refused_tcp.map(|(_, port, ..)| port).chain(self.hosts.keys().map(|(_, port)| *port));
        let sorting_ports: BTreeSet<u16> = tcp_ports.chain(ROUTE_PROBES).collect();

        let is_honest = |port: &u16, reason: &Reason| {
            self.ports_in_use.contains(port) || *reason == Reason::Udp && sorting_ports.contains(port)
        };
        let real = doubtful.iter().filter(|(_, port, reason, _)| !is_honest(port, reason));
        real.map(|(host, port, reason, count)| (host.clone(), port, reason, count)).collect()
    }

    /// The names that were asked for, and that no connection or refusal followed.
    fn take_unused_names(&mut self) -> BTreeMap<Host, bool> {
        let mut names = std::mem::take(&mut self.names);
        for host in self.hosts.keys().map(|(host, _)| host).chain(self.refused.iter().map(|(host, ..)| host)) {
            names.remove(host);
        }
        names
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
