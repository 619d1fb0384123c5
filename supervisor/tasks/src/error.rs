//! Why a task could not be started, found or carried on. One item's failure is no error.

use aumos_validator::FolderError;

pub(crate) type Result<T> = std::result::Result<T, TaskError>;

/// Why a task could not be started, found or carried on.
#[derive(Debug, thiserror::Error)]
pub enum TaskError {
    /// The list of items is empty.
    #[error("a task needs at least one item")]
    NoItems,
    /// The list is longer than [`MOST_ITEMS`](crate::MOST_ITEMS).
    #[error("a task holds 100,000 items at most; split it")]
    TooManyItems,
    /// An item's id cannot be part of a file's name.
    #[error("item {number} has the id {id:?}, which cannot name its answer file: {problem}")]
    BadItemId {
        /// The item's place in the list, from 1.
        number: u64,
        /// Its id, cut to 100 characters.
        id: String,
        /// Which rule it breaks.
        problem: String,
    },
    /// Two items would land on one file.
    #[error("item {number} has the id {id:?}, and so does an earlier one; each id names one answer file")]
    RepeatedItem {
        /// The later item's place in the list, from 1.
        number: u64,
        /// Its id.
        id: String,
    },
    /// Whoever supplies the items could not read one.
    #[error("{0}")]
    BadItem(String),
    /// The idempotency key was given to this other task.
    #[error("the idempotencyKey belongs to {0}, which was started with other arguments; use another key")]
    KeyReused(String),
    /// This many tasks are unfinished, which is the limit.
    #[error("{0} tasks are unfinished already; wait for one, or cancel it")]
    TooManyTasks(usize),
    /// No task with this id is kept.
    #[error("there is no task {0:?}; the last 100 finished ones are kept")]
    NotFound(String),
    /// The task was begun with other bytes of the package.
    #[error("the package has changed since the task began; start it again")]
    PackageChanged,
    /// A later release wrote the record of tasks.
    #[error("{path} has format {found}, and this release reads format 1; use a newer release")]
    NewerFormat {
        /// The file.
        path: String,
        /// The format that it states.
        found: i64,
    },
    /// The recipe cannot be run at all.
    #[error(transparent)]
    Recipe(#[from] aumos_recipe_runner::Error),
    /// The folder for the answers cannot be used.
    #[error(transparent)]
    Folder(#[from] FolderError),
    /// SQLite failed on the record of tasks.
    #[error("cannot use the record of tasks: {0}")]
    Database(#[from] rusqlite::Error),
    /// A row of that record cannot be read or written as JSON.
    #[error("cannot use the record of tasks: {0}")]
    Encoding(#[from] serde_json::Error),
    /// The system refused a thread or a file.
    #[error("cannot start the task: {0}")]
    Io(#[from] std::io::Error),
}

impl TaskError {
    /// What packages and hosts match on, so never renamed.
    pub fn code(&self) -> &'static str {
        match self {
            Self::NoItems
            | Self::BadItemId { .. }
            | Self::RepeatedItem { .. }
            | Self::BadItem(_)
            | Self::KeyReused(_) => "invalid-arguments",
            Self::TooManyItems | Self::TooManyTasks(_) => "limit-exceeded",
            Self::NotFound(_) => "not-found",
            Self::PackageChanged => "package-changed",
            Self::Recipe(error) => error.code(),
            Self::Folder(error) => error.code(),
            Self::Database(error) if aumos_store::is_disk_full(error) => "disk-full",
            Self::NewerFormat { .. } | Self::Database(_) | Self::Encoding(_) | Self::Io(_) => "io",
        }
    }
}
