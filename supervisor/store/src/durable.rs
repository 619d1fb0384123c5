//! Writes that survive a power cut once they have returned, and leave the old state or the new if it comes before.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// How the name of an unfinished [`Draft`] starts. Only a killed process leaves one behind.
pub const DRAFT_PREFIX: &str = ".draft-";

/// Replaces `path` with a 0600 file that holds `content`. Its folder must exist.
pub fn replace(path: impl AsRef<Path>, content: &[u8]) -> io::Result<()> {
    let mut draft = Draft::of(path)?;
    draft.write_all(content)?;
    draft.replace()
}

/// Makes `path` and its missing parents with mode 0700. A folder that exists is left as it is, at no cost.
pub fn create_folder(path: impl AsRef<Path>) -> io::Result<()> {
    let path = path.as_ref();
    if path.is_dir() {
        return Ok(());
    }
    let parent = folder_of(path);
    if parent != path {
        create_folder(parent)?;
    }
    // `recursive` lets another process win the race to make it.
    DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    sync_folder(parent)
}

/// Makes the names in `folder` durable: what was created in it, renamed into it or removed from it.
pub fn sync_folder(folder: impl AsRef<Path>) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// A 0600 file that is written piece by piece, and takes its name only when it is whole. Dropping it removes it.
#[derive(Debug)]
pub struct Draft {
    file: NamedTempFile,
    destination: PathBuf,
}

impl Draft {
    /// Starts an empty draft in the folder of `destination`.
    pub fn of(destination: impl AsRef<Path>) -> io::Result<Self> {
        let destination = destination.as_ref().to_owned();
        let file = tempfile::Builder::new().prefix(DRAFT_PREFIX).tempfile_in(folder_of(&destination))?;
        Ok(Self { file, destination })
    }

    /// Where the draft is meanwhile, for a writer that needs a path.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Gives the draft its name, in place of any file that has it.
    pub fn replace(self) -> io::Result<()> {
        self.file.as_file().sync_all()?;
        self.file.persist(&self.destination)?;
        sync_folder(folder_of(&self.destination))
    }

    /// Gives the draft its name, or fails with [`io::ErrorKind::AlreadyExists`] if a file has it.
    pub fn create(self) -> io::Result<()> {
        self.file.as_file().sync_all()?;
        self.file.persist_noclobber(&self.destination)?;
        sync_folder(folder_of(&self.destination))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_file_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::MetadataExt;

    use super::*;

    #[test]
    fn a_file_is_replaced_privately_and_an_abandoned_draft_leaves_nothing() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("a/b");
        let path = folder.join("file");
        create_folder(&folder).unwrap();
        replace(&path, b"old").unwrap();
        replace(&path, b"new").unwrap();

        Draft::of(&path).unwrap().write_all(b"abandoned").unwrap();
        assert_eq!(Draft::of(&path).unwrap().create().unwrap_err().kind(), io::ErrorKind::AlreadyExists);

        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        assert_eq!([&folder, &path].map(|made| made.metadata().unwrap().mode() & 0o777), [0o700, 0o600]);
    }
}
