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
use serde::{Deserialize, Serialize};

use crate::account::Confinement;
use crate::{frame, sys};

/// What to start. Its environment is the plan's, and then `environment`.
pub struct Command<'a> {
    /// A name with no `/` is looked for on the plan's PATH.
    pub program: PathBuf,
    pub args: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub directory: PathBuf,
    /// These become descriptors 0, 1, 2 and so on. The process inherits no other.
    pub descriptors: Vec<Descriptor<'a>>,
}

#[derive(Clone, Copy)]
pub enum Descriptor<'a> {
    Open(BorrowedFd<'a>),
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

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    /// A protection could not be applied, so the program never ran.
    NotConfined(String),
    /// It was confined, but there is no such program or it cannot be executed.
    NotStarted(String),
    /// The account passed one of its total limits, and all its processes were ended.
    OverLimit(String),
    /// The keeper died. The process lives until its account is released.
    KeeperLost,
}

impl std::fmt::Display for Exit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with status {code}"),
            Self::Signal(number) => match Signal::try_from(*number) {
                Ok(signal) => write!(f, "was ended by {signal}"),
                Err(_) => write!(f, "was ended by signal {number}"),
            },
            Self::NotConfined(why) | Self::NotStarted(why) => write!(f, "did not start: {why}"),
            Self::OverLimit(why) => write!(f, "was ended: {why}"),
            Self::KeeperLost => write!(f, "lost its keeper"),
        }
    }
}

/// Dropping it kills the process. Its descriptor becomes readable when the process has ended.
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

    pub fn pid(&self) -> i32 {
        self.pid
    }

    /// Does nothing once the process has ended.
    pub fn signal(&self, signal: Signal) {
        let _ = (&self.status).write_all(&[signal as u8]);
    }

    pub fn kill(&self) {
        self.signal(Signal::SIGKILL);
    }

    pub fn wait(&self) -> Exit {
        let _one_reader = self.reading.lock();
        self.exit.get_or_init(|| frame::receive(&self.status).map_or(Exit::KeeperLost, |frame| frame.message)).clone()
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
