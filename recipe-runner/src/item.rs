//! One item's three streams, and what is left in them when its process has ended.
//!
//! The streams are files in memory. With pipes, a late request fails `readFileSync(0)` with EAGAIN, and
//! `process.exit` cuts a long answer short. The kernel's limit on file size bounds them.

use std::fmt;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;

use aumos_plan::Limits;
use aumos_sandbox::{Command, Exit};

use crate::error::{Error, Result};
use crate::os;

const STDERR_KEPT: u64 = 64 << 10;
/// What Node, V8 and the C++ library print when they are refused memory.
const OUT_OF_MEMORY: [&str; 5] =
    ["out of memory", "allocation failed", "failed to allocate", "bad_alloc", "process oom"];

/// How an item's process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// By itself, with this status.
    Exited(i32),
    /// By this signal.
    Signalled(i32),
    /// It was killed when its time ran out.
    TimedOut {
        /// The limit.
        seconds: u32,
    },
    /// It reached the limit on what it may print.
    Flooded {
        /// The limit.
        mib: u32,
    },
    /// It failed after being refused memory.
    OutOfMemory {
        /// The limit.
        mib: u32,
    },
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exited(status) => Exit::Code(status).fmt(f),
            Self::Signalled(signal) => Exit::Signal(signal).fmt(f),
            Self::TimedOut { seconds } => write!(f, "did not finish within its limit of {seconds} s"),
            Self::Flooded { mib } => write!(f, "printed more than its limit of {mib} MiB"),
            Self::OutOfMemory { mib } => write!(f, "ran out of memory, of which it may use {mib} MiB"),
        }
    }
}

/// An item whose process has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finished {
    /// How it ended.
    pub ending: Ending,
    /// What it printed, up to the policy's limit.
    pub stdout: Vec<u8>,
    /// The first 64 KiB of its standard error.
    pub stderr: String,
}

pub(crate) struct Streams(pub [File; 3]);

impl Streams {
    pub fn new() -> io::Result<Self> {
        Ok(Self([os::scratch_file()?, os::scratch_file()?, os::scratch_file()?]))
    }

    /// Leaves the file's position, which the process shares, at the start.
    pub fn fill_stdin(&self, request: &[u8]) -> io::Result<()> {
        self.0[0].write_all_at(request, 0)
    }

    pub fn given_to<'a>(&'a self, command: Command<'a>) -> Command<'a> {
        self.0.iter().enumerate().fold(command, |command, (number, file)| command.descriptor(number, file))
    }

    pub fn stderr(&self) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&first_bytes(&self.0[2], STDERR_KEPT)?).into_owned())
    }

    /// `exit` is `None` for a process whose time ran out.
    pub fn finished(&self, exit: Option<Exit>, limits: &Limits) -> Result<Finished> {
        let mib = limits.output_mib.min(limits.file_mib);
        let (stdout, stderr) = (first_bytes(&self.0[1], u64::from(mib) << 20)?, self.stderr()?);
        let printed = self.0[2].metadata()?.len().max(stdout.len() as u64);
        let out_of_memory = || OUT_OF_MEMORY.iter().any(|words| stderr.to_lowercase().contains(words));
        let ending = match exit {
            Some(exit @ (Exit::NotConfined(_) | Exit::NotStarted(_) | Exit::OverLimit(_) | Exit::KeeperLost)) => {
                return Err(Error::NotRun(exit));
            }
            _ if printed >= u64::from(mib) << 20 => Ending::Flooded { mib },
            None => Ending::TimedOut { seconds: limits.seconds },
            Some(Exit::Code(0)) => Ending::Exited(0),
            Some(_) if out_of_memory() => Ending::OutOfMemory { mib: limits.memory_mib },
            Some(Exit::Code(status)) => Ending::Exited(status),
            Some(Exit::Signal(signal)) => Ending::Signalled(signal),
        };
        Ok(Finished { ending, stdout, stderr })
    }
}

fn first_bytes(file: &File, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; file.metadata()?.len().min(most) as usize];
    // A process that was only just killed may still truncate the file, so a short read is no error.
    let read = file.read_at(&mut bytes, 0)?;
    bytes.truncate(read);
    Ok(bytes)
}
