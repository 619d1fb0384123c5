//! Speaks to a remote MCP server on behalf of a stdio client. It runs inside a run, under whichever account may see the
//! server's headers, and handles streamable HTTP and the older SSE transport.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::sync::Mutex;
use std::time::Duration;

use aumos_home::{Code, Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ureq::http::Uri;
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig};

pub const COMMAND: &str = "remote-server";
/// The environment, unlike the command line, is closed to other accounts.
const VARIABLE: &str = "AUMOS_REMOTE_SERVER";
const LARGEST_MESSAGE: u64 = aumos_gateway::LARGEST_MESSAGE as u64;

#[derive(Serialize, Deserialize)]
pub struct Remote {
    pub legacy_sse: bool,
    pub url: String,
    pub headers: BTreeMap<String, String>,
}

struct Client {
    http: ureq::Agent,
    /// The declared ones, and those that the handshake adds.
    headers: Mutex<BTreeMap<String, String>>,
}

impl Remote {
    pub fn to_environment(&self) -> BTreeMap<String, String> {
        BTreeMap::from([(VARIABLE.into(), json!(self).to_string())])
    }
}

pub fn main() -> Result {
    let remote = std::env::var(VARIABLE).ok().and_then(|text| serde_json::from_str::<Remote>(&text).ok());
    let remote = remote.ok_or_else(|| Error::new(Code::BadUsage, "this command is started by a run"))?;
    let client = &*Box::leak(Box::new(Client { http: agent(), headers: Mutex::new(remote.headers) }));
    let unreachable = |why: String| Error::new(Code::ServerFailed, format!("the remote server cannot be used: {why}"));
    let url = if remote.legacy_sse { client.listen(&remote.url).map_err(unreachable)? } else { remote.url };

    std::thread::scope(|scope| {
        for line in std::io::stdin().lines().map_while(std::result::Result::ok) {
            let Ok(message) = serde_json::from_str::<Value>(&line) else { continue };
            let url = &url;
            if message["method"] == "initialize" {
                client.post(url, &message).map_err(unreachable)?;
            } else if message["method"] == "server/discover" {
                // The handshake that this stands in for needs no session, which only `initialize` gives.
                print(
                    &json!({"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "use initialize"}}),
                );
            } else if message.get("id").is_some() && message.get("method").is_some() {
                scope.spawn(move || {
                    if let Err(why) = client.post(url, &message) {
                        print(
                            &json!({"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32000, "message": why}}),
                        );
                    }
                });
            } else {
                // Nobody waits for an answer to a notification or to a reply.
                let _ = client.post(url, &message);
            }
        }
        Ok(())
    })
}

fn agent() -> ureq::Agent {
    let system = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"];
    let site = ["SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"].into_iter().filter_map(|name| std::env::var(name).ok());
    let files: Vec<Vec<u8>> =
        system.map(String::from).into_iter().chain(site).filter_map(|path| std::fs::read(path).ok()).collect();
    let items = files.iter().flat_map(|pem| ureq::tls::parse_pem(pem).flatten());
    let roots: Vec<Certificate> =
        items.filter_map(|item| if let PemItem::Certificate(root) = item { Some(root) } else { None }).collect();
    ureq::Agent::config_builder()
        .tls_config(
            TlsConfig::builder().root_certs(if roots.is_empty() { RootCerts::WebPki } else { roots.into() }).build(),
        )
        .timeout_connect(Some(Duration::from_secs(20)))
        // A redirect could take the headers to a host that the package never declared.
        .max_redirects(0)
        .http_status_as_error(false)
        .build()
        .into()
}

impl Client {
    fn headers(&self) -> std::sync::MutexGuard<'_, BTreeMap<String, String>> {
        self.headers.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    fn with_headers<B>(&self, request: ureq::RequestBuilder<B>) -> ureq::RequestBuilder<B> {
        let request = request.header("accept", "application/json, text/event-stream");
        self.headers().iter().fold(request, |request, (name, value)| request.header(name, value))
    }

    /// Sends one message, and prints whatever comes back with it.
    fn post(&self, url: &str, message: &Value) -> std::result::Result<(), String> {
        let response = accepted(
            self.with_headers(self.http.post(url)).content_type("application/json").send(message.to_string()),
        )?;
        if let Some(session) = response.headers().get("mcp-session-id").and_then(|id| id.to_str().ok()) {
            self.headers().insert("mcp-session-id".into(), session.into());
        }
        let is_stream = response.body().mime_type() == Some("text/event-stream");
        let mut body = BufReader::new(response.into_body().into_reader());
        if is_stream {
            // A server may hold the stream open after its answer.
            while let Some((_, data)) = next_event(&mut body) {
                if self.pass_on(data.as_bytes()).is_some_and(|id| id == message["id"]) {
                    break;
                }
            }
        } else {
            let mut bytes = Vec::new();
            body.take(LARGEST_MESSAGE)
                .read_to_end(&mut bytes)
                .map_err(|error| format!("its answer broke off: {error}"))?;
            self.pass_on(&bytes);
        }
        Ok(())
    }

    /// Opens the older transport's stream, and returns the address that it gives for posting to.
    fn listen(&'static self, url: &str) -> std::result::Result<String, String> {
        let mut events =
            BufReader::new(accepted(self.with_headers(self.http.get(url)).call())?.into_body().into_reader());
        let endpoint = next_event(&mut events).filter(|(kind, _)| kind == "endpoint").ok_or("it named no endpoint")?.1;
        let declared: Uri = url.parse().map_err(|_| "its url is malformed")?;
        let origin = format!(
            "{}://{}",
            declared.scheme_str().unwrap_or_default(),
            declared.authority().map_or("", |host| host.as_str())
        );
        let path = endpoint.strip_prefix(&origin).unwrap_or(&endpoint);
        if !path.starts_with('/') {
            return Err("it named an endpoint on another host".into());
        }
        let address = format!("{origin}{path}");
        std::thread::spawn(move || {
            while let Some((_, data)) = next_event(&mut events) {
                self.pass_on(data.as_bytes());
            }
        });
        Ok(address)
    }

    /// Prints a message from the server. If it is an answer, returns the id of its request.
    fn pass_on(&self, bytes: &[u8]) -> Option<Value> {
        let message: Value = serde_json::from_slice(bytes).ok().filter(Value::is_object)?;
        if let Some(version) = message["result"]["protocolVersion"].as_str() {
            self.headers().insert("mcp-protocol-version".into(), version.into());
        }
        print(&message);
        message.get("method").is_none().then(|| message["id"].clone())
    }
}

/// The reason is worded here, because the library's may quote a URL that holds a credential.
fn accepted<B>(
    sent: std::result::Result<ureq::http::Response<B>, ureq::Error>,
) -> std::result::Result<ureq::http::Response<B>, String> {
    match sent {
        Ok(response) if response.status().is_success() => Ok(response),
        Ok(response) => Err(format!("it answered HTTP {}", response.status())),
        Err(ureq::Error::Io(error)) => Err(error.to_string()),
        Err(error @ (ureq::Error::HostNotFound | ureq::Error::Timeout(_) | ureq::Error::Rustls(_))) => {
            Err(error.to_string())
        }
        Err(_) => Err("the request could not be made; check its url and headers".into()),
    }
}

/// The kind and the data of the next server-sent event.
fn next_event(stream: &mut impl BufRead) -> Option<(String, String)> {
    let (mut kind, mut data) = (String::new(), Vec::new());
    for line in stream.take(LARGEST_MESSAGE).lines() {
        let line = line.ok()?;
        match line.split_once(':').map(|(field, value)| (field, value.strip_prefix(' ').unwrap_or(value).to_owned())) {
            Some(("event", value)) => kind = value,
            Some(("data", value)) => data.push(value),
            None if line.is_empty() && !data.is_empty() => return Some((kind, data.join("\n"))),
            _ => {}
        }
    }
    None
}

fn print(message: &Value) {
    // With the client gone, stdin ends too.
    let _ = writeln!(std::io::stdout().lock(), "{message}");
}
