//! A thread of the run that waits in a system call. Its other threads go on, and may change anything that is read here.

use std::fs::File;
use std::net::SocketAddr;
use std::os::fd::BorrowedFd;
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use nix::errno::Errno;

use super::address::{self, Address};
use super::errno_of;
use crate::linux::sys::Notifier;

pub(super) enum Answer {
    /// The call returns 0, and the kernel does nothing.
    Done,
    /// The kernel carries the call out, with whatever its arguments then point to. So no refusal may rest on them.
    Proceed,
    /// The caller has its answer already, or gets it from another thread.
    Given,
}

#[derive(Clone)]
pub(super) struct Caller {
    notifier: Arc<Notifier>,
    notification: libc::seccomp_notif,
}

pub(super) fn open_memory(thread: u32) -> std::io::Result<File> {
    File::options().read(true).write(true).open(format!("/proc/{thread}/mem"))
}

impl Caller {
    pub fn new(notifier: Arc<Notifier>, notification: libc::seccomp_notif) -> Self {
        Self { notifier, notification }
    }

    pub fn call(&self) -> libc::c_long {
        self.notification.data.nr.into()
    }

    pub fn pointer(&self, index: usize) -> u64 {
        self.notification.data.args[index]
    }

    /// The kernel too ignores the upper half of an `int`.
    pub fn int(&self, index: usize) -> i32 {
        self.pointer(index) as i32
    }

    /// Its own entry in `/proc`.
    pub fn proc(&self, entry: impl AsRef<Path>) -> PathBuf {
        Path::new(&format!("/proc/{}", self.notification.pid)).join(entry)
    }

    /// A path that leads the keeper to where `path` leads the caller.
    pub fn resolve(&self, path: &Path) -> PathBuf {
        path.strip_prefix("/proc/self").map_or_else(|_| self.proc("cwd").join(path), |entry| self.proc(entry))
    }

    /// The inode of the socket that is the call's first argument.
    pub fn socket(&self) -> nix::Result<u64> {
        let found = self.proc(format!("fd/{}", self.int(0))).metadata().map_err(|error| match errno_of(error) {
            Errno::ENOENT => Errno::EBADF,
            other => other,
        })?;
        if found.file_type().is_socket() { Ok(found.ino()) } else { Err(Errno::ENOTSOCK) }
    }

    fn memory(&self) -> nix::Result<File> {
        let memory = open_memory(self.notification.pid).map_err(errno_of)?;
        // If the call still waits, then the id had not passed to another process when the file was opened.
        self.notifier.check_waiting(self.notification.id)?;
        Ok(memory)
    }

    /// Up to `most` bytes: fewer where its memory ends.
    pub fn read(&self, at: u64, most: usize) -> nix::Result<Vec<u8>> {
        let mut bytes = vec![0; most];
        let count = self.memory()?.read_at(&mut bytes, at).map_err(|_| Errno::EFAULT)?;
        bytes.truncate(count);
        Ok(bytes)
    }

    /// The address that the argument `index` points to, whose length is the next argument.
    pub fn address(&self, index: usize) -> nix::Result<Address> {
        self.address_at(self.pointer(index), self.int(index + 1))
    }

    pub fn address_at(&self, at: u64, length: i32) -> nix::Result<Address> {
        let length = usize::try_from(length).ok().filter(|length| *length <= address::LONGEST);
        let bytes = self.read(at, length.ok_or(Errno::EINVAL)?)?;
        if Some(bytes.len()) == length { address::parse(&bytes) } else { Err(Errno::EFAULT) }
    }

    /// Writes as much of `name` as fits the buffer `at`, whose size is at `size_at`, and returns its whole length.
    pub fn write_name(&self, name: SocketAddr, at: u64, size_at: u64) -> nix::Result<u32> {
        let (memory, bytes) = (self.memory()?, address::encode(name));
        let mut room = [0; 4];
        memory.read_exact_at(&mut room, size_at).map_err(|_| Errno::EFAULT)?;
        let fitting = bytes.len().min(u32::from_ne_bytes(room) as usize);
        memory.write_all_at(&bytes[..fitting], at).map_err(|_| Errno::EFAULT)?;
        Ok(bytes.len() as u32)
    }

    /// Completes a `getsockname` or a `getpeername`.
    pub fn return_name(&self, name: SocketAddr) -> nix::Result<Answer> {
        let length = self.write_name(name, self.pointer(1), self.pointer(2))?;
        self.memory()?.write_all_at(&length.to_ne_bytes(), self.pointer(2)).map_err(|_| Errno::EFAULT)?;
        Ok(Answer::Done)
    }

    /// Completes a `socket`, which returns a copy of `socket`.
    pub fn return_descriptor(&self, socket: BorrowedFd, flags: i32) -> nix::Result<()> {
        self.notifier.give(self.notification.id, socket, None, flags & libc::O_CLOEXEC)
    }

    /// Puts `socket` in the place of the call's first argument. The call goes on waiting.
    pub fn replace_socket(&self, socket: BorrowedFd, flags: i32) -> nix::Result<()> {
        self.notifier.give(self.notification.id, socket, Some(self.int(0)), flags & libc::O_CLOEXEC)
    }

    /// The flags of the descriptor that is the call's first argument.
    pub fn socket_flags(&self) -> nix::Result<i32> {
        let about = std::fs::read_to_string(self.proc(format!("fdinfo/{}", self.int(0)))).map_err(errno_of)?;
        let octal = about.lines().find_map(|line| line.strip_prefix("flags:")).ok_or(Errno::EBADF)?;
        i32::from_str_radix(octal.trim(), 8).map_err(|_| Errno::EBADF)
    }

    pub fn answer(&self, answer: nix::Result<Answer>) {
        let (error, flags) = match answer {
            Ok(Answer::Given) => return,
            Ok(Answer::Done) => (0, 0),
            Ok(Answer::Proceed) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Err(errno) => (-(errno as i32), 0),
        };
        // It fails only if the caller was killed meanwhile.
        let _ = self.notifier.respond(libc::seccomp_notif_resp { id: self.notification.id, val: 0, error, flags });
    }
}
