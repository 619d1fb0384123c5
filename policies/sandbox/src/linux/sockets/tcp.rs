//! A run's TCP sockets lead to its own listeners or to the broker, and nowhere else.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::os::fd::{AsFd, AsRawFd};

use aumos_plan::reached_by;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::socket::{SockaddrStorage, bind, connect, getsockname, setsockopt, sockopt};

use super::caller::{Answer, Caller};
use super::listeners::{self, Listener};
use super::table::{Kind, Peer, SocketCopy};
use super::{Server, errno_of};
use crate::sys;
use crate::traffic::{Message, Verdict};

/// A handshake on loopback is over at once, unless the run has set its socket to fail.
const HANDSHAKE_MILLISECONDS: u16 = 5000;
/// Anyone on this machine can connect to the junction. This many are turned away before a `connect` gives up.
const MOST_STRANGERS: usize = 8192;

fn new_junction() -> io::Result<TcpListener> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

impl Server {
    pub(super) fn connect_tcp(&mut self, caller: &Caller, inode: u64, to: SocketAddr) -> nix::Result<Answer> {
        let reached = SocketAddr::new(reached_by(to.ip()), to.port());
        let listener = reached.ip().is_loopback().then(|| listeners::at(reached)).transpose()?;
        let is_port_open = self.shared.ports.as_ref().is_none_or(|ports| ports.contains(&to.port()));

        if listener == Some(Listener::Own) && is_port_open {
            let copy = self.table.take_or_replace(caller, inode)?;
            let (address, inode) = (address_for(&copy, reached)?, copy.inode);
            let answer = self.connect_apart(caller, move || connect(copy.socket.as_raw_fd(), &address))?;
            self.table.set_peer(inode, Peer::Own);
            return Ok(answer);
        }

        // A program that waits for a server of its own to start must see what it would see outside.
        let unattended = listener == Some(Listener::Nobody);
        match self.shared.ask(&Message::Asked { to, unattended })? {
            Verdict::Granted => {}
            Verdict::Busy => return Err(Errno::ENOBUFS),
            Verdict::Refused if unattended => return Err(Errno::ECONNREFUSED),
            Verdict::Refused => return Err(Errno::EACCES),
        }

        let copy = self.table.take_or_replace(caller, inode)?;
        let junction = self.junction.take().map_or_else(new_junction, Ok).map_err(errno_of)?;
        let far_end = join(&copy, self.junction.insert(junction))?;
        self.shared.tell(&Message::Connected { to }, &[far_end.as_fd()])?;
        self.table.set_peer(copy.inode, Peer::Brokered(to));
        Ok(Answer::Done)
    }

    pub(super) fn bind_tcp(&mut self, caller: &Caller, inode: u64, at: SocketAddr) -> nix::Result<Answer> {
        if !reached_by(at.ip()).is_loopback() {
            return Err(Errno::EADDRNOTAVAIL);
        }
        let copy = self.table.take_or_replace(caller, inode)?;
        if let Err(errno) = bind(copy.socket.as_raw_fd(), &SockaddrStorage::from(at)) {
            self.table.keep_copy(copy);
            return Err(errno);
        }

        // The copy goes, or the port would stay taken after the run has closed its socket.
        let _ = self.shared.tell(&Message::Bound { port: local_address(&copy)?.port() }, &[]);
        Ok(Answer::Done)
    }
}

/// Connects `copy` to the junction, and returns the other end.
fn join(copy: &SocketCopy, junction: &TcpListener) -> nix::Result<TcpStream> {
    // Strangers that came meanwhile could have filled the backlog.
    junction.incoming().take(MOST_STRANGERS).map_while(Result::ok).for_each(drop);

    if copy.kind == Kind::Tcp6 {
        setsockopt(&copy.socket, sockopt::Ipv6V6Only, &false)?;
    }
    let address = address_for(copy, junction.local_addr().map_err(errno_of)?)?;
    match connect(copy.socket.as_raw_fd(), &address) {
        Ok(()) | Err(Errno::EINPROGRESS) => {}
        Err(errno) => return Err(errno),
    }

    let near_end = local_address(copy)?;
    for _ in 0..MOST_STRANGERS {
        let waiting = || poll(&mut [PollFd::new(junction.as_fd(), PollFlags::POLLIN)], HANDSHAKE_MILLISECONDS);
        match junction.accept() {
            Ok((far_end, peer)) if peer == near_end => return Ok(far_end),
            Err(_) if sys::retry(waiting)? == 0 => break,
            _ => {}
        }
    }
    Err(Errno::ETIMEDOUT)
}

/// `address` in the family of `copy`.
fn address_for(copy: &SocketCopy, address: SocketAddr) -> nix::Result<SockaddrStorage> {
    match (copy.kind, address.ip()) {
        (Kind::Tcp6, IpAddr::V4(ip)) => Ok(SocketAddr::new(ip.to_ipv6_mapped().into(), address.port()).into()),
        (Kind::Tcp4 | Kind::Tcp6, _) => Ok(address.into()),
        (Kind::Unix(_), _) => Err(Errno::EINVAL),
    }
}

fn local_address(copy: &SocketCopy) -> nix::Result<SocketAddr> {
    let name: SockaddrStorage = getsockname(copy.socket.as_raw_fd())?;
    match (name.as_sockaddr_in(), name.as_sockaddr_in6()) {
        (Some(name), _) => Ok(SocketAddr::new(name.ip().into(), name.port())),
        (_, Some(name)) => Ok(SocketAddr::new(name.ip().to_canonical(), name.port())),
        _ => Err(Errno::EINVAL),
    }
}
