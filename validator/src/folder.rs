//! The operations on one folder. Each takes the folder's lock, checks everything, and only then changes it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use sha2::{Digest, Sha256};

use crate::error::{FolderError, Result};
use crate::gate::{self, Gate, Judge, Judged};
use crate::path::{FolderPath, Names};
use crate::staging::Staging;
use crate::tree::{self, Entry, Kind, cost};

/// The size of a manager's folder, in bytes.
pub const FOLDER_LIMIT: u64 = 2 << 30;
/// How many files one write may hold.
pub const MOST_IN_A_BATCH: usize = 1000;

/// What must be at a path for a change to go ahead.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Expected {
    /// A file or none.
    #[default]
    Anything,
    /// No file.
    Nothing,
    /// A file with this [`hash`].
    Hash(String),
}

/// SHA-256, in lower-case hex.
pub fn hash(content: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(content))
}

/// A directory that changes only by whole, durable steps, and only by what its gate admits.
pub struct Folder {
    pub(crate) staging: Staging,
    gate: Gate,
    limit: Option<u64>,
    pub(crate) names: OnceLock<Names>,
    usage: Mutex<Option<Usage>>,
}

/// The folder's size as we left it. Each change writes a new stamp to the lock file, so another process's change shows.
#[derive(Clone, Copy)]
struct Usage {
    stamp: [u8; 8],
    bytes: u64,
}

impl Folder {
    /// Makes both directories where they are missing. `staging` is the folder's alone, and on the same file system.
    pub fn open(root: &Path, staging: &Path, limit: Option<u64>) -> Result<Self> {
        let open = |path: &Path| {
            let missing: Vec<&Path> = path.ancestors().take_while(|it| !it.is_dir() && *it != Path::new("")).collect();
            fs::create_dir_all(path)?;
            missing.iter().try_for_each(|made| aumos_store::sync_folder(made.join("..")))?;
            Dir::open_ambient_dir(path, ambient_authority())
        };
        let staging = Staging::new(open(root)?, open(staging)?);
        let _lock = staging.lock()?;
        staging.sweep()?;
        Ok(Self { staging, gate: Gate::default(), limit, names: OnceLock::new(), usage: Mutex::default() })
    }

    /// Puts checkers in front of the folder: `validates` holds each recipe's id with its globs.
    pub fn guarded_by(self, validates: &[(String, Vec<String>)], judge: &Arc<dyn Judge>) -> Result<Self> {
        let _lock = self.staging.lock()?;
        Ok(Self { gate: Gate::new(validates, judge, self.names()?)?, ..self })
    }

    /// The gate, for having files judged before they [land](Self::land).
    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    /// Equal for all the paths that this folder's disk takes for one file.
    pub fn identity(&self, path: &FolderPath) -> Result<FolderPath> {
        let _lock = self.names.get().is_none().then(|| self.staging.lock()).transpose()?;
        Ok(path.identity(self.names()?))
    }

    /// The whole of a text file.
    pub fn read(&self, path: &FolderPath) -> Result<String> {
        let _lock = self.staging.lock()?;
        tree::read_text(self.root(), &tree::existing(self.root(), path)?)
    }

    /// Whether the file at `path` has exactly this content. One file is never seen half-written, so this takes no lock.
    pub fn holds(&self, path: &FolderPath, content: &str) -> bool {
        let entry = tree::existing(self.root(), path).ok().filter(|entry| entry.size == content.len() as u64);
        entry.is_some_and(|entry| tree::read(self.root(), &entry).is_ok_and(|bytes| bytes == content.as_bytes()))
    }

    /// The first `most` entries that sort after `after`, and how many more there are. A file lists as itself.
    pub fn list(&self, path: &FolderPath, recursive: bool, after: &str, most: usize) -> Result<(Vec<Entry>, usize)> {
        let _lock = self.staging.lock()?;
        let (mut page, mut more) = (BTreeMap::new(), 0);
        let mut keep = |entry: Entry| {
            if entry.path.as_str() > after {
                page.insert(entry.path.clone(), entry);
            }
            if page.len() > most {
                page.pop_last();
                more += 1;
            }
        };
        match tree::existing(self.root(), path)? {
            Entry { kind: Kind::Directory, .. } => tree::walk(self.root(), path, recursive, &mut keep)?,
            entry => keep(entry),
        }
        let hashed = |entry: Entry| match tree::read(self.root(), &entry) {
            Err(error) if error.is_host_failure() => Err(error),
            bytes => Ok(Entry { hash: bytes.ok().map(hash), ..entry }),
        };
        Ok((page.into_values().map(hashed).collect::<Result<_>>()?, more))
    }

    /// Has the files judged, and lands all of them or none.
    pub fn write(&self, files: Vec<(FolderPath, String, Expected)>) -> Result<()> {
        if files.len() > MOST_IN_A_BATCH {
            return Err(FolderError::BatchTooLarge(files.len()));
        }
        let (files, expected): (Vec<_>, Vec<_>) =
            files.into_iter().map(|(path, content, expected)| ((path, content), expected)).unzip();
        let judged = self.gate.admit_all(files)?;
        self.commit(&judged.iter().collect::<Vec<_>>(), &expected)
    }

    /// Lands all or none of the files that this folder's [gate](Self::gate) has admitted, over whatever is there.
    pub fn land(&self, files: &[&Judged]) -> Result<()> {
        self.commit(files, &[])
    }

    fn commit(&self, files: &[&Judged], expected: &[Expected]) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let lock = self.staging.lock()?;
        self.refuse_overlaps(files)?;
        let (mut added, mut freed, mut new_directories) = (0, 0, BTreeSet::new());
        for (index, file) in files.iter().enumerate() {
            let found = tree::find(self.root(), file.path())?;
            if found.entry.as_ref().is_some_and(|entry| entry.kind != Kind::File) {
                return Err(FolderError::NotAFile(file.path().clone()));
            }
            self.expect(file.path(), found.entry.as_ref(), expected.get(index).unwrap_or(&Expected::Anything))?;
            added += cost(file.content().len() as u64);
            freed += found.entry.map_or(0, |entry| cost(entry.size));
            new_directories.extend(found.missing);
        }
        self.change(&lock, added + directories(new_directories.len()), freed, || self.staging.land(files))
    }

    /// Makes the directories above it too. One that exists is left as it is.
    pub fn make_directory(&self, path: &FolderPath) -> Result<()> {
        let lock = self.staging.lock()?;
        let found = tree::find(self.root(), path)?;
        match found.entry {
            Some(Entry { kind: Kind::Directory, .. }) => Ok(()),
            Some(_) => Err(FolderError::NotADirectory(path.clone())),
            None => {
                self.change(&lock, directories(found.missing.len() + 1), 0, || Ok(self.staging.make_directory(path)?))
            }
        }
    }

    /// A file may replace a file. The lock is held while the gate judges, so what it saw is what arrives.
    pub fn rename(&self, from: &FolderPath, to: &FolderPath, expected_at_destination: &Expected) -> Result<()> {
        from.require_name().and(to.require_name())?;
        let lock = self.staging.lock()?;
        let source = tree::existing(self.root(), from)?;
        let names = self.names()?;
        if to.identity(names).ancestors().any(|ancestor| ancestor == from.identity(names)) {
            return Err(FolderError::IntoItself { from: from.clone(), to: to.clone() });
        }
        let destination = tree::find(self.root(), to)?;
        let replaced = destination.entry.as_ref().filter(|_| from.identity(names) != to.identity(names));
        if replaced.is_some_and(|entry| (source.kind, entry.kind) != (Kind::File, Kind::File)) {
            return Err(FolderError::Exists(to.clone()));
        }
        self.expect(to, destination.entry.as_ref(), expected_at_destination)?;

        let mut guarded = Vec::new();
        for entry in tree::with_contents(self.root(), &source)? {
            let arrives_at = entry.path.moved(from, to)?;
            if entry.kind != Kind::Directory && self.gate.guards(&arrives_at) {
                guarded.push((arrives_at, entry));
            }
        }
        guarded.sort_by(|a, b| a.0.cmp(&b.0));
        gate::until_refused(&guarded, |(path, entry), pace| {
            self.gate.judge(path, &tree::read_text(self.root(), entry)?, pace)
        })?;
        let freed = replaced.map_or(0, |entry| cost(entry.size));
        self.change(&lock, directories(destination.missing.len()), freed, || Ok(self.staging.rename(from, to)?))
    }

    /// Removes a file or an empty directory or, with `recursive`, a directory and all that it holds.
    pub fn remove(&self, path: &FolderPath, recursive: bool, expected: &Expected) -> Result<()> {
        path.require_name()?;
        let lock = self.staging.lock()?;
        let entry = tree::existing(self.root(), path)?;
        self.expect(path, Some(&entry), expected)?;
        let removed = tree::with_contents(self.root(), &entry)?;
        if removed.len() > 1 && !recursive {
            return Err(FolderError::NotEmpty(path.clone()));
        }
        self.change(&lock, 0, removed.iter().map(|entry| cost(entry.size)).sum(), || Ok(self.staging.remove(path)?))
    }

    fn root(&self) -> &Dir {
        &self.staging.root
    }

    /// The caller holds the lock.
    fn names(&self) -> Result<Names> {
        let names = self.names.get().map_or_else(|| self.staging.names(), |names| Ok(*names))?;
        Ok(*self.names.get_or_init(|| names))
    }

    fn expect(&self, path: &FolderPath, entry: Option<&Entry>, expected: &Expected) -> Result<()> {
        let wanted = match expected {
            Expected::Anything => return Ok(()),
            Expected::Nothing => None,
            Expected::Hash(hash) => Some(hash),
        };
        let found = entry.map(|entry| tree::read(self.root(), entry)).transpose()?.map(hash);
        if found.as_ref() == wanted { Ok(()) } else { Err(FolderError::Conflict { path: path.clone(), found }) }
    }

    /// A recorded batch must be able to finish, so none of its files may be in another's way.
    fn refuse_overlaps(&self, files: &[&Judged]) -> Result<()> {
        if files.len() == 1 {
            return Ok(());
        }
        let names = self.names()?;
        let mut taken = BTreeMap::new();
        let overlap = |a: &FolderPath, b: &FolderPath| Err(FolderError::Overlap(a.clone(), b.clone()));
        for path in files.iter().map(|file| file.path()) {
            if let Some(other) = taken.insert(path.identity(names), path) {
                return overlap(other, path);
            }
        }
        for (identity, path) in &taken {
            if let Some(other) = identity.ancestors().find_map(|ancestor| taken.get(&ancestor)) {
                return overlap(other, path);
            }
        }
        Ok(())
    }

    /// Makes a change of known size, if the folder has room for it. One that frees room is always made.
    fn change(&self, lock: &File, added: u64, freed: u64, make: impl FnOnce() -> Result<()>) -> Result<()> {
        let Some(limit) = self.limit else { return make() };
        let mut usage = self.usage.lock().unwrap_or_else(PoisonError::into_inner);
        let mut stamp = [0; 8];
        lock.read_at(&mut stamp, 0)?;
        let before = match usage.filter(|usage| usage.stamp == stamp) {
            Some(usage) => usage.bytes,
            None => self.measure()?,
        };
        *usage = Some(Usage { stamp, bytes: before });
        let after = (before + added).saturating_sub(freed);
        if after > limit && added > freed {
            return Err(FolderError::Full { limit });
        }
        let stamp = u64::from_le_bytes(stamp).wrapping_add(1).to_le_bytes();
        // A full disk must not stop a removal, and a stamp that is lost only makes another process's count too high.
        lock.write_all_at(&stamp, 0).or_else(|error| if added > freed { Err(error) } else { Ok(()) })?;
        make()?;
        *usage = Some(Usage { stamp, bytes: after });
        Ok(())
    }

    fn measure(&self) -> Result<u64> {
        let mut bytes = 0;
        tree::walk(self.root(), &FolderPath::default(), true, &mut |entry| bytes += cost(entry.size))?;
        Ok(bytes)
    }
}

fn directories(count: usize) -> u64 {
    count as u64 * cost(0)
}
