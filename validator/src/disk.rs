//! Every call that changes the disk, in one place, so that tests can fail each in turn.

use std::io::{self, Write};
use std::path::Path;

use cap_std::fs::{Dir, DirBuilder, DirBuilderExt, OpenOptions};

#[derive(Default)]
pub(crate) struct Disk {
    #[cfg(test)]
    pub faults: crate::tests::Faults,
}

impl Disk {
    fn step(&self) -> io::Result<()> {
        #[cfg(test)]
        self.faults.step()?;
        Ok(())
    }

    pub fn create(&self, dir: &Dir, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.step()?;
        let mut file = dir.open_with(name, OpenOptions::new().write(true).create_new(true))?;
        self.step()?;
        file.write_all(bytes)
    }

    /// Makes a file's bytes, or a directory's names, durable.
    pub fn sync(&self, dir: &Dir, path: impl AsRef<Path>) -> io::Result<()> {
        self.step()?;
        dir.open(path)?.sync_all()
    }

    pub fn rename(&self, from_dir: &Dir, from: impl AsRef<Path>, to_dir: &Dir, to: impl AsRef<Path>) -> io::Result<()> {
        self.step()?;
        from_dir.rename(from, to_dir, to)
    }

    /// Says whether the directory is new.
    pub fn make_dir(&self, dir: &Dir, path: impl AsRef<Path>) -> io::Result<bool> {
        self.step()?;
        match dir.create_dir_with(path, DirBuilder::new().mode(0o777)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            made => made.map(|()| true),
        }
    }

    pub fn remove(&self, dir: &Dir, name: impl AsRef<Path>) -> io::Result<()> {
        self.step()?;
        if dir.symlink_metadata(&name)?.is_dir() { dir.remove_dir_all(name) } else { dir.remove_file(name) }
    }
}
