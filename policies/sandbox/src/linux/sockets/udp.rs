//! No UDP socket exists in a run. One end of a Unix pair stands in for it, with the broker's resolver at the other, and
//! the keeper imitates just enough for the resolvers of glibc, musl, Go and c-ares.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::AsFd;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socketpair};
use nix::sys::stat::fstat;

use super::Server;
use super::address::{Address, field};
use super::caller::{Answer, Caller};
use super::table::Peer;
use crate::traffic::Message;

const DNS_PORT: u16 = 53;

impl Server {
    pub(super) fn udp_socket(&mut self, caller: &Caller, family: i32, flags: i32) -> nix::Result<Answer> {
        let (runs, brokers) = socketpair(AddressFamily::Unix, SockType::SeqPacket, None, SockFlag::SOCK_CLOEXEC)?;
        fcntl(&runs, FcntlArg::F_SETFL(OFlag::from_bits_truncate(flags & libc::O_NONBLOCK)))?;
        self.shared.tell(&Message::Resolver, &[brokers.as_fd()])?;

        let server = SocketAddr::new(loopback(family == libc::AF_INET), DNS_PORT);
        self.table.set_peer(fstat(&runs)?.st_ino, Peer::NameServer(server));
        caller.return_descriptor(runs.as_fd(), flags)?;
        Ok(Answer::Given)
    }

    /// Takes `to` for the name server from now on. Whatever is sent goes to the broker's resolver in any case.
    pub(super) fn aim_udp(&mut self, inode: u64, to: SocketAddr, sent: bool) -> nix::Result<()> {
        if to.port() != DNS_PORT {
            self.shared.tell(&Message::Datagram { to, sent }, &[])?;
            return Err(Errno::EACCES);
        }
        self.table.set_peer(inode, Peer::NameServer(to));
        Ok(())
    }

    pub(super) fn imitate_udp(&mut self, caller: &Caller, inode: u64, server: SocketAddr) -> nix::Result<Answer> {
        match caller.call() {
            libc::SYS_setsockopt => return Ok(Answer::Done),
            libc::SYS_getpeername => return caller.return_name(server),
            libc::SYS_getsockname => return caller.return_name(SocketAddr::new(loopback(server.is_ipv4()), 0)),
            libc::SYS_sendto => {
                if let Address::Ip(to) = caller.address(4)? {
                    self.aim_udp(inode, to, true)?;
                }
            }
            libc::SYS_sendmsg | libc::SYS_sendmmsg => {
                if let Some((buffer, length)) = name_in_header(caller)?
                    && let Address::Ip(to) = caller.address_at(buffer, length)?
                {
                    self.aim_udp(inode, to, true)?;
                }
            }
            // Resolvers check who answered. The kernel leaves this as it is, since the real sender has no name.
            libc::SYS_recvfrom => _ = caller.write_name(server, caller.pointer(4), caller.pointer(5))?,
            libc::SYS_recvmsg => {
                if let Some((buffer, _)) = name_in_header(caller)? {
                    caller.write_name(server, buffer, caller.pointer(1).wrapping_add(8))?;
                }
            }
            _ => {}
        }
        Ok(Answer::Proceed)
    }
}

/// The name's buffer and its size, with which the `msghdr` of the call's second argument begins, if it has one.
fn name_in_header(caller: &Caller) -> nix::Result<Option<(u64, i32)>> {
    let header = caller.read(caller.pointer(1), 12)?;
    let (buffer, size) = (u64::from_ne_bytes(field(&header, 0)?), i32::from_ne_bytes(field(&header, 8)?));
    Ok((buffer != 0 && size != 0).then_some((buffer, size)))
}

fn loopback(is_ipv4: bool) -> IpAddr {
    if is_ipv4 { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() }
}
