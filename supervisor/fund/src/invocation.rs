//! Builds what a manager is asked, from the embedded book as it stood at `asOf`.

use aumos_amp::invocation::{self, History, Invocation};
use aumos_amp::{Asset, Money, PROTOCOL, Task, time};
use jiff::Timestamp;

use crate::database::{Fund, whole_milliseconds};
use crate::error::{FundError, Result};
use crate::instances::Instance;
use crate::names::new_id;
use crate::runs::Mode;

/// What a run is about.
#[derive(Clone, Debug)]
pub struct Question {
    pub mode: Mode,
    pub task: Task,
    pub subject: Option<Asset>,
    pub as_of: Timestamp,
}

impl Fund {
    pub fn invocation(&self, instance: &Instance, question: &Question) -> Result<Invocation> {
        let as_of = whole_milliseconds(question.as_of);
        if question.mode != Mode::Scratch && as_of > self.now() {
            return Err(FundError::InTheFuture(time::format(as_of)));
        }
        let mandate = self.read(|db| db.mandate(&instance.portfolio, as_of))?;
        let base_currency = mandate.constraints.base_currency.clone();
        let nothing = Money { currency: base_currency.clone(), minor_units: 0, exponent: None };
        Ok(Invocation {
            protocol: PROTOCOL.into(),
            invocation_id: new_id("inv"),
            as_of,
            language: instance.language.clone(),
            task: question.task,
            subject: question.subject.clone(),
            config: instance.config.clone(),
            mandate,
            portfolio: invocation::Portfolio {
                portfolio_id: Some(instance.portfolio.clone()),
                base_currency,
                total_value: Some(nothing.clone()),
                cash: nothing,
                cash_by_currency: Vec::new(),
                fx_rates: Vec::new(),
                positions: Vec::new(),
                unpriced: Vec::new(),
                extra: serde_json::Map::new(),
            },
            events: Vec::new(),
            theses: Vec::new(),
            history: History::default(),
            standing_plans: Some(Vec::new()),
            price_levels: Vec::new(),
            extra: serde_json::Map::new(),
        })
    }
}
