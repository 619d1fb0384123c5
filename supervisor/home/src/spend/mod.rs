//! What runs spend, against their budgets.

mod prices;

use aumos_amp::time::Timestamp;
use aumos_fund::{Fund, Instance, MonthSpend, Spend};
use jiff::tz::TimeZone;
use serde::Serialize;

pub use self::prices::PriceList;
use crate::controls::{Budget, Controls};
use crate::{Home, Result};

/// Names that claude turns into a model only when it runs.
const ALIASES: [&str; 7] = ["best", "default", "fable", "haiku", "opus", "opusplan", "sonnet"];

/// What an instance has spent in this calendar month of UTC.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ThisMonth {
    /// The total.
    #[serde(flatten)]
    pub spend: Spend,
    /// The most that it may be.
    pub month_budget: Option<Budget>,
}

impl ThisMonth {
    /// As it stands now.
    pub fn of(fund: &Fund, instance: &Instance) -> Result<Self> {
        Ok(Self {
            spend: fund.spend_this_month(&instance.id)?,
            month_budget: Controls::of(fund, instance)?.month_budget,
        })
    }
}

impl Budget {
    /// Whether `spend` leaves nothing of it.
    pub fn is_reached_by(self, spend: &Spend) -> bool {
        match self {
            Self::Usd(most) => spend.cost_usd >= most,
            Self::Tokens(most) => spend.tokens() >= most,
        }
    }

    /// `spend`, in this budget's unit.
    pub fn measure(self, spend: &Spend) -> String {
        match self {
            Self::Usd(_) => format!("an estimated {} USD", spend.cost_usd.round_dp(4).normalize()),
            Self::Tokens(_) => format!("{} tokens", spend.tokens()),
        }
    }
}

impl Controls {
    /// Whether they can be kept only if the model has a price.
    pub fn need_prices(&self) -> bool {
        [self.run_budget, self.month_budget].iter().any(|budget| matches!(budget, Some(Budget::Usd(_))))
    }
}

/// Refuses a budget in money for an instance whose model is known already, and has no price.
pub fn require_price(operator: &Home, instance: &Instance, controls: &Controls) -> Result {
    let is_alias = |model: &&str| ALIASES.contains(&model.to_lowercase().trim_end_matches("[1m]"));
    match instance.model.as_deref().filter(|model| !is_alias(model)) {
        Some(model) if controls.need_prices() => PriceList::load(operator)?.require(model),
        _ => Ok(()),
    }
}

/// Totals by month and instance, of all or of those that have or had the `name`.
pub fn by_month(fund: &Fund, name: Option<&str>, since: Option<Timestamp>) -> Result<Vec<MonthSpend>> {
    let mut months = fund.spend_by_month(since)?;
    let Some(name) = name else { return Ok(months) };
    months.retain(|month| month.instance == name || month.instance_id == name);
    if months.is_empty() {
        // A mistyped name must not pass for an instance that cost nothing.
        fund.instance(name)?;
    }
    Ok(months)
}

/// When the calendar month of UTC after that of `now` begins.
pub fn next_month(now: Timestamp) -> Option<Timestamp> {
    let first_day = now.to_zoned_datetime(TimeZone::UTC).date().last_of_month().tomorrow().ok()?;
    Some(first_day.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp())
}
