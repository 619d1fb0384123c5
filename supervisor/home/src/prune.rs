//! Frees what nothing needs any more. The journal, and all that a judgement cites, always stay.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use aumos_fund::Fund;
use jiff::Timestamp;
use serde::Serialize;

use crate::layout::{self, RUNS};
use crate::{Error, Home, MaintenanceLock, Result, packages};

/// No live process takes this long over a draft.
const DRAFT_LIFE: Duration = Duration::from_secs(24 * 3600);

/// Whether to free anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Effect {
    /// Delete it.
    Free,
    /// Only say what would go.
    DryRun,
}

/// How much of one kind was freed, or would be.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Freed {
    /// How many things.
    pub count: u64,
    /// Their size.
    pub bytes: u64,
}

/// All that was freed, or would be.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Pruned {
    /// Transcripts and logs of runs.
    pub run_files: Freed,
    /// Evidence that nothing cites.
    pub evidence: Freed,
    /// Snapshots of packages that no instance uses.
    pub snapshots: Freed,
    /// Half-written files that killed processes left.
    pub drafts: Freed,
}

/// Frees run files and Evidence that are older than `age`, and unused snapshots of any age.
pub fn prune(home: &Home, age: Duration, effect: Effect) -> Result<Pruned> {
    let fund = home.open_fund()?;
    let _no_backup = MaintenanceLock::wait(home)?;

    // What is still needed is read from the tables, so they must be sound.
    crate::stores::require_sound_to_prune(home)?;

    // Files go first, since on a full disk the fund cannot be written until some have.
    let run_files = free(&old_run_files(home, &fund, age)?, effect)?;
    let folders = [home.path().to_owned(), home.path().join("evidence")];
    let drafts = free(&folders.iter().flat_map(|folder| abandoned_drafts(folder)).collect::<Vec<_>>(), effect)?;
    let snapshots = free_snapshots(home, &fund, effect)?;

    let before = fund.now().checked_sub(age).unwrap_or(Timestamp::MIN).max(Timestamp::UNIX_EPOCH);
    let evidence = match effect {
        Effect::Free => fund.prune_evidence(before)?,
        Effect::DryRun => fund.prunable_evidence(before)?,
    };
    Ok(Pruned { run_files, evidence: Freed { count: evidence.count, bytes: evidence.bytes }, snapshots, drafts })
}

/// Frees only the transcripts and logs that are older than `age`.
pub fn prune_run_files(home: &Home, fund: &Fund, age: Duration) -> Result<Freed> {
    free(&old_run_files(home, fund, age)?, Effect::Free)
}

/// A run's invocation and its list of calls are small, and say what a judgement was made on, so those stay.
fn old_run_files(home: &Home, fund: &Fund, age: Duration) -> Result<Vec<PathBuf>> {
    let unfinished: BTreeSet<PathBuf> = fund.unfinished_runs()?.iter().map(|run| home.run_folder(&run.id)).collect();
    let is_bulky = |file: &Path| file.ends_with("transcript.jsonl") || file.extension().is_some_and(|end| end == "log");

    let mut files = Vec::new();
    let listing = || Error::io(format!("list {}", home.path().join(RUNS).display()));
    for run in layout::children(&home.path().join(RUNS)).map_err(listing())? {
        if !unfinished.contains(&run) {
            files.extend(
                layout::children(&run)
                    .map_err(listing())?
                    .into_iter()
                    .filter(|file| is_bulky(file) && is_older(file, age)),
            );
        }
    }
    Ok(files)
}

fn free_snapshots(home: &Home, fund: &Fund, effect: Effect) -> Result<Freed> {
    let store = packages::store(home)?;
    let lock = store.lock()?;
    let unused = lock.unused(packages::digests_in_use(fund)?.iter().map(String::as_str))?;
    // Each has its listing beside it.
    let count = unused.iter().filter(|path| path.is_dir()).count() as u64;
    Ok(Freed { count, ..free(&unused, effect)? })
}

pub(crate) fn abandoned_drafts(folder: &Path) -> Vec<PathBuf> {
    let is_draft = |path: &Path| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(aumos_store::DRAFT_PREFIX))
    };
    let mut paths = layout::children(folder).unwrap_or_default();
    paths.retain(|path| is_draft(path) && is_older(path, DRAFT_LIFE));
    paths
}

fn is_older(path: &Path, age: Duration) -> bool {
    path.metadata().and_then(|found| found.modified()).is_ok_and(|at| at.elapsed().is_ok_and(|elapsed| elapsed > age))
}

fn free(paths: &[PathBuf], effect: Effect) -> Result<Freed> {
    let freed = Freed { count: paths.len() as u64, bytes: paths.iter().map(|path| layout::size_of_tree(path)).sum() };
    if effect == Effect::Free {
        paths.iter().try_for_each(|path| remove(path))?;
    }
    Ok(freed)
}

/// Deletes a file or a tree. Another process may have been quicker.
pub(crate) fn remove(path: &Path) -> Result {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(Error::io(format!("remove {}", path.display()))),
    }
}
