//! Keeps apart what must not overlap. The kernel holds each lock, so none outlives its process.

use std::fs::{File, OpenOptions, TryLockError};

use aumos_fund::Instance;

use crate::{Code, Error, Home, Result};

/// Held by a run, and by whatever must not overlap with one.
pub struct InstanceLock {
    _file: File,
}

impl InstanceLock {
    /// Fails with [`Code::Busy`] while another holds it.
    pub fn take(home: &Home, instance: &Instance) -> Result<Self> {
        let path = home.folder("locks")?.join(&instance.id);
        let locking = || Error::io(format!("lock {}", path.display()));
        let file = OpenOptions::new().write(true).create(true).truncate(false).open(&path).map_err(locking())?;
        match file.try_lock() {
            Ok(()) => Ok(Self { _file: file }),
            Err(TryLockError::Error(error)) => Err(locking()(error)),
            Err(TryLockError::WouldBlock) => Err(Error::new(
                Code::Busy,
                format!(
                    "{} is running; wait for it (`run --wait` does), or see `aumos-supervisor runs list`",
                    instance.name
                ),
            )),
        }
    }
}

/// Held by a backup, a restore and a pruning, and while the signing key is made. Runs take no notice of it.
pub(crate) struct MaintenanceLock {
    _directory: File,
}

impl MaintenanceLock {
    /// It locks a folder, so that it needs no room on a full disk.
    pub fn wait(home: &Home) -> Result<Self> {
        let path = home.folder(crate::layout::VAULT)?;
        let locked = File::open(&path).and_then(|directory| directory.lock().map(|()| directory));
        Ok(Self { _directory: locked.map_err(Error::io(format!("lock {}", path.display())))? })
    }
}
