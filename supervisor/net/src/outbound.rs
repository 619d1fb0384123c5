//! How this site reaches other hosts.

use std::collections::BTreeMap;
use std::net::ToSocketAddrs;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustls::pki_types::CertificateDer;
use ureq::{Agent, Proxy};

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
    /// By reach, and by whether they use the proxy. Each keeps its connections open.
    agents: Mutex<BTreeMap<(Reach, bool), Agent>>,
}

impl Outbound {
    /// Takes `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY` in either case, and `SSL_CERT_FILE`, `SSL_CERT_DIR` and
    /// `NODE_EXTRA_CA_CERTS`, from `variable`. An empty value counts as none.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let variable = |name: &str| variable(name).filter(|value| !value.is_empty());
        Self(Arc::new(Shared {
            trust: Trust::from_variables(variable),
            roots: OnceLock::new(),
            proxy: SiteProxy::from_variables(["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"], variable),
            agents: Mutex::default(),
        }))
    }

    /// The trusted roots: the system's, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, and `NODE_EXTRA_CA_CERTS`.
    pub fn roots(&self) -> Result<&[CertificateDer<'static>], NetError> {
        self.0.roots.get_or_init(|| self.0.trust.load()).as_deref().map_err(NetError::clone)
    }

    /// The proxy through which `host` is reached, unless there is none or `NO_PROXY` exempts it.
    pub fn proxy_for(&self, host: &str) -> Result<Option<&Proxy>, NetError> {
        let site = self.0.proxy.as_ref().map_err(NetError::clone)?;
        Ok(site.as_ref().filter(|site| site.serves(host)).map(|site| &site.proxy))
    }

    /// An HTTP client for `host`. It follows no redirect, has no timeout, and takes no status for an error. A request
    /// to an address outside `reach` fails with an error in which [`NetError::within`] finds the reason.
    pub fn agent(&self, host: &str, reach: Reach) -> Result<Agent, NetError> {
        let (roots, proxy) = match reach {
            Reach::Loopback => (&[][..], None),
            _ => (self.roots()?, self.proxy_for(host)?),
        };

        // The proxy resolves the name. Where we can too, an answer that is out of reach is refused all the same.
        if proxy.is_some() && reach != Reach::Any {
            let mut addresses = (host, 443).to_socket_addrs().into_iter().flatten();
            if !addresses.all(|address| reach.includes(address.ip())) {
                return Err(NetError::OutOfReach);
            }
        }

        let mut agents = self.0.agents.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(agents.entry((reach, proxy.is_some())).or_insert_with(|| http::agent(roots, proxy.cloned(), reach)).clone())
    }
}

/// Shows nothing, since a proxy's address can hold a password.
impl std::fmt::Debug for Outbound {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Outbound").finish_non_exhaustive()
    }
}
