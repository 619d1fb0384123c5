//! What can go wrong with a package.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;

use aumos_amp::lint::Finding;

#[derive(Debug, thiserror::Error)]
pub enum PackageError {
    #[error("{path:?} is not a package ({source}); name the directory that holds aumos.json")]
    NoDirectory { path: PathBuf, source: io::Error },
    #[error("{name} cannot be used:{}", findings.iter().map(|finding| format!("\n  {finding}")).collect::<String>())]
    Invalid { name: String, findings: Vec<Finding> },
    #[error("the package is past the limit of {limit} at {file:?}; take out what it does not need")]
    TooLarge { limit: String, file: String },
    #[error("{file:?} in the package cannot be read: {cause}")]
    Unreadable { file: String, cause: String },
    #[error(
        "{path:?} holds the state directory, whose secrets would become part of the package; move the package to a directory of its own"
    )]
    HoldsState { path: PathBuf },
    #[error("the installed copy no longer has the digest {digest}: {change}")]
    Changed { digest: String, change: String },
    #[error(
        "{id} {version} was installed before with other bytes ({known}, and now {offered}); a version is published once, so this package needs a new one. While writing it, use `try`"
    )]
    VersionReused { id: String, version: String, known: String, offered: String },
    #[error("{path:?} cannot be read: {cause}")]
    Record { path: PathBuf, cause: String },
    #[error("cannot {action}: {source}")]
    Io { action: String, source: io::Error },
}

impl PackageError {
    /// The published failure code.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoDirectory { .. } => "package-not-found",
            Self::Invalid { .. } | Self::Unreadable { .. } | Self::HoldsState { .. } => "invalid-package",
            Self::TooLarge { .. } => "package-too-large",
            Self::Changed { .. } => "package-changed",
            Self::VersionReused { .. } => "version-reused",
            Self::Record { .. } => "state-unreadable",
            Self::Io { .. } => "io",
        }
    }

    /// Whether the fault lies in what the command was given, and not in the machine or its state.
    pub fn is_bad_input(&self) -> bool {
        !matches!(self, Self::Changed { .. } | Self::Record { .. } | Self::Io { .. })
    }

    /// For `map_err`: `action` completes "cannot …".
    pub(crate) fn io(action: impl Display) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action: action.to_string(), source }
    }

    pub(crate) fn unreadable(file: &str, cause: impl Display) -> Self {
        Self::Unreadable { file: file.into(), cause: cause.to_string() }
    }
}

pub(crate) type Result<T = ()> = std::result::Result<T, PackageError>;
