//! `.mcp.json`: the MCP servers that a package brings. Variables are left unexpanded.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{GATEWAY_NAME, Issue};

/// The file's name, at the root of a package.
pub const FILE: &str = ".mcp.json";
/// The size in bytes of the largest MCP message, in either direction.
pub const LARGEST_MESSAGE: usize = 32 << 20;

/// How one of a package's servers is reached.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Server {
    /// A program, spoken to over its stdin and stdout.
    Stdio {
        /// The program.
        command: String,
        /// Its arguments.
        args: Vec<String>,
        /// The variables that it is given.
        env: BTreeMap<String, String>,
    },
    /// `transport` is `http` or `sse`.
    Http {
        /// How messages travel.
        transport: String,
        /// Where it listens.
        url: String,
        /// Sent with each request.
        headers: BTreeMap<String, String>,
    },
}

/// Keys that only a vendor knows are passed over.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Declared {
    r#type: Option<String>,
    command: String,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    url: String,
    headers: BTreeMap<String, String>,
}

/// The servers of a parsed `.mcp.json`, by name.
pub fn servers(document: &Value) -> Result<BTreeMap<String, Server>, Vec<Issue>> {
    let Some(declared) = document["mcpServers"].as_object() else {
        return Err(vec![Issue::new("mcpServers", "must be an object with one member for each server")]);
    };
    let (mut servers, mut issues) = (BTreeMap::new(), Vec::new());
    for (name, declared) in declared {
        match check_name(name).and_then(|()| server(declared)) {
            Ok(server) => drop(servers.insert(name.clone(), server)),
            Err(message) => issues.push(Issue::new(format!("mcpServers.{name}"), message)),
        }
    }
    if issues.is_empty() { Ok(servers) } else { Err(issues) }
}

fn check_name(name: &str) -> Result<(), String> {
    if !(1..=64).contains(&name.len()) || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) {
        return Err("a server's name is 1 to 64 letters, digits, `-`, `_` or `.`".into());
    }
    // The CLIs fold punctuation to `_` and part a server from its tool with `__`.
    let folded = format!("{}__", name.to_ascii_lowercase().replace(['-', '.'], "_"));
    if folded.starts_with(&format!("{GATEWAY_NAME}__")) {
        return Err(format!("its tools would pass for the gateway's, which is named {GATEWAY_NAME}; rename it"));
    }
    Ok(())
}

fn server(declared: &Value) -> Result<Server, String> {
    if !declared.is_object() {
        return Err("must be an object with a command or a url".into());
    }
    let Declared { r#type, command, args, env, url, headers } =
        serde_path_to_error::deserialize(declared).map_err(|error| error.to_string())?;
    match r#type.as_deref().unwrap_or(if command.is_empty() && !url.is_empty() { "http" } else { "stdio" }) {
        "stdio" if command.is_empty() => Err("needs a command or a url".into()),
        "stdio" => Ok(Server::Stdio { command, args, env }),
        "http" | "streamable-http" | "sse" if url.is_empty() => Err("needs a url".into()),
        "http" | "streamable-http" => Ok(Server::Http { transport: "http".into(), url, headers }),
        "sse" => Ok(Server::Http { transport: "sse".into(), url, headers }),
        other => Err(format!("its type {other:?} is not one of stdio, http, sse")),
    }
}
