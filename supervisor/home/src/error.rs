//! How a command or a run fails: a stable code, an exit status, and a message with the cause and the remedy.

use std::fmt::Display;
use std::io;

use aumos_amp::time::Timestamp;
use aumos_fund::FundError;
use aumos_package::PackageError;
use aumos_sources::SourceError;

use crate::{Code, Status};

/// What most functions of the supervisor return.
pub type Result<T = ()> = std::result::Result<T, Error>;

/// Why a command or a run failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// What a host matches on.
    pub code: Code,
    /// The program's exit status. It is the code's own, unless [`Error::with_status`] changed it.
    pub status: Status,
    /// The object, the cause and the remedy.
    pub message: String,
    /// When trying again may help, where that is known.
    pub retry_at: Option<Timestamp>,
}

impl Error {
    /// An error with the usual exit status of its code.
    pub fn new(code: Code, message: impl Display) -> Self {
        Self { code, status: code.status(), message: message.to_string(), retry_at: None }
    }

    /// For the few codes whose exit status depends on whose fault it was.
    pub fn with_status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    /// The same failure in other words, as when the caller knows the file or the remedy.
    pub fn with_message(self, message: impl Display) -> Self {
        Self { message: message.to_string(), ..self }
    }

    /// Says when trying again may help.
    pub fn with_retry_at(self, retry_at: Option<Timestamp>) -> Self {
        Self { retry_at, ..self }
    }

    /// For `map_err`: `action` completes "cannot …", as in "write /some/file".
    pub fn io(action: impl Display) -> impl FnOnce(io::Error) -> Self {
        move |error| {
            if aumos_store::is_disk_full(&error) {
                Self::new(Code::DiskFull, format!("cannot {action}: the disk is full; free some space and try again"))
            } else {
                Self::new(Code::Io, format!("cannot {action}: {error}"))
            }
        }
    }

    /// The lower crates publish their codes as words. A test holds each of their words to a [`Code`].
    pub(crate) fn from_word(word: &str, message: impl Display) -> Self {
        Self::new(Code::named(word).unwrap_or(Code::Unknown), message)
    }

    fn blaming_input(self, is_bad_input: bool) -> Self {
        self.with_status(if is_bad_input { Status::BadInput } else { Status::Failed })
    }

    /// Outside a run, a recipe's or a folder's limit is passed by what the operator gave.
    fn from_recipe_word(word: &str, message: impl Display) -> Self {
        let error = Self::from_word(word, message);
        match error.code {
            Code::LimitExceeded => error.with_status(Status::BadInput),
            Code::PackageChanged | Code::RunSealed => error.with_status(Status::Failed),
            _ => error,
        }
    }
}

impl From<FundError> for Error {
    fn from(error: FundError) -> Self {
        Self::from_word(error.code(), &error).blaming_input(error.is_bad_input())
    }
}

impl From<PackageError> for Error {
    fn from(error: PackageError) -> Self {
        match error {
            PackageError::Io { action, source } => Self::io(action)(source),
            _ => Self::from_word(error.code(), &error).blaming_input(error.is_bad_input()),
        }
    }
}

impl From<SourceError> for Error {
    fn from(error: SourceError) -> Self {
        Self::from_word(error.code(), &error).blaming_input(error.is_bad_input())
    }
}

impl From<aumos_vault::VaultError> for Error {
    fn from(error: aumos_vault::VaultError) -> Self {
        Self::new(Code::Vault, error)
    }
}

impl From<aumos_sandbox::Error> for Error {
    fn from(error: aumos_sandbox::Error) -> Self {
        Self::from_word(error.code(), error)
    }
}

impl From<aumos_recipe_runner::Error> for Error {
    fn from(error: aumos_recipe_runner::Error) -> Self {
        Self::from_recipe_word(error.code(), error)
    }
}

impl From<aumos_validator::FolderError> for Error {
    fn from(error: aumos_validator::FolderError) -> Self {
        Self::from_recipe_word(error.code(), error)
    }
}

impl From<aumos_tasks::TaskError> for Error {
    fn from(error: aumos_tasks::TaskError) -> Self {
        Self::from_recipe_word(error.code(), error)
    }
}

impl From<aumos_gateway::tool::ToolError> for Error {
    fn from(error: aumos_gateway::tool::ToolError) -> Self {
        Self::from_recipe_word(error.code, error)
    }
}
