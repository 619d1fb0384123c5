//! Everything that can stop setup.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T = ()> = std::result::Result<T, Error>;

/// Why setup stopped.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}; see `aumos-setup --help`")]
    Usage(String),
    #[error("this needs root; repeat it with sudo, or add --dry-run to see what it would change")]
    NotRoot,
    #[error("root is never an operator; name the ordinary user who will run managers with --operator USER")]
    RootOperator,
    #[error("there is no user {0:?}; name an existing one with --operator USER")]
    UnknownOperator(String),
    #[error("{0} is an account that aumos-setup made, and cannot be an operator")]
    OwnAccountAsOperator(String),
    #[error("another aumos-setup is running; try again when it has finished")]
    AnotherSetup,
    #[error("a run is using {0}; wait for it, or end it with `aumos-supervisor runs cancel`, and try again")]
    AccountBusy(String),
    #[error("the account {0} exists, but is not as aumos-setup makes it; rename or remove it, and try again")]
    NameTaken(String),
    #[error("there are too few free ids from {first} to {last}; choose another range with --first-id")]
    NoFreeId { first: u32, last: u32 },
    #[error("cannot read {path:?}, which must be beside aumos-setup: {cause}; build or unpack the programs together")]
    ProgramMissing { path: PathBuf, cause: io::Error },
    #[error("{0:?} is on a file system mounted nosuid, where the launcher cannot work; remount it without that option")]
    NoSuid(PathBuf),
    #[error("--service needs systemd, which is not running; have your own init start `aumos-supervisor serve`")]
    NoSystemd,
    #[error("{0:?} cannot be written into a service definition; use a path without quotes or control characters")]
    UnquotablePath(PathBuf),
    #[error("{path} starts with {found:?}, not {known:?}; if a newer aumos-setup wrote it, use that one")]
    UnknownFormat { path: &'static str, found: String, known: &'static str },
    #[error("line {line} of {path} is malformed; correct or delete that line, and try again")]
    Malformed { path: &'static str, line: usize },
    #[error("{0:?} is a link or another kind of file than aumos-setup puts there; move it away, and try again")]
    InTheWay(PathBuf),
    #[error("cannot start {program}: {cause}; install it, and try again")]
    ToolMissing { program: String, cause: io::Error },
    #[error("`{command}` failed: {said}; it is safe to try again once that is put right")]
    ToolFailed { command: String, said: String },
    #[error("cannot look up users and groups: {0}")]
    NameService(#[from] nix::Error),
    #[error("cannot {step} {path:?}: {cause}")]
    Io { step: &'static str, path: PathBuf, cause: io::Error },
}

impl Error {
    /// For `map_err`.
    pub fn io(step: &'static str, path: impl AsRef<Path>) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { step, path: path.as_ref().into(), cause }
    }

    /// The exit status that it ends with.
    pub fn status(&self) -> u8 {
        match self {
            Self::Usage(_) | Self::NotRoot | Self::RootOperator => 2,
            Self::UnknownOperator(_) | Self::OwnAccountAsOperator(_) => 2,
            Self::AnotherSetup | Self::AccountBusy(_) => 4,
            _ => 1,
        }
    }
}
