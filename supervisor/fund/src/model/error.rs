//! What can go wrong in the fund.

use aumos_amp::Issue;
use aumos_amp::canonical::InexactInteger;
use aumos_store::sqlite;
use rusqlite::Error::{FromSqlConversionFailure, InvalidColumnType, UserFunctionError, Utf8Error};
use rusqlite::ErrorCode;

use super::chain::Fault;
use super::damage::Damage;
use super::finding::Finding;
use super::orders::OrderState;

pub(crate) type Result<T> = std::result::Result<T, FundError>;

/// A value, or why there is none.
pub(crate) type Known<T> = std::result::Result<T, String>;

/// Why an operation on the fund failed.
#[derive(Debug, thiserror::Error)]
pub enum FundError {
    /// The disk is full.
    #[error("the disk that holds the fund is full, so nothing was changed; free some space and try again")]
    DiskFull,
    /// Another process held the write lock for two minutes.
    #[error("another process has kept the fund locked for minutes; resume or end it, and try again")]
    Locked,
    /// The fund is not what was written. [`FundError::damage`] says how.
    #[error("{}", damage_in(.0))]
    Damaged(rusqlite::Error),
    /// SQLite, or a file beside the database, failed for another reason.
    #[error("the fund's database failed ({0}); check the state directory's permissions and its disk's free space")]
    Database(rusqlite::Error),
    /// A later release wrote the fund, its head or an entry.
    #[error("the fund has format {found}, and this program knows only {known}; upgrade aumos-supervisor")]
    NewerFormat {
        /// The version that it states.
        found: i64,
        /// The latest that this release reads.
        known: i64,
    },
    /// An entry that was needed is missing or altered.
    #[error("the journal is damaged: {0}; run `aumos-supervisor journal verify`")]
    JournalDamaged(Fault),
    /// An entry's body is not what its kind promises.
    #[error("a record of the fund cannot be read: {0}")]
    Record(#[from] serde_json::Error),
    /// A file of large Evidence cannot be read or written.
    #[error("cannot use the Evidence file {}: {cause}", path.display())]
    EvidenceFile {
        /// The file.
        path: std::path::PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// The writer that was given an export failed.
    #[error("cannot write the export: {0}")]
    Export(std::io::Error),
    /// A number would not come back from the journal as it went in.
    #[error(transparent)]
    InexactInteger(#[from] InexactInteger),
    /// A name, and what it was meant for.
    #[error("{0:?} cannot name {1}; use up to 100 letters, digits and . _ - / that start with a letter or a digit")]
    BadName(String, &'static str),
    /// The name of a new instance is taken.
    #[error("an instance named {0} is installed already; choose another name with --as")]
    InstanceExists(String),
    /// No instance has this name or id.
    #[error("there is no instance named {0}; `aumos-supervisor list` shows them")]
    UnknownInstance(String),
    /// No portfolio has this id.
    #[error("there is no portfolio named {0}; make it with `aumos-supervisor portfolio import FILE --as {0}`")]
    UnknownPortfolio(String),
    /// No run has this id.
    #[error("there is no run {0}; `aumos-supervisor runs list` shows them")]
    UnknownRun(String),
    /// An instant that must have passed has not.
    #[error("{0} is in the future; give a time that has passed")]
    InTheFuture(String),
    /// A proposal breaks its schema in these ways.
    #[error("the proposal does not fit its schema: {}", aumos_amp::schema::summary(.0))]
    InvalidProposal(Vec<Issue>),
    /// A run seals one judgement.
    #[error("this run has sealed its judgement already")]
    AlreadySealed,
    /// The run can seal nothing any more.
    #[error("run {0} has ended")]
    RunEnded(String),
    /// Something is past its stated limit.
    #[error("{what} may take up at most {limit}")]
    TooLarge {
        /// The thing, as a noun phrase.
        what: &'static str,
        /// The limit, with its unit.
        limit: &'static str,
    },
    /// No orders have this id.
    #[error("there are no orders {0}; `aumos-supervisor orders list --all` shows them")]
    UnknownOrders(String),
    /// The orders have been answered, or have lapsed.
    #[error("the orders {id} do not wait any more: they are {state}")]
    NotWaiting {
        /// Their decision's id.
        id: String,
        /// What became of them.
        state: OrderState,
    },
    /// These findings stand in the way of an approval.
    #[error("the orders cannot be approved today: {}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "))]
    NotApprovable(Vec<Finding>),
    /// The book or a price has moved since these orders were shown.
    #[error("that is not the hash of what would be done now; look again with `aumos-supervisor orders show {0}`")]
    ReviewChanged(String),
    /// A file that cannot be imported. The text names the line, the cause and the remedy.
    #[error("{0}")]
    Unreadable(String),
    /// A request that makes no sense for the fund as it is. The text names the cause and the remedy.
    #[error("{0}")]
    Refused(String),
}

impl FundError {
    /// Lower case with hyphens, and never renamed: hosts and managers match on it.
    pub fn code(&self) -> &'static str {
        self.kind().0
    }

    /// Whether the caller's input is at fault, and not the fund or the machine.
    pub fn is_bad_input(&self) -> bool {
        self.kind().1
    }

    /// What is wrong with the fund, where this is [`Self::Damaged`].
    pub fn damage(&self) -> Option<Damage> {
        if let Self::Damaged(error) = self { Some(damage_in(error)) } else { None }
    }

    /// A failure on a file that belongs with the database, such as its head or a copy of it.
    pub(crate) fn beside_database(cause: std::io::Error) -> Self {
        if aumos_store::is_disk_full(&cause) { Self::DiskFull } else { Self::Database(UserFunctionError(cause.into())) }
    }

    fn kind(&self) -> (&'static str, bool) {
        match self {
            Self::DiskFull => ("disk-full", false),
            Self::Locked => ("fund-locked", false),
            Self::Damaged(_) | Self::Record(_) | Self::JournalDamaged(_) => ("fund-damaged", false),
            Self::Database(_) | Self::Export(_) | Self::EvidenceFile { .. } => ("io", false),
            Self::NewerFormat { .. } => ("newer-format", false),
            Self::InexactInteger(_) => ("invalid-arguments", true),
            Self::BadName(..) => ("bad-name", true),
            Self::InstanceExists(_) => ("instance-exists", true),
            Self::UnknownInstance(_) => ("unknown-instance", true),
            Self::UnknownPortfolio(_) => ("unknown-portfolio", true),
            Self::UnknownRun(_) => ("unknown-run", true),
            Self::InTheFuture(_) => ("as-of-in-future", true),
            Self::InvalidProposal(_) => ("invalid-proposal", true),
            Self::AlreadySealed => ("already-submitted", true),
            Self::RunEnded(_) => ("run-sealed", true),
            Self::TooLarge { .. } => ("too-large", true),
            Self::UnknownOrders(_) => ("unknown-orders", true),
            Self::NotWaiting { .. } => ("orders-not-waiting", false),
            Self::NotApprovable(_) => ("orders-not-approvable", false),
            Self::ReviewChanged(_) => ("review-changed", false),
            Self::Unreadable(_) => ("unreadable-file", true),
            Self::Refused(_) => ("invalid-arguments", true),
        }
    }
}

impl From<rusqlite::Error> for FundError {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            _ if aumos_store::is_disk_full(&error) => Self::DiskFull,
            // A column does not hold what we put there.
            None if matches!(error, FromSqlConversionFailure(..) | InvalidColumnType(..) | Utf8Error(..)) => {
                Self::Damaged(error)
            }
            Some(ErrorCode::DatabaseBusy) => Self::Locked,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(error),
            _ => Self::Database(error),
        }
    }
}

impl From<sqlite::Error> for FundError {
    fn from(error: sqlite::Error) -> Self {
        match error {
            sqlite::Error::Newer { found, known, .. } => Self::NewerFormat { found, known },
            sqlite::Error::Sqlite(error) => error.into(),
            sqlite::Error::Io(error) => Self::beside_database(error),
        }
    }
}

impl From<Damage> for FundError {
    fn from(damage: Damage) -> Self {
        Self::Damaged(UserFunctionError(damage.into()))
    }
}

fn damage_in(error: &rusqlite::Error) -> Damage {
    let ours = if let UserFunctionError(cause) = error { cause.downcast_ref().cloned() } else { None };
    ours.unwrap_or_else(|| Damage::Malformed { detail: error.to_string() })
}
