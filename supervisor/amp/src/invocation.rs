//! What a manager is asked: the document behind `invocation_read`.
//!
//! A host may write one itself. Members that we do not know then travel to the manager in `extra`, except among the
//! constraints, where a misspelt key would be a limit that silently means nothing.

use schemars::JsonSchema;
use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Number, Value};

use crate::proposal::{PriceLevel, Stance, ThesisStatus};
use crate::time::{self, Timestamp};
use crate::word::words;
use crate::{Action, Asset, AssetClass, EventKind, Money, PROTOCOL, Task, Trigger};

type Extra = Map<String, Value>;

/// One question to a manager, with the book that it is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(title = "aumos-supervisor invocation")]
pub struct Invocation {
    /// Always [`PROTOCOL`].
    #[serde(default = "protocol")]
    pub protocol: String,
    /// Chosen by whoever asks, and repeated in the answer.
    pub invocation_id: String,
    /// The instant to judge. Nothing later may be shown.
    #[serde(with = "time::wire")]
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub as_of: Timestamp,
    /// The tag of the language that the manager writes in.
    #[serde(default = "english")]
    pub language: String,
    /// The kind of review that is asked for.
    pub task: Task,
    /// The asset to review.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Asset>,
    /// The instance's settings, which fit the package's config schema.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<Value>,
    /// What the investor wants and forbids.
    pub mandate: Mandate,
    /// The book at `as_of`.
    pub portfolio: Portfolio,
    /// What has happened that no sealed judgement has yet been shown.
    #[serde(default)]
    pub events: Vec<Event>,
    /// The latest revision of each thesis.
    #[serde(default)]
    pub theses: Vec<Thesis>,
    /// This manager's earlier judgements.
    #[serde(default)]
    pub history: History,
    /// Absent means unknown, and empty means none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standing_plans: Option<Vec<StandingPlan>>,
    /// The levels that this manager has left standing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub price_levels: Vec<PriceLevel>,
    /// A host's own members, which reach the manager untouched.
    #[serde(flatten)]
    pub extra: Extra,
}

fn protocol() -> String {
    PROTOCOL.into()
}

fn english() -> String {
    "en".into()
}

/// The investor's aim and limits for one portfolio.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Mandate {
    /// The same for all its versions.
    pub mandate_id: String,
    /// Counts its changes, from 1.
    pub version: u32,
    /// What the portfolio is for, in the investor's words.
    pub objective: String,
    /// How far ahead a manager should look.
    pub horizon_days: u32,
    /// When this version came into force.
    #[serde(with = "time::wire")]
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub effective_from: Timestamp,
    /// What the Kernel enforces.
    pub constraints: Constraints,
    /// A host's own members.
    #[serde(flatten)]
    pub extra: Extra,
}

/// Limits are fractions of the portfolio's value. One that is not set is left out, and is never 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Constraints {
    /// The currency that the portfolio is valued in.
    pub base_currency: String,
    /// The classes whose positions may grow.
    pub allowed_asset_classes: Vec<AssetClass>,
    /// The most that one symbol may weigh, over all venues.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_position_weight: Option<f64>,
    /// The least that must stay in cash.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cash_floor: Option<f64>,
    /// Told to the manager, and not enforced.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_drawdown: Option<f64>,
    /// Whether a position may be below zero.
    #[serde(default)]
    pub allow_shorting: bool,
    /// Whether longs and shorts together may pass the portfolio's value.
    #[serde(default)]
    pub allow_leverage: bool,
    /// The symbols whose positions may not grow.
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Portfolio {
    /// Its name, which a host may leave out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub portfolio_id: Option<String>,
    /// The currency of its total, its cash and its market values.
    pub base_currency: String,
    /// What all of it is worth.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total_value: Option<Money>,
    /// All cash that has a rate, in the base currency.
    pub cash: Money,
    /// The cash as it is held.
    #[serde(default)]
    pub cash_by_currency: Vec<Cash>,
    /// The rates that it was marked with.
    #[serde(default)]
    pub fx_rates: Vec<FxRate>,
    /// What it holds, cash aside.
    pub positions: Vec<Position>,
    /// What keeps it from having a total.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unpriced: Vec<Unpriced>,
    /// Further members, which reach the manager untouched.
    #[serde(flatten)]
    pub extra: Extra,
}

/// The balance in one currency. A manager is also shown it as `value`, a plain number of whole units.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
pub struct Cash {
    /// Its ISO 4217 code.
    pub currency: String,
    /// The balance, in that currency.
    pub amount: Money,
}

impl Serialize for Cash {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut row = to.serialize_struct("Cash", 3)?;
        row.serialize_field("currency", &self.currency)?;
        row.serialize_field("amount", &self.amount)?;
        row.serialize_field("value", &self.amount.digits().parse::<Number>().ok())?;
        row.end()
    }
}

/// One `base` buys `rate` of `quote`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FxRate {
    /// The currency that is priced.
    pub base: String,
    /// The currency that it is priced in.
    pub quote: String,
    /// In whole units of each.
    pub rate: f64,
    /// When it came into force.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub as_of: Option<Timestamp>,
    /// A host's own members.
    #[serde(flatten)]
    pub extra: Extra,
}

/// One holding, marked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Position {
    /// What is held.
    pub asset: Asset,
    /// The investor's file gave no class, so `asset.class` is a guess.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub class_assumed: bool,
    /// Its share of the total, below zero for a short.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub weight: Option<f64>,
    /// How many units are held.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quantity: Option<f64>,
    /// What it is worth, in the base currency.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub market_value: Option<Money>,
    /// The close that it is marked at, in its own currency.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub price: Option<Money>,
    /// The day of that close.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub price_as_of: Option<Timestamp>,
    /// What one unit cost, in its own currency.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub average_cost: Option<Money>,
    /// Absent where no judgement is known to have named it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// Who looks after it.
    #[serde(default)]
    pub assignment: Assignment,
    /// A host's own members.
    #[serde(flatten)]
    pub extra: Extra,
}

/// A holding or a currency that could not be valued.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Unpriced {
    /// The holding's symbol, or the currency's code.
    pub symbol: String,
    /// Which price or rate is missing.
    pub reason: String,
}

/// The earliest judgement on this book that names a position's asset.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    /// The id under which it was sealed.
    pub decision_id: String,
    /// The instant that it judged.
    #[serde(with = "time::wire")]
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub as_of: Timestamp,
}

/// Which manager looks after a position.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Assignment {
    /// Whether anyone does, and why not.
    pub state: AssignmentState,
    /// The instance that does.
    #[serde(default)]
    pub manager_instance_id: Option<String>,
}

impl Default for Assignment {
    fn default() -> Self {
        Self { state: AssignmentState::None, manager_instance_id: None }
    }
}

words! {
    /// Whether a manager looks after a position.
    AssignmentState {
        /// One does.
        Assigned = "assigned",
        /// None ever has.
        None = "none",
        /// The investor took it back.
        Released = "released",
        /// The one that did was removed.
        Departed = "departed",
    }
}

/// Something that happened, which a manager may want to act on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    /// Posting the same id again tells nobody twice.
    pub event_id: String,
    /// What an `event` plan is matched against.
    pub kind: EventKind,
    /// The asset that it concerns.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Asset>,
    /// When it happened.
    #[serde(with = "time::wire")]
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub occurred_at: Timestamp,
    /// When the host learnt of it.
    #[serde(with = "time::wire")]
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub detected_at: Timestamp,
    /// What happened, in words.
    pub summary: String,
    /// Ours is `low`, `medium` or `high`. The protocol fixes no scale, so a host may use its own.
    #[serde(default)]
    pub materiality: Value,
    /// The Evidence behind it.
    #[serde(default)]
    pub evidence_ids: Vec<String>,
    /// The plan that came true, for a `plan-trigger`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan_id: Option<String>,
    /// A host's own members.
    #[serde(flatten)]
    pub extra: Extra,
}

/// One revision of a thesis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Thesis {
    /// The same for all its revisions.
    pub thesis_id: String,
    /// Counts its revisions, from 1.
    pub version: u32,
    /// The asset that it is about.
    pub subject: Asset,
    /// Which way it expects the price to go.
    pub stance: Stance,
    /// Whether it still holds.
    pub status: ThesisStatus,
    /// What is believed.
    pub claim: String,
    /// Why it is believed.
    #[serde(default)]
    pub supporting_reasons: Vec<String>,
    /// What would prove it wrong.
    #[serde(default)]
    pub invalidation_conditions: Vec<String>,
    /// The Evidence that it rests on.
    #[serde(default)]
    pub evidence_ids: Vec<String>,
    /// How it differs from the revision before.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change_summary: Option<String>,
    /// The instant judged by the run that wrote it.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub as_of: Option<Timestamp>,
    /// Who wrote this revision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub manager_instance_id: Option<String>,
    /// A host's own members.
    #[serde(flatten)]
    pub extra: Extra,
}

/// What one manager has decided before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct History {
    /// How many judgements there are, listed or not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total_decisions: Option<i64>,
    /// Newest first.
    #[serde(default, with = "crate::past_decisions")]
    #[schemars(with = "Vec<PastDecision>")]
    pub recent_decisions: Vec<PastDecision>,
    /// A host's own members.
    #[serde(flatten)]
    pub extra: Extra,
}

/// An earlier judgement, and what came of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PastDecision {
    /// The id under which it was sealed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decision_id: Option<String>,
    /// The instant that it judged.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "time::wire_option")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub as_of: Option<Timestamp>,
    /// As the manager proposed.
    pub proposed_action: Action,
    /// As the Kernel ruled.
    pub action: Action,
    /// The asset that it was about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Asset>,
    /// The conclusion of its rationale.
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
    /// A host's own members.
    #[serde(flatten)]
    pub extra: Extra,
}

/// A plan that no longer stands. Further members, such as its `intent` and `trigger`, reach the manager untouched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EndedPlan {
    /// The id that it was given when it was armed.
    pub plan_id: String,
    /// How it ended.
    pub fate: Fate,
    /// `this-run` if it woke this run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub review: Option<String>,
}

words! {
    /// How a plan ended.
    Fate {
        /// Its trigger came true.
        Fired = "fired",
        /// The same subject, intent and trigger were armed again.
        Replaced = "replaced",
        /// It expired.
        Lapsed = "lapsed",
    }
}

/// A plan that is armed, and waits for its trigger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct StandingPlan {
    /// Given when it was armed.
    pub plan_id: String,
    /// Only what happens after this can fire it.
    #[serde(with = "time::wire")]
    #[schemars(with = "String", extend("format" = "date-time"))]
    pub armed_at: Timestamp,
    /// The judgement that armed it.
    pub armed_by_decision_id: String,
    /// When it lapses, if ever.
    #[serde(default, with = "time::wire_option")]
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    pub expires_at: Option<Timestamp>,
    /// The name that a price level points at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The asset that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Asset>,
    /// What the manager means to do when it is woken.
    pub intent: String,
    /// What wakes the manager.
    pub trigger: Trigger,
    /// A host's own members.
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
