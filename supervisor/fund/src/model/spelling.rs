//! The many ways in which vendors spell one symbol, and the one spelling that they all come to.

use super::venue::{is_venue, region, venue_of_suffix};

const SEPARATORS: [char; 4] = ['.', '-', '/', ' '];

/// The currencies that a coin's symbol may be joined to.
const QUOTES: [&str; 3] = ["USD", "EUR", "KRW"];

/// Share classes that brokers write with no mark. Other such spellings may be another company's symbol.
const JOINED_CLASSES: [(&str, &str); 4] = [("BRKA", "BRK.A"), ("BRKB", "BRK.B"), ("BFA", "BF.A"), ("BFB", "BF.B")];

/// A symbol, parted from what a vendor added to it.
#[derive(Debug, Default)]
pub(super) struct Spelling {
    /// In capitals.
    pub bare: String,
    pub market: Option<&'static str>,
    pub currency: Option<&'static str>,
    pub is_coin: bool,
}

impl Spelling {
    /// `market` is the one that is stated beside it: in New York, `BAC.PA` is a preferred share and not a Paris one.
    pub fn of(symbol: &str, market: Option<&str>) -> Self {
        let symbol = symbol.trim().trim_end_matches(SEPARATORS).to_ascii_uppercase();
        let american = market.map(region) == Some("US");
        let mut spelling = Self::of_coin(&symbol)
            .or_else(|| Self::with_suffix(&symbol, american))
            .unwrap_or(Self { bare: symbol, ..Self::default() });

        // Korean brokers put an A before the six characters of a code.
        let is_code = |code: &&str| code.len() == 6 && code.bytes().take(4).all(|byte| byte.is_ascii_digit());
        if let Some(code) = spelling.bare.strip_prefix('A').filter(is_code) {
            spelling = Self { bare: code.into(), currency: Some("KRW"), ..spelling };
        }
        spelling
    }

    /// `BTC-USD`, `BTCUSD` or `KRW-BTC`. No American symbol has the six letters of the second.
    fn of_coin(symbol: &str) -> Option<Self> {
        QUOTES.into_iter().find_map(|quote| {
            let before = symbol.strip_suffix(quote);
            let parted = before.and_then(|before| before.strip_suffix(SEPARATORS));
            let joined = before.filter(|before| before.len() >= 3);
            let coin = parted.or(joined).or_else(|| symbol.strip_prefix(quote)?.strip_prefix('-'))?;
            Some(Self { bare: coin.into(), market: None, currency: Some(quote), is_coin: true })
        })
    }

    /// `AAPL.US`, `7203.T` or `SHEL.L`.
    fn with_suffix(symbol: &str, american: bool) -> Option<Self> {
        let (bare, suffix) = symbol.rsplit_once(SEPARATORS)?;
        if suffix == "US" {
            return Some(Self { bare: bare.into(), currency: Some("USD"), ..Self::default() });
        }
        let market = venue_of_suffix(suffix)?;
        let names_its_venue = match region(market) {
            "KR" => true,
            // After any other mark it is a class of shares, and after PR a series of preferred ones.
            _ if !symbol[bare.len()..].starts_with('.') || bare.ends_with(".PR") => false,
            "XTKS" => bare.starts_with(|c: char| c.is_ascii_digit()),
            home => !american || home == "US",
        };
        names_its_venue.then(|| Self { bare: bare.into(), market: Some(market), ..Self::default() })
    }

    /// `BRK.B` for a class of shares, and `X.PRL` for a preferred share.
    pub fn canonical(&self) -> String {
        if let Some((_, marked)) = JOINED_CLASSES.into_iter().find(|(joined, _)| *joined == self.bare) {
            return marked.into();
        }
        let dotted = self.bare.replace(SEPARATORS, ".");
        let preferred = dotted.split_once('.').and_then(|(issuer, rest)| {
            let series = ["PR.", "PR", "P"].into_iter().find_map(|mark| rest.strip_prefix(mark))?;
            (series.len() == 1).then(|| format!("{issuer}.PR{series}"))
        });
        preferred.unwrap_or(dotted)
    }

    /// The canonical spelling, without the zeros that a spreadsheet takes off a number.
    pub fn key(&self) -> String {
        if self.bare.bytes().all(|byte| byte.is_ascii_digit()) {
            self.bare.trim_start_matches('0').into()
        } else {
            self.canonical()
        }
    }
}

/// What all spellings of one symbol have in common. Tables are indexed by it, so a change to it takes a migration.
pub(crate) fn symbol_key(symbol: &str) -> String {
    Spelling::of(symbol, None).key()
}

/// A coarser key, for the mandate: it also joins spellings that only might be one asset, such as `HEI.A` and `HEIA`.
/// There, to take two assets for one costs a trade, and to take one for two breaks a limit.
pub(crate) fn mandate_key(symbol: &str) -> String {
    let key = symbol_key(symbol);
    let mut parts: Vec<&str> = key.split(['.', '_']).filter(|part| !part.is_empty()).collect();

    // `US.TSLA` or `NASDAQ.TSLA`. Many a country's code is also a symbol, which a class of shares may follow.
    if let [first, second, ..] = parts[..]
        && (first == "US" || second.starts_with(|c: char| c.is_ascii_digit()) || first.len() > 2 && second.len() > 1)
        && (is_venue(first) || ["SH", "SZ"].contains(&first))
        && !second.starts_with("PR")
    {
        parts.remove(0);
    }
    while parts.len() > 1 && parts.last().is_some_and(|last| is_vendors_suffix(last)) {
        parts.pop();
    }

    let joined = parts.concat();
    let coin = ["USDT", "USDC"].into_iter().find_map(|quote| joined.strip_suffix(quote));
    // A Korean share's ISIN holds its code.
    let code = joined.strip_prefix("KR7").filter(|rest| rest.len() == 9).and_then(|rest| rest.get(..6));
    let bare = coin.filter(|coin| !coin.is_empty()).or(code).unwrap_or(&joined);
    let number = bare.strip_prefix('A').filter(|code| code.len() == 6).unwrap_or(bare);
    if number.bytes().all(|byte| byte.is_ascii_digit()) { number.trim_start_matches('0') } else { bare }.into()
}

/// Whether what follows a mark is a venue or a quote, as in `NPN.JO` and `TSLA_US_EQ`, and not a kind of security.
fn is_vendors_suffix(part: &str) -> bool {
    let is_security = part.starts_with("PR") || ["WS", "WT", "UN", "RT"].contains(&part);
    let is_short_word = (2..=3).contains(&part.len()) && part.bytes().all(|byte| byte.is_ascii_alphabetic());
    ["F", "V", "K", "EQUITY", "USDT", "USDC"].contains(&part) || !is_security && (is_short_word || is_venue(part))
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
