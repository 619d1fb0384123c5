//! Writes a backup.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use aumos_amp::time;
use aumos_fund::Head;
use aumos_store::Draft;
use serde::Serialize;

use super::archive::Writer;
use super::{MANIFEST, Manifest, Progress, VERSION, begin};
use crate::layout::{self, BACKUPS, FUND, FUND_HEAD, Kind, PACKAGES};
use crate::{Code, Error, Home, MaintenanceLock, Result, credentials, packages, stores};

/// Whether a backup holds the vault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Secrets {
    /// It names them, so that a restore can say which to enter again.
    LeftOut,
    /// It holds them as the vault does, not encrypted.
    Included,
}

/// A backup that is on the disk.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Backup {
    /// The archive.
    pub file: PathBuf,
    /// Its size.
    pub bytes: u64,
    /// The last entry that it holds.
    pub head: Head,
    /// How many secrets it lacks.
    pub secrets_left_out: usize,
}

/// Writes the state directory to `file`, which must not exist. Damage is refused, so that it displaces no sound backup.
pub fn create(home: &Home, file: &Path, secrets: Secrets, on_progress: &mut dyn FnMut(Progress)) -> Result<Backup> {
    let writing = || Error::io(format!("write {}", file.display()));
    let folder = check_destination(home, file)?;
    let mut draft = Draft::of(file).map_err(writing())?;
    let _no_pruning = MaintenanceLock::wait(home)?;

    drop(begin("checking", 0, on_progress));
    let fund = home.open_fund()?;
    stores::require_sound_for_backup(home)?;

    // The fund's copy names packages, so none may be deleted until they are in the archive too.
    let store = packages::store(home)?;
    let no_installing = store.lock()?;
    let copies = tempfile::Builder::new().prefix(aumos_store::DRAFT_PREFIX).tempdir_in(folder).map_err(writing())?;
    let head = fund.copy_to(&copies.path().join(FUND))?;
    let secrets_left_out = if secrets == Secrets::LeftOut { credentials::vault(home)?.keys()? } else { Vec::new() };
    let manifest = Manifest { version: VERSION, created_at: time::now(), head, secrets_left_out };

    let mut on_bytes = begin("writing", estimate(home, copies.path()), on_progress);
    let mut packer =
        Packer { archive: Writer::new(&mut draft, &mut on_bytes), state: home.path(), copies: copies.path(), secrets };
    packer.add_fund(&manifest).map_err(writing())?;
    packer.add(Path::new(PACKAGES), Kind::Kept)?;
    drop(no_installing);

    // Everything else is taken after the fund, so it holds at least what the fund's copy speaks of.
    packer.add_children(Path::new(""), Kind::Kept)?;
    packer.finish().map_err(writing())?;
    draft.create().map_err(writing())?;

    let bytes = file.metadata().map_err(writing())?.len();
    Ok(Backup { file: file.into(), bytes, head: manifest.head, secrets_left_out: manifest.secrets_left_out.len() })
}

/// Returns the folder of `file`.
fn check_destination(home: &Home, file: &Path) -> Result<PathBuf> {
    let refuse = |why: &str| Err(Error::new(Code::InvalidArguments, format!("{} {why}", file.display())));
    if file.symlink_metadata().is_ok() {
        return refuse("exists, and a backup replaces nothing; name a new file");
    }
    let folder = file.with_file_name(".").canonicalize().map_err(Error::io(format!("write {}", file.display())))?;
    if folder.starts_with(home.path()) && !folder.starts_with(home.path().join(BACKUPS)) {
        return refuse("is inside the state directory; put it elsewhere, best on another disk");
    }
    Ok(folder)
}

fn estimate(home: &Home, copies: &Path) -> u64 {
    let is_kept = |path: &&PathBuf| {
        path.file_name().is_some_and(|name| layout::kind_of(home.path(), name.as_ref()) != Kind::Disposable)
    };
    let top = layout::children(home.path()).unwrap_or_default();
    top.iter().filter(is_kept).map(|path| layout::size_of_tree(path)).sum::<u64>() + layout::size_of_tree(copies)
}

struct Packer<'a> {
    archive: Writer<'a>,
    state: &'a Path,
    /// A folder for the copies of databases.
    copies: &'a Path,
    secrets: Secrets,
}

impl Packer<'_> {
    fn add_fund(&mut self, manifest: &Manifest) -> io::Result<()> {
        self.archive.add_bytes(MANIFEST.as_ref(), &serde_json::to_vec(manifest)?)?;
        [FUND_HEAD, FUND]
            .iter()
            .try_for_each(|name| self.archive.add_file(name.as_ref(), File::open(self.copies.join(name))?))
    }

    fn finish(self) -> io::Result<()> {
        self.archive.finish()
    }

    fn add_children(&mut self, folder: &Path, kind: Kind) -> Result {
        let path = self.state.join(folder);
        let reading = || Error::io(format!("back up {}", path.display()));

        // No batch of a manager's files is taken in part.
        let lock = layout::folder_lock(&path).filter(|_| kind != Kind::Verbatim);
        let _unchanging = lock
            .map(|lock| File::open(lock).and_then(|file| file.lock().map(|()| file)))
            .transpose()
            .map_err(reading())?;

        let classify = |child: &PathBuf| {
            let name = folder.join(child.file_name()?);
            let kind = if kind == Kind::Verbatim { kind } else { layout::kind_of(self.state, &name) };
            (name != Path::new(PACKAGES)).then_some((name, kind))
        };
        let mut children: Vec<_> = layout::children(&path).map_err(reading())?.iter().filter_map(classify).collect();

        // A task that counts an item as done must find its answer in the folder, so its database is taken first.
        children.sort_by_key(|(_, kind)| *kind != Kind::Database);
        children.iter().try_for_each(|(name, kind)| self.add(name, *kind))
    }

    fn add(&mut self, name: &Path, kind: Kind) -> Result {
        if kind == Kind::Disposable || (kind == Kind::Secret && self.secrets == Secrets::LeftOut) {
            return Ok(());
        }
        let path = self.state.join(name);
        let failed = Error::io(format!("back up {}", path.display()));

        let added = match path.metadata() {
            Ok(found) if found.is_dir() => {
                self.archive.add_folder(name, &found).map_err(failed)?;
                return self.add_children(name, kind);
            }
            Ok(_) if kind == Kind::Database => {
                let copy = self.copies.join("copy.db");
                aumos_store::sqlite::copy(&path, &copy).map_err(|error| stores::database_failure(&path, &error))?;
                File::open(copy).and_then(|file| self.archive.add_file(name, file))
            }
            Ok(found) if found.is_file() => File::open(&path).and_then(|file| self.archive.add_file(name, file)),
            other => other.map(drop),
        };
        // A file may go between the listing and now.
        added.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(failed(error)) })
    }
}
