//! macOS has no capabilities, so there the launcher is set-uid root. This file has never been run on a Mac.

use nix::errno::Errno;
use nix::unistd::{Uid, getegid, geteuid, getgid, getuid, seteuid, setgid, setuid};

use crate::accounts::Grant;
use crate::{Refusal, cannot};

pub const OPEN_DESCRIPTORS: &str = "/dev/fd";

pub fn require_privilege() -> Result<(), Refusal> {
    let void = "the launcher's set-uid bit is void: it is a copy, or its volume is mounted nosuid";
    if geteuid().is_root() { Ok(()) } else { Err(Refusal(void.into())) }
}

/// Every id becomes the run account's. Here it is Seatbelt that keeps a run from signalling its keeper.
#[expect(unsafe_code, reason = "nix does not wrap setgroups on macOS")]
pub fn drop_privileges_for_good(&Grant { run, keeper: _unused }: &Grant) -> Result<(), Refusal> {
    // SAFETY: the pointer is to one group id that outlives the call, and the count is one.
    Errno::result(unsafe { nix::libc::setgroups(1, &run.gid.as_raw()) }).map_err(cannot("clear the groups"))?;
    // For root, these two set the real, effective and saved ids alike. The user goes last, as it ends the privilege.
    setgid(run.gid).map_err(cannot("set the group ids"))?;
    setuid(run.uid).map_err(cannot("set the user ids"))?;

    let dropped = (getuid(), geteuid(), getgid(), getegid()) == (run.uid, run.uid, run.gid, run.gid)
        && seteuid(Uid::from_raw(0)).is_err();
    if dropped { Ok(()) } else { Err(Refusal("an id outlived the drop".into())) }
}
