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

fn main() -> ExitCode {
    if let Some(status) = aumos_inside::early_entry(&std::env::args_os().collect::<Vec<_>>()) {
        return status;
    }
    cli::main()
}
