//! Copying a portfolio onto paper, and removing one.

use std::collections::BTreeMap;

use aumos_amp::invocation::Mandate;
use jiff::Timestamp;
use serde_json::json;

use super::orders::check_person;
use crate::db::{Db, Fund};
use crate::model::{FundError, Mode, OrderState, Portfolio, Result, Run, check_name, new_id};

impl Fund {
    /// Makes a paper portfolio for each of `names`, with what `from` holds now and its mandate, or makes none.
    ///
    /// `approver` approves all orders on them in advance: see [`Self::fill_standing_orders`]. This is the only way to give
    /// a standing approval, so a real portfolio can never have one.
    pub fn copy_portfolio(&self, from: &str, names: &[String], approver: Option<&str>) -> Result<Vec<Portfolio>> {
        approver.map(check_person).transpose()?;
        let base_currency = self.portfolio(from)?.base_currency;
        self.fetch_actions(from)?;

        self.write(|db| {
            let (book, mandate) = (db.statement(from, db.now)?, db.mandate(from, db.now)?);
            let mut copies = Vec::new();
            for name in names {
                let copy = Portfolio { id: name.clone(), base_currency: base_currency.clone(), paper: true };
                db.create_copy(&copy, from, &mandate)?;
                db.record_statement(name, db.now, None, &book)?;
                if let Some(approver) = approver {
                    db.insert_standing_approval(name, approver)?;
                    db.append("standing-approval", json!({"portfolio": name, "approver": approver}))?;
                }
                copies.push(copy);
            }
            Ok(copies)
        })
    }

    /// Says whether [`Self::remove_portfolio`] would remove it, before anybody is asked.
    pub fn check_removable(&self, id: &str) -> Result<()> {
        self.orders(false)?;
        self.read(|db| db.removable(id)).map(drop)
    }

    /// Deletes a portfolio's holdings, mandate, theses and briefs. Its runs and orders stay on record, and its name is free.
    pub fn remove_portfolio(&self, id: &str) -> Result<Portfolio> {
        self.write(|db| {
            let portfolio = db.removable(id)?;
            let seq = db.append("portfolio-removed", json!({"portfolio": portfolio}))?.seq;
            db.delete_portfolio(id, seq)?;
            Ok(portfolio)
        })
    }

    /// The runs on each portfolio's own book, newest first, by the portfolio's id.
    pub fn live_runs(&self) -> Result<BTreeMap<String, Vec<Run>>> {
        self.read(|db| {
            let mut by_portfolio: BTreeMap<String, Vec<Run>> = BTreeMap::new();
            for run in db.runs(None, usize::MAX)?.into_iter().filter(|run| run.mode == Mode::Live) {
                by_portfolio.entry(run.portfolio.clone()).or_default().push(run);
            }
            for (id, runs) in &mut by_portfolio {
                let removal = db.removal(id)?;
                runs.retain(|run| removal.is_none_or(|removal| run.started_at > removal.at));
            }
            Ok(by_portfolio)
        })
    }
}

impl Db<'_> {
    fn create_copy(&self, copy: &Portfolio, from: &str, mandate: &Mandate) -> Result<()> {
        check_name(&copy.id, "a portfolio")?;
        if self.portfolio(&copy.id).is_ok() {
            let remedy = "choose another name, or `aumos-supervisor portfolio remove` it";
            return Err(FundError::Refused(format!(
                "nothing was copied: there is a portfolio named {}; {remedy}",
                copy.id
            )));
        }

        let mandate = Mandate { mandate_id: new_id("mnd"), effective_from: Timestamp::UNIX_EPOCH, ..mandate.clone() };
        self.insert_portfolio(copy)?;
        self.store_mandate(&copy.id, &mandate)?;
        self.append("portfolio-created", json!({"portfolio": copy, "mandate": mandate, "copiedFrom": from})).map(drop)
    }

    fn removable(&self, id: &str) -> Result<Portfolio> {
        let portfolio = self.portfolio(id)?;

        let managers = self.instances()?.into_iter().filter(|instance| instance.portfolio == id);
        let names = Vec::from_iter(managers.map(|instance| instance.name));
        if !names.is_empty() {
            let remedy = "`remove` each, or move it with `configure NAME --portfolio ID`";
            return Err(FundError::Refused(format!("{id} is still managed by {}; {remedy}", names.join(", "))));
        }

        if let Some(open) = self.open_orders_on(id)?.first() {
            let state = if open.state == OrderState::Waiting { "wait" } else { "are handed over" };
            let remedy = format!("`aumos-supervisor orders cancel {}` closes them", open.id);
            return Err(FundError::Refused(format!("orders on {id} {state}; {remedy}")));
        }
        Ok(portfolio)
    }
}
