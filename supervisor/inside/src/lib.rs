//! The gateway's own clients, which work inside a run. None of them opens the state directory.

#![forbid(unsafe_code)]

mod bridge;
mod call;
mod connection;
mod reference;
mod rehearsal;
pub mod remote;

use std::path::PathBuf;

use aumos_home::Result;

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
}

impl Command {
    pub fn run(self) -> Result {
        match self {
            Self::Call { tool: Some(tool), arguments, .. } => call::one(&tool, arguments.as_deref()),
            Self::Call { tool: None, json, .. } => call::list(aumos_home::output::Format { json }),
            Self::Bridge { socket } => bridge::run(&socket),
            Self::Reference => reference::run(),
        }
    }
}
