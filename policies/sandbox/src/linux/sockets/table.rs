//! The sockets that the keeper made, by inode. It never hears that one was closed, so the oldest are forgotten.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::os::fd::{AsFd, OwnedFd};

use nix::errno::Errno;
use nix::sys::socket::{AddressFamily, SockFlag, SockType, setsockopt, socket, sockopt};
use nix::sys::stat::fstat;

use super::caller::Caller;
use crate::linux::sys;

const MOST_COPIES: usize = 256;
const MOST_PEERS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Tcp4,
    Tcp6,
    Unix(SockType),
}

/// The keeper's descriptor of a socket that is neither connected nor listening.
pub(super) struct SocketCopy {
    pub socket: OwnedFd,
    pub kind: Kind,
    pub inode: u64,
}

/// What a socket leads to.
#[derive(Clone, Copy)]
pub(super) enum Peer {
    /// A listener of the run's.
    Own,
    /// The broker, which the run takes for this address.
    Brokered(SocketAddr),
    /// It stands in for a UDP socket, and the run takes the broker's resolver for this name server.
    NameServer(SocketAddr),
}

/// The newest entries are at the front, which is where nearly every search ends.
#[derive(Default)]
pub(super) struct Table {
    copies: VecDeque<SocketCopy>,
    peers: VecDeque<(u64, Peer)>,
}

impl Kind {
    /// A TCP socket is pinned to loopback, so that no other machine can reach it. A run cannot undo that with
    /// `setsockopt`, but a `bind` to a link-local address would. From ABI 4 Landlock refuses the run's own `bind`.
    pub fn make(self, flags: i32) -> nix::Result<SocketCopy> {
        let (family, kind) = match self {
            Self::Tcp4 => (AddressFamily::Inet, SockType::Stream),
            Self::Tcp6 => (AddressFamily::Inet6, SockType::Stream),
            Self::Unix(kind) => (AddressFamily::Unix, kind),
        };
        let flags = SockFlag::from_bits_truncate(flags & libc::SOCK_NONBLOCK) | SockFlag::SOCK_CLOEXEC;
        let socket = socket(family, kind, flags, None)?;

        if family != AddressFamily::Unix {
            setsockopt(&socket, sockopt::BindToDevice, &"lo".into())?;
        }
        // A packet filter takes Landlock's place on older kernels. Some, such as Debian's 6.1, keep those for root, and
        // there a run that wins a race at `bind` can be connected to from outside. It still connects to nothing itself.
        if self == Self::Tcp6 {
            match sys::take_loopback_packets_only(socket.as_fd()) {
                Ok(()) | Err(Errno::EPERM) => {}
                Err(errno) => return Err(errno),
            }
        }
        Ok(SocketCopy { inode: fstat(&socket)?.st_ino, socket, kind: self })
    }
}

impl Table {
    pub fn keep_copy(&mut self, copy: SocketCopy) {
        self.copies.truncate(MOST_COPIES - 1);
        self.copies.push_front(copy);
    }

    pub fn take_copy(&mut self, inode: u64) -> Option<SocketCopy> {
        self.copies.remove(self.copies.iter().position(|copy| copy.inode == inode)?)
    }

    /// The copy of the caller's socket. If there is none, the caller gets a new socket in its place, and loses the
    /// options that it had set.
    pub fn take_or_replace(&mut self, caller: &Caller, inode: u64) -> nix::Result<SocketCopy> {
        if let Some(copy) = self.take_copy(inode) {
            return Ok(copy);
        }
        let kind = match &sys::socket_protocol(&caller.proc(format!("fd/{}", caller.int(0))))?[..] {
            b"TCP" => Kind::Tcp4,
            b"TCPv6" => Kind::Tcp6,
            b"UNIX-STREAM" => Kind::Unix(SockType::Stream),
            _ => return Err(Errno::EOPNOTSUPP),
        };
        let flags = caller.socket_flags()?;
        let copy = kind.make(flags)?;
        caller.replace_socket(copy.socket.as_fd(), flags)?;
        Ok(copy)
    }

    pub fn peer(&self, inode: u64) -> Option<Peer> {
        self.peers.iter().find(|(known, _)| *known == inode).map(|(_, peer)| *peer)
    }

    /// It hides any earlier entry for the same socket.
    pub fn set_peer(&mut self, inode: u64, peer: Peer) {
        self.peers.truncate(MOST_PEERS - 1);
        self.peers.push_front((inode, peer));
    }
}
