//! Why a step failed in the keeper, in a form that crosses its socket.

use std::fmt::Display;
use std::io;

use serde::{Deserialize, Serialize};

/// Each `action` completes "cannot …".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[serde(deny_unknown_fields)]
pub(crate) enum Fault {
    #[error("cannot {action}: the disk is full; free some space and try again")]
    DiskFull { action: String },
    #[error("cannot {action}: {cause}")]
    Step { action: String, cause: String },
    /// This machine cannot give what the plan asks for.
    #[error("{0}")]
    Unsupported(String),
    /// The account's processes outlasted the sweep.
    #[error("the account still has processes, which would not die or which nothing reaps")]
    Occupied,
    /// The supervisor broke the protocol.
    #[error("the keeper was sent a bad request: {0}")]
    BadRequest(String),
}

impl Fault {
    pub fn step(action: impl Display, cause: impl Display) -> Self {
        Self::Step { action: action.to_string(), cause: cause.to_string() }
    }

    pub fn bad_request(problem: impl Display) -> Self {
        Self::BadRequest(problem.to_string())
    }
}

/// For `map_err`.
pub(crate) fn cannot<E: Into<io::Error>>(action: impl Display) -> impl FnOnce(E) -> Fault {
    move |error| {
        let error = error.into();
        match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Fault::DiskFull { action: action.to_string() },
            _ => Fault::step(action, error),
        }
    }
}
