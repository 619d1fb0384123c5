//! The bytes of large Evidence, as files named by their hash. Through SQLite they would be written twice, under the lock.

use std::path::Path;
use std::{fs, io};

use crate::model::{FundError, Result};

/// Anything up to this goes in the database.
pub(crate) const LARGEST_INLINE: usize = 256 << 10;

/// On the disk, whole, before this returns.
pub(crate) fn store(folder: &Path, hash: &str, bytes: &[u8]) -> Result<()> {
    let path = folder.join(file_name(hash));
    let write = || {
        aumos_store::create_folder(folder)?;
        // Whoever stored the same bytes may have died before their name was durable.
        if path.exists() { aumos_store::sync_folder(folder) } else { aumos_store::replace(&path, bytes) }
    };
    write().map_err(|error| failure(&path, error))
}

pub(crate) fn load(folder: &Path, hash: &str) -> Result<Vec<u8>> {
    let path = folder.join(file_name(hash));
    fs::read(&path).map_err(|error| failure(&path, error))
}

fn file_name(hash: &str) -> &str {
    hash.trim_start_matches("sha256:")
}

fn failure(path: &Path, cause: io::Error) -> FundError {
    if aumos_store::is_disk_full(&cause) {
        FundError::DiskFull
    } else {
        FundError::EvidenceFile { path: path.into(), cause }
    }
}
