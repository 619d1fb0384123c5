//! Symbols, venues, classes and currencies, in the words that brokers use.

use aumos_amp::AssetClass;
use rust_decimal::Decimal;

use super::table::{Names, plain};
use crate::model::{Known, Listing};

pub(super) const SYMBOL: Names = &[
    "symbol",
    "ticker",
    "tickersymbol",
    "stocksymbol",
    "code",
    "stockcode",
    "종목코드",
    "티커",
    "코드",
    "instrument",
    "asset",
    "isin",
];
pub(super) const MARKET: Names =
    &["market", "mic", "exchange", "venue", "listingexchange", "시장", "거래소", "시장구분"];
pub(super) const CLASS: Names = &["class", "assetclass", "assettype", "securitytype", "instrumenttype", "자산구분"];
pub(super) const CURRENCY: Names = &["currency", "ccy", "cur", "currencycode", "통화", "통화코드"];

/// The currencies that a bare symbol or a number's suffix is taken for. A `currency` cell may name any other.
pub(super) fn is_currency(code: &str) -> bool {
    let known = "USD EUR GBP JPY KRW CHF CAD AUD NZD CNY CNH HKD SGD TWD INR SEK NOK DKK PLN CZK HUF BRL MXN ZAR ILS TRY THB IDR \
                 MYR PHP VND AED SAR";
    known.split(' ').any(|currency| currency == code)
}

/// Reads a currency's code in any letter case, or a sign that only one currency has.
pub fn parse_currency(cell: &str) -> Known<String> {
    let code = cell.trim().trim_end_matches('.').to_ascii_uppercase();
    let sound = code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_uppercase());
    let signed = || super::numbers::currency_sign(cell);
    sound
        .then_some(code)
        .or_else(signed)
        .ok_or_else(|| format!("{cell:?} is not a currency; write its code, such as USD"))
}

/// A currency that prices are given in, and what one of its units is worth: London quotes in pence.
pub(super) fn price_unit(cell: &str) -> Known<(String, Decimal)> {
    if cell == "GBp" || cell.eq_ignore_ascii_case("GBX") {
        return Ok(("GBP".into(), Decimal::new(1, 2)));
    }
    Ok((parse_currency(cell)?, Decimal::ONE))
}

pub(super) fn class(cell: &str) -> Known<AssetClass> {
    Ok(match plain(cell).as_str() {
        "equity" | "equities" | "stock" | "stocks" | "stk" | "share" | "shares" | "commonstock" | "common" | "adr"
        | "reit" | "usequity" | "주식" => AssetClass::Equity,
        "etf" | "etfs" | "etp" | "etn" | "fund" | "mutualfund" | "etfsclosedendfunds" => AssetClass::Etf,
        "crypto" | "cryptocurrency" | "coin" | "가상자산" | "코인" => AssetClass::Crypto,
        "cash" | "currency" | "moneymarket" | "cashandmoneymarket" | "현금" | "예수금" => AssetClass::Cash,
        _ => return Err(format!("{cell:?} is not a class that the book can value; write equity, etf, crypto or cash")),
    })
}

/// Reads `[CLASS:][MARKET:]SYMBOL`, and claims nothing that it does not say.
pub fn parse_listing(typed: &str) -> Known<Listing> {
    Listing::parse(typed)
}
