//! `prices import`.

use std::path::PathBuf;

use aumos_fund::{Fund, PriceOptions, PriceRequest};
use aumos_home::Result;
use jiff::civil::Date;

use super::import;
use crate::output::Format;
use crate::show;

#[derive(clap::Args)]
pub struct Command {
    /// CSV, .xlsx or JSON. Bars need symbol, date and close, and rates need base, quote, date and rate
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The asset, or a pair such as USD/KRW, for a file with no symbol column
    #[arg(long)]
    symbol: Option<String>,
    /// The currency of the prices, for a file that does not say; GBp is pence
    #[arg(long, value_name = "CODE")]
    currency: Option<String>,
    /// The day of the prices, for a file with no dates
    #[arg(long, value_name = "DATE")]
    on: Option<Date>,
    /// For a file with a column or a row for each currency: the one of which a unit buys those rates
    #[arg(long, value_name = "CODE", value_parser = aumos_fund::parse_currency)]
    base: Option<String>,
    #[command(flatten)]
    flags: import::Flags,
    #[command(flatten)]
    format: Format,
}

impl Command {
    pub fn run(self, fund: &Fund) -> Result {
        let Self { files, symbol, currency, on, base, flags, format } = self;
        let mut request = PriceRequest::default();
        request.options = PriceOptions { symbol, currency, decimal: flags.decimal, dates: flags.dates };
        request.reading = flags.reading();
        (request.on, request.base, request.is_dry_run) = (on, base, flags.dry_run);

        let bar = show::imports::Bar::new();
        let done = fund.import_prices_from(import::open(&files, None)?, &request, &|progress| bar.show(progress));
        drop(bar);
        let done = done.map_err(import::refused)?;
        format.print(&done, || show::imports::prices(&done))
    }
}
