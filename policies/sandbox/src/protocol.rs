//! What the supervisor and a keeper say to each other. Each request gets one reply.

use std::collections::BTreeMap;

use aumos_plan::Plan;
use nix::sys::signal::Signal;
use serde::{Deserialize, Serialize};

use crate::enforced::Enforced;
use crate::fault::Fault;

/// The first argument that makes the supervisor's program a keeper.
pub const ARGUMENT: &str = "keeper";

/// The keeper's first message, whose shape never changes. A host links this library while its keepers are the
/// installed program, so the two can be of different releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Greeting {
    pub protocol: u32,
}

impl Greeting {
    /// Raise it with every change to a message below.
    pub const CURRENT: Self = Self { protocol: 3 };
}

/// Whether a run may change a file that is put in its folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CopyMode {
    /// It may.
    Writable,
    /// No write bit, which also holds where an old Landlock cannot refuse `truncate`.
    ReadOnly,
}

/// Paths are relative to the account's folder, and cannot leave it.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) enum Request {
    /// Copies the folder whose descriptor comes with the request.
    Copy {
        to: String,
        mode: CopyMode,
    },
    /// The content is the frame's payload.
    Write {
        path: String,
        mode: CopyMode,
        #[serde(default)]
        executable: bool,
    },
    Link {
        path: String,
        target: String,
    },
    /// The reply carries a listening socket.
    Listen {
        path: String,
    },
    /// Comes with the run's tally, and then the event files of its cgroup.
    Join(Share),
    /// Asks whether this machine lets the keeper answer socket calls.
    CanIntercept,
    Confine(Box<Plan>, Way),
    /// Comes with the child's status socket, then one descriptor for each [`Source::Sent`].
    Spawn(Spawn),
    /// Ends every process, wipes the folder and exits.
    Finish,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Spawn {
    pub confinement: usize,
    pub program: String,
    pub args: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub directory: String,
    pub descriptors: Vec<Source>,
}

/// A [`crate::Egress`], as it is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Way {
    Open,
    /// The line to the broker comes with the request.
    Notification,
    Proxy(u16),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Source {
    Sent,
    Null,
    Ruleset(usize),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) enum Reply {
    /// Follows the greeting: the account has no process, and its folder is new.
    Vacant,
    Done,
    CanIntercept(bool),
    Confined {
        id: usize,
        enforced: Enforced,
    },
    Spawned {
        pid: i32,
    },
    Failed(Fault),
}

/// How a confined process ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    /// It exited with this status.
    Code(i32),
    /// The signal with this number ended it.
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

/// What an account's processes hold, as far as the system shows.
#[derive(Clone, Copy, Default)]
pub(crate) struct Held {
    pub memory_bytes: u64,
    /// Threads count too.
    pub processes: u64,
}

/// An account's place among those of its run, and the limits on them all together.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Share {
    pub place: usize,
    pub accounts: usize,
    pub memory_mib: Option<u32>,
    pub processes: u32,
}
