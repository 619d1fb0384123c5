//! Listing and removing imported prices.

use aumos_amp::time::{self, Timestamp};
use serde::Serialize;
use serde_json::json;

use crate::db::{At, Fund, Imported, body};
use crate::model::{FundError, Listing, Result};
use crate::operations::import::names::{pair_of, parse_listing};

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

/// The `+` takes the id's integer affinity away. `bars.series` has none, so with it SQLite would not use the key, and
/// would read every bar for each series.
const ASSETS: &str = "SELECT series.body, count(start), min(start), max(start)
                      FROM series LEFT JOIN bars ON bars.series = +series.id GROUP BY series.id ORDER BY symbol";
const PAIRS: &str =
    "SELECT base || '/' || quote, count(*), min(start), max(start), quote FROM rates GROUP BY base, quote";

impl Fund {
    /// What is held for each asset, and then for each currency pair.
    pub fn price_coverage(&self) -> Result<Vec<PriceCoverage>> {
        let read = |row: &rusqlite::Row, name, currency| {
            let day = |column| Ok::<_, rusqlite::Error>(row.get::<_, Option<At>>(column)?.map(|at| at.0));
            Ok(PriceCoverage { name, currency, days: row.get(1)?, first: day(2)?, last: day(3)? })
        };
        self.read(|db| {
            let mut all = db.all(ASSETS, [], |row| {
                let asset: Listing = body(row)?;
                read(row, asset.to_string(), asset.currency.unwrap_or_default())
            })?;
            all.extend(db.all(PAIRS, [], |row| read(row, row.get(0)?, row.get(4)?))?);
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
            db.append("prices-removed", json!({"name": name})).map(drop)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn listing_looks_up_each_series_by_its_key() {
        let folder = tempfile::tempdir().unwrap();
        let fund = Fund::open(folder.path().join("fund.db")).unwrap();
        let plan = fund.read(|db| db.all(&format!("EXPLAIN QUERY PLAN {ASSETS}"), [], |row| row.get::<_, String>(3)));
        let plan = plan.unwrap().join("\n");
        assert!(plan.contains("SEARCH bars USING PRIMARY KEY (series=?)"), "{plan}");
    }
}
