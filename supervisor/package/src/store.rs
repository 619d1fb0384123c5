//! Installed packages: one snapshot for each digest, and a ledger of the bytes that each version stands for.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::error::{PackageError, Result};
use crate::folder::{Folder, LITTER, Writer};
use crate::package::{Package, changes, digest_of};
use crate::record;
use crate::scratch::{Scratch, children, remove};

/// The folder of installed snapshots.
#[derive(Clone, Debug)]
pub struct Store {
    root: PathBuf,
}

/// A private copy that has been checked. What is shown of it is what gets installed, whatever becomes of its source.
#[derive(Debug)]
pub struct Staged {
    /// The copy, which is deleted with this unless it is kept.
    pub package: Package,
    scratch: Scratch,
}

/// The right to add and delete snapshots. Hold it until the instances that name them have been changed too.
pub struct StoreLock<'a> {
    store: &'a Store,
    _held: File,
}

impl Store {
    /// `root` is an existing 0700 directory, directly inside the state directory.
    pub fn open(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// The snapshot with this digest, after reading every byte of it again.
    pub fn get(&self, digest: &str) -> Result<Package> {
        let changed = |change: String| PackageError::Changed { digest: digest.into(), change };
        let path = self.snapshot(digest);
        let folder = Folder::open(&path, &[]).map_err(|error| match error {
            PackageError::NoDirectory { .. } => changed("it is gone".into()),
            other => changed(other.to_string()),
        })?;
        if let Some(fault) = folder.faults.first() {
            return Err(changed(format!("{:?}: {}", fault.file, fault.cause)));
        }

        let listing = folder.listing().map_err(|error| changed(error.to_string()))?;
        if digest_of(&listing) != digest {
            let installed = fs::read_to_string(path.with_extension("files")).unwrap_or_default();
            let first = changes(&installed, &listing).into_iter().next().filter(|_| digest_of(&installed) == digest);
            return Err(changed(
                first.map_or("a file was changed".into(), |(path, how)| format!("{path:?} was {how}")),
            ));
        }
        Package::trusted(folder, listing)
    }

    /// Copies `directory`, and checks the copy.
    pub fn stage(&self, directory: &Path) -> Result<Staged> {
        if fs::canonicalize(directory).is_ok_and(|directory| self.root.starts_with(directory)) {
            return Err(PackageError::HoldsState { path: directory.into() });
        }
        let name = directory.to_string_lossy();
        let source = Folder::open(directory, LITTER)?;
        if !source.faults.is_empty() || !source.entries.contains_key(aumos_amp::manifest::FILE) {
            // Refuses it with all its faults, before anything is copied.
            Package::check(Folder::open(directory, LITTER)?, &name)?;
        }

        let scratch = Scratch::make(&self.root)?;
        source.copy_to(Writer::new(scratch.path())?)?;
        Staged::check(scratch, &name)
    }

    pub(crate) fn root(&self) -> &Path {
        &self.root
    }

    /// Refuses `package` if its version has ever been installed here with other bytes.
    pub fn check_version(&self, package: &Package) -> Result {
        let Package { manifest, digest, .. } = package;
        match self.ledger()?.remove(&ledger_key(package)) {
            Some(known) if known != *digest => Err(PackageError::VersionReused {
                id: manifest.id.clone(),
                version: manifest.version.clone(),
                known,
                offered: digest.clone(),
            }),
            _ => Ok(()),
        }
    }

    /// Waits until no other command is adding or deleting snapshots.
    pub fn lock(&self) -> Result<StoreLock<'_>> {
        let held = File::open(&self.root).and_then(|root| root.lock().map(|()| root));
        Ok(StoreLock { store: self, _held: held.map_err(PackageError::io(format!("lock {}", self.root.display())))? })
    }

    fn ledger(&self) -> Result<BTreeMap<String, String>> {
        Ok(record::read(&self.root.join("versions.json"))?.unwrap_or_default())
    }

    fn snapshot(&self, digest: &str) -> PathBuf {
        self.root.join(digest.replace([':', '/', '.'], "-"))
    }
}

impl Staged {
    pub(crate) fn check(scratch: Scratch, name: &str) -> Result<Self> {
        Ok(Self { package: Package::check(Folder::open(scratch.path(), &[])?, name)?, scratch })
    }

    /// Waits until the copy would survive a power cut. A throw-away store has no need to.
    pub fn sync(&self) -> Result {
        self.package.folder.sync().map_err(PackageError::io("write the package's copy"))
    }
}

impl StoreLock<'_> {
    /// Makes `staged` the snapshot of its digest, in place of one that has been damaged.
    pub fn keep(&self, staged: Staged) -> Result {
        let (store, Staged { package, scratch }) = (self.store, staged);
        store.check_version(&package)?;
        if store.get(&package.digest).is_err() {
            let path = store.snapshot(&package.digest);
            let placed = remove(&path)
                .and_then(|()| fs::write(path.with_extension("files"), &package.listing))
                .and_then(|()| fs::rename(scratch.path(), &path));
            placed.map_err(PackageError::io(format!("write {}", path.display())))?;
        }
        let mut ledger = store.ledger()?;
        ledger.insert(ledger_key(&package), package.digest);
        // This also syncs the directory, and with it the rename above.
        record::write(&store.root.join("versions.json"), &ledger)
    }

    /// Deletes every snapshot but those of `digests`. The ledger keeps its lines.
    pub fn retain<'d>(&self, digests: impl IntoIterator<Item = &'d str>) -> Result {
        let removed = self.unused(digests)?.iter().try_for_each(|path| remove(path));
        removed.map_err(PackageError::io(format!("delete unused packages from {}", self.store.root.display())))
    }

    /// What [`Self::retain`] would delete: each snapshot's folder, and the listing beside it.
    pub fn unused<'d>(&self, digests: impl IntoIterator<Item = &'d str>) -> Result<Vec<PathBuf>> {
        let store = self.store;
        let kept: BTreeSet<PathBuf> = digests.into_iter().map(|digest| store.snapshot(digest)).collect();
        let mut paths =
            children(&store.root, "sha256-").map_err(PackageError::io(format!("list {}", store.root.display())))?;
        paths.retain(|path| !kept.contains(&path.with_extension("")));
        Ok(paths)
    }
}

fn ledger_key(package: &Package) -> String {
    format!("{}@{}", package.manifest.id, package.manifest.version)
}
