//! From what a person typed, or from an instance, to checked bytes.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use aumos_amp::{manifest, text};
use aumos_fund::Instance;
use aumos_package::catalogue::{Catalogues, Kind, Notice, Row};
use aumos_package::{Package, PackageError, Staged, Store};

use super::catalogue;
use super::origin::Origin;
use crate::output;
use crate::{Error, Home, Result};

/// The package that a command is about.
#[derive(clap::Args, Clone)]
pub struct Named {
    /// A directory, or an id in a catalogue
    pub package: String,
    /// Look the id up in this catalogue alone
    #[arg(long, value_name = "URL")]
    pub catalogue: Option<String>,
}

pub enum Located {
    Directory(PathBuf),
    Listed(Box<Row>),
}

impl Named {
    /// Whether it is to be looked up. What could be a path is taken for one, so that a typing slip asks no catalogue.
    pub fn is_id(&self) -> bool {
        let first = self.package.split('/').next().unwrap_or_default();
        self.catalogue.is_some() || (manifest::is_id(&self.package) && !Path::new(first).is_dir())
    }

    pub fn locate(&self, home: &Home) -> Result<Located> {
        Ok(if self.is_id() {
            Located::Listed(self.row(home)?.into())
        } else {
            Located::Directory(self.package.clone().into())
        })
    }

    pub fn row(&self, home: &Home) -> Result<Row> {
        catalogue::find(home, Kind::Manager, &self.package, self.catalogue.as_deref())
    }
}

/// A private snapshot of a package that is not installed. It is deleted when this is dropped.
pub struct Resolved {
    pub staged: Staged,
    pub origin: Origin,
}

impl Deref for Resolved {
    type Target = Package;

    fn deref(&self) -> &Package {
        &self.staged.package
    }
}

impl Located {
    pub fn stage(self, home: &Home) -> Result<Resolved> {
        let store = store(home)?;
        match self {
            Self::Directory(directory) => {
                let staged = store.stage(&directory)?;
                let directory = directory.canonicalize().unwrap_or(directory).to_string_lossy().into_owned();
                Ok(Resolved { staged, origin: Origin::Authored { directory } })
            }
            Self::Listed(row) => Ok(Resolved { staged: row.stage(&store)?, origin: Origin::listed(*row) }),
        }
    }
}

/// Takes a snapshot of a directory, or fetches a catalogue id, for a command that will run its code.
pub fn resolve(home: &Home, directory_or_id: &str) -> Result<Resolved> {
    resolve_named(home, &Named { package: directory_or_id.into(), catalogue: None })
}

pub fn resolve_named(home: &Home, named: &Named) -> Result<Resolved> {
    let resolved = named.locate(home)?.stage(home)?;
    warn(&check_withdrawals(home, &resolved.manifest.id, &resolved.manifest.version, &resolved.origin)?);
    Ok(resolved)
}

/// An instance's package, for a run: not withdrawn, and byte for byte what was consented to.
pub fn load(home: &Home, instance: &Instance) -> Result<Package> {
    let package = &instance.package;
    warn(&check_withdrawals(home, &package.id, &package.version, &Origin::of(package)?)?);
    installed(home, instance)
}

/// Like [`load`], for a command that runs nothing.
pub fn installed(home: &Home, instance: &Instance) -> Result<Package> {
    let Instance { name, package, .. } = instance;
    store(home)?.get(&package.digest).map_err(|error| match error {
        PackageError::Changed { .. } => {
            let (id, version) = (&package.id, &package.version);
            Error::new(
                crate::Code::PackageChanged,
                format!("{id} {version}: {error}; `aumos-supervisor upgrade {name}` restores it"),
            )
        }
        other => other.into(),
    })
}

pub fn check_withdrawals(home: &Home, id: &str, version: &str, origin: &Origin) -> Result<Vec<Notice>> {
    Ok(Catalogues::open(home.path().join(catalogue::FOLDER)).check(id, version, origin.catalogue())?)
}

pub fn store(home: &Home) -> Result<Store> {
    home.folder("packages").map(Store::open)
}

pub fn warn(notices: &[Notice]) {
    for notice in notices {
        output::note(&format!("warning: {}", text::line(&notice.message)));
    }
}
