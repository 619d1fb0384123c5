//! What a machine that is set up looks like, in the order in which it is safe to get there.

use std::fs;
use std::path::{Path, PathBuf};

use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::User;

use crate::accounts::{self, Account, FreeIds};
use crate::arguments::Request;
use crate::change::Access;
use crate::error::{Error, Result};
use crate::layout::{self, numbered};
use crate::plan::Plan;
use crate::platform::Platform;
use crate::table::{self, Entry};
use crate::{denials, lock, service};

const DEFAULT_ACCOUNTS: usize = 16;
const ROOT_FOLDER: Access = Access::root(0o755);

/// The changes that bring the machine to what `request` asks for.
pub fn plan(platform: Platform, request: &Request) -> Result<Plan> {
    let operator = find_operator(request.operator.clone())?;
    let operator_uid = operator.uid.as_raw();
    let launcher = beside_setup("aumos-launcher")?;
    let launcher = fs::read(&launcher).map_err(Error::io("read", &launcher))?;
    refuse_nosuid(Path::new(layout::LAUNCHER))?;
    let before = table::read()?;
    let slots = choose_slots(&before, operator_uid, request.accounts);

    let mut plan = Plan::new()?;
    plan.folder(layout::CONFIGURATION, ROOT_FOLDER)?;
    let mut entries: Vec<Entry> = before.iter().filter(|entry| entry.operator != operator_uid).cloned().collect();
    let mut free = FreeIds::starting_at(request.first_id.unwrap_or(accounts::FIRST_ID));
    for slot in std::iter::once(None).chain(slots.iter().copied().map(Some)) {
        let account = accounts::ensure(&mut plan, platform, accounts::name(operator_uid, slot), &mut free)?;
        entries.push(Entry { operator: operator_uid, slot, account });
    }
    entries.sort();
    let all: Vec<&Account> = entries.iter().map(|entry| &entry.account).collect();
    denials::set(&mut plan, platform, &all)?;
    state_folders(&mut plan, &operator, &entries)?;

    plan.shared_folder("/usr/local/libexec")?;
    plan.folder(layout::LIBEXEC, ROOT_FOLDER)?;
    plan.program(layout::LAUNCHER, launcher, platform.launcher_privilege())?;

    // The table is what lets an account be used, so a new one enters it last and an old one leaves it first.
    for dropped in before.iter().filter(|old| entries.iter().all(|kept| kept.slot != old.slot)) {
        plan.hold(lock::lease(dropped)?);
    }
    plan.file(layout::TABLE, table::render(&entries), Access::root(0o644))?;
    accounts::remove_others(&mut plan, platform, &all.iter().map(|account| &*account.name).collect::<Vec<_>>())?;
    remove_unlisted_slots(&mut plan, &entries)?;
    if request.service {
        service::install(&mut plan, platform, &operator, &beside_setup("aumos-supervisor")?)?;
    }
    Ok(plan)
}

fn find_operator(named: Option<String>) -> Result<User> {
    let caller = nix::unistd::getuid();
    let elevated = || ["SUDO_USER", "DOAS_USER"].into_iter().find_map(|variable| std::env::var(variable).ok());
    let user = match named.or_else(|| elevated().filter(|_| caller.is_root())) {
        Some(name) => User::from_name(&name)?.ok_or(Error::UnknownOperator(name))?,
        None => User::from_uid(caller)?.ok_or_else(|| Error::UnknownOperator(caller.to_string()))?,
    };
    if user.uid.is_root() {
        return Err(Error::RootOperator);
    }
    if accounts::is_our_name(&user.name) {
        return Err(Error::OwnAccountAsOperator(user.name));
    }
    Ok(user)
}

/// The operator keeps the slots that it has, as far as they are wanted, and gets the lowest free ones for the rest.
fn choose_slots(table: &[Entry], operator: u32, wanted: Option<u32>) -> Vec<u32> {
    let own: Vec<u32> =
        table.iter().filter(|entry| entry.operator == operator).filter_map(|entry| entry.slot).collect();
    let count = wanted.map_or(if own.is_empty() { DEFAULT_ACCOUNTS } else { own.len() }, |count| count as usize);
    let free = (1..).filter(|&slot| table.iter().all(|entry| entry.slot != Some(slot)));
    own.into_iter().chain(free).take(count).collect()
}

fn state_folders(plan: &mut Plan, operator: &User, entries: &[Entry]) -> Result {
    plan.shared_folder("/var/lib")?;
    for folder in [layout::STATE, layout::SLOTS, layout::LOCKS, layout::PROGRAMS] {
        plan.folder(folder, ROOT_FOLDER)?;
    }
    let operators = |mode| Access { uid: operator.uid.as_raw(), gid: operator.gid.as_raw(), mode };
    plan.folder(numbered(layout::PROGRAMS, operator.uid.as_raw()), operators(0o755))?;
    for Entry { slot, account, .. } in entries.iter().filter(|entry| entry.operator == operator.uid.as_raw()) {
        if let Some(slot) = *slot {
            plan.folder(numbered(layout::SLOTS, slot), Access { uid: account.uid, gid: account.gid, mode: 0o700 })?;
            plan.lock_file(numbered(layout::LOCKS, slot), operators(0o600))?;
        }
    }
    Ok(())
}

fn remove_unlisted_slots(plan: &mut Plan, entries: &[Entry]) -> Result {
    for folder in [layout::SLOTS, layout::LOCKS] {
        let found = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut slots: Vec<u32> = found.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        slots.sort_unstable();
        for slot in slots.into_iter().filter(|&slot| entries.iter().all(|entry| entry.slot != Some(slot))) {
            plan.remove_tree(numbered(folder, slot))?;
        }
    }
    Ok(())
}

/// Whoever runs setup as root already trusts the folder that it is in.
fn beside_setup(program: &str) -> Result<PathBuf> {
    let setup = std::env::current_exe().and_then(fs::canonicalize).map_err(Error::io("find", "aumos-setup"))?;
    let path = setup.with_file_name(program);
    match path.metadata() {
        Ok(_) => Ok(path),
        Err(cause) => Err(Error::ProgramMissing { path, cause }),
    }
}

fn refuse_nosuid(launcher: &Path) -> Result {
    match launcher.ancestors().find_map(|path| Some((path, statvfs(path).ok()?))) {
        Some((path, mount)) if mount.flags().contains(FsFlags::ST_NOSUID) => Err(Error::NoSuid(path.into())),
        _ => Ok(()),
    }
}
