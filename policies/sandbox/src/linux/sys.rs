//! The Linux calls that no library of ours wraps, each behind a safe function.

#![allow(unsafe_code, reason = "a named system layer")]

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::path::Path;

use nix::NixPath;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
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

/// Closes every other descriptor. For a forked child that uses none of them again.
pub(super) fn close_all_but(kept: &[BorrowedFd]) -> nix::Result<()> {
    let mut bounds: Vec<u32> = kept.iter().map(|descriptor| descriptor.as_raw_fd().cast_unsigned()).collect();
    bounds.push(u32::MAX);
    bounds.sort_unstable();

    let mut first = 0;
    for bound in bounds {
        if first < bound {
            // SAFETY: their owners belong to the parent's stack, which the child leaves only by exec or `_exit`.
            Errno::result(unsafe { libc::syscall(libc::SYS_close_range, first, bound - 1, 0) })?;
        }
        first = bound.saturating_add(1);
    }
    Ok(())
}

pub(super) fn has_attribute(path: &Path, name: &std::ffi::CStr) -> bool {
    // SAFETY: both strings end in a NUL, and with a size of 0 nothing is written.
    let size =
        path.with_nix_path(|path| unsafe { libc::getxattr(path.as_ptr(), name.as_ptr(), std::ptr::null_mut(), 0) });
    size.is_ok_and(|size| size > 0)
}

pub(super) fn set_attribute(path: &Path, name: &std::ffi::CStr, value: &[u8]) -> nix::Result<()> {
    // SAFETY: both strings end in a NUL, and the kernel reads no more of `value` than its length.
    let status = path.with_nix_path(|path| unsafe {
        libc::setxattr(path.as_ptr(), name.as_ptr(), value.as_ptr().cast(), value.len(), 0)
    })?;
    Errno::result(status).map(drop)
}

/// The kernel's name for the protocol of the socket that `path`, in `/proc`, leads to.
pub(super) fn socket_protocol(path: &Path) -> nix::Result<Vec<u8>> {
    let (attribute, mut name) = (c"system.sockprotoname", [0_u8; 32]);
    // SAFETY: both strings end in a NUL, and the kernel writes no more than the size that it is given.
    let size = path.with_nix_path(|path| unsafe {
        libc::getxattr(path.as_ptr(), attribute.as_ptr(), name.as_mut_ptr().cast(), name.len())
    })?;
    Errno::result(size)?;
    Ok(name.into_iter().take_while(|byte| *byte != 0).collect())
}

/// Makes `socket` drop, for good, every packet that came in by another device than loopback.
pub(super) fn take_loopback_packets_only(socket: BorrowedFd) -> nix::Result<()> {
    let op = |code: u32, k: u32, jf: u8| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        op(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, (libc::SKF_AD_OFF + libc::SKF_AD_HATYPE).cast_unsigned(), 0),
        op(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, libc::ARPHRD_LOOPBACK.into(), 1),
        op(libc::BPF_RET | libc::BPF_K, u32::MAX, 0),
        op(libc::BPF_RET | libc::BPF_K, 0, 0),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    let (socket, locked) = (socket.as_raw_fd(), 1_i32);

    // SAFETY: the size is that of `program`, which points to as many instructions as it says. Both outlive the call.
    Errno::result(unsafe {
        let size = size_of_val(&program) as u32;
        libc::setsockopt(socket, libc::SOL_SOCKET, libc::SO_ATTACH_FILTER, (&raw const program).cast(), size)
    })?;
    // SAFETY: the kernel reads four bytes, which `locked` has.
    let status =
        unsafe { libc::setsockopt(socket, libc::SOL_SOCKET, libc::SO_LOCK_FILTER, (&raw const locked).cast(), 4) };
    Errno::result(status).map(drop)
}

/// The listening end of a seccomp filter. A call that the filter sends here waits until it is answered.
pub(super) struct Notifier(OwnedFd);

impl Notifier {
    /// Puts this thread under `filter`, and returns the listening end.
    pub fn install(filter: &[seccompiler::sock_filter]) -> nix::Result<OwnedFd> {
        let len = filter.len().try_into().map_err(|_| Errno::EINVAL)?;
        let program = libc::sock_fprog { len, filter: filter.as_ptr().cast_mut().cast() };
        // A signal must not restart a call that the keeper has begun to carry out.
        let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
        // SAFETY: seccompiler's instruction is laid out as the kernel's, and the kernel only reads `len` of them.
        let raw = unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program) };
        let raw = Errno::result(raw)?;
        // SAFETY: the descriptor is new, so this is its only owner.
        Ok(unsafe { OwnedFd::from_raw_fd(raw as RawFd) })
    }

    pub fn new(listening: OwnedFd) -> Self {
        // From Linux 6.6 the caller and the keeper can hand one core back and forth, which is several times faster.
        const SYNC_WAKE_UP: u64 = 1;
        // SAFETY: this request takes its flags as an integer.
        unsafe { libc::ioctl(listening.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Self(listening)
    }

    /// Waits for a call. `None` once no process is left under the filter.
    pub fn next(&self) -> Option<libc::seccomp_notif> {
        loop {
            let mut polled = [PollFd::new(self.0.as_fd(), PollFlags::POLLIN)];
            crate::sys::retry(|| poll(&mut polled, PollTimeout::NONE)).ok()?;
            match polled[0].revents()? {
                events if events.contains(PollFlags::POLLIN) => {}
                // The kernel says this when its wait for the filter's lock was interrupted.
                PollFlags::POLLERR => continue,
                _ => return None,
            }

            let data = libc::seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
            let mut call = libc::seccomp_notif { id: 0, pid: 0, flags: 0, data };
            // SAFETY: the request's number holds the size of this very structure.
            let status = unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut call) };
            match Errno::result(status) {
                Ok(_) => return Some(call),
                // A signal took the caller, or came to the keeper.
                Err(Errno::ENOENT | Errno::EINTR) => {}
                Err(_) => return None,
            }
        }
    }

    /// Fails if the call `id` no longer waits.
    pub fn check_waiting(&self, id: u64) -> nix::Result<()> {
        // SAFETY: the kernel reads the eight bytes of `id`.
        let check = || unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &raw const id) };
        crate::sys::retry(|| Errno::result(check())).map(drop)
    }

    pub fn respond(&self, mut response: libc::seccomp_notif_resp) -> nix::Result<()> {
        // SAFETY: the request's number holds the size of this very structure.
        let mut send = || unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut response) };
        crate::sys::retry(|| Errno::result(send())).map(drop)
    }

    /// Gives the caller a copy of `descriptor`: in the place of `number`, or else as its call's result.
    pub fn give(&self, id: u64, descriptor: BorrowedFd, number: Option<RawFd>, flags: i32) -> nix::Result<()> {
        let how = if number.is_some() { libc::SECCOMP_ADDFD_FLAG_SETFD } else { libc::SECCOMP_ADDFD_FLAG_SEND };
        let request = libc::seccomp_notif_addfd {
            id,
            flags: how as u32,
            srcfd: descriptor.as_raw_fd().cast_unsigned(),
            newfd: number.unwrap_or(0).cast_unsigned(),
            newfd_flags: flags.cast_unsigned(),
        };
        // SAFETY: the request's number holds the size of this very structure, which the kernel only reads.
        let status = unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &raw const request) };
        Errno::result(status).map(drop)
    }
}

/// Moves up to `most` bytes between a socket and a pipe without copying them, and never waits for the pipe.
pub fn splice(from: BorrowedFd, to: BorrowedFd, most: usize) -> std::io::Result<usize> {
    let (from, to, no_offset) = (from.as_raw_fd(), to.as_raw_fd(), std::ptr::null_mut());
    // SAFETY: null offsets are allowed, and the rest are integers.
    let moved = unsafe { libc::splice(from, no_offset, to, no_offset, most, libc::SPLICE_F_NONBLOCK) };
    Ok(Errno::result(moved)?.unsigned_abs())
}
