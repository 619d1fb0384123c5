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
    /// The asset that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Asset>,
    /// How sure the manager is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 1))]
    pub confidence: Option<f64>,
    /// The theses relied on, each as id@version. May be empty.
    #[schemars(inner(length(min = 1)))]
    pub thesis_refs: Vec<String>,
    /// A WAIT or a WATCH is argued as fully as a BUY.
    pub rationale: Rationale,
    /// What the manager expects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub forecast: Option<Forecast>,
    /// A weight is a fraction of the portfolio, and is the total held afterwards, not a change.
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
    /// New theses, and revisions.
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
    /// Checks a proposal against the schema, and reports all its faults at once.
    pub fn from_value(value: &Value) -> Result<Self, Vec<Issue>> {
        schema::read(proposal_schema(), value)
    }

    /// `target` and then `targets`, keeping only the last entry for cash and for each spelling of an asset. The Kernel
    /// also merges different spellings of one asset, so this is not the list that it rules on.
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

    /// Each asset that its subject, a target, a thesis, a plan or a price level names, with repeats.
    pub fn named_assets(&self) -> impl Iterator<Item = &Asset> {
        let of_targets = self.target.iter().chain(&self.targets).filter_map(Target::asset);
        let of_theses = self.thesis_updates.iter().map(|update| &update.subject);
        let of_plans = self.armed().flat_map(|plan| plan.subject.iter().chain(plan.trigger.named_asset()));
        let of_levels = self.price_levels.iter().flatten().map(|level| &level.asset);
        self.subject.iter().chain(of_targets).chain(of_theses).chain(of_plans).chain(of_levels)
    }
}

words! {
    /// What a judgement comes to.
    Action {
        /// Change nothing.
        Wait = "WAIT",
        /// Change nothing, and be woken on a condition.
        Watch = "WATCH",
        /// Open or add to a position.
        Buy = "BUY",
        /// Reduce or leave a position.
        Sell = "SELL",
        /// Move a position to another weight.
        Resize = "RESIZE",
        /// Take a position that offsets a risk.
        Hedge = "HEDGE",
        /// Move several positions at once.
        Rebalance = "REBALANCE",
    }
}

impl Action {
    /// Whether it needs a target, and can lead to orders.
    pub fn moves_the_book(self) -> bool {
        !matches!(self, Self::Wait | Self::Watch)
    }
}

/// A WAIT or a WATCH is argued as fully as a BUY.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Rationale {
    /// The judgement, in a sentence.
    #[schemars(length(min = 1))]
    pub conclusion: String,
    /// What speaks for it.
    #[schemars(inner(length(min = 1)))]
    pub key_reasons: Vec<String>,
    /// What speaks against it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(length(min = 1)))]
    pub counter_arguments: Vec<String>,
    /// What could go wrong.
    #[schemars(inner(length(min = 1)))]
    pub risks: Vec<String>,
    /// What is not known.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(length(min = 1)))]
    pub uncertainty: Vec<String>,
}

/// What a manager expects of its judgement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Forecast {
    /// How far ahead it looks.
    #[schemars(range(min = 1, max = 9_007_199_254_740_991_u64))]
    pub horizon_days: u64,
    /// Low and high, as fractions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_return_range: Option<[f64; 2]>,
    /// How sure the manager is of the range.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 1))]
    pub confidence: Option<f64>,
}

/// A weight is a fraction of the portfolio, and is the total held afterwards, not a change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Target {
    /// Hold this much of an asset.
    PositionWeight {
        /// What to hold.
        asset: Asset,
        /// Below zero for a short.
        target_weight: f64,
    },
    /// Hold this much in cash.
    CashWeight {
        /// Met by selling the positions that no target names.
        target_weight: f64,
    },
    /// Hold none of an asset.
    Exit {
        /// What to leave.
        asset: Asset,
    },
}

impl Target {
    /// The asset that it names, which a cash target does not.
    pub fn asset(&self) -> Option<&Asset> {
        match self {
            Self::PositionWeight { asset, .. } | Self::Exit { asset } => Some(asset),
            Self::CashWeight { .. } => None,
        }
    }
}

/// A condition to be woken on, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Plan {
    /// A name for a price level's armedKey to point at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 128))]
    pub key: Option<String>,
    /// The asset that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Asset>,
    /// What to do when woken.
    #[schemars(length(min = 1))]
    pub intent: String,
    /// What wakes the manager.
    pub trigger: Trigger,
    /// When it lapses.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    #[schemars(schema_with = "instant")]
    pub expires_at: Option<Timestamp>,
}

/// The condition on which a plan fires.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum Trigger {
    /// A close at or under a price.
    PriceBelow {
        /// Whose close.
        asset: Asset,
        /// Of one unit.
        price: Money,
    },
    /// A close at or over a price.
    PriceAbove {
        /// Whose close.
        asset: Asset,
        /// Of one unit.
        price: Money,
    },
    /// A weight that has moved.
    WeightDrift {
        /// Whose weight.
        asset: Asset,
        /// How far, as a fraction of the portfolio.
        beyond: f64,
    },
    /// An instant.
    AtTime {
        /// With its offset.
        #[serde(with = "time::wire")]
        #[schemars(schema_with = "instant")]
        at: Timestamp,
        /// The cadence that at was worked out from. It is shown, and wakes nothing.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[schemars(extend("x-nullable" = true))]
        rule: Option<Schedule>,
    },
    /// A posted event.
    Event {
        /// Its kind.
        event_kind: EventKind,
        /// Left out for any asset.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        subject: Option<Asset>,
    },
}

impl Trigger {
    /// The asset that it watches, if it names one.
    pub fn named_asset(&self) -> Option<&Asset> {
        match self {
            Self::PriceBelow { asset, .. } | Self::PriceAbove { asset, .. } | Self::WeightDrift { asset, .. } => {
                Some(asset)
            }
            Self::AtTime { .. } => None,
            Self::Event { subject, .. } => subject.as_ref(),
        }
    }
}

words! {
    /// What sort of thing has happened.
    EventKind {
        /// A company reported its results.
        Earnings = "earnings",
        /// A price moved sharply.
        PriceMove = "price-move",
        /// A story was published.
        News = "news",
        /// A company filed with its regulator.
        Filing = "filing",
        /// Something happened to the economy.
        Macro = "macro",
        /// A scheduled time came.
        Schedule = "schedule",
        /// One of the manager's own plans fired.
        PlanTrigger = "plan-trigger",
        /// The investor said so.
        Manual = "manual",
    }
}

/// A new thesis, or the next revision of one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ThesisUpdate {
    /// Left out for a new thesis.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 128))]
    pub thesis_id: Option<String>,
    /// The asset that it is about.
    pub subject: Asset,
    /// Which way the price should go.
    pub stance: Stance,
    /// Whether it still holds.
    pub status: ThesisStatus,
    /// What is believed.
    #[schemars(length(min = 1))]
    pub claim: String,
    /// Why it is believed.
    #[schemars(inner(length(min = 1)))]
    pub supporting_reasons: Vec<String>,
    /// What would prove it wrong.
    #[schemars(inner(length(min = 1)))]
    pub invalidation_conditions: Vec<String>,
    /// The Evidence that it rests on.
    #[schemars(inner(length(min = 1, max = 128)))]
    pub evidence_ids: Vec<String>,
    /// What has changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change_summary: Option<String>,
}

words! {
    /// Which way a thesis expects the price to go.
    Stance {
        /// Up.
        Bullish = "BULLISH",
        /// Down.
        Bearish = "BEARISH",
        /// Neither.
        Neutral = "NEUTRAL",
    }
}

words! {
    /// Whether a thesis still holds.
    ThesisStatus {
        /// It does.
        Active = "ACTIVE",
        /// Something has cast doubt on it.
        Challenged = "CHALLENGED",
        /// It was proved wrong.
        Invalidated = "INVALIDATED",
        /// It came true.
        Realised = "REALISED",
        /// It is no longer followed.
        Retired = "RETIRED",
    }
}

/// A price that matters to the manager. It is shown, and wakes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct PriceLevel {
    /// What would be done there.
    pub purpose: LevelPurpose,
    /// Whose price.
    pub asset: Asset,
    /// A point or a band.
    pub price: LevelPrice,
    /// Why there.
    #[schemars(length(min = 1))]
    pub reason: String,
    /// The theses behind it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(inner(length(min = 1)))]
    pub thesis_refs: Vec<String>,
    /// When it lapses.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    #[schemars(schema_with = "instant")]
    pub expires_at: Option<Timestamp>,
    /// The key of the watch or plan that stands guard at this level.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 128))]
    pub armed_key: Option<String>,
}

words! {
    /// What a manager would do at a price level.
    LevelPurpose {
        /// Buy.
        Entry = "entry",
        /// Sell, to limit a loss.
        Stop = "stop",
        /// Sell, to keep a gain.
        TakeProfit = "take-profit",
    }
}

/// Where a price level lies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum LevelPrice {
    /// One price.
    Point {
        /// Of one unit.
        value: Money,
    },
    /// A range of prices.
    Band {
        /// Its lower end.
        low: Money,
        /// Its upper end.
        high: Money,
    },
}

/// A limit that the manager held tighter than the mandate does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct EffectiveConstraint {
    /// Which limit.
    pub field: ConstraintField,
    /// The mandate's limit, or null where it sets none.
    #[serde(default)]
    #[schemars(extend("x-nullable" = true))]
    pub declared: Option<f64>,
    /// The limit that was kept.
    pub effective: f64,
    /// Why it was tighter.
    #[schemars(length(min = 1))]
    pub reason: String,
    /// What would lift the tighter limit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unlocks: Option<String>,
}

words! {
    /// The limits of a mandate that are fractions.
    ConstraintField {
        /// The most that one symbol may weigh.
        MaxPositionWeight = "maxPositionWeight",
        /// The least that must stay in cash.
        CashFloor = "cashFloor",
        /// The fall that the investor can bear.
        MaxDrawdown = "maxDrawdown",
    }
}

fn instant(_: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "type": "string",
        "format": "date-time",
        "pattern": r"^\d{4}-\d{2}-\d{2}T\d{2}:\d{2}:\d{2}(?:\.\d{1,9})?(?:Z|[+-]\d{2}:\d{2})$",
    })
}
