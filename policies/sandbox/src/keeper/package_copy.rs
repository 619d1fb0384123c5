//! Copies a package into the account's folder, on all cores where it is large. cap-std resolves every path, inside that
//! folder or inside the source.

use std::ffi::OsString;
use std::io;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use cap_std::fs::{Dir, MetadataExt};

use super::folder::create;
use crate::protocol::CopyMode;

const DEEPEST_PACKAGE: usize = 256;
const FILES_IN_A_GROUP: usize = 256;
const MOST_THREADS: usize = 8;

/// The files that were copied.
#[derive(Default)]
pub(super) struct PackageCopy {
    /// Relative to the account's folder.
    root: PathBuf,
    groups: Vec<Group>,
}

/// Some files of one folder, which one thread takes together.
struct Group {
    /// Relative to the package.
    folder: PathBuf,
    names: Vec<OsString>,
}

impl PackageCopy {
    pub fn make(source: &Dir, account: &Dir, root: &Path, mode: CopyMode) -> io::Result<Self> {
        let mut copy = Self { root: root.into(), groups: Vec::new() };
        account.create_dir(root)?;
        let target = account.open_dir(root)?;
        copy.make_folders_and_links(source, &target, Path::new("."))?;

        copy.for_each_group(|Group { folder, names }| {
            let (from, to) = (source.open_dir(folder)?, target.open_dir(folder)?);
            names.iter().try_for_each(|name| {
                let file = from.open(name)?;
                let executable = file.metadata()?.mode() & 0o100 != 0;
                io::copy(&mut file.into_std(), &mut create(&to, name.as_ref(), mode, executable)?).map(drop)
            })
        })?;
        Ok(copy)
    }

    /// Removes those that are still where they were put. This only saves time: the wipe that follows removes the rest.
    pub fn remove_files(&self, account: &Dir) {
        let _ = self.for_each_group(|Group { folder, names }| {
            let folder = account.open_dir(self.root.join(folder))?;
            names.iter().for_each(|name| drop(folder.remove_file(name)));
            Ok(())
        });
    }

    fn make_folders_and_links(&mut self, source: &Dir, target: &Dir, folder: &Path) -> io::Result<()> {
        if folder.components().count() > DEEPEST_PACKAGE {
            return Err(io::Error::other("its folders are nested too deeply"));
        }

        let mut files = Vec::new();
        for entry in source.entries()? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            if kind.is_dir() {
                target.create_dir(&name)?;
                self.make_folders_and_links(&entry.open_dir()?, &target.open_dir(&name)?, &folder.join(name))?;
            } else if kind.is_symlink() {
                target.symlink(source.read_link(&name)?, &name)?;
            } else if kind.is_file() {
                files.push(name);
            } else {
                return Err(io::Error::other(format!("{name:?} is neither a file, a folder nor a link")));
            }
        }

        let group = |names: &[OsString]| Group { folder: folder.into(), names: names.into() };
        self.groups.extend(files.chunks(FILES_IN_A_GROUP).map(group));
        Ok(())
    }

    /// Every thread has ended when this returns, so the keeper can go on to fork.
    fn for_each_group(&self, work: impl Fn(&Group) -> io::Result<()> + Sync) -> io::Result<()> {
        if self.groups.iter().map(|group| group.names.len()).sum::<usize>() <= FILES_IN_A_GROUP {
            return self.groups.iter().try_for_each(work);
        }

        let next = AtomicUsize::new(0);
        let take_groups =
            || std::iter::from_fn(|| self.groups.get(next.fetch_add(1, Ordering::Relaxed))).try_for_each(&work);
        let threads = thread::available_parallelism().map_or(1, NonZero::get).min(MOST_THREADS);
        thread::scope(|scope| {
            // A thread that cannot be started leaves its groups to the others.
            let others = (1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, take_groups));
            let others = Vec::from_iter(others);
            let own = take_groups();
            others.into_iter().map(|other| other.join().expect("copying does not panic")).fold(own, Result::and)
        })
    }
}
