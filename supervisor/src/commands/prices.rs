//! `prices import`, `list` and `remove`.

use std::path::PathBuf;

use aumos_fund::{DateOrder, DecimalMark, Fund, PriceOptions};
use aumos_home::Result;

use super::{corporate_actions, input};
use crate::output::{self, Format};
use crate::show;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add daily prices from CSV or JSON; a day that is held already is replaced
    Import {
        /// Bars need symbol, date and close, and rates need base, quote, date and rate; split and dividend are optional
        file: PathBuf,
        /// The asset, or a pair such as USD/KRW, for a file with no symbol column
        #[arg(long)]
        symbol: Option<String>,
        /// The currency of the prices, for a file that does not say
        #[arg(long, value_name = "CODE")]
        currency: Option<String>,
        /// The file's decimal mark, where its numbers do not show it
        #[arg(long, value_name = "point|comma", value_parser = input::decimal_mark)]
        decimal: Option<DecimalMark>,
        /// How to read 01/02/2026, where the file's dates do not show it
        #[arg(long, value_name = "day-first|month-first", value_parser = date_order)]
        dates: Option<DateOrder>,
        #[command(flatten)]
        format: Format,
    },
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

fn date_order(typed: &str) -> std::result::Result<DateOrder, &'static str> {
    match typed.to_lowercase().as_str() {
        "day-first" | "dmy" => Ok(DateOrder::DayFirst),
        "month-first" | "mdy" => Ok(DateOrder::MonthFirst),
        _ => Err("write day-first or month-first"),
    }
}

impl Command {
    pub fn run(self, fund: &Fund) -> Result {
        match self {
            Self::Import { file, symbol, currency, decimal, dates, format } => {
                let options = PriceOptions { symbol, currency, decimal, dates };
                let done = fund.import_prices(&input::read(&file)?, &options).map_err(input::importing(&file))?;
                format.print(&done, || show::imports::prices(&done))
            }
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
