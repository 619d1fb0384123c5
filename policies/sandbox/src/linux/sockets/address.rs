//! Socket addresses as bytes. What is parsed here was written by the run.

use std::ffi::OsStr;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use nix::errno::Errno;

/// The size of `sockaddr_storage`. The kernel refuses anything longer.
pub(super) const LONGEST: usize = 128;
const LONGEST_UNIX_NAME: usize = 108;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Address {
    /// With no scope and no flow label, which could steer a socket away from loopback.
    Ip(SocketAddr),
    Path(PathBuf),
    /// Without its leading NUL.
    Abstract(Vec<u8>),
    /// Netlink, a Unix address with no name, or the address that disconnects.
    Other,
}

pub(crate) fn parse(bytes: &[u8]) -> nix::Result<Address> {
    let (family, rest) = bytes.split_first_chunk().ok_or(Errno::EINVAL)?;
    let ip = |address: IpAddr| Address::Ip(SocketAddr::new(address, u16::from_be_bytes([rest[0], rest[1]])));
    match (i32::from(u16::from_ne_bytes(*family)), rest) {
        (libc::AF_INET, _) if bytes.len() >= 16 => Ok(ip(field::<4>(bytes, 4)?.into())),
        (libc::AF_INET6, _) => Ok(ip(field::<16>(bytes, 8)?.into())),
        (libc::AF_INET, _) => Err(Errno::EINVAL),
        (libc::AF_UNIX, name) if name.len() > LONGEST_UNIX_NAME => Err(Errno::EINVAL),
        (libc::AF_UNIX, [0, name @ ..]) => Ok(Address::Abstract(name.into())),
        (libc::AF_UNIX, [_, ..]) => Ok(Address::Path(path_in(rest))),
        _ => Ok(Address::Other),
    }
}

/// `address` as the kernel would write it.
pub(crate) fn encode(address: SocketAddr) -> Vec<u8> {
    let start = |family: i32| [(family as u16).to_ne_bytes(), address.port().to_be_bytes()].concat();
    match address.ip() {
        IpAddr::V4(ip) => [&start(libc::AF_INET)[..], &ip.octets(), &[0; 8]].concat(),
        IpAddr::V6(ip) => [&start(libc::AF_INET6)[..], &[0; 4], &ip.octets(), &[0; 4]].concat(),
    }
}

/// The bytes before the first NUL.
pub(super) fn path_in(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes.split(|byte| *byte == 0).next().unwrap_or_default()).into()
}

/// The `N` bytes at `offset` of a structure.
pub(super) fn field<const N: usize>(bytes: &[u8], offset: usize) -> nix::Result<[u8; N]> {
    bytes.get(offset..).and_then(<[u8]>::first_chunk).copied().ok_or(Errno::EINVAL)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_reads_back_and_a_short_one_is_refused() {
        for (text, shortest) in [("203.0.113.7:443", 16), ("[2001:db8::1]:53", 24)] {
            let address = text.parse().unwrap();
            let bytes = encode(address);
            assert_eq!(parse(&bytes[..shortest]), Ok(Address::Ip(address)));
            assert!((0..shortest).all(|length| parse(&bytes[..length]) == Err(Errno::EINVAL)));
        }
    }

    #[test]
    fn a_path_ends_at_its_nul_and_an_abstract_name_does_not() {
        let unix = |name: &[u8]| parse(&[&(libc::AF_UNIX as u16).to_ne_bytes(), name].concat());
        assert_eq!(unix(b"a/b\0c"), Ok(Address::Path("a/b".into())));
        assert_eq!(unix(b"\0a\0b"), Ok(Address::Abstract(b"a\0b".into())));
        assert_eq!(unix(b""), Ok(Address::Other));
        assert_eq!(unix(&[b'a'; 109]), Err(Errno::EINVAL));
    }
}
