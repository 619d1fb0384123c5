//! The ids of the keeper and its children, and how the account's processes are found, measured and ended.

use std::io;
use std::time::{Duration, Instant};

use aumos_plan::Limits;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Uid, getegid, geteuid, getgid, getuid, seteuid};

use super::sys;
use crate::fault::{Fault, cannot};
use crate::protocol::Held;

const PAUSE: Duration = Duration::from_millis(1);

/// The saved id cannot be set apart here, so it is Seatbelt that keeps a run from signalling its keeper.
pub(crate) fn become_keeper() -> Result<(), Fault> {
    sys::forbid_tracing().map_err(cannot("forbid tracing"))
}

/// Makes a child of the keeper wholly the run account, for good.
pub(crate) fn become_account() -> Result<(), Fault> {
    let (keeper, uid, gid) = (getuid(), geteuid(), getegid());
    sys::set_all_ids(uid, gid).map_err(cannot("become the account"))?;
    // The saved id cannot be read, but it shows in what the process can still become.
    let whole = (getuid(), geteuid(), getgid(), getegid()) == (uid, uid, gid, gid)
        && [keeper, Uid::from_raw(0)].into_iter().all(|other| seteuid(other).is_err());
    if whole { Ok(()) } else { Err(Fault::step("become the account", "the ids did not change as asked")) }
}

/// Orphans go to launchd and not to the keeper, so its descendants are found as strays are: by their account.
pub(crate) fn sweep_descendants(deadline: Instant) -> Result<(), Fault> {
    sweep_strays(deadline)
}

/// The kernel lists an account's processes under the lock that `fork` takes, so an empty list is proof.
pub(crate) fn sweep_strays(deadline: Instant) -> Result<(), Fault> {
    loop {
        while let Ok(Some(_)) = crate::sys::reap() {}
        let found = sys::processes_of(geteuid()).map_err(cannot("list the account's processes"))?;
        if found.is_empty() {
            return Ok(());
        }
        if Instant::now() > deadline {
            return Err(Fault::Occupied);
        }
        // All are stopped first, so that none starts another in the place of one that was killed.
        for signal in [Signal::SIGSTOP, Signal::SIGKILL] {
            found.iter().for_each(|&pid| _ = kill(pid, signal));
        }
        std::thread::sleep(PAUSE);
    }
}

pub(crate) fn held_by_account() -> Held {
    let processes = sys::processes_of(geteuid()).unwrap_or_default();
    Held { processes: processes.len() as u64, memory_bytes: processes.into_iter().filter_map(sys::footprint).sum() }
}

/// Removed files are not looked for here.
pub(crate) fn unlinked_bytes() -> impl Iterator<Item = u64> {
    std::iter::empty()
}

/// macOS has none.
pub(crate) enum Cgroup {}

impl Cgroup {
    pub fn create(_account: &str, _keepers: usize, _limits: &Limits) -> io::Result<Option<Self>> {
        Ok(None)
    }

    pub fn admit(&self, _keeper: u32) -> io::Result<()> {
        match *self {}
    }

    pub fn events(&self) -> io::Result<Vec<std::fs::File>> {
        match *self {}
    }
}
