//! What executes under a run account: the keeper's entry, the gateway's client, the reference runtime, and the bridges
//! between an agent's stdio and a server. These are entries of a program, so they use its streams and its environment.
//! None of them can open the state directory.
//!
//! ```no_run
//! let mut gateway = aumos_inside::Client::open()?;
//! let invocation = gateway.call("invocation_read", serde_json::Map::new())?.accepted()?;
//! println!("judging {}", invocation["asOf"]);
//! # Ok::<(), aumos_inside::InsideError>(())
//! ```

#![forbid(unsafe_code)]

pub mod bridge;
mod client;
mod error;
pub mod reference;
mod rehearsal;
pub mod remote;
mod rpc;

use std::ffi::OsString;
use std::process::ExitCode;

use aumos_sandbox::{keeper, probe};

pub use self::client::{Client, Reply, read_arguments};
pub use self::error::InsideError;

/// Acts as the keeper or as a probe if the program's `arguments` ask for one, and returns its exit status. Both must
/// stay single-threaded and small, so call this before anything else.
pub fn early_entry(arguments: &[OsString]) -> Option<ExitCode> {
    match arguments {
        [_, first, folder] if first == keeper::ARGUMENT => Some(keeper::main(folder.as_ref())),
        [_, first, attempt, target] if first == probe::ARGUMENT => {
            Some(probe::main(&attempt.to_string_lossy(), &target.to_string_lossy()))
        }
        _ => None,
    }
}
