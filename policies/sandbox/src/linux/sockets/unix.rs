//! A run's Unix sockets lead to the paths that its plan grants, and to abstract names of its own. The keeper is outside
//! Landlock, so it judges both itself.

use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::{OFlag, open};
use nix::sys::socket::{Shutdown, UnixAddr, bind, connect, getsockopt, shutdown, sockopt};
use nix::sys::stat::Mode;

use super::caller::{Answer, Caller};
use super::{Server, errno_of};

const MOST_ABSTRACT_NAMES: usize = 4096;

/// A granted path with its links followed. It may be that of a server's socket which is not there yet.
pub(super) fn real_path(granted: &str) -> PathBuf {
    std::fs::canonicalize(granted).unwrap_or_else(|_| granted.into())
}

impl Server {
    pub(super) fn connect_path(&mut self, caller: &Caller, inode: u64, path: &Path) -> nix::Result<Answer> {
        // The file is opened once, judged, and connected to by its descriptor, so a link cannot be swapped in between.
        let file = open(&caller.resolve(path), OFlag::O_PATH | OFlag::O_CLOEXEC, Mode::empty())?;
        let by_descriptor = format!("/proc/self/fd/{}", file.as_raw_fd());
        let real = std::fs::read_link(&by_descriptor).map_err(errno_of)?;
        if !self.shared.socket_folders.iter().any(|folder| real.starts_with(folder)) {
            return Err(Errno::EACCES);
        }

        let copy = self.table.take_or_replace(caller, inode)?;
        let address = UnixAddr::new(by_descriptor.as_str())?;
        self.connect_apart(caller, move || {
            let _held_open = file;
            connect(copy.socket.as_raw_fd(), &address)
        })
    }

    pub(super) fn bind_abstract(&mut self, caller: &Caller, inode: u64, name: Vec<u8>) -> nix::Result<Answer> {
        let copy = self.table.take_or_replace(caller, inode)?;
        let bound = UnixAddr::new_abstract(&name).and_then(|address| bind(copy.socket.as_raw_fd(), &address));
        self.table.keep_copy(copy);
        bound?;

        if self.abstract_names.len() == MOST_ABSTRACT_NAMES {
            self.abstract_names.pop_first();
        }
        self.abstract_names.insert(name);
        Ok(Answer::Done)
    }

    pub(super) fn connect_abstract(&mut self, caller: &Caller, inode: u64, name: &[u8]) -> nix::Result<Answer> {
        // The same error as Landlock gives.
        if !self.abstract_names.contains(name) {
            return Err(Errno::EPERM);
        }

        let (copy, address) = (self.table.take_or_replace(caller, inode)?, UnixAddr::new_abstract(name)?);
        self.connect_apart(caller, move || {
            connect(copy.socket.as_raw_fd(), &address)?;
            // The run may have given the name up, and someone else taken it. A datagram's peer has no uid.
            let peer = getsockopt(&copy.socket, sockopt::PeerCredentials)?;
            if peer.uid() == nix::unistd::geteuid().as_raw() || peer.uid() == u32::MAX {
                return Ok(());
            }
            shutdown(copy.socket.as_raw_fd(), Shutdown::Both)?;
            Err(Errno::EPERM)
        })
    }
}
