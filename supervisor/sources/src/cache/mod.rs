//! The filings cache: what managers have fetched for a portfolio, dated by its publisher.
//!
//! Nothing in it is changed or deleted. A document has one or more *tellings*, and a reader gets the one that was in
//! force at its `asOf`.

mod daily;
mod dart;
mod edgar;
mod read;
mod refresh;
mod store;

use aumos_amp::time;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::read::{Held, State};
pub use self::refresh::{Provider, Refresh, Refreshed};
pub use self::store::{Cache, Listed};
use crate::error::{Result, SourceError};
use crate::region::Region;

/// The provider of daily bars, which come from the book's own price sources.
pub const PRICES: &str = "prices";

/// A company or a fund, in the one spelling that the cache files it under.
#[derive(Clone, Debug, PartialEq)]
pub struct Filer {
    region: Region,
    symbol: String,
}

impl Filer {
    /// `market` is `kr`, `us` or a venue's MIC. Letter case and a class share's separator make no difference.
    pub fn new(market: &str, symbol: &str) -> Result<Self> {
        let region = Region::of_market(market);
        let region = region.ok_or_else(|| SourceError::UnknownMarket(market.chars().take(40).collect()))?;
        let symbol = region.symbol(symbol);
        if !(1..=20).contains(&symbol.len()) || !symbol.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'.') {
            return Err(SourceError::BadArguments("symbol must be a ticker, such as 005930 or BRK.B".into()));
        }
        Ok(Self { region, symbol })
    }

    /// The market that the venue was folded onto: `kr` or `us`.
    pub fn market(&self) -> &'static str {
        self.region.key()
    }

    /// The ticker in upper case, with a dot before a share class.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// A region's own code stands for any venue in it.
    pub fn asset(&self) -> aumos_amp::Asset {
        let market = Some(self.market().to_ascii_uppercase());
        aumos_amp::Asset { class: aumos_amp::AssetClass::Equity, symbol: self.symbol.clone(), market, currency: None }
    }
}

/// Which of a filer's documents are meant.
#[derive(Clone, Copy, Default)]
pub struct Shelf<'a> {
    /// An installed source's id, or [`PRICES`].
    pub provider: &'a str,
    /// All of the provider's, if there is none.
    pub document: Option<&'a str>,
}

/// A document, in the telling that was in force.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    /// The source that it was fetched from, or [`PRICES`].
    pub provider: String,
    /// Its kind, such as `companyfacts` or `daily`.
    pub document: String,
    /// What tells it from the filer's others of that kind: a period, a receipt number or a day.
    pub document_key: String,
    /// Counts the tellings so far, so a correction is 2.
    pub version: u32,
    /// When this telling became public.
    #[serde(with = "time::wire")]
    pub published_at: Timestamp,
    /// Its content, in a shape that is the same for every vendor of the kind.
    pub normalized: Value,
}

impl Document {
    pub(crate) fn reading(self) -> Value {
        let mut reading = json!({
            "provider": self.provider,
            "document": self.document,
            "documentKey": self.document_key,
            "version": self.version,
            "publishedAt": time::format(self.published_at),
        });
        reading["normalized"] = self.normalized;
        reading
    }
}

/// Why a refresh failed, as a later reader is told.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    /// A [`SourceError::code`].
    pub code: String,
    /// The cause and the remedy.
    pub message: String,
}

/// What a reader made of part of a vendor's answer.
#[derive(Clone, Debug, PartialEq)]
struct Telling {
    key: String,
    published_at: Timestamp,
    normalized: Value,
}

/// What one refresh brought.
#[derive(Default)]
struct Collected {
    /// The vendor's name for the filer; for prices, the source that answered. Series of two such ids are never mixed.
    vendor_id: String,
    tellings: Vec<Telling>,
    omitted: Option<String>,
}
