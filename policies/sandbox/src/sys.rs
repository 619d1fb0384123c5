//! The POSIX calls that need `unsafe`, each behind a safe function.

#![allow(unsafe_code, reason = "a named system layer")]

use std::io::{self, IoSliceMut};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicI32, Ordering};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, sigaction};
use nix::sys::socket::{ControlMessageOwned, MsgFlags, recvmsg};
use nix::unistd::{ForkResult, Pid};

pub(crate) const MOST_DESCRIPTORS: usize = 32;

pub(crate) fn retry<T>(mut call: impl FnMut() -> nix::Result<T>) -> nix::Result<T> {
    loop {
        match call() {
            Err(Errno::EINTR) => {}
            result => return result,
        }
    }
}

pub(crate) fn receive_with_descriptors(stream: &UnixStream, buffer: &mut [u8]) -> io::Result<(usize, Vec<OwnedFd>)> {
    let mut space = nix::cmsg_space!([RawFd; MOST_DESCRIPTORS]);
    let (count, raw) = retry(|| {
        let mut parts = [IoSliceMut::new(buffer)];
        let message = recvmsg::<()>(stream.as_raw_fd(), &mut parts, Some(&mut space), MsgFlags::empty())?;
        let rights = message.cmsgs()?.flat_map(|control| match control {
            ControlMessageOwned::ScmRights(raw) => raw,
            _ => Vec::new(),
        });
        Ok((message.bytes, rights.collect::<Vec<RawFd>>()))
    })?;
    // SAFETY: the kernel has just made each of these for this process, and nothing else knows the numbers.
    let descriptors: Vec<OwnedFd> = raw.into_iter().map(|fd| unsafe { OwnedFd::from_raw_fd(fd) }).collect();
    for descriptor in &descriptors {
        fcntl(descriptor, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
    }
    Ok((count, descriptors))
}

/// Runs `child` in a new process, which exits with the status that it returns. For the keeper and probes alone.
pub(crate) fn fork(child: impl FnOnce() -> i32) -> nix::Result<Pid> {
    // SAFETY: the only other threads are those that answer socket calls. The child takes none of their locks, and the C
    // library keeps its allocator usable across a fork.
    match unsafe { nix::unistd::fork() }? {
        ForkResult::Parent { child } => Ok(child),
        ForkResult::Child => {
            let status = std::panic::catch_unwind(std::panic::AssertUnwindSafe(child)).unwrap_or(101);
            // SAFETY: `_exit` touches no memory, and keeps the parent's destructors from running twice.
            unsafe { libc::_exit(status) }
        }
    }
}

/// Reaps one child without waiting: its pid and raw status. `ECHILD` means that none is left, alive or dead.
pub(crate) fn reap() -> nix::Result<Option<(Pid, i32)>> {
    let mut status = 0;
    // SAFETY: `status` outlives the call. nix's wrapper is not used because it fails on a real-time signal.
    let pid = Errno::result(unsafe { libc::waitpid(-1, &raw mut status, libc::WNOHANG) })?;
    Ok((pid > 0).then_some((Pid::from_raw(pid), status)))
}

/// A copy of `descriptor`, numbered `lowest` or above, that closes on exec.
pub(crate) fn copy_above(descriptor: BorrowedFd, lowest: RawFd) -> nix::Result<OwnedFd> {
    let raw = fcntl(descriptor, FcntlArg::F_DUPFD_CLOEXEC(lowest))?;
    // SAFETY: the number is new, so this is its only owner.
    Ok(unsafe { OwnedFd::from_raw_fd(raw) })
}

/// Makes `descriptor` the one numbered `number` across exec. For a forked child that uses no lower number again.
pub(crate) fn place(descriptor: &OwnedFd, number: RawFd) -> nix::Result<()> {
    // SAFETY: whatever owned `number` belongs to the parent's stack, which the child leaves only by exec or `_exit`.
    Errno::result(unsafe { libc::dup2(descriptor.as_raw_fd(), number) }).map(drop)
}

pub(crate) fn is_open(number: RawFd) -> bool {
    // SAFETY: reading a descriptor's flags changes nothing, and a number that is not open is only an error.
    unsafe { libc::fcntl(number, libc::F_GETFD) >= 0 }
}

static CHILD_ALARM: AtomicI32 = AtomicI32::new(-1);

extern "C" fn on_child_exit(_: libc::c_int) {
    let errno = Errno::last_raw();
    // SAFETY: `write` is safe in a handler, the byte is static, and the descriptor is never closed.
    unsafe { libc::write(CHILD_ALARM.load(Ordering::Relaxed), c"x".as_ptr().cast(), 1) };
    Errno::set_raw(errno);
}

/// A socket that becomes readable whenever a child exits.
pub(crate) fn child_alarm() -> io::Result<UnixStream> {
    let (heard, rung) = UnixStream::pair()?;
    heard.set_nonblocking(true)?;
    rung.set_nonblocking(true)?;
    CHILD_ALARM.store(rung.into_raw_fd(), Ordering::Relaxed);
    let action = SigAction::new(
        SigHandler::Handler(on_child_exit),
        SaFlags::SA_RESTART | SaFlags::SA_NOCLDSTOP,
        SigSet::empty(),
    );
    // SAFETY: the handler makes one async-signal-safe call.
    unsafe { sigaction(Signal::SIGCHLD, &action) }?;
    SigSet::empty().thread_set_mask()?;
    Ok(heard)
}

pub(crate) fn ignore(signal: Signal) -> nix::Result<()> {
    // SAFETY: no handler is installed.
    unsafe { nix::sys::signal::signal(signal, SigHandler::SigIgn) }.map(drop)
}

/// Undoes every ignored signal, the operator's shell's included, since exec would keep them.
pub(crate) fn restore_signals() {
    for number in 1..=64 {
        // SAFETY: no handler is installed. Numbers that cannot be changed are refused, which is as good.
        unsafe { libc::signal(number, libc::SIG_DFL) };
    }
}

/// For a probe's attempt that is a question: "no" reads as EPERM.
pub(crate) fn holds(fact: bool) -> io::Result<()> {
    if fact { Ok(()) } else { Err(Errno::EPERM.into()) }
}

/// The reading of the monotonic clock, which unlike an `Instant` can be handed to another process.
pub(crate) fn monotonic_time() -> nix::Result<std::time::Duration> {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the kernel writes one `timespec`, into one that is ours.
    Errno::result(unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &raw mut now) })?;
    Ok(nix::sys::time::TimeSpec::from(now).into())
}
