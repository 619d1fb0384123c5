//! A blocking MCP client for the gateway that `$AUMOS_MCP_CONFIG` names.

use std::io::{BufRead, BufReader, Read};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use aumos_amp::mcp::LARGEST_MESSAGE;
use aumos_amp::{ALWAYS_GRANTED, GATEWAY_NAME};
use serde_json::{Map, Value, json};

use crate::bridge;
use crate::error::{InsideError, Result};
use crate::rpc::Message;

const PROTOCOL_VERSION: &str = "2025-11-25";

/// A session with the gateway of the run that this process is in.
pub struct Client {
    socket: BufReader<UnixStream>,
    requests: u64,
    as_of: Option<String>,
}

/// A tool's result.
pub struct Reply {
    /// JSON, as it was sent.
    pub text: String,
    /// Whether it holds an error and no answer.
    pub refused: bool,
}

impl Client {
    /// Connects, and makes MCP's handshake.
    pub fn open() -> Result<Self> {
        let socket = BufReader::with_capacity(64 << 10, bridge::connect(&configured_socket()?)?);
        let mut client = Self { socket, requests: 0, as_of: std::env::var("AUMOS_AS_OF").ok() };

        let ourselves = json!({ "name": "aumos-supervisor", "version": env!("CARGO_PKG_VERSION") });
        let hello = json!({ "protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": ourselves });
        client.request("initialize", hello)?;
        Message::notification("notifications/initialized").send(client.socket.get_ref()).map_err(broken)?;
        Ok(client)
    }

    /// The tools that this run is served, as MCP lists them.
    pub fn tools(&mut self) -> Result<Value> {
        Ok(self.request("tools/list", json!({}))?["tools"].take())
    }

    /// Calls a tool, and fills in `asOf` where `arguments` has none.
    pub fn call(&mut self, tool: &str, mut arguments: Map<String, Value>) -> Result<Reply> {
        if !ALWAYS_GRANTED.contains(&tool) && !arguments.contains_key("asOf") {
            let as_of = match self.as_of.clone() {
                Some(as_of) => as_of.into(),
                None => self.call("invocation_read", Map::new())?.accepted()?["asOf"].take(),
            };
            arguments.insert("asOf".into(), as_of);
        }

        let mut result = self.request("tools/call", json!({ "name": tool, "arguments": arguments }))?;
        match result.pointer_mut("/content/0/text").map(Value::take) {
            Some(Value::String(text)) => Ok(Reply { text, refused: result["isError"] == true }),
            _ => Err(broken("a result holds no text")),
        }
    }

    fn request(&mut self, method: &str, parameters: Value) -> Result<Value> {
        self.requests += 1;
        Message::request(self.requests, method, parameters).send(self.socket.get_ref()).map_err(broken)?;

        let mut line = Vec::new();
        if self.socket.read_until(b'\n', &mut line).map_err(broken)? == 0 {
            return Err(broken("it hung up; has the run ended?"));
        }
        Message::parse(&line).ok_or_else(|| broken("a response is not JSON"))?.into_result().map_err(broken)
    }
}

impl Reply {
    /// The answer or the refusal, parsed.
    pub fn json(&self) -> Result<Value> {
        serde_json::from_str(&self.text).map_err(broken)
    }

    /// The answer, or the refusal as a failure.
    pub fn accepted(&self) -> Result<Value> {
        let answer = self.json()?;
        if !self.refused {
            return Ok(answer);
        }
        let said = |key| answer["error"][key].as_str().unwrap_or_default();
        Err(InsideError::Refused(format!("{}: {}", said("code"), said("message"))))
    }
}

/// Reads the arguments of a call, which are one JSON object.
pub fn read_arguments(source: impl Read) -> Result<Map<String, Value>> {
    let json = aumos_store::read_at_most(source, LARGEST_MESSAGE as u64).map_err(|error| {
        if aumos_store::is_too_large(&error) {
            InsideError::BadArguments(format!("they are over {} MiB, the limit of a message", LARGEST_MESSAGE >> 20))
        } else {
            InsideError::io("read the arguments")(error)
        }
    })?;
    match aumos_amp::json::parse(&json).map_err(|fault| InsideError::BadArguments(fault.to_string()))? {
        Value::Object(arguments) => Ok(arguments),
        _ => Err(InsideError::BadArguments(r#"they must be an object, such as '{"path":"notes.md"}'"#.into())),
    }
}

fn broken(cause: impl std::fmt::Display) -> InsideError {
    InsideError::NoGateway(format!("the gateway did not answer: {cause}"))
}

/// The config tells other clients to run `bridge SOCKET`. We are that program, and save its process.
fn configured_socket() -> Result<PathBuf> {
    let path = std::env::var_os("AUMOS_MCP_CONFIG").ok_or_else(|| {
        InsideError::NotInRun(
            "this works only inside a run; try `aumos-supervisor run INSTANCE -- aumos-supervisor call TOOL`".into(),
        )
    })?;

    let shown = Path::new(&path).display();
    let bytes = std::fs::read(&path).map_err(InsideError::io(format!("read AUMOS_MCP_CONFIG, {shown}")))?;
    let config = aumos_amp::json::parse(&bytes).map_err(|fault| InsideError::NotInRun(format!("{shown}: {fault}")))?;
    match config["mcpServers"][GATEWAY_NAME]["args"].as_array().map(Vec::as_slice) {
        Some([command, Value::String(socket)]) if command == "bridge" => Ok(socket.into()),
        _ => Err(InsideError::NotInRun(format!(
            "{shown} does not name the gateway; leave AUMOS_MCP_CONFIG as the run set it"
        ))),
    }
}
