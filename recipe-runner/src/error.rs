//! Why an item could not be run at all. How one that ran ended is an [`Ending`](crate::Ending).

use std::io;

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the package declares no recipe {id:?}; it has {}", if known.is_empty() { "none".into() } else { known.join(", ") })]
    Unknown { id: String, known: Vec<String> },
    #[error("{0:?} is a name that the host registers; rename the recipe")]
    Reserved(String),
    #[error("the entrypoint {entrypoint:?} of recipe {id:?} {problem}; name an .mjs file inside the package")]
    Entrypoint { id: String, entrypoint: String, problem: &'static str },
    #[error("node {0}")]
    NotRun(aumos_sandbox::Exit),
    #[error("fork mode is not available: {0}")]
    NoFork(String),
    #[error("it was stopped before it finished")]
    Stopped,
    #[error(transparent)]
    Sandbox(#[from] aumos_sandbox::Error),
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
