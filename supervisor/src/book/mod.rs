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

use aumos_fund::{DecimalMark, FundError, LARGEST_IMPORT};
use aumos_home::{Code, Error, Result};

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
        let home = crate::process::home()?;
        let fund = home.open_fund()?;
        match self {
            Self::Portfolio(command) => command.run(&fund),
            Self::Prices(command) => command.run(&fund),
            Self::Orders(command) => command.run(&fund),
            Self::Report(command) => command.run(&home, &fund),
            Self::Journal(command) => command.run(&fund),
        }
    }
}

/// A file that a person names, or stdin for `-`. One byte past the limit is enough for it to be refused.
fn read_input(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut read = |from: &mut dyn Read| from.take(LARGEST_IMPORT as u64 + 1).read_to_end(&mut bytes);
    let done =
        if path == "-" { read(&mut std::io::stdin()) } else { File::open(path).and_then(|mut file| read(&mut file)) };
    done.map_err(|error| Error::new(Code::UnreadableFile, format!("cannot read {}: {error}", path.display())))?;
    Ok(bytes)
}

/// For `map_err`: says which file the fund could not read.
fn importing(path: &Path) -> impl FnOnce(FundError) -> Error {
    move |error| match error {
        FundError::Unreadable(_) => Error::new(
            aumos_home::Code::UnreadableFile,
            format!("nothing was imported from {}: {error}", path.display()),
        ),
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
