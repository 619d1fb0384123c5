//! `-- COMMAND`: any program, in the vendor CLI's place.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use aumos_home::{Error, Result, Site};
use aumos_sandbox::{Account, Pool, Program};

use crate::adapter::Adapter;
use crate::login::Login;
use crate::{Setting, Start, programs};

const LARGEST_SCRIPT: u64 = 64 << 20;

/// The program, and then its arguments.
pub(crate) struct Command<'a>(pub &'a [String]);

impl Adapter for Command<'_> {
    fn find(&self, site: &Site, pool: &Pool) -> Result<Option<Program>> {
        let program = self.0.first().and_then(|word| operators_program(site, word));
        let program = program.filter(|path| !is_private_script(path));
        Ok(program.map(|path| pool.expose(&path, &[])).transpose()?)
    }

    fn prepare(&self, setting: &Setting, _: Option<&Login>, mut start: Start) -> Result<Start> {
        let mut words = self.0.iter().cloned();
        let as_typed = words.next().unwrap_or_default();
        if start.program.as_os_str().is_empty() {
            let script = operators_program(setting.site, &as_typed).filter(|path| is_private_script(path));
            start.program = script.map_or(Ok(as_typed.into()), |script| copy_in(&script, setting.account))?;
        }
        Ok(Start { args: words.collect(), ..start })
    }
}

/// A script may hold a key, and a mirror would leave it where every user can read it.
fn is_private_script(path: &Path) -> bool {
    let all_may_run = path.metadata().is_ok_and(|found| found.mode() & 0o001 != 0);
    !(programs::is_native(path) || (all_may_run && aumos_sandbox::open_to_all(path)))
}

/// Copies `script` into the account's own home, which is wiped with the run, and returns the copy's path.
fn copy_in(script: &Path, account: &Account) -> Result<PathBuf> {
    let content =
        aumos_store::read_file(script, LARGEST_SCRIPT).map_err(Error::io(format!("read {}", script.display())))?;
    let copy = account.layout().home.join(".command").join(script.file_name().unwrap_or_default());
    account.write_script(&copy, &content)?;
    Ok(copy)
}

/// The program of the operator's that `word` means, where the run would not find it by itself.
fn operators_program(site: &Site, word: &str) -> Option<PathBuf> {
    let path = Path::new(word);
    if word.contains('/') {
        let in_system = programs::SYSTEM.iter().any(|folder| path.parent() == Some(folder.as_ref()));
        return (path.is_absolute() && programs::is_executable(path) && !(in_system && is_plain(path)))
            .then(|| path.into());
    }
    let on_its_path = ["aumos-supervisor", "node", "npm", "npx"].contains(&word)
        || programs::SYSTEM.iter().any(|folder| is_plain(&Path::new(folder).join(word)));
    if on_its_path { None } else { programs::find(site, word) }
}

/// Whether `path` is a program that the policy's system paths cover. Those keep the name that they were called by.
fn is_plain(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|file| {
        ["/usr", "/bin", "/nix/store"].iter().any(|root| file.starts_with(root)) && aumos_sandbox::open_to_all(&file)
    })
}
