//! Serves a confinement whose keeper makes its sockets.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::os::fd::AsFd;
use std::os::unix::net::UnixDatagram;
use std::sync::Arc;
use std::time::Duration;

use aumos_plan::Host;
use aumos_sandbox::{KeeperLine, Traffic, Verdict};
use nix::poll::PollTimeout;

use crate::dns::{self, Found};
use crate::hello::{self, Hello};
use crate::log::Reason;
use crate::relay;
use crate::rules::Destination;
use crate::session::Session;

const DNS_PORT: u16 = 53;
const HTTPS_PORT: u16 = 443;
const DNS_PATIENCE: Duration = Duration::from_secs(10);
const HELLO_MILLISECONDS: u16 = 2000;

impl Session {
    /// Returns when the line is closed. The run waits for each verdict, so nothing here waits for the network.
    pub(crate) fn serve_keeper(self: &Arc<Self>, line: &KeeperLine) {
        let record = &self.shared.record;
        while let Some(traffic) = line.receive() {
            let session = self.clone();
            match traffic {
                Traffic::Asked { to, unattended } => line.answer(self.verdict(to, unattended)),
                Traffic::Connected { to, stream } if to.port() == DNS_PORT => {
                    self.shared.resolvers.spawn(move || _ = session.answer_stream(&stream));
                }
                Traffic::Connected { to, stream } => {
                    let had_room = self.shared.connections.spawn(move || session.connect(to, &stream));
                    if !had_room {
                        record.refuse(&self.candidates(to)[0].host, to.port(), Reason::TooMany);
                    }
                }
                Traffic::Resolver(socket) => {
                    _ = self.shared.resolvers.spawn(move || _ = session.answer_datagrams(&socket))
                }
                Traffic::Datagram { to, sent: true } => {
                    record.refuse(&self.candidates(to)[0].host, to.port(), Reason::Udp)
                }
                Traffic::Datagram { to, .. } => {
                    record.refuse_doubtfully(&self.candidates(to)[0].host, to.port(), Reason::Udp);
                }
                Traffic::Bound(port) => record.note_own_port(port),
                Traffic::Executed(path) => record.note_program(&path),
                _ => {}
            }
        }
    }

    /// What the run may mean by `address`. There is always one.
    fn candidates(&self, address: SocketAddr) -> Vec<Destination> {
        let named = self.names().behind(address.ip()).cloned();
        named.map_or_else(|| Destination::all_at(address.ip(), &self.shared.machine), |named| vec![named])
    }

    fn verdict(&self, to: SocketAddr, unattended: bool) -> Verdict {
        // Every name server is this resolver.
        if to.port() == DNS_PORT {
            return Verdict::Granted;
        }
        let (shared, port, candidates) = (&self.shared, to.port(), self.candidates(to));
        match self.rules.first_allowed(&candidates, port, &shared.machine) {
            Ok((to, _)) if shared.connections.has_room() && shared.record.has_room_for(&to.host, port) => {
                Verdict::Granted
            }
            Ok((to, _)) => {
                shared.record.refuse(&to.host, port, Reason::TooMany);
                Verdict::Busy
            }
            Err((to, reason)) if unattended => {
                shared.record.refuse_doubtfully(&to.host, port, reason);
                Verdict::Refused
            }
            Err((to, reason)) => {
                shared.record.refuse(&to.host, port, reason);
                Verdict::Refused
            }
        }
    }

    /// It is judged again, since the name may have other addresses by now.
    fn connect(&self, to: SocketAddr, run: &TcpStream) {
        let (port, mut candidates) = (to.port(), self.candidates(to));
        let names = candidates.iter().filter(|candidate| matches!(candidate.host, Host::Name(_))).count();
        if names > 1
            && port == HTTPS_PORT
            && let Some(name) = self.peek_name(run)
            && candidates.iter().any(|candidate| candidate.host == name)
        {
            candidates.retain(|candidate| candidate.host == name || matches!(candidate.host, Host::Address(_)));
        }

        let dialled = match self.rules.first_allowed(&candidates, port, &self.shared.machine) {
            Ok((to, way)) => self.dial(to, port, way).ok(),
            Err((to, reason)) => {
                self.shared.record.refuse(&to.host, port, reason);
                None
            }
        };
        match dialled.filter(|_| run.set_nodelay(true).is_ok()) {
            Some(dialled) => self.relay(run, &dialled, &[]),
            None => relay::reset(run),
        }
    }

    /// Tells apart the names that the hosts file gives to one address.
    fn peek_name(&self, run: &TcpStream) -> Option<Host> {
        let mut bytes = vec![0; 16 << 10];
        self.shared.await_input(run.as_fd(), HELLO_MILLISECONDS.into()).then_some(())?;
        let count = run.peek(&mut bytes).ok()?;
        if let Hello::Names(name) = hello::read(&bytes[..count]) { name.parse().ok() } else { None }
    }

    fn answer_datagrams(&self, socket: &UnixDatagram) -> Option<()> {
        socket.set_write_timeout(Some(DNS_PATIENCE)).ok()?;
        let mut query = [0; dns::LONGEST_QUERY];
        while self.shared.await_input(socket.as_fd(), PollTimeout::NONE) {
            let length = socket.recv(&mut query).ok().filter(|length| *length > 0)?;
            if let Some(reply) = dns::answer(&query[..length], |name| self.find(name)) {
                socket.send(&reply).ok()?;
            }
        }
        None
    }

    fn answer_stream(&self, mut stream: &TcpStream) -> Option<()> {
        stream.set_read_timeout(Some(DNS_PATIENCE)).and_then(|()| stream.set_write_timeout(Some(DNS_PATIENCE))).ok()?;
        stream.set_nodelay(true).ok()?;
        let (mut length, mut buffer) = ([0; 2], [0; dns::LONGEST_QUERY]);
        while self.shared.await_input(stream.as_fd(), PollTimeout::NONE) {
            stream.read_exact(&mut length).ok()?;
            let query = buffer.get_mut(..u16::from_be_bytes(length).into())?;
            stream.read_exact(query).ok()?;

            let reply = dns::answer(query, |name| self.find(name))?;
            stream.write_all(&[&u16::try_from(reply.len()).ok()?.to_be_bytes()[..], &reply].concat()).ok()?;
        }
        None
    }

    /// A name that will be refused gets an address too. So it is refused at `connect`, where its port is known.
    fn find(&self, name: Host) -> Found {
        let is_expansion = self.extends_a_known_name(&name);
        if is_expansion && !self.rules.may_look_up(&name) {
            // As in `listed.example.elsewhere.example`, which only looks like one.
            if !self.shared.machine.ends_in_search_domain(&name) && self.look_up(name).is_none() {
                return Found::Failure;
            }
            return Found::NoSuchName;
        }
        let Some(found) = self.look_up(name) else { return Found::Failure };

        let exists = match self.rules.judge(&found, HTTPS_PORT, &self.shared.machine) {
            Err(Reason::LocalAddress) => !is_expansion,
            _ if !found.addresses.is_empty() || !self.rules.may_look_up(&found.host) => true,
            // The site's proxy may know a name that this machine does not.
            _ => self.has_site_proxy(&found.host) && !is_expansion,
        };
        let address = self.names().address_for(&found.host).filter(|_| exists);
        address.map_or(Found::NoSuchName, Found::At)
    }

    fn has_site_proxy(&self, name: &Host) -> bool {
        let proxy = self.shared.machine.outbound.proxy_for(&name.to_string());
        !matches!(proxy, Ok(None)) && (name.looks_public() || self.rules.names(name))
    }

    /// Whether `name` is one that the rules know, with a search domain added. A resolver stops at the first name that
    /// has an address, so that one must have none.
    fn extends_a_known_name(&self, name: &Host) -> bool {
        let text = name.to_string();
        let mut stems = text.match_indices('.').map(|(at, _)| Host::Name(text[..at].into()));
        !self.rules.names(name) && stems.any(|stem| self.rules.names(&stem))
    }
}
