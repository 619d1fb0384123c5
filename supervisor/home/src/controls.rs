//! What the operator holds an instance's runs to: their network, the vendor's token, spending, and waking themselves.

use std::fmt;
use std::str::FromStr;

use aumos_fund::{Fund, Instance};
use aumos_plan::{Allow, NetworkMode};
use rust_decimal::Decimal;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Code, Error, Home, Result};

/// How often an instance's plans may wake it in a day, unless its controls or the service's settings say otherwise.
pub const USUAL_WAKES_PER_DAY: u32 = 24;

/// So that a list stays short enough to be read at consent.
const MOST_ALLOWED: usize = 1000;

/// One instance's controls, or the defaults that a new instance starts with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Controls {
    /// How much of the network its runs reach.
    pub network: NetworkMode,
    /// The hosts that they reach beyond that, sorted.
    pub allow: Vec<Allow>,
    /// Where the vendor's token is kept during a run.
    pub token: TokenPlace,
    /// The most that one run may spend.
    pub run_budget: Option<Budget>,
    /// The most that its runs may spend in a calendar month.
    pub month_budget: Option<Budget>,
    /// How often its own plans may wake it in a day, in place of the service's `plan_wakes_per_day`.
    pub wakes_per_day: Option<u32>,
}

impl Default for Controls {
    fn default() -> Self {
        let (network, token) = (NetworkMode::Web, TokenPlace::Outside);
        Self { network, allow: Vec::new(), token, run_budget: None, month_budget: None, wakes_per_day: None }
    }
}

impl Controls {
    /// What the runs of `instance` are held to. One that was never given controls of its own follows the defaults.
    pub fn of(fund: &Fund, instance: &Instance) -> Result<Self> {
        fund.controls(Some(&instance.id))?.map_or_else(|| Self::defaults(fund), Self::from_stored)
    }

    /// What a new instance starts with. A fund made before there were controls has `open` and `inside` here.
    pub fn defaults(fund: &Fund) -> Result<Self> {
        fund.controls(None)?.map_or_else(|| Ok(Self::default()), Self::from_stored)
    }

    /// Like [`Self::defaults`], for a command that should make no fund where `home` has none.
    pub(crate) fn defaults_in(home: &Home) -> Result<Self> {
        if home.path().join("fund.db").exists() { Self::defaults(&home.open_fund()?) } else { Ok(Self::default()) }
    }

    /// A control that this release does not know is one that it could not enforce, so it is refused.
    fn from_stored(stored: Value) -> Result<Self> {
        Self::deserialize(stored).map_err(|error| {
            let message = format!("the stored settings cannot be read ({error}); upgrade aumos-supervisor");
            Error::new(Code::NewerFormat, message)
        })
    }

    pub(crate) fn to_stored(&self) -> Value {
        json!(self)
    }
}

/// Changes to [`Controls`]. Whatever is left out stays as it is, and `Some(None)` lifts a limit.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ControlChanges {
    /// The new [`Controls::network`].
    pub network: Option<NetworkMode>,
    /// Each entry is added to the list, in order, and `None` empties it.
    pub allow: Vec<Option<Allow>>,
    /// The new [`Controls::token`].
    pub token: Option<TokenPlace>,
    /// The new [`Controls::run_budget`].
    pub run_budget: Option<Option<Budget>>,
    /// The new [`Controls::month_budget`].
    pub month_budget: Option<Option<Budget>>,
    /// The new [`Controls::wakes_per_day`].
    pub wakes_per_day: Option<Option<u32>>,
}

impl ControlChanges {
    /// `controls`, with these changes made.
    pub fn applied_to(&self, controls: Controls) -> Result<Controls> {
        let mut allow = controls.allow;
        for entry in &self.allow {
            match entry {
                Some(entry) => allow.push(entry.clone()),
                None => allow.clear(),
            }
        }
        allow.sort();
        allow.dedup();
        if allow.len() > MOST_ALLOWED {
            let message =
                format!("at most {MOST_ALLOWED} hosts can be allowed; use *.name, or clear them with `--allow none`");
            return Err(Error::new(Code::BadUsage, message));
        }

        Ok(Controls {
            network: self.network.unwrap_or(controls.network),
            allow,
            token: self.token.unwrap_or(controls.token),
            run_budget: self.run_budget.unwrap_or(controls.run_budget),
            month_budget: self.month_budget.unwrap_or(controls.month_budget),
            wakes_per_day: self.wakes_per_day.unwrap_or(controls.wakes_per_day),
        })
    }
}

/// Where the vendor's token is kept during a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum TokenPlace {
    /// With the supervisor. The run gets a dummy.
    Outside,
    /// In the run, where the package can read it.
    Inside,
}

impl fmt::Display for TokenPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Outside { "outside" } else { "inside" })
    }
}

impl FromStr for TokenPlace {
    type Err = String;

    fn from_str(typed: &str) -> std::result::Result<Self, String> {
        let is_meant = |place: &Self| typed.trim().eq_ignore_ascii_case(&place.to_string());
        [Self::Outside, Self::Inside].into_iter().find(is_meant).ok_or_else(|| "write outside or inside".into())
    }
}

/// A limit on what the model is asked for. It is written as `5 USD` or `2000000 tokens`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Budget {
    /// Dollars, at the vendor's list price.
    Usd(Decimal),
    /// Tokens of every kind together.
    Tokens(u64),
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Usd(dollars) => write!(f, "{dollars} USD"),
            Self::Tokens(tokens) => write!(f, "{tokens} tokens"),
        }
    }
}

impl FromStr for Budget {
    type Err = String;

    /// Also takes `$5`, `USD 5`, `5usd` and `2,000,000 tokens`.
    fn from_str(typed: &str) -> std::result::Result<Self, String> {
        let is_of_unit = |c: char| c.is_alphabetic() || c == '$' || c.is_whitespace();
        let number = typed.trim_matches(is_of_unit);
        let unit = typed.replacen(number, "", 1).trim().to_lowercase();

        let advice = r#"write an amount and its unit, such as "5 USD" or "2000000 tokens", or none"#;
        let amount = amount(number).ok_or(advice)?;
        if amount.is_zero() {
            return Err("a budget is above zero; `none` lifts it, and `pause` stops an instance".into());
        }
        match unit.as_str() {
            "usd" | "$" => Ok(Self::Usd(amount)),
            "tokens" | "token" if amount.is_integer() => amount.try_into().map(Self::Tokens).map_err(|_| advice.into()),
            currency if currency.len() == 3 => Err(format!("models are priced in USD; {advice}")),
            _ => Err(advice.into()),
        }
    }
}

/// Commas must part thousands, so that the `2,50` of a decimal comma is never read as 250.
fn amount(number: &str) -> Option<Decimal> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let mut groups = whole.split(',');
    let leads_well = groups.next().is_some_and(|first| !whole.contains(',') || (first.len() <= 3 && first >= "1"));
    let is_plain = number.chars().all(|c| c.is_ascii_digit() || ",.".contains(c)) && !fraction.contains(',');
    if !(is_plain && leads_well && groups.all(|group| group.len() == 3)) {
        return None;
    }
    number.replace(',', "").parse().ok().map(|amount: Decimal| amount.normalize())
}

impl From<Budget> for String {
    fn from(budget: Budget) -> Self {
        budget.to_string()
    }
}

impl TryFrom<String> for Budget {
    type Error = String;

    fn try_from(stored: String) -> std::result::Result<Self, String> {
        stored.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_budget_is_read_as_people_write_it_and_never_guessed_at() {
        for (typed, read) in [
            ("5 USD", "5 USD"),
            (" $0.50", "0.5 USD"),
            ("usd 1,200.25", "1200.25 USD"),
            ("5usd", "5 USD"),
            ("2,000,000 Tokens", "2000000 tokens"),
        ] {
            assert_eq!(typed.parse::<Budget>().map(String::from).as_deref(), Ok(read));
        }
        for typed in
            ["", "5", "USD", "5 EUR", "2,50 USD", "0,500 USD", "-1 USD", "0 USD", "1.5 tokens", "2M tokens", "1e3 USD"]
        {
            assert!(typed.parse::<Budget>().is_err(), "{typed}");
        }
    }
}
