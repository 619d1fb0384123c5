//! What the supervisor's side of the sandbox can fail with.

use std::io;
use std::path::PathBuf;

use crate::fault::Fault;

/// Why a run could not be contained, or its account not cleaned.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Setup has not been run for this operator.
    #[error(
        "uid {uid} has no run accounts on this machine, and a manager never runs as you; \
         run `sudo aumos-setup install` to make them"
    )]
    NoAccounts {
        /// The operator.
        uid: u32,
    },
    /// The caller is root.
    #[error(
        "root cannot be an operator; run `aumos-setup install --operator USER` and use the supervisor as that user"
    )]
    RootOperator,
    /// Something that setup made is missing or changed.
    #[error("{path} {problem}; run `sudo aumos-setup install` again")]
    BrokenSetup {
        /// The file at fault.
        path: PathBuf,
        /// Completes a sentence that begins with the path.
        problem: String,
    },
    /// The whole pool is smaller than one run's need.
    #[error(
        "this run needs {needed} run accounts and there are {found}; run `sudo aumos-setup install --accounts {needed}`"
    )]
    TooFewAccounts {
        /// How many were asked for.
        needed: usize,
        /// The size of the pool.
        found: usize,
    },
    /// Too many accounts could not be confirmed empty and wiped.
    #[error(
        "too few run accounts are usable: {reasons}; an administrator must clear them, or add more with `aumos-setup install --accounts N`"
    )]
    AccountsSetAside {
        /// Each account's name, and what is wrong with it.
        reasons: String,
    },
    /// The caller ended the wait for a lease.
    #[error("stopped waiting for a free run account")]
    GaveUpWaiting,
    /// The launcher would not start a keeper.
    #[error("cannot become run account {account}: {said}")]
    Launcher {
        /// The account's name.
        account: String,
        /// What the launcher wrote to stderr.
        said: String,
    },
    /// The keeper could not do what it was asked. A full disk is reported as [`Self::Io`].
    #[error("{0}")]
    Keeper(String),
    /// The keeper died, or stopped answering.
    #[error("the keeper of run account {account} is gone ({source})")]
    KeeperLost {
        /// The account's name.
        account: String,
        /// How its socket failed.
        source: io::Error,
    },
    /// A program under a closed home could not be copied out.
    #[error("cannot make {path} readable for run accounts: {source}")]
    Mirror {
        /// The program.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// Any other call to the system failed.
    #[error("cannot {action}: {}", explained(.source))]
    Io {
        /// Completes "cannot …".
        action: &'static str,
        /// The system's reason.
        source: io::Error,
    },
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

    /// Whether the cause is a full disk or a used-up quota, here or in the keeper.
    pub fn is_disk_full(&self) -> bool {
        let (Self::Mirror { source, .. } | Self::Io { source, .. }) = self else { return false };
        matches!(source.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
    }

    pub(crate) fn io(action: &'static str) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action, source }
    }

    pub(crate) fn from_keeper(fault: Fault) -> Self {
        match fault {
            Fault::DiskFull { .. } => Self::Io {
                action: "prepare the run account",
                source: io::Error::new(io::ErrorKind::StorageFull, fault),
            },
            _ => Self::Keeper(fault.to_string()),
        }
    }
}

/// The system's words, but for a full disk, which has a remedy.
fn explained(cause: &io::Error) -> String {
    match cause.raw_os_error() {
        Some(libc::ENOSPC | libc::EDQUOT) => "the disk is full; free some space and try again".into(),
        _ => cause.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use nix::errno::Errno;

    use super::*;
    use crate::fault::cannot;

    #[test]
    fn a_full_disk_is_known_by_its_cause_and_not_by_its_wording() {
        let code = |action: &str, cause: Errno| Error::from_keeper(cannot(action)(cause)).code();
        assert_eq!(code("write x", Errno::ENOSPC), "disk-full");
        assert_eq!(code("write x", Errno::EDQUOT), "disk-full");
        assert_eq!(code("write the disk is full; free some space and try again", Errno::EACCES), "cannot-confine");
    }
}
