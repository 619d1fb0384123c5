//! The `origins` table: for each asset, the earliest judgement on a portfolio that names it.

use std::collections::{BTreeMap, BTreeSet};

use aumos_amp::Proposal;
use aumos_amp::invocation::Origin;
use jiff::Timestamp;
use rusqlite::params;

use super::sql::{At, Db, Json, body};
use crate::model::{Listing, Result};

/// Adds a row, unless a judgement that is no later has named the asset in the same spelling.
pub(super) const INSERT_IF_EARLIEST: &str =
    "INSERT INTO origins (portfolio, symbol, asset, as_of, decision) SELECT ?1, ?2, ?3, ?4, ?5
     WHERE NOT EXISTS (SELECT 1 FROM origins WHERE portfolio = ?1 AND symbol = ?2 AND asset = ?3 AND as_of <= ?4)";

/// The judgements that first named some assets. Each symbol's rows are oldest first.
pub(crate) struct Origins(BTreeMap<String, Vec<(Listing, Origin)>>);

impl Origins {
    pub fn of(&self, asset: &Listing) -> Option<Origin> {
        let earliest = self.0.get(&asset.key())?.iter().find(|(named, _)| named.could_be(asset));
        earliest.map(|(_, origin)| origin.clone())
    }
}

impl Db<'_> {
    /// Those of `assets`, among the judgements up to `at`.
    pub fn origins<'a>(
        &self,
        portfolio: &str,
        assets: impl IntoIterator<Item = &'a Listing>,
        at: Timestamp,
    ) -> Result<Origins> {
        let select = "SELECT asset, decision, as_of FROM origins
                      WHERE portfolio = ? AND symbol IN (SELECT value FROM json_each(?)) AND as_of <= ?
                      ORDER BY as_of, rowid";
        let keys: BTreeSet<String> = assets.into_iter().map(Listing::key).collect();
        let rows = self.all(select, params![portfolio, Json(keys), At(at)], |row| {
            Ok((body::<Listing>(row)?, Origin { decision_id: row.get(1)?, as_of: row.get::<_, At>(2)?.0 }))
        })?;

        let mut by_key = BTreeMap::<String, Vec<_>>::new();
        for (asset, origin) in rows {
            by_key.entry(asset.key()).or_default().push((asset, origin));
        }
        Ok(Origins(by_key))
    }

    /// Records `origin` for each asset that `proposal` is the earliest to name.
    pub fn record_origins(&self, portfolio: &str, proposal: &Proposal, origin: &Origin) -> Result<()> {
        for asset in proposal.named_assets().map(Listing::from) {
            let row = params![portfolio, asset.key(), Json(&asset), At(origin.as_of), origin.decision_id];
            self.execute(INSERT_IF_EARLIEST, row)?;
        }
        Ok(())
    }
}
