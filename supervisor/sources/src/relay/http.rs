//! One exchange with a vendor: no redirect, no private address, and a limit on time and size.

use std::io::{self, Read};
use std::net::{IpAddr, ToSocketAddrs};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use ureq::config::Config;
use ureq::http::{Request, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, AsSendBody, Error, Proxy, ProxyProtocol};

use crate::address::is_public;
use crate::error::{Result, SourceError};

/// After decompression. Escaped as a tool's result, an ordinary answer of this size still fits one message.
const LARGEST_ANSWER: u64 = 24 << 20;
/// A whole exchange may take this many times the silence that is tolerated within it.
const WHOLE_EXCHANGE: u32 = 6;

pub(super) struct Response {
    pub status: u16,
    pub content_type: String,
    pub location: String,
    pub retry_after: Option<Timestamp>,
    pub body: Vec<u8>,
}

/// Reading the trust store takes milliseconds, so it is done once, and only by a process that asks a vendor.
static SITE: LazyLock<std::result::Result<Site, String>> = LazyLock::new(Site::from_environment);
static LOOPBACK: LazyLock<Agent> = LazyLock::new(|| agent(TlsConfig::default(), None, Only(|ip| ip.is_loopback())));

struct Site {
    direct: Agent,
    proxied: Option<Agent>,
    /// Only asked what `NO_PROXY` exempts.
    exemptions: Option<Proxy>,
}

impl Site {
    fn from_environment() -> std::result::Result<Self, String> {
        let mut store = rustls_native_certs::load_native_certs();
        // The agent CLIs take a site's CA from here, so a site that runs them has often set only this.
        if let Some(file) = std::env::var_os("NODE_EXTRA_CA_CERTS").filter(|file| !file.is_empty()) {
            store.certs.extend(rustls_native_certs::load_certs_from_paths(Some(file.as_ref()), None).certs);
        }
        if store.certs.is_empty() {
            let cause = store.errors.first().map(|error| format!(" ({error})")).unwrap_or_default();
            return Err(format!("no CA certificate was found{cause}; install ca-certificates, or set SSL_CERT_FILE"));
        }
        let roots = store.certs.iter().map(|certificate| Certificate::from_der(certificate).to_owned()).collect();
        let tls = TlsConfig::builder().root_certs(RootCerts::Specific(Arc::new(roots))).build();
        // The proxy itself is the site's own, and usually has a private address.
        let proxied = proxy()?.map(|proxy| agent(tls.clone(), Some(proxy), Only(|_| true)));
        Ok(Self { direct: agent(tls, None, Only(is_public)), proxied, exemptions: Proxy::try_from_env() })
    }

    fn agent(&self, uri: &Uri, host: &str) -> Result<&Agent> {
        let exempt = self.exemptions.as_ref().is_some_and(|proxy| proxy.is_no_proxy(uri));
        let Some(proxied) = self.proxied.as_ref().filter(|_| !exempt) else { return Ok(&self.direct) };
        // The proxy resolves the name. Where we can too, a private answer is refused all the same.
        let mut addresses = (host, 443).to_socket_addrs().into_iter().flatten();
        if addresses.all(|address| is_public(address.ip())) {
            Ok(proxied)
        } else {
            Err(SourceError::UnsafeHost(host.into()))
        }
    }
}

/// A proxy that cannot be used is an error, since going round it may be against the site's rules.
fn proxy() -> std::result::Result<Option<Proxy>, String> {
    let set = |name| Some((name, std::env::var(name).ok().filter(|url| !url.is_empty())?));
    let Some((name, url)) = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"].into_iter().find_map(set) else {
        return Ok(None);
    };
    let usable = |proxy: &Proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https);
    let proxy = Proxy::new(&url).ok().filter(usable);
    proxy.map(Some).ok_or_else(|| format!("{name} must be an http:// or https:// proxy"))
}

fn agent(tls: TlsConfig, proxy: Option<Proxy>, resolver: Only) -> Agent {
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .user_agent(concat!("aumos-supervisor/", env!("CARGO_PKG_VERSION")))
        .tls_config(tls)
        .proxy(proxy);
    Agent::with_parts(config.build(), DefaultConnector::default(), resolver)
}

/// Checks the very addresses that are then connected to, so a name cannot answer the check and the connection apart.
#[derive(Debug)]
struct Only(fn(IpAddr) -> bool);

#[derive(Debug, thiserror::Error)]
#[error("the address is not allowed")]
struct NotAllowed;

impl Resolver for Only {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> std::result::Result<ResolvedSocketAddrs, Error> {
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        let allowed = addresses.iter().all(|address| self.0(address.ip()));
        if allowed { Ok(addresses) } else { Err(Error::Other(Box::new(NotAllowed))) }
    }
}

/// Plain HTTP is spoken to loopback alone, and TLS to public addresses alone.
pub(super) fn exchange(request: Request<impl AsSendBody>, silence: Duration) -> Result<Response> {
    let host = request.uri().host().unwrap_or_default().to_owned();
    let agent = match request.uri().scheme_str() {
        Some("http") => &*LOOPBACK,
        _ => SITE.as_ref().map_err(|fault| SourceError::BadSite(fault.clone()))?.agent(request.uri(), &host)?,
    };
    let request = agent
        .configure_request(request)
        .timeout_connect(Some(silence))
        .timeout_per_read(Some(silence))
        .timeout_global(Some(silence * WHOLE_EXCHANGE))
        .build();
    let (head, body) = agent.run(request).map_err(|error| explain(&host, error))?.into_parts();
    let too_large = || SourceError::TooLarge { host: host.clone(), mebibytes: LARGEST_ANSWER >> 20 };
    let announced = body.content_length().unwrap_or(0);
    if announced > LARGEST_ANSWER {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(usize::try_from(announced).unwrap_or(0));
    let read = body.into_reader().take(LARGEST_ANSWER + 1).read_to_end(&mut bytes);
    read.map_err(|error| match explain(&host, error.into()) {
        SourceError::Unreachable { host, .. } => SourceError::CutOff(host),
        other => other,
    })?;
    if bytes.len() as u64 > LARGEST_ANSWER {
        return Err(too_large());
    }
    let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default();
    Ok(Response {
        status: head.status.as_u16(),
        content_type: header("content-type").into(),
        location: header("location").into(),
        retry_after: retry_after(header("retry-after"), Timestamp::now()),
        body: bytes,
    })
}

fn retry_after(header: &str, now: Timestamp) -> Option<Timestamp> {
    match header.trim().parse::<u32>() {
        Ok(seconds) => now.checked_add(SignedDuration::from_secs(seconds.into())).ok(),
        Err(_) => jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(header.trim()).ok(),
    }
}

fn explain(host: &str, error: Error) -> SourceError {
    let host = host.to_owned();
    match error {
        Error::Other(cause) if cause.is::<NotAllowed>() => SourceError::UnsafeHost(host),
        Error::Timeout(_) => SourceError::TimedOut(host),
        Error::Io(cause) if cause.kind() == io::ErrorKind::UnexpectedEof => SourceError::CutOff(host),
        // This is how rustls reports a certificate that it refuses.
        Error::Io(cause) if cause.kind() == io::ErrorKind::InvalidData => {
            SourceError::Untrusted { host, cause: cause.to_string() }
        }
        Error::Rustls(cause) => SourceError::Untrusted { host, cause: cause.to_string() },
        // These would quote the URL, which may hold a credential.
        Error::BadUri(_) | Error::RequireHttpsOnly(_) => SourceError::Unreachable { host, cause: "bad URL".into() },
        other => SourceError::Unreachable { host, cause: other.to_string() },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = "2026-09-01T00:00:00Z".parse().unwrap();
        let expected = "2026-09-01T00:02:00Z".parse().ok();
        assert_eq!(retry_after("120", now), expected);
        assert_eq!(retry_after("Tue, 01 Sep 2026 00:02:00 GMT", now), expected);
        assert_eq!(retry_after("soon", now), None);
    }
}
