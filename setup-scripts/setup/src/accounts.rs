//! The accounts that setup makes: their names, their ids, and how to tell them from anyone else's.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::MetadataExt;

use nix::unistd::{Gid, Group, Uid, User};

use crate::change::Change;
use crate::error::{Error, Result};
use crate::plan::Plan;
use crate::platform::Platform;

/// From here to 61183 is a gap that neither `useradd` nor systemd hands out, and that a container with 65,536 ids
/// still maps. The usual system range will not do: container images run as 999 or 101, and the sweep after a run
/// ends every process of the account's uid.
pub const FIRST_ID: u32 = 60706;
const IDS_IN_RANGE: u32 = 478;

/// The full name of each account, which marks it as ours.
pub const COMMENT: &str = "Aumos run account";

const RUN_PREFIX: &str = "_aumos-run";
const KEEPER_PREFIX: &str = "_aumos-keeper";

/// A run's or a keeper's account, with the group of its own.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Account {
    pub name: String,
    pub uid: u32,
    pub gid: u32,
}

/// The name of a slot's account or, with no slot, of the operator's keeper.
pub fn name(operator: u32, slot: Option<u32>) -> String {
    slot.map_or_else(|| format!("{KEEPER_PREFIX}{operator}"), |slot| format!("{RUN_PREFIX}{slot}"))
}

/// Whether setup could have made an account of this name.
pub fn is_our_name(name: &str) -> bool {
    let number = name.strip_prefix(RUN_PREFIX).or_else(|| name.strip_prefix(KEEPER_PREFIX));
    number.is_some_and(|number| number.parse::<u32>().is_ok())
}

/// Hands out ids that no user, group or live process has.
pub struct FreeIds {
    first: u32,
    taken: BTreeSet<u32>,
}

impl FreeIds {
    pub fn starting_at(first: u32) -> Self {
        // A container's processes have ids that the name service does not know.
        let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
        Self { first, taken: processes.filter_map(|process| Some(process.metadata().ok()?.uid())).collect() }
    }

    fn take(&mut self) -> Result<u32> {
        let (first, last) = (self.first, self.first + IDS_IN_RANGE - 1);
        for id in first..=last {
            if self.taken.insert(id)
                && User::from_uid(Uid::from_raw(id))?.is_none()
                && Group::from_gid(Gid::from_raw(id))?.is_none()
            {
                return Ok(id);
            }
        }
        Err(Error::NoFreeId { first, last })
    }
}

/// Plans whatever is missing of the account `name`. The group is made first and has the user's number, so a setup
/// that was interrupted between the two finds the number again.
pub fn ensure(plan: &mut Plan, platform: Platform, name: String, free: &mut FreeIds) -> Result<Account> {
    let (user, group) = (User::from_name(&name)?, Group::from_name(&name)?);
    let id = match &group {
        Some(group) if group.gid.as_raw() == 0 || !group.mem.is_empty() => return Err(Error::NameTaken(name)),
        Some(group) => group.gid.as_raw(),
        None => free.take()?,
    };
    let is_as_made = match &user {
        Some(user) => is_ours(user) && (user.uid.as_raw(), user.gid.as_raw()) == (id, id),
        None => User::from_uid(Uid::from_raw(id))?.is_none(),
    };
    if !is_as_made {
        return Err(Error::NameTaken(name));
    }
    let account = Account { name, uid: id, gid: id };
    if group.is_none() {
        plan.extend(platform.add_group(&account).into_iter().map(Change::Run));
    }
    if user.is_none() {
        plan.extend(platform.add_user(&account).into_iter().map(Change::Run));
    }
    Ok(account)
}

/// Plans the removal of every account of ours but `kept`. It asks the system and not the table, which an
/// interrupted setup may not have written.
pub fn remove_others(plan: &mut Plan, platform: Platform, kept: &[&str]) -> Result {
    for name in platform.local_groups()?.into_iter().filter(|name| is_our_name(name) && !kept.contains(&&**name)) {
        match User::from_name(&name)? {
            Some(user) if !is_ours(&user) => continue,
            Some(_) => plan.push(Change::Run(platform.remove_user(&name))),
            None => {}
        }
        plan.push(Change::RemoveGroup { command: platform.remove_group(&name), name });
    }
    Ok(())
}

fn is_ours(user: &User) -> bool {
    user.gecos.to_bytes() == COMMENT.as_bytes()
}
