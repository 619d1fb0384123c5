//! One lasting copy of a large package for all of an instance's servers, which would otherwise each wait for their own.

use std::path::PathBuf;

use aumos_home::{Error, Result};
use aumos_package::{Package, Store};
use aumos_sandbox::{Account, Pool, SharedFolder};

use crate::job::Job;

/// A smaller package is copied in about the time that checking a lasting copy takes.
const FEWEST_FILES: usize = 1000;

/// Points `servers` at the copy, which is theirs to read until the folder is dropped. With `None` each needs its own.
pub(crate) fn offer(job: &Job, pool: &Pool, package: &Package, servers: &mut [Account]) -> Option<SharedFolder> {
    if servers.is_empty() || job.is_scratch() || package.fingerprints().count() < FEWEST_FILES {
        return None;
    }

    // The instance's lock keeps the folder this run's alone. A copied state directory has the same ids and other locks.
    let name = aumos_validator::hash(format!("{} {}", job.home.path().display(), job.instance.id));
    let shared = pool.share_folder(&name, servers).map_err(Error::io("share a folder")).and_then(|folder| {
        let copy = checked_copy(&folder, package)?;
        servers.iter_mut().for_each(|account| account.use_package_at(&copy));
        Ok(folder)
    });
    shared.inspect_err(|error| tracing::debug!("each server gets its own copy of the package: {error}")).ok()
}

/// Every byte is checked against the digest at each run, so the copy needs no sync.
fn checked_copy(folder: &SharedFolder, package: &Package) -> Result<PathBuf> {
    let store = Store::open(folder.path());
    if let Ok(copy) = store.get(&package.digest) {
        return Ok(copy.directory().into());
    }

    let staged = store.stage(package.directory())?;
    let lock = store.lock()?;
    lock.retain([])?;
    lock.keep(staged)?;
    Ok(store.get(&package.digest)?.directory().into())
}
