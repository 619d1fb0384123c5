//! The filings cache: what managers have fetched for a portfolio, dated by its publisher.
//!
//! Nothing in it is changed or deleted. A document has one or more *tellings*, and a reader gets the one that was in
//! force at its `asOf`.

mod daily;
mod dart;
mod edgar;
mod read;
mod refresh;
mod relayed;
mod store;

use aumos_amp::{Asset, AssetClass, time};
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
/// The market that coins are filed under, whatever venue priced them.
pub const COINS: &str = "crypto";
/// That, and the venue that published crypto managers name.
const COIN_MARKETS: [&str; 2] = [COINS, "CBSE"];

/// A company, a fund or a coin, in the one spelling that the cache files it under.
#[derive(Clone, Debug, PartialEq)]
pub struct Filer {
    /// `None` for a coin.
    region: Option<Region>,
    symbol: String,
}

impl Filer {
    /// `market` is `kr`, `us`, `crypto` or a venue's MIC. Letter case and the separator of a share class or a pair
    /// make no difference, and a coin alone means its pair with the dollar.
    pub fn new(market: &str, symbol: &str) -> Result<Self> {
        let is_for_coins = COIN_MARKETS.iter().any(|known| known.eq_ignore_ascii_case(market.trim()));
        let (region, symbol) = match Region::of_market(market) {
            _ if is_for_coins => (None, pair(symbol)),
            Some(region) => (Some(region), region.symbol(symbol)),
            None => return Err(SourceError::UnknownMarket(market.chars().take(40).collect())),
        };

        let is_name = |name: &str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'.');
        if symbol.len() > 20 || !symbol.split('-').all(is_name) {
            return Err(SourceError::BadArguments("symbol must be a ticker, such as 005930, BRK.B or BTC-USD".into()));
        }
        Ok(Self { region, symbol })
    }

    /// The market that the venue was folded onto: `kr`, `us` or `crypto`.
    pub fn market(&self) -> &'static str {
        self.region.map_or(COINS, Region::key)
    }

    /// The ticker in upper case, with a dot before a share class, or a pair such as `BTC-USD`.
    pub fn symbol(&self) -> &str {
        &self.symbol
    }

    /// A region's own code stands for any venue in it.
    pub fn asset(&self) -> Asset {
        let symbol = self.symbol.clone();
        match self.region {
            Some(region) => {
                let market = Some(region.key().to_ascii_uppercase());
                Asset { class: AssetClass::Equity, symbol, market, currency: None }
            }
            None => {
                let (coin, against) = symbol.split_once('-').unwrap_or((&symbol, "USD"));
                Asset { class: AssetClass::Crypto, symbol: coin.into(), market: None, currency: Some(against.into()) }
            }
        }
    }
}

/// `BTC-USD` for `btc`, `BTC/USD` and `BTCUSD`.
fn pair(symbol: &str) -> String {
    let symbol = symbol.trim().to_ascii_uppercase().replace('/', "-");
    match symbol.strip_suffix("USD") {
        _ if symbol.contains('-') => symbol,
        // TUSD and PYUSD are coins.
        Some(coin) if coin.len() >= 3 => format!("{coin}-USD"),
        _ => format!("{symbol}-USD"),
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

impl Collected {
    fn of(vendor_id: impl Into<String>, tellings: Vec<Telling>) -> Self {
        Self { vendor_id: vendor_id.into(), tellings, omitted: None }
    }
}
