//! Requests to the one vendor that rustls cannot reach.
//!
//! OpenDART offers only TLS 1.2 with RSA key exchange, which has no forward secrecy, and which rustls leaves out on
//! purpose. The machine's own `curl` speaks it, and that keeps a second TLS library out of this program. It is held to
//! the same roots, proxy, addresses and limits as every other request.

use std::fs;
use std::io::{self, Write};
use std::net::{IpAddr, ToSocketAddrs};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use aumos_net::{NetError, Outbound, is_public};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use ureq::http::Request;

use super::http::{LARGEST_ANSWER, Response, WHOLE_EXCHANGE};
use crate::error::{Result, SourceError};

pub(super) const HOST: &str = "opendart.fss.or.kr";

/// Forward secrecy comes first, for the day that the vendor offers it.
const CIPHERS: &str = "ECDHE+AESGCM:ECDHE+CHACHA20:AES256-GCM-SHA384:AES128-GCM-SHA256";
const SYSTEM_PATH: &str = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin";
const ROOTS: &str = "roots.pem";
const HEAD: &str = "head";

/// Makes a GET request to [`HOST`].
pub(super) fn get<B>(outbound: &Outbound, request: &Request<B>, silence: Duration) -> Result<Response> {
    let folder = tempfile::tempdir().map_err(SourceError::io(Path::new("a temporary folder")))?;
    let failed = |error| SourceError::io(folder.path())(error);
    fs::write(folder.path().join(ROOTS), roots_as_pem(outbound)?).map_err(failed)?;

    // The settings hold the key, so they go on stdin, and not among the arguments that `ps` shows.
    let settings = [route(outbound, request.uri().port_u16().unwrap_or(443))?, settings(request, silence)].concat();
    let mut command = Command::new("curl");
    command.args(["--disable", "--config", "-"]).env_clear().env("PATH", SYSTEM_PATH).current_dir(folder.path());
    let mut curl =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(|cause| {
            SourceError::BadSite(format!("{HOST} is reached with curl, which does not start ({cause}); install curl"))
        })?;
    let sent = curl.stdin.take().map(|mut stdin| stdin.write_all(settings.as_bytes()));
    // Its stdout is closed after this, which ends a curl that has more to write.
    let body = curl.stdout.take().map(|stdout| aumos_store::read_at_most(stdout, LARGEST_ANSWER));
    let ended = curl.wait_with_output().map_err(failed)?;

    let body = match sent.transpose().and(body.transpose()) {
        Err(error) if aumos_store::is_too_large(&error) => return Err(SourceError::too_large(HOST, LARGEST_ANSWER)),
        _ if !ended.status.success() => return Err(explain(ended.status.code(), &ended.stderr)),
        body => body.map_err(failed)?.unwrap_or_default(),
    };
    response(&folder.path().join(HEAD), body).map_err(failed)
}

fn roots_as_pem(outbound: &Outbound) -> Result<String> {
    let pem = |root: &[u8]| {
        let lines: String = root.chunks(48).map(|line| STANDARD.encode(line) + "\n").collect();
        format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
    };
    Ok(outbound.roots().map_err(bad_site)?.iter().map(|root| pem(root)).collect())
}

/// The site's proxy, or else the very addresses that were found to be public.
fn route(outbound: &Outbound, port: u16) -> Result<String> {
    let resolved = (HOST, port).to_socket_addrs().map(|found| found.map(|address| address.ip()).collect::<Vec<_>>());
    if !resolved.iter().flatten().all(|&address| is_public(address)) {
        return Err(SourceError::UnsafeHost(HOST.into()));
    }
    if let Some(proxy) = outbound.proxy_for(HOST).map_err(bad_site)? {
        return Ok(setting("proxy", proxy.uri()) + &setting("proxy-cacert", ROOTS) + &setting("proxy-capath", "."));
    }

    let addresses =
        resolved.map_err(|cause| SourceError::Unreachable { host: HOST.into(), cause: cause.to_string() })?;
    let spelled = |address: &IpAddr| if address.is_ipv6() { format!("[{address}]") } else { address.to_string() };
    Ok(setting("resolve", format!("{HOST}:{port}:{}", addresses.iter().map(spelled).collect::<Vec<_>>().join(","))))
}

fn settings<B>(request: &Request<B>, silence: Duration) -> String {
    let mut lines = vec![
        "silent\nshow-error\ngloboff\ncompressed\nhttp1.1\ntlsv1.2\nsuppress-connect-headers\n".into(),
        setting("url", request.uri()),
        setting("user-agent", concat!("aumos-supervisor/", env!("CARGO_PKG_VERSION"))),
        setting("dump-header", HEAD),
        setting("ciphers", CIPHERS),
        setting("cacert", ROOTS),
        // Without this, curl would trust its own folder of roots too.
        setting("capath", "."),
        setting("connect-timeout", silence.as_secs()),
        setting("speed-limit", 1),
        setting("speed-time", silence.as_secs()),
        setting("max-time", (silence * WHOLE_EXCHANGE).as_secs()),
    ];
    for (name, value) in request.headers() {
        lines.push(setting("header", format!("{name}: {}", String::from_utf8_lossy(value.as_bytes()))));
    }
    lines.concat()
}

/// No address or header can hold a line break, so quoting is all that a value needs.
fn setting(name: &str, value: impl ToString) -> String {
    format!("{name} = \"{}\"\n", value.to_string().replace('\\', r"\\").replace('"', r#"\""#))
}

/// The file may begin with interim answers, such as a 103.
fn response(head: &Path, body: Vec<u8>) -> io::Result<Response> {
    let heads = String::from_utf8_lossy(&fs::read(head)?).into_owned();
    let last = heads.rsplit("\r\n\r\n").find(|head| head.starts_with("HTTP/")).unwrap_or(&heads);
    let status = last.split_whitespace().nth(1).and_then(|status| status.parse().ok());
    let header = |wanted: &str| {
        let mut headers = last.lines().filter_map(|line| line.split_once(':'));
        headers.find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map_or("", |(_, value)| value.trim())
    };
    Ok(Response::new(status.ok_or_else(|| io::Error::other("curl gave no status"))?, header, body))
}

/// By curl's documented exit statuses.
fn explain(status: Option<i32>, stderr: &[u8]) -> SourceError {
    let host = HOST.into();
    let cause = String::from_utf8_lossy(stderr).lines().next().unwrap_or_default().to_owned();
    match status {
        Some(28) => SourceError::TimedOut(host),
        Some(18 | 52) => SourceError::CutOff(host),
        Some(51 | 60) => SourceError::untrusted_certificate(host, cause),
        Some(35 | 59) => SourceError::Untrusted { host, cause },
        Some(5..=7 | 55 | 56) => SourceError::Unreachable { host, cause },
        // Other messages may quote the address, which holds the key.
        Some(status) => SourceError::Unreachable { host, cause: format!("curl exited with status {status}") },
        None => SourceError::Unreachable { host, cause: "curl was killed".into() },
    }
}

fn bad_site(error: NetError) -> SourceError {
    SourceError::BadSite(error.to_string())
}
