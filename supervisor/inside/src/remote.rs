//! Bridges an agent's stdio to a package's remote MCP server, over streamable HTTP or the older SSE transport. It runs
//! under whichever account may see the server's headers.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use aumos_amp::mcp::LARGEST_MESSAGE;
use aumos_net::{Outbound, Reach};
use serde::{Deserialize, Serialize};
use serde_json::json;
use ureq::http::{Response, Uri};

use crate::error::InsideError;
use crate::rpc::{self, Message};

/// The program's hidden command that calls [`run`].
pub const COMMAND: &str = "remote-server";
/// The environment, unlike the command line, is closed to other accounts.
const VARIABLE: &str = "AUMOS_REMOTE_SERVER";
const LONGEST_CONNECT: Duration = Duration::from_secs(20);

/// A remote server, as a package declares it.
#[derive(Serialize, Deserialize)]
pub struct Remote {
    /// Whether it answers on one stream that stays open, and not to each request.
    pub legacy_sse: bool,
    /// Where it is.
    pub url: String,
    /// Sent with each request. They may hold a credential.
    pub headers: BTreeMap<String, String>,
}

impl Remote {
    /// The variables that have [`run`] bridge to this server.
    pub fn to_environment(&self) -> BTreeMap<String, String> {
        BTreeMap::from([(VARIABLE.into(), json!(self).to_string())])
    }
}

/// Passes the messages on stdin to the server that the environment names, and its own to stdout, until stdin ends.
pub fn run() -> Result<(), InsideError> {
    let remote = std::env::var(VARIABLE).ok().and_then(|text| serde_json::from_str::<Remote>(&text).ok());
    let remote = remote.ok_or_else(|| InsideError::NotInRun("this command is started by a run".into()))?;
    let declared: Uri = remote.url.parse().map_err(|_| InsideError::Remote("its url is malformed".into()))?;
    let session = Arc::new(Session::new(&declared, remote.headers).map_err(InsideError::Remote)?);
    let url = if remote.legacy_sse { session.listen(&declared).map_err(InsideError::Remote)? } else { remote.url };

    let (session, url) = (&session, &url);
    let messages = io::stdin().lines().map_while(Result::ok).filter_map(|line| Message::parse(line.as_bytes()));
    std::thread::scope(|scope| {
        for message in messages {
            match message.method() {
                Some("initialize") => session.post(url, &message).map_err(InsideError::Remote)?,
                // The handshake that this stands in for needs no session, which only `initialize` gives.
                Some("server/discover") => print(&message.refusal(rpc::METHOD_NOT_FOUND, "use initialize")),
                _ if message.awaits_answer() => drop(scope.spawn(move || {
                    if let Err(why) = session.post(url, &message) {
                        print(&message.refusal(rpc::SERVER_ERROR, &why));
                    }
                })),
                _ => drop(session.post(url, &message)),
            }
        }
        Ok(())
    })
}

struct Session {
    http: ureq::Agent,
    /// The declared ones, and those that the handshake adds.
    headers: Mutex<BTreeMap<String, String>>,
}

impl Session {
    fn new(url: &Uri, headers: BTreeMap<String, String>) -> Result<Self, String> {
        let outbound = Outbound::from_variables(|name| std::env::var(name).ok());
        let http = outbound.agent(url.host().unwrap_or_default(), Reach::Any).map_err(|error| error.to_string())?;
        Ok(Self { http, headers: Mutex::new(headers) })
    }

    fn headers(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        self.headers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn prepared<B>(&self, request: ureq::RequestBuilder<B>) -> ureq::RequestBuilder<B> {
        let request = request.config().timeout_connect(Some(LONGEST_CONNECT)).build();
        let request = request.header("accept", "application/json, text/event-stream");
        self.headers().iter().fold(request, |request, (name, value)| request.header(name, value))
    }

    /// Sends one message, and prints whatever comes back with it.
    fn post(&self, url: &str, message: &Message) -> Result<(), String> {
        let request = self.prepared(self.http.post(url)).content_type("application/json");
        let response = accepted(request.send(message.to_string()))?;
        if let Some(session) = response.headers().get("mcp-session-id").and_then(|id| id.to_str().ok()) {
            self.headers().insert("mcp-session-id".into(), session.into());
        }

        let is_stream = response.body().mime_type() == Some("text/event-stream");
        let mut body = BufReader::new(response.into_body().into_reader());
        if !is_stream {
            let bytes = aumos_store::read_at_most(body, LARGEST_MESSAGE as u64);
            self.pass_on(&bytes.map_err(|error| format!("its answer broke off: {error}"))?);
            return Ok(());
        }

        // A server may hold the stream open after its answer.
        while let Some((_, data)) = next_event(&mut body) {
            if self.pass_on(data.as_bytes()).is_some_and(|passed| passed.answers(message)) {
                break;
            }
        }
        Ok(())
    }

    /// Opens the older transport's stream, and returns the address that it gives for posting to.
    fn listen(self: &Arc<Self>, url: &Uri) -> Result<String, String> {
        let response = accepted(self.prepared(self.http.get(url)).call())?;
        let mut events = BufReader::new(response.into_body().into_reader());
        let endpoint = next_event(&mut events).filter(|(kind, _)| kind == "endpoint").ok_or("it named no endpoint")?.1;

        let authority = url.authority().map_or("", |authority| authority.as_str());
        let origin = format!("{}://{authority}", url.scheme_str().unwrap_or_default());
        let path = endpoint.strip_prefix(&origin).unwrap_or(&endpoint);
        if !path.starts_with('/') {
            return Err("it named an endpoint on another host".into());
        }

        let session = Arc::clone(self);
        std::thread::spawn(move || {
            while let Some((_, data)) = next_event(&mut events) {
                session.pass_on(data.as_bytes());
            }
        });
        Ok(format!("{origin}{path}"))
    }

    /// Prints a message from the server, and returns it.
    fn pass_on(&self, bytes: &[u8]) -> Option<Message> {
        let message = Message::parse(bytes)?;
        if let Some(version) = message.protocol_version() {
            self.headers().insert("mcp-protocol-version".into(), version.into());
        }
        print(&message);
        Some(message)
    }
}

/// The reason is worded here, because the library's may quote a URL that holds a credential.
fn accepted<B>(sent: Result<Response<B>, ureq::Error>) -> Result<Response<B>, String> {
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
    for line in stream.take(LARGEST_MESSAGE as u64).lines() {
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

fn print(message: &Message) {
    // With the client gone, stdin ends too.
    let _ = message.send(io::stdout().lock());
}
