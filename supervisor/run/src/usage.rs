//! What a run used of its model, as its report gives it.

use aumos_fund::Spend;
use rust_decimal::prelude::ToPrimitive;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a run used of its models, subagents and shells included.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Usage {
    /// The model that used the most tokens, where it is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Cached ones included.
    pub input_tokens: u64,
    /// The input tokens that the vendor read from its cache.
    pub cached_input_tokens: u64,
    /// Reasoning included.
    pub output_tokens: u64,
    /// An estimate at list price. Absent if a model has no price.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
}

impl Usage {
    /// From what was spent on each model, whose name is empty where it is not known. `None` if no model was asked.
    pub(crate) fn of(by_model: impl IntoIterator<Item = (String, Spend)>) -> Option<Self> {
        let by_model = Vec::from_iter(by_model);
        let (main_model, _) = by_model.iter().max_by_key(|(_, spend)| spend.tokens())?;
        let total = by_model.iter().fold(Spend::default(), |total, (_, spend)| total.plus(*spend));
        Some(Self {
            model: Some(main_model.clone()).filter(|model| !model.is_empty()),
            input_tokens: total.input_tokens,
            cached_input_tokens: total.cached_input_tokens,
            output_tokens: total.output_tokens,
            cost_usd: total.cost_usd.to_f64().filter(|_| total.unpriced_tokens == 0),
        })
    }
}
