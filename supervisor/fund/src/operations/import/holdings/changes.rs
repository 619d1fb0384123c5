//! How an import changed a portfolio, and taking one back.

use std::collections::BTreeMap;

use aumos_amp::time::{self, Timestamp};
use rust_decimal::Decimal;
use serde::Serialize;

use crate::db::Fund;
use crate::model::{ByAsset, FundError, Holding, OrderSet, Result, Statement};

/// One thing of which a portfolio holds more or less than it did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct HoldingChange {
    /// An asset, a currency's cash, or a bond or an option.
    pub name: String,
    /// The quantity, or for cash the amount. Zero for what was not held.
    pub before: Decimal,
    /// Zero for what is gone.
    pub after: Decimal,
}

/// An import that was taken back.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Undone {
    /// The portfolio that it had gone into.
    pub portfolio_id: String,
    /// The date that it had.
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
    /// The account that it had replaced, if not all.
    pub account: Option<String>,
    /// How the portfolio differs now.
    pub changes: Vec<HoldingChange>,
    /// The handed-over orders that it had settled or advanced, as they now stand.
    pub reopened: Vec<OrderSet>,
}

impl Fund {
    /// Takes back a portfolio's last import of holdings, and at each further call the one before. The journal keeps it.
    pub fn undo_import(&self, id: &str) -> Result<Undone> {
        self.write(|db| {
            db.portfolio(id)?;
            // The default portfolio's opening cash is dated 1970, and was never imported.
            let last = db.last_statement(id)?.filter(|last| last.at != Timestamp::UNIX_EPOCH);
            let last = last.ok_or_else(|| FundError::Refused(format!("{id} has no import to take back")))?;
            if db.fills(id, last.at, db.now)?.iter().any(|fill| fill.seq > last.seq) {
                let cause =
                    format!("orders have been filled on {id} since its last import; import what it should hold");
                return Err(FundError::Refused(cause));
            }

            let before = db.statement(id, db.now)?;
            db.withdraw_statement(id, &last)?;
            Ok(Undone {
                portfolio_id: id.into(),
                as_of: last.at,
                changes: between(&before, &db.statement(id, db.now)?),
                reopened: db.settle(id, last.at)?,
                account: last.account.filter(|name| !name.is_empty()),
            })
        })
    }
}

/// Assets, then bonds and options, then cash.
pub(super) fn between(before: &Statement, after: &Statement) -> Vec<HoldingChange> {
    // One file may name an asset's venue where the other does not.
    let mut assets: ByAsset<Holding> = ByAsset::default();
    let mut amounts: BTreeMap<(u8, String), [Decimal; 2]> = BTreeMap::new();
    for (side, statement) in [(1, after), (0, before)] {
        let mut add =
            |group: u8, name: String, amount: Decimal| amounts.entry((group, name)).or_default()[side] += amount;
        for holding in &statement.ledger.holdings {
            let index = assets.find_or_push(&holding.asset, || holding.clone());
            add(0, assets[index].asset.to_string(), holding.quantity);
        }
        statement.others.iter().for_each(|other| add(1, other.name.clone(), other.quantity.unwrap_or(other.value)));
        statement.ledger.cash.iter().for_each(|(currency, amount)| add(2, format!("{currency} cash"), *amount));
    }

    let changed = amounts.into_iter().filter(|(_, [before, after])| before != after);
    changed
        .map(|((_, name), [before, after])| HoldingChange {
            name,
            before: before.normalize(),
            after: after.normalize(),
        })
        .collect()
}
