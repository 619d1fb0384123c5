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
    #[error("{url:?} {cause}")]
    BadUrl { url: String, cause: &'static str },
    #[error("cannot fetch from {url}: {cause}")]
    Fetch { url: String, cause: String },
    #[error("{url} is not a catalogue that can be used: {cause}")]
    BadCatalogue { url: String, cause: String },
    #[error("no catalogue {0:?} has been added; `aumos-supervisor catalogue list` shows those that have")]
    UnknownCatalogue(String),
    #[error("{id} is no directory here, and no catalogue lists it{hint}")]
    NotListed { id: String, hint: String },
    #[error("{id} is listed by {}; choose one with --catalogue URL", urls.join(" and by "))]
    Ambiguous { id: String, urls: Vec<String> },
    #[error("the catalogue lists {listed}, but the commit that it pins holds {found}; tell the catalogue's owner")]
    NotAsListed { listed: String, found: String },
    #[error("{id} {version} has been withdrawn by {url}: {reason}; upgrade to another version, or remove it")]
    Withdrawn { id: String, version: String, url: String, reason: String },
    #[error(
        "the withdrawal list of {url} has not been read ({cause}), so nothing from it can be used; run `aumos-supervisor catalogue add {url}`"
    )]
    NeverChecked { url: String, cause: String },
    #[error("{path:?} cannot be read: {cause}")]
    Record { path: PathBuf, cause: String },
    #[error("cannot {action}: {source}")]
    Io { action: String, source: io::Error },
}

impl PackageError {
    /// The published failure code.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoDirectory { .. } | Self::NotListed { .. } => "package-not-found",
            Self::Invalid { .. } | Self::Unreadable { .. } | Self::HoldsState { .. } => "invalid-package",
            Self::TooLarge { .. } => "package-too-large",
            Self::Changed { .. } => "package-changed",
            Self::VersionReused { .. } => "version-reused",
            Self::BadUrl { .. } => "bad-url",
            Self::Fetch { .. } => "fetch-failed",
            Self::BadCatalogue { .. } | Self::NotAsListed { .. } => "invalid-catalogue",
            Self::UnknownCatalogue(_) => "unknown-catalogue",
            Self::Ambiguous { .. } => "ambiguous-package",
            Self::Withdrawn { .. } => "withdrawn",
            Self::NeverChecked { .. } => "never-checked",
            Self::Record { .. } => "state-unreadable",
            Self::Io { .. } => "io",
        }
    }

    /// Whether the fault lies in what the command was given, and not in the machine or its state.
    pub fn is_bad_input(&self) -> bool {
        !matches!(
            self,
            Self::Changed { .. }
                | Self::Fetch { .. }
                | Self::Withdrawn { .. }
                | Self::NeverChecked { .. }
                | Self::Record { .. }
                | Self::Io { .. }
        )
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
