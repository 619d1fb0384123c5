//! Why an item could not be run at all. How one that ran ended is an [`Ending`](crate::Ending).

use std::io;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why an item could not be run at all.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The manifest has no such recipe.
    #[error("the package declares no recipe {id:?}; it has {}", if known.is_empty() { "none".into() } else { known.join(", ") })]
    Unknown {
        /// The id that was asked for.
        id: String,
        /// The ids that it has.
        known: Vec<String>,
    },
    /// The recipe has an id that hosts keep for themselves.
    #[error("{0:?} is a name that the host registers; rename the recipe")]
    Reserved(String),
    /// The recipe's file cannot be run.
    #[error("the entrypoint {entrypoint:?} of recipe {id:?} {problem}; name an .mjs file inside the package")]
    Entrypoint {
        /// The recipe.
        id: String,
        /// The path, as the manifest gives it.
        entrypoint: String,
        /// Which rule it breaks.
        problem: &'static str,
    },
    /// Node was never started confined, or its keeper ended it.
    #[error("node {0}")]
    NotRun(aumos_sandbox::Exit),
    /// Fork mode was demanded, and cannot be had for this reason.
    #[error("fork mode is not available: {0}")]
    NoFork(String),
    /// The item was cancelled, or the runner stopped.
    #[error("it was stopped before it finished")]
    Stopped,
    /// The run account could not be prepared or used.
    #[error(transparent)]
    Sandbox(#[from] aumos_sandbox::Error),
    /// The item's streams could not be made or read.
    #[error("cannot hand an item to its process: {0}")]
    Io(#[from] io::Error),
}

impl Error {
    /// What packages and hosts match on, so never renamed.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Unknown { .. } => "unknown-recipe",
            Self::Reserved(_) => "ambiguous-recipe",
            Self::Entrypoint { .. } => "invalid-recipe-entrypoint",
            Self::NotRun(_) | Self::NoFork(_) => "cannot-confine",
            Self::Stopped => "cancelled",
            Self::Sandbox(error) => error.code(),
            Self::Io(_) => "io",
        }
    }
}
