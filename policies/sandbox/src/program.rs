//! Programs that run accounts can execute. One under a private home is mirrored, once per version, so that the home
//! stays closed.

use std::fs::{self, File, OpenOptions, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aumos_plan::{Facts, Place};
use sha2::{Digest, Sha256};

use crate::error::Error;
use crate::libraries;

/// Older mirrors of one program are removed when a new one is made, unless a run still uses them.
const MIRRORS_KEPT: usize = 3;

/// A program with its private libraries, at a path where a run account can execute it.
#[derive(Clone, Debug)]
pub struct Program {
    path: PathBuf,
    /// The program, its private libraries and what was asked for beside it.
    parts: Vec<PathBuf>,
    /// The folder that the original parts share, and the mirror that stands for it.
    moved: Option<(PathBuf, PathBuf)>,
    version: String,
    _in_use: Option<Arc<File>>,
}

impl Program {
    /// The executable, or its mirror.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Changes whenever the installed program does.
    pub fn version_key(&self) -> &str {
        &self.version
    }

    /// Where a run finds `original`, which is part of this program.
    pub fn locate(&self, original: &Path) -> PathBuf {
        let mirrored = self.moved.as_ref().and_then(|(from, to)| Some(to.join(original.strip_prefix(from).ok()?)));
        mirrored.unwrap_or_else(|| original.into())
    }

    /// Adds this program's files to `$PROGRAMS`.
    pub fn grant_in(&self, facts: &mut Facts) {
        for part in &self.parts {
            facts.add(Place::Programs, self.locate(part));
        }
    }
}

/// This program's file. An upgrade may have replaced it since it started, and then the new one is not it.
pub(crate) fn current_exe() -> io::Result<PathBuf> {
    let path = std::env::current_exe()?;
    if path.exists() { Ok(path) } else { Err(io::Error::other("it was replaced while it ran; start it again")) }
}

pub(crate) fn expose(mirrors: &Path, program: &Path, beside: &[PathBuf]) -> Result<Program, Error> {
    try_expose(mirrors, program, beside).map_err(|source| Error::Mirror { path: program.into(), source })
}

fn try_expose(mirrors: &Path, program: &Path, beside: &[PathBuf]) -> io::Result<Program> {
    let path = fs::canonicalize(program)?;
    let mut parts = vec![path.clone()];
    parts.extend(libraries::private_to(&path));
    parts.extend(beside.iter().filter_map(|part| fs::canonicalize(part).ok()));

    let mut hash = Sha256::new();
    for part in &parts {
        let found = fs::metadata(part)?;
        let stamp = (part, found.ino(), found.size(), found.mtime(), found.mtime_nsec(), found.mode());
        hash.update(format!("{stamp:?}"));
    }
    let version = hex::encode(&hash.finalize()[..10]);
    let mut program = Program { path, parts, moved: None, version, _in_use: None };
    if program.parts.iter().all(|part| open_to_all(part)) && fs::metadata(&program.path)?.mode() & 0o001 != 0 {
        return Ok(program);
    }

    let shared =
        program.path.ancestors().skip(1).find(|folder| program.parts.iter().all(|part| part.starts_with(folder)));
    let shared = shared.unwrap_or(Path::new("/")).to_path_buf();
    // The native installer names claude's file for its version, so versions are told apart by their folder too.
    let family = hex::encode(&Sha256::digest(family_of(&program.path))[..4]);
    let mirror = mirrors.join(format!("{family}-{}", program.version));
    let in_use = lock_file(&mirror)?;
    in_use.lock_shared()?;
    if !mirror.exists() {
        let one_at_a_time = lock_file(&mirrors.join(".mirroring"))?;
        one_at_a_time.lock()?;
        if !mirror.exists() {
            prune(mirrors, &family);
            build(&mirror, &mirrors.join(".partial"), &shared, &program.parts)?;
        }
    }
    program.moved = Some((shared, mirror));
    program.path = program.locate(&program.path);
    program._in_use = Some(Arc::new(in_use));
    Ok(program)
}

/// The path with its digits left out, which all versions of one installation share.
fn family_of(path: &Path) -> String {
    path.to_string_lossy().chars().filter(|c| !c.is_ascii_digit()).collect()
}

/// Whether any account may reach and read `path`.
pub fn open_to_all(path: &Path) -> bool {
    let allows = |path: &Path, bits| fs::metadata(path).is_ok_and(|found| found.mode() & bits == bits);
    let reachable = |path: &Path| path.ancestors().skip(1).all(|folder| allows(folder, 0o001));
    allows(path, if path.is_dir() { 0o005 } else { 0o004 })
        && reachable(path)
        && fs::canonicalize(path).is_ok_and(|target| target == path || reachable(&target))
}

fn lock_file(of: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(of.with_added_extension("lock"))
}

fn build(mirror: &Path, partial: &Path, shared: &Path, parts: &[PathBuf]) -> io::Result<()> {
    if partial.exists() {
        fs::remove_dir_all(partial)?;
    }
    let copied = parts.iter().try_for_each(|part| {
        let to = partial.join(part.strip_prefix(shared).unwrap_or(part));
        let parents: Vec<&Path> = to.ancestors().skip(1).take_while(|folder| folder.starts_with(partial)).collect();
        parents.into_iter().rev().try_for_each(make_folder)?;
        copy(part, &to)
    });
    copied.and_then(|()| fs::rename(partial, mirror)).inspect_err(|_| drop(fs::remove_dir_all(partial)))
}

fn make_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o755))
}

/// Links inside a folder stay links, so that none can pull a private file into the mirror.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let found = fs::metadata(from)?;
    if found.is_dir() {
        make_folder(to)?;
        for entry in fs::read_dir(from)? {
            let entry = entry?;
            let to = to.join(entry.file_name());
            if entry.file_type()?.is_symlink() {
                std::os::unix::fs::symlink(fs::read_link(entry.path())?, to)?;
            } else {
                copy(&entry.path(), &to)?;
            }
        }
    } else if found.is_file() {
        let mut file = File::create(to)?;
        io::copy(&mut File::open(from)?, &mut file)?;
        file.set_permissions(Permissions::from_mode(if found.mode() & 0o100 == 0 { 0o644 } else { 0o755 }))?;
        // A program cut short by a power failure would pass for a whole one at every later run.
        if found.len() > 1 << 20 {
            file.sync_all()?;
        }
    }
    Ok(())
}

/// Failing to free space is no reason to fail a run.
fn prune(mirrors: &Path, family: &str) {
    let entries = fs::read_dir(mirrors).into_iter().flatten().flatten();
    let kin = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(family) && entry.path().is_dir());
    let mut kin: Vec<_> =
        kin.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))).collect();
    kin.sort();
    for (_, mirror) in kin.iter().rev().skip(MIRRORS_KEPT - 1) {
        let doomed = mirrors.join(".partial");
        if let Ok(lock) = lock_file(mirror)
            && lock.try_lock().is_ok()
            && fs::rename(mirror, &doomed).is_ok()
        {
            let _ = fs::remove_dir_all(doomed);
        }
    }
}
