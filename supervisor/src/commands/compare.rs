//! `compare` and `portfolio history`.

use aumos_amp::time::{self, Timestamp};
use aumos_fund::{Fund, Listing};
use aumos_home::Result;
use aumos_run::Comparison;
use serde_json::json;

use super::portfolio;
use crate::output::{self, Format};
use crate::show;

#[derive(clap::Args)]
pub struct Command {
    /// The portfolios to compare [default: all]
    #[arg(value_name = "PORTFOLIO")]
    portfolios: Vec<String>,
    #[command(flatten)]
    basis: Basis,
    #[command(flatten)]
    format: Format,
}

/// What `compare` and `report` measure against.
#[derive(clap::Args)]
pub struct Basis {
    /// Measure from then [default: each portfolio's first day]
    #[arg(long, value_name = "TIME", value_parser = time::parse_or_date)]
    since: Option<Timestamp>,
    /// An asset to measure against, such as SPY. It needs prices, as a holding does
    #[arg(long, value_name = "ASSET", value_parser = aumos_fund::parse_listing)]
    benchmark: Option<Listing>,
}

#[derive(clap::Args)]
pub struct History {
    /// May be left out where there is only one portfolio
    id: Option<String>,
    /// Start then [default: the portfolio's first day]
    #[arg(long, value_name = "TIME", value_parser = time::parse_or_date)]
    since: Option<Timestamp>,
    /// Print CSV, for a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    format: Format,
}

impl Command {
    pub fn run(self, fund: &Fund) -> Result {
        let comparison = self.basis.compare(fund, &self.portfolios)?;
        self.format.print(&comparison, || show::comparison::comparison(&comparison))
    }
}

impl Basis {
    pub fn compare(&self, fund: &Fund, portfolios: &[String]) -> Result<Comparison> {
        aumos_run::compare(fund, portfolios, self.since, self.benchmark.as_ref())
    }
}

impl History {
    pub fn run(self, fund: &Fund) -> Result {
        let portfolio = portfolio::chosen(fund, self.id)?;
        let performance = fund.performance(&[portfolio], self.since, None)?.remove(0);
        if self.csv {
            return output::text(&show::comparison::history_csv(&performance));
        }

        let mut history = json!(performance.portfolio);
        history["days"] = json!(performance.days);
        self.format.print(&history, || show::comparison::history(&performance))
    }
}
