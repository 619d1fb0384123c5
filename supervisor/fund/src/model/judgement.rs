//! A submission, and the judgement that it is sealed as.

use std::collections::BTreeMap;

use aumos_amp::invocation::Portfolio;
use aumos_amp::{Action, AssetClass, Proposal};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::amounts::{amount, float, share, weight};
use super::chain::Head;
use super::error::Result;
use super::listing::Listing;
use super::ruling::Ruling;
use super::run::Run;

/// A submission, as it is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    /// The version of AMP that it was submitted under.
    pub protocol: String,
    /// The invocation that it answers.
    pub invocation_id: String,
    /// The proposal, exactly as it was submitted.
    pub decision: Value,
    /// The gateway tools that the run had called.
    pub tools_used: Vec<String>,
}

/// A judgement that is in the journal.
#[derive(Clone, Debug)]
pub struct Sealed {
    /// The id that its orders and plans derive from.
    pub decision_id: String,
    /// Exactly as it was submitted.
    pub proposal: Value,
    /// Every judgement has one, but the published result of a run lets it be absent.
    pub ruling: Option<Ruling>,
    /// Its entry.
    pub journal: Head,
    /// The submission.
    pub envelope: Envelope,
}

/// What a judgement came to.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SealedActions {
    /// What the manager asked for.
    pub proposed: Action,
    /// What the Kernel ruled.
    pub ruled: Action,
}

/// The body of a `judgement` entry.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Judgement {
    pub run: Run,
    pub invocation_hash: String,
    pub mandate_version: u32,
    /// The book that it was made on, where that was wholly priced.
    pub allocation: Option<Allocation>,
    pub envelope: Envelope,
    /// The content hash of each piece of our Evidence that it cites.
    pub evidence: BTreeMap<String, String>,
    pub ruling: Ruling,
}

impl Judgement {
    pub fn proposal(&self) -> Result<Proposal> {
        Ok(Proposal::deserialize(&self.envelope.decision)?)
    }

    pub fn sealed(self, journal: Head) -> Sealed {
        let decision_id = self.ruling.decision_id.clone();
        let proposal = self.envelope.decision.clone();
        Sealed { decision_id, proposal, ruling: Some(self.ruling), journal, envelope: self.envelope }
    }
}

/// A book as weights. What they leave is cash in the base currency.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Allocation {
    pub base_currency: String,
    /// Other currencies are here too, as assets of the class `cash`.
    pub weights: Vec<(Listing, f64)>,
}

impl Allocation {
    pub fn of(book: &Portfolio) -> Option<Self> {
        let held = book.positions.iter().map(|position| Some((position.into(), position.weight?)));
        let mut weights: Vec<(Listing, f64)> = held.collect::<Option<_>>().filter(|_| book.unpriced.is_empty())?;
        for cash in &book.cash_by_currency {
            let rate = book.fx_rates.iter().find(|rate| rate.base == cash.currency && rate.quote == book.base_currency);
            if let Some((rate, total)) = rate.zip(book.total_value.as_ref()) {
                let value = amount(&cash.amount).saturating_mul(weight(rate.rate));
                let currency = Listing {
                    symbol: cash.currency.clone(),
                    class: Some(AssetClass::Cash),
                    market: None,
                    currency: None,
                };
                weights.push((currency, float(share(value, amount(total)))));
            }
        }
        Some(Self { base_currency: book.base_currency.clone(), weights })
    }
}
