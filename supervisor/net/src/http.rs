//! HTTP clients that follow no redirect, and connect only within their reach.

use std::net::IpAddr;
use std::sync::Arc;

use aumos_plan::is_public;
use ipnet::IpNet;
use rustls::pki_types::CertificateDer;
use ureq::config::Config;
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, Proxy};

use crate::error::NetError;

/// Which addresses a request may go to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reach {
    /// Public ones, for a host that somebody else's text names.
    Public,
    /// This machine's loopback, with no proxy and no TLS.
    Loopback,
    /// Any, for a host that the operator named, or from inside a run, where the sandbox decides.
    Any,
}

impl Reach {
    /// Whether a name may resolve to `address`.
    pub(crate) fn includes(self, address: IpAddr, vpn: &[IpNet]) -> bool {
        match self {
            Self::Public => is_public(address) || vpn.iter().any(|range| range.contains(&address)),
            Self::Loopback => address.is_loopback(),
            Self::Any => true,
        }
    }
}

pub(crate) fn agent(roots: &[CertificateDer<'static>], proxy: Option<Proxy>, reach: Reach, vpn: &[IpNet]) -> Agent {
    let roots = roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
    // Behind a proxy it is the proxy that is resolved. It is the site's own, and usually has a private address.
    let resolver = Within(if proxy.is_some() { Reach::Any } else { reach }, vpn.into());
    let config = Agent::config_builder()
        .http_status_as_error(false)
        // A redirect could take a credential to a host that nobody declared.
        .max_redirects(0)
        .user_agent(concat!("aumos-supervisor/", env!("CARGO_PKG_VERSION")))
        .tls_config(TlsConfig::builder().root_certs(RootCerts::Specific(Arc::new(roots))).build())
        .proxy(proxy);
    Agent::with_parts(config.build(), DefaultConnector::default(), resolver)
}

/// Checks the very addresses that are then connected to, so a name cannot answer the check and the connection apart.
#[derive(Debug)]
struct Within(Reach, Vec<IpNet>);

impl Resolver for Within {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        let allowed = addresses.iter().all(|address| self.0.includes(address.ip(), &self.1));
        if allowed { Ok(addresses) } else { Err(ureq::Error::Other(Box::new(NetError::OutOfReach))) }
    }
}
