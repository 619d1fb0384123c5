//! `filings.db`, which is made by the first refresh.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use aumos_amp::time;
use aumos_fund::Run;
use aumos_store::sqlite::{self, Step};
use jiff::{SignedDuration, Timestamp};
use rusqlite::types::Type;
use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Collected, Document, Failure, Filer, PRICES, Shelf, Telling};
use crate::error::{Result, SourceError};

/// One step for each format, oldest first.
const STEPS: &[Step<sqlite::Error>] = &[Step::Sql(include_str!("schema.sql"))];

/// A run whose `asOf` is no older than this is judging the present.
const PRESENT: SignedDuration = SignedDuration::from_hours(24);

/// A vendor's own list of its filers, by ticker.
pub(super) type Directory = Arc<HashMap<String, Telling>>;

/// One portfolio's part of the filings cache.
pub struct Cache {
    path: PathBuf,
    portfolio: String,
    connection: Mutex<Option<Connection>>,
    /// By source. Such a list is megabytes long, so a run fetches it once.
    pub(super) directories: Mutex<HashMap<String, Directory>>,
}

pub(super) struct Attempt {
    pub provider: String,
    pub document: String,
    /// The parameters that it was made with.
    pub variant: String,
    pub vendor_id: String,
    pub as_of: Timestamp,
    pub failure: Option<Failure>,
}

/// Who made an attempt, and when by the clock.
pub(super) struct Capture<'a> {
    pub run: &'a str,
    pub instance: &'a str,
    pub at: Timestamp,
}

impl Attempt {
    /// Starts the variant of an answer that a manager asked for itself, and that holds only part of a document.
    pub const PARTIAL: &str = "part of ";

    pub fn is_partial(&self) -> bool {
        self.variant.starts_with(Self::PARTIAL)
    }
}

impl<'a> Capture<'a> {
    pub fn now(run: &'a Run) -> Self {
        Self { run: &run.id, instance: &run.instance_id, at: time::now() }
    }
}

/// A telling that is held, without its content.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    provider: String,
    document: String,
    market: String,
    symbol: String,
    document_key: String,
    #[serde(with = "time::wire")]
    published_at: Timestamp,
    #[serde(with = "time::wire")]
    captured_at: Timestamp,
    /// The run that fetched it, if that was one of the asking instance's.
    observed_by: Option<String>,
}

impl Cache {
    pub(crate) fn new(folder: &Path, portfolio: &str) -> Self {
        let path = folder.join("filings.db");
        Self { path, portfolio: portfolio.into(), connection: Mutex::default(), directories: Mutex::default() }
    }

    /// Oldest `asOf` first, and in the order made within one.
    pub(super) fn attempts(&self, filer: &Filer, shelf: Option<Shelf>) -> Result<Vec<Attempt>> {
        let select = "SELECT provider, document, variant, vendor_id, as_of, failure FROM attempts
                      WHERE portfolio = ?1 AND market = ?2 AND symbol = ?3
                        AND coalesce(provider = ?4, 1) AND coalesce(document = ?5, 1) ORDER BY as_of, rowid";
        let (provider, document) = (shelf.map(|shelf| shelf.provider), shelf.and_then(|shelf| shelf.document));
        self.select(select, params![self.portfolio, filer.market(), filer.symbol, provider, document], |row| {
            Ok(Attempt {
                provider: row.get(0)?,
                document: row.get(1)?,
                variant: row.get(2)?,
                vendor_id: row.get(3)?,
                as_of: instant(row, 4)?,
                failure: row.get::<_, Option<String>>(5)?.map(|_| json(row, 5)).transpose()?,
            })
        })
    }

    /// Each document that was published by `as_of`, in the telling then in force, ordered by provider and key.
    pub(crate) fn documents(&self, filer: &Filer, shelf: Option<Shelf>, as_of: Timestamp) -> Result<Vec<Document>> {
        // The last success by `as_of` says which of the vendor's filers is meant, or else the first one after it.
        let mut meant = HashMap::new();
        for attempt in self.attempts(filer, shelf)?.into_iter().filter(|attempt| attempt.failure.is_none()) {
            let shelf = (attempt.provider, attempt.document);
            if attempt.as_of <= as_of || !meant.contains_key(&shelf) {
                meant.insert(shelf, attempt.vendor_id);
            }
        }
        let mut shelves: Vec<_> = meant.into_iter().collect();
        shelves.sort();
        let select = "SELECT key, published_at, normalized FROM tellings
                      WHERE portfolio = ? AND market = ? AND symbol = ? AND provider = ? AND document = ?
                        AND vendor_id = ? AND published_at <= ? ORDER BY key, stated_at, published_at, rowid";
        let mut documents: Vec<Document> = Vec::new();
        for ((provider, document), vendor_id) in shelves {
            let as_of = as_of.as_millisecond();
            let filter = params![self.portfolio, filer.market(), filer.symbol, provider, document, vendor_id, as_of];
            let tellings = self.select(select, filter, |row| Ok((row.get(0)?, instant(row, 1)?, json(row, 2)?)))?;
            let mut shelf: Vec<Document> = Vec::with_capacity(tellings.len());
            for (document_key, published_at, normalized) in tellings {
                let version = shelf.pop_if(|last| last.document_key == document_key).map_or(1, |last| last.version + 1);
                let (provider, document) = (provider.clone(), document.clone());
                shelf.push(Document { provider, document, document_key, version, published_at, normalized });
            }
            documents.extend(shelf);
        }
        Ok(documents)
    }

    /// The newest tellings that were both published and captured by `as_of`. Prices are listed only when asked for.
    pub fn listing(
        &self,
        filer: Option<&Filer>,
        provider: Option<&str>,
        instance: &str,
        as_of: Timestamp,
        limit: u32,
    ) -> Result<Vec<Listed>> {
        let select =
            "SELECT provider, document, market, symbol, key, published_at, captured_at, iif(instance = ?7, run, NULL)
                      FROM tellings WHERE portfolio = ?1 AND coalesce(market = ?2 AND symbol = ?3, 1)
                        AND coalesce(provider = ?4, provider != ?5) AND published_at <= ?6 AND captured_at <= ?6
                      ORDER BY published_at DESC, rowid DESC LIMIT ?8";
        let (market, symbol, as_of) = (filer.map(Filer::market), filer.map(Filer::symbol), as_of.as_millisecond());
        self.select(select, params![self.portfolio, market, symbol, provider, PRICES, as_of, instance, limit], |row| {
            Ok(Listed {
                provider: row.get(0)?,
                document: row.get(1)?,
                market: row.get(2)?,
                symbol: row.get(3)?,
                document_key: row.get(4)?,
                published_at: instant(row, 5)?,
                captured_at: instant(row, 6)?,
                observed_by: row.get(7)?,
            })
        })
    }

    /// How many documents of `shelf` are held that were first published after `as_of`.
    pub(super) fn count_later(&self, filer: &Filer, shelf: Shelf, as_of: Timestamp) -> Result<u32> {
        let select = "SELECT count(*) FROM (
                        SELECT 1 FROM tellings WHERE portfolio = ?1 AND market = ?2 AND symbol = ?3 AND provider = ?4
                          AND coalesce(document = ?5, 1) GROUP BY document, key HAVING min(published_at) > ?6)";
        let filter = params![
            self.portfolio,
            filer.market(),
            filer.symbol,
            shelf.provider,
            shelf.document,
            as_of.as_millisecond()
        ];
        Ok(self.select(select, filter, |row| row.get(0))?.pop().unwrap_or(0))
    }

    /// Whether [`Self::listing`] leaves out anything for having been published or captured after `as_of`.
    pub fn listing_hides_any(&self, filer: Option<&Filer>, provider: Option<&str>, as_of: Timestamp) -> Result<bool> {
        let select = "SELECT 1 FROM tellings WHERE portfolio = ?1 AND coalesce(market = ?2 AND symbol = ?3, 1)
                        AND coalesce(provider = ?4, provider != ?5) AND max(published_at, captured_at) > ?6 LIMIT 1";
        let (market, symbol, as_of) = (filer.map(Filer::market), filer.map(Filer::symbol), as_of.as_millisecond());
        let filter = params![self.portfolio, market, symbol, provider, PRICES, as_of];
        Ok(!self.select(select, filter, |_| Ok(()))?.is_empty())
    }

    /// Records an attempt and what it brought, whole or not at all. Returns how many tellings were new.
    pub(super) fn keep(&self, filer: &Filer, attempt: &Attempt, by: &Capture, collected: &Collected) -> Result<usize> {
        let Attempt { provider, document, variant, vendor_id, as_of, failure } = attempt;
        let (portfolio, market, symbol) = (&self.portfolio, filer.market(), &filer.symbol);
        let (now, as_of_millis) = (by.at.as_millisecond(), as_of.as_millisecond());
        self.connected(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let failure = failure.as_ref().map(|failure| serde_json::json!(failure).to_string());
            transaction.execute(
                "INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                params![portfolio, market, symbol, provider, document, variant, vendor_id, as_of_millis, failure],
            )?;
            let mut latest = transaction.prepare_cached(
                "SELECT normalized, published_at FROM tellings WHERE portfolio = ? AND market = ? AND symbol = ?
                   AND provider = ? AND document = ? AND vendor_id = ? AND key = ? AND stated_at = ?
                 ORDER BY published_at DESC, rowid DESC",
            )?;
            let mut insert = transaction.prepare_cached("INSERT INTO tellings VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)")?;
            let mut added = 0;
            for Telling { key, published_at, normalized } in &collected.tellings {
                let (stated, text) = (published_at.as_millisecond(), normalized.to_string());
                let identity = params![portfolio, market, symbol, provider, document, vendor_id, key, stated];
                let held = latest.query_row(identity, |row| Ok((row.get::<_, String>(0)?, row.get::<_, i64>(1)?)));
                let published = match held.optional()? {
                    None => stated,
                    Some((held, _)) if held == text => continue,
                    // A silent change counts from when it was seen. A replay sees it today, and not at its `asOf`.
                    Some((_, since)) => since.max(if by.at - PRESENT <= *as_of { as_of_millis } else { now }),
                };
                added += insert.execute(&*[identity, params![published, now, by.run, by.instance, text]].concat())?;
            }
            drop((latest, insert));
            transaction.commit()?;
            Ok(added)
        })
    }

    fn select<T>(
        &self,
        sql: &str,
        filter: impl rusqlite::Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        if !self.path.exists() {
            return Ok(Vec::new());
        }
        self.connected(|connection| connection.prepare_cached(sql)?.query_map(filter, read)?.collect())
    }

    fn connected<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        // A panic rolls its transaction back, so the connection is still sound.
        let mut slot = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let connection = match &mut *slot {
            Some(connection) => connection,
            unopened => unopened.insert(self.connect()?),
        };
        Ok(work(connection)?)
    }

    fn connect(&self) -> Result<Connection> {
        sqlite::open(&self.path, STEPS).map_err(|error| match error {
            sqlite::Error::Newer { path, found, known } => SourceError::Newer { path, found, known },
            sqlite::Error::Sqlite(error) => error.into(),
            sqlite::Error::Io(error) => SourceError::io(&self.path)(error),
        })
    }
}

fn instant(row: &Row, column: usize) -> rusqlite::Result<Timestamp> {
    let millis = row.get(column)?;
    Timestamp::from_millisecond(millis).map_err(|_| rusqlite::Error::IntegralValueOutOfRange(column, millis))
}

fn json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?)
        .map_err(|fault| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, fault.into()))
}
