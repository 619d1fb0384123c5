//! A confined process, as the supervisor sees it. The operator cannot signal another account, so it asks the keeper.

use std::collections::BTreeMap;
use std::io::{self, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::Signal;
use nix::sys::stat::{Mode, fchmod};

use crate::confinement::Confinement;
use crate::protocol::Exit;
use crate::{frame, sys};

/// What to start. Its environment is the plan's, and then `environment`.
pub struct Command<'a> {
    /// A name with no `/` is looked for on the plan's PATH.
    pub program: PathBuf,
    /// The arguments after the program's name.
    pub args: Vec<String>,
    /// Variables beside, or in place of, those of the plan.
    pub environment: BTreeMap<String, String>,
    /// The working directory.
    pub directory: PathBuf,
    /// These become descriptors 0, 1, 2 and so on. The process inherits no other.
    pub descriptors: Vec<Descriptor<'a>>,
}

/// What one numbered descriptor of a new process is.
#[derive(Clone, Copy)]
pub enum Descriptor<'a> {
    /// A copy of one of the supervisor's.
    Open(BorrowedFd<'a>),
    /// `/dev/null`.
    Null,
    /// The Landlock ruleset of another confinement, for the process to enter by itself later.
    Ruleset(&'a Confinement),
}

impl<'a> Command<'a> {
    /// With no arguments, and `/dev/null` for its three streams.
    pub fn new(program: impl AsRef<Path>, directory: impl AsRef<Path>) -> Self {
        Self {
            program: program.as_ref().into(),
            args: Vec::new(),
            environment: BTreeMap::new(),
            directory: directory.as_ref().into(),
            descriptors: vec![Descriptor::Null; 3],
        }
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// Makes `open` the descriptor numbered `number`.
    pub fn descriptor(mut self, number: usize, open: &'a impl AsFd) -> Self {
        self.descriptors.resize(self.descriptors.len().max(number + 1), Descriptor::Null);
        self.descriptors[number] = Descriptor::Open(open.as_fd());
        self
    }
}

/// A pipe that the run account can open again by name, as `echo > /dev/stdout` does.
pub fn pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    // Only Linux checks a pipe's mode, and only Linux lets it be set.
    if cfg!(target_os = "linux") {
        fchmod(&reader, Mode::from_bits_truncate(0o666))?;
    }
    Ok((reader, writer))
}

/// A confined process. Dropping it kills the process. Its descriptor becomes readable when the process has ended.
pub struct Child {
    pid: i32,
    status: UnixStream,
    reading: Mutex<()>,
    exit: OnceLock<Exit>,
}

impl Child {
    pub(crate) fn new(pid: i32, status: UnixStream) -> Self {
        Self { pid, status, reading: Mutex::new(()), exit: OnceLock::new() }
    }

    /// The process's id, which is only for showing: the operator cannot signal it.
    pub fn pid(&self) -> i32 {
        self.pid
    }

    /// Has the keeper send `signal`. Does nothing once the process has ended.
    pub fn signal(&self, signal: Signal) {
        let _ = (&self.status).write_all(&[signal as u8]);
    }

    /// Has the keeper send SIGKILL.
    pub fn kill(&self) {
        self.signal(Signal::SIGKILL);
    }

    /// Blocks until the process has ended. Every call gives the same answer.
    pub fn wait(&self) -> Exit {
        let _one_reader = self.reading.lock();
        self.exit.get_or_init(|| self.receive_exit()).clone()
    }

    fn receive_exit(&self) -> Exit {
        let receive = || frame::receive(&self.status).map_or(Exit::KeeperLost, |frame| frame.message);
        match receive() {
            // These are the process's own words, and it needs its keeper to start. A keeper that lives reports next.
            Exit::NotConfined(_) | Exit::NotStarted(_) if receive() == Exit::KeeperLost => Exit::KeeperLost,
            exit => exit,
        }
    }

    /// `None` if it still runs after `timeout`.
    pub fn wait_timeout(&self, timeout: Duration) -> Option<Exit> {
        let timeout = PollTimeout::try_from(timeout).unwrap_or(PollTimeout::MAX);
        let ready = || sys::retry(|| poll(&mut [PollFd::new(self.as_fd(), PollFlags::POLLIN)], timeout)) != Ok(0);
        (self.exit.get().is_some() || ready()).then(|| self.wait())
    }
}

impl AsFd for Child {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.status.as_fd()
    }
}
