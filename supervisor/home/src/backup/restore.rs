//! Puts a backup back. All of it is unpacked, migrated and checked aside, and the fund's database is moved in last.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::{Path, PathBuf};

use aumos_amp::time::{self, Timestamp};
use aumos_fund::{Damage, Fund, Head};
use serde::{Deserialize, Serialize};

use super::{LARGEST_MANIFEST, MANIFEST, Manifest, Progress, VERSION, archive, begin};
use crate::layout::{self, BEFORE_RESTORE, FUND, FUND_HEAD, Kind, RESTORING};
use crate::{Code, Error, Home, MaintenanceLock, Result, credentials, signing, stores};

/// What a restore did.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Restored {
    /// When the backup was made.
    #[serde(with = "time::wire")]
    pub created_at: Timestamp,
    /// The last entry that it held.
    pub head: Head,
    /// The secrets that have to be entered again.
    pub missing_secrets: Vec<MissingSecret>,
    /// The public key that signs the journal from now on, if the old one was not to be had.
    pub new_key: Option<String>,
    /// How many later entries the directory's lost fund had, going by the head that it left.
    pub entries_lost: i64,
    /// Where what was in the way has gone.
    pub set_aside: Option<PathBuf>,
}

/// A secret that the backup left out.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct MissingSecret {
    /// Its key in the vault.
    pub key: String,
    /// The command that enters it.
    pub command: String,
}

/// Restores `file` into `home`, which must hold no fund with history.
pub fn restore(home: &Home, file: &Path, on_progress: &mut dyn FnMut(Progress)) -> Result<Restored> {
    let _alone = MaintenanceLock::wait(home)?;
    let lost_head = refuse_history(home)?;
    let (archive, manifest) = open_verified(file, on_progress)?;

    let staging = Staging::make(home)?;
    let mut on_bytes = begin("unpacking", archive.metadata().map_or(0, |found| found.len()), on_progress);
    archive::unpack(&archive, staging.0.path(), &mut on_bytes)
        .map_err(Error::io(format!("unpack {}", file.display())))?;
    drop(on_bytes);

    drop(begin("checking", 0, on_progress));
    stores::require_sound_to_restore(&staging.0, &manifest.head.hash)?;
    let fund = staging.0.open_fund()?;
    adopt_secrets(home, &staging.0)?;
    let missing_secrets = missing_secrets(home, &fund, &manifest)?;
    let new_key = replace_lost_key(home, &fund)?;
    drop(fund);

    // Unpacking takes a while, and another command may have started a fund meanwhile.
    refuse_history(home)?;
    let set_aside = staging.move_into(home).map_err(Error::io(format!("restore into {}", home.path().display())))?;

    let entries_lost = lost_head.map_or(0, |lost| (lost.seq - manifest.head.seq).max(0));
    Ok(Restored {
        created_at: manifest.created_at,
        head: manifest.head,
        missing_secrets,
        new_key,
        entries_lost,
        set_aside,
    })
}

/// Returns the head that a lost fund left behind.
fn refuse_history(home: &Home) -> Result<Option<Head>> {
    let path = home.path().join(FUND);
    let has_database = path.metadata().is_ok_and(|found| found.len() > 0);
    if !has_database && !home.path().join(FUND_HEAD).exists() {
        return Ok(None);
    }

    match Fund::open(path).and_then(|fund| fund.head()) {
        Ok(head) if head.seq == 0 => return Ok(None),
        Ok(_) => {}
        Err(error) => match error.damage() {
            Some(Damage::FundLost { kept }) => return Ok(kept),
            Some(_) => {}
            None => return Err(error.into()),
        },
    }
    let state = home.path().display();
    let remedy = format!("move it aside (`mv {state} {state}.old`), or point AUMOS_HOME at a new directory");
    Err(Error::new(
        Code::FundExists,
        format!("{state} holds a fund with history, which is never overwritten; {remedy}"),
    ))
}

fn open_verified(file: &Path, on_progress: &mut dyn FnMut(Progress)) -> Result<(File, Manifest)> {
    #[derive(Deserialize)]
    struct Versioned {
        version: i64,
    }
    let refuse = |why: &dyn std::fmt::Display| {
        Error::new(Code::UnreadableFile, format!("nothing was restored from {}: {why}", file.display()))
    };
    let mut archive = File::open(file).map_err(|error| refuse(&error))?;
    archive
        .rewind()
        .map_err(|_| refuse(&"a pipe cannot be verified before it is unpacked; save it to a file first"))?;

    let foreign = "it is not a file that `aumos-supervisor backup` wrote; if it was compressed since, expand it first";
    let manifest = archive::first_member(&archive, MANIFEST, LARGEST_MANIFEST).ok_or_else(|| refuse(&foreign))?;
    if let Ok(Versioned { version }) = serde_json::from_slice(&manifest)
        && version > VERSION
    {
        let message = format!(
            "{} has format {version}, and this build reads {VERSION}; upgrade aumos-supervisor",
            file.display()
        );
        return Err(Error::new(Code::NewerFormat, message));
    }

    let mut on_bytes = begin("verifying", archive.metadata().map_or(0, |found| found.len()), on_progress);
    if !archive::is_intact(&archive, &mut on_bytes).map_err(|error| refuse(&error))? {
        return Err(refuse(&"it does not match its checksum, so it is damaged or cut short; use another copy"));
    }
    Ok((archive, serde_json::from_slice(&manifest).map_err(|error| refuse(&error))?))
}

/// Stores the backup's secrets, but for those that the directory has already, which may be newer.
fn adopt_secrets(home: &Home, staged: &Home) -> Result {
    let (vault, backed_up) = (credentials::vault(home)?, credentials::vault(staged)?);
    for key in backed_up.keys()? {
        if !matches!(vault.get(&key), Ok(Some(_)))
            && let Some(value) = backed_up.get(&key)?
        {
            vault.set(&key, &value)?;
        }
    }
    Ok(())
}

fn missing_secrets(home: &Home, fund: &Fund, manifest: &Manifest) -> Result<Vec<MissingSecret>> {
    let held = credentials::vault(home)?.keys()?;
    let missing = |key: &String| {
        let command = match key.splitn(3, '/').collect::<Vec<_>>()[..] {
            // A token that was fetched with a source's keys is fetched again.
            [.., name] if name.starts_with('.') => return None,
            ["instance", id, name] => format!("credential set {} {name}", fund.instance(id).ok()?.name),
            ["login", vendor] => format!("login {vendor}"),
            ["source", id, _] => format!("source install {id}"),
            ["connection", id, _] => format!("connection add {id}"),
            _ => return None,
        };
        Some(MissingSecret { key: key.clone(), command: format!("aumos-supervisor {command}") })
    };
    Ok(manifest.secrets_left_out.iter().filter(|key| !held.contains(key)).filter_map(missing).collect())
}

/// A journal that was signed goes on being signed, unless it is damaged. Returns the new public key, if that takes one.
fn replace_lost_key(home: &Home, fund: &Fund) -> Result<Option<String>> {
    let Some(announced) = fund.signing_key()? else { return Ok(None) };
    if fund.verify_journal(None)?.fault.is_some() {
        return Ok(None);
    }

    let key = signing::stored_or_new_key(home)?;
    if key.public() == announced { Ok(None) } else { Ok(Some(signing::sign_with(&key, fund)?.key)) }
}

/// A state directory inside the real one, which goes when it is dropped.
struct Staging(Home);

impl Staging {
    fn make(home: &Home) -> Result<Self> {
        let path = home.path().join(RESTORING);
        if path.exists() {
            fs::remove_dir_all(&path).map_err(Error::io(format!("remove {}", path.display())))?;
        }
        Home::open(path, home.site().clone()).map(Self)
    }

    /// Until the database arrives, the head makes every command refuse the directory, and a restore may be repeated.
    fn move_into(&self, home: &Home) -> io::Result<Option<PathBuf>> {
        let (staged, state) = (self.0.path(), home.path());
        aumos_store::sqlite::fold_log(&staged.join(FUND)).map_err(io::Error::other)?;
        fs::remove_file(staged.join(MANIFEST))?;
        sync_tree(staged)?;

        let aside = state.join(format!("{BEFORE_RESTORE}{}", time::now().strftime("%Y%m%dT%H%M%S%3f")));
        let set_aside = |name: &str| {
            if state.join(name).symlink_metadata().is_err() {
                return Ok(());
            }
            aumos_store::create_folder(&aside)?;
            fs::rename(state.join(name), aside.join(name))?;
            aumos_store::sync_folder(&aside)
        };
        let move_in = |name: &str| {
            // The log of an old database would be replayed over the new one.
            ["", "-wal", "-shm"].iter().try_for_each(|suffix| set_aside(&format!("{name}{suffix}")))?;
            fs::rename(staged.join(name), state.join(name))
        };

        set_aside(FUND)?;
        move_in(FUND_HEAD)?;
        aumos_store::sync_folder(state)?;

        for name in layout::children(staged)?.iter().filter_map(|path| path.file_name()) {
            if !matches!(layout::kind_of(staged, name.as_ref()), Kind::Disposable | Kind::Secret) {
                move_in(&name.to_string_lossy())?;
            }
        }
        aumos_store::sync_folder(state)?;

        move_in(FUND)?;
        aumos_store::sync_folder(state)?;
        Ok(aside.exists().then_some(aside))
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        // What cannot be removed now is removed by the next restore.
        let _ = fs::remove_dir_all(self.0.path());
    }
}

/// Syncing after all the writes lets the first sync carry the file system's own journal for the rest.
fn sync_tree(path: &Path) -> io::Result<()> {
    layout::children(path)?.iter().try_for_each(|child| sync_tree(child))?;
    File::open(path)?.sync_all()
}
