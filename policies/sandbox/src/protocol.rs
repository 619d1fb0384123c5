//! What the supervisor and a keeper say to each other. Each request gets one reply.

use std::collections::BTreeMap;

use aumos_plan::Plan;
use serde::{Deserialize, Serialize};

use crate::child::Exit;
use crate::enforced::Enforced;
use crate::frame;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CopyMode {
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
    },
    Link {
        path: String,
        target: String,
    },
    /// The reply carries a listening socket.
    Listen {
        path: String,
    },
    Confine(Box<Plan>),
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

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Source {
    Sent,
    Null,
    Ruleset(usize),
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) enum Reply {
    /// The keeper's first word: the account has no process, and its folder is new.
    Vacant,
    Done,
    Confined {
        id: usize,
        enforced: Enforced,
    },
    Spawned {
        pid: i32,
    },
    Failed(String),
}

/// Reads `bytes` as each kind of message, and compiles any plan in it. Returns whether one of them fitted.
#[doc(hidden)]
pub fn decode_for_fuzzing(bytes: &[u8]) -> bool {
    let request = frame::decode::<Request>(&mut &*bytes);
    #[cfg(target_os = "linux")]
    if let Ok((Request::Confine(plan), _)) = &request {
        let _ = crate::seccomp_filters(plan);
    }
    request.is_ok() || frame::decode::<Reply>(&mut &*bytes).is_ok() || frame::decode::<Exit>(&mut &*bytes).is_ok()
}
