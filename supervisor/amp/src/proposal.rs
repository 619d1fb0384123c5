//! A manager's judgement. The doc comments here are published in the schema, where models read them.

use std::sync::LazyLock;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::manifest::Schedule;
use crate::schema::{self, Issue};
use crate::time::{self, Timestamp};
use crate::word::words;
use crate::{Asset, Money};

/// The schema that `decision_submit` publishes and [`Proposal::from_value`] enforces.
pub fn proposal_schema() -> &'static Value {
    static SCHEMA: LazyLock<Value> = LazyLock::new(schema::of::<Proposal>);
    &SCHEMA
}

/// One judgement. It proposes a portfolio and never an order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = "decision-proposal")]
pub struct Proposal {
    /// WAIT and WATCH change nothing. BUY and RESIZE take a position-weight target, SELL an exit or a weight, and
    /// REBALANCE takes targets.
    pub action: Action,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Asset>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 1))]
    pub confidence: Option<f64>,
    /// The theses relied on, each as id@version. May be empty.
    #[schemars(inner(length(min = 1)))]
    pub thesis_refs: Vec<String>,
    pub rationale: Rationale,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forecast: Option<Forecast>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
    /// Read after target as one list, in which the later entry for an asset wins.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<Target>,
    /// Conditions to be woken on. A WATCH needs at least one here or in plans.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub watches: Vec<Plan>,
    /// Follow-ups to be woken for, such as the next review.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plans: Vec<Plan>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub thesis_updates: Vec<ThesisUpdate>,
    /// The evidenceId of each gateway answer relied on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(length(min = 1, max = 128)))]
    pub evidence_ids: Vec<String>,
    /// A list replaces the standing levels, an empty one clears them, and leaving it out keeps them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price_levels: Option<Vec<PriceLevel>>,
    /// Mandate limits that the methodology held tighter than they were declared.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub effective_constraints: Vec<EffectiveConstraint>,
}

impl Proposal {
    pub fn from_value(value: &Value) -> Result<Self, Vec<Issue>> {
        schema::read(proposal_schema(), value)
    }

    /// `target` and then `targets`, keeping only the last entry for each asset and for cash.
    pub fn all_targets(&self) -> Vec<&Target> {
        let mut seen = std::collections::HashSet::new();
        let listed = self.target.iter().chain(&self.targets).rev();
        let mut last: Vec<&Target> =
            listed.filter(|target| seen.insert(target.asset().map(|asset| (&asset.symbol, &asset.market)))).collect();
        last.reverse();
        last
    }

    /// `watches` and then `plans`.
    pub fn armed(&self) -> impl Iterator<Item = &Plan> {
        self.watches.iter().chain(&self.plans)
    }
}

words!(Action { Wait = "WAIT", Watch = "WATCH", Buy = "BUY", Sell = "SELL", Resize = "RESIZE", Hedge = "HEDGE", Rebalance = "REBALANCE" });

impl Action {
    pub fn moves_the_book(self) -> bool {
        !matches!(self, Self::Wait | Self::Watch)
    }
}

/// A WAIT or a WATCH is argued as fully as a BUY.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Rationale {
    #[schemars(length(min = 1))]
    pub conclusion: String,
    #[schemars(inner(length(min = 1)))]
    pub key_reasons: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(length(min = 1)))]
    pub counter_arguments: Vec<String>,
    #[schemars(inner(length(min = 1)))]
    pub risks: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(length(min = 1)))]
    pub uncertainty: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Forecast {
    #[schemars(range(min = 1, max = 9_007_199_254_740_991_u64))]
    pub horizon_days: u64,
    /// Low and high, as fractions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_return_range: Option<[f64; 2]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 1))]
    pub confidence: Option<f64>,
}

/// A weight is a fraction of the portfolio, and is the total held afterwards, not a change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Target {
    PositionWeight { asset: Asset, target_weight: f64 },
    CashWeight { target_weight: f64 },
    Exit { asset: Asset },
}

impl Target {
    pub fn asset(&self) -> Option<&Asset> {
        match self {
            Self::PositionWeight { asset, .. } | Self::Exit { asset } => Some(asset),
            Self::CashWeight { .. } => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Plan {
    /// A name for a price level's armedKey to point at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 128))]
    pub key: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Asset>,
    #[schemars(length(min = 1))]
    pub intent: String,
    pub trigger: Trigger,
    #[serde(default, skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    #[schemars(schema_with = "instant")]
    pub expires_at: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Trigger {
    PriceBelow {
        asset: Asset,
        price: Money,
    },
    PriceAbove {
        asset: Asset,
        price: Money,
    },
    WeightDrift {
        asset: Asset,
        beyond: f64,
    },
    AtTime {
        #[serde(with = "time::wire")]
        #[schemars(schema_with = "instant")]
        at: Timestamp,
        /// The cadence that at was worked out from. It is shown, and wakes nothing.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(extend("x-nullable" = true))]
        rule: Option<Schedule>,
    },
    Event {
        event_kind: EventKind,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        subject: Option<Asset>,
    },
}

words!(EventKind { Earnings = "earnings", PriceMove = "price-move", News = "news", Filing = "filing", Macro = "macro", Schedule = "schedule", PlanTrigger = "plan-trigger", Manual = "manual" });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ThesisUpdate {
    /// Left out for a new thesis.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 128))]
    pub thesis_id: Option<String>,
    pub subject: Asset,
    pub stance: Stance,
    pub status: ThesisStatus,
    #[schemars(length(min = 1))]
    pub claim: String,
    #[schemars(inner(length(min = 1)))]
    pub supporting_reasons: Vec<String>,
    #[schemars(inner(length(min = 1)))]
    pub invalidation_conditions: Vec<String>,
    #[schemars(inner(length(min = 1, max = 128)))]
    pub evidence_ids: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change_summary: Option<String>,
}

words!(Stance { Bullish = "BULLISH", Bearish = "BEARISH", Neutral = "NEUTRAL" });

words!(ThesisStatus { Active = "ACTIVE", Challenged = "CHALLENGED", Invalidated = "INVALIDATED", Realised = "REALISED", Retired = "RETIRED" });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct PriceLevel {
    pub purpose: LevelPurpose,
    pub asset: Asset,
    pub price: LevelPrice,
    #[schemars(length(min = 1))]
    pub reason: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(length(min = 1)))]
    pub thesis_refs: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    #[schemars(schema_with = "instant")]
    pub expires_at: Option<Timestamp>,
    /// The key of the watch or plan that stands guard at this level.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 128))]
    pub armed_key: Option<String>,
}

words!(LevelPurpose { Entry = "entry", Stop = "stop", TakeProfit = "take-profit" });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum LevelPrice {
    Point { value: Money },
    Band { low: Money, high: Money },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct EffectiveConstraint {
    pub field: ConstraintField,
    /// The mandate's limit, or null where it sets none.
    #[serde(default)]
    #[schemars(extend("x-nullable" = true))]
    pub declared: Option<f64>,
    pub effective: f64,
    #[schemars(length(min = 1))]
    pub reason: String,
    /// What would lift the tighter limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unlocks: Option<String>,
}

words!(ConstraintField { MaxPositionWeight = "maxPositionWeight", CashFloor = "cashFloor", MaxDrawdown = "maxDrawdown" });

fn instant(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "string",
        "format": "date-time",
        "pattern": r"^\d{4}-\d{2}-\d{2}T\d{2}:\d{2}:\d{2}(?:\.\d{1,9})?(?:Z|[+-]\d{2}:\d{2})$",
    })
}
