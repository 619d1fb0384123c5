//! Opening, copying and migrating SQLite files.
//!
//! A file's format is the number of steps that it has been through, kept in SQLite's `user_version`. A crate changes
//! its format by adding a step to the end of its list, and never edits a released one.
//!
//! ```
//! use aumos_store::sqlite::{self, Step};
//!
//! const STEPS: &[Step<sqlite::Error>] =
//!     &[Step::Sql("CREATE TABLE notes (text)"), Step::Sql("ALTER TABLE notes ADD COLUMN author")];
//!
//! let folder = tempfile::tempdir()?;
//! let connection = sqlite::open(&folder.path().join("notes.db"), STEPS)?;
//! assert_eq!(sqlite::format_of(&connection)?, 2);
//! # Ok::<(), sqlite::Error>(())
//! ```

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rusqlite::backup::{Backup, StepResult};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use crate::Draft;

#[cfg(test)]
mod tests;

/// How long a writer waits its turn. Only a stopped process holds a lock for anything like this.
const PATIENCE: Duration = Duration::from_secs(120);

/// Why a database could not be opened, copied or migrated.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A later release wrote the file. It was left untouched.
    #[error("{} has format {found}, and this build reads {known}; upgrade aumos-supervisor", path.display())]
    Newer {
        /// The file.
        path: PathBuf,
        /// Its format.
        found: i64,
        /// The latest format that this build has steps for.
        known: i64,
    },
    /// SQLite failed.
    #[error("{0}")]
    Sqlite(#[from] rusqlite::Error),
    /// The file of a copy could not be made.
    #[error("{0}")]
    Io(#[from] io::Error),
}

/// What takes a database from one format to the next.
pub enum Step<E> {
    /// Statements, separated by semicolons.
    Sql(&'static str),
    /// A function, for what SQL cannot say.
    Code(fn(&Connection) -> Result<(), E>),
}

impl<E: From<Error>> Step<E> {
    /// Applies this step alone, and leaves the format's number as it is.
    pub fn apply(&self, connection: &Connection) -> Result<(), E> {
        match self {
            Self::Sql(statements) => Ok(connection.execute_batch(statements).map_err(Error::from)?),
            Self::Code(apply) => apply(connection),
        }
    }
}

/// [`connect`], then [`migrate`]. The last connection to close folds the write-ahead log into the file.
pub fn open<E: From<Error>>(path: &Path, steps: &[Step<E>]) -> Result<Connection, E> {
    let mut connection = connect(path).map_err(Error::from)?;
    migrate(&mut connection, path, steps, |_, _| Ok(()))?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false).map_err(Error::from)?;
    Ok(connection)
}

/// Opens `path`, making an empty file if there is none. Each commit is on the disk before it returns.
///
/// Closing the connection writes nothing, so a database that is only looked at, or is refused, stays as it was.
pub fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.busy_timeout(PATIENCE)?;
    // Only macOS needs `fullfsync`: its plain fsync leaves the data in the drive's cache.
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA temp_store = MEMORY")?;
    Ok(connection)
}

/// How many steps the database has been through. That of an empty file is 0.
pub fn format_of(connection: &Connection) -> rusqlite::Result<i64> {
    connection.query_row("PRAGMA user_version", [], |row| row.get(0))
}

/// Applies the steps that the database at `path` lacks, in one transaction, after keeping a copy of it as
/// `<path>.format-<N>`. A database that lacks none is not written to.
///
/// `finish` runs last in that transaction, and is given the format that was found.
pub fn migrate<E: From<Error>>(
    connection: &mut Connection,
    path: &Path,
    steps: &[Step<E>],
    finish: impl FnOnce(&Connection, usize) -> Result<(), E>,
) -> Result<(), E> {
    match steps_done(connection, path, steps.len())? {
        done if done == steps.len() => return Ok(()),
        0 => use_write_ahead_log(connection).map_err(Error::from)?,
        _ => {}
    }

    // Another process may have migrated while this one waited for the lock.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(Error::from)?;
    let done = steps_done(&transaction, path, steps.len())?;
    if done == steps.len() {
        return Ok(());
    }

    // The lock keeps every writer out, so the copy holds exactly what is about to be migrated.
    if done > 0 {
        copy(path, &path.with_added_extension(format!("format-{done}")))?;
    }

    steps[done..].iter().try_for_each(|step| step.apply(&transaction))?;
    finish(&transaction, done)?;
    transaction.pragma_update(None, "user_version", steps.len() as i64).map_err(Error::from)?;
    Ok(transaction.commit().map_err(Error::from)?)
}

/// Durably replaces `destination` with one committed state of the database at `source`, while others go on using it.
/// The copy is a single file, which needs no `-wal` beside it.
pub fn copy(source: &Path, destination: &Path) -> Result<(), Error> {
    let source = connect(source)?;

    // The draft is synced when it is whole, so SQLite need not protect it meanwhile.
    let draft = Draft::of(destination)?;
    let mut target = Connection::open(draft.path())?;
    target.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;

    // All pages in one step, because a backup in several starts again whenever another process writes.
    let outcome = Backup::new(&source, &mut target)?.step(-1)?;
    if outcome != StepResult::Done {
        return Err(io::Error::new(io::ErrorKind::TimedOut, "another process keeps the database locked").into());
    }
    drop(target);
    Ok(draft.replace()?)
}

/// Moves all that the write-ahead log holds into the database at `path`, which nobody else may be using.
pub fn fold_log(path: &Path) -> Result<(), Error> {
    Ok(connect(path)?.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
}

/// Reads every page of the database at `path`, and fails on the first thing that SQLite finds wrong.
pub fn check(path: &Path) -> Result<(), Error> {
    let found: String = connect(path)?.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
    if found == "ok" { Ok(()) } else { Err(io::Error::new(io::ErrorKind::InvalidData, found).into()) }
}

fn steps_done(connection: &Connection, path: &Path, known: usize) -> Result<usize, Error> {
    let found = format_of(connection)?;
    let done = usize::try_from(found).ok().filter(|&done| done <= known);
    done.ok_or_else(|| Error::Newer { path: path.into(), found, known: known as i64 })
}

fn use_write_ahead_log(connection: &Connection) -> rusqlite::Result<()> {
    // SQLite does not wait for this one lock, and several first commands may race for it.
    let started = Instant::now();
    while let Err(error) = connection.execute_batch("PRAGMA journal_mode = WAL") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || started.elapsed() > PATIENCE {
            return Err(error);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(())
}
