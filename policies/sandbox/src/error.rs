use std::io;
use std::path::PathBuf;

/// Why a run could not be contained, or its account not cleaned.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "uid {uid} has no run accounts on this machine, and a manager never runs as you; \
         run `sudo aumos-setup install` to make them"
    )]
    NoAccounts { uid: u32 },
    #[error(
        "root cannot be an operator; run `aumos-setup install --operator USER` and use the supervisor as that user"
    )]
    RootOperator,
    #[error("{path} {problem}; run `sudo aumos-setup install` again")]
    BrokenSetup { path: PathBuf, problem: String },
    #[error(
        "this run needs {needed} run accounts and there are {found}; run `sudo aumos-setup install --accounts {needed}`"
    )]
    TooFewAccounts { needed: usize, found: usize },
    #[error(
        "too few run accounts are usable: {reasons}; an administrator must clear them, or add more with `aumos-setup install --accounts N`"
    )]
    AccountsSetAside { reasons: String },
    #[error("stopped waiting for a free run account")]
    GaveUpWaiting,
    #[error("cannot become run account {account}: {said}")]
    Launcher { account: String, said: String },
    #[error("{0}")]
    Keeper(String),
    #[error("the keeper of run account {account} is gone ({source})")]
    KeeperLost { account: String, source: io::Error },
    #[error("cannot make {path} readable for run accounts: {source}")]
    Mirror { path: PathBuf, source: io::Error },
    #[error("cannot {action}: {source}")]
    Io { action: &'static str, source: io::Error },
}

impl Error {
    /// The failure code that hosts see.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoAccounts { .. } | Self::RootOperator | Self::TooFewAccounts { .. } => "no-run-account",
            Self::AccountsSetAside { .. } => "no-run-account",
            Self::BrokenSetup { .. } | Self::Launcher { .. } => "launcher-refused",
            Self::GaveUpWaiting => "busy",
            Self::KeeperLost { .. } => "keeper-lost",
            _ if self.is_disk_full() => "disk-full",
            Self::Keeper(_) | Self::Mirror { .. } | Self::Io { .. } => "cannot-confine",
        }
    }

    fn is_disk_full(&self) -> bool {
        match self {
            Self::Mirror { source, .. } | Self::Io { source, .. } => source.kind() == io::ErrorKind::StorageFull,
            Self::Keeper(said) => said.contains(DISK_FULL),
            _ => false,
        }
    }

    pub(crate) fn io(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, source }
    }
}

const DISK_FULL: &str = "the disk is full; free some space and try again";

/// For `map_err` in the keeper, whose errors cross a socket as text. `action` completes "cannot …".
pub(crate) fn cannot<E: Into<io::Error>>(action: impl std::fmt::Display) -> impl FnOnce(E) -> String {
    move |error| match error.into() {
        error if error.kind() == io::ErrorKind::StorageFull => format!("cannot {action}: {DISK_FULL}"),
        error => format!("cannot {action}: {error}"),
    }
}
