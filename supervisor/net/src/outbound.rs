//! How this site reaches other hosts.

use std::collections::BTreeMap;
use std::io;
use std::net::{TcpStream, ToSocketAddrs};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ipnet::IpNet;
use rustls::pki_types::CertificateDer;
use rustls::{ClientConfig, RootCertStore};
use ureq::{Agent, Proxy, ProxyProtocol};

use crate::dial;
use crate::error::NetError;
use crate::http::{self, Reach};
use crate::proxy::SiteProxy;
use crate::trust::Trust;

/// A site's certificate authorities and proxy. It is cheap to make and to clone: a setting that cannot be used is an
/// error only for whoever needs it, and the trust store, which takes milliseconds, is read once and on first use.
#[derive(Clone)]
pub struct Outbound(Arc<Shared>);

struct Shared {
    trust: Trust,
    roots: OnceLock<Result<Vec<CertificateDer<'static>>, NetError>>,
    proxy: Result<Option<SiteProxy>, NetError>,
    /// For port 80, if `HTTP_PROXY` is set.
    http_proxy: Result<Option<SiteProxy>, NetError>,
    vpn_ranges: Result<Vec<IpNet>, NetError>,
    /// By reach, and by whether they use the proxy. Each keeps its connections open.
    agents: Mutex<BTreeMap<(Reach, bool), Agent>>,
}

impl Outbound {
    /// Takes from `variable` the usual `…_PROXY` variables in either case, `SSL_CERT_FILE`, `SSL_CERT_DIR`,
    /// `NODE_EXTRA_CA_CERTS`, `CODEX_CA_CERTIFICATE` and `AUMOS_VPN_RANGES`. An empty value counts as none.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        Self(Arc::new(Shared {
            trust: Trust::from_variables(variable),
            roots: OnceLock::new(),
            proxy: SiteProxy::from_variables(&["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"], variable),
            http_proxy: SiteProxy::from_variables(&["http_proxy", "HTTP_PROXY"], variable),
            vpn_ranges: ranges_in(&variable("AUMOS_VPN_RANGES").unwrap_or_default()),
            agents: Mutex::default(),
        }))
    }

    /// The trusted roots: the system's, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, and the CLIs' extra ones.
    pub fn roots(&self) -> Result<&[CertificateDer<'static>], NetError> {
        self.0.roots.get_or_init(|| self.0.trust.load()).as_deref().map_err(NetError::clone)
    }

    /// The settings of a TLS client that trusts [`Self::roots`].
    pub fn tls(&self) -> Result<ClientConfig, NetError> {
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(self.roots()?.iter().cloned());
        let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
        let versions = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
        Ok(versions.expect("the provider has the default versions").with_root_certificates(store).with_no_client_auth())
    }

    /// The ranges from which the site's VPN answers every name. An answer from one counts as public.
    pub fn vpn_ranges(&self) -> Result<&[IpNet], NetError> {
        self.0.vpn_ranges.as_deref().map_err(NetError::clone)
    }

    /// The proxy through which `host` is reached, unless there is none or `NO_PROXY` exempts it.
    pub fn proxy_for(&self, host: &str) -> Result<Option<&Proxy>, NetError> {
        let site = self.0.proxy.as_ref().map_err(NetError::clone)?;
        Ok(site.as_ref().filter(|site| site.serves(host)).map(|site| &site.proxy))
    }

    /// [`Self::proxy_for`], for any TCP port. Port 80 takes `HTTP_PROXY` first, and loopback never has a proxy.
    pub fn proxy_for_port(&self, host: &str, port: u16) -> Result<Option<&Proxy>, NetError> {
        if aumos_plan::is_loopback_host(host) || host == "[::1]" {
            return Ok(None);
        }
        match &self.0.http_proxy {
            Ok(Some(site)) if port == 80 => Ok(site.serves(host).then_some(&site.proxy)),
            Err(error) if port == 80 => Err(error.clone()),
            _ => self.proxy_for(host),
        }
    }

    /// Connects to `host`, through the site's proxy if that serves it. No address is refused. An IPv6 address is in
    /// brackets, as in a URL.
    pub fn connect(&self, host: &str, port: u16) -> io::Result<TcpStream> {
        let Some(proxy) = self.proxy_for_port(host, port).map_err(io::Error::other)? else {
            return dial::connect_any((host.trim_matches(['[', ']']), port).to_socket_addrs()?);
        };
        let tls = (proxy.protocol() == ProxyProtocol::Https).then(|| self.tls());
        dial::tunnel(proxy, tls.transpose().map_err(io::Error::other)?, host, port)
    }

    /// An HTTP client for `host`. It follows no redirect, has no timeout, and takes no status for an error. A request
    /// to an address outside `reach` fails with an error in which [`NetError::within`] finds the reason.
    pub fn agent(&self, host: &str, reach: Reach) -> Result<Agent, NetError> {
        let (roots, proxy) = match reach {
            Reach::Loopback => (&[][..], None),
            _ => (self.roots()?, self.proxy_for(host)?),
        };

        let vpn = self.vpn_ranges()?;

        // The proxy resolves the name. Where we can too, an answer that is out of reach is refused all the same.
        if proxy.is_some() && reach != Reach::Any {
            let mut addresses = (host, 443).to_socket_addrs().into_iter().flatten();
            if !addresses.all(|address| reach.includes(address.ip(), vpn)) {
                return Err(NetError::OutOfReach);
            }
        }

        let mut agents = self.0.agents.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(agents
            .entry((reach, proxy.is_some()))
            .or_insert_with(|| http::agent(roots, proxy.cloned(), reach, vpn))
            .clone())
    }
}

fn ranges_in(list: &str) -> Result<Vec<IpNet>, NetError> {
    let ranges = list.split([',', ' ']).filter(|range| !range.is_empty());
    ranges.map(|range| range.parse().map_err(|_| NetError::BadRange(range.into()))).collect()
}

/// Shows nothing, since a proxy's address can hold a password.
impl std::fmt::Debug for Outbound {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Outbound").finish_non_exhaustive()
    }
}
