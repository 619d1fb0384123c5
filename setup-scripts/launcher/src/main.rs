//! `aumos-launcher SLOT PROGRAM [ARG...]`: becomes one of the caller's run accounts, and executes PROGRAM.
//!
//! This is the only privileged code at run time. The caller is not trusted: it names a slot and never a uid, and
//! only a file of root's says whose slot that is. PROGRAM is not touched until every privilege is gone.

#![cfg_attr(target_os = "linux", forbid(unsafe_code))]

mod accounts;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod os;

use std::convert::Infallible;
use std::fmt::Display;
use std::io::Write;
use std::os::fd::RawFd;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

const USAGE: &str = "usage: aumos-launcher SLOT PROGRAM [ARG...], where SLOT is a number and PROGRAM an absolute path";

/// What shells report for a program that was found but could not be started.
const REFUSED: u8 = 126;

/// One line that says why nothing was started.
struct Refusal(String);

/// For `map_err`: `step` completes "cannot …".
fn cannot<E: Display>(step: &str) -> impl Fn(E) -> Refusal {
    move |cause| Refusal(format!("cannot {step}: {cause}"))
}

fn main() -> ExitCode {
    if std::env::args_os().skip(1).eq(["--help"]) {
        let _ = writeln!(std::io::stdout(), "{USAGE}\nRuns PROGRAM under one of your run accounts.");
        return ExitCode::SUCCESS;
    }
    let Err(Refusal(cause)) = launch();
    // The status still says it if stderr is gone.
    let _ = writeln!(std::io::stderr(), "aumos-launcher: {cause}");
    ExitCode::from(REFUSED)
}

fn launch() -> Result<Infallible, Refusal> {
    close_inherited_descriptors()?;

    let mut arguments = std::env::args_os().skip(1);
    let slot = arguments.next().and_then(|slot| accounts::number(slot.to_str()?));
    let program = arguments.next().map(PathBuf::from).filter(|program| program.is_absolute());
    let (Some(slot), Some(program)) = (slot, program) else {
        return Err(Refusal(USAGE.into()));
    };

    let grant = accounts::grant(nix::unistd::getuid().as_raw(), slot)?;
    os::require_privilege()?;
    os::drop_privileges_for_good(&grant)?;

    std::env::set_current_dir("/").map_err(cannot("change to /"))?;
    // Nothing above read the environment, and none of it goes on.
    let cause = Command::new(&program).args(arguments).env_clear().exec();
    Err(Refusal(format!("the run account cannot execute {program:?}: {cause}")))
}

/// Keeps 0, 1 and 2, which Rust's runtime has already pointed at /dev/null if they were closed.
fn close_inherited_descriptors() -> Result<(), Refusal> {
    let listing = std::fs::read_dir(os::OPEN_DESCRIPTORS).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = listing.map_err(cannot("list the open descriptors"))?;
    let open: Vec<RawFd> = entries.into_iter().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|&descriptor| descriptor > 2) {
        // A descriptor is released whatever `close` answers, and the listing's own is closed already.
        let _ = nix::unistd::close(descriptor);
    }
    Ok(())
}
