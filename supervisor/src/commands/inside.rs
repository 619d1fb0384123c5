//! The commands that work inside a run: `call` for a shell, and those that the run itself starts.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use aumos_home::{Code, Error, Result, Status};
use aumos_inside::{Client, InsideError, bridge, read_arguments, reference, remote};

use crate::output::{self, Format};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make one gateway call, from inside a run
    ///
    /// Prints the answer as one line of JSON. A refusal is printed too, and exits 1. asOf is filled in when it is left
    /// out. With no TOOL, lists the tools that this run is served.
    Call {
        /// A gateway tool, such as invocation_read
        tool: Option<String>,
        /// The arguments, as a JSON object, or - to read them from stdin
        #[arg(value_name = "JSON")]
        arguments: Option<String>,
        /// List the tools with their schemas, as JSON. An answer is always JSON
        #[arg(long)]
        json: bool,
    },
    /// Join stdin and stdout to a run's gateway
    #[command(hide = true)]
    Bridge { socket: PathBuf },
    /// Act as the reference runtime, from inside a run
    #[command(hide = true)]
    Reference,
    /// Join stdin and stdout to a package's remote MCP server
    #[command(hide = true, name = remote::COMMAND)]
    RemoteServer,
}

impl Command {
    pub fn run(self) -> Result {
        match self {
            Self::Call { tool: Some(tool), arguments, .. } => call(&tool, arguments.as_deref().unwrap_or("{}")),
            Self::Call { tool: None, json, .. } => list_tools(Format { json }),
            Self::Bridge { socket } => bridge::run(&socket).map_err(published),
            Self::Reference => reference::run(&output::note).map_err(published),
            Self::RemoteServer => remote::run().map_err(published),
        }
    }
}

fn call(tool: &str, typed: &str) -> Result {
    let arguments = if typed == "-" { read_arguments(io::stdin()) } else { read_arguments(typed.as_bytes()) };
    let reply = arguments.and_then(|arguments| Client::open()?.call(tool, arguments)).map_err(published)?;

    if io::stdout().is_terminal() {
        output::json(&reply.json().map_err(published)?)?;
    } else {
        // A vendor's body may be large, and is to stay as it was sent. JSON has line breaks only between its tokens.
        let line = if reply.text.contains(['\n', '\r']) { &reply.text.replace(['\n', '\r'], " ") } else { &reply.text };
        writeln!(io::stdout(), "{line}").map_err(Error::io("write to stdout"))?;
    }
    if reply.refused { reply.accepted().map(drop).map_err(published) } else { Ok(()) }
}

fn list_tools(format: Format) -> Result {
    let tools = Client::open().and_then(|mut gateway| gateway.tools()).map_err(published)?;
    format.print(&tools, || {
        let rows = tools.as_array().into_iter().flatten().map(|tool| {
            let description = tool["description"].as_str().unwrap_or_default();
            let first_sentence = description.split_inclusive(". ").next().unwrap_or_default();
            [tool["name"].as_str().unwrap_or_default().into(), first_sentence.trim().into()]
        });
        crate::show::table(["TOOL", "WHAT IT DOES"], rows)
    })
}

fn published(error: InsideError) -> Error {
    match error {
        InsideError::NotInRun(_) => Error::new(Code::NoGateway, error).with_status(Status::BadInput),
        InsideError::NoGateway(_) => Error::new(Code::NoGateway, error),
        InsideError::BadArguments(_) => Error::new(Code::InvalidArguments, error),
        InsideError::BadRehearsal(_) => Error::new(Code::InvalidPackage, error),
        InsideError::Refused(_) => Error::new(Code::CallRefused, error),
        InsideError::Remote(_) => Error::new(Code::ServerFailed, error),
        _ => Error::new(Code::Io, error),
    }
}
