//! Keeps setup from working beside another setup, or on an account that a run is using.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;

use crate::error::{Error, Result};
use crate::layout;
use crate::table::Entry;

const SETUP_LOCK: &str = "/var/run/aumos-setup.lock";

/// Keeps a second setup from running at the same time.
pub struct SetupLock {
    _held: File,
}

impl SetupLock {
    pub fn take() -> Result<Self> {
        let failed = Error::io("lock", SETUP_LOCK);
        let file = File::create(SETUP_LOCK).map_err(&failed)?;
        // The last holder unlinks the file, and a lock on an unlinked file keeps nobody out.
        if !try_lock(&file).map_err(&failed)? || file.metadata().map_err(&failed)?.nlink() == 0 {
            return Err(Error::AnotherSetup);
        }
        Ok(Self { _held: file })
    }
}

impl Drop for SetupLock {
    fn drop(&mut self) {
        // A file that stays is taken over by the next setup.
        let _ = fs::remove_file(SETUP_LOCK);
    }
}

/// Takes the lease of an account that is about to be removed. No run can have it while the file is held.
pub fn lease(entry: &Entry) -> Result<Option<File>> {
    let Some(slot) = entry.slot else { return Ok(None) };
    let path = layout::numbered(layout::LOCKS, slot);
    let file = match File::open(&path) {
        Ok(file) => file,
        // Only a dry run is without root, and it removes nothing.
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::PermissionDenied) => return Ok(None),
        Err(cause) => return Err(Error::io("open", &path)(cause)),
    };
    let free = try_lock(&file).map_err(Error::io("lock", &path))?;
    if free { Ok(Some(file)) } else { Err(Error::AccountBusy(entry.account.name.clone())) }
}

fn try_lock(file: &File) -> std::io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(cause)) => Err(cause),
    }
}
