//! The `snapshots` and `fills` tables.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use rusqlite::{Row, params};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};

use super::prices::Imported;
use super::sql::{At, Db, Json, body};
use crate::model::{
    ActionKind, Balances, DAY, Entries, Fill, Listing, PriceBasis, Result, Snapshot, Statement, Trade, bar_day,
    utc_midnight,
};

const SNAPSHOTS: &str = "SELECT body, at, seq, account FROM snapshots WHERE portfolio = ?1";

#[derive(Serialize, Deserialize)]
struct StoredFill {
    asset: Listing,
    quantity: Decimal,
    price: Decimal,
    cash: Balances,
    /// Absent in a fund of format 1.
    basis: Option<PriceBasis>,
}

/// Who earns a dividend depends on the book before its ex-date, even where a snapshot follows before it is credited.
/// That wait is never as long as two days.
fn before_dividends(snapshot: Timestamp) -> Timestamp {
    snapshot.checked_sub(DAY * 2).unwrap_or(Timestamp::MIN)
}

fn snapshot(row: &Row) -> rusqlite::Result<Snapshot> {
    Ok(Snapshot { statement: body(row)?, at: row.get::<_, At>(1)?.0, seq: row.get(2)?, account: row.get(3)? })
}

impl Db<'_> {
    /// All that it takes to tell what a portfolio held at any instant from `from` to `to`.
    pub fn entries(&self, portfolio: &str, from: Timestamp, to: Timestamp) -> Result<Entries> {
        let last_whole = |by: Timestamp| {
            let select = "SELECT at, seq FROM snapshots WHERE portfolio = ? AND at <= ? AND account IS NULL
                          ORDER BY at DESC, seq DESC";
            self.first(select, params![portfolio, At(by)], |row| Ok((row.get::<_, At>(0)?.0, row.get::<_, i64>(1)?)))
        };
        let oldest = last_whole(from)?.map(|(at, _)| last_whole(before_dividends(at))).transpose()?.flatten();
        let (since, seq) = oldest.unwrap_or((Timestamp::MIN, 0));

        let select = "SELECT at, seq, account FROM snapshots WHERE portfolio = ? AND (at, seq) >= (?, ?) AND at <= ?
                      ORDER BY at DESC, seq DESC";
        let newest_first = self.all(select, params![portfolio, At(since), seq, At(to)], |row| {
            Ok((row.get::<_, At>(0)?.0, row.get::<_, i64>(1)?, row.get::<_, Option<String>>(2)?))
        })?;

        // Each account is read back to a snapshot from before the dividends that its last one up to `from` may wait for.
        let (mut snapshots, mut needed_from, mut complete) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
        for (at, seq, account) in newest_first {
            if complete.contains(&account) {
                continue;
            }
            let select = format!("{SNAPSHOTS} AND at = ?2 AND seq = ?3");
            snapshots.extend(self.first(&select, params![portfolio, At(at), seq], snapshot)?);
            if at <= from && at <= *needed_from.entry(account.clone()).or_insert(before_dividends(at)) {
                complete.insert(account);
            }
        }
        Ok(Entries { from, snapshots, fills: self.fills(portfolio, since, to)? })
    }

    /// The one that was imported last, whatever its date.
    pub fn last_statement(&self, portfolio: &str) -> Result<Option<Snapshot>> {
        self.first(&format!("{SNAPSHOTS} ORDER BY seq DESC"), [portfolio], snapshot)
    }

    /// The names of the accounts that the book is made of at `at`.
    pub fn accounts(&self, portfolio: &str, at: Timestamp) -> Result<Vec<String>> {
        let select = "SELECT account FROM snapshots WHERE portfolio = ? AND at <= ? ORDER BY at DESC, seq DESC";
        let newest_first: Vec<Option<String>> = self.all(select, params![portfolio, At(at)], |row| row.get(0))?;
        let names: BTreeSet<_> = newest_first.into_iter().map_while(|account| account).collect();
        Ok(names.into_iter().collect())
    }

    pub fn insert_snapshot(
        &self,
        portfolio: &str,
        at: Timestamp,
        seq: i64,
        account: Option<&str>,
        statement: &Statement,
    ) -> Result<()> {
        let row = params![portfolio, At(at), seq, account, Json(statement)];
        self.execute("INSERT INTO snapshots (portfolio, at, seq, account, body) VALUES (?, ?, ?, ?, ?)", row).map(drop)
    }

    pub fn delete_snapshot(&self, portfolio: &str, snapshot: &Snapshot) -> Result<()> {
        let row = params![portfolio, At(snapshot.at), snapshot.seq];
        self.execute("DELETE FROM snapshots WHERE portfolio = ? AND at = ? AND seq = ?", row).map(drop)
    }

    /// Those from `since` to `until`, oldest first.
    pub fn fills(&self, portfolio: &str, since: Timestamp, until: Timestamp) -> Result<Vec<Fill>> {
        let select = "SELECT body, at, seq FROM fills WHERE portfolio = ? AND at BETWEEN ? AND ? ORDER BY at, seq";
        let approvals = self.all(select, params![portfolio, At(since), At(until)], |row| {
            Ok((body::<Vec<StoredFill>>(row)?, row.get::<_, At>(1)?.0, row.get::<_, i64>(2)?))
        })?;
        let mut fills = Vec::new();
        for (stored, at, seq) in approvals {
            let complete = stored.into_iter().map(|StoredFill { asset, quantity, price, cash, basis }| {
                Some(Fill { at, seq, asset, quantity, price, cash, basis: basis? })
            });
            match complete.collect::<Option<Vec<_>>>() {
                Some(complete) => fills.extend(complete),
                None => fills.extend(self.fills_of_format_1(at, seq)?),
            }
        }
        Ok(fills)
    }

    /// Such a row does not say which close priced its fills, but the approval's journal entry does.
    fn fills_of_format_1(&self, at: Timestamp, seq: i64) -> Result<Vec<Fill>> {
        #[derive(Deserialize)]
        struct Approval {
            shown: Shown,
        }
        #[derive(Deserialize)]
        struct Shown {
            trades: Vec<Trade>,
        }
        let (Approval { shown }, _) = self.entry(seq)?;
        let traded = shown.trades.iter().filter(|trade| !trade.quantity.is_zero());
        traded.map(|trade| Ok(trade.fill(at, seq, self.basis_of_format_1(trade, at)?))).collect()
    }

    /// Format 1 did not record which splits a trade's close had been divided by. It knew only imported ones, from
    /// midnight UTC, and a trade at the very close had met none.
    pub fn basis_of_format_1(&self, trade: &Trade, approved: Timestamp) -> Result<PriceBasis> {
        let mut basis = PriceBasis { day: bar_day(trade.price_as_of), split: Decimal::ONE };
        let Ok((series, known)) = Imported(self).series(&trade.asset)? else { return Ok(basis) };
        if Imported(self).bars(series, trade.price_as_of, trade.price_as_of)?.iter().any(|bar| bar.close == trade.price)
        {
            return Ok(basis);
        }
        for action in self.imported_actions(series, &known)? {
            let begins = utc_midnight(action.ex_date);
            if action.kind == ActionKind::Split && trade.price_as_of < begins && begins <= approved {
                basis.split = basis.split.saturating_mul(action.amount);
            }
        }
        Ok(basis)
    }

    pub fn has_fills_after(&self, portfolio: &str, at: Timestamp) -> Result<bool> {
        Ok(self.number("SELECT 1 FROM fills WHERE portfolio = ? AND at > ?", params![portfolio, At(at)])? == 1)
    }

    /// One approval's.
    pub fn insert_fills(&self, portfolio: &str, at: Timestamp, seq: i64, fills: Vec<Fill>) -> Result<()> {
        let stored = fills.into_iter().map(|Fill { asset, quantity, price, cash, basis, .. }| StoredFill {
            asset,
            quantity,
            price,
            cash,
            basis: Some(basis),
        });
        let row = params![portfolio, At(at), seq, Json(Vec::from_iter(stored))];
        self.execute("INSERT INTO fills (portfolio, at, seq, body) VALUES (?, ?, ?, ?)", row).map(drop)
    }
}
