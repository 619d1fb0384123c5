//! Venues: the names and ticker suffixes that stand for each, its currency, and when its day begins.

use jiff::tz::TimeZone;

use super::error::Known;

/// A MIC, its country, the suffixes that vendors add to its symbols, and its other names. A country's main venue is first.
struct Venue(&'static str, &'static str, &'static str, &'static str);

const VENUES: &[Venue] = &[
    Venue("US", "US", "", "USA"),
    Venue("XNAS", "US", "O OQ", "NASDAQ NASDAQGS NASDAQGM NASDAQCM NMS NGS 나스닥"),
    Venue("XNYS", "US", "N", "NYSE NYQ 뉴욕"),
    Venue("ARCX", "US", "", "ARCA NYSEARCA"),
    Venue("XASE", "US", "", "AMEX NYSEAMERICAN 아멕스"),
    Venue("OTCM", "US", "", "OTC OTCMKTS PINK"),
    Venue("KR", "KR", "", ""),
    Venue("XKRX", "KR", "KS", "KRX KOSPI 코스피 유가증권"),
    Venue("XKOS", "KR", "KQ", "KOSDAQ 코스닥"),
    Venue("XTKS", "JP", "T JP", "TYO TSEJ 東証 東証プライム 東証スタンダード 東証グロース"),
    Venue("XJPX", "JP", "", ""),
    Venue("XHKG", "HK", "HK", "HKEX SEHK HKG"),
    Venue("XSHG", "CN", "SS", "SSE"),
    Venue("XSHE", "CN", "SZ", "SZSE"),
    Venue("XTAI", "TW", "TW", "TWSE"),
    Venue("XSES", "SG", "SI", "SGX"),
    Venue("XNSE", "IN", "NS", "NSE"),
    Venue("XBOM", "IN", "BO", "BSE"),
    Venue("XASX", "AU", "AX", "ASX"),
    Venue("XTSE", "CA", "TO", "TSX"),
    Venue("BVMF", "BR", "SA", "BOVESPA"),
    Venue("XLON", "GB", "L UK", "LSE LSEETF LON"),
    Venue("XETR", "DE", "DE", "XETRA ETR IBIS IBIS2"),
    Venue("XPAR", "FR", "PA", "EPA"),
    Venue("XAMS", "NL", "AS", "AMS AEB"),
    Venue("XBRU", "BE", "BR", "EBR"),
    Venue("XMIL", "IT", "MI", "BIT"),
    Venue("XMAD", "ES", "MC", "BME"),
    Venue("XHEL", "FI", "HE", ""),
    Venue("XSWX", "CH", "SW", "SIX SWX"),
    Venue("XSTO", "SE", "ST", ""),
    Venue("XOSL", "NO", "OL", ""),
    Venue("XCSE", "DK", "CO", ""),
];

/// The countries that share a currency, that currency, and their time zone as a POSIX rule, which needs no database.
struct Countries(&'static str, &'static str, &'static str);

const NEW_YORK: &str = "EST5EDT,M3.2.0,M11.1.0";
const CENTRAL_EUROPE: &str = "CET-1CEST,M3.5.0,M10.5.0/3";

const COUNTRIES: &[Countries] = &[
    Countries("US", "USD", NEW_YORK),
    Countries("CA", "CAD", NEW_YORK),
    Countries("BR", "BRL", "BRT3"),
    Countries("KR", "KRW", "KST-9"),
    Countries("JP", "JPY", "JST-9"),
    Countries("HK", "HKD", "HKT-8"),
    Countries("CN", "CNY", "CST-8"),
    Countries("TW", "TWD", "CST-8"),
    Countries("SG", "SGD", "SGT-8"),
    Countries("IN", "INR", "IST-5:30"),
    Countries("AU", "AUD", "AEST-10AEDT,M10.1.0,M4.1.0/3"),
    Countries("GB", "GBP", "GMT0BST,M3.5.0/1,M10.5.0"),
    Countries("DE FR NL BE IT ES FI", "EUR", CENTRAL_EUROPE),
    Countries("CH", "CHF", CENTRAL_EUROPE),
    Countries("SE", "SEK", CENTRAL_EUROPE),
    Countries("NO", "NOK", CENTRAL_EUROPE),
    Countries("DK", "DKK", CENTRAL_EUROPE),
];

fn lists(words: &str, word: &str) -> bool {
    words.split_whitespace().any(|listed| listed == word)
}

/// `US` or `KR` for the venues among which a symbol is unique, and any other market as it is.
pub fn region(market: &str) -> &str {
    match market {
        "XNAS" | "XNYS" | "ARCX" | "BATS" | "XASE" | "XNGS" | "XNMS" | "XNCM" | "IEXG" | "OTCM" | "US" => "US",
        "XKRX" | "XKOS" | "XKON" | "KR" => "KR",
        other => other,
    }
}

fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).collect::<String>().to_uppercase()
}

fn find(name: &str) -> Option<&'static Venue> {
    let named = VENUES.iter().find(|Venue(mic, _, _, names)| *mic == name || lists(names, name));
    named.or_else(|| VENUES.iter().find(|Venue(_, country, ..)| *country == name))
}

/// The MIC of a venue or of a country's main one. A name that is not known is kept, if it could be a MIC.
pub(super) fn venue_named(typed: &str) -> Known<String> {
    let name = letters(typed);
    let mic = find(&name).map_or(name.as_str(), |Venue(mic, ..)| mic);
    let sound = mic.len() <= 12 && mic.is_ascii() && mic.starts_with(|c: char| c.is_ascii_alphabetic());
    sound.then(|| mic.into()).ok_or_else(|| format!("{typed:?} is not a market; write its MIC, such as XNAS"))
}

/// How surely a word beside a colon is the venue, and not the symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    None,
    /// Many a country's code is also a share's symbol.
    Country,
    /// Four letters that start with X.
    FormOfMic,
    Name,
}

pub(super) fn likeness(word: &str) -> Likeness {
    let name = letters(word);
    match find(&name).is_some() || region(&name) != name {
        true if name.len() == 2 => Likeness::Country,
        true => Likeness::Name,
        false if name.len() == 4 && name.starts_with('X') => Likeness::FormOfMic,
        false => Likeness::None,
    }
}

/// Whether a word is a venue's name, its MIC or its country.
pub(super) fn is_venue(word: &str) -> bool {
    likeness(word) != Likeness::None
}

/// The MIC that a suffix such as `L` stands for.
pub(super) fn venue_of_suffix(suffix: &str) -> Option<&'static str> {
    VENUES.iter().find(|Venue(_, _, suffixes, _)| lists(suffixes, suffix)).map(|Venue(mic, ..)| *mic)
}

fn countries_of(market: &str) -> Option<&'static Countries> {
    let Venue(_, country, ..) = VENUES.iter().find(|Venue(mic, ..)| *mic == region(market))?;
    COUNTRIES.iter().find(|Countries(codes, ..)| lists(codes, country))
}

/// Whether all that a venue lists trades in its country's currency. Many list some funds in a second one.
pub(crate) fn has_one_currency(market: &str) -> bool {
    matches!(region(market), "US" | "KR" | "XTKS" | "XJPX" | "XTAI" | "XNSE" | "XBOM" | "XASX" | "BVMF")
}

/// Whether the shares that trade in a currency have numbers for symbols.
pub(crate) fn has_numbered_shares(currency: &str) -> bool {
    ["KRW", "JPY", "HKD", "CNY", "TWD"].contains(&currency)
}

/// The currency of a venue's country.
pub(crate) fn home_currency(market: &str) -> Option<&'static str> {
    countries_of(market).map(|Countries(_, currency, _)| *currency)
}

/// The time zone of a venue, or else of the venues that trade in `currency`, or else UTC.
pub(super) fn time_zone(market: Option<&str>, currency: &str) -> TimeZone {
    let found = market.and_then(countries_of).or_else(|| COUNTRIES.iter().find(|Countries(_, of, _)| *of == currency));
    found.and_then(|Countries(_, _, rule)| TimeZone::posix(rule).ok()).unwrap_or(TimeZone::UTC)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_venue_has_a_currency_and_a_time_zone() {
        for Venue(mic, ..) in VENUES {
            assert!(home_currency(mic).is_some() && time_zone(Some(mic), "") != TimeZone::UTC, "{mic}");
        }
    }
}
