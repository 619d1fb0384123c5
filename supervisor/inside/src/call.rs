//! `call`: the gateway for a shell.

use std::io::{self, IsTerminal, Read, Write};

use aumos_gateway::LARGEST_MESSAGE;
use aumos_home::output::{self, Format};
use aumos_home::{Code, Error, Result};
use serde_json::{Map, Value};

use super::connection::Connection;

pub fn one(tool: &str, arguments: Option<&str>) -> Result {
    let arguments = match arguments {
        None => Map::new(),
        Some("-") => object(&piped()?)?,
        Some(typed) => object(typed.as_bytes())?,
    };
    let reply = Connection::open()?.call(tool, arguments)?;
    if io::stdout().is_terminal() {
        output::json(&reply.json()?)?;
    } else {
        // A vendor's body may be large, and is to stay as it was sent. JSON has line breaks only between its tokens.
        let line = if reply.text.contains(['\n', '\r']) { &reply.text.replace(['\n', '\r'], " ") } else { &reply.text };
        writeln!(io::stdout(), "{line}").map_err(Error::io("write to stdout"))?;
    }
    if reply.refused { reply.accepted().map(drop) } else { Ok(()) }
}

pub fn list(format: Format) -> Result {
    let tools = Connection::open()?.tools()?;
    format.print(&tools, || {
        let rows = tools.as_array().into_iter().flatten().map(|tool| {
            let description = tool["description"].as_str().unwrap_or_default();
            let first_sentence = description.split_inclusive(". ").next().unwrap_or_default();
            [tool["name"].as_str().unwrap_or_default().into(), first_sentence.trim().into()]
        });
        output::table(["TOOL", "WHAT IT DOES"], rows)
    })
}

fn piped() -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin().take(LARGEST_MESSAGE as u64 + 1).read_to_end(&mut bytes).map_err(Error::io("read stdin"))?;
    if bytes.len() > LARGEST_MESSAGE {
        let message = format!("the arguments are over {} MiB, the limit of a message", LARGEST_MESSAGE >> 20);
        return Err(Error::new(Code::InvalidArguments, message));
    }
    Ok(bytes)
}

fn object(json: &[u8]) -> Result<Map<String, Value>> {
    let fault = match aumos_amp::json::parse(json) {
        Ok(Value::Object(arguments)) => return Ok(arguments),
        Ok(_) => r#"they must be an object, such as '{"path":"notes.md"}'"#.into(),
        Err(fault) => fault.to_string(),
    };
    Err(Error::new(Code::InvalidArguments, format!("cannot read the arguments: {fault}")))
}
