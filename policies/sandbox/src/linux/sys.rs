//! The Linux calls that no library of ours wraps, each behind a safe function.

#![allow(unsafe_code, reason = "a named system layer")]

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::path::Path;

use nix::NixPath;
use nix::errno::Errno;
use nix::unistd::Pid;

/// The Landlock ABI that this kernel offers, or 0. Asked of the kernel, because securityfs may not be mounted.
pub fn landlock_abi() -> u8 {
    const VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the kernel reads neither the pointer nor the size.
    let abi = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0_usize, VERSION) };
    u8::try_from(abi).unwrap_or(0)
}

/// A handle on one process, which stays that process's even if its id is used again.
pub(super) struct PidFd(OwnedFd);

impl PidFd {
    pub fn open(pid: Pid) -> nix::Result<Self> {
        // SAFETY: the call takes integers only.
        let raw = Errno::result(unsafe { libc::syscall(libc::SYS_pidfd_open, pid.as_raw(), 0) })?;
        // SAFETY: the descriptor is new, so this is its only owner.
        Ok(Self(unsafe { OwnedFd::from_raw_fd(raw as RawFd) }))
    }

    pub fn kill(&self) -> nix::Result<()> {
        let no_details = std::ptr::null::<libc::siginfo_t>();
        // SAFETY: a null pointer is allowed here, and the rest are integers.
        let status =
            unsafe { libc::syscall(libc::SYS_pidfd_send_signal, self.0.as_raw_fd(), libc::SIGKILL, no_details, 0) };
        Errno::result(status).map(drop)
    }
}

pub(super) fn has_attribute(path: &Path, name: &std::ffi::CStr) -> bool {
    // SAFETY: both strings end in a NUL, and with a size of 0 nothing is written.
    let size =
        path.with_nix_path(|path| unsafe { libc::getxattr(path.as_ptr(), name.as_ptr(), std::ptr::null_mut(), 0) });
    size.is_ok_and(|size| size > 0)
}
