//! Where an instance's bytes came from.

use std::fmt;

use aumos_fund::PackageRef;
use aumos_package::Package;
use aumos_package::catalogue::Row;
use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result};

/// How screens name the two kinds.
pub const AUTHORED: &str = "authored, unverified";
pub const DOWNLOADED: &str = "downloaded";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Origin {
    /// A directory on this machine, which nothing has verified.
    Authored { directory: String },
    /// `publisher` is whom the catalogue names.
    Downloaded { catalogue: String, repository: String, commit: String, publisher: Option<String> },
}

/// `authored` or `downloaded`, for a table or a record.
pub fn origin_label(package: &PackageRef) -> &'static str {
    if package.origin["kind"] == DOWNLOADED { DOWNLOADED } else { "authored" }
}

impl Origin {
    pub fn of(package: &PackageRef) -> Result<Self> {
        Self::deserialize(&package.origin).map_err(|error| {
            let message = format!("where {} came from cannot be read ({error}); upgrade aumos-supervisor", package.id);
            Error::new(Code::NewerFormat, message)
        })
    }

    pub fn listed(row: Row) -> Self {
        Self::Downloaded {
            catalogue: row.catalogue,
            repository: row.repository,
            commit: row.commit,
            publisher: row.publisher,
        }
    }

    pub fn catalogue(&self) -> Option<&str> {
        match self {
            Self::Authored { .. } => None,
            Self::Downloaded { catalogue, .. } => Some(catalogue),
        }
    }

    pub fn label(&self) -> &'static str {
        if self.catalogue().is_some() { DOWNLOADED } else { AUTHORED }
    }

    pub fn reference(&self, package: &Package) -> PackageRef {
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
