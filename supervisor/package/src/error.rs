//! What can go wrong with a package.

use std::fmt::Display;
use std::io;
use std::path::PathBuf;

use aumos_amp::lint::Finding;

/// Why a package or a catalogue cannot be used. Each message gives the remedy, where there is one.
#[derive(Debug, thiserror::Error)]
pub enum PackageError {
    /// What was named cannot be opened as a directory.
    #[error("{path:?} is not a package ({source}); name the directory that holds aumos.json")]
    NoDirectory {
        /// What was named.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// Lint found faults that stop an install.
    #[error("{name} cannot be used:{}", findings.iter().map(|finding| format!("\n  {finding}")).collect::<String>())]
    Invalid {
        /// The package's directory, or its id and version.
        name: String,
        /// The faults that stop it, without the lesser ones.
        findings: Vec<Finding>,
    },
    /// The package has too many bytes, files or levels of directories.
    #[error("the package is past the limit of {limit} at {file:?}; take out what it does not need")]
    TooLarge {
        /// The limit in words, such as "512 MiB".
        limit: String,
        /// The entry at which it was passed.
        file: String,
    },
    /// One file of the package cannot be read or parsed.
    #[error("{file:?} in the package cannot be read: {cause}")]
    Unreadable {
        /// Its path inside the package.
        file: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The state directory lies inside the directory that was named as a package.
    #[error(
        "{path:?} holds the state directory, whose secrets would become part of the package; move the package to a directory of its own"
    )]
    HoldsState {
        /// The directory that was named.
        path: PathBuf,
    },
    /// An installed snapshot was altered or deleted.
    #[error("the installed copy no longer has the digest {digest}: {change}")]
    Changed {
        /// The digest that it was installed with.
        digest: String,
        /// The first difference that was found.
        change: String,
    },
    /// A version that was installed once is offered again with other bytes.
    #[error(
        "{id} {version} was installed before with other bytes ({known}, and now {offered}); a version is published once, so this package needs a new one. While writing it, use `try`"
    )]
    VersionReused {
        /// The package's id.
        id: String,
        /// The version that both claim.
        version: String,
        /// The digest that was installed.
        known: String,
        /// The digest of the new bytes.
        offered: String,
    },
    /// An address is not one that git may be handed.
    #[error("{url:?} {cause}")]
    BadUrl {
        /// The address, less any login in it.
        url: String,
        /// Completes a sentence that starts with the address.
        cause: &'static str,
    },
    /// Git failed, or the download passed a limit.
    #[error("cannot fetch from {url}: {cause}")]
    Fetch {
        /// The repository.
        url: String,
        /// What git said, or the limit.
        cause: String,
    },
    /// A repository was fetched, and holds no catalogue that can be read.
    #[error("{url} is not a catalogue that can be used: {cause}")]
    BadCatalogue {
        /// The repository.
        url: String,
        /// What it lacks.
        cause: String,
    },
    /// No catalogue at this address has been added.
    #[error("no catalogue {0:?} has been added; `aumos-supervisor catalogue list` shows those that have")]
    UnknownCatalogue(String),
    /// No catalogue has a usable row for an id.
    #[error("{id} is no directory here, and no catalogue lists it{hint}")]
    NotListed {
        /// The id that was looked up.
        id: String,
        /// The rest of the message: why its row was dropped, or where to look.
        hint: String,
    },
    /// Several catalogues list an id.
    #[error("{id} is listed by {}; choose one with --catalogue URL", urls.join(" and by "))]
    Ambiguous {
        /// The id that was looked up.
        id: String,
        /// The catalogues that list it.
        urls: Vec<String>,
    },
    /// A row's commit holds another package or version than the row says.
    #[error("the catalogue lists {listed}, but the commit that it pins holds {found}; tell the catalogue's owner")]
    NotAsListed {
        /// The row's id and version.
        listed: String,
        /// What the commit holds instead.
        found: String,
    },
    /// A catalogue's withdrawal list blocks the version.
    #[error("{id} {version} has been withdrawn by {url}: {reason}; upgrade to another version, or remove it")]
    Withdrawn {
        /// The package's id.
        id: String,
        /// The version that is blocked.
        version: String,
        /// The catalogue that withdrew it.
        url: String,
        /// Why, in the catalogue's words.
        reason: String,
    },
    /// The withdrawal list of the package's own catalogue is missing here, or unreadable.
    #[error(
        "the withdrawal list of {url} has not been read ({cause}), so nothing from it can be used; run `aumos-supervisor catalogue add {url}`"
    )]
    NeverChecked {
        /// The catalogue.
        url: String,
        /// Why its list is not known.
        cause: String,
    },
    /// One of our own files is damaged, or in a newer format.
    #[error("{path:?} cannot be read: {cause}")]
    Record {
        /// The file.
        path: PathBuf,
        /// What is wrong, with the remedy.
        cause: String,
    },
    /// The file system refused.
    #[error("cannot {action}: {source}")]
    Io {
        /// Completes "cannot …".
        action: String,
        /// What the system said.
        source: io::Error,
    },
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
