//! The `portfolios` and `mandates` tables.

use aumos_amp::invocation::Mandate;
use jiff::Timestamp;
use rusqlite::params;

use super::bodies::Body;
use super::sql::{At, Db, Json, body};
use crate::model::{FundError, Portfolio, Result};

impl Db<'_> {
    pub fn portfolio(&self, id: &str) -> Result<Portfolio> {
        let found = self.first("SELECT body FROM portfolios WHERE id = ?", [id], Portfolio::read)?;
        found.ok_or_else(|| FundError::UnknownPortfolio(id.into()))
    }

    /// That of a portfolio that exists.
    pub fn base_currency(&self, id: &str) -> Result<Option<String>> {
        self.first("SELECT body ->> 'baseCurrency' FROM portfolios WHERE id = ?", [id], |row| row.get(0))
    }

    pub fn portfolios(&self) -> Result<Vec<Portfolio>> {
        self.all("SELECT body FROM portfolios ORDER BY id", [], Portfolio::read)
    }

    pub fn insert_portfolio(&self, portfolio: &Portfolio) -> Result<()> {
        let row = params![portfolio.id, portfolio.column()];
        self.execute("INSERT INTO portfolios (id, revision, body) VALUES (?, 0, ?)", row).map(drop)
    }

    /// Makes every review that is under way start again.
    pub fn revise(&self, portfolio: &str) -> Result<()> {
        self.execute("UPDATE portfolios SET revision = revision + 1 WHERE id = ?", [portfolio]).map(drop)
    }

    pub fn revise_all(&self) -> Result<()> {
        self.execute("UPDATE portfolios SET revision = revision + 1", []).map(drop)
    }

    pub fn revision(&self, portfolio: &str) -> Result<i64> {
        self.number("SELECT revision FROM portfolios WHERE id = ?", [portfolio])
    }

    pub fn store_mandate(&self, portfolio: &str, mandate: &Mandate) -> Result<()> {
        let row = params![portfolio, mandate.version, At(mandate.effective_from), Json(mandate)];
        self.execute("INSERT INTO mandates (portfolio, version, at, body) VALUES (?, ?, ?, ?)", row).map(drop)
    }

    /// Every version, oldest first.
    pub fn mandates(&self, portfolio: &str) -> Result<Vec<Mandate>> {
        self.all("SELECT body FROM mandates WHERE portfolio = ? ORDER BY version", [portfolio], body)
    }

    pub fn mandate(&self, portfolio: &str, at: Timestamp) -> Result<Mandate> {
        let select = "SELECT body FROM mandates WHERE portfolio = ? AND (at <= ? OR version = 1) ORDER BY version DESC";
        self.first(select, params![portfolio, At(at)], body)?
            .ok_or_else(|| FundError::UnknownPortfolio(portfolio.into()))
    }
}
