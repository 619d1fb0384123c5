//! The macOS calls that need `unsafe`, each behind a safe function.

#![allow(unsafe_code, reason = "a named system layer")]

use std::ffi::{CStr, c_char, c_int};
use std::mem::MaybeUninit;
use std::ptr;

use nix::errno::Errno;
use nix::unistd::{Gid, Pid, Uid};

/// From `<sys/proc_info.h>`: selects processes by their real uid.
const PROC_RUID_ONLY: u32 = 5;
/// More than the kernel lets one user have.
const MOST_PROCESSES: usize = 16_384;

// Both are in libSystem. They are marked deprecated, and Apple's own `sandbox-exec` and every browser rely on them.
unsafe extern "C" {
    fn sandbox_init(profile: *const c_char, flags: u64, error: *mut *mut c_char) -> c_int;
    fn sandbox_free_error(error: *mut c_char);
}

/// Confines this process, and all that it starts, for good.
pub(super) fn enter_sandbox(profile: &CStr) -> Result<(), String> {
    let mut error = ptr::null_mut();
    // SAFETY: `profile` is NUL-terminated, which with no flags is read as source text, and `error` outlives the call.
    if unsafe { sandbox_init(profile.as_ptr(), 0, &raw mut error) } == 0 {
        return Ok(());
    }
    if error.is_null() {
        return Err(Errno::last().desc().into());
    }
    // SAFETY: on failure the library leaves a NUL-terminated string there, which lives until it is freed below.
    let cause = unsafe { CStr::from_ptr(error) }.to_string_lossy().into_owned();
    // SAFETY: the pointer came from `sandbox_init`, and is not used again.
    unsafe { sandbox_free_error(error) };
    Err(cause)
}

/// Setting the real id sets the saved one too.
pub(super) fn set_all_ids(uid: Uid, gid: Gid) -> nix::Result<()> {
    // SAFETY: it takes only integers.
    Errno::result(unsafe { libc::setregid(gid.as_raw(), gid.as_raw()) })?;
    // SAFETY: it takes only integers.
    Errno::result(unsafe { libc::setreuid(uid.as_raw(), uid.as_raw()) }).map(drop)
}

/// Lowers RLIMIT_NPROC to `most`, unless it is lower already. nix does not name this limit on macOS.
pub(super) fn limit_processes(most: u32) -> nix::Result<()> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` outlives the call.
    Errno::result(unsafe { libc::getrlimit(libc::RLIMIT_NPROC, &raw mut limit) })?;
    let most = limit.rlim_max.min(most.into());
    // SAFETY: the structure is only read, and outlives the call.
    Errno::result(unsafe { libc::setrlimit(libc::RLIMIT_NPROC, &libc::rlimit { rlim_cur: most, rlim_max: most }) })
        .map(drop)
}

pub(super) fn forbid_tracing() -> nix::Result<()> {
    // SAFETY: this request ignores its other arguments.
    Errno::result(unsafe { libc::ptrace(libc::PT_DENY_ATTACH, 0, ptr::null_mut(), 0) }).map(drop)
}

/// The processes whose real uid is `uid`, the dead but unreaped included. A keeper's real uid is another.
pub(super) fn processes_of(uid: Uid) -> nix::Result<Vec<Pid>> {
    let mut pids: Vec<libc::pid_t> = vec![0; MOST_PROCESSES];
    let capacity = c_int::try_from(size_of_val(&pids[..])).map_err(|_| Errno::EOVERFLOW)?;
    // It answers 0 both for an empty list and for a failure, and only errno tells them apart.
    Errno::clear();
    // SAFETY: the kernel writes at most `capacity` bytes, which is the size of the buffer.
    let written = unsafe { libc::proc_listpids(PROC_RUID_ONLY, uid.as_raw(), pids.as_mut_ptr().cast(), capacity) };
    if written <= 0 && Errno::last_raw() != 0 {
        return Err(Errno::last());
    }
    // To `kill`, 0 and below name whole groups, so nothing but a real id may get through.
    Ok(pids.into_iter().take_while(|&pid| pid > 0).map(Pid::from_raw).collect())
}

/// The memory that the system charges to a process, in bytes.
pub(super) fn footprint(pid: Pid) -> Option<u64> {
    let mut usage = MaybeUninit::<libc::rusage_info_v0>::zeroed();
    // SAFETY: the flavour names the very structure that the pointer leads to.
    let status = unsafe { libc::proc_pid_rusage(pid.as_raw(), libc::RUSAGE_INFO_V0, usage.as_mut_ptr().cast()) };
    // SAFETY: the structure is all integers, so its zeroes are valid whatever the call wrote.
    (status == 0).then(|| unsafe { usage.assume_init() }.ri_phys_footprint)
}
