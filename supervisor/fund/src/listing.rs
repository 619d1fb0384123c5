//! An asset as an investor's file names it, and the one rule for whether two names mean the same asset.

use std::fmt;

use aumos_amp::invocation::Position;
use aumos_amp::{Asset, AssetClass};
use serde::{Deserialize, Serialize};

/// Like an [`Asset`], but with a class only where one was given.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Listing {
    pub symbol: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<AssetClass>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub market: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub currency: Option<String>,
}

/// What a name points at in a list.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Match {
    None,
    One(usize),
    Several(Vec<usize>),
}

impl Listing {
    /// The asset, taken for an equity where no class is known.
    pub fn asset(&self) -> Asset {
        Asset {
            class: self.class.unwrap_or(AssetClass::Equity),
            symbol: self.symbol.clone(),
            market: self.market.clone(),
            currency: self.currency.clone(),
        }
    }

    pub(crate) fn key(&self) -> String {
        symbol_key(&self.symbol)
    }

    /// Whether the symbols agree and nothing else that both state disagrees. Files and models mix up shares with funds,
    /// and one country's venues, so those count as agreeing.
    pub(crate) fn could_be(&self, other: &Self) -> bool {
        fn agree<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
            a.is_none() || b.is_none() || a == b
        }
        let family = |class| if class == AssetClass::Etf { AssetClass::Equity } else { class };
        let coin = [self.class, other.class].contains(&Some(AssetClass::Crypto));
        self.key() == other.key()
            && agree(self.class.map(family), other.class.map(family))
            && agree(self.currency.as_ref(), other.currency.as_ref())
            && (coin || agree(self.market.as_deref().map(region), other.market.as_deref().map(region)))
    }

    /// Finds this asset among `listings`. Where several could be it, only the very same venue settles it.
    pub(crate) fn find<'a>(&self, listings: impl IntoIterator<Item = &'a Self>) -> Match {
        let found: Vec<_> = listings.into_iter().enumerate().filter(|(_, other)| self.could_be(other)).collect();
        let exact: Vec<_> = found
            .iter()
            .filter(|(_, other)| *other == self || self.market.is_some() && other.market == self.market)
            .collect();
        match (&found[..], &exact[..]) {
            ([], _) => Match::None,
            ([(index, _)], _) | (_, [(index, _)]) => Match::One(*index),
            _ => Match::Several(found.iter().map(|(index, _)| *index).collect()),
        }
    }

    /// With all that tells it from another of the same symbol.
    pub(crate) fn described(&self) -> String {
        let details: Vec<&str> =
            self.class.map(AssetClass::as_str).into_iter().chain(self.currency.as_deref()).collect();
        if details.is_empty() { self.to_string() } else { format!("{self} ({})", details.join(", ")) }
    }

    /// Its currency, or else that of its venue, where the venue trades in only one.
    pub(crate) fn currency_or_venues(&self) -> Option<String> {
        let of_venue = match self.market.as_deref().map(region) {
            Some("US") => Some("USD"),
            Some("KR") => Some("KRW"),
            Some("XTKS" | "XJPX") => Some("JPY"),
            Some("XETR" | "XPAR" | "XAMS" | "XMIL" | "XMAD") => Some("EUR"),
            _ => None,
        };
        self.currency.clone().or(of_venue.map(Into::into))
    }

    /// This listing, with what it lacks taken from `other`.
    pub(crate) fn completed_by(&self, other: &Self) -> Self {
        Self {
            symbol: self.symbol.clone(),
            class: self.class.or(other.class),
            market: self.market.clone().or_else(|| other.market.clone()),
            currency: self.currency.clone().or_else(|| other.currency.clone()),
        }
    }
}

impl From<&Asset> for Listing {
    fn from(asset: &Asset) -> Self {
        Self {
            symbol: asset.symbol.clone(),
            class: Some(asset.class),
            market: asset.market.clone(),
            currency: asset.currency.clone(),
        }
    }
}

impl From<&Position> for Listing {
    fn from(position: &Position) -> Self {
        Self { class: (!position.class_assumed).then_some(position.asset.class), ..Self::from(&position.asset) }
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.asset().fmt(f)
    }
}

/// One spelling for `brk-b` and `BRK.B`, and for `005930` and what a spreadsheet makes of it.
pub(crate) fn symbol_key(symbol: &str) -> String {
    let key = symbol.trim().to_uppercase().replace(['-', '/', ' '], ".");
    if key.bytes().all(|byte| byte.is_ascii_digit()) { key.trim_start_matches('0').into() } else { key }
}

/// Venues among which a symbol is unique.
fn region(market: &str) -> &str {
    match market {
        "XNAS" | "XNYS" | "ARCX" | "BATS" | "XASE" | "XNGS" | "XNMS" | "XNCM" | "IEXG" | "OTCM" | "US" => "US",
        "XKRX" | "XKOS" | "XKON" | "KR" => "KR",
        other => other,
    }
}
