//! `portfolio import`.

use std::path::PathBuf;

use aumos_amp::time::{self, Timestamp};
use aumos_fund::{DecimalMark, Fund, HoldingsOptions};
use aumos_home::Result;

use super::input;
use crate::output::Format;
use crate::show;

#[derive(clap::Args)]
pub struct Command {
    /// It needs the columns symbol and quantity, and may have market, class, currency and cost
    file: PathBuf,
    /// The portfolio, which is made if it is new
    #[arg(long = "as", value_name = "ID")]
    id: String,
    /// When the portfolio held this [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse_or_date)]
    as_of: Option<Timestamp>,
    /// The currency that a new portfolio is valued in [default: the file's only one]
    #[arg(long, value_name = "CODE", value_parser = aumos_fund::parse_currency)]
    base_currency: Option<String>,
    /// Make a new portfolio a paper one, which approved orders fill
    #[arg(long)]
    paper: bool,
    /// Cash, such as "2500.50 USD", in place of the file's; repeat it for each currency
    #[arg(long, value_name = "AMOUNT", allow_hyphen_values = true)]
    cash: Vec<String>,
    /// The file's decimal mark, where its numbers do not show it
    #[arg(long, value_name = "point|comma", value_parser = input::decimal_mark)]
    decimal: Option<DecimalMark>,
    #[command(flatten)]
    format: Format,
}

impl Command {
    pub fn run(self, fund: &Fund) -> Result {
        let Self { file, id, as_of, base_currency, paper, cash, decimal, format } = self;
        let options = HoldingsOptions { as_of, base_currency, paper, cash, decimal };
        let done = fund.import_holdings(&id, &input::read(&file)?, &options).map_err(input::importing(&file))?;
        format.print(&done, || show::imports::holdings(&done))
    }
}
