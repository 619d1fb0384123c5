//! The login that the operator's own CLI keeps. Only that CLI renews it, as the operator and with no package loaded.

use std::fs::{File, TryLockError};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use aumos_amp::manifest::Vendor;
use aumos_home::{Code, Error, Result, Site};

use crate::login::{Login, Plan};
use crate::vendor::{self, cli};

const LONGEST_RENEWAL: Duration = Duration::from_secs(60);
/// It lies beside the login, which all of an operator's state directories share.
const IN_USE_FILE: &str = ".aumos-login-in-use";

/// Whoever holds this is alone with the login. A refresh token works once, so runs take turns, and the later ones find
/// the work done. Readers wait too, as the CLI may remove its file before it writes the new one.
pub(crate) struct OwnLogin<'a> {
    site: &'a Site,
    vendor: Vendor,
    folder: PathBuf,
    /// None where the folder cannot be locked, and then nothing is renewed.
    turn: Option<File>,
}

/// Says, for as long as it lives, that a run holds the present token inside it, which a renewal would revoke.
pub struct InUse {
    _shared_lock: File,
}

impl<'a> OwnLogin<'a> {
    pub fn in_turn(site: &'a Site, vendor: Vendor) -> Result<Self> {
        let names = cli(vendor).names();
        let named = site.path_in(names.folder_variable).map(PathBuf::from);
        let folder = named.or_else(|| Some(site.operator_home()?.join(names.folder))).ok_or_else(|| missing(vendor))?;
        let turn = File::open(&folder).and_then(|folder| folder.lock().map(|()| folder)).ok();
        Ok(Self { site, vendor, folder, turn })
    }

    pub fn read(&self) -> Result<Login> {
        cli(self.vendor).stored_login(&self.folder).ok_or_else(|| missing(self.vendor))
    }

    /// Returns what is stored afterwards, which is `stale` again if the renewal failed.
    pub fn renew(&self, stale: &Login) -> Result<Login> {
        // A key belongs to no plan, and has nothing to renew it with.
        if self.turn.is_some()
            && !matches!(stale.plan, Plan::Unknown)
            && let Err(error) = cli(self.vendor).renew(self.site, stale, self.command()?)
        {
            tracing::warn!("cannot renew the {} login: {error}", self.vendor);
        }
        self.read()
    }

    pub fn mark_in_use(&self) -> Option<InUse> {
        let file = File::options().read(true).append(true).create(true).open(self.folder.join(IN_USE_FILE)).ok()?;
        file.lock_shared().ok().map(|()| InUse { _shared_lock: file })
    }

    pub fn is_in_use(&self) -> bool {
        let file = File::open(self.folder.join(IN_USE_FILE));
        file.is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    }

    /// The vendor's CLI, set to use the login that it stores.
    fn command(&self) -> Result<Command> {
        let mut command = Command::new(vendor::locate(self.site, self.vendor)?);
        command.env_clear().envs(self.site.variables());
        for name in cli(self.vendor).names().login_variables() {
            command.env_remove(name);
        }

        // Not in the folder that the command was typed in, which may be a package with settings and hooks of its own.
        command.current_dir("/").stderr(Stdio::null());
        // Out of Ctrl-C's way: ended between spending the refresh token and saving the next, it would lose the login.
        command.process_group(0);
        Ok(command)
    }
}

fn missing(vendor: Vendor) -> Error {
    Error::new(Code::LoginMissing, format!("{vendor} is not logged in; {}", cli(vendor).names().login_remedy))
}

/// Waits for a CLI that is renewing its login, calling `meanwhile` every so often, and ends one that hangs.
pub(crate) fn finish(mut renewal: Child, mut meanwhile: impl FnMut()) -> io::Result<()> {
    let started = Instant::now();
    while renewal.try_wait()?.is_none() {
        if started.elapsed() > LONGEST_RENEWAL {
            renewal.kill()?;
        }
        meanwhile();
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(())
}
