//! Everything that a folder can refuse or fail at.

use std::io;

use crate::path::FolderPath;

pub(crate) type Result<T> = std::result::Result<T, FolderError>;

#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    #[error("{spelled:?} is not a path in the folder: {problem}")]
    InvalidPath { spelled: String, problem: &'static str },
    #[error("{0} does not exist")]
    NotFound(FolderPath),
    #[error("{0} is a directory, or something else that is not a file")]
    NotAFile(FolderPath),
    #[error("{0} is not a directory")]
    NotADirectory(FolderPath),
    #[error("{0} is not UTF-8 text")]
    NotText(FolderPath),
    #[error("{0} already exists; remove it first, or choose another name")]
    Exists(FolderPath),
    #[error("{0} is not empty; pass `recursive: true` to remove all that it holds")]
    NotEmpty(FolderPath),
    #[error("{from} cannot be moved to {to}, which is inside it")]
    IntoItself { from: FolderPath, to: FolderPath },
    #[error("one batch cannot write both {0} and {1}: they are one file, or one is inside the other")]
    Overlap(FolderPath, FolderPath),
    #[error("{path} is not as expected: {}; read it again and retry", describe(.found))]
    Conflict { path: FolderPath, found: Option<String> },
    #[error("recipe `{recipe}` refused {path}: {printed}")]
    Refused { path: FolderPath, recipe: String, printed: String },
    #[error("{0} is larger than 16 MiB, the limit for one file; split it")]
    FileTooLarge(FolderPath),
    #[error("a batch holds 1,000 files at most, and this one has {0}; split it")]
    BatchTooLarge(usize),
    #[error("the folder would pass its limit of {} MiB; remove files first", .limit >> 20)]
    Full { limit: u64 },
    #[error("the `validates` globs of recipe `{recipe}` cannot be used: {cause}")]
    BadGlob { recipe: String, cause: Box<globset::Error> },
    #[error("the folder holds an unfinished batch in a format that this release does not read; use a newer one")]
    NewerFormat,
    #[error("the batch is recorded, and lands before the folder is next used; finishing it now failed: {0}")]
    Unfinished(io::Error),
    #[error("cannot use the folder: {0}")]
    Io(#[from] io::Error),
}

fn describe(found: &Option<String>) -> String {
    found.as_ref().map_or_else(|| "it does not exist".into(), |hash| format!("its hash is {hash}"))
}

impl FolderError {
    /// What packages and hosts match on, so never renamed.
    pub fn code(&self) -> &'static str {
        match self {
            Self::InvalidPath { .. }
            | Self::NotAFile(_)
            | Self::NotADirectory(_)
            | Self::Exists(_)
            | Self::NotEmpty(_)
            | Self::IntoItself { .. } => "invalid-path",
            Self::NotFound(_) => "not-found",
            Self::NotText(_) | Self::Overlap(..) => "invalid-arguments",
            Self::Conflict { .. } => "revision-conflict",
            Self::Refused { .. } | Self::BadGlob { .. } => "validation-refused",
            Self::FileTooLarge(_) | Self::BatchTooLarge(_) | Self::Full { .. } => "limit-exceeded",
            Self::Io(error) | Self::Unfinished(error) if error.kind() == io::ErrorKind::StorageFull => "disk-full",
            Self::NewerFormat | Self::Unfinished(_) | Self::Io(_) => "io",
        }
    }

    /// The disk failed, as opposed to the request being at fault.
    pub fn is_host_failure(&self) -> bool {
        matches!(self, Self::NewerFormat | Self::Unfinished(_) | Self::Io(_))
    }
}
