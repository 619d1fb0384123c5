//! Runs AI fund managers under their own OS accounts.

#![forbid(unsafe_code)]
#![allow(dead_code, unused_imports)]

mod book;
mod cli;
mod client;
mod credentials;
mod data;
mod failure;
mod home;
mod output;
mod packages;
mod policy;
mod programs;
mod recipes;
mod run;
mod service;
mod vendor;

use std::process::ExitCode;

fn main() -> ExitCode {
    // A keeper must stay single-threaded and small, so it starts before anything else does.
    if let [_, first, folder] = &std::env::args_os().collect::<Vec<_>>()[..]
        && first == aumos_sandbox::keeper::ARGUMENT
    {
        return aumos_sandbox::keeper::main(folder.as_ref());
    }
    match cli::main() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}
