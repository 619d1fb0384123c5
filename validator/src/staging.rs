//! How changes reach a folder whole.
//!
//! Files are written and synced in a staging directory, then renamed into place. For several files, a list of those
//! renames, the intent, is made durable first. That is the moment at which the batch counts: whoever next takes the
//! folder's lock finishes an intent that is still there, so nobody ever sees a part of one.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;

use cap_std::fs::{Dir, OpenOptions};
use serde::{Deserialize, Serialize};

use crate::disk::Disk;
use crate::error::{FolderError, Result};
use crate::gate::Judged;
use crate::path::{FolderPath, Names};

const LOCK: &str = "lock";
const INTENT: &str = "intent";
const FORMAT_VERSION: u32 = 1;

pub(crate) struct Staging {
    pub root: Dir,
    staged: Dir,
    pub disk: Disk,
}

#[derive(Serialize, Deserialize)]
struct Intent {
    version: u32,
    /// Each staged name, and where it goes.
    renames: Vec<(String, FolderPath)>,
}

impl Staging {
    pub fn new(root: Dir, staged: Dir) -> Self {
        Self { root, staged, disk: Disk::default() }
    }

    /// Takes the folder from all other threads and processes until the file is closed, and finishes what they left.
    pub fn lock(&self) -> Result<File> {
        let lock = self.staged.open_with(LOCK, OpenOptions::new().read(true).write(true).create(true))?.into_std();
        lock.lock()?;
        match self.staged.read(INTENT) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            intent => {
                let intent = serde_json::from_slice::<Intent>(&intent?).ok();
                let intent =
                    intent.filter(|intent| intent.version == FORMAT_VERSION).ok_or(FolderError::NewerFormat)?;
                self.finish(&intent)?;
            }
        }
        Ok(lock)
    }

    /// Removes what a crash or a failure left half-written. The caller holds the lock.
    pub fn sweep(&self) -> io::Result<()> {
        for entry in self.staged.entries()? {
            let name = entry?.file_name();
            if name != LOCK && name != INTENT {
                self.disk.remove(&self.staged, name)?;
            }
        }
        Ok(())
    }

    /// Asks the disk itself. The caller holds the lock.
    pub fn names(&self) -> io::Result<Names> {
        let stem = unique()?;
        let probe = format!("{stem}-a\u{e9}");
        self.staged.write(&probe, "")?;
        let folds = ["A\u{e9}", "ae\u{301}"].iter().any(|other| self.staged.exists(format!("{stem}-{other}")));
        self.staged.remove_file(probe)?;
        Ok(if folds { Names::Folded } else { Names::Exact })
    }

    pub fn land(&self, files: &[&Judged]) -> Result<()> {
        let stem = unique()?;
        let renames = files.iter().enumerate().map(|(index, file)| (format!("{stem}-{index}"), file.path().clone()));
        let intent = Intent { version: FORMAT_VERSION, renames: renames.collect() };
        let committed = self.stage(&intent, files).and_then(|()| match files {
            [_] => self.apply(&intent),
            _ => self.record(&intent, &stem),
        });
        if let Err(error) = committed {
            // What cannot be removed now is removed when the folder is next opened.
            let _ = self.sweep();
            return Err(error.into());
        }
        if files.len() == 1 { Ok(()) } else { self.finish(&intent).map_err(FolderError::Unfinished) }
    }

    fn stage(&self, intent: &Intent, files: &[&Judged]) -> io::Result<()> {
        for ((name, _), file) in intent.renames.iter().zip(files) {
            self.disk.create(&self.staged, name, file.content().as_bytes())?;
        }
        // Syncing after all the writes lets the first sync carry the file system's journal for the rest.
        intent.renames.iter().try_for_each(|(name, _)| self.disk.sync(&self.staged, name))
    }

    fn record(&self, intent: &Intent, draft: &str) -> io::Result<()> {
        self.disk.create(&self.staged, draft, &serde_json::to_vec(intent)?)?;
        self.disk.sync(&self.staged, draft)?;
        // The staged names must be durable before the intent that lists them is.
        self.disk.sync(&self.staged, ".")?;
        self.disk.rename(&self.staged, draft, &self.staged, INTENT)
    }

    fn finish(&self, intent: &Intent) -> io::Result<()> {
        self.disk.sync(&self.staged, ".")?;
        self.apply(intent)?;
        // This needs no sync. Staged names are never used twice, so an intent that comes back renames nothing.
        self.disk.remove(&self.staged, INTENT)
    }

    /// Safe to repeat: a name that is no longer staged has landed.
    fn apply(&self, intent: &Intent) -> io::Result<()> {
        let mut changed = BTreeSet::new();
        for (name, path) in &intent.renames {
            if self.staged.try_exists(name)? {
                if !changed.contains(&path.parent()) {
                    self.make_parents(path, &mut changed)?;
                }
                self.disk.rename(&self.staged, name, &self.root, path)?;
            }
            if !changed.contains(&path.parent()) && self.root.try_exists(path.parent())? {
                changed.insert(path.parent());
            }
        }
        self.sync_all(&changed)
    }

    fn make_parents(&self, path: &FolderPath, changed: &mut BTreeSet<FolderPath>) -> io::Result<()> {
        path.ancestors().try_for_each(|ancestor| self.make_one(&ancestor, changed))
    }

    fn make_one(&self, directory: &FolderPath, changed: &mut BTreeSet<FolderPath>) -> io::Result<()> {
        if self.disk.make_dir(&self.root, directory)? {
            changed.insert(directory.parent());
        }
        Ok(())
    }

    fn sync_all(&self, directories: &BTreeSet<FolderPath>) -> io::Result<()> {
        directories.iter().try_for_each(|directory| self.disk.sync(&self.root, directory))
    }

    pub fn make_directory(&self, path: &FolderPath) -> io::Result<()> {
        let mut changed = BTreeSet::new();
        self.make_parents(path, &mut changed)?;
        self.make_one(path, &mut changed)?;
        self.sync_all(&changed)
    }

    pub fn rename(&self, from: &FolderPath, to: &FolderPath) -> io::Result<()> {
        let mut changed = BTreeSet::new();
        self.make_parents(to, &mut changed)?;
        self.disk.rename(&self.root, from, &self.root, to)?;
        changed.extend([from.parent(), to.parent()]);
        self.sync_all(&changed)
    }

    /// A directory leaves in one rename, and is emptied out of sight.
    pub fn remove(&self, path: &FolderPath) -> io::Result<()> {
        let name = unique()?;
        self.disk.rename(&self.root, path, &self.staged, &name)?;
        self.disk.sync(&self.root, path.parent())?;
        self.disk.remove(&self.staged, name)
    }
}

fn unique() -> io::Result<String> {
    Ok(format!("{:016x}", getrandom::u64().map_err(io::Error::other)?))
}
