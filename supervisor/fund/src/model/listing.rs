//! An asset as an investor's file names it, and the one rule for whether two names mean the same asset.

use std::cmp::Ordering;
use std::fmt;

use aumos_amp::invocation::Position;
use aumos_amp::{Asset, AssetClass};
use serde::{Deserialize, Serialize};

use super::error::Known;
use super::spelling::{Spelling, check_symbol, mandate_key};
use super::venue::{Likeness, home_currency, likeness, region, venue_named};

/// Like an [`Asset`], but with a class only where one was given.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
    /// Reads `[CLASS:][MARKET:]SYMBOL`, `SYMBOL:MARKET` or a vendor's spelling, and claims nothing that it does not say.
    pub(crate) fn parse(typed: &str) -> Known<Self> {
        Self::read(typed, None, None, None)
    }

    /// The same, with what a file gives beside the symbol, which outranks what the symbol says.
    pub(crate) fn read(
        typed: &str,
        venue: Option<&str>,
        class: Option<AssetClass>,
        currency: Option<String>,
    ) -> Known<Self> {
        let (named_class, named_venue, symbol) = parts(typed)?;
        let symbol = symbol.trim_start_matches('\'').trim_end_matches('*');
        check_symbol(&symbol.to_ascii_uppercase())?;
        let market = venue.or(named_venue).map(venue_named).transpose()?;

        let spelling = Spelling::of(symbol, market.as_deref());
        let mut listing =
            Self { symbol: String::new(), class: class.or(named_class), market, currency }.with(&spelling);

        // Spreadsheets take the zeros off a Korean code, or add a decimal.
        let digits = spelling.bare.strip_suffix(".0").unwrap_or(&spelling.bare);
        let korean = listing
            .market
            .as_deref()
            .map_or(listing.currency.as_deref() == Some("KRW"), |market| region(market) == "KR");
        listing.symbol = match digits.bytes().all(|byte| byte.is_ascii_digit()) {
            true if korean => format!("{digits:0>6}"),
            true => digits.into(),
            false => spelling.bare.clone(),
        };
        Ok(listing)
    }

    /// In the one spelling that all of its symbol's come to, such as `BRK.B`, `X.PRL` or `BTC`. What a vendor added to
    /// the symbol becomes its market, its currency or its class.
    pub fn canonical(&self) -> Self {
        let spelling = self.spelling();
        let class = if spelling.is_coin { None } else { self.class };
        Self { symbol: spelling.canonical(), class, ..self.clone() }.with(&spelling)
    }

    fn spelling(&self) -> Spelling {
        Spelling::of(&self.symbol, self.market.as_deref())
    }

    fn with(self, spelling: &Spelling) -> Self {
        Self {
            symbol: self.symbol,
            class: self.class.or(spelling.is_coin.then_some(AssetClass::Crypto)),
            market: self.market.or(spelling.market.map(Into::into)),
            currency: self.currency.or(spelling.currency.map(Into::into)),
        }
    }

    pub(crate) fn key(&self) -> String {
        self.spelling().key()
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
            && (coin || agree(self.region_beside(other), other.region_beside(self)))
    }

    fn venue(&self) -> Option<&str> {
        self.market.as_deref().or_else(|| self.spelling().market)
    }

    /// A share in dollars with no venue is American, unless `other` says that it trades in dollars elsewhere.
    fn region_beside(&self, other: &Self) -> Option<&str> {
        let abroad = other.currency.is_none() && other.venue().and_then(home_currency).is_some();
        self.venue().map(region).or((abroad && self.currency.as_deref() == Some("USD")).then_some("US"))
    }

    /// Whether it is a share that nothing places in any country.
    pub(crate) fn is_unplaced(&self) -> bool {
        let Self { class, market, currency, .. } = self.canonical();
        class != Some(AssetClass::Crypto) && market.is_none() && currency.is_none()
    }

    /// Its currency, or else that of its venue's country.
    pub(crate) fn home_currency(&self) -> Option<&str> {
        self.currency.as_deref().or_else(|| home_currency(self.venue()?))
    }

    /// The same where it leaves no doubt. London quotes in pence, pounds and dollars.
    pub(crate) fn currency_or_venues(&self) -> Option<String> {
        self.home_currency().filter(|_| self.currency.is_some() || self.venue() != Some("XLON")).map(Into::into)
    }

    /// The asset, taken for an equity where no class is known.
    pub fn asset(&self) -> Asset {
        Asset {
            class: self.class.unwrap_or(AssetClass::Equity),
            symbol: self.symbol.clone(),
            market: self.market.clone(),
            currency: self.currency.clone(),
        }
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
            .or_else(|| only(&|other| self.venue().is_some() && other.venue() == self.venue()))
            // A fund of format 1 may hold `SHEL` beside `SHEL.L`.
            .or_else(|| only(&|other| other.symbol == self.symbol));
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

/// The class, the venue and the symbol of a name with colons in it.
fn parts(typed: &str) -> Known<(Option<AssetClass>, Option<&str>, &str)> {
    let parts: Vec<&str> = typed.split(':').map(str::trim).collect();
    let class = parts[0].parse::<AssetClass>().ok().filter(|_| parts.len() > 1);
    match parts[usize::from(class.is_some())..] {
        [symbol] => Ok((class, None, symbol)),
        [left, right] => match likeness(left).cmp(&likeness(right)) {
            Ordering::Less => Ok((class, Some(right), left)),
            Ordering::Equal if likeness(left) == Likeness::Country => {
                Err(format!("in {typed:?} either part could be the market; write its MIC first, as in XNYS:DE"))
            }
            _ => Ok((class, Some(left), right)),
        },
        _ => Err(format!("{typed:?} has too many parts; write AAPL, XNAS:AAPL or etf:ARCX:SPY")),
    }
}

/// The same as [`Listing::parse`], for a name that must not be misread: one of its two parts must be a known venue.
pub(crate) fn parse_exclusion(written: &str) -> Known<Listing> {
    if written.contains(char::is_whitespace) {
        return Err(format!("{written:?} holds a space; list symbols one by one, and write BRK B as BRK.B"));
    }
    match parts(written)? {
        (_, Some(venue), symbol) if likeness(venue) <= likeness(symbol) => {
            Err(format!("it is not clear which part of {written:?} is the market; write the symbol alone"))
        }
        _ => Listing::parse(written),
    }
}

/// The [`mandate_key`]s that an exclusion bars, on every venue. A host's mandate, or one that was stored long ago, may
/// have a name that cannot be read. That bars each of its parts.
pub(crate) fn excluded_keys(written: &str) -> Vec<String> {
    match parse_exclusion(written) {
        Ok(asset) => vec![mandate_key(&asset.symbol)],
        Err(_) => written
            .split(':')
            .flat_map(|part| [part, part.split_whitespace().next().unwrap_or(part)])
            .map(mandate_key)
            .collect(),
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
