//! Tells whether a file has been written or replaced.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

pub struct WatchedFile {
    path: PathBuf,
    /// Its inode, length and time of change, if it exists.
    seen: Option<(u64, u64, i64, i64)>,
}

impl WatchedFile {
    pub fn new(path: PathBuf) -> Self {
        let mut watched = Self { path, seen: None };
        watched.has_changed();
        watched
    }

    /// Since the last call.
    pub fn has_changed(&mut self) -> bool {
        let found = self.path.metadata().ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()));
        std::mem::replace(&mut self.seen, found) != found
    }
}
