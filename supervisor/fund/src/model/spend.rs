//! What runs have used of their models.

use aumos_amp::Tokens;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;
use serde::{Serialize, Serializer};

/// Tokens, and what they cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Spend {
    /// Cached ones included.
    pub input_tokens: u64,
    /// The input that the vendor read from its cache.
    pub cached_input_tokens: u64,
    /// Reasoning included.
    pub output_tokens: u64,
    /// An estimate, at the list prices of the day.
    #[serde(serialize_with = "as_number")]
    pub cost_usd: Decimal,
    /// The tokens of models that had no price, which the estimate leaves out.
    pub unpriced_tokens: u64,
}

/// What one instance spent in one calendar month of UTC.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MonthSpend {
    /// As in `2026-09`.
    pub month: String,
    /// The instance's name. It may have been removed since.
    pub instance: String,
    /// Its id.
    pub instance_id: String,
    /// How many runs asked a model.
    pub runs: u64,
    /// Their total.
    #[serde(flatten)]
    pub spend: Spend,
}

impl Spend {
    /// That of `tokens`, whose `cost` is not known if their model has no price.
    pub fn of(tokens: Tokens, cost: Option<Decimal>) -> Self {
        Self {
            input_tokens: tokens.input(),
            cached_input_tokens: tokens.cache_read,
            output_tokens: tokens.output,
            cost_usd: cost.unwrap_or_default(),
            unpriced_tokens: if cost.is_some() { 0 } else { tokens.total() },
        }
    }

    /// Input and output together.
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }

    /// This and `other` together.
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            cached_input_tokens: self.cached_input_tokens.saturating_add(other.cached_input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            cost_usd: self.cost_usd.saturating_add(other.cost_usd),
            unpriced_tokens: self.unpriced_tokens.saturating_add(other.unpriced_tokens),
        }
    }
}

/// As a run's `usage.costUsd` is.
fn as_number<S: Serializer>(amount: &Decimal, to: S) -> Result<S::Ok, S::Error> {
    amount.to_f64().serialize(to)
}
