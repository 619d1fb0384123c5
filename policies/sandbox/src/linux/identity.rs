//! The ids of the keeper and of its children.

use nix::sys::prctl;
use nix::unistd::{getegid, geteuid, getgid, getresgid, getresuid, getuid, setresgid, setresuid};

use crate::fault::{Fault, cannot};

pub(crate) fn become_keeper() -> Result<(), Fault> {
    // Exec copied the effective ids into the saved ones, and a process may signal whoever has its uid saved.
    setresgid(getgid(), getegid(), getgid()).map_err(cannot("set the keeper's groups"))?;
    setresuid(getuid(), geteuid(), getuid()).map_err(cannot("set the keeper's ids"))?;
    // Only now: set before the keeper's own exec, older kernels would have reset its effective ids.
    prctl::set_no_new_privs().map_err(cannot("give up new privileges"))?;
    prctl::set_dumpable(false).map_err(cannot("forbid tracing"))?;
    // Orphans come to the keeper and not to init, so that it can tell when none is left.
    prctl::set_child_subreaper(true).map_err(cannot("adopt orphans"))
}

/// Makes a child of the keeper wholly the run account, for good.
pub(crate) fn become_account() -> Result<(), Fault> {
    let (uid, gid) = (geteuid(), getegid());
    setresgid(gid, gid, gid).map_err(cannot("take the account's group"))?;
    setresuid(uid, uid, uid).map_err(cannot("become the account"))?;
    let (uids, gids) = (getresuid().map_err(cannot("read ids"))?, getresgid().map_err(cannot("read ids"))?);
    let whole =
        [uids.real, uids.effective, uids.saved] == [uid; 3] && [gids.real, gids.effective, gids.saved] == [gid; 3];
    if whole && prctl::get_no_new_privs() == Ok(true) {
        Ok(())
    } else {
        Err(Fault::step("become the account", "the ids did not change as asked"))
    }
}
