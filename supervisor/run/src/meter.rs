//! Counts what a run spends, and ends it at its budget.
//!
//! With a proxy, each answer is counted as it passes. With none there are only the CLI's own events, which a package
//! can get round, and which codex gives at its end alone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use aumos_amp::{RunId, Tokens};
use aumos_fund::Spend;
use aumos_home::Result;
use aumos_home::spend::PriceList;
use aumos_proxy::Overseer;
use aumos_runtimes::Notice;
use aumos_vault::Mask;

use crate::budgets::Budgets;
use crate::inbox::Inbox;
use crate::{Event, Usage};

/// Further models are priced, and then counted together under no name.
const MOST_MODELS: usize = 32;
/// The CLI's events for one answer come close together, even among subagents.
const ANSWERS_REMEMBERED: usize = 64;

pub(crate) struct Meter {
    pub run_id: RunId,
    pub budgets: Budgets,
    pub prices: PriceList,
    pub has_proxy: bool,
    pub inbox: Inbox,
    pub mask: Mask,
    pub counted: Mutex<Counted>,
}

#[derive(Default)]
pub(crate) struct Counted {
    by_model: BTreeMap<String, Spend>,
    tokens: Tokens,
    models: BTreeSet<String>,
    /// What has been charged for each of the latest answers that the CLI reported.
    answers: Vec<(String, Tokens)>,
    /// Whether the CLI gave its own count, which may be of nothing.
    has_reported: bool,
    /// The CLI's own estimate.
    reported_cost: Option<f64>,
    was_asked: bool,
    last_refusal: Option<String>,
}

impl Meter {
    /// For the report. The CLI's estimate stands in where it made the count too, or where we have no price.
    pub fn usage(&self) -> Option<Usage> {
        let counted = self.counted();
        let usage = Usage::of(counted.by_model.clone()).or_else(|| counted.has_reported.then(Usage::default))?;
        let (ours, theirs) = (usage.cost_usd, counted.reported_cost);
        Some(Usage { cost_usd: if self.has_proxy { ours.or(theirs) } else { theirs.or(ours) }, ..usage })
    }

    /// Whether any request for an answer came to the proxy.
    pub fn was_asked(&self) -> bool {
        self.counted().was_asked
    }

    pub fn last_refusal(&self) -> Option<String> {
        self.counted().last_refusal.clone()
    }

    /// Takes the CLI's own counts, where there is no proxy to make better ones.
    pub fn note(&self, notice: &Notice) {
        match notice {
            Notice::Answer { id, model, tokens } if !self.has_proxy => {
                let model = format!("{model:.200}");
                let charged = self.counted().remember(id, *tokens);
                if charged.is_none() {
                    // A refusal ends the run by itself.
                    let _ = self.admit(&model);
                }
                self.charge(&model, tokens.above(charged.unwrap_or_default()));
            }
            Notice::Session { tokens, cost_usd } => {
                self.counted().has_reported = true;
                self.counted().reported_cost = *cost_usd;
                if !self.has_proxy {
                    self.charge_the_rest(*tokens);
                }
            }
            _ => {}
        }
    }

    fn charge_the_rest(&self, of_session: Tokens) {
        // A session's count does not tell the two kinds of cache write apart.
        let mut charged = self.counted().tokens;
        charged.cache_write = charged.cache_write.saturating_add(charged.long_cache_write);

        let model = self.usage().and_then(|usage| usage.model).or_else(|| self.budgets.instance.model.clone());
        self.charge(&model.unwrap_or_default(), of_session.above(charged));
    }

    /// Tells the operator of a budget that the run's last answer used up.
    pub fn check_at_end(&self) {
        if self.inbox.reported().fatal.is_none() {
            let _ = self.budgets.check(Some(&self.run_id), &self.total());
        }
    }

    fn may_ask(&self, model: &str) -> Result {
        if let Some(fatal) = &self.inbox.reported().fatal {
            return Err(fatal.clone());
        }
        if self.budgets.controls.need_prices() {
            self.prices.require(model)?;
        }
        self.budgets.check(Some(&self.run_id), &self.total())
    }

    fn total(&self) -> Spend {
        self.counted().by_model.values().fold(Spend::default(), |total, spend| total.plus(*spend))
    }

    fn counted(&self) -> MutexGuard<'_, Counted> {
        self.counted.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Counted {
    /// Returns what was known of the answer before.
    fn remember(&mut self, id: &str, tokens: Tokens) -> Option<Tokens> {
        let id = format!("{id:.200}");
        let known = self.answers.iter().position(|(known, _)| *known == id).map(|place| self.answers.remove(place).1);
        if self.answers.len() == ANSWERS_REMEMBERED {
            self.answers.remove(0);
        }
        self.answers.push((id, known.map_or(tokens, |known| known.plus(tokens.above(known)))));
        known
    }
}

impl Overseer for Meter {
    /// It is the next request that a budget stops, so that an answer which was paid for can still seal a judgement.
    fn admit(&self, model: &str) -> std::result::Result<(), String> {
        self.counted().was_asked = true;
        if let Err(error) = self.may_ask(model) {
            // The whole message, which can name the operator's files, is not for the run.
            let said = format!("the run is being ended as {}", error.code);
            self.inbox.end_run(error);
            return Err(said);
        }

        let (mut counted, model) = (self.counted(), self.mask.text(model).into_owned());
        if counted.models.len() < MOST_MODELS && counted.models.insert(model.clone()) {
            self.inbox.send(Event::Model { model });
        }
        Ok(())
    }

    fn charge(&self, model: &str, tokens: Tokens) {
        if tokens == Tokens::default() {
            return;
        }
        let spend = Spend::of(tokens, self.prices.cost(model, tokens));
        let mut counted = self.counted();
        let has_name = counted.by_model.len() < MOST_MODELS || counted.by_model.contains_key(model);
        let model = if has_name { self.mask.text(model).into_owned() } else { String::new() };

        counted.tokens = counted.tokens.plus(tokens);
        let of_model = counted.by_model.entry(model.clone()).or_default();
        *of_model = of_model.plus(spend);
        drop(counted);

        let Budgets { fund, instance, controls, .. } = &self.budgets;
        match fund.add_spend(instance, &self.run_id, &model, &spend) {
            // A month's budget cannot be kept without the record.
            Err(error) if controls.month_budget.is_some() => self.inbox.end_run(error.into()),
            Err(error) => tracing::warn!("cannot record what the run has spent: {error}"),
            Ok(()) => {}
        }
    }

    fn refused(&self, reason: &str) {
        let reason = format!("{:.1000}", self.mask.text(reason));
        self.counted().last_refusal = Some(reason.clone());
        self.inbox.send(Event::RequestRefused { reason });
    }
}
