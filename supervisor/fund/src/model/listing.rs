//! An asset as an investor's file names it, and the one rule for whether two names mean the same asset.

use std::fmt;

use aumos_amp::invocation::Position;
use aumos_amp::{Asset, AssetClass};
use serde::{Deserialize, Serialize};

/// Like an [`Asset`], but with a class only where one was given.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Listing {
    /// The ticker, or a Korean share's six digits.
    pub symbol: String,
    /// Absent where nobody has said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<AssetClass>,
    /// The venue's MIC.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub market: Option<String>,
    /// The currency that it trades in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub currency: Option<String>,
}

/// What a name points at in a list.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Match {
    None,
    One(usize),
    /// Their descriptions.
    Several(Vec<String>),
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
        key_characters(&self.symbol).eq(key_characters(&other.symbol))
            && agree(self.class.map(family), other.class.map(family))
            && agree(self.currency.as_ref(), other.currency.as_ref())
            && (coin || agree(self.market.as_deref().map(region), other.market.as_deref().map(region)))
    }

    /// Finds this asset among `listings`. Where several could be it, only the very same name or venue settles it.
    pub(crate) fn find<'a>(&self, listings: impl IntoIterator<Item = &'a Self>) -> Match {
        let found: Vec<_> = listings.into_iter().enumerate().filter(|(_, other)| self.could_be(other)).collect();
        let only = |suits: &dyn Fn(&Self) -> bool| {
            let mut suitable = found.iter().filter(|(_, other)| suits(other));
            suitable.next().filter(|_| suitable.next().is_none()).map(|(index, _)| Match::One(*index))
        };
        let settled = only(&|_| true)
            .or_else(|| only(&|other| other == self))
            .or_else(|| only(&|other| self.market.is_some() && other.market == self.market));
        match settled {
            Some(one) => one,
            None if found.is_empty() => Match::None,
            None => Match::Several(found.iter().map(|(_, other)| other.described()).collect()),
        }
    }

    /// Says what [`Match::Several`] found.
    pub(crate) fn ambiguous(&self, names: &[String]) -> String {
        format!("{self} could be {}; give its market or its currency", names.join(" or "))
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

/// One spelling for `brk-b` and `BRK.B`, for `BTC` and `BTC/USD`, and for `005930.KS` and what a spreadsheet makes of
/// `005930`.
pub(crate) fn symbol_key(symbol: &str) -> String {
    key_characters(symbol).collect()
}

fn key_characters(symbol: &str) -> impl Iterator<Item = char> {
    let (symbol, _) = without_suffix(symbol.trim().trim_end_matches(SEPARATORS));
    let symbol = if symbol.bytes().all(|byte| byte.is_ascii_digit()) { symbol.trim_start_matches('0') } else { symbol };
    symbol.chars().map(|c| if SEPARATORS.contains(&c) { '.' } else { c.to_ascii_uppercase() })
}

const SEPARATORS: [char; 4] = ['.', '-', '/', ' '];

/// Parts a symbol from what some vendors add to it: a coin's quote currency, or a country or venue.
pub(crate) fn without_suffix(symbol: &str) -> (&str, Option<&'static str>) {
    let known = |suffix: &str| {
        ["USD", "EUR", "KRW", "US", "KS", "KQ"].into_iter().find(|known| known.eq_ignore_ascii_case(suffix))
    };
    let parts = symbol.rsplit_once(SEPARATORS).and_then(|(bare, suffix)| Some((bare, Some(known(suffix)?))));
    parts.unwrap_or((symbol, None))
}

/// A symbol is plain ASCII, so that none can pass for another before an approver or slip by an exclusion.
pub(crate) fn check_symbol(symbol: &str) -> Result<(), String> {
    let plain = symbol.chars().all(|c| c.is_ascii_alphanumeric() || ".-/ _&^=+!".contains(c));
    if plain && symbol.len() <= 32 && symbol.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '^') {
        Ok(())
    } else {
        let shown: String = symbol.chars().take(40).collect();
        Err(format!("{shown:?} is not a symbol: one has up to 32 Latin letters, digits and marks such as . and -"))
    }
}

/// `US` or `KR` for the venues among which a symbol is unique, and any other market as it is.
pub fn region(market: &str) -> &str {
    match market {
        "XNAS" | "XNYS" | "ARCX" | "BATS" | "XASE" | "XNGS" | "XNMS" | "XNCM" | "IEXG" | "OTCM" | "US" => "US",
        "XKRX" | "XKOS" | "XKON" | "KR" => "KR",
        other => other,
    }
}
