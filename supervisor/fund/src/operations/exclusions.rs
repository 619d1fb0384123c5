//! What a mandate's exclusions come to, so that a mistyped one is noticed before it fails to protect.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::market::known;
use crate::db::Fund;
use crate::model::{Listing, Result, excluded_keys, mandate_key};

/// One entry of a mandate's `excludedSymbols`, as it is understood.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Exclusion {
    /// As the mandate has it.
    pub written: String,
    /// The symbol that it excludes, on every venue and in every spelling.
    pub symbol: String,
    /// The holdings and the priced assets that it excludes. With none, it may be mistyped.
    pub matches: Vec<String>,
}

impl Fund {
    /// The exclusions of the mandate in force. It may ask a broker login about a name that is neither held nor imported.
    pub fn exclusions(&self, portfolio: &str) -> Result<Vec<Exclusion>> {
        let excluded = self.mandate(portfolio)?.constraints.excluded_symbols;
        if excluded.is_empty() {
            return Ok(Vec::new());
        }

        let (now, market) = (self.now(), self.market(portfolio));
        let (ledger, series) = self.read(|db| Ok((db.ledger(portfolio, now)?, db.all_series()?)))?;
        let mut names: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for asset in ledger.holdings.iter().map(|held| &held.asset).chain(series.iter().map(|(_, asset)| asset)) {
            names.entry(mandate_key(&asset.symbol)).or_default().insert(asset.to_string());
        }

        let mut exclusions = Vec::new();
        for written in excluded {
            let keys = excluded_keys(&written);
            let mut matches: Vec<String> = keys.iter().filter_map(|key| names.get(key)).flatten().cloned().collect();
            let asset = Listing::parse(&written).ok();
            if let Some(asset) = asset.as_ref().filter(|_| matches.is_empty()) {
                matches.extend(known(market.quote(&asset.asset(), now, None))?.ok().map(|_| asset.to_string()));
            }
            let symbol = asset.map_or_else(|| keys.join(" and "), |asset| asset.canonical().symbol);
            exclusions.push(Exclusion { written, symbol, matches });
        }
        Ok(exclusions)
    }
}
