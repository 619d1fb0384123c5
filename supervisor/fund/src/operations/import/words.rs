//! Symbols, venues, classes and currencies, in the words that brokers use.

use aumos_amp::AssetClass;
use rust_decimal::Decimal;

use super::table::{Names, plain};
use crate::model::{Known, Listing, check_symbol, region, without_suffix};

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

fn market(cell: &str) -> Known<String> {
    let name = plain(cell).to_uppercase();
    let mic = match name.as_str() {
        "NASDAQ" | "NASDAQGS" | "NASDAQGM" | "NASDAQCM" | "NMS" | "나스닥" => "XNAS",
        "NYSE" | "NYQ" | "뉴욕" => "XNYS",
        "ARCA" | "NYSEARCA" => "ARCX",
        "AMEX" | "NYSEAMERICAN" | "아멕스" => "XASE",
        "KRX" | "KOSPI" | "코스피" | "유가증권" => "XKRX",
        "KOSDAQ" | "코스닥" => "XKOS",
        "LSE" => "XLON",
        "XETRA" => "XETR",
        "HKEX" | "SEHK" => "XHKG",
        "TSX" => "XTSE",
        other => other,
    };
    let sound = mic.len() <= 12 && mic.is_ascii() && mic.starts_with(|c: char| c.is_ascii_alphabetic());
    sound.then(|| mic.into()).ok_or_else(|| format!("{cell:?} is not a market; write its MIC, such as XNAS"))
}

/// Reads `[CLASS:][MARKET:]SYMBOL`, and claims nothing that it does not say.
pub fn parse_listing(typed: &str) -> Known<Listing> {
    listing(typed, None, None, None)
}

/// An asset from its cells. The currency has been read already.
pub(super) fn listing(
    symbol: &str,
    venue: Option<&str>,
    kind: Option<AssetClass>,
    currency: Option<String>,
) -> Known<Listing> {
    let mut prefixes: Vec<&str> = symbol.split(':').collect();
    let symbol =
        prefixes.pop().unwrap_or_default().trim().trim_start_matches('\'').trim_end_matches('*').to_ascii_uppercase();
    check_symbol(&symbol)?;
    let prefixed_class = prefixes.first().and_then(|first| first.parse::<AssetClass>().ok());
    let venue = match prefixes[usize::from(prefixed_class.is_some())..] {
        [] => venue,
        [prefix] => venue.or(Some(prefix)),
        _ => return Err(format!("{symbol} has too many parts before it; write AAPL, XNAS:AAPL or etf:ARCX:SPY")),
    };
    let market = venue.map(market).transpose()?;
    let (bare, suffix) = without_suffix(&symbol);
    let (kind, market, currency) = match suffix {
        None => (kind, market, currency),
        Some("KS") => (kind, market.or(Some("XKRX".into())), currency),
        Some("KQ") => (kind, market.or(Some("XKOS".into())), currency),
        Some("US") => (kind, market, currency.or(Some("USD".into()))),
        Some(quoted_in) => (kind.or(Some(AssetClass::Crypto)), market, currency.or(Some(quoted_in.into()))),
    };
    let symbol = bare.to_owned();
    let korean = market.as_deref().map_or(currency.as_deref() == Some("KRW"), |market| region(market) == "KR");
    // Korean brokers put an A before the six digits, and spreadsheets take the zeros off them or add a decimal.
    let digits =
        symbol.strip_prefix('A').filter(|code| code.len() == 6).or(symbol.strip_suffix(".0")).unwrap_or(&symbol);
    let symbol = match digits.bytes().all(|byte| byte.is_ascii_digit()) {
        true if korean => format!("{digits:0>6}"),
        true => digits.into(),
        false => symbol.clone(),
    };
    Ok(Listing { symbol, class: kind.or(prefixed_class), market, currency })
}
