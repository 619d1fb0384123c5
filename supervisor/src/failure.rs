//! How a command fails: an exit status, a stable code, and a message with the cause and the remedy.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use aumos_amp::text;

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// The published exit statuses, other than 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Failed = 1,
    BadInput = 2,
    CannotContain = 3,
    Busy = 4,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub status: Status,
    /// Lower case with hyphens, and never renamed: hosts match on it.
    pub code: &'static str,
    pub message: String,
}

impl Failure {
    pub fn new(status: Status, code: &'static str, message: impl Display) -> Self {
        let message = message.to_string();
        Self { status, code, message }
    }

    /// The run or the check failed.
    pub fn failed(code: &'static str, message: impl Display) -> Self {
        Self::new(Status::Failed, code, message)
    }

    /// The command, or a file that it names, is at fault.
    pub fn bad_input(code: &'static str, message: impl Display) -> Self {
        Self::new(Status::BadInput, code, message)
    }

    /// For `map_err`: `action` completes "cannot …", as in "write /some/file".
    pub fn io(action: impl Display) -> impl FnOnce(std::io::Error) -> Self {
        move |error| match error.kind() {
            std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded => {
                Self::failed("disk-full", format!("cannot {action}: the disk is full; free some space and try again"))
            }
            _ => Self::failed("io", format!("cannot {action}: {error}")),
        }
    }

    pub fn report(&self) -> ExitCode {
        // With stderr closed, the status is all that is left to report with.
        let _ = writeln!(std::io::stderr(), "error: {}", text::block(&self.message));
        ExitCode::from(self.status as u8)
    }
}
