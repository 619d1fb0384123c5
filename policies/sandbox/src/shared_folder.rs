//! A folder of the operator's that outlasts runs, and that the accounts of one run at a time may enter.

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::os;

const PREFIX: &str = "shared-";
const CLOSED: u32 = 0o700;
/// A folder that no run has used for this long is removed when another is opened.
const KEPT_FOR: Duration = Duration::from_secs(40 * 24 * 3600);

/// Accounts can read what is in it, and can change nothing, since they own none of it. Dropping it closes it again.
pub struct SharedFolder {
    path: PathBuf,
}

impl SharedFolder {
    pub(crate) fn open(parent: &Path, name: &str, uids: &[u32]) -> io::Result<Self> {
        let path = parent.join(format!("{PREFIX}{name}"));
        DirBuilder::new().recursive(true).mode(CLOSED).create(&path)?;
        os::admit_only(&path, uids)?;

        remove_unused(parent);
        Ok(Self { path })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for SharedFolder {
    fn drop(&mut self) {
        // With no group bits, every entry of an access list is void.
        if let Err(error) = fs::set_permissions(&self.path, Permissions::from_mode(CLOSED)) {
            tracing::warn!("cannot close {}: {error}", self.path.display());
        }
    }
}

/// Opening and closing a folder both set its change time. Failing to free space is no reason to fail a run.
fn remove_unused(parent: &Path) {
    let is_unused = |found: fs::Metadata| {
        let changed = SystemTime::UNIX_EPOCH + Duration::from_secs(found.ctime().unsigned_abs());
        changed.elapsed().is_ok_and(|unused| unused > KEPT_FOR)
    };
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX) && entry.metadata().is_ok_and(is_unused) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
