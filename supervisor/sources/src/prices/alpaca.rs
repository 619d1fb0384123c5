//! Alpaca's daily bars, of American shares and of coins in dollars, and the shares' splits and dividends.

use std::collections::{BTreeMap, HashMap};

use aumos_amp::{Asset, AssetClass};
use aumos_fund::{ActionKind, Bar, CorporateAction, Series};
use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use rust_decimal::Decimal;
use serde::Deserialize;

use super::{Amount, MOST_PAGES, endless, not_covered};
use crate::dates::{NEW_YORK, date_at, end_of_day, spelled};
use crate::error::Result;
use crate::region::Region;
use crate::relay::Relay;

/// How many symbols one request for corporate actions names.
const SYMBOLS_AT_ONCE: usize = 100;

/// Alpaca files an action under the day that it processes it: days before a split, or months after a dividend.
const PROCESSED_DAYS_BEFORE: i32 = 7;
const PROCESSED_DAYS_AFTER: i32 = 90;

#[derive(Deserialize)]
struct Page {
    /// Null or empty where there are none. Its absence is a fault, which a plain `Option` would let pass.
    #[serde(deserialize_with = "Option::deserialize")]
    bars: Option<HashMap<String, Vec<Row>>>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
struct Row {
    t: Timestamp,
    o: Amount,
    h: Amount,
    l: Amount,
    c: Amount,
    v: Amount,
}

#[derive(Deserialize)]
struct ActionsPage {
    corporate_actions: Actions,
    next_page_token: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Actions {
    forward_splits: Vec<Action>,
    reverse_splits: Vec<Action>,
    stock_dividends: Vec<Action>,
    cash_dividends: Vec<Action>,
}

#[derive(Deserialize)]
struct Action {
    symbol: String,
    ex_date: Option<Date>,
    rate: Option<Amount>,
    new_rate: Option<Amount>,
    old_rate: Option<Amount>,
}

/// The path for an asset in its canonical spelling, and Alpaca's spelling of its symbol.
pub(super) fn route(asset: &Asset) -> Option<(&'static str, String)> {
    if asset.class != AssetClass::Crypto {
        let region = Region::of_asset(asset).filter(|&region| region == Region::UnitedStates)?;
        return Some(("/v2/stocks/bars", region.symbol(&asset.symbol)));
    }
    // A mark in a coin's canonical symbol joins it to another coin, as in `ETH.BTC`.
    let in_dollars = !asset.symbol.contains('.') && asset.currency.as_ref().is_none_or(|currency| currency == "USD");
    in_dollars.then(|| ("/v1beta3/crypto/us/bars", format!("{}/USD", asset.symbol)))
}

pub(super) fn bars(relay: &Relay, asset: &Asset, from: Timestamp, to: Timestamp) -> Result<Series> {
    let (path, symbol) = route(asset).ok_or_else(|| not_covered(relay, asset))?;
    // Alpaca has nothing from before 1970, and refuses a year that is out of range.
    let (start, day) = (spelled(from.max(Timestamp::UNIX_EPOCH)), date_at(to, NEW_YORK).to_string());
    let mut query = vec![("symbols", symbol.as_str()), ("timeframe", "1Day"), ("start", &start), ("limit", "10000")];
    if asset.class != AssetClass::Crypto {
        // IEX's last trade is not the day's close, and the consolidated tape has no OTC shares.
        let feed = if asset.market.as_deref() == Some("OTCM") { "otc" } else { "sip" };
        // `asof` reads the ticker as it stood then.
        query.extend([("feed", feed), ("adjustment", "raw"), ("asof", &day)]);
    }
    let (mut bars, mut token) = (Vec::new(), String::new());
    for _ in 0..MOST_PAGES {
        let page: Page = relay.ask(path, &[&query[..], &[("page_token", &token)]].concat(), to)?.parse()?;
        let rows = page.bars.and_then(|mut by_symbol| by_symbol.remove(&symbol)).unwrap_or_default();
        bars.extend(rows.into_iter().map(|Row { t, o, h, l, c, v }| Bar {
            start: t,
            open: Some(o.0),
            high: Some(h.0),
            low: Some(l.0),
            close: c.0,
            volume: Some(v.0),
        }));
        // A page may be short, or empty, and still be followed by another.
        token = page.next_page_token.unwrap_or_default();
        if token.is_empty() {
            return Ok(Series { currency: "USD".into(), bars });
        }
    }
    Err(endless(relay))
}

/// At least those whose ex-dates are from `from` to `to`.
pub(super) fn actions(relay: &Relay, assets: &[Asset], from: Date, to: Date) -> Result<Vec<CorporateAction>> {
    let shares = assets.iter().filter(|asset| asset.class != AssetClass::Crypto);
    let shares: BTreeMap<String, &Asset> = shares.filter_map(|asset| Some((route(asset)?.1, asset))).collect();
    let (start, end) =
        (from.saturating_sub(PROCESSED_DAYS_BEFORE.days()), to.saturating_add(PROCESSED_DAYS_AFTER.days()));

    // A regular and a special dividend may share their day.
    let mut amounts: BTreeMap<(&Asset, Date, ActionKind), Decimal> = BTreeMap::new();
    for symbols in Vec::from_iter(shares.keys().map(String::as_str)).chunks(SYMBOLS_AT_ONCE) {
        for (kind, Action { symbol, ex_date, .. }, amount) in fetch_actions(relay, symbols, start, end)? {
            let Some((asset, ex_date)) = shares.get(&symbol).zip(ex_date) else { continue };
            let join = |sum: &mut Decimal| {
                *sum = if kind == ActionKind::Split { sum.saturating_mul(amount) } else { sum.saturating_add(amount) };
            };
            amounts.entry((asset, ex_date, kind)).and_modify(join).or_insert(amount);
        }
    }
    Ok(amounts
        .into_iter()
        .map(|((asset, day, kind), amount)| CorporateAction::new(asset, kind, day, amount, "USD"))
        .collect())
}

fn fetch_actions(
    relay: &Relay,
    symbols: &[&str],
    start: Date,
    end: Date,
) -> Result<Vec<(ActionKind, Action, Decimal)>> {
    let (symbols, first, last) = (symbols.join(","), start.to_string(), end.to_string());
    let types = "forward_split,reverse_split,stock_dividend,cash_dividend";
    let query = [("symbols", &*symbols), ("types", types), ("start", &first), ("end", &last), ("limit", "1000")];

    let (mut found, mut token) = (Vec::new(), String::new());
    for _ in 0..MOST_PAGES {
        let query = [&query[..], &[("page_token", &token)]].concat();
        let page: ActionsPage = relay.ask("/v1/corporate-actions", &query, end_of_day(end, NEW_YORK))?.parse()?;
        found.extend(page.corporate_actions.with_amounts());
        token = page.next_page_token.unwrap_or_default();
        if token.is_empty() {
            return Ok(found);
        }
    }
    Err(endless(relay))
}

impl Actions {
    /// Each action that is whole, with its new units for one old unit or its cash for one.
    fn with_amounts(self) -> impl Iterator<Item = (ActionKind, Action, Decimal)> {
        let splits = self.forward_splits.into_iter().chain(self.reverse_splits).filter_map(|split| {
            let ratio = split.new_rate?.0.checked_div(split.old_rate?.0)?;
            Some((ActionKind::Split, split, ratio))
        });
        // Published answers give 5% in new shares both as 1.05 and as 0.05.
        let in_shares = self.stock_dividends.into_iter().filter_map(|dividend| {
            let Amount(rate) = dividend.rate?;
            Some((ActionKind::Split, dividend, if rate > Decimal::ONE { rate } else { Decimal::ONE + rate }))
        });
        let in_cash = self.cash_dividends.into_iter().filter_map(|dividend| {
            let Amount(rate) = dividend.rate?;
            Some((ActionKind::Dividend, dividend, rate))
        });
        splits.chain(in_shares).chain(in_cash)
    }
}
