//! `portfolio import` and `portfolio undo`.

use std::path::PathBuf;

use aumos_amp::time::{self, Timestamp};
use aumos_fund::{Fund, HoldingsOptions, HoldingsRequest, LARGEST_IMPORT, OrderState};
use aumos_home::Result;

use super::import;
use crate::output::Format;
use crate::show;

#[derive(clap::Args)]
pub struct Command {
    /// A broker's download as CSV or .xlsx, or JSON. It needs symbols and quantities. Several files are added up
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The portfolio, which is made if it is new
    #[arg(long = "as", value_name = "ID")]
    id: String,
    /// Replace only this account's holdings, and keep the others [default: replace all]
    #[arg(long, value_name = "NAME")]
    account: Option<String>,
    /// When the portfolio held this [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse_or_date)]
    as_of: Option<Timestamp>,
    /// The currency that a new portfolio is valued in [default: the file's own]
    #[arg(long, value_name = "CODE", value_parser = aumos_fund::parse_currency)]
    base_currency: Option<String>,
    /// The currency of whatever the file gives none for [default: the portfolio's]
    #[arg(long, value_name = "CODE", value_parser = aumos_fund::parse_currency)]
    currency: Option<String>,
    /// Make a new portfolio a paper one, which approved orders fill
    #[arg(long)]
    paper: bool,
    /// Cash, such as "2500.50 USD", in place of the file's; repeat it for each currency
    #[arg(long, value_name = "AMOUNT", allow_hyphen_values = true)]
    cash: Vec<String>,
    #[command(flatten)]
    flags: import::Flags,
    #[command(flatten)]
    format: Format,
}

impl Command {
    pub fn run(self, fund: &Fund) -> Result {
        let Self { files, id, account, as_of, base_currency, currency, paper, cash, flags, format } = self;
        let mut request = HoldingsRequest::default();
        request.options = HoldingsOptions { as_of, base_currency, paper, cash, decimal: flags.decimal };
        request.reading = flags.reading();
        (request.account, request.currency) = (account, currency);
        (request.dates, request.is_dry_run) = (flags.dates, flags.dry_run);

        let files = import::open(&files, Some(LARGEST_IMPORT as u64))?;
        let done = fund.import_holdings_from(&id, files, &request).map_err(import::refused)?;
        let mut open = if done.dry_run { Vec::new() } else { fund.orders(false)? };
        open.retain(|set| set.portfolio == id && set.state == OrderState::HandedOver);
        format.print(&done, || show::imports::holdings(&done, &open))
    }
}

#[derive(clap::Args)]
pub struct Undo {
    /// The portfolio
    id: String,
    #[command(flatten)]
    format: Format,
}

impl Undo {
    pub fn run(self, fund: &Fund) -> Result {
        let undone = fund.undo_import(&self.id)?;
        self.format.print(&undone, || show::imports::undone(&undone))
    }
}
