//! The SQLite file, shared by every process of one operator.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aumos_store::sqlite;
use jiff::Timestamp;
use rusqlite::{Connection, TransactionBehavior};

use super::sql::Db;
use super::steps::STEPS;
use crate::model::{PriceSource, Result};

/// The first process to open the fund reads the whole write-ahead log, so the log is folded in once it passes this.
const LOG_BYTES: u64 = 512 * 1024;

type Clock = Box<dyn Fn() -> Timestamp + Send + Sync>;
type Sources = Box<dyn Fn(&str) -> Vec<Arc<dyn PriceSource>> + Send + Sync>;

/// An open fund. It may be shared between threads, and any number of processes may open the same file.
pub struct Fund {
    connection: Mutex<Connection>,
    log: PathBuf,
    /// Where large Evidence is kept, beside the database.
    pub(crate) evidence_folder: PathBuf,
    clock: Clock,
    pub(crate) sources: Sources,
}

impl Fund {
    /// Opens the fund at `path`, making it if it is missing and migrating it if it is older. Otherwise nothing is written.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut connection = sqlite::connect(path)?;
        connection.set_prepared_statement_cache_capacity(64);
        sqlite::migrate(&mut connection, path, STEPS, |_, _| Ok(()))?;

        let mut log = path.as_os_str().to_owned();
        log.push("-wal");
        Ok(Self {
            connection: Mutex::new(connection),
            log: log.into(),
            evidence_folder: path.with_file_name("evidence"),
            clock: Box::new(Timestamp::now),
            sources: Box::new(|_| Vec::new()),
        })
    }

    /// Takes the time from `clock`, for simulations.
    pub fn with_clock(mut self, clock: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        self.clock = Box::new(clock);
        self
    }

    /// Asks a portfolio's `sources`, in order, before the imported prices. It is called only when a price is needed.
    pub fn with_price_sources(
        mut self,
        sources: impl Fn(&str) -> Vec<Arc<dyn PriceSource>> + Send + Sync + 'static,
    ) -> Self {
        self.sources = Box::new(sources);
        self
    }

    /// The time, to the millisecond that the fund keeps.
    pub fn now(&self) -> Timestamp {
        whole_milliseconds((self.clock)())
    }

    /// A number that changes whenever another process has written. Asking costs microseconds.
    pub fn data_version(&self) -> Result<i64> {
        Ok(self.lock().query_row("PRAGMA data_version", [], |row| row.get(0))?)
    }

    /// Reads from one consistent state. No price source may be asked inside.
    pub(crate) fn read<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let mut connection = self.lock();
        let transaction = connection.transaction()?;
        work(&Db { sql: &transaction, now: self.now() })
    }

    /// One transaction, on the disk before this returns.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.transact("PRAGMA synchronous = FULL", work)
    }

    /// One transaction that outlives this process at once, and a power cut only from the next [`Self::write`] on.
    pub(crate) fn write_unsynced<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.transact("PRAGMA synchronous = NORMAL", work)
    }

    fn transact<T>(&self, durability: &str, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let mut connection = self.lock();
        connection.execute_batch(durability)?;
        // SQLite waits for a writer that asks at the start, but fails a reader that turns into one.
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let done = work(&Db { sql: &transaction, now: self.now() })?;
        transaction.commit()?;
        Ok(done)
    }

    fn lock(&self) -> MutexGuard<'_, Connection> {
        // A panic rolls its transaction back, so the connection is still sound.
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Fund {
    fn drop(&mut self) {
        if std::fs::metadata(&self.log).is_ok_and(|log| log.len() > LOG_BYTES) {
            // If another process is in the way, the next one to close tries again.
            let _ = self.lock().execute_batch("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)");
        }
    }
}

pub(crate) fn whole_milliseconds(time: Timestamp) -> Timestamp {
    Timestamp::from_millisecond(time.as_millisecond()).unwrap_or(time)
}
