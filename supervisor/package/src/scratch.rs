//! Working directories that do not pile up, however their process ends.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::error::{PackageError, Result};

const PREFIX: &str = "staging-";

/// A directory that goes when dropped, or when the next is made if its process was killed.
#[derive(Debug)]
pub(crate) struct Scratch {
    directory: TempDir,
    _in_use: File,
}

impl Scratch {
    pub(crate) fn make(parent: &Path) -> Result<Self> {
        let make = || -> io::Result<Self> {
            // Without this, another process could sweep ours away before it is locked.
            let one_at_a_time = File::open(parent)?;
            one_at_a_time.lock()?;
            for left in children(parent, PREFIX)? {
                if File::open(&left).is_ok_and(|directory| directory.try_lock().is_ok()) {
                    remove(&left)?;
                }
            }
            let directory = tempfile::Builder::new().prefix(PREFIX).tempdir_in(parent)?;
            let in_use = File::open(directory.path())?;
            in_use.lock()?;
            Ok(Self { directory, _in_use: in_use })
        };
        make().map_err(PackageError::io(format!("make a directory in {}", parent.display())))
    }

    pub(crate) fn path(&self) -> &Path {
        self.directory.path()
    }
}

/// What is in `parent` under a name that starts with `prefix`, in order. A missing `parent` is empty.
pub(crate) fn children(parent: &Path, prefix: &str) -> io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(parent) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?.collect::<io::Result<Vec<_>>>()?,
    };
    let named = entries.iter().filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<PathBuf> = named.map(fs::DirEntry::path).collect();
    paths.sort();
    Ok(paths)
}

/// Deletes a file or a tree, if it is there.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    removed.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
