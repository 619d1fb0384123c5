//! What each path of the state directory is, to a backup and to a check. A path that is not named here is kept.

use std::io;
use std::path::{Path, PathBuf};

/// The fund's database. Its log, its head and the copies kept of it have names that start alike.
pub(crate) const FUND: &str = "fund.db";
pub(crate) const FUND_HEAD: &str = "fund.head";
pub(crate) const VAULT: &str = "vault";
pub(crate) const PACKAGES: &str = "packages";
pub(crate) const RUNS: &str = "runs";
/// Where the service's backups go, unless it is told another place.
pub(crate) const BACKUPS: &str = "backups";
/// Where a restore unpacks.
pub(crate) const RESTORING: &str = "restoring";
/// How the name starts of the folder into which a restore moves what was in its way.
pub(crate) const BEFORE_RESTORE: &str = "before-restore-";

/// How a path is to be treated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// A file or folder of ours.
    Kept,
    /// A folder whose names others chose, so that none of them means anything to us.
    Verbatim,
    /// An SQLite file, which may be in use.
    Database,
    /// The vault.
    Secret,
    /// It is made again at need, belongs to this machine or to a live process, or is a copy already.
    Disposable,
}

/// `path` is relative to the state directory, and not inside a [`Kind::Verbatim`] folder.
pub(crate) fn kind_of(state: &Path, path: &Path) -> Kind {
    let text = path.to_string_lossy();
    let parts: Vec<&str> = text.split('/').collect();
    let is_disposable_at_top = |name: &str| {
        ["scratch", "locks", "running", "selftest-passed", BACKUPS, RESTORING].contains(&name)
            || [FUND, FUND_HEAD, BEFORE_RESTORE].iter().any(|start| name.starts_with(start))
    };

    match parts[..] {
        [VAULT] => Kind::Secret,
        [name] if is_disposable_at_top(name) => Kind::Disposable,
        [.., name] if name.starts_with(aumos_store::DRAFT_PREFIX) => Kind::Disposable,
        ["service", "lock"] => Kind::Disposable,
        ["recipes", name] if name.starts_with("fork-check-") || name.starts_with(".tmp") => Kind::Disposable,
        [PACKAGES | "catalogues", name] | ["instances", _, "previous", name] if name.starts_with("staging-") => {
            Kind::Disposable
        }
        [PACKAGES | "authored", _] | ["instances", _, "previous", _] => Kind::Verbatim,
        [.., "files"] if folder_lock(&state.join(path).with_file_name("")).is_some() => Kind::Verbatim,
        [.., "tasks.db"] | ["filings.db"] => Kind::Database,
        [.., name] if name.starts_with("tasks.db") || name.starts_with("filings.db") => Kind::Disposable,
        _ => Kind::Kept,
    }
}

/// If `place` holds a manager's folder, the file whose lock keeps every change out of it.
pub(crate) fn folder_lock(place: &Path) -> Option<PathBuf> {
    Some(place.join("staging/lock")).filter(|lock| lock.is_file())
}

/// What is in `folder`, by name. One that has gone, as a run may make it, is empty.
pub(crate) fn children(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = match std::fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Vec::new(),
        entries => entries?.map(|entry| Ok(entry?.path())).collect::<io::Result<_>>()?,
    };
    paths.sort();
    Ok(paths)
}

/// The bytes of a file, or of all that a folder holds. What cannot be read counts as nothing.
pub(crate) fn size_of_tree(path: &Path) -> u64 {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => children(path).iter().flatten().map(|child| size_of_tree(child)).sum(),
        found => found.map_or(0, |found| found.len()),
    }
}
