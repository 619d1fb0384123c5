//! The `snapshots` and `fills` tables.

use jiff::Timestamp;
use rusqlite::params;

use super::sql::{At, Db, Json, body};
use crate::model::{Fill, Ledger, Result};

/// All that a portfolio held at one instant.
pub(crate) struct Snapshot {
    pub at: Timestamp,
    /// Its journal entry, which orders it among the fills of the same millisecond.
    pub seq: i64,
    pub ledger: Ledger,
}

impl Db<'_> {
    /// The newest up to `at`.
    pub fn snapshot(&self, portfolio: &str, at: Timestamp) -> Result<Option<Snapshot>> {
        let select = "SELECT body, at, seq FROM snapshots WHERE portfolio = ? AND at <= ? ORDER BY at DESC, seq DESC";
        self.first(select, params![portfolio, At(at)], |row| {
            Ok(Snapshot { ledger: body(row)?, at: row.get::<_, At>(1)?.0, seq: row.get(2)? })
        })
    }

    pub fn insert_snapshot(&self, portfolio: &str, at: Timestamp, seq: i64, ledger: &Ledger) -> Result<()> {
        let row = params![portfolio, At(at), seq, Json(ledger)];
        self.execute("INSERT INTO snapshots (portfolio, at, seq, body) VALUES (?, ?, ?, ?)", row).map(drop)
    }

    /// Oldest first.
    pub fn fills_since(
        &self,
        portfolio: &str,
        snapshot: &Snapshot,
        until: Timestamp,
    ) -> Result<Vec<(Timestamp, Fill)>> {
        let select =
            "SELECT body, at FROM fills WHERE portfolio = ? AND (at, seq) > (?, ?) AND at <= ? ORDER BY at, seq";
        let approvals = self.all(select, params![portfolio, At(snapshot.at), snapshot.seq, At(until)], |row| {
            Ok((row.get::<_, At>(1)?.0, body::<Vec<Fill>>(row)?))
        })?;
        Ok(approvals.into_iter().flat_map(|(at, fills)| fills.into_iter().map(move |fill| (at, fill))).collect())
    }

    pub fn has_fills_after(&self, portfolio: &str, at: Timestamp) -> Result<bool> {
        Ok(self.number("SELECT 1 FROM fills WHERE portfolio = ? AND at > ?", params![portfolio, At(at)])? == 1)
    }

    /// One approval's, dated now.
    pub fn insert_fills(&self, portfolio: &str, seq: i64, fills: &[Fill]) -> Result<()> {
        let row = params![portfolio, At(self.now), seq, Json(fills)];
        self.execute("INSERT INTO fills (portfolio, at, seq, body) VALUES (?, ?, ?, ?)", row).map(drop)
    }
}
