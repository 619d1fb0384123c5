//! MCP's messages, as the gateway's client and the bridge to a remote server both read and write them.

use std::fmt;
use std::io::{self, Write};

use serde_json::{Value, json};

pub(crate) const METHOD_NOT_FOUND: i32 = -32601;
pub(crate) const SERVER_ERROR: i32 = -32000;

/// One JSON-RPC object. Members that we do not know are kept, since a bridge must pass them on.
pub(crate) struct Message(Value);

impl Message {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok().filter(Value::is_object).map(Self)
    }

    pub fn request(id: u64, method: &str, parameters: Value) -> Self {
        let mut request = Self::notification(method);
        request.0["id"] = id.into();
        request.0["params"] = parameters;
        request
    }

    pub fn notification(method: &str) -> Self {
        Self(json!({"jsonrpc": "2.0", "method": method}))
    }

    /// The answer that says that this request failed.
    pub fn refusal(&self, code: i32, why: &str) -> Self {
        Self(json!({"jsonrpc": "2.0", "id": self.0["id"], "error": {"code": code, "message": why}}))
    }

    pub fn method(&self) -> Option<&str> {
        self.0["method"].as_str()
    }

    pub fn awaits_answer(&self) -> bool {
        self.method().is_some() && self.0.get("id").is_some()
    }

    pub fn answers(&self, request: &Self) -> bool {
        self.method().is_none() && self.0["id"] == request.0["id"]
    }

    /// The version that a server chose, if this is its answer to `initialize`.
    pub fn protocol_version(&self) -> Option<&str> {
        self.0["result"]["protocolVersion"].as_str()
    }

    /// An answer's result, or what it says instead.
    pub fn into_result(mut self) -> Result<Value, String> {
        match self.0["error"]["message"].as_str() {
            Some(refusal) => Err(refusal.into()),
            None => self.0.get_mut("result").map(Value::take).ok_or_else(|| "a response holds no result".into()),
        }
    }

    /// Writes it as one line, in one piece.
    pub fn send(&self, mut to: impl Write) -> io::Result<()> {
        to.write_all(format!("{self}\n").as_bytes())
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
