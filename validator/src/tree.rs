//! Looking at what a folder holds.

use std::io;

use cap_std::fs::{Dir, Metadata};
use serde::Serialize;

use crate::error::{FolderError, Result};
use crate::gate::FILE_LIMIT;
use crate::path::FolderPath;

/// What an entry of a folder is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A regular file.
    File,
    /// A directory, and not a link to one.
    Directory,
    /// A link or a device, which only the operator can have put there. It is never followed or opened.
    Other,
}

/// One row of a listing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Entry {
    /// From the top of the folder.
    pub path: FolderPath,
    /// Whether it is a file or a directory.
    pub kind: Kind,
    /// A file's length in bytes, and 0 for anything else.
    pub size: u64,
    /// The [`hash`](crate::hash) of a file that can be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
}

impl Entry {
    fn new(path: FolderPath, found: &Metadata) -> Self {
        let (kind, size) = match found.file_type() {
            kind if kind.is_file() => (Kind::File, found.len()),
            kind if kind.is_dir() => (Kind::Directory, 0),
            _ => (Kind::Other, 0),
        };
        Self { path, kind, size, hash: None }
    }
}

/// What an entry counts against the folder's limit: whole blocks, so that empty files cannot use up the disk's inodes.
pub(crate) fn cost(size: u64) -> u64 {
    size.max(1).next_multiple_of(4096)
}

/// What is at one path.
pub(crate) struct Found {
    pub entry: Option<Entry>,
    /// The directories above it that do not exist.
    pub missing: Vec<FolderPath>,
}

/// Fails where something above `path` is no directory. That includes a link, which would give a file a second path.
pub(crate) fn find(root: &Dir, path: &FolderPath) -> Result<Found> {
    let stat = |path: &FolderPath| match root.symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        found => found.map(|found| Some(Entry::new(path.clone(), &found))),
    };
    let mut missing = Vec::new();
    for ancestor in path.ancestors() {
        match stat(&ancestor)? {
            None => missing.push(ancestor),
            Some(Entry { kind: Kind::Directory, .. }) => {}
            Some(_) => return Err(FolderError::NotADirectory(ancestor)),
        }
    }
    Ok(Found { entry: stat(path)?, missing })
}

pub(crate) fn existing(root: &Dir, path: &FolderPath) -> Result<Entry> {
    find(root, path)?.entry.ok_or_else(|| FolderError::NotFound(path.clone()))
}

pub(crate) fn read(root: &Dir, entry: &Entry) -> Result<Vec<u8>> {
    match entry.kind {
        Kind::File if entry.size > FILE_LIMIT as u64 => Err(FolderError::FileTooLarge(entry.path.clone())),
        Kind::File => Ok(aumos_store::read_at_most(root.open(&entry.path)?, FILE_LIMIT as u64)?),
        _ => Err(FolderError::NotAFile(entry.path.clone())),
    }
}

pub(crate) fn read_text(root: &Dir, entry: &Entry) -> Result<String> {
    String::from_utf8(read(root, entry)?).map_err(|_| FolderError::NotText(entry.path.clone()))
}

/// Visits what `directory` holds, in no order. Names that no path can spell, which only the operator can make, are left out.
pub(crate) fn walk(root: &Dir, directory: &FolderPath, recursive: bool, visit: &mut impl FnMut(Entry)) -> Result<()> {
    for found in root.read_dir(directory)? {
        let found = found?;
        let Some(path) = found.file_name().to_str().and_then(|name| directory.child(name).ok()) else { continue };
        let entry = Entry::new(path, &found.metadata()?);
        if recursive && entry.kind == Kind::Directory {
            walk(root, &entry.path, true, visit)?;
        }
        visit(entry);
    }
    Ok(())
}

/// An entry and all that is below it.
pub(crate) fn with_contents(root: &Dir, entry: &Entry) -> Result<Vec<Entry>> {
    let mut all = vec![entry.clone()];
    if entry.kind == Kind::Directory {
        walk(root, &entry.path, true, &mut |entry| all.push(entry))?;
    }
    Ok(all)
}
