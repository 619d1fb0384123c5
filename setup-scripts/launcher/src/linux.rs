//! On Linux the launcher holds two file capabilities, `cap_setuid` and `cap_setgid`, and is never root.

use caps::{CapSet, Capability};
use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::{getgroups, getresgid, getresuid, setgroups, setresgid, setresuid};

use crate::accounts::Grant;
use crate::{Refusal, cannot};

/// The folder that lists this process's descriptors.
pub const OPEN_DESCRIPTORS: &str = "/proc/self/fd";

/// The kernel ignores file capabilities without a word, so this names the cause.
pub fn require_privilege() -> Result<(), Refusal> {
    let held = caps::read(None, CapSet::Effective).map_err(cannot("read the capabilities"))?;
    if held.contains(&Capability::CAP_SETUID) && held.contains(&Capability::CAP_SETGID) {
        return Ok(());
    }
    let cause = if nix::sys::prctl::get_no_new_privs() == Ok(true) {
        "the caller has no_new_privs set; start it without NoNewPrivileges or a sandbox that implies it"
    } else if statvfs("/proc/self/exe").is_ok_and(|mount| mount.flags().contains(FsFlags::ST_NOSUID)) {
        "its file system is mounted nosuid; remount it without that option"
    } else {
        "this file has none, as happens to a copy; run `sudo aumos-setup install`"
    };
    Err(Refusal(format!("the launcher's capabilities are void: {cause}")))
}

/// Only the effective ids become the run account's. The real and saved ids are the keeper account's, so that the
/// program can signal the run's processes while they cannot signal it.
pub fn drop_privileges_for_good(&Grant { keeper, run }: &Grant) -> Result<(), Refusal> {
    setgroups(&[]).map_err(cannot("clear the groups"))?;
    setresgid(keeper.gid, run.gid, keeper.gid).map_err(cannot("set the group ids"))?;
    setresuid(keeper.uid, run.uid, keeper.uid).map_err(cannot("set the user ids"))?;

    // Capabilities survive a change between two ids that are not root. The effective set must stay within the
    // permitted one, so it goes first; the kernel empties the ambient set along with the other two.
    let sets = [CapSet::Effective, CapSet::Inheritable, CapSet::Permitted];
    for set in sets {
        caps::clear(None, set).map_err(cannot("clear the capabilities"))?;
    }

    let users = getresuid().map_err(cannot("read the user ids back"))?;
    let groups = getresgid().map_err(cannot("read the group ids back"))?;
    let dropped = (users.real, users.effective, users.saved) == (keeper.uid, run.uid, keeper.uid)
        && (groups.real, groups.effective, groups.saved) == (keeper.gid, run.gid, keeper.gid)
        && getgroups().is_ok_and(|others| others.is_empty())
        && sets.into_iter().all(|set| caps::read(None, set).is_ok_and(|held| held.is_empty()));
    if dropped { Ok(()) } else { Err(Refusal("an id, a group or a capability outlived the drop".into())) }
}
