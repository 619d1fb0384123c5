//! The SQLite file, shared by every process of one operator.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aumos_store::sqlite;
use jiff::Timestamp;
use rusqlite::{Connection, TransactionBehavior};
use serde_json::json;

use super::head::{HeadFile, Position};
use super::integrity::Tracking;
use super::sql::Db;
use super::steps::STEPS;
use crate::model::{Damage, FundError, Head, PriceSource, Result};

/// The first process to open the fund reads the whole write-ahead log, so the log is folded in once it passes this.
const LOG_BYTES: u64 = 512 * 1024;

type Clock = Box<dyn Fn() -> Timestamp + Send + Sync>;
type Sources = Box<dyn Fn(&str) -> Vec<Arc<dyn PriceSource>> + Send + Sync>;

/// An open fund. It may be shared between threads, and any number of processes may open the same file.
pub struct Fund {
    connection: Mutex<Connection>,
    pub(super) path: PathBuf,
    pub(super) head: HeadFile,
    /// Where large Evidence is kept, beside the database.
    pub(crate) evidence_folder: PathBuf,
    tracking: Tracking,
    /// Its format, once it has been found whole and brought up to date. Until then closing it writes nothing.
    format: Option<i64>,
    /// How many callers want each read checked against the journal.
    checkers: AtomicUsize,
    clock: Clock,
    pub(crate) sources: Sources,
}

/// When a transaction is sure to survive a power cut.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Durability {
    /// And so is the head that names it.
    OnReturn,
    /// The head follows when the system writes it out.
    OnReturnBeforeItsHead,
    WithTheNextSync,
}

impl Fund {
    /// Opens the fund at `path`, making it if there never was one and migrating it if it is older. Otherwise nothing
    /// is written. A fund that was lost, rolled back or cut short is refused; see [`FundError::damage`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let mut fund = Self::connect(path.as_ref())?;
        let known = STEPS.len() as i64;
        let kept = fund.head.read()?;

        let found = fund.read(|db| {
            let found = sqlite::format_of(db.sql)?;
            if !(0..=known).contains(&found) {
                return Err(FundError::NewerFormat { found, known });
            }
            if let Some(loss) = kept.map(|kept| db.loss_since(&kept)).transpose()?.flatten() {
                return Err(loss.into());
            }
            // A migration takes the tables as they are, so it would make an edit look sound.
            if found < known
                && db.has_table("checksums")?
                && let Some(damage) = db.first_alteration()?
            {
                return Err(damage.into());
            }
            Ok(found)
        })?;

        if found < known {
            fund.migrate()?;
        }
        fund.format = Some(known);
        Ok(fund)
    }

    /// Connects without looking at what the database holds.
    pub(super) fn connect(path: &Path) -> Result<Self> {
        // SQLite would make a new database, and delete the log of the old one. The files are looked at in the reverse
        // of the order in which they are made, since another process may be making them now.
        let head = HeadFile::beside(path);
        let kept = head.read()?.filter(|kept| kept.commits > 0).map(|kept| kept.head);
        if (kept.is_some() || length_of(&log_of(path)) > 0) && length_of(path) == 0 {
            return Err(Damage::FundLost { kept }.into());
        }

        let connection = sqlite::connect(path)?;
        connection.set_prepared_statement_cache_capacity(128);
        Ok(Self {
            tracking: Tracking::register(&connection)?,
            connection: Mutex::new(connection),
            path: path.into(),
            head,
            evidence_folder: path.with_file_name("evidence"),
            format: None,
            checkers: AtomicUsize::new(0),
            clock: Box::new(Timestamp::now),
            sources: Box::new(|_| Vec::new()),
        })
    }

    fn migrate(&self) -> Result<()> {
        let mut reached = None;
        sqlite::migrate(&mut self.lock(), &self.path, STEPS, |connection, from| {
            let db = self.db(connection);
            // From the commit on, a missing head means damage, so it is made before.
            if !db.has_table("journalled_portfolios")? {
                self.head.reset(&Position::start())?;
            }

            db.copy_declared_tables()?;
            db.reset_row_hashes()?;
            db.reset_checksums()?;
            if from > 0 {
                db.write_baseline(json!({"reason": "migration", "from": from, "to": STEPS.len()}))?;
                reached = Some(db.count_commit()?);
            }
            Ok(())
        })?;
        reached.inspect(|position| self.keep_head(position, Durability::OnReturn));
        Ok(())
    }

    /// Writes one consistent state of the database to `destination`, with its head beside it, while others go on.
    /// Evidence files are not copied.
    pub fn copy_to(&self, destination: &Path) -> Result<Head> {
        sqlite::copy(&self.path, destination)?;
        let copy = Self::connect(destination)?;
        let position = copy.read(|db| db.position())?;
        copy.head.reset(&position)?;
        Ok(position.head)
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
        work(&Db { checked: self.checkers.load(Ordering::Relaxed) > 0, ..self.db(&transaction) })
    }

    /// While `work` goes on, each read checks its rows against the journal, as those of a write always do.
    pub(crate) fn checked<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.checkers.fetch_add(1, Ordering::Relaxed);
        let done = work();
        self.checkers.fetch_sub(1, Ordering::Relaxed);
        done
    }

    /// One transaction, on the disk before this returns.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.write_if(|_| true, work)
    }

    /// As [`Self::write`], but all of it is taken back unless `is_kept` holds for what `work` returns.
    pub(crate) fn write_if<T>(
        &self,
        is_kept: impl FnOnce(&T) -> bool,
        work: impl FnOnce(&Db) -> Result<T>,
    ) -> Result<T> {
        self.transact(Durability::OnReturn, is_kept, work)
    }

    /// As [`Self::write`] with one sync less, for an entry that would be written anew if it were lost. After a power cut
    /// the head may be behind it, and then would not show that loss.
    pub(crate) fn write_replaceable<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.transact(Durability::OnReturnBeforeItsHead, |_| true, work)
    }

    /// One transaction that outlives this process at once, and a power cut only from the next [`Self::write`] on.
    pub(crate) fn write_unsynced<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        self.transact(Durability::WithTheNextSync, |_| true, work)
    }

    fn transact<T>(
        &self,
        durability: Durability,
        is_kept: impl FnOnce(&T) -> bool,
        work: impl FnOnce(&Db) -> Result<T>,
    ) -> Result<T> {
        let mut connection = self.lock();
        self.tracking.start_capturing(&connection)?;
        connection.execute_batch(match durability {
            Durability::OnReturn | Durability::OnReturnBeforeItsHead => "PRAGMA synchronous = FULL",
            Durability::WithTheNextSync => "PRAGMA synchronous = NORMAL",
        })?;

        // SQLite waits for a writer that asks at the start, but fails a reader that turns into one.
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let db = Db { checked: true, captured_tables: Some(RefCell::default()), ..self.db(&transaction) };
        self.refuse_if_replaced(&db)?;
        db.last_final_entry.set(db.head()?.seq);

        let changes_before = transaction.total_changes();
        let done = work(&db)?;
        if !is_kept(&done) {
            return Ok(done);
        }
        db.journal_changes()?;

        // The head may only name what no power cut can take back.
        let moves_head = durability != Durability::WithTheNextSync && transaction.total_changes() != changes_before;
        let reached = moves_head.then(|| db.count_commit()).transpose()?;
        transaction.commit()?;
        reached.inspect(|position| self.keep_head(position, durability));
        Ok(done)
    }

    /// Since this process opened the fund, it may have been migrated by a later release, or lost its latest writes.
    fn refuse_if_replaced(&self, db: &Db) -> Result<()> {
        let found = sqlite::format_of(db.sql)?;
        if let Some(known) = self.format.filter(|&known| found != known) {
            return Err(FundError::NewerFormat { found, known });
        }
        let kept = self.head.read()?.ok_or(Damage::HeadUnreadable)?;
        db.loss_since(&kept)?.map_or(Ok(()), |loss| Err(loss.into()))
    }

    fn keep_head(&self, position: &Position, durability: Durability) {
        // The change is durable by now, so it must not be reported as failed. The next write catches the head up.
        let _ = self.head.advance(position, durability == Durability::OnReturn);
    }

    pub(super) fn db<'a>(&'a self, sql: &'a Connection) -> Db<'a> {
        Db {
            sql,
            now: self.now(),
            tracking: &self.tracking,
            checked: false,
            captured_tables: None,
            last_final_entry: 0.into(),
        }
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Connection> {
        // A panic rolls its transaction back, so the connection is still sound.
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Fund {
    fn drop(&mut self) {
        if self.format.is_some() && length_of(&log_of(&self.path)) > LOG_BYTES {
            // If another process is in the way, the next one to close tries again.
            let _ = self.lock().execute_batch("PRAGMA busy_timeout = 0; PRAGMA wal_checkpoint(TRUNCATE)");
        }
    }
}

/// Where SQLite keeps the write-ahead log of the database at `path`.
pub(super) fn log_of(path: &Path) -> PathBuf {
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    log.into()
}

/// A file that is missing has no bytes.
fn length_of(path: &Path) -> u64 {
    path.metadata().map_or(0, |file| file.len())
}

pub(crate) fn whole_milliseconds(time: Timestamp) -> Timestamp {
    Timestamp::from_millisecond(time.as_millisecond()).unwrap_or(time)
}
