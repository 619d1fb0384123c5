//! Holdings, from files to a dated statement in the book.
//!
//! A download is split into [`tables`], with the cash that [`balances`] finds around them. Of those, [`trades`] keeps
//! the ones that say what is held. Each [`row`] becomes an [`entry`], as [`cash`] or a [`security`].
//! [`repeats`] drops the entries that would count something twice, and [`snapshot`] adds up the rest and records them.

mod balances;
mod cash;
mod changes;
mod columns;
mod document;
mod entry;
mod repeats;
mod row;
mod security;
mod snapshot;
mod tables;
mod totals;
mod trades;

use aumos_amp::time::{self, Timestamp};
use serde::Serialize;
use serde_json::Value;

pub use self::changes::{HoldingChange, Undone};
use self::entry::Entry;
use super::file::{Form, ImportFile, ReadOptions, Source};
use super::header::{Header, check_mappings};
use super::refusal::{Importing, Refusal};
use super::{DateOrder, DecimalMark, Notes};
use crate::model::{Ledger, OrderSet, OtherHolding, Portfolio};

const MOST_ROWS: usize = 5000;

/// What is given beside a file, and outranks it.
#[derive(Clone, Debug, Default)]
pub struct HoldingsOptions {
    /// When the portfolio held this. Now, if neither this nor the file says.
    pub as_of: Option<Timestamp>,
    /// What a new portfolio is valued in.
    pub base_currency: Option<String>,
    /// Whether a new portfolio is one that approved orders fill.
    pub paper: bool,
    /// Amounts such as `1200.50 USD`, which take the place of the file's cash.
    pub cash: Vec<String>,
    /// For a file whose numbers do not show it.
    pub decimal: Option<DecimalMark>,
}

/// All that can be said beside the files of an import of holdings.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HoldingsRequest {
    /// The date, the cash, and what a new portfolio is like.
    pub options: HoldingsOptions,
    /// The headings and the encoding.
    pub reading: ReadOptions,
    /// The one account that is replaced, or else all are. `default` is what was imported under no account.
    pub account: Option<String>,
    /// The currency of whatever the files give none for.
    pub currency: Option<String>,
    /// For report dates that do not show it.
    pub dates: Option<DateOrder>,
    /// Works out the result, and records nothing.
    pub is_dry_run: bool,
}

/// What an import of holdings recorded.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ImportedHoldings {
    /// The portfolio that it went into.
    #[serde(flatten)]
    pub portfolio: Portfolio,
    /// The snapshot's date.
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
    /// What the files hold.
    #[serde(flatten)]
    pub ledger: Ledger,
    /// The handed-over orders that this import closed.
    pub settled: Vec<OrderSet>,
    /// What was left out or assumed.
    pub notes: Vec<String>,
}

/// What an import of holdings recorded, and how the portfolio changed by it.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct HoldingsImport {
    /// The shares, funds, coins and cash.
    #[serde(flatten)]
    pub imported: ImportedHoldings,
    /// The bonds and options, at their stated values.
    pub other_holdings: Vec<OtherHolding>,
    /// The account that was replaced, if not all were.
    pub account: Option<String>,
    /// How the whole portfolio differs from what it was at that date.
    pub changes: Vec<HoldingChange>,
    /// Whether nothing was recorded.
    pub dry_run: bool,
}

/// What an import's files say.
#[derive(Default)]
struct Contents {
    entries: Vec<Entry>,
    /// Only JSON gives these four.
    as_of: Option<Timestamp>,
    base_currency: Option<String>,
    paper: Option<bool>,
    mandate: Option<Value>,
    /// The currency that a download seems to be valued in.
    valued_in: Option<String>,
    headers: Vec<Header>,
    notes: Notes,
}

/// What the reader of one file is told.
#[derive(Clone, Copy)]
struct Context<'a> {
    request: &'a HoldingsRequest,
    /// The portfolio's currency, where that is settled before the files are read.
    base: Option<&'a str>,
    /// Which of the import's files it is.
    file: usize,
    form: Form,
}

impl Contents {
    fn read(files: Vec<ImportFile>, request: &HoldingsRequest, base: Option<&str>) -> Importing<Self> {
        let (mut contents, mut notes) = (Self::default(), Notes::default());
        let is_one_of_several = files.len() > 1;
        let mut digests = Vec::new();
        for (index, file) in files.into_iter().enumerate() {
            let name = file.name.clone();
            let read = || -> Importing<()> {
                let mut source = Source::open(file, &request.reading)?;
                source.check_size()?;
                let digest = source.sha256()?;
                if digests.contains(&digest) {
                    return Err(Refusal::new("it is the same as another of the files, and would count twice").into());
                }
                digests.push(digest);
                let context = Context { request, base, file: index, form: source.form };
                contents.read_file(&mut source, context)
            };
            read().map_err(|error| error.amend(|refusal| refusal.of_file(&name)))?;
            notes.add_of_file(&name, is_one_of_several, std::mem::take(&mut contents.notes));
        }

        contents.notes = notes;
        check_mappings(&request.reading.map, &contents.headers)?;
        repeats::drop_other_dates(&mut contents.entries, request, &mut contents.notes)?;
        repeats::drop_lots(&mut contents.entries, &mut contents.notes);
        Ok(contents)
    }

    fn read_file(&mut self, source: &mut Source, context: Context) -> Importing<()> {
        if source.form == Form::Json {
            return Ok(self.read_document(source, context)?);
        }
        let download = tables::split(source, &context.request.reading.map, &mut self.notes)?;
        self.valued_in = self.valued_in.take().or(download.base_currency);

        let entries_before = self.entries.len();
        for table in trades::choose(download.tables, &mut self.notes)? {
            self.read_table(table, context)?;
        }
        if self.entries.len() == entries_before {
            return Err(Refusal::new("it has a header and no holdings").into());
        }
        Ok(())
    }
}
