//! The `standing_approvals` and `removed_portfolios` tables, and a portfolio's first and last activity.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rusqlite::params;

use super::sql::{At, Db};
use crate::model::Result;

/// When a portfolio was removed.
#[derive(Clone, Copy)]
pub(crate) struct Removal {
    pub at: Timestamp,
    /// Its journal entry.
    pub seq: i64,
}

impl Db<'_> {
    pub fn standing_approver(&self, portfolio: &str) -> Result<Option<String>> {
        self.first("SELECT approver FROM standing_approvals WHERE portfolio = ?", [portfolio], |row| row.get(0))
    }

    /// The approver of each portfolio that has a standing approval and open orders.
    pub fn standing_approvals_in_use(&self) -> Result<BTreeMap<String, String>> {
        let select = "SELECT portfolio, approver FROM standing_approvals
                      WHERE portfolio IN (SELECT portfolio FROM orders WHERE closed IS NULL)";
        Ok(self.all(select, [], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
    }

    /// Whether a judgement's orders are on a portfolio that has one.
    pub fn has_standing_approval(&self, decision_id: &str) -> Result<bool> {
        let select = "SELECT 1 FROM standing_approvals WHERE portfolio = (SELECT portfolio FROM orders WHERE id = ?)";
        Ok(self.number(select, [decision_id])? == 1)
    }

    pub fn insert_standing_approval(&self, portfolio: &str, approver: &str) -> Result<()> {
        self.execute("INSERT INTO standing_approvals (portfolio, approver) VALUES (?, ?)", [portfolio, approver])
            .map(drop)
    }

    /// Its first import. The default portfolio has had its cash since 1970, and starts with whatever came next.
    pub fn first_activity(&self, portfolio: &str) -> Result<Option<Timestamp>> {
        let first = self.instant("SELECT min(at) FROM snapshots WHERE portfolio = ?", portfolio)?;
        if first.is_some_and(|first| first > Timestamp::UNIX_EPOCH) {
            return Ok(first);
        }
        let select = "SELECT min(at) FROM (SELECT at FROM snapshots WHERE portfolio = ?1
                      UNION ALL SELECT as_of FROM decisions WHERE scope = ?1) WHERE at > 0";
        self.instant(select, portfolio)
    }

    /// Its latest import or fill.
    pub fn last_activity(&self, portfolio: &str) -> Result<Option<Timestamp>> {
        let import = self.instant("SELECT max(at) FROM snapshots WHERE portfolio = ?", portfolio)?;
        Ok(import.max(self.instant("SELECT max(at) FROM fills WHERE portfolio = ?", portfolio)?))
    }

    fn instant(&self, select: &str, portfolio: &str) -> Result<Option<Timestamp>> {
        Ok(self.first(select, [portfolio], |row| row.get::<_, Option<At>>(0))?.flatten().map(|at| at.0))
    }

    /// The latest removal of a portfolio with this id.
    pub fn removal(&self, portfolio: &str) -> Result<Option<Removal>> {
        self.first("SELECT at, seq FROM removed_portfolios WHERE id = ?", [portfolio], |row| {
            Ok(Removal { at: row.get::<_, At>(0)?.0, seq: row.get(1)? })
        })
    }

    /// Leaves nothing that a new portfolio of the same name would find. `seq` is the removal's journal entry.
    pub fn delete_portfolio(&self, id: &str, seq: i64) -> Result<()> {
        for statement in [
            "DELETE FROM portfolios WHERE id = ?1",
            "DELETE FROM mandates WHERE portfolio = ?1",
            "DELETE FROM snapshots WHERE portfolio = ?1",
            "DELETE FROM fills WHERE portfolio = ?1",
            "DELETE FROM assignments WHERE portfolio = ?1",
            "DELETE FROM origins WHERE portfolio = ?1",
            "DELETE FROM standing_approvals WHERE portfolio = ?1",
            "DELETE FROM theses WHERE scope = ?1",
            "DELETE FROM notes WHERE shelf = 'briefs:' || ?1",
            "DELETE FROM removed_portfolios WHERE id = ?1",
            // These stay on record. No portfolio's name has a colon.
            "UPDATE orders SET portfolio = 'removed:' || ?1 WHERE portfolio = ?1",
            "UPDATE decisions SET scope = 'removed:' || ?1 WHERE scope = ?1",
            "UPDATE evidence SET shared = 0 WHERE scope = ?1",
        ] {
            self.execute(statement, [id])?;
        }
        self.execute("INSERT INTO removed_portfolios (id, at, seq) VALUES (?, ?, ?)", params![id, At(self.now), seq])
            .map(drop)
    }
}
