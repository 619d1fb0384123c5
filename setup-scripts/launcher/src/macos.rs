//! macOS has no capabilities, so there the launcher is set-uid root. This file has never been run on a Mac.

use nix::errno::Errno;
use nix::libc::{setgroups, setregid, setreuid};
use nix::unistd::{Uid, getegid, geteuid, getgid, getuid, seteuid};

use crate::accounts::Grant;
use crate::{Refusal, cannot};

/// The folder that lists this process's descriptors.
pub const OPEN_DESCRIPTORS: &str = "/dev/fd";

/// Refuses to go on unless the set-uid bit has taken effect.
pub fn require_privilege() -> Result<(), Refusal> {
    let void = "the launcher's set-uid bit is void: it is a copy, or its volume is mounted nosuid";
    if geteuid().is_root() { Ok(()) } else { Err(Refusal(void.into())) }
}

/// The real ids become the keeper account's, and the effective and saved ids the run account's.
#[expect(unsafe_code, reason = "nix wraps none of these three calls on macOS")]
pub fn drop_privileges_for_good(&Grant { keeper, run }: &Grant) -> Result<(), Refusal> {
    // SAFETY: the pointer is to one group id that outlives the call, and the count is one.
    Errno::result(unsafe { setgroups(1, &run.gid.as_raw()) }).map_err(cannot("clear the groups"))?;
    // SAFETY: it takes only integers.
    Errno::result(unsafe { setregid(keeper.gid.as_raw(), run.gid.as_raw()) }).map_err(cannot("set the group ids"))?;
    // SAFETY: it takes only integers. It comes last, because it ends the privilege that the others need.
    Errno::result(unsafe { setreuid(keeper.uid.as_raw(), run.uid.as_raw()) }).map_err(cannot("set the user ids"))?;

    // The saved id cannot be read, but it shows in what the process can still become.
    let dropped = (getuid(), geteuid(), getgid(), getegid()) == (keeper.uid, run.uid, keeper.gid, run.gid)
        && seteuid(Uid::from_raw(0)).is_err();
    if dropped { Ok(()) } else { Err(Refusal("an id outlived the drop".into())) }
}
