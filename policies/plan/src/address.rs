//! Which hosts and addresses are public. Packages and source documents are somebody else's text, and the supervisor
//! sits inside the investor's network.

use std::net::{IpAddr, Ipv4Addr};

/// Names that only a local resolver answers.
const LOCAL_SUFFIXES: [&str; 5] = [".local", ".internal", ".localhost", ".localdomain", ".home.arpa"];

/// Whether `host` is a public DNS name or IPv4 address, in its one plain spelling.
pub fn is_public_host(host: &str) -> bool {
    if let Ok(address) = host.parse::<Ipv4Addr>() {
        return is_public(address.into());
    }
    let is_label = |label: &str| {
        let plain = label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'));
        plain && (1..=63).contains(&label.len())
    };
    // Resolvers read `127.1` and `0x7f.0.0.1` as addresses, and no top-level domain starts with a digit.
    let named = host.rsplit_once('.').is_some_and(|(_, top)| top.starts_with(|c: char| c.is_ascii_lowercase()));
    named && host.len() <= 253 && host.split('.').all(is_label) && !LOCAL_SUFFIXES.iter().any(|end| host.ends_with(end))
}

/// Whether `host` is `localhost` or an IPv4 loopback address.
pub fn is_loopback_host(host: &str) -> bool {
    host == "localhost" || host.parse::<Ipv4Addr>().is_ok_and(|address| address.is_loopback())
}

/// Whether `address` is on the internet at large: not loopback, private, link-local, multicast or reserved.
pub fn is_public(address: IpAddr) -> bool {
    let embedded = |high: u16, low: u16| is_public(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)).into());
    match address.to_canonical() {
        IpAddr::V4(address) => !matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                // Azure's agent and metadata endpoint, which only looks public.
                | [168, 63, 129, 16]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 0, 0, _]
                | [192, 168, ..]
                | [198, 18 | 19, ..]
        ),
        IpAddr::V6(address) => match address.segments() {
            // NAT64 and 6to4 carry an IPv4 address, and Teredo hides one.
            [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => embedded(high, low),
            [0x2001, 0, ..] => false,
            [first, ..] => (0x2000..0x4000).contains(&first),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_global_addresses_are_public() {
        let private = "0.0.0.0 0.1.2.3 10.0.0.1 100.64.0.1 127.0.0.2 169.254.1.1 172.16.0.1 172.31.9.9 192.0.0.8 \
                       192.168.1.1 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 fc00::1 \
                       fe80::1 ff02::1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1";
        for address in private.split_whitespace() {
            assert!(!is_public(address.parse().unwrap()), "{address}");
        }
        for address in ["203.0.113.7", "172.32.0.1", "100.128.0.1", "2001:db8::1", "64:ff9b::cb00:7107"] {
            assert!(is_public(address.parse().unwrap()), "{address}");
        }
    }

    #[test]
    fn a_host_has_one_plain_spelling() {
        let refused = "localhost nas a.local a.internal 127.1 0x7f.0.0.1 2130706433 010.0.0.1 10.0.0.1 [::1] \
                       a.example:8443 user@a.example a.example. a..example {symbol}.example a.example/b";
        for host in refused.split_whitespace() {
            assert!(!is_public_host(host), "{host}");
        }
        assert!(is_public_host("data-1.vendor.example") && is_public_host("203.0.113.7"));
    }
}
