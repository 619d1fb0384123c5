//! What a keeper tells the broker of a run's sockets and programs, on a line of their own.

use std::io;
use std::net::{Shutdown, SocketAddr, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::{UnixDatagram, UnixStream};

use serde::{Deserialize, Serialize};

use crate::frame;

/// How the connections of a confinement leave it.
#[derive(Debug)]
#[non_exhaustive]
pub enum Egress {
    /// Straight from the run's own sockets.
    Open,
    /// The keeper makes and connects every socket, and reports on this end of a [`KeeperLine`].
    Notification(OwnedFd),
    /// Only to the proxy on this port of loopback.
    Proxy(u16),
}

/// [`Traffic`], as it is sent.
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux sends any"))]
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) enum Message {
    Asked {
        to: SocketAddr,
        unattended: bool,
    },
    /// Comes with the far end of the connection.
    Connected {
        to: SocketAddr,
    },
    /// Comes with the far end of the pair.
    Resolver,
    Datagram {
        to: SocketAddr,
        sent: bool,
    },
    Bound {
        port: u16,
    },
    Executed {
        path: String,
    },
}

/// Something that a confined process did or asks for.
#[derive(Debug)]
#[non_exhaustive]
pub enum Traffic {
    /// It wants a TCP connection, and waits for [`KeeperLine::answer`].
    Asked {
        /// The address as it was given.
        to: SocketAddr,
        /// It is a port of loopback on which nobody listens.
        unattended: bool,
    },
    /// After [`Verdict::Granted`], its socket was connected.
    Connected {
        /// The address that it asked for.
        to: SocketAddr,
        /// The other end of its socket.
        stream: TcpStream,
    },
    /// It asked for a UDP socket, and got the other end of this one. Each message on it is a DNS query.
    Resolver(UnixDatagram),
    /// It was refused UDP to something other than a name server.
    Datagram {
        /// The address as it was given.
        to: SocketAddr,
        /// It tried to send. C libraries connect a UDP socket merely to learn a route.
        sent: bool,
    },
    /// It took this TCP port of loopback.
    Bound(u16),
    /// It executed the program at this path, for the first time.
    Executed(String),
}

/// The broker's answer to [`Traffic::Asked`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Verdict {
    /// `connect` succeeds.
    Granted,
    /// It fails with `EACCES`, or with `ECONNREFUSED` where nobody listens.
    Refused,
    /// It fails with `ENOBUFS`: the run has too many connections.
    Busy,
}

/// The broker's end of the line. Once it is closed, every `connect` of the run that would need it fails.
#[derive(Debug)]
pub struct KeeperLine(UnixStream);

impl KeeperLine {
    /// A new line, and its other end for [`crate::Account::confine_with`].
    pub fn new() -> io::Result<(Self, Egress)> {
        let (ours, keepers) = UnixStream::pair()?;
        Ok((Self(ours), Egress::Notification(keepers.into())))
    }

    /// Waits for what happens next. `None` once the keeper has gone.
    pub fn receive(&self) -> Option<Traffic> {
        let mut frame = frame::receive::<Message>(&self.0).ok()?;
        Some(match frame.message {
            Message::Asked { to, unattended } => Traffic::Asked { to, unattended },
            Message::Connected { to } => Traffic::Connected { to, stream: frame.descriptors.pop()?.into() },
            Message::Resolver => Traffic::Resolver(frame.descriptors.pop()?.into()),
            Message::Datagram { to, sent } => Traffic::Datagram { to, sent },
            Message::Bound { port } => Traffic::Bound(port),
            Message::Executed { path } => Traffic::Executed(path),
        })
    }

    /// Answers the last [`Traffic::Asked`].
    pub fn answer(&self, verdict: Verdict) {
        // If the keeper has gone, the next `receive` says so.
        let _ = frame::send(&self.0, &verdict, &[], &[]);
    }

    /// Takes nothing more. [`Self::receive`] still gives what the keeper has sent so far.
    pub fn close(&self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}
