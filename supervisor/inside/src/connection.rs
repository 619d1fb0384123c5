//! A blocking MCP client for the gateway that `$AUMOS_MCP_CONFIG` names.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use aumos_amp::{ALWAYS_GRANTED, GATEWAY_NAME};
use aumos_home::{Code, Error, Result};
use serde_json::{Map, Value, json};

use super::bridge;

const PROTOCOL_VERSION: &str = "2025-11-25";

pub struct Connection {
    socket: BufReader<UnixStream>,
    requests: u64,
    as_of: Option<String>,
}

/// A tool's result, whose text is JSON.
pub struct Reply {
    pub text: String,
    pub refused: bool,
}

impl Connection {
    pub fn open() -> Result<Self> {
        let socket = BufReader::with_capacity(64 << 10, bridge::connect(&configured_socket()?)?);
        let mut connection = Self { socket, requests: 0, as_of: std::env::var("AUMOS_AS_OF").ok() };
        let client = json!({ "name": "aumos-supervisor", "version": env!("CARGO_PKG_VERSION") });
        let hello = json!({ "protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client });
        connection.request("initialize", hello)?;
        connection.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        Ok(connection)
    }

    pub fn tools(&mut self) -> Result<Value> {
        Ok(self.request("tools/list", json!({}))?["tools"].take())
    }

    /// Fills in `asOf` where `arguments` has none.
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
        let mut request = json!({ "jsonrpc": "2.0", "id": self.requests, "method": method });
        request["params"] = parameters;
        self.send(&request)?;
        let mut line = String::new();
        if self.socket.read_line(&mut line).map_err(broken)? == 0 {
            return Err(broken("it hung up; has the run ended?"));
        }
        let mut response: Value = serde_json::from_str(&line).map_err(broken)?;
        match response["error"]["message"].as_str() {
            Some(refusal) => Err(broken(refusal)),
            None => response.get_mut("result").map(Value::take).ok_or_else(|| broken("a response holds no result")),
        }
    }

    fn send(&mut self, message: &Value) -> Result {
        self.socket.get_mut().write_all(format!("{message}\n").as_bytes()).map_err(broken)
    }
}

impl Reply {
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
        Err(Error::new(Code::CallRefused, format!("{}: {}", said("code"), said("message"))))
    }
}

fn broken(cause: impl std::fmt::Display) -> Error {
    Error::new(Code::NoGateway, format!("the gateway did not answer: {cause}"))
}

/// The config tells other clients to run `bridge SOCKET`. We are that program, and save its process.
fn configured_socket() -> Result<PathBuf> {
    let unusable = |message: String| Error::new(Code::NoGateway, message).with_status(aumos_home::Status::BadInput);
    let path = std::env::var_os("AUMOS_MCP_CONFIG").ok_or_else(|| {
        unusable(
            "this works only inside a run; try `aumos-supervisor run INSTANCE -- aumos-supervisor call TOOL`".into(),
        )
    })?;
    let shown = Path::new(&path).display();
    let bytes = std::fs::read(&path).map_err(Error::io(format!("read AUMOS_MCP_CONFIG, {shown}")))?;
    let config = aumos_amp::json::parse(&bytes).map_err(|fault| unusable(format!("{shown}: {fault}")))?;
    match config["mcpServers"][GATEWAY_NAME]["args"].as_array().map(Vec::as_slice) {
        Some([command, Value::String(socket)]) if command == "bridge" => Ok(socket.into()),
        _ => Err(unusable(format!("{shown} does not name the gateway; leave AUMOS_MCP_CONFIG as the run set it"))),
    }
}
