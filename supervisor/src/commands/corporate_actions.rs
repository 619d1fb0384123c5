//! `prices actions` and `prices confirm`, and the flags by which `prices remove` takes one split or dividend away.

use aumos_fund::{ActionKind, Fund, Listing};
use aumos_home::{Code, Error, Result};
use jiff::civil::Date;

use crate::output::{self, Format};
use crate::show;

#[derive(clap::Args)]
pub struct List {
    /// Only this asset's, such as AAPL or XNAS:AAPL
    #[arg(value_parser = aumos_fund::parse_listing)]
    asset: Option<Listing>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Confirm {
    /// Such as AAPL or XNAS:AAPL
    #[arg(value_parser = aumos_fund::parse_listing)]
    asset: Listing,
    /// The day of the jump, as `prices actions` shows it
    #[arg(value_parser = day)]
    date: Date,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Only {
    /// Remove only the split with this ex-date
    #[arg(long, value_name = "DATE", value_parser = day)]
    split: Option<Date>,
    /// Remove only the dividend with this ex-date
    #[arg(long, value_name = "DATE", value_parser = day)]
    dividend: Option<Date>,
}

fn day(typed: &str) -> std::result::Result<Date, &'static str> {
    typed.trim().parse().map_err(|_| "write a date as 2026-09-14")
}

impl List {
    pub fn run(self, fund: &Fund) -> Result {
        let found = fund.corporate_actions(self.asset.as_ref())?;
        self.format.print(&found, || show::portfolio::corporate_actions(&found))
    }
}

impl Confirm {
    pub fn run(self, fund: &Fund) -> Result {
        let jump = fund.confirm_move(&self.asset, self.date)?;
        self.format.print(&jump, || {
            format!(
                "The move of {} from {} to {} on {} is taken as real.",
                jump.asset, jump.before, jump.after, jump.day
            )
        })
    }
}

impl Only {
    /// Removes the split or the dividend of the asset `name`, if one was asked for.
    pub fn remove(self, fund: &Fund, name: &str) -> Option<Result> {
        let split = self.split.map(|day| (ActionKind::Split, day));
        let (kind, day) = split.or(self.dividend.map(|day| (ActionKind::Dividend, day)))?;
        Some(remove(fund, name, kind, day))
    }
}

fn remove(fund: &Fund, name: &str, kind: ActionKind, day: Date) -> Result {
    let asset = aumos_fund::parse_listing(name).map_err(|cause| Error::new(Code::BadUsage, cause))?;
    fund.remove_corporate_action(&asset, kind, day)?;
    output::text(&format!("Removed the {kind} of {asset} on {day}."))
}
