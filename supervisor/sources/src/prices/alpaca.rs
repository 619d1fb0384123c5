//! Alpaca's daily bars: American shares from the consolidated tape, and coins in dollars.

use std::collections::HashMap;

use aumos_amp::{Asset, AssetClass};
use aumos_fund::{Bar, Series};
use jiff::Timestamp;
use serde::Deserialize;

use super::{Amount, MOST_PAGES, endless, not_covered};
use crate::dates::{NEW_YORK, date_at, spelled};
use crate::error::Result;
use crate::region::Region;
use crate::relay::Relay;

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

/// The path for an asset, and Alpaca's spelling of its symbol.
pub(super) fn route(asset: &Asset) -> Option<(&'static str, String)> {
    if asset.class != AssetClass::Crypto {
        let region = Region::of_asset(asset).filter(|&region| region == Region::UnitedStates)?;
        return Some(("/v2/stocks/bars", region.symbol(&asset.symbol)));
    }
    let symbol = asset.symbol.to_ascii_uppercase();
    let (coin, against) = symbol.split_once(['/', '-']).unwrap_or((&symbol, "USD"));
    let in_dollars = against == "USD" && asset.currency.as_ref().is_none_or(|currency| currency == "USD");
    in_dollars.then(|| ("/v1beta3/crypto/us/bars", format!("{coin}/USD")))
}

pub(super) fn bars(relay: &Relay, asset: &Asset, from: Timestamp, to: Timestamp) -> Result<Series> {
    let (path, symbol) = route(asset).ok_or_else(|| not_covered(relay, asset))?;
    // Alpaca has nothing from before 1970, and refuses a year that is out of range.
    let (start, day) = (spelled(from.max(Timestamp::UNIX_EPOCH)), date_at(to, NEW_YORK).to_string());
    let mut query = vec![("symbols", symbol.as_str()), ("timeframe", "1Day"), ("start", &start), ("limit", "10000")];
    if asset.class != AssetClass::Crypto {
        // IEX's last trade is not the day's close. `asof` reads the ticker as it stood then.
        query.extend([("feed", "sip"), ("adjustment", "raw"), ("asof", &day)]);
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
