//! A directory that a stranger wrote: listed within limits, and read without ever leaving it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::thread;

use aumos_amp::lint::{Files, Finding, Rule};
use cap_std::fs::{
    Dir, File, FileType, FileTypeExt, MetadataExt, OpenOptions, OpenOptionsExt, Permissions, PermissionsExt,
};
use sha2::{Digest, Sha256};

use crate::error::{PackageError, Result};

const MAX_BYTES: u64 = 512 << 20;
const MAX_FILES: usize = 50_000;
const MAX_DEPTH: usize = 64;
/// Fewer are hashed sooner than a thread is worth starting.
const FILES_FOR_A_THREAD: usize = 500;

/// What version control and file browsers leave in a directory. It is no part of a package.
pub(crate) const LITTER: &[&str] = &[".git", ".DS_Store"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    File { size: u64, executable: bool },
    Link { target: String },
}

/// Counts what is found against the limits, before any of it is read.
#[derive(Default)]
pub(crate) struct Budget {
    files: usize,
    folders: usize,
    bytes: u64,
}

impl Budget {
    /// `size` is `None` for a directory.
    pub(crate) fn spend(&mut self, path: &str, size: Option<u64>) -> Result {
        *(if size.is_some() { &mut self.files } else { &mut self.folders }) += 1;
        self.bytes = self.bytes.saturating_add(size.unwrap_or(0));
        let limit = if self.bytes > MAX_BYTES {
            format!("{} MiB", MAX_BYTES >> 20)
        } else if self.files.max(self.folders) > MAX_FILES {
            format!("{MAX_FILES} {}", if size.is_some() { "files" } else { "directories" })
        } else if path.matches('/').count() >= MAX_DEPTH {
            format!("{MAX_DEPTH} levels of directories")
        } else {
            return Ok(());
        };
        Err(PackageError::TooLarge { limit, file: path.into() })
    }
}

#[derive(Debug)]
pub(crate) struct Folder {
    root: Dir,
    pub(crate) path: PathBuf,
    pub(crate) entries: BTreeMap<String, Entry>,
    /// What was found that a package may not hold.
    pub(crate) faults: Vec<Finding>,
}

impl Folder {
    /// Lists `path`, but for anything with a name in `skipped`.
    pub(crate) fn open(path: &Path, skipped: &[&str]) -> Result<Self> {
        let missing = |source| PackageError::NoDirectory { path: path.into(), source };
        let open = || Dir::open_ambient_dir(path, cap_std::ambient_authority()).map_err(missing);
        let path = std::fs::canonicalize(path).map_err(missing)?;
        let mut folder = Self { root: open()?, path, entries: BTreeMap::new(), faults: Vec::new() };
        let root = folder.root.try_clone().map_err(missing)?;
        let mut budget = Budget::default();
        folder.walk(&root, "", skipped, &mut budget)?;
        folder.check_links(budget.bytes)?;
        Ok(folder)
    }

    fn walk(&mut self, dir: &Dir, prefix: &str, skipped: &[&str], budget: &mut Budget) -> Result {
        for found in dir.entries().map_err(|error| PackageError::unreadable(prefix, error))? {
            let found = found.map_err(|error| PackageError::unreadable(prefix, error))?;
            let name = found.file_name();
            if skipped.iter().any(|skipped| name == *skipped) {
                continue;
            }
            let path = format!("{prefix}{}", name.to_string_lossy());
            let unreadable = |error| PackageError::unreadable(&path, error);
            let about = found.metadata().map_err(unreadable)?;
            budget.spend(&path, Some(about.len()).filter(|_| !about.is_dir()))?;
            if name.to_str().is_none_or(|name| name.contains(char::is_control)) {
                self.fault(&path, "its name is not UTF-8, or holds a control character", "rename it");
            } else if about.is_dir() {
                self.walk(&found.open_dir().map_err(unreadable)?, &format!("{path}/"), skipped, budget)?;
            } else if about.is_file() {
                self.entries.insert(path, Entry::File { size: about.len(), executable: about.mode() & 0o100 != 0 });
            } else if about.is_symlink() {
                let target = dir.read_link_contents(&name).map_err(unreadable)?.to_string_lossy().into_owned();
                self.entries.insert(path, Entry::Link { target });
            } else {
                self.fault(&path, &format!("it is {}", special_kind(about.file_type())), "remove it");
            }
        }
        Ok(())
    }

    /// A link is judged by following it as the kernel would, since one link can change where another's `..` leads.
    /// A file counts against the size limit once for each link to it, since it is read once for each.
    fn check_links(&mut self, bytes: u64) -> Result {
        let mut budget = Budget { bytes, ..Budget::default() };
        let mut broken = Vec::new();
        for (path, entry) in &self.entries {
            let Entry::Link { target } = entry else { continue };
            let fault = match self.root.canonicalize(path) {
                Ok(end) if self.holds(&end.to_string_lossy()) => {
                    if let Some(Entry::File { size, .. }) = self.entries.get(&*end.to_string_lossy()) {
                        budget.spend(path, Some(*size))?;
                    }
                    continue;
                }
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => "leaves the package",
                _ => "leads to nothing in the package",
            };
            broken.push((path.clone(), format!("it is a symlink to {target:?}, which {fault}")));
        }
        for (path, cause) in broken {
            self.fault(&path, &cause, "put the file itself there, or remove the link");
        }
        Ok(())
    }

    /// Whether `path` is an entry, or a directory with entries in it.
    fn holds(&self, path: &str) -> bool {
        let inside = format!("{path}/");
        let next = self.entries.range(inside.clone()..).next();
        path == "." || self.entries.contains_key(path) || next.is_some_and(|(next, _)| next.starts_with(&inside))
    }

    fn fault(&mut self, path: &str, cause: &str, remedy: &str) {
        self.faults.push(Finding::new(Rule::PackageFiles, path, cause, remedy));
    }

    /// Does not wait on a FIFO that took a file's place after the listing.
    fn open_file(&self, path: &str) -> io::Result<File> {
        let file = self.root.open_with(path, OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK))?;
        if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a file")) }
    }

    /// Hands `sink` the file's bytes, and no more of them than were counted against the limit.
    fn stream(&self, path: &str, size: u64, mut sink: impl FnMut(&[u8]) -> Result) -> Result {
        let unreadable = |error| PackageError::unreadable(path, error);
        let mut file = self.open_file(path).map_err(unreadable)?.take(size + 1);
        let mut buffer = vec![0; usize::try_from(size + 1).unwrap_or(usize::MAX).min(1 << 16)];
        loop {
            match file.read(&mut buffer).map_err(unreadable)? {
                0 if file.limit() == 1 => return Ok(()),
                0 => return Err(PackageError::unreadable(path, "it changed while it was being read")),
                count => sink(&buffer[..count])?,
            }
        }
    }

    /// The text that the digest is taken over: a header, then `KIND SHA256 PATH` for each entry in byte order.
    pub(crate) fn listing(&self) -> Result<String> {
        let entries = Vec::from_iter(&self.entries);
        let cores = if entries.len() > FILES_FOR_A_THREAD { thread::available_parallelism().ok() } else { None };
        let mut parts = entries.chunks(entries.len().div_ceil(cores.map_or(1, NonZero::get)).max(FILES_FOR_A_THREAD));

        thread::scope(|scope| {
            let first = parts.next().unwrap_or_default();
            let others = Vec::from_iter(parts.map(|part| scope.spawn(|| self.lines_of(part))));

            let mut listing = format!("aumos-package 1\n{}", self.lines_of(first)?);
            for other in others {
                listing += &other.join().expect("hashing does not panic")?;
            }
            Ok(listing)
        })
    }

    fn lines_of(&self, entries: &[(&String, &Entry)]) -> Result<String> {
        let mut listing = String::new();
        for (path, entry) in entries {
            let mut hash = Sha256::new();
            let kind = match entry {
                Entry::Link { target } => {
                    hash.update(target);
                    "link"
                }
                Entry::File { size, executable } => {
                    self.stream(path, *size, |bytes| {
                        hash.update(bytes);
                        Ok(())
                    })?;
                    if *executable { "exec" } else { "file" }
                }
            };
            listing.push_str(&format!("{kind} {} {path}\n", hex::encode(hash.finalize())));
        }
        Ok(listing)
    }

    pub(crate) fn copy_to(&self, mut writer: Writer) -> Result {
        for (path, entry) in &self.entries {
            match entry {
                Entry::Link { target } => writer.link(path, target),
                Entry::File { size, executable } => {
                    let mut file = writer.file(path, *executable)?;
                    self.stream(path, *size, |bytes| file.write_all(bytes).map_err(Writer::failed(path)))?;
                }
            }
        }
        writer.finish()
    }

    /// Puts every file and directory on the disk.
    pub(crate) fn sync(&self) -> io::Result<()> {
        let parents: BTreeSet<&Path> =
            self.entries.keys().flat_map(|path| Path::new(path).ancestors().skip(1)).collect();
        let files = self.entries.keys().filter(|path| self.is_plain_file(path)).map(Path::new);
        files.chain(parents).try_for_each(|path| self.root.open(Path::new(".").join(path))?.sync_all())
    }
}

impl Files for Folder {
    fn paths(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    fn is_plain_file(&self, path: &str) -> bool {
        matches!(self.entries.get(path), Some(Entry::File { .. }))
    }

    fn has_file(&self, path: &str) -> bool {
        self.is_plain_file(path)
            || self.root.canonicalize(path).is_ok_and(|end| self.is_plain_file(&end.to_string_lossy()))
    }

    fn read(&self, path: &str, limit: u64) -> std::result::Result<Vec<u8>, String> {
        self.open_file(path).and_then(|file| aumos_store::read_at_most(file, limit)).map_err(|error| {
            if aumos_store::is_too_large(&error) {
                format!("it is past the limit of {} MiB; shorten it", limit >> 20)
            } else {
                format!("{error}; make it a file that you can read")
            }
        })
    }
}

fn special_kind(kind: FileType) -> &'static str {
    match (kind.is_fifo(), kind.is_socket()) {
        (true, _) => "a FIFO, not a file",
        (_, true) => "a socket, not a file",
        _ => "a device, not a file",
    }
}

/// Fills an empty directory with modes 0755 and 0644, whatever the umask.
pub(crate) struct Writer {
    root: Dir,
    made: BTreeSet<String>,
    /// Made last, so that nothing is ever written through one.
    links: Vec<(String, String)>,
}

impl Writer {
    pub(crate) fn new(path: &Path) -> Result<Self> {
        let root = Dir::open_ambient_dir(path, cap_std::ambient_authority()).map_err(Self::failed("."))?;
        root.set_permissions(".", Permissions::from_mode(0o755)).map_err(Self::failed("."))?;
        Ok(Self { root, made: BTreeSet::new(), links: Vec::new() })
    }

    pub(crate) fn file(&mut self, path: &str, executable: bool) -> Result<File> {
        self.make_parents(path)?;
        let file =
            self.root.open_with(path, OpenOptions::new().write(true).create_new(true)).map_err(Self::failed(path))?;
        let mode = if executable { 0o755 } else { 0o644 };
        file.set_permissions(Permissions::from_mode(mode)).map_err(Self::failed(path))?;
        Ok(file)
    }

    pub(crate) fn link(&mut self, path: &str, target: &str) {
        self.links.push((path.into(), target.into()));
    }

    pub(crate) fn finish(mut self) -> Result {
        let links = std::mem::take(&mut self.links);
        links.iter().try_for_each(|(path, _)| self.make_parents(path))?;
        links.iter().try_for_each(|(path, target)| self.root.symlink_contents(target, path).map_err(Self::failed(path)))
    }

    fn make_parents(&mut self, path: &str) -> Result {
        for parent in path.match_indices('/').map(|(end, _)| &path[..end]) {
            if self.made.insert(parent.into()) {
                self.root.create_dir(parent).map_err(Self::failed(parent))?;
                self.root.set_permissions(parent, Permissions::from_mode(0o755)).map_err(Self::failed(parent))?;
            }
        }
        Ok(())
    }

    pub(crate) fn failed(path: &str) -> impl FnOnce(io::Error) -> PackageError {
        move |error| PackageError::io(format!("write {path:?} in the package's copy"))(error)
    }
}
