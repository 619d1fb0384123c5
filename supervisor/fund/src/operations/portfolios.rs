//! Portfolios, and the dated versions of their mandates.

use aumos_amp::canonical;
use aumos_amp::invocation::{Constraints, Mandate};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::db::{Db, Fund};
use crate::model::{
    DEFAULT_PORTFOLIO, FundError, Known, Ledger, Portfolio, Result, check_name, new_id, parse_exclusion,
};

/// The dollars that it has always had, so that a run at any asOf finds them.
const OPENING_CASH: u32 = 100_000;

impl Fund {
    /// Finds a portfolio, and makes the default one if that is asked for.
    pub fn portfolio(&self, id: &str) -> Result<Portfolio> {
        match self.read(|db| db.portfolio(id)) {
            Err(FundError::UnknownPortfolio(_)) => self.write(|db| db.portfolio_or_default(id)),
            found => found,
        }
    }

    /// Every portfolio, by id.
    pub fn portfolios(&self) -> Result<Vec<Portfolio>> {
        self.read(|db| db.portfolios())
    }

    /// The mandate in force now.
    pub fn mandate(&self, portfolio: &str) -> Result<Mandate> {
        self.portfolio(portfolio)?;
        self.read(|db| db.mandate(portfolio, db.now))
    }

    /// Puts the next version of the mandate in force from now on, unless it would be the same. `changes` is a mandate or
    /// any part of one, with its constraints nested or not, in which `null` lifts a limit.
    pub fn change_mandate(&self, portfolio: &str, changes: &Value) -> Result<Mandate> {
        self.write(|db| {
            db.portfolio_or_default(portfolio)?;
            db.change_mandate(portfolio, changes)
        })
    }
}

impl Db<'_> {
    pub fn portfolio_or_default(&self, id: &str) -> Result<Portfolio> {
        match self.portfolio(id) {
            Err(FundError::UnknownPortfolio(_)) if id == DEFAULT_PORTFOLIO => {
                let portfolio = Portfolio { id: id.into(), base_currency: "USD".into(), paper: true };
                self.create_portfolio(&portfolio)?;
                let opening = Ledger { holdings: Vec::new(), cash: [("USD".into(), OPENING_CASH.into())].into() };
                self.record_statement(id, Timestamp::UNIX_EPOCH, None, &opening.into())?;
                Ok(portfolio)
            }
            found => found,
        }
    }

    pub fn create_portfolio(&self, portfolio: &Portfolio) -> Result<()> {
        check_name(&portfolio.id, "a portfolio")?;
        self.insert_portfolio(portfolio)?;
        let mandate = Mandate {
            mandate_id: new_id("mnd"),
            version: 1,
            objective: "Grow the portfolio's value over the long term.".into(),
            horizon_days: 365,
            effective_from: Timestamp::UNIX_EPOCH,
            constraints: Constraints::long_only(&portfolio.base_currency),
            extra: serde_json::Map::new(),
        };
        self.store_mandate(&portfolio.id, &mandate)?;
        self.append("portfolio-created", json!({"portfolio": portfolio, "mandate": mandate})).map(drop)
    }

    pub fn change_mandate(&self, portfolio: &str, changes: &Value) -> Result<Mandate> {
        let old = self.mandate(portfolio, Timestamp::MAX)?;
        let mut new = amended(&old, changes)
            .map_err(|cause| FundError::Refused(format!("the mandate was not changed: {cause}")))?;
        let base = &old.constraints.base_currency;
        if new.constraints.base_currency != *base {
            return Err(FundError::Refused(format!(
                "{portfolio} is kept in {base}; for another currency, import a new portfolio"
            )));
        }
        if new != old {
            (new.version, new.effective_from) = (old.version + 1, self.now);
            self.store_mandate(portfolio, &new)?;
            self.revise(portfolio)?;
            self.append("mandate-changed", json!({"portfolio": portfolio, "mandate": new}))?;
        }
        Ok(new)
    }

    /// Takes the mandate of a holdings file, unless one has been set: a file that is imported again must not undo a limit.
    /// Returns a note where the file's differs and is not used.
    pub fn import_mandate(&self, portfolio: &str, changes: &Value) -> Result<Option<String>> {
        let current = self.mandate(portfolio, Timestamp::MAX)?;
        if current.version == 1 {
            return self.change_mandate(portfolio, changes).map(|_| None);
        }
        let differs = !amended(&current, changes).is_ok_and(|theirs| theirs == current);
        Ok(differs.then(|| {
            format!("the file's mandate differs from that of {portfolio}, which stays; `portfolio mandate {portfolio}` changes it")
        }))
    }
}

fn amended(old: &Mandate, changes: &Value) -> Known<Mandate> {
    let given = changes.as_object().ok_or("a mandate is a JSON object")?;
    let mut whole = json!(old);
    for (key, value) in given.iter().chain(changes["constraints"].as_object().into_iter().flatten()) {
        match key.as_str() {
            "mandateId" | "version" | "effectiveFrom" | "exclusions" | "$schema" => {}
            "constraints" if value.is_object() => {}
            "objective" | "horizonDays" | "constraints" => whole[key] = value.clone(),
            _ if whole["constraints"].is_object() => whole["constraints"][key] = value.clone(),
            _ => {}
        }
    }
    let mut new: Mandate =
        serde_path_to_error::deserialize(canonical::with_plain_integers(whole)).map_err(|error| error.to_string())?;
    // An exclusion that is misread would protect nothing, and say nothing.
    for symbol in &mut new.constraints.excluded_symbols {
        *symbol = symbol.trim().to_ascii_uppercase();
        if !old.constraints.excluded_symbols.contains(symbol) {
            parse_exclusion(symbol)?;
        }
    }
    new.constraints.check().map(|()| new)
}
