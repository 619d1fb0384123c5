//! Asks the kernel who listens on a TCP port of loopback.

use std::net::{IpAddr, SocketAddr};
use std::os::fd::AsRawFd;

use nix::errno::Errno;
use nix::sys::socket::{AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType, recv, send, socket};

use super::address::field;

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const TCP_LISTEN: u8 = 10;
const LOOPBACK_INDEX: u32 = 1;
/// The size of `nlmsghdr`, and offsets in the `inet_diag_msg` that follows it.
const HEADER: usize = 16;
const STATE: usize = HEADER + 1;
const OWNER: usize = HEADER + 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Listener {
    /// It belongs to the run's account.
    Own,
    Foreign,
    Nobody,
}

/// The kernel finds the listener as it would for a connection to `address`. A list of listeners would not do: the run
/// can listen on the same port as someone else, at another address.
pub(super) fn at(address: SocketAddr) -> nix::Result<Listener> {
    let kernel =
        socket(AddressFamily::Netlink, SockType::Datagram, SockFlag::SOCK_CLOEXEC, SockProtocol::NetlinkSockDiag)?;
    send(kernel.as_raw_fd(), &request(address), MsgFlags::empty())?;
    let mut reply = [0; 1024];
    let length = recv(kernel.as_raw_fd(), &mut reply, MsgFlags::MSG_DONTWAIT)?;
    let reply = &reply[..length];

    if u16::from_ne_bytes(field(reply, 4)?) != SOCK_DIAG_BY_FAMILY {
        return match Errno::from_raw(-i32::from_ne_bytes(field(reply, HEADER)?)) {
            Errno::ENOENT => Ok(Listener::Nobody),
            _ => Err(Errno::EIO),
        };
    }
    let is_own = u32::from_ne_bytes(field(reply, OWNER)?) == nix::unistd::geteuid().as_raw();
    Ok(if is_own && field(reply, STATE)? == [TCP_LISTEN] { Listener::Own } else { Listener::Foreign })
}

/// An `nlmsghdr` and an `inet_diag_req_v2`.
fn request(address: SocketAddr) -> Vec<u8> {
    let (family, local) = match address.ip() {
        IpAddr::V4(ip) => (libc::AF_INET, [&ip.octets()[..], &[0; 12]].concat()),
        IpAddr::V6(ip) => (libc::AF_INET6, ip.octets().into()),
    };
    let (any_state, no_cookie, no_peer_port, no_peer) = ([0xff; 4], [0xff; 8], [0; 2], [0; 16]);
    let body = [
        &[family as u8, libc::IPPROTO_TCP as u8, 0, 0][..],
        &any_state,
        &address.port().to_be_bytes(),
        &no_peer_port,
        &local,
        &no_peer,
        &LOOPBACK_INDEX.to_ne_bytes(),
        &no_cookie,
    ]
    .concat();

    let length = ((HEADER + body.len()) as u32).to_ne_bytes();
    let flags = (libc::NLM_F_REQUEST as u16).to_ne_bytes();
    [&length[..], &SOCK_DIAG_BY_FAMILY.to_ne_bytes(), &flags, &[0; 8], &body].concat()
}
