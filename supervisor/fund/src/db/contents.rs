//! The bytes of large Evidence, as files named by their hash. Through SQLite they would be written twice, under the lock.

use std::fs::{self, DirBuilder, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use crate::model::{FundError, Result, new_id};

/// Anything up to this goes in the database.
pub(crate) const LARGEST_INLINE: usize = 256 << 10;

/// On the disk, whole, before this returns.
pub(crate) fn store(folder: &Path, hash: &str, bytes: &[u8]) -> Result<()> {
    let path = folder.join(file_name(hash));
    let partial = folder.join(new_id("partial"));
    let write = || {
        if !path.exists() {
            DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
            let mut file = File::create_new(&partial)?;
            file.write_all(bytes).and_then(|()| file.sync_all())?;
            fs::rename(&partial, &path)?;
        }
        File::open(folder)?.sync_all()
    };
    write().map_err(|error| {
        // Nothing points at it, and on a full disk it is in the way.
        let _ = fs::remove_file(&partial);
        failure(&path, error)
    })
}

pub(crate) fn load(folder: &Path, hash: &str) -> Result<Vec<u8>> {
    let path = folder.join(file_name(hash));
    fs::read(&path).map_err(|error| failure(&path, error))
}

fn file_name(hash: &str) -> &str {
    hash.trim_start_matches("sha256:")
}

fn failure(path: &Path, cause: io::Error) -> FundError {
    match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => FundError::DiskFull,
        _ => FundError::EvidenceFile { path: path.into(), cause },
    }
}
