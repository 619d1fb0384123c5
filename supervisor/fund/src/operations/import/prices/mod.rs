//! Daily bars, exchange rates, splits and dividends, from files into the fund, where all portfolios share them.
//!
//! A file's [`layout`] says which columns are whose. The [`reader`] puts its [`rows`] into a [`stage`] on disk, so that no
//! file is too large and the fund is not locked meanwhile. Then, an asset at a time, its [`history`] is turned back
//! into what was traded, and goes to the [`store`].

mod doubts;
mod history;
mod layout;
mod listing;
mod reader;
mod rows;
mod stage;
mod store;

use std::io::Cursor;

use aumos_amp::time::{self, Timestamp};
use jiff::civil::Date;
use rust_decimal::Decimal;
use serde::Serialize;

pub use self::listing::PriceCoverage;
use super::file::{ImportFile, ReadOptions};
use super::header::check_mappings;
use super::refusal::ImportError;
use super::{DateOrder, DecimalMark, Notes};
use crate::db::Fund;
use crate::model::Result;

/// What a file leaves unsaid.
#[derive(Clone, Debug, Default)]
pub struct PriceOptions {
    /// An asset, or a pair such as `USD/KRW`, for a file with no such column.
    pub symbol: Option<String>,
    /// That of the prices, for a file that does not say. `GBp` is pence.
    pub currency: Option<String>,
    /// For a file whose numbers do not show it.
    pub decimal: Option<DecimalMark>,
    /// For a file whose dates do not show it.
    pub dates: Option<DateOrder>,
}

/// All that can be said beside the files of an import of prices.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PriceRequest {
    /// The symbol, the currency, and how numbers and dates are written.
    pub options: PriceOptions,
    /// The headings and the encoding.
    pub reading: ReadOptions,
    /// The day of a file that has no dates.
    pub on: Option<Date>,
    /// For a file of rates: the currency of which one unit buys each rate.
    pub base: Option<String>,
    /// Works out the result, and records nothing.
    pub is_dry_run: bool,
}

/// How far an import of prices has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ImportProgress {
    /// Through one file.
    Reading {
        /// Bytes so far. For a workbook it stays at 0.
        done: u64,
        /// The file's size.
        total: u64,
    },
    /// Through what was read.
    Storing {
        /// Days so far, over all assets.
        done: u64,
        /// How many there are.
        total: u64,
    },
}

/// How much an import of prices stored.
#[derive(Debug, Default, Serialize)]
pub struct ImportedPrices {
    /// The assets that it had anything for.
    pub assets: usize,
    /// Daily bars, over all assets.
    pub bars: usize,
    /// Daily exchange rates, over all pairs.
    pub rates: usize,
    /// Splits, over all assets.
    pub splits: usize,
    /// Dividends, over all assets.
    pub dividends: usize,
    /// What was left out or assumed.
    pub notes: Vec<String>,
}

/// What an import of prices stored, in all and for each asset.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PriceImport {
    /// The counts.
    #[serde(flatten)]
    pub imported: ImportedPrices,
    /// Each asset or pair that a file had closes or rates for.
    pub series: Vec<ImportedSeries>,
    /// Whether nothing was recorded.
    pub dry_run: bool,
}

/// What one file had for one asset or currency pair.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ImportedSeries {
    /// As `prices list` shows it.
    pub name: String,
    /// What its prices were taken to be in.
    pub currency: String,
    /// The days that were not held before.
    pub added: usize,
    /// The days that were held with other figures.
    pub changed: usize,
    /// Its first day.
    #[serde(with = "time::wire")]
    pub first: Timestamp,
    /// Its last day.
    #[serde(with = "time::wire")]
    pub last: Timestamp,
    /// The close or the rate of its last day.
    pub last_close: Decimal,
}

impl Fund {
    /// Reads one file of prices. A row for a day that is held already takes its place.
    pub fn import_prices(&self, bytes: &[u8], options: &PriceOptions) -> Result<ImportedPrices> {
        let request = PriceRequest { options: options.clone(), ..PriceRequest::default() };
        Ok(self.import_prices_from(vec![ImportFile::new("", Cursor::new(bytes))], &request, &|_| ())?.imported)
    }

    /// Reads `files` in order, all or none of them, in memory that does not grow with their rows.
    pub fn import_prices_from(
        &self,
        files: Vec<ImportFile>,
        request: &PriceRequest,
        progress: &dyn Fn(ImportProgress),
    ) -> std::result::Result<PriceImport, ImportError> {
        let mut stage = stage::Stage::new()?;
        let (mut notes, mut headers, mut digests) = (Notes::default(), Vec::new(), Vec::new());
        let is_one_of_several = files.len() > 1;
        for file in files {
            let name = file.name.clone();
            stage.begin_file(&name);
            let read = reader::read(file, request, self.now(), &mut stage, progress);
            let read = read.map_err(|error| error.amend(|refusal| refusal.of_file(&name)))?;
            notes.add_of_file(&name, is_one_of_several, read.notes);
            headers.extend(read.header);
            digests.push(read.sha256);
        }
        check_mappings(&request.reading.map, &headers)?;

        let done = self.write_import(request.is_dry_run, |db| store::store(db, &stage, &digests, notes, progress))?;
        Ok(PriceImport { dry_run: request.is_dry_run, ..done })
    }
}
