//! Why a task could not be started, found or carried on. One item's failure is no error.

use aumos_validator::FolderError;

pub(crate) type Result<T> = std::result::Result<T, TaskError>;

#[derive(Debug, thiserror::Error)]
pub enum TaskError {
    #[error("a task needs at least one item")]
    NoItems,
    #[error("a task holds 100,000 items at most; split it")]
    TooManyItems,
    #[error("item {number} has the id {id:?}, which cannot name its answer file: {problem}")]
    BadItemId { number: u64, id: String, problem: String },
    #[error("item {number} has the id {id:?}, and so does an earlier one; each id names one answer file")]
    RepeatedItem { number: u64, id: String },
    /// From whoever supplies the items.
    #[error("{0}")]
    BadItem(String),
    #[error("the idempotencyKey belongs to {0}, which was started with other arguments; use another key")]
    KeyReused(String),
    #[error("{0} tasks are unfinished already; wait for one, or cancel it")]
    TooManyTasks(usize),
    #[error("there is no task {0:?}; the last 100 finished ones are kept")]
    NotFound(String),
    #[error("the package has changed since the task began; start it again")]
    PackageChanged,
    #[error("{path} has format {found}, and this release reads format 1; use a newer release")]
    NewerFormat { path: String, found: i64 },
    #[error(transparent)]
    Recipe(#[from] aumos_recipe_runner::Error),
    #[error(transparent)]
    Folder(#[from] FolderError),
    #[error("cannot use the record of tasks: {0}")]
    Database(#[from] rusqlite::Error),
    #[error("cannot use the record of tasks: {0}")]
    Encoding(#[from] serde_json::Error),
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
