//! `prices`, with its `list` and `remove`.

use aumos_fund::Fund;
use aumos_home::Result;

use super::{corporate_actions, prices_import};
use crate::output::{self, Format};
use crate::show;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add daily prices or exchange rates; a day that is held already is replaced
    Import(prices_import::Command),
    /// Show which prices have been imported
    List(Format),
    /// List the splits and dividends, and the jumps in price that look like a split that is missing
    Actions(corporate_actions::List),
    /// Say that a jump which looks like a split was a real move
    Confirm(corporate_actions::Confirm),
    /// Forget all that was imported for an asset or a currency pair, or one split or dividend
    Remove {
        /// Such as AAPL, XNAS:AAPL or USD/KRW
        name: String,
        #[command(flatten)]
        only: corporate_actions::Only,
    },
}

impl Command {
    pub fn run(self, fund: &Fund) -> Result {
        match self {
            Self::Import(command) => command.run(fund),
            Self::List(format) => {
                let all = fund.price_coverage()?;
                format.print(&all, || show::imports::price_coverage(&all))
            }
            Self::Actions(command) => command.run(fund),
            Self::Confirm(command) => command.run(fund),
            Self::Remove { name, only } => only.remove(fund, &name).unwrap_or_else(|| {
                fund.remove_prices(&name)?;
                output::text(&format!("Removed the prices of {name}."))
            }),
        }
    }
}
