//! The bytes of large Evidence, as files named by their hash. Through SQLite they would be written twice, under the lock.

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use crate::model::{Damage, FundError, Result, sha256};

/// Anything up to this goes in the database.
pub(crate) const LARGEST_INLINE: usize = 256 << 10;

/// On the disk, whole, before this returns.
pub(crate) fn store(folder: &Path, hash: &str, bytes: &[u8]) -> Result<()> {
    let path = folder.join(file_name(hash));
    let write = || {
        aumos_store::create_folder(folder)?;
        // Whoever stored the same bytes may have died before their name was durable.
        let is_stored = fs::read(&path).is_ok_and(|stored| stored == bytes);
        if is_stored { aumos_store::sync_folder(folder) } else { aumos_store::replace(&path, bytes) }
    };
    write().map_err(|error| failure(&path, error))
}

/// Stores `bytes` again if their file has been pruned since [`store`]. Call it under the fund's lock, as pruning is.
pub(crate) fn keep(folder: &Path, hash: &str, bytes: &[u8]) -> Result<()> {
    if folder.join(file_name(hash)).exists() { Ok(()) } else { store(folder, hash, bytes) }
}

pub(crate) fn load(folder: &Path, hash: &str) -> Result<Vec<u8>> {
    let path = folder.join(file_name(hash));
    match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Err(Damage::EvidenceAltered { hash: hash.into() }.into())
        }
        read => verified(hash, read.map_err(|error| failure(&path, error))?),
    }
}

/// `bytes`, if they still have the hash that they were filed with.
pub(crate) fn verified(hash: &str, bytes: Vec<u8>) -> Result<Vec<u8>> {
    if sha256(&bytes) == file_name(hash) {
        Ok(bytes)
    } else {
        Err(Damage::EvidenceAltered { hash: hash.into() }.into())
    }
}

/// Deletes every content but those of `hashes`. A draft stays, since it may be another process's.
pub(super) fn retain(folder: &Path, hashes: &[String]) -> Result<()> {
    let kept: BTreeSet<&str> = hashes.iter().map(|hash| file_name(hash)).collect();
    let is_unused = |name: &str| !kept.contains(name) && !name.starts_with(aumos_store::DRAFT_PREFIX);
    let sweep = || {
        for file in fs::read_dir(folder)? {
            let file = file?;
            if is_unused(&file.file_name().to_string_lossy()) {
                fs::remove_file(file.path())?;
            }
        }
        Ok(())
    };
    if folder.exists() { sweep().map_err(|error| failure(folder, error)) } else { Ok(()) }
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
