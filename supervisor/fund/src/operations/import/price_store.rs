//! Imported prices go into the fund, where all portfolios share them.

use std::collections::BTreeSet;

use aumos_amp::time::{self, Timestamp};
use rusqlite::params;
use serde::Serialize;
use serde_json::json;

use super::price_file::{History, PriceFile, PriceOptions, pair_of};
use super::words::parse_listing;
use crate::db::{At, Db, Fund, Imported, Json, body};
use crate::model::{ActionKind, DAY, FundError, Listing, Match, Portfolio, Result, sha256};

/// How much an import of prices stored.
#[derive(Debug, Default, Serialize)]
pub struct ImportedPrices {
    /// The assets that it had anything for.
    pub assets: usize,
    /// Daily bars, over all assets.
    pub bars: usize,
    /// Daily exchange rates, over all pairs.
    pub rates: usize,
    /// Splits, over all assets.
    pub splits: usize,
    /// Dividends, over all assets.
    pub dividends: usize,
    /// What was left out or assumed.
    pub notes: Vec<String>,
}

/// What is held for one asset, or for one currency pair.
#[derive(Debug, Serialize)]
pub struct PriceCoverage {
    /// As `prices remove` takes it.
    pub name: String,
    /// What its prices are in.
    pub currency: String,
    /// How many have a close or a rate.
    pub days: i64,
    /// The earliest of them.
    #[serde(with = "time::wire_option")]
    pub first: Option<Timestamp>,
    /// The latest of them.
    #[serde(with = "time::wire_option")]
    pub last: Option<Timestamp>,
}

impl Fund {
    /// Reads a CSV or JSON file of prices. A row for a day that is held already takes its place.
    pub fn import_prices(&self, bytes: &[u8], options: &PriceOptions) -> Result<ImportedPrices> {
        let PriceFile { assets, rates, notes } =
            PriceFile::read(bytes, options, self.now()).map_err(FundError::Unreadable)?;
        self.write(|db| {
            let mut done = ImportedPrices { rates: rates.len(), notes, ..ImportedPrices::default() };
            let (mut series, mut assumed, mut held) = (BTreeSet::new(), BTreeSet::new(), None);
            // The fullest names go first, so that a bare symbol meets all that it could be.
            let mut named: Vec<_> = assets.iter().collect();
            named.sort_by_key(|(asset, _)| (asset.market.is_none(), asset.currency.is_none()));
            for (asset, history) in named {
                let id = db.series_for(asset, || {
                    let held = match &mut held {
                        Some(held) => held,
                        unread => unread.insert(db.all_holdings()?),
                    };
                    likely_currency(asset, held).inspect(|currency| assumed.extend([currency.clone()]))
                })?;
                series.insert(id);
                db.store_history(id, history)?;
                done.bars += history.bars.len();
                done.splits += history.splits.len();
                done.dividends += history.dividends.len();
            }
            for ((base, quote, day), rate) in &rates {
                db.execute(
                    "REPLACE INTO rates (base, quote, start, rate) VALUES (?, ?, ?, ?)",
                    params![base, quote, At(*day), Json(rate)],
                )?;
            }
            done.assets = series.len();
            let guess = |currency| {
                format!("prices that name no currency were taken to be in {currency}; --currency says otherwise")
            };
            done.notes.extend(assumed.iter().map(guess));
            let days = assets
                .values()
                .filter_map(|history| history.bars.keys().next_back())
                .chain(rates.keys().map(|key| &key.2));
            if let Some(day) = days.max().filter(|day| **day + DAY > db.now) {
                done.notes.push(format!(
                    "the prices of {} count from {}, the day after",
                    day.strftime("%F"),
                    time::format(*day + DAY)
                ));
            }
            let days = assets.values().flat_map(|history| history.bars.keys().chain(history.splits.keys()));
            done.notes.extend(db.prices_imported(&series, days.min().copied().unwrap_or(db.now))?);
            db.prices_changed("prices-imported", json!({"sha256": sha256(bytes), "imported": done}))?;
            Ok(done)
        })
    }

    /// What is held for each asset, and then for each currency pair.
    pub fn price_coverage(&self) -> Result<Vec<PriceCoverage>> {
        let read = |row: &rusqlite::Row, name, currency| {
            let day = |column| Ok::<_, rusqlite::Error>(row.get::<_, Option<At>>(column)?.map(|at| at.0));
            Ok(PriceCoverage { name, currency, days: row.get(1)?, first: day(2)?, last: day(3)? })
        };
        self.read(|db| {
            let assets =
                "SELECT series.body, count(start), min(start), max(start) FROM series LEFT JOIN bars ON series = id
                          GROUP BY id ORDER BY symbol";
            let mut all = db.all(assets, [], |row| {
                let asset: Listing = body(row)?;
                read(row, asset.to_string(), asset.currency.unwrap_or_default())
            })?;
            let pairs =
                "SELECT base || '/' || quote, count(*), min(start), max(start), quote FROM rates GROUP BY base, quote";
            all.extend(db.all(pairs, [], |row| read(row, row.get(0)?, row.get(4)?))?);
            Ok(all)
        })
    }

    /// Forgets all that was imported for the assets, or the currency pair, that `name` could be.
    pub fn remove_prices(&self, name: &str) -> Result<()> {
        self.write(|db| {
            let mut removed = 0;
            if let Some((base, quote)) = pair_of(name) {
                removed = db.execute("DELETE FROM rates WHERE base = ? AND quote = ?", [base, quote])?;
            } else {
                let asset = parse_listing(name).map_err(FundError::Refused)?;
                for (id, _) in Imported(db).all_series(&asset)?.iter().filter(|(_, known)| known.could_be(&asset)) {
                    db.execute("DELETE FROM bars WHERE series = ?", [id])?;
                    db.execute("DELETE FROM actions WHERE series = ?", [id])?;
                    removed += db.execute("DELETE FROM series WHERE id = ?", [id])?;
                }
            }
            if removed == 0 {
                return Err(FundError::Refused(format!(
                    "no prices of {name} were imported; `prices list` shows which were"
                )));
            }
            db.actions_changed(Timestamp::UNIX_EPOCH)?;
            db.prices_changed("prices-removed", json!({"name": name}))
        })
    }
}

/// Each portfolio's base currency, and what it holds.
type Held = Vec<(String, Vec<Listing>)>;

/// The currency that the asset is held in, or else that of the portfolios. A manager's word is never taken for it: a
/// wrong one would multiply an order by the exchange rate.
fn likely_currency(asset: &Listing, held: &Held) -> Result<String> {
    let holdings = held.iter().flat_map(|(base, assets)| assets.iter().map(move |holding| (base, holding)));
    let of_holdings = holdings.filter(|(_, holding)| holding.could_be(asset));
    let mut likely: BTreeSet<&str> =
        of_holdings.map(|(base, holding)| holding.currency.as_deref().unwrap_or(base)).collect();
    if likely.is_empty() {
        likely = held.iter().map(|(base, _)| base.as_str()).collect();
    }
    match Vec::from_iter(likely)[..] {
        [] => Ok("USD".into()),
        [only] => Ok(only.into()),
        _ => Err(FundError::Unreadable(format!(
            "nothing says which currency {asset} is priced in; add a currency column, or give --currency"
        ))),
    }
}

impl Db<'_> {
    fn all_holdings(&self) -> Result<Held> {
        let holdings = |portfolio: Portfolio| {
            let ledger = self.ledger(&portfolio.id, self.now)?;
            Ok((portfolio.base_currency, ledger.holdings.into_iter().map(|holding| holding.asset).collect()))
        };
        self.all("SELECT body FROM portfolios", [], body)?.into_iter().map(holdings).collect()
    }

    /// The series that `asset` belongs to, made if there is none. Every series has a currency.
    fn series_for(&self, asset: &Listing, assume_currency: impl FnOnce() -> Result<String>) -> Result<i64> {
        let asset = Listing { currency: asset.currency_or_venues(), ..asset.clone() };
        let known = Imported(self).all_series(&asset)?;
        match asset.find(known.iter().map(|(_, known)| known)) {
            Match::Several(names) => Err(FundError::Unreadable(asset.ambiguous(&names))),
            Match::One(index) => {
                let (id, known) = &known[index];
                self.execute("UPDATE series SET body = ? WHERE id = ?", params![Json(known.completed_by(&asset)), id])?;
                Ok(*id)
            }
            Match::None => {
                let asset =
                    Listing { currency: Some(asset.currency.clone().map_or_else(assume_currency, Ok)?), ..asset };
                self.number(
                    "INSERT INTO series (symbol, body) VALUES (?, ?) RETURNING id",
                    params![asset.key(), Json(&asset)],
                )
            }
        }
    }

    fn store_history(&self, series: i64, history: &History) -> Result<()> {
        for (day, bar) in &history.bars {
            self.execute(
                "REPLACE INTO bars (series, start, body) VALUES (?, ?, ?)",
                params![series, At(*day), Json(bar)],
            )?;
        }
        let splits = history.splits.iter().map(|(day, ratio)| (*day, ActionKind::Split, *ratio));
        let dividends = history.dividends.iter().map(|(day, paid)| (*day, ActionKind::Dividend, *paid));
        for (day, kind, amount) in splits.chain(dividends) {
            self.store_action(series, day, kind, Some(amount))?;
        }
        Ok(())
    }

    fn prices_changed(&self, kind: &str, body: serde_json::Value) -> Result<()> {
        self.revise_all()?;
        self.append(kind, body).map(drop)
    }
}
