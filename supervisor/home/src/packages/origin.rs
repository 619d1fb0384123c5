//! Where an instance's bytes came from.

use std::fmt;

use aumos_fund::PackageRef;
use aumos_package::Package;
use aumos_package::catalogue::Row;
use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result};

/// How screens name a package that came from a directory.
pub const AUTHORED: &str = "authored, unverified";
/// How screens name a package that came from a catalogue.
pub const DOWNLOADED: &str = "downloaded";

/// What [`PackageRef::origin`] holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Origin {
    /// A directory on this machine, which nothing has verified.
    Authored {
        /// Its absolute path, where an upgrade looks again.
        directory: String,
    },
    /// A commit that a catalogue pins.
    Downloaded {
        /// The catalogue's address.
        catalogue: String,
        /// The address of the repository that holds the package.
        repository: String,
        /// The commit of that repository.
        commit: String,
        /// Whom the catalogue names as the publisher.
        publisher: Option<String>,
    },
}

/// `authored` or `downloaded`, for a table or a record.
pub fn origin_label(package: &PackageRef) -> &'static str {
    if matches!(Origin::of(package), Ok(Origin::Downloaded { .. })) { DOWNLOADED } else { "authored" }
}

impl Origin {
    /// Fails only for a kind of origin that a later version stored.
    pub fn of(package: &PackageRef) -> Result<Self> {
        Self::deserialize(&package.origin).map_err(|error| {
            let message = format!("where {} came from cannot be read ({error}); upgrade aumos-supervisor", package.id);
            Error::new(Code::NewerFormat, message)
        })
    }

    pub(super) fn listed(row: Row) -> Self {
        let Row { catalogue, repository, commit, publisher, .. } = row;
        Self::Downloaded { catalogue, repository, commit, publisher }
    }

    /// The address of the catalogue that listed the package, if one did.
    pub fn catalogue(&self) -> Option<&str> {
        match self {
            Self::Authored { .. } => None,
            Self::Downloaded { catalogue, .. } => Some(catalogue),
        }
    }

    /// [`AUTHORED`] or [`DOWNLOADED`].
    pub fn label(&self) -> &'static str {
        if self.catalogue().is_some() { DOWNLOADED } else { AUTHORED }
    }

    pub(super) fn reference(&self, package: &Package) -> PackageRef {
        let (id, version) = (package.manifest.id.clone(), package.manifest.version.clone());
        PackageRef { id, version, digest: package.digest.clone(), origin: serde_json::json!(self) }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Authored { directory } => write!(f, "{}: {directory}", self.label()),
            Self::Downloaded { catalogue, commit, .. } => write!(f, "{}: {catalogue}, commit {commit}", self.label()),
        }
    }
}
