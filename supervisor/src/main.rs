//! Runs AI fund managers under their own OS accounts.

#![forbid(unsafe_code)]

mod book;
mod cli;
mod commands;
mod show;

use std::process::ExitCode;

use aumos_home::{flags, output, process, prompt};
use aumos_sandbox::{keeper, probe};

fn main() -> ExitCode {
    // These must stay single-threaded and small, so they start before anything else does.
    match &std::env::args_os().collect::<Vec<_>>()[..] {
        [_, first, folder] if first == keeper::ARGUMENT => return keeper::main(folder.as_ref()),
        [_, first, attempt, target] if first == probe::ARGUMENT => {
            return probe::main(&attempt.to_string_lossy(), &target.to_string_lossy());
        }
        _ => {}
    }
    match cli::main() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => output::error(&failure),
    }
}
