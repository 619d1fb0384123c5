//! Commands on the portfolio, its orders and the journal.

mod journal;
mod mandate;
mod orders;
mod portfolio;
mod prices;
mod report;
mod shown;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use aumos_fund::{DecimalMark, Fund, FundError, LARGEST_IMPORT};

use crate::failure::{Failure, Result};
use crate::home::Home;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Import holdings, show them marked, and set the mandate
    #[command(subcommand)]
    Portfolio(portfolio::Command),
    /// Import daily prices, exchange rates, splits and dividends
    #[command(subcommand)]
    Prices(prices::Command),
    /// See, approve or reject the orders that managers' judgements imply
    #[command(subcommand)]
    Orders(orders::Command),
    /// Write one HTML page of the forward record, pending orders and recent runs
    Report(report::Command),
    /// Check or export the hash-chained record of everything that was decided
    #[command(subcommand)]
    Journal(journal::Command),
}

impl Command {
    pub fn run(self) -> Result {
        let home = Home::open()?;
        let fund = open_fund(&home)?;
        match self {
            Self::Portfolio(command) => command.run(&fund),
            Self::Prices(command) => command.run(&fund),
            Self::Orders(command) => command.run(&fund),
            Self::Report(command) => command.run(&home, &fund),
            Self::Journal(command) => command.run(&fund),
        }
    }
}

/// The fund of `home`, which asks that home's broker logins for prices before its imported ones.
pub fn open_fund(home: &Home) -> Result<Fund> {
    let path = home.path().to_owned();
    Ok(Fund::open(path.join("fund.db"))?.with_price_sources(move |_| aumos_sources::price_sources(&path)))
}

impl From<FundError> for Failure {
    fn from(error: FundError) -> Self {
        if error.is_bad_input() { Self::bad_input(error.code(), error) } else { Self::failed(error.code(), error) }
    }
}

/// A file that a person names, or stdin for `-`. One byte past the limit is enough for it to be refused.
fn read_input(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut read = |from: &mut dyn Read| from.take(LARGEST_IMPORT as u64 + 1).read_to_end(&mut bytes);
    let done =
        if path == "-" { read(&mut std::io::stdin()) } else { File::open(path).and_then(|mut file| read(&mut file)) };
    done.map_err(|error| Failure::bad_input("unreadable-file", format!("cannot read {}: {error}", path.display())))?;
    Ok(bytes)
}

/// For `map_err`: says which file the fund could not read.
fn importing(path: &Path) -> impl FnOnce(FundError) -> Failure {
    move |error| match error {
        FundError::Unreadable(_) => {
            Failure::bad_input(error.code(), format!("nothing was imported from {}: {error}", path.display()))
        }
        other => other.into(),
    }
}

fn decimal_mark(typed: &str) -> std::result::Result<DecimalMark, &'static str> {
    match typed.to_lowercase().as_str() {
        "point" | "." => Ok(DecimalMark::Point),
        "comma" | "," => Ok(DecimalMark::Comma),
        _ => Err("write point or comma"),
    }
}
