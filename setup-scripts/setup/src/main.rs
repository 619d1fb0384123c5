//! `aumos-setup`: the one step that needs root.
//!
//! It compares the machine with what should be there, lists the differences as [`change::Change`]s, and applies them
//! in order. So a dry run prints just what a real one does, and repeating an interrupted one finishes it.

#![forbid(unsafe_code)]

mod accounts;
mod arguments;
mod change;
mod denials;
mod error;
mod install;
mod layout;
mod lock;
mod plan;
mod platform;
mod service;
mod table;
mod uninstall;

use std::io::Write;
use std::process::ExitCode;

use nix::sys::stat::{Mode, umask};

use crate::arguments::{Action, Arguments};
use crate::error::{Error, Result};
use crate::platform::Platform;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {error}");
            ExitCode::from(error.status())
        }
    }
}

fn run() -> Result {
    let Arguments { action, dry_run } = Arguments::parse(std::env::args_os().skip(1))?;
    let install = match action {
        Action::Print(text) => {
            say(text);
            return Ok(());
        }
        Action::Install(request) => Some(request),
        Action::Uninstall => None,
    };
    if !dry_run && !nix::unistd::geteuid().is_root() {
        return Err(Error::NotRoot);
    }
    // Nothing is open to others before its mode has been set on purpose.
    umask(Mode::from_bits_truncate(0o077));
    let _only_one = if dry_run { None } else { Some(lock::SetupLock::take()?) };

    let plan = match &install {
        Some(request) => install::plan(Platform::HOST, request)?,
        None => uninstall::plan(Platform::HOST)?,
    };
    for change in plan.changes() {
        say(change);
        if !dry_run {
            change.apply()?;
        }
    }
    say(match (plan.changes().len(), dry_run, install) {
        (0, _, _) => "Nothing to change.",
        (_, true, _) => "This was a dry run, and nothing was changed.",
        (_, false, Some(_)) => "Installed. Check it with `aumos-supervisor doctor`; there is no need to log in again.",
        (_, false, None) => "Removed. State directories, such as ~/.aumos, were not touched.",
    });
    Ok(())
}

/// A closed stdout is no reason to leave the machine half set up.
fn say(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}
