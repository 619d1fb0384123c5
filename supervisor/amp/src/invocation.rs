//! What a manager is asked: the document behind `invocation_read`.
//!
//! A host may write one itself. Members that we do not know then travel to the manager in `extra`, except among the
//! constraints, where a misspelt key would be a limit that silently means nothing.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::proposal::{PriceLevel, Stance, ThesisStatus};
use crate::time::{self, Timestamp};
use crate::word::words;
use crate::{Action, Asset, AssetClass, EventKind, Money, PROTOCOL, Task, Trigger};

type Extra = Map<String, Value>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Invocation {
    #[serde(default = "protocol")]
    pub protocol: String,
    pub invocation_id: String,
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
    #[serde(default = "english")]
    pub language: String,
    pub task: Task,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Asset>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<Value>,
    pub mandate: Mandate,
    pub portfolio: Portfolio,
    #[serde(default)]
    pub events: Vec<Event>,
    #[serde(default)]
    pub theses: Vec<Thesis>,
    #[serde(default)]
    pub history: History,
    /// Absent means unknown, and empty means none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standing_plans: Option<Vec<StandingPlan>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub price_levels: Vec<PriceLevel>,
    #[serde(flatten)]
    pub extra: Extra,
}

fn protocol() -> String {
    PROTOCOL.into()
}

fn english() -> String {
    "en".into()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Mandate {
    pub mandate_id: String,
    pub version: u32,
    pub objective: String,
    pub horizon_days: u32,
    #[serde(with = "time::wire")]
    pub effective_from: Timestamp,
    pub constraints: Constraints,
    #[serde(flatten)]
    pub extra: Extra,
}

/// Limits are fractions of the portfolio's value. One that is not set is left out, and is never 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Constraints {
    pub base_currency: String,
    pub allowed_asset_classes: Vec<AssetClass>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_position_weight: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cash_floor: Option<f64>,
    /// Told to the manager, and not enforced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_drawdown: Option<f64>,
    #[serde(default)]
    pub allow_shorting: bool,
    #[serde(default)]
    pub allow_leverage: bool,
    #[serde(default)]
    pub excluded_symbols: Vec<String>,
}

impl Constraints {
    /// Every class and no limit, without shorting or leverage.
    pub fn long_only(base_currency: &str) -> Self {
        Self {
            base_currency: base_currency.into(),
            allowed_asset_classes: AssetClass::ALL.to_vec(),
            max_position_weight: None,
            cash_floor: None,
            max_drawdown: None,
            allow_shorting: false,
            allow_leverage: false,
            excluded_symbols: Vec::new(),
        }
    }

    /// Names the first limit that is no fraction, as when 10 was written for 10%.
    pub fn check(&self) -> Result<(), String> {
        let most = if self.allow_leverage { 4.0 } else { 1.0 };
        let limits = [
            ("maxPositionWeight", self.max_position_weight, most),
            ("cashFloor", self.cash_floor, 1.0),
            ("maxDrawdown", self.max_drawdown, 1.0),
        ];
        for (name, limit, most) in limits {
            if let Some(limit) = limit.filter(|limit| !(0.0..=most).contains(limit)) {
                return Err(format!("{name} is {limit}, but must be a fraction from 0 to {most}; write 0.1 for 10%"));
            }
        }
        Ok(())
    }
}

/// The book, marked in its base currency. While anything is unpriced there is no total and so no weight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Portfolio {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub portfolio_id: Option<String>,
    pub base_currency: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total_value: Option<Money>,
    /// All cash that has a rate, in the base currency.
    pub cash: Money,
    #[serde(default)]
    pub cash_by_currency: Vec<Cash>,
    #[serde(default)]
    pub fx_rates: Vec<FxRate>,
    pub positions: Vec<Position>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unpriced: Vec<Unpriced>,
    #[serde(flatten)]
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cash {
    pub currency: String,
    pub amount: Money,
}

/// One `base` buys `rate` of `quote`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FxRate {
    pub base: String,
    pub quote: String,
    pub rate: f64,
    #[serde(default, skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    pub as_of: Option<Timestamp>,
    #[serde(flatten)]
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Position {
    pub asset: Asset,
    /// The investor's file gave no class, so `asset.class` is a guess.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub class_assumed: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quantity: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub market_value: Option<Money>,
    /// The close that it is marked at, in its own currency.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<Money>,
    #[serde(default, skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    pub price_as_of: Option<Timestamp>,
    /// What one unit cost, in its own currency.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub average_cost: Option<Money>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    #[serde(default)]
    pub assignment: Assignment,
    #[serde(flatten)]
    pub extra: Extra,
}

/// A holding or a currency that could not be valued.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unpriced {
    pub symbol: String,
    pub reason: String,
}

/// The judgement that opened a position.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub decision_id: String,
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
}

/// Which manager looks after a position.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Assignment {
    pub state: AssignmentState,
    #[serde(default)]
    pub manager_instance_id: Option<String>,
}

impl Default for Assignment {
    fn default() -> Self {
        Self { state: AssignmentState::None, manager_instance_id: None }
    }
}

words!(AssignmentState { Assigned = "assigned", None = "none", Released = "released", Departed = "departed" });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub event_id: String,
    pub kind: EventKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Asset>,
    #[serde(with = "time::wire")]
    pub occurred_at: Timestamp,
    #[serde(with = "time::wire")]
    pub detected_at: Timestamp,
    pub summary: String,
    /// Ours is `low`, `medium` or `high`. The protocol fixes no scale, so a host may use its own.
    #[serde(default)]
    pub materiality: Value,
    #[serde(default)]
    pub evidence_ids: Vec<String>,
    /// The plan that came true, for a `plan-trigger`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan_id: Option<String>,
    #[serde(flatten)]
    pub extra: Extra,
}

/// One revision of a thesis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Thesis {
    pub thesis_id: String,
    pub version: u32,
    pub subject: Asset,
    pub stance: Stance,
    pub status: ThesisStatus,
    pub claim: String,
    #[serde(default)]
    pub supporting_reasons: Vec<String>,
    #[serde(default)]
    pub invalidation_conditions: Vec<String>,
    #[serde(default)]
    pub evidence_ids: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change_summary: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    pub as_of: Option<Timestamp>,
    /// Who wrote this revision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manager_instance_id: Option<String>,
    #[serde(flatten)]
    pub extra: Extra,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct History {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total_decisions: Option<i64>,
    /// Newest first.
    #[serde(default)]
    pub recent_decisions: Vec<PastDecision>,
    #[serde(flatten)]
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PastDecision {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    pub as_of: Option<Timestamp>,
    pub proposed_action: Action,
    /// As the Kernel ruled.
    pub action: Action,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Asset>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conclusion: Option<String>,
    /// Why the Kernel overruled it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ruling_reasons: Vec<String>,
    /// What had become of its orders.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub orders_state: Option<String>,
    /// Those of its plans that have ended.
    #[serde(default)]
    pub armed: Vec<EndedPlan>,
    #[serde(flatten)]
    pub extra: Extra,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EndedPlan {
    pub plan_id: String,
    pub fate: Fate,
    /// `this-run` if it woke this run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<String>,
}

words!(Fate { Fired = "fired", Replaced = "replaced", Lapsed = "lapsed" });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StandingPlan {
    pub plan_id: String,
    #[serde(with = "time::wire")]
    pub armed_at: Timestamp,
    pub armed_by_decision_id: String,
    #[serde(default, with = "time::wire_option")]
    pub expires_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Asset>,
    pub intent: String,
    pub trigger: Trigger,
    #[serde(flatten)]
    pub extra: Extra,
}

impl Invocation {
    /// Reads a host's file, and refuses one that the Kernel could not rule on or that looks past its own `asOf`.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let value =
            crate::canonical::with_plain_integers(crate::json::parse(bytes).map_err(|error| error.to_string())?);
        let invocation: Self = serde_path_to_error::deserialize(value).map_err(|error| match error.path() {
            path if path.iter().len() == 0 => error.inner().to_string(),
            path => format!("{path}: {}", error.inner()),
        })?;
        if invocation.protocol != PROTOCOL {
            return Err(format!("protocol is {:?}, and only {PROTOCOL} is known", invocation.protocol));
        }
        let Self { mandate: Mandate { constraints, .. }, portfolio, .. } = &invocation;
        constraints.check().map_err(|cause| format!("mandate.constraints.{cause}"))?;
        if constraints.base_currency != portfolio.base_currency {
            let (of_mandate, of_book) = (&constraints.base_currency, &portfolio.base_currency);
            return Err(format!("baseCurrency is {of_mandate:?} in mandate.constraints and {of_book:?} in portfolio"));
        }
        let limits = ["maxPositionWeight", "cashFloor", "excludedSymbols", "allowedAssetClasses"];
        if let Some(stray) = limits.into_iter().find(|limit| invocation.mandate.extra.contains_key(*limit)) {
            return Err(format!("mandate.{stray} would not be enforced there; move it into mandate.constraints"));
        }
        if let Some(index) = portfolio.positions.iter().position(|held| held.weight.is_some_and(|w| w.abs() > 4.0)) {
            return Err(format!("portfolio.positions[{index}].weight is no fraction; write 0.1 for 10%"));
        }
        match invocation.dated_after_as_of().first() {
            Some(path) => Err(format!("{path} is after asOf; an invocation holds only what was known by then")),
            None => Ok(invocation),
        }
    }

    /// The path of each date that lies after `asOf`, other than those that a plan looks forward to.
    pub fn dated_after_as_of(&self) -> Vec<String> {
        let mut late = Vec::new();
        let mut check = |time: Option<Timestamp>, list: &str, index: usize, member: &str| {
            if time.is_some_and(|time| time > self.as_of) {
                late.push(format!("{list}[{index}].{member}"));
            }
        };
        for (index, position) in self.portfolio.positions.iter().enumerate() {
            check(position.price_as_of, "portfolio.positions", index, "priceAsOf");
            check(position.origin.as_ref().map(|origin| origin.as_of), "portfolio.positions", index, "origin.asOf");
        }
        for (index, rate) in self.portfolio.fx_rates.iter().enumerate() {
            check(rate.as_of, "portfolio.fxRates", index, "asOf");
        }
        for (index, event) in self.events.iter().enumerate() {
            check(Some(event.occurred_at), "events", index, "occurredAt");
            check(Some(event.detected_at), "events", index, "detectedAt");
        }
        for (index, thesis) in self.theses.iter().enumerate() {
            check(thesis.as_of, "theses", index, "asOf");
        }
        for (index, decision) in self.history.recent_decisions.iter().enumerate() {
            check(decision.as_of, "history.recentDecisions", index, "asOf");
        }
        for (index, plan) in self.standing_plans.iter().flatten().enumerate() {
            check(Some(plan.armed_at), "standingPlans", index, "armedAt");
        }
        if self.mandate.effective_from > self.as_of {
            late.push("mandate.effectiveFrom".into());
        }
        late
    }
}
