//! `portfolio mandate`.

use std::path::{Path, PathBuf};

use aumos_amp::AssetClass;
use aumos_amp::invocation::Mandate;
use aumos_fund::{Exclusion, Fund};
use aumos_home::{Code, Error, Result};
use clap::builder::BoolishValueParser;
use rust_decimal::Decimal;
use serde_json::{Map, Value, json};

use super::{input, portfolio};
use crate::output::Format;
use crate::show;

#[derive(clap::Args)]
#[command(after_help = "A weight is written 10% or 0.1, and `none` lifts the limit. What is not given stays as it is.")]
pub struct Command {
    /// May be left out where there is only one portfolio
    id: Option<String>,
    /// Take the changes from a JSON file, such as `--json` prints
    #[arg(long)]
    file: Option<PathBuf>,
    /// What the portfolio is for, in your own words
    #[arg(long, value_name = "TEXT")]
    objective: Option<String>,
    /// How far ahead managers should look
    #[arg(long, value_name = "DAYS")]
    horizon_days: Option<u32>,
    /// The most that one symbol may weigh
    #[arg(long, value_name = "WEIGHT", value_parser = limit)]
    max_position_weight: Option<Limit>,
    /// The least that must stay in cash
    #[arg(long, value_name = "WEIGHT", value_parser = limit)]
    cash_floor: Option<Limit>,
    /// The fall that you can bear; managers are told, and it is not enforced
    #[arg(long, value_name = "WEIGHT", value_parser = limit)]
    max_drawdown: Option<Limit>,
    /// The classes that may be bought, of equity, etf, crypto and cash
    #[arg(long, value_name = "CLASS,...", value_delimiter = ',', value_parser = |typed: &str| typed.trim().parse::<AssetClass>())]
    classes: Option<Vec<AssetClass>>,
    /// The symbols that may not be bought, or "" for none
    #[arg(long, value_name = "SYMBOL,...", value_delimiter = ',')]
    exclude: Option<Vec<String>>,
    /// Whether a position may be short
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    shorting: Option<bool>,
    /// Whether positions may add up to more than the portfolio
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    leverage: Option<bool>,
    #[command(flatten)]
    format: Format,
}

/// The mandate, and what its exclusions come to.
#[derive(serde::Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    mandate: &'a Mandate,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    exclusions: &'a [Exclusion],
}

/// A weight, or none where the limit is lifted.
#[derive(Clone, Copy, serde::Serialize)]
struct Limit(Option<f64>);

fn limit(typed: &str) -> std::result::Result<Limit, &'static str> {
    if typed.eq_ignore_ascii_case("none") {
        return Ok(Limit(None));
    }
    let (digits, whole) =
        typed.trim().strip_suffix('%').map_or((typed, Decimal::ONE), |digits| (digits, Decimal::ONE_HUNDRED));
    let fraction = digits.trim().parse::<Decimal>().ok().and_then(|number| (number / whole).to_string().parse().ok());
    fraction.map(|fraction| Limit(Some(fraction))).ok_or("write 10% or 0.1, or none")
}

impl Command {
    pub fn run(self, fund: &Fund) -> Result {
        let id = portfolio::chosen(fund, self.id.clone())?.id;
        let changes = self.changes()?;
        let mandate = if changes.is_empty() { fund.mandate(&id)? } else { fund.change_mandate(&id, &changes.into())? };

        let exclusions = fund.exclusions(&id)?;
        for Exclusion { written, .. } in exclusions.iter().filter(|exclusion| exclusion.matches.is_empty()) {
            tracing::warn!("the exclusion {written} matches nothing that is held or priced; check its spelling");
        }
        let shown = Shown { mandate: &mandate, exclusions: &exclusions };
        self.format.print(&shown, || show::portfolio::mandate(&id, &mandate, &exclusions))
    }

    /// The file's, and over them the flags'.
    fn changes(&self) -> Result<Map<String, Value>> {
        let mut changes = self.file.as_deref().map(changes_in).transpose()?.unwrap_or_default();

        let excluded =
            self.exclude.as_ref().map(|all| Vec::from_iter(all.iter().filter(|symbol| !symbol.trim().is_empty())));
        let flags = [
            ("objective", self.objective.as_ref().map(|given| json!(given))),
            ("horizonDays", self.horizon_days.map(Value::from)),
            ("maxPositionWeight", self.max_position_weight.map(|given| json!(given))),
            ("cashFloor", self.cash_floor.map(|given| json!(given))),
            ("maxDrawdown", self.max_drawdown.map(|given| json!(given))),
            ("allowedAssetClasses", self.classes.as_ref().map(|given| json!(given))),
            ("excludedSymbols", excluded.map(|given| json!(given))),
            ("allowShorting", self.shorting.map(Value::from)),
            ("allowLeverage", self.leverage.map(Value::from)),
        ];
        changes.extend(flags.into_iter().filter_map(|(key, given)| Some((key.into(), given?))));
        Ok(changes)
    }
}

/// The members of a mandate file, with its constraints beside the others, so that a flag can take the place of one.
fn changes_in(path: &Path) -> Result<Map<String, Value>> {
    let refuse = |cause: &str| Error::new(Code::UnreadableFile, format!("{}: {cause}", path.display()));
    let file = aumos_amp::json::parse(&input::read(path)?).map_err(|error| refuse(&error.to_string()))?;
    let members = file.as_object().filter(|members| !members.is_empty());
    let mut changes =
        members.cloned().ok_or_else(|| refuse("a mandate is an object, such as {\"cashFloor\": 0.05}"))?;

    if let Some(constraints) = file["constraints"].as_object() {
        changes.remove("constraints");
        changes.extend(constraints.clone());
    }
    Ok(changes)
}
