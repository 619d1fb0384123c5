//! Keeps two runs of an instance apart, and a run from an upgrade.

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
