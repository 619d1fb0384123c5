//! Everything that a folder can refuse or fail at.

use std::io;

use crate::path::FolderPath;

pub(crate) type Result<T> = std::result::Result<T, FolderError>;

/// Why a folder refused an operation, or failed at it.
#[derive(Debug, thiserror::Error)]
pub enum FolderError {
    /// The text cannot be a path inside the folder.
    #[error("{spelled:?} is not a path in the folder: {problem}")]
    InvalidPath {
        /// The text, cut to 200 characters.
        spelled: String,
        /// Which rule it breaks.
        problem: &'static str,
    },
    /// Nothing is at the path.
    #[error("{0} does not exist")]
    NotFound(FolderPath),
    /// A file was needed at the path.
    #[error("{0} is a directory, or something else that is not a file")]
    NotAFile(FolderPath),
    /// A directory was needed at the path.
    #[error("{0} is not a directory")]
    NotADirectory(FolderPath),
    /// The file's bytes cannot be given as a string.
    #[error("{0} is not UTF-8 text")]
    NotText(FolderPath),
    /// A move would replace a directory, or put one in a file's place.
    #[error("{0} already exists; remove it first, or choose another name")]
    Exists(FolderPath),
    /// A directory with contents was to be removed without them.
    #[error("{0} is not empty; pass `recursive: true` to remove all that it holds")]
    NotEmpty(FolderPath),
    /// A directory was to be moved below itself.
    #[error("{from} cannot be moved to {to}, which is inside it")]
    IntoItself {
        /// The directory.
        from: FolderPath,
        /// Where it was to go.
        to: FolderPath,
    },
    /// Two files of one batch are in each other's way.
    #[error("one batch cannot write both {0} and {1}: they are one file, or one is inside the other")]
    Overlap(FolderPath, FolderPath),
    /// What is at the path is not what the caller [expected](crate::Expected).
    #[error("{path} is not as expected: {}; read it again and retry", describe(.found))]
    Conflict {
        /// The path.
        path: FolderPath,
        /// The hash of the file that is there, if one is.
        found: Option<String>,
    },
    /// A checker did not accept the content.
    #[error("recipe `{recipe}` refused {path}: {printed}")]
    Refused {
        /// Where it was to land.
        path: FolderPath,
        /// The checker's id.
        recipe: String,
        /// What the checker printed, or why it gave no verdict.
        printed: String,
    },
    /// The file is over [`FILE_LIMIT`](crate::FILE_LIMIT).
    #[error("{0} is larger than 16 MiB, the limit for one file; split it")]
    FileTooLarge(FolderPath),
    /// The batch has this many files, which is over [`MOST_IN_A_BATCH`](crate::MOST_IN_A_BATCH).
    #[error("a batch holds 1,000 files at most, and this one has {0}; split it")]
    BatchTooLarge(usize),
    /// The change would make the folder too large.
    #[error("the folder would pass its limit of {} MiB; remove files first", .limit >> 20)]
    Full {
        /// The folder's limit, in bytes.
        limit: u64,
    },
    /// A checker's globs cannot be compiled.
    #[error("the `validates` globs of recipe `{recipe}` cannot be used: {cause}")]
    BadGlob {
        /// The checker's id.
        recipe: String,
        /// What is wrong with them.
        cause: Box<globset::Error>,
    },
    /// A later release left a batch half landed.
    #[error("the folder holds an unfinished batch in a format that this release does not read; use a newer one")]
    NewerFormat,
    /// A batch is durable, and not all of it is in place yet.
    #[error("the batch is recorded, and lands before the folder is next used; finishing it now failed: {0}")]
    Unfinished(io::Error),
    /// The disk failed.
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
            Self::Io(error) | Self::Unfinished(error) if aumos_store::is_disk_full(error) => "disk-full",
            Self::NewerFormat | Self::Unfinished(_) | Self::Io(_) => "io",
        }
    }

    /// The disk failed, as opposed to the request being at fault.
    pub fn is_host_failure(&self) -> bool {
        matches!(self, Self::NewerFormat | Self::Unfinished(_) | Self::Io(_))
    }
}
