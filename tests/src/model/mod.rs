//! A scripted model, for driving the real `claude` and `codex` with no subscription and no network.
//!
//! It keeps no state per conversation: each call's id names its step, and the CLI sends the ids back. So retries are
//! harmless, and one model serves many runs at once.

mod anthropic;
mod http;
mod openai;
pub mod vendor;

use std::collections::HashSet;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use serde_json::{Value, json};

pub use self::http::Request;
use self::vendor::Subscription;
use crate::Machine;

/// What every turn reports as used.
pub const INPUT_TOKENS: u64 = 100;
/// What every turn reports as written.
pub const OUTPUT_TOKENS: u64 = 10;
/// How much of the input a model of [`Model::as_vendors`] says that it read from its cache.
pub const CACHED_TOKENS: u64 = 60;

/// One turn of the model. After the last, it says "done".
#[derive(Clone, Debug)]
pub enum Step {
    /// Calls a tool. An MCP tool is `mcp__<server>__<tool>`, for either CLI.
    Tool {
        /// As the CLI offers it to the model.
        name: String,
        /// Its arguments.
        input: Value,
    },
    /// Runs a command with the CLI's own shell tool.
    Shell(String),
    /// Starts a subagent of this type, which follows a script of its own. For `claude` only.
    Subagent {
        /// See [`Step::subagent`].
        kind: String,
        /// Its own turns.
        script: Vec<Step>,
    },
    /// Prints each tool's name and description as JSON, which is how `codex` shows them. For `codex` only.
    ListTools,
    /// Answers, and ends the turn.
    Text(String),
    /// Fails the request, and each retry.
    Fail {
        /// The HTTP status.
        status: u16,
        /// Added to the answer.
        headers: Vec<(String, String)>,
        /// The vendor's error.
        body: Value,
    },
    /// Says, in the CLI's own dialect, that the subscription is used up until this Unix time.
    UsageLimit {
        /// In seconds.
        resets_at: i64,
    },
    /// Waits, and then takes the step.
    After(Duration, Box<Step>),
    /// Sends the first event of another step's answer, and the rest after a pause.
    Slow(Duration, Box<Step>),
}

impl Step {
    /// Calls any tool, by its full name.
    pub fn tool(name: &str, input: Value) -> Self {
        Self::Tool { name: name.into(), input }
    }

    /// Calls a tool of the gateway.
    pub fn gateway(tool: &str, input: Value) -> Self {
        Self::tool(&format!("mcp__aumos__{tool}"), input)
    }

    /// Runs a command with the CLI's own shell tool.
    pub fn shell(command: &str) -> Self {
        Self::Shell(command.into())
    }

    /// `kind` is `general-purpose`, or `<plugin>:<agent>` for one of the package's.
    pub fn subagent(kind: &str, script: impl Into<Vec<Step>>) -> Self {
        Self::Subagent { kind: kind.into(), script: script.into() }
    }

    /// Answers, and ends the turn.
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    /// Fails with this HTTP status, and an ordinary error.
    pub fn status(status: u16) -> Self {
        let body = json!({"type": "error", "error": {"type": "api_error", "message": "scripted failure"}});
        Self::Fail { status, headers: Vec::new(), body }
    }

    /// The same step, once `delay` has passed.
    pub fn after(self, delay: Duration) -> Self {
        Self::After(delay, Box::new(self))
    }

    /// This step, with a pause after the first event of its answer.
    pub fn slow(self, pause: Duration) -> Self {
        Self::Slow(pause, Box::new(self))
    }

    fn undelayed(&self) -> &Self {
        if let Self::After(_, step) | Self::Slow(_, step) = self { step.undelayed() } else { self }
    }
}

/// What a call gave back, as the model saw it.
#[derive(Clone, Debug)]
pub struct ToolResult {
    /// The step's index, such as `2`, or `2.0` for the first step of the subagent that step 2 started.
    pub step: String,
    /// Only `claude` says.
    pub is_error: Option<bool>,
    /// The text of the result.
    pub output: String,
}

/// Serves on the machine's loopback until the machine ends.
pub struct Model {
    url: String,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    script: Mutex<Vec<Step>>,
    requests: Mutex<Vec<Request>>,
    results: Mutex<(HashSet<String>, Vec<ToolResult>)>,
    serial: AtomicU64,
    /// Only as the vendors does it ask for a login.
    subscription: Option<Mutex<Subscription>>,
}

/// The wire format of one vendor.
trait Dialect {
    /// Without tools, the CLI is asking for a title or a summary.
    fn offers_tools(&self, request: &Value) -> bool;
    /// The call id, the output and whether it is an error, for each result in the conversation.
    fn results<'r>(&self, request: &'r Value) -> Vec<(&'r str, &'r Value, Option<bool>)>;
    fn answer(&self, request: &Value, step: &Step, call: &Call) -> http::Response;
}

struct Call {
    id: String,
    /// The prompt that tells a subagent's conversation which script is its own.
    subagent_prompt: String,
    cached_tokens: u64,
}

const SUBAGENT_MARK: &str = "Follow script ";

impl Model {
    /// Listens on a free port, and answers each conversation with `script`.
    pub fn start(script: impl Into<Vec<Step>>) -> Self {
        Self::at("127.0.0.1:0", script)
    }

    /// Like [`Self::start`], at `address`.
    pub fn at(address: &str, script: impl Into<Vec<Step>>) -> Self {
        let listener = TcpListener::bind(address).expect("listen for the model");
        let url = format!("http://{}", listener.local_addr().expect("own address"));
        let shared = Arc::new(Shared { script: Mutex::new(script.into()), ..Shared::default() });
        shared.accept(listener, |connection| connection);
        Self { url, shared }
    }

    /// Serves under the vendors' own host names, to a key with [`vendor::KEY_MARK`] in it or to the [`Subscription`].
    pub fn as_vendors(m: &Machine, script: impl Into<Vec<Step>>) -> Self {
        let (listener, tls) = vendor::listen(m);
        let subscription = Some(Mutex::new(Subscription::new()));
        let shared = Arc::new(Shared { script: Mutex::new(script.into()), subscription, ..Shared::default() });
        shared.accept(listener, move |connection| {
            rustls::StreamOwned::new(rustls::ServerConnection::new(tls.clone()).expect("begin TLS"), connection)
        });
        Self { url: "https://api.anthropic.com".into(), shared }
    }

    /// The login of a model of [`Self::as_vendors`]. Requests wait while this is held.
    pub fn subscription(&self) -> MutexGuard<'_, Subscription> {
        self.shared.subscription.as_ref().expect("a model that stands in for the vendors").lock().expect("lock")
    }

    /// The requests that asked for an answer.
    pub fn questions(&self) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.body.get("model").is_some()).collect()
    }

    /// For `ANTHROPIC_BASE_URL`. Add `/v1` for codex's `openai_base_url`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Replaces the script, for the next run.
    pub fn set_script(&self, script: impl Into<Vec<Step>>) {
        *self.shared.script.lock().expect("lock") = script.into();
    }

    /// Every request so far, the oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.requests.lock().expect("lock").clone()
    }

    /// Every tool result so far, once each.
    pub fn results(&self) -> Vec<ToolResult> {
        self.shared.results.lock().expect("lock").1.clone()
    }

    /// The latest output of a step; see [`ToolResult::step`].
    #[track_caller]
    pub fn output(&self, step: &str) -> String {
        let results = self.results();
        let found = results.iter().rfind(|result| result.step == step);
        found.unwrap_or_else(|| panic!("step {step} has no result among {results:#?}")).output.clone()
    }
}

impl Shared {
    fn accept<S: Read + Write + Send + 'static>(
        self: &Arc<Self>,
        listener: TcpListener,
        wrap: impl Fn(TcpStream) -> S + Send + 'static,
    ) {
        let shared = Arc::clone(self);
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let _ = connection.set_nodelay(true);
                let (shared, connection) = (Arc::clone(&shared), wrap(connection));
                std::thread::spawn(move || shared.serve(connection));
            }
        });
    }

    fn serve(&self, connection: impl Read + Write) {
        http::serve(connection, |request| {
            self.requests.lock().expect("lock").push(request.clone());
            if let Some(answer) =
                self.subscription.as_ref().and_then(|login| login.lock().expect("lock").intercept(request))
            {
                return answer;
            }
            let dialect: &dyn Dialect = match request.path.split('?').next().and_then(|path| path.rsplit('/').next()) {
                Some("messages") => &anthropic::Messages,
                Some("responses") => &openai::Responses,
                _ => return http::Response::json(404, &json!({})),
            };
            // This status makes codex give up WebSockets at once.
            if request.header("upgrade").is_some() {
                return http::Response::json(426, &json!({}));
            }
            self.take_turn(dialect, &request.body)
        });
    }

    fn take_turn(&self, dialect: &dyn Dialect, request: &Value) -> http::Response {
        let mut place = subagent_place(request);
        let mut script = self.script.lock().expect("lock").clone();
        for &index in &place {
            script = match script.get(index).map(Step::undelayed) {
                Some(Step::Subagent { script, .. }) => script.clone(),
                _ => Vec::new(),
            };
        }
        let next = self.record_results(dialect, request);
        place.push(next);
        let mut step =
            script.get(next).filter(|_| dialect.offers_tools(request)).cloned().unwrap_or(Step::text("done"));
        while let Step::After(delay, delayed) = step {
            std::thread::sleep(delay);
            step = *delayed;
        }
        let (pause, step) = if let Step::Slow(pause, step) = step { (pause, *step) } else { (Duration::ZERO, step) };

        let place = place.iter().map(usize::to_string).collect::<Vec<_>>().join("-");
        let id = format!("call_{place}_{}", self.serial.fetch_add(1, Ordering::Relaxed));
        let cached_tokens = if self.subscription.is_some() { CACHED_TOKENS } else { 0 };
        let call = Call { id, subagent_prompt: format!("{SUBAGENT_MARK}{place}."), cached_tokens };
        let mut answer = match step {
            Step::Fail { status, headers, body } => http::Response::json(status, &body).with_headers(headers),
            step => dialect.answer(request, &step, &call),
        };
        answer.pause = pause;
        answer
    }

    /// Keeps the results that are new, and returns the index of the conversation's next step.
    fn record_results(&self, dialect: &dyn Dialect, request: &Value) -> usize {
        let (seen, results) = &mut *self.results.lock().expect("lock");
        let mut next = 0;
        for (id, output, is_error) in dialect.results(request) {
            let Some(place) = id.split('_').nth(1) else { continue };
            next = next.max(parse_place(place).last().map_or(0, |index| index + 1));
            if seen.insert(id.into()) {
                results.push(ToolResult { step: place.replace('-', "."), is_error, output: flatten(output) });
            }
        }
        next
    }
}

/// The steps that led to this conversation: none for the main one.
fn subagent_place(request: &Value) -> Vec<usize> {
    let opening = flatten(&request["messages"][0]["content"]);
    let place = opening.split_once(SUBAGENT_MARK).and_then(|(_, rest)| rest.split('.').next());
    place.map(parse_place).unwrap_or_default()
}

fn parse_place(place: &str) -> Vec<usize> {
    place.split('-').filter_map(|index| index.parse().ok()).collect()
}

/// Content is a string, or a list of blocks.
fn flatten(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks.iter().map(flatten).collect::<Vec<_>>().join("\n"),
        block => block["text"].as_str().map_or_else(|| block.to_string(), String::from),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
