//! From what a person typed, or from an instance, to checked bytes.

use std::ops::Deref;
use std::path::Path;

use aumos_amp::lint::Finding;
use aumos_amp::manifest;
use aumos_fund::{Fund, Instance, PackageRef};
use aumos_package::catalogue::{Kind, Notice, Row};
use aumos_package::{Package, PackageError, Staged, Store, StoreLock};

use super::catalogues::{self, warn};
use super::origin::Origin;
use crate::{Code, Error, Home, Result};

/// A package as a person names it.
#[derive(Clone, Debug)]
pub struct Named {
    directory_or_id: String,
    catalogue: Option<String>,
}

impl Named {
    /// With a `catalogue`, `directory_or_id` is an id, and is looked up in that catalogue alone.
    pub fn new(directory_or_id: impl Into<String>, catalogue: Option<String>) -> Self {
        Self { directory_or_id: directory_or_id.into(), catalogue }
    }

    /// The directory, or `None` for an id. What could be a path is taken for one, so that a slip asks no catalogue.
    pub fn directory(&self) -> Option<&Path> {
        let typed = &self.directory_or_id;
        let first = typed.split('/').next().unwrap_or_default();
        let is_id = self.catalogue.is_some() || (manifest::is_id(typed) && !Path::new(first).is_dir());
        (!is_id).then_some(Path::new(typed))
    }

    /// Takes a snapshot of the directory, or fetches the id, for a command that will run its code.
    pub fn resolve(&self, home: &Home) -> Result<Resolved> {
        let resolved = self.stage(home)?;
        warn(&check_withdrawals(home, &resolved.reference())?);
        Ok(resolved)
    }

    /// Every finding in the package. The state directory is opened only to look an id up.
    pub fn lint(&self, open_home: impl FnOnce() -> Result<Home>) -> Result<Vec<Finding>> {
        let Some(directory) = self.directory() else {
            let home = open_home()?;
            return Ok(self.row(&home)?.lint(&store(&home)?)?);
        };
        let real = directory.canonicalize().unwrap_or_default();
        Ok(aumos_package::lint(directory, real.file_name().map(|name| name.to_string_lossy()).as_deref())?)
    }

    /// Like [`Self::resolve`], and a withdrawn version passes.
    pub(super) fn stage(&self, home: &Home) -> Result<Resolved> {
        match self.directory() {
            Some(directory) => Resolved::copy_of(home, directory),
            None => {
                let row = self.row(home)?;
                Ok(Resolved { staged: row.stage(&store(home)?)?, origin: Origin::listed(row) })
            }
        }
    }

    fn row(&self, home: &Home) -> Result<Row> {
        catalogues::find(home, Kind::Manager, &self.directory_or_id, self.catalogue.as_deref())
    }
}

/// A private snapshot of a package that is not installed. It is deleted when this is dropped.
#[derive(Debug)]
pub struct Resolved {
    pub(super) staged: Staged,
    pub(super) origin: Origin,
}

impl Deref for Resolved {
    type Target = Package;

    fn deref(&self) -> &Package {
        &self.staged.package
    }
}

impl Resolved {
    /// A snapshot of the present bytes of `directory`.
    pub fn copy_of(home: &Home, directory: &Path) -> Result<Self> {
        let staged = store(home)?.stage(directory)?;
        let absolute = directory.canonicalize().unwrap_or_else(|_| directory.into());
        Ok(Self { staged, origin: Origin::Authored { directory: absolute.to_string_lossy().into() } })
    }

    pub(super) fn reference(&self) -> PackageRef {
        self.origin.reference(self)
    }

    /// Stores the snapshot and records who uses it, under one lock, so that no other command deletes it in between.
    pub(super) fn keep<T>(self, home: &Home, fund: &Fund, record: impl FnOnce() -> Result<T>) -> Result<T> {
        let store = store(home)?;
        let lock = store.lock()?;
        lock.keep(self.staged)?;
        let recorded = record();
        delete_unused(&lock, fund)?;
        recorded
    }
}

/// [`Named::resolve`], in whichever catalogue lists the id.
pub fn resolve(home: &Home, directory_or_id: &str) -> Result<Resolved> {
    Named::new(directory_or_id, None).resolve(home)
}

/// An instance's package, for a run: not withdrawn, and byte for byte what was consented to.
pub fn load(home: &Home, instance: &Instance) -> Result<Package> {
    let mut notices = check_withdrawals(home, &instance.package)?;
    // The investor agreed to that on installing, and it does not change from one run to the next.
    notices.retain(|notice| notice.code != aumos_package::catalogue::NO_LIST);
    warn(&notices);
    installed(home, instance)
}

/// Like [`load`], for a command that runs nothing: a withdrawn version passes.
pub fn installed(home: &Home, instance: &Instance) -> Result<Package> {
    let Instance { name, package: PackageRef { id, version, digest, .. }, .. } = instance;
    store(home)?.get(digest).map_err(|error| match error {
        PackageError::Changed { .. } => {
            let message = format!("{id} {version}: {error}; `aumos-supervisor upgrade {name}` restores it");
            Error::new(Code::PackageChanged, message)
        }
        other => other.into(),
    })
}

/// Fails if a catalogue has blocked `package`, and otherwise returns what they warn of.
pub(super) fn check_withdrawals(home: &Home, package: &PackageRef) -> Result<Vec<Notice>> {
    Ok(catalogues::known(home).check(&package.id, &package.version, Origin::of(package)?.catalogue())?)
}

/// Deletes the snapshots that no instance needs.
pub(super) fn delete_unused(lock: &StoreLock, fund: &Fund) -> Result {
    Ok(lock.retain(digests_in_use(fund)?.iter().map(String::as_str))?)
}

/// The snapshots that must be kept.
pub(crate) fn digests_in_use(fund: &Fund) -> Result<Vec<String>> {
    Ok(fund.package_digests()?)
}

pub(crate) fn store(home: &Home) -> Result<Store> {
    home.folder("packages").map(Store::open)
}
