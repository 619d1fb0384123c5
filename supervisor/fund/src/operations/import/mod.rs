//! Reads holdings and prices as brokers and spreadsheets save them. An import is all or nothing, and what could be read
//! in two ways is refused with the line, the value and the option that settles it.
//!
//! A file's bytes become [`text`], and its text [`record`]s. A [`header`] says which column holds what, by the words of
//! `vocabulary.toml`. [`holdings`] and [`prices`] do the rest. Nothing here knows one broker from another.

mod dates;
mod figures;
mod file;
mod header;
mod holdings;
mod json;
mod names;
mod numbers;
mod prices;
mod record;
mod refusal;
mod suggest;
mod symbol_column;
mod text;
mod vocabulary;
mod workbook;

pub use self::dates::DateOrder;
pub use self::file::{ImportFile, ReadOptions};
pub use self::header::ColumnMapping;
pub use self::holdings::{HoldingChange, HoldingsImport, HoldingsOptions, HoldingsRequest, ImportedHoldings, Undone};
pub use self::names::{parse_currency, parse_listing};
pub use self::numbers::DecimalMark;
pub use self::prices::{
    ImportProgress, ImportedPrices, ImportedSeries, PriceCoverage, PriceImport, PriceOptions, PriceRequest,
};
pub use self::refusal::{Flag, ImportError, Refusal};
pub use self::symbol_column::SymbolColumn;
pub use self::text::{Text, TextEncoding, read_text};

use self::refusal::Importing;
use crate::db::{Db, Fund};

/// The largest file of holdings, and the largest workbook, that is read. A text file of prices may have any size.
pub const LARGEST_IMPORT: usize = 64 << 20;

impl Fund {
    /// One transaction, which leaves nothing behind if the file is refused or this is a dry run.
    fn write_import<T>(&self, is_dry_run: bool, work: impl FnOnce(&Db) -> Importing<T>) -> Importing<T> {
        let is_kept = |outcome: &Importing<T>| outcome.is_ok() && !is_dry_run;
        self.write_if(is_kept, |db| match work(db) {
            Err(ImportError::Fund(error)) => Err(error),
            outcome => Ok(outcome),
        })?
    }
}

/// What an import left out or assumed. A file can give rise to any number of these, so the first thousand are kept.
#[derive(Debug, Default)]
struct Notes(Vec<String>);

impl Notes {
    fn add(&mut self, note: impl Into<String>) {
        let note = note.into();
        if self.0.len() < 1000 && !self.0.contains(&note) {
            self.0.push(note);
        }
    }

    fn left_out(&mut self, record: &record::Record, what: &str) {
        self.add(format!("{} was left out as {what}", record.place));
    }

    /// Takes over one file's notes, under its name if it is one of several.
    fn add_of_file(&mut self, name: &str, is_one_of_several: bool, notes: Self) {
        for note in notes.0 {
            self.add(if is_one_of_several { format!("{name}: {note}") } else { note });
        }
    }
}
