//! Runs AI fund managers under their own OS accounts.

#![forbid(unsafe_code)]

mod cli;
mod commands;
mod flags;
mod interrupts;
mod output;
mod process;
mod prompt;
mod show;

use std::process::ExitCode;

use nix::sys::resource::{Resource, getrlimit, setrlimit};

fn main() -> ExitCode {
    if let Some(status) = aumos_inside::early_entry(&std::env::args_os().collect::<Vec<_>>()) {
        return status;
    }

    // The broker bounds a run's connections by this limit, which is commonly 1,024.
    let raised = |(soft, hard): (u64, u64)| setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(4096)), hard);
    let _ = getrlimit(Resource::RLIMIT_NOFILE).and_then(raised);
    cli::main()
}
