//! Commands on the portfolio, its orders and the journal.

mod journal;

use aumos_fund::{Fund, FundError};

use crate::failure::{Failure, Result};
use crate::home::Home;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check or export the hash-chained record of everything that was decided
    #[command(subcommand)]
    Journal(journal::Command),
}

impl Command {
    pub fn run(self) -> Result {
        let fund = open_fund(&Home::open()?)?;
        match self {
            Self::Journal(command) => command.run(&fund),
        }
    }
}

pub fn open_fund(home: &Home) -> Result<Fund> {
    Ok(Fund::open(home.path().join("fund.db"))?)
}

impl From<FundError> for Failure {
    fn from(error: FundError) -> Self {
        if error.is_bad_input() { Self::bad_input(error.code(), error) } else { Self::failed(error.code(), error) }
    }
}
