//! Finds, measures and ends the run account's processes, one by one.
//!
//! An empty scan of `/proc` proves nothing, since a process that keeps forking and exiting slips past it. So each sweep
//! ends by asking the kernel a question that it answers atomically.

use std::fs;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{Signal, kill};
use nix::sys::wait::{WaitStatus, waitpid};
use nix::unistd::{Pid, geteuid, getpid};

use super::identity::become_account;
use super::sys::PidFd;
use crate::fault::{Fault, cannot};
use crate::protocol::Held;
use crate::sys;

const PAUSE: Duration = Duration::from_micros(200);

/// Ends everything that this keeper started. Orphans come back to it, so having no child means that none is left.
pub(crate) fn sweep_descendants(deadline: Instant) -> Result<(), Fault> {
    // Reaping waits until after each scan: the dead count against RLIMIT_NPROC, which starves a chain of forks.
    while !reaped_all() {
        kill_children();
        kill_visible();
        if Instant::now() > deadline {
            return Err(Fault::Occupied);
        }
        std::thread::sleep(PAUSE);
    }
    Ok(())
}

/// Ends whatever a keeper that was killed left behind.
pub(crate) fn sweep_strays(deadline: Instant) -> Result<(), Fault> {
    while !is_vacant()? {
        kill_visible();
        if Instant::now() > deadline {
            return Err(Fault::Occupied);
        }
        std::thread::sleep(PAUSE);
    }
    Ok(())
}

fn reaped_all() -> bool {
    loop {
        match sys::reap() {
            Ok(Some(_)) => {}
            reaped => return reaped == Err(Errno::ECHILD),
        }
    }
}

/// The kernel counts each account's processes. One that is alone can fork under a limit of two, and no other can.
fn is_vacant() -> Result<bool, Fault> {
    let (alone, not_alone, broken) = (0, 1, 2);
    let asker = sys::fork(|| {
        let limited =
            getrlimit(Resource::RLIMIT_NPROC).and_then(|(_, most)| setrlimit(Resource::RLIMIT_NPROC, 2, most));
        if become_account().is_err() || limited.is_err() {
            return broken;
        }
        match sys::fork(|| 0).and_then(|child| sys::retry(|| waitpid(child, None))) {
            Ok(_) => alone,
            Err(Errno::EAGAIN) => not_alone,
            Err(_) => broken,
        }
    });
    let asker = asker.map_err(cannot("start a process"))?;
    // A stray can signal the asker, since they share the account. One that is stopped is not waited for.
    match sys::retry(|| waitpid(asker, Some(nix::sys::wait::WaitPidFlag::WUNTRACED))) {
        Ok(WaitStatus::Exited(_, status)) if status == broken => {
            Err(Fault::step("count the account's processes", "the counting process failed"))
        }
        Ok(WaitStatus::Exited(_, status)) => Ok(status == alone),
        _ => {
            kill_children();
            reaped_all();
            Ok(false)
        }
    }
}

/// Works even where `/proc` hides processes from their own account. A child's id is its own until it is reaped.
fn kill_children() {
    let children = fs::read_to_string(format!("/proc/self/task/{}/children", getpid())).unwrap_or_default();
    for pid in children.split_whitespace().filter_map(|pid| pid.parse().ok()) {
        let _ = kill(Pid::from_raw(pid), Signal::SIGKILL);
    }
}

fn kill_visible() {
    for pid in signallable() {
        // The handle comes first: if the id changes hands before the check, the signal goes to nobody.
        if let Ok(process) = PidFd::open(pid)
            && status_if_ours(pid).is_some()
        {
            let _ = process.kill();
        }
    }
}

/// Newest first, which is where a chain of forks is. It includes other keepers, whose real uid is the same as ours.
fn signallable() -> impl Iterator<Item = Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids: Vec<i32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    pids.into_iter().rev().map(Pid::from_raw).filter(|pid| kill(*pid, None).is_ok())
}

fn status_if_ours(pid: Pid) -> Option<String> {
    // A process chooses its own name, which need not be UTF-8.
    let status = String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/status")).ok()?).into_owned();
    (field(&status, "Uid:") == Some(geteuid().as_raw().into())).then_some(status)
}

fn field(status: &str, name: &str) -> Option<u64> {
    status.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

pub(crate) fn held_by_account() -> Held {
    let mut held = Held::default();
    for status in signallable().filter_map(status_if_ours) {
        let kib: u64 = ["RssAnon:", "RssShmem:", "VmSwap:"].iter().filter_map(|name| field(&status, name)).sum();
        held.memory_bytes += kib << 10;
        held.processes += field(&status, "Threads:").unwrap_or(1);
    }
    held
}

/// The account's processes.
pub(super) fn of_account() -> impl Iterator<Item = Pid> {
    signallable().filter(|pid| status_if_ours(*pid).is_some())
}
