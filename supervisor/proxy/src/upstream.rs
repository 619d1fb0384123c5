//! Connections to the vendor, or to the operator's gateway.

use std::error::Error;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aumos_net::Outbound;
use bytes::Bytes;
use http_body_util::Full;
use hyper::Uri;
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

use crate::Api;

type Fault = Box<dyn Error + Send + Sync>;

/// An `http` or `https` URL under which the model's paths are found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BaseUrl {
    has_tls: bool,
    /// The host, and the port if the URL had one.
    pub(crate) authority: String,
    host: String,
    port: u16,
    /// With no slash at its end.
    pub(crate) path: String,
}

impl BaseUrl {
    /// Whether the two have the same host and port.
    pub fn shares_server_with(&self, other: &Self) -> bool {
        self.host.eq_ignore_ascii_case(&other.host) && self.port == other.port
    }

    /// Its host and port. An IPv6 address has no brackets.
    pub fn server(&self) -> (&str, u16) {
        (&self.host, self.port)
    }

    /// Whether it is where the CLI would go with no base URL.
    pub fn is_usual_for(&self, api: Api) -> bool {
        self.has_tls && self.shares_server_with(&Self::https(api.hosts()[0])) && self.path == api.base_path()
    }

    pub(crate) fn https(host: &str) -> Self {
        Self { has_tls: true, authority: host.into(), host: host.into(), port: 443, path: String::new() }
    }
}

impl FromStr for BaseUrl {
    /// What is wrong with it, without quoting it: it may hold a password.
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url: Uri = text.trim().parse().map_err(|_| "it is not a URL")?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) = (url.scheme_str(), url.authority()) else {
            return Err("it does not begin with http:// or https://");
        };
        if authority.as_str().contains('@') || url.query().is_some() {
            return Err("it has a password or a query");
        }
        let has_tls = scheme == "https";
        Ok(Self {
            has_tls,
            authority: authority.to_string(),
            host: authority.host().trim_matches(['[', ']']).into(),
            port: authority.port_u16().unwrap_or(if has_tls { 443 } else { 80 }),
            path: url.path().trim_end_matches('/').into(),
        })
    }
}

pub(crate) struct Connection {
    to: BaseUrl,
    pub sender: SendRequest<Full<Bytes>>,
}

pub(crate) struct Upstream {
    outbound: Outbound,
    idle: Mutex<Vec<Connection>>,
}

impl Upstream {
    pub fn new(outbound: Outbound) -> Self {
        Self { outbound, idle: Mutex::default() }
    }

    /// A connection that is ready for a request: an idle one if any is still open.
    pub async fn connect(&self, to: &BaseUrl) -> Result<Connection, Fault> {
        while let Some(mut connection) = self.take_idle(to) {
            if connection.sender.ready().await.is_ok() {
                return Ok(connection);
            }
        }

        let (outbound, BaseUrl { host, port, has_tls, .. }) = (self.outbound.clone(), to.clone());
        // A site's proxy is for TLS, and would not find a plain gateway on this machine or its network.
        let dial =
            move || if has_tls { outbound.connect(&host, port) } else { std::net::TcpStream::connect((host, port)) };
        let stream = tokio::task::spawn_blocking(dial).await??;
        stream.set_nonblocking(true)?;
        stream.set_nodelay(true)?;
        let stream = TcpStream::from_std(stream)?;

        let sender = if has_tls {
            let connector = TlsConnector::from(Arc::new(self.outbound.tls()?));
            handshake(connector.connect(ServerName::try_from(to.host.clone())?, stream).await?).await?
        } else {
            handshake(stream).await?
        };
        Ok(Connection { to: to.clone(), sender })
    }

    /// Keeps a connection whose answer has been read to its end.
    pub fn keep(&self, connection: Connection) {
        self.idle().push(connection);
    }

    fn take_idle(&self, to: &BaseUrl) -> Option<Connection> {
        let mut idle = self.idle();
        let place = idle.iter().rposition(|connection| connection.to == *to)?;
        Some(idle.remove(place))
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn handshake(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
) -> hyper::Result<SendRequest<Full<Bytes>>> {
    let (sender, connection) = http1::Builder::new().preserve_header_case(true).handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    Ok(sender)
}
