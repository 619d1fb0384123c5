//! Where a run may connect: the modes, the entries of an allow-list, and a policy's `[network]` table.

use std::collections::BTreeSet;
use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::address::{is_public, is_public_host};

/// Tools that run at the model's vendor. They are allowed by name in the same list as hosts.
const VENDOR_TOOLS: [&str; 2] = ["web-search", "web-fetch"];

/// The port that a URL means when it gives none.
#[rustfmt::skip]
const USUAL_PORTS: [(&str, u16); 14] = [
    ("http", 80), ("https", 443), ("ws", 80), ("wss", 443), ("ssh", 22), ("git", 9418), ("mysql", 3306),
    ("postgres", 5432), ("postgresql", 5432), ("redis", 6379), ("rediss", 6379), ("mongodb", 27017), ("amqp", 5672),
    ("amqps", 5671),
];

/// How much of the network a run reaches, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum NetworkMode {
    /// The model's vendor, and what is allowed by name.
    Listed,
    /// The public internet, and what is allowed by name.
    Web,
    /// Whatever this machine reaches, with no broker and no record.
    Open,
}

impl NetworkMode {
    /// Every mode, the default first.
    pub const ALL: [Self; 3] = [Self::Web, Self::Listed, Self::Open];

    /// Its name on the command line and in a run's record.
    pub fn name(self) -> &'static str {
        match self {
            Self::Listed => "listed",
            Self::Web => "web",
            Self::Open => "open",
        }
    }
}

impl FromStr for NetworkMode {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = Self::ALL.into_iter().find(|mode| mode.name().eq_ignore_ascii_case(text.trim()));
        named.ok_or_else(|| format!("{text:?} is no network mode; use web, listed or open"))
    }
}

impl fmt::Display for NetworkMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A host in its one spelling. An IPv6 address is shown in brackets.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Host {
    /// A DNS name in lower case, with no final dot.
    Name(String),
    /// An address, as [`Host::at`] gives it.
    Address(IpAddr),
}

impl Host {
    /// The host that a connection to `address` reaches. The kernel takes `0.0.0.0` and `::` for loopback, and
    /// `::ffff:a.b.c.d` for IPv4.
    pub fn at(address: IpAddr) -> Self {
        Self::Address(reached_by(address))
    }

    /// Whether it is spelled as a host of the public internet. A name may still resolve to a local address.
    pub fn looks_public(&self) -> bool {
        match self {
            // DNS allows `_`, and some real hosts have one.
            Self::Name(name) => is_public_host(&name.replace('_', "-")),
            Self::Address(address) => is_public(*address),
        }
    }

    /// Reads `HOST`, `HOST:PORT` or `[IPV6]:PORT`.
    pub fn with_port(text: &str) -> Result<(Self, Option<u16>), String> {
        let is_bare = text.ends_with(']') || text.parse::<Ipv6Addr>().is_ok();
        let Some((host, port)) = text.rsplit_once(':').filter(|_| !is_bare) else { return Ok((text.parse()?, None)) };
        let number = port.parse().ok().filter(|number| *number != 0);
        let number = number.ok_or_else(|| format!("{port:?} is no port; give a number from 1 to 65535"))?;
        Ok((host.parse()?, Some(number)))
    }
}

/// The address that a connection to `address` arrives at.
pub fn reached_by(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        address => address,
    }
}

impl FromStr for Host {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unbracketed = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        if let Ok(address) = unbracketed.unwrap_or(text).parse() {
            return Ok(Self::at(address));
        }

        let name = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        let is_label = |label: &str| {
            let plain = label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_');
            plain && (1..=63).contains(&label.len()) && !label.starts_with('-')
        };
        // Resolvers read `127.1` and `0x7f000001` as addresses.
        let top = name.rsplit('.').next().unwrap_or_default();
        let is_number = top.starts_with("0x") || top.bytes().all(|byte| byte.is_ascii_digit());
        if name.len() <= 253 && name.split('.').all(is_label) && !is_number {
            Ok(Self::Name(name))
        } else if text.is_ascii() {
            Err(format!("{text:?} is neither a host's name nor an address"))
        } else {
            Err(format!("{text:?} is not ASCII; give an international name in its `xn--` form"))
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(name),
            Self::Address(IpAddr::V4(address)) => write!(f, "{address}"),
            Self::Address(IpAddr::V6(address)) => write!(f, "[{address}]"),
        }
    }
}

/// One entry of an allow-list: a name, `*.name` or an address, with or without a port.
///
/// Without a port it allows every port, at public addresses only. With one it allows that port, at a local address too.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Allow {
    host: Host,
    /// It stands for the names below `host`, and not for `host` itself.
    wildcard: bool,
    port: Option<u16>,
}

impl Allow {
    /// The entry for just this host and port.
    pub fn exactly(host: Host, port: u16) -> Self {
        Self { host, wildcard: false, port: Some(port) }
    }

    /// An entry for the host and port of each URL in `text`.
    pub fn urls_in(text: &str) -> Vec<Self> {
        let entry = |(at, _): (usize, &str)| {
            let scheme = text[..at].rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '+').next()?;
            // In `postgresql+psycopg://` and `git+https://`, either part may be the protocol.
            let is_scheme = |known: &str| scheme.split('+').any(|part| part.eq_ignore_ascii_case(known));
            let usual = USUAL_PORTS.iter().rev().find(|(known, _)| is_scheme(known)).map(|(_, port)| *port);

            let authority = text[at + 3..].split(|c: char| c.is_whitespace() || "/?#\"\\".contains(c)).next()?;
            let (host, port) = Host::with_port(authority.rsplit('@').next()?.split([',', ';', '\'']).next()?).ok()?;
            let port = port.or(usual);
            (port.is_some() || host.looks_public()).then_some(Self { host, wildcard: false, port })
        };
        text.match_indices("://").filter_map(entry).collect()
    }

    /// The host that it names, or below which it names all.
    pub fn host(&self) -> &Host {
        &self.host
    }

    /// Its port. Only an entry with one opens a local address.
    pub fn port(&self) -> Option<u16> {
        self.port
    }

    /// Whether it names `host`, on whatever port.
    pub fn names(&self, host: &Host) -> bool {
        match (&self.host, host) {
            (Host::Name(domain), Host::Name(name)) if self.wildcard => {
                name.strip_suffix(domain.as_str()).is_some_and(|below| below.ends_with('.'))
            }
            (own, host) => own == host,
        }
    }

    /// Whether it names `host` and `port`.
    pub fn admits(&self, host: &Host, port: u16) -> bool {
        self.names(host) && self.port.is_none_or(|own| own == port)
    }

    /// [`Self::admits`], for a host in any spelling.
    pub fn covers(&self, host: &str, port: u16) -> bool {
        host.parse().is_ok_and(|host| self.admits(&host, port))
    }
}

impl FromStr for Allow {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.contains('/') {
            let example = Self::urls_in(text).pop().map_or("api.example.com".into(), |entry| entry.to_string());
            return Err(format!("give one host and perhaps its port, as in {example}, and not a URL or a range"));
        }
        let below = text.strip_prefix("*.");
        if below.unwrap_or(text).contains('*') {
            return Err(format!("in {text:?}, `*` may only stand first, as in *.example.com"));
        }

        let (host, port) = Host::with_port(below.unwrap_or(text))?;
        let entry = Self { host, wildcard: below.is_some(), port };
        let sample = match (&entry.host, below) {
            (Host::Name(domain), Some(_)) => Host::Name(format!("a.{domain}")),
            (Host::Address(_), Some(_)) => return Err(format!("in {text:?}, `*.` must be followed by a name")),
            (host, None) => host.clone(),
        };
        if port.is_none() && !sample.looks_public() && !VENDOR_TOOLS.contains(&entry.to_string().as_str()) {
            return Err(format!("{entry} is not on the public internet, so it needs its port, as in {entry}:8080"));
        }
        Ok(entry)
    }
}

impl fmt::Display for Allow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.wildcard { "*." } else { "" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

impl TryFrom<String> for Allow {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Allow> for String {
    fn from(entry: Allow) -> Self {
        entry.to_string()
    }
}

/// A policy's `[network]` table, which holds for every instance.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Network {
    /// The most that an instance may reach. One that is set to more is held to this.
    pub at_most: NetworkMode,
    /// Allowed beside what each instance allows.
    #[serde(default)]
    pub allow: BTreeSet<Allow>,
    /// The policy's reason.
    pub why: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_has_one_spelling() {
        for (typed, kept) in [
            (" API.Example.com. ", "api.example.com"),
            ("*.example.com:443", "*.example.com:443"),
            ("0.0.0.0:5000", "127.0.0.1:5000"),
            ("[::ffff:10.0.0.1]:80", "10.0.0.1:80"),
            ("2001:db8::1", "[2001:db8::1]"),
            ("[::1]:80", "[::1]:80"),
            ("web-search", "web-search"),
        ] {
            assert_eq!(typed.parse::<Allow>().unwrap().to_string(), kept);
            assert_eq!(kept.parse::<Allow>(), typed.parse());
        }
    }

    #[test]
    fn each_mistake_in_an_entry_is_named() {
        for (typed, named) in [
            ("localhost", "needs its port"),
            ("10.0.0.1", "needs its port"),
            ("::1", "[::1]:8080"),
            ("*.internal", "needs its port"),
            ("https://api.example.com/v1", "as in api.example.com:443"),
            ("10.0.0.0/8", "not a URL or a range"),
            ("*", "may only stand first"),
            ("*.10.0.0.1:80", "followed by a name"),
            ("example.com:0", "no port"),
            ("example.com:65536", "no port"),
            ("127.1:80", "neither"),
            ("", "neither"),
            ("한국.kr", "xn--"),
        ] {
            assert!(typed.parse::<Allow>().unwrap_err().contains(named), "{typed}");
        }
    }

    #[test]
    fn a_wildcard_covers_what_is_below_it_and_not_what_is_spelled_like_it() {
        let entry: Allow = "*.example.com:443".parse().unwrap();
        assert!(entry.covers("a.b.Example.com", 443));
        assert!(!entry.covers("a.example.com", 80) && !entry.covers("example.com", 443));
        assert!(!entry.covers("badexample.com", 443));
    }

    #[test]
    fn the_urls_of_a_value_give_their_hosts_and_no_password() {
        let text = r#"{"a":"HTTP://[::1]/x"} postgresql+psycopg://me:p@ss@db.lan/x,https://a.example:8443?b file:///x"#;
        let found: Vec<String> = Allow::urls_in(text).into_iter().map(String::from).collect();
        assert_eq!(found, ["[::1]:80", "db.lan:5432", "a.example:8443"]);
    }
}
