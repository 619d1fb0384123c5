//! Runs AI fund managers under their own OS accounts.

#![forbid(unsafe_code)]

mod book;
mod cli;
mod client;
mod data;
mod failure;
mod home;
mod output;
mod packages;
mod recipes;
mod service;

use std::process::ExitCode;

fn main() -> ExitCode {
    match cli::main() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}
