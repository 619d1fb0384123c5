//! One confinement's share of the broker: its rules and its names, and what is done with a connection that they allow.

use std::io::{self, PipeReader};
use std::net::{SocketAddr, TcpStream};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aumos_plan::{Host, NetworkMode};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::hello::Hello;
use crate::log::Reason;
use crate::machine::Machine;
use crate::names::Names;
use crate::record::{Counts, Record};
use crate::relay::Relay;
use crate::rules::{Destination, Rules, Way};
use crate::slots::Slots;

/// What all the confinements of a run share.
pub(crate) struct Shared {
    pub machine: Machine,
    pub record: Record,
    pub connections: Arc<Slots>,
    pub resolvers: Arc<Slots>,
    pub pipes: Arc<Slots>,
    /// Becomes readable when the run is over.
    pub stop: PipeReader,
}

pub(crate) struct Session {
    pub shared: Arc<Shared>,
    pub rules: Rules,
    names: Mutex<Names>,
}

/// A connection that is allowed and on record, and whose far end has answered.
pub(crate) struct Dialled {
    stream: TcpStream,
    counts: Arc<Counts>,
    host: Host,
    port: u16,
    checks_hello: bool,
}

impl Shared {
    /// Waits for input on `socket`. Says no if the run ends first, or the time does.
    pub fn await_input(&self, socket: BorrowedFd, timeout: PollTimeout) -> bool {
        let mut polled = [socket, self.stop.as_fd()].map(|descriptor| PollFd::new(descriptor, PollFlags::POLLIN));
        while poll(&mut polled, timeout) == Err(Errno::EINTR) {}
        polled.map(|polled| polled.any()) == [Some(true), Some(false)]
    }
}

impl Session {
    pub fn new(shared: Arc<Shared>, rules: Rules) -> Arc<Self> {
        Arc::new(Self { shared, rules, names: Mutex::default() })
    }

    pub fn names(&self) -> MutexGuard<'_, Names> {
        self.names.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Finds the addresses of `name`, and puts it on record. `None` once the run has used up its names.
    pub fn look_up(&self, name: Host) -> Option<Destination> {
        if self.names().address_for(&name).is_none() {
            self.shared.record.refuse(&name, 0, Reason::TooMany);
            return None;
        }
        // Resolvers try each name under the site's search domains too, which are seldom public ones.
        if name.looks_public() && !self.rules.is_routed(&name) {
            self.shared.record.note_name(&name, self.rules.may_look_up(&name));
        }

        let recent = self.names().recent(&name);
        Some(recent.unwrap_or_else(|| {
            let found = self.rules.find(name);
            self.names().update(&found);
            found
        }))
    }

    /// Records the connection, and makes its far end.
    pub fn dial(&self, to: &Destination, port: u16, way: Way) -> io::Result<Dialled> {
        let Shared { machine, record, .. } = &*self.shared;
        let is_routed = matches!(way, Way::Routed(_));
        let Some(counts) = record.connect(&to.host, port, !is_routed && to.addresses.is_empty()) else {
            record.refuse(&to.host, port, Reason::TooMany);
            return Err(io::Error::other(Reason::TooMany.to_string()));
        };

        let stream = match way {
            Way::Direct => aumos_net::connect_any(to.addresses.iter().map(|address| SocketAddr::new(*address, port)))?,
            Way::ThroughSiteProxy => {
                // The run sees only a reset, so without this a wrong password would leave the operator no clue.
                let tunnel = machine.outbound.connect(&to.host.to_string(), port);
                tunnel.inspect_err(|_| record.refuse(&to.host, port, Reason::SiteProxy))?
            }
            Way::Routed(route) => {
                // Relayed like any other, so that its bytes are counted.
                let (ours, theirs) = aumos_net::loopback_pair()?;
                std::thread::Builder::new().spawn(move || (route.take)(theirs))?;
                ours
            }
        };
        let checks_hello = self.rules.mode() == NetworkMode::Listed && !is_routed && matches!(to.host, Host::Name(_));
        Ok(Dialled { stream, counts, host: to.host.clone(), port, checks_hello })
    }

    /// Passes bytes until the connection ends. `first_bytes` were read from `run` already.
    pub fn relay(&self, run: &TcpStream, dialled: &Dialled, first_bytes: &[u8]) {
        let check = |hello: &Hello| self.passes(hello, dialled);
        Relay {
            run,
            host: &dialled.stream,
            counts: &dialled.counts,
            first_bytes,
            check: (dialled.checks_hello && first_bytes.is_empty()).then_some(&check),
            pipes: &self.shared.pipes,
            stop: self.shared.stop.as_fd(),
        }
        .run();
    }

    /// A listed host may share its address with any number that are not.
    fn passes(&self, hello: &Hello, dialled: &Dialled) -> bool {
        let named = match hello {
            Hello::Nameless => return true,
            Hello::Names(name) => name.parse().ok(),
            Hello::Incomplete | Hello::Malformed => None,
        };
        let is_listed = named.as_ref().is_some_and(|name| self.rules.entries_for(name, dialled.port).next().is_some());
        if !is_listed {
            self.shared.record.refuse(named.as_ref().unwrap_or(&dialled.host), dialled.port, Reason::TlsName);
        }
        is_listed
    }
}
