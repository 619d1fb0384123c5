//! The changes that would bring the machine to a wanted state. Planning only reads.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::change::{Access, Change, Privilege, Tool, draft_of};
use crate::error::{Error, Result};
use crate::layout::MADE;

const MADE_HEADER: &str = "aumos-made 1";

/// The changes to make, in order, worked out before any is applied.
pub struct Plan {
    changes: Vec<Change>,
    /// What [`MADE`] lists, or will.
    made: BTreeSet<PathBuf>,
    /// Leases of the accounts that the changes remove.
    leases: Vec<File>,
}

impl Plan {
    pub fn new() -> Result<Self> {
        let made = read_versioned(MADE, MADE_HEADER)?.into_iter().map(PathBuf::from).collect();
        Ok(Self { changes: Vec::new(), made, leases: Vec::new() })
    }

    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    pub fn push(&mut self, change: Change) {
        self.changes.push(change);
    }

    pub fn extend(&mut self, changes: impl IntoIterator<Item = Change>) {
        self.changes.extend(changes);
    }

    pub fn hold(&mut self, lease: Option<File>) {
        self.leases.extend(lease);
    }

    pub fn made(&self) -> &BTreeSet<PathBuf> {
        &self.made
    }

    /// Records that `path` is new, before it is made.
    pub fn remember_making(&mut self, path: &Path) -> Result {
        self.made.insert(path.into());
        let paths: String = self.made.iter().map(|path| format!("{}\n", path.display())).collect();
        self.file(MADE, format!("{MADE_HEADER}\n{paths}"), Access::root(0o644))
    }

    /// A folder that others use too: made if it is missing, and left as it is unless an earlier setup made it. That
    /// one may have been killed before it set the mode.
    pub fn shared_folder(&mut self, path: impl AsRef<Path>) -> Result {
        for folder in Vec::from_iter(path.as_ref().ancestors()).into_iter().rev() {
            if !folder.exists() {
                self.remember_making(folder)?;
            }
            if self.made.contains(folder) {
                self.folder(folder, Access::root(0o755))?;
            }
        }
        Ok(())
    }

    pub fn folder(&mut self, path: impl AsRef<Path>, access: Access) -> Result {
        let path = path.as_ref().to_owned();
        match find(&path)? {
            None => self.push(Change::MakeFolder { path, access }),
            Some(found) if !found.is_dir() => return Err(Error::InTheWay(path)),
            Some(found) if Access::of(&found) != access => self.push(Change::SetAccess { path, access }),
            Some(_) => {}
        }
        Ok(())
    }

    /// An empty file that is never replaced, because a run may hold a lock on it.
    pub fn lock_file(&mut self, path: PathBuf, access: Access) -> Result {
        match find(&path)? {
            None => return self.file(path, "", access),
            Some(found) if !found.is_file() => return Err(Error::InTheWay(path)),
            Some(found) if Access::of(&found) != access => self.push(Change::SetAccess { path, access }),
            Some(_) => {}
        }
        Ok(())
    }

    pub fn file(&mut self, path: impl AsRef<Path>, content: impl Into<Vec<u8>>, access: Access) -> Result {
        self.write(path.as_ref(), content.into(), access, Privilege::None)
    }

    pub fn program(&mut self, path: impl AsRef<Path>, content: Vec<u8>, privilege: Privilege) -> Result {
        self.write(path.as_ref(), content, Access::root(0o755 | privilege.mode_bits()), privilege)
    }

    fn write(&mut self, path: &Path, content: Vec<u8>, access: Access, privilege: Privilege) -> Result {
        let is_current = find(path)?.is_some_and(|found| found.is_file() && Access::of(&found) == access)
            && privilege.is_on(path)
            && read(path)?.as_ref() == Some(&content);
        if !is_current {
            self.push(Change::WriteFile { path: path.into(), content, access, privilege });
        }
        Ok(())
    }

    pub fn remove_file(&mut self, path: impl AsRef<Path>) -> Result {
        self.remove_draft(path.as_ref())?;
        if find(path.as_ref())?.is_some() {
            self.push(Change::RemoveFile(path.as_ref().into()));
        }
        Ok(())
    }

    /// Removes what an interrupted write of `path` left.
    pub fn remove_draft(&mut self, path: &Path) -> Result {
        let draft = draft_of(path);
        if find(&draft)?.is_some() {
            self.push(Change::RemoveFile(draft));
        }
        Ok(())
    }

    pub fn remove_folder_if_empty(&mut self, path: impl AsRef<Path>) {
        if path.as_ref().is_dir() {
            self.push(Change::RemoveFolderIfEmpty(path.as_ref().into()));
        }
    }

    /// A run may have left a tree of any depth, which `rm` removes without following a link.
    pub fn remove_tree(&mut self, path: impl AsRef<Path>) -> Result {
        if find(path.as_ref())?.is_some() {
            self.push(Change::Run(Tool::new(["rm", "-rf", "--", &path.as_ref().to_string_lossy()])));
        }
        Ok(())
    }
}

/// What is at `path` itself, if anything. A link is not followed.
pub fn find(path: &Path) -> Result<Option<Metadata>> {
    unless_missing(path.symlink_metadata()).map_err(Error::io("examine", path))
}

pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    unless_missing(fs::read(path)).map_err(Error::io("read", path))
}

/// The lines after the header of one of our own files, or none if it is missing.
pub fn read_versioned(path: &'static str, header: &'static str) -> Result<Vec<String>> {
    let Some(bytes) = read(Path::new(path))? else { return Ok(Vec::new()) };
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = text.lines();
    match lines.next().unwrap_or_default() {
        found if found == header => Ok(lines.map(String::from).collect()),
        found => Err(Error::UnknownFormat { path, found: found.into(), known: header }),
    }
}

fn unless_missing<T>(result: std::io::Result<T>) -> std::io::Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}
