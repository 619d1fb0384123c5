//! Serves a confinement whose keeper cannot make its sockets. It may connect to one port, where this is an HTTP proxy.

use std::io::{self, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use aumos_plan::Host;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use nix::poll::PollTimeout;
use sha2::{Digest, Sha256};

use crate::log::Reason;
use crate::session::Session;

pub(crate) const USER: &str = "run";
const HEAD_PATIENCE: Duration = Duration::from_secs(10);

/// What a client asks of a proxy.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Request {
    host: Host,
    port: u16,
    /// `USER:PASSWORD`.
    login: Vec<u8>,
    /// For plain HTTP, the head to send on. For a tunnel, nothing.
    forwarded: String,
}

impl Request {
    pub fn parse(head: &str) -> Option<Self> {
        let mut lines = head.split("\r\n").take_while(|line| !line.is_empty());
        let [method, target, version] = lines.next()?.split(' ').collect::<Vec<_>>().try_into().ok()?;
        let headers: Vec<(&str, &str)> = lines.map(|line| line.split_once(':')).collect::<Option<_>>()?;

        let is = |name: &str, wanted: &str| name.eq_ignore_ascii_case(wanted);
        let login = headers.iter().find(|(name, _)| is(name, "proxy-authorization"));
        let login = login.and_then(|(_, value)| BASE64_STANDARD.decode(value.split_whitespace().nth(1)?).ok());
        let login = login.unwrap_or_default();

        if method == "CONNECT" {
            let (host, port) = Host::with_port(target).ok()?;
            return Some(Self { host, port: port?, login, forwarded: String::new() });
        }

        let url = target.strip_prefix("http://")?;
        let (authority, path) = url.find('/').map_or((url, "/"), |at| url.split_at(at));
        let (host, port) = Host::with_port(authority).ok()?;
        // The connection serves this one request, since the client's next may be for another host.
        let for_this_hop = ["proxy-authorization", "proxy-connection", "connection"];
        let kept = headers.iter().filter(|(name, _)| !for_this_hop.iter().any(|dropped| is(name, dropped)));
        let kept: String = kept.map(|(name, value)| format!("{name}:{value}\r\n")).collect();
        let forwarded = format!("{method} {path} {version}\r\n{kept}Connection: close\r\n\r\n");
        Some(Self { host, port: port.unwrap_or(80), login, forwarded })
    }
}

impl Session {
    /// Returns when the run is over. Every local user can reach the port, and the password keeps them out.
    pub(crate) fn serve_proxy(self: &Arc<Self>, listener: &TcpListener, password: &str) {
        // Digests are compared, so that the time taken says nothing of the password.
        let expected = Sha256::digest(format!("{USER}:{password}"));
        while self.shared.await_input(listener.as_fd(), PollTimeout::NONE) {
            let Ok((run, _)) = listener.accept() else { continue };
            let session = self.clone();
            self.shared.connections.spawn(move || _ = session.proxy(&run, &expected));
        }
    }

    fn proxy(&self, mut run: &TcpStream, expected: &[u8]) -> io::Result<()> {
        run.set_nonblocking(false)?;
        run.set_nodelay(true)?;
        run.set_read_timeout(Some(HEAD_PATIENCE))?;
        let Some(Request { host, port, login, forwarded }) = Request::parse(&aumos_net::read_head(run)?) else {
            return decline(run, "400 Bad Request", "this is no request for a proxy");
        };
        if Sha256::digest(login)[..] != *expected {
            let status = "407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm=\"aumos\"";
            return decline(run, status, "the password is in HTTPS_PROXY");
        }

        let found = if matches!(host, Host::Name(_)) { self.look_up(host) } else { Some(self.rules.find(host)) };
        let Some(to) = found else { return decline(run, "503 Service Unavailable", Reason::TooMany) };
        let dialled = match self.rules.judge(&to, port, &self.shared.machine) {
            Ok(way) => self.dial(&to, port, way),
            Err(Reason::NoSuchHost) => return decline(run, "502 Bad Gateway", Reason::NoSuchHost),
            Err(reason) => {
                self.shared.record.refuse(&to.host, port, reason);
                return decline(run, "403 Forbidden", reason);
            }
        };
        let Ok(dialled) = dialled else { return decline(run, "502 Bad Gateway", "the host did not answer") };

        if forwarded.is_empty() {
            run.write_all(b"HTTP/1.1 200 Connection established\r\n\r\n")?;
        }
        self.relay(run, &dialled, forwarded.as_bytes());
        Ok(())
    }
}

fn decline(mut run: &TcpStream, status: &str, why: impl std::fmt::Display) -> io::Result<()> {
    let body = format!("aumos-supervisor: {why}\n");
    let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n", body.len());
    run.write_all((head + &body).as_bytes())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_request_goes_on_without_the_password() {
        let head = "GET http://A.example:81/x?y HTTP/1.1\r\nHost: a\r\nproxy-authorization: Basic cnVuOnB3\r\n\r\n";
        let forwarded = "GET /x?y HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n".into();
        let expected = Request { host: Host::Name("a.example".into()), port: 81, login: b"run:pw".into(), forwarded };
        assert_eq!(Request::parse(head), Some(expected));
        assert_eq!(Request::parse("CONNECT a.example HTTP/1.1\r\n\r\n"), None);
    }
}
