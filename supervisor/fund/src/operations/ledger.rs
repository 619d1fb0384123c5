//! What a portfolio holds at an instant, read from its [`Timeline`], and the statements that go into it.

use std::collections::BTreeSet;

use aumos_amp::time;
use jiff::Timestamp;
use serde_json::json;

use super::market::Market;
use crate::db::{Db, Fund};
use crate::model::{
    ActionsByAsset, DAY, Entries, Fill, Ledger, Listing, Result, Snapshot, Statement, Timeline, between, utc_day,
};

impl Fund {
    /// What a portfolio held at `at`, exactly. It may ask a broker login for splits and dividends.
    pub fn ledger(&self, portfolio: &str, at: Timestamp) -> Result<Ledger> {
        Ok(self.market(portfolio).timeline(at, at)?.advance(at).ledger)
    }

    /// Brings the splits and dividends of what a portfolio holds up to date, ahead of a transaction that reads its book.
    pub(crate) fn fetch_actions(&self, portfolio: &str) -> Result<()> {
        let now = self.now();
        let entries = self.read(|db| db.entries(portfolio, now, now))?;
        self.market(portfolio).fetch_actions(entries.assets()).map(drop)
    }
}

impl Market<'_> {
    /// The portfolio's history, for looking at instants from `from` to `to`.
    pub(crate) fn timeline(&self, from: Timestamp, to: Timestamp) -> Result<Timeline> {
        let entries = self.fund.read(|db| db.entries(self.portfolio, from, to))?;
        self.fetch_actions(entries.assets())?;
        self.replay(entries)
    }

    /// The same, from entries that have been read and whose actions have been fetched.
    pub(super) fn replay(&self, entries: Entries) -> Result<Timeline> {
        let actions = self.actions_of(entries.assets().map(|(asset, _)| asset))?;
        Ok(Timeline::new(entries, actions))
    }

    /// What `statement` has become by `until`, if `fills` were made at `since` and nothing else was done. The actions of
    /// its assets must have been fetched.
    pub(crate) fn carry(
        &self,
        statement: Statement,
        since: Timestamp,
        until: Timestamp,
        fills: &[Fill],
    ) -> Result<Statement> {
        // A dividend may be paid two days after its ex-date, and a fill goes through all since its close.
        let before = fills.iter().map(|fill| fill.basis.day).fold(utc_day(since - DAY * 3), Ord::min);
        let held = statement.ledger.holdings.iter().map(|holding| &holding.asset);
        let mut actions = ActionsByAsset::new();
        for asset in held.chain(fills.iter().map(|fill| &fill.asset)) {
            let profile = self.profile(asset)?;
            let meanwhile = between(&profile.actions, before, utc_day(until + DAY));
            if !meanwhile.is_empty() {
                actions.insert(asset.clone(), meanwhile.into());
            }
        }

        if actions.is_empty() && fills.is_empty() {
            return Ok(statement);
        }
        Ok(Timeline::supposing(statement, since, fills, actions).advance(until))
    }

    /// What becomes of `statement` from `since` on, if it is left alone. The actions of its assets must have been fetched.
    pub(crate) fn untouched(&self, statement: Statement, since: Timestamp) -> Result<Timeline> {
        let actions = self.actions_of(statement.ledger.holdings.iter().map(|holding| &holding.asset))?;
        Ok(Timeline::supposing(statement, since, &[], actions))
    }

    fn actions_of<'a>(&self, assets: impl Iterator<Item = &'a Listing>) -> Result<ActionsByAsset> {
        let assets: BTreeSet<&Listing> = assets.collect();
        self.load_profiles(assets.iter().copied())?;
        let mut actions = ActionsByAsset::new();
        for asset in assets {
            let known = self.profile(asset)?.actions.clone();
            if !known.is_empty() {
                actions.insert(asset.clone(), known);
            }
        }
        Ok(actions)
    }
}

impl Db<'_> {
    /// As [`Market::timeline`], with the splits and dividends that the fund holds already.
    pub fn timeline(&self, portfolio: &str, from: Timestamp, to: Timestamp) -> Result<Timeline> {
        let entries = self.entries(portfolio, from, to)?;
        let actions = self.actions_of(portfolio, entries.assets().map(|(asset, _)| asset))?;
        Ok(Timeline::new(entries, actions))
    }

    /// The splits and dividends that the fund holds already, with an entry for each of a portfolio's `assets`.
    pub fn actions_of<'a>(&self, portfolio: &str, assets: impl Iterator<Item = &'a Listing>) -> Result<ActionsByAsset> {
        let assets = Vec::from_iter(assets.collect::<BTreeSet<_>>());
        let profiles = self.profiles(&assets, self.base_currency(portfolio)?.as_deref())?;
        Ok(assets.into_iter().cloned().zip(profiles.into_iter().map(|profile| profile.actions)).collect())
    }

    /// The whole book at `at`.
    pub fn statement(&self, portfolio: &str, at: Timestamp) -> Result<Statement> {
        Ok(self.timeline(portfolio, at, at)?.advance(at))
    }

    pub fn ledger(&self, portfolio: &str, at: Timestamp) -> Result<Ledger> {
        Ok(self.statement(portfolio, at)?.ledger)
    }

    /// Records all that one account held at `at`, or with no account all that the portfolio did. Returns its entry.
    pub fn record_statement(
        &self,
        portfolio: &str,
        at: Timestamp,
        account: Option<&str>,
        statement: &Statement,
    ) -> Result<i64> {
        let mut body = json!({"portfolio": portfolio, "asOf": time::format(at), "ledger": statement});
        if let Some(account) = account {
            body["account"] = account.into();
        }
        let seq = self.append("snapshot", body)?.seq;
        self.insert_snapshot(portfolio, at, seq, account, statement)?;
        self.revise(portfolio)?;
        Ok(seq)
    }

    /// Takes a snapshot out of the ledger. The journal keeps it.
    pub fn withdraw_statement(&self, portfolio: &str, snapshot: &Snapshot) -> Result<()> {
        self.delete_snapshot(portfolio, snapshot)?;
        self.revise(portfolio)?;
        self.append("snapshot-withdrawn", json!({"portfolio": portfolio, "snapshot": snapshot.seq})).map(drop)
    }
}
