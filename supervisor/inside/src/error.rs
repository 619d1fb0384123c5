//! Why something inside a run failed.

use std::io;

pub(crate) type Result<T = ()> = std::result::Result<T, InsideError>;

/// Why a client or a bridge failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InsideError {
    /// It was started outside a run, or without the variables that a run sets.
    #[error("{0}")]
    NotInRun(String),
    /// The gateway cannot be reached, or did not keep to the protocol.
    #[error("{0}")]
    NoGateway(String),
    /// A call's arguments are not one JSON object within the limit.
    #[error("cannot read the arguments: {0}")]
    BadArguments(String),
    /// The package's `reference.json` is not as it should be.
    #[error("reference.json: {0}")]
    BadRehearsal(String),
    /// A call ended otherwise than was wanted.
    #[error("{0}")]
    Refused(String),
    /// A package's remote server cannot be reached, or refuses the handshake.
    #[error("the remote server cannot be used: {0}")]
    Remote(String),
    /// A file or a stream failed.
    #[error("cannot {action}: {source}")]
    Io {
        /// Completes "cannot …".
        action: String,
        /// What the system said.
        source: io::Error,
    },
}

impl InsideError {
    /// For `map_err`.
    pub(crate) fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action: action.into(), source }
    }
}
