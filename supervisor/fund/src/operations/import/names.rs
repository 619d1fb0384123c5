//! An asset and its currency, from a file's cells.

use aumos_amp::AssetClass;
use rust_decimal::Decimal;

use super::numbers::currency_sign;
use super::refusal::{Reading, Refusal, shortened};
use super::vocabulary::words_of;
use crate::model::{Known, Listing, has_one_currency};

/// Six digits also name a share in China and India.
const CURRENCIES_OF_SIX_DIGITS: [&str; 4] = ["KRW", "CNY", "CNH", "INR"];

/// The currencies that a bare symbol or a number's suffix is taken for. A `currency` cell may name any other.
pub(super) fn is_currency(code: &str) -> bool {
    let known = "USD EUR GBP JPY KRW CHF CAD AUD NZD CNY CNH HKD SGD TWD INR SEK NOK DKK PLN CZK HUF BRL MXN ZAR ILS \
                 TRY THB IDR MYR PHP VND AED SAR";
    code.len() == 3 && known.split(' ').any(|currency| currency == code)
}

/// Reads a currency's code in any letter case, or a sign that only one currency has.
pub fn parse_currency(cell: &str) -> Known<String> {
    let code = cell.trim().trim_end_matches('.').to_ascii_uppercase();
    let is_code = code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_uppercase());
    let found = is_code.then_some(code).or_else(|| currency_sign(cell));
    found.ok_or_else(|| format!("{:?} is not a currency; write its code, such as USD", shortened(cell)))
}

/// Reads `[CLASS:][MARKET:]SYMBOL`, and claims nothing that it does not say.
pub fn parse_listing(typed: &str) -> Known<Listing> {
    Listing::parse(typed)
}

/// What amounts are counted in: a currency, or its hundredths, as London counts in pence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Unit {
    pub currency: String,
    /// What one is worth in that currency.
    pub scale: Decimal,
}

pub(super) const HUNDREDTH: Decimal = Decimal::from_parts(1, 0, 0, false, 2);

impl Unit {
    pub fn parse(cell: &str) -> Known<Self> {
        let (currency, scale) = match (cell, cell.to_ascii_uppercase().as_str()) {
            ("GBp", _) | (_, "GBX") => ("GBP".into(), HUNDREDTH),
            (_, "ZAC") => ("ZAR".into(), HUNDREDTH),
            (_, "ILA") => ("ILS".into(), HUNDREDTH),
            _ => (parse_currency(cell)?, Decimal::ONE),
        };
        Ok(Self { currency, scale })
    }
}

/// What a row says of its asset.
#[derive(Clone, Copy)]
pub(super) struct Naming<'a> {
    pub symbol: &'a str,
    pub venue: Option<&'a str>,
    pub class: Option<AssetClass>,
    pub currency: Option<&'a str>,
    /// Under Korean headings, digits alone are a Korean code that a spreadsheet has shortened.
    pub is_korean_file: bool,
}

impl Naming<'_> {
    /// The asset, in the currency that the file, the venue or the form of its symbol gives. They must agree.
    pub fn asset(&self) -> Reading<Listing> {
        let read =
            |currency: Option<&str>| Listing::read(self.symbol, self.venue, self.class, currency.map(Into::into));
        let bare = read(None)?;
        let implied = bare.currency_or_venues();
        let is_shortened = self.is_korean_file && bare.symbol.len() < 6 && is_digits(&bare.symbol);
        let is_unplaced = bare.is_unplaced();

        let Some(stated) = self.currency else {
            let is_korean = is_unplaced && (is_korean_code(&bare.symbol) || is_shortened);
            return Ok(read(if is_korean { Some("KRW") } else { implied.as_deref() })?);
        };
        // A coin's name says which currency it means.
        let has_one_currency = bare.currency.is_some() || bare.market.as_deref().is_some_and(has_one_currency);
        let expected = match implied.as_deref() {
            Some(implied) if has_one_currency && implied != stated => implied,
            None if is_unplaced && is_korean_code(&bare.symbol) && !CURRENCIES_OF_SIX_DIGITS.contains(&stated) => "KRW",
            _ => return Ok(read(Some(stated))?),
        };
        let cause =
            format!("{bare} trades in {expected}, and is given in {stated}; correct its market or its currency");
        Err(Refusal::new(cause))
    }
}

pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `005930`, the newer `0091P0`, or either after a broker's `A`.
pub(super) fn is_korean_code(symbol: &str) -> bool {
    let code = symbol.strip_prefix('A').unwrap_or(symbol).as_bytes();
    code.len() == 6 && code[..4].iter().all(u8::is_ascii_digit) && code[4..].iter().all(u8::is_ascii_alphanumeric)
}

/// `AAPL` or `BRK.B`, which no bond or option is called.
pub(super) fn is_ticker(symbol: &str) -> bool {
    let words = words_of(symbol);
    (1..=2).contains(&words.len())
        && words.iter().all(|word| word.len() <= 5 && word.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

/// `912797ZZ0`: what an American broker calls a holding that has no ticker.
pub(super) fn is_cusip(symbol: &str) -> bool {
    let bytes = symbol.as_bytes();
    bytes.len() == 9
        && bytes.iter().all(u8::is_ascii_alphanumeric)
        && [1, 2, 8].iter().all(|at| bytes[*at].is_ascii_digit())
}

/// `US0378331005`: two letters, nine letters or digits, and a digit that checks them.
pub(super) fn is_isin(symbol: &str) -> bool {
    let digits: Option<String> = symbol.chars().take(13).map(|c| Some(c.to_digit(36)?.to_string())).collect();
    let weighted = |(place, digit): (usize, u8)| u32::from(digit - b'0') << (place % 2);
    let sum = |digits: String| digits.bytes().rev().enumerate().map(weighted).map(|n| n / 10 + n % 10).sum::<u32>();
    let has_country = symbol.len() == 12 && symbol.bytes().take(2).all(|byte| byte.is_ascii_uppercase());
    has_country && digits.is_some_and(|digits| sum(digits) % 10 == 0)
}

/// `AAPL270115C00250000`, `AAPL 01/15/2027 250.00 C`, `AAPL Jan 15 '27 $250 Call` and their like.
pub(super) fn is_option(symbol: &str) -> bool {
    let upper = symbol.to_ascii_uppercase();
    let is_run_together = upper.as_bytes().windows(8).any(|part| {
        part[..6].iter().all(u8::is_ascii_digit) && matches!(part[6], b'C' | b'P') && part[7].is_ascii_digit()
    });
    let words = words_of(&upper);
    let numbers = words.iter().filter(|word| word.contains(|c: char| c.is_ascii_digit())).count();
    let names_a_right = words.iter().skip(1).any(|word| ["C", "P", "CALL", "PUT"].contains(word));
    is_run_together && !is_isin(&upper) || numbers >= 2 && names_a_right
}

/// `USD/KRW`, `USDKRW`, `USDKRW=X`, or Yahoo's `KRW=X` for what a dollar buys.
pub(super) fn pair_of(symbol: &str) -> Option<(String, String)> {
    let upper = symbol.to_ascii_uppercase();
    let (letters, is_marked) = upper.strip_suffix("=X").map_or((&*upper, false), |letters| (letters, true));
    let letters = letters.replace(['/', '-', '.', '_', ' '], "");
    let (base, quote) =
        if is_marked && letters.len() == 3 { ("USD", &*letters) } else { letters.split_at_checked(3)? };

    let is_code = |code: &str| is_currency(code) || is_marked && parse_currency(code).is_ok();
    (is_code(base) && is_code(quote)).then(|| (base.into(), quote.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_is_known_in_each_brokers_spelling() {
        let options = "AAPL270115C00250000|AAPL  270115P00250000|-AAPL270115C250|-F270115C125|AAPL 15JAN27 250 C|\
                       AAPL 01/15/2027 250.00 C|AAPL Jan 15 '27 $250 Call|AAPL 270115 P 250.00";
        options.split('|').for_each(|symbol| assert!(is_option(symbol), "{symbol}"));
        for symbol in ["AAPL", "C", "BAC P", "0091P0", "US0378331005", "912797ZZ0"] {
            assert!(!is_option(symbol), "{symbol}");
        }
    }
}
