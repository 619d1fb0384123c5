//! `spend`.

use aumos_amp::time::{self, Timestamp};
use aumos_fund::Spend;
use aumos_home::Result;
use aumos_home::spend::{self, PriceList};
use serde_json::json;

use crate::output::Format;
use crate::show;

#[derive(clap::Args)]
pub struct Args {
    /// Only this instance's
    instance: Option<String>,
    /// Only the runs that asked a model after this
    #[arg(long, value_name = "TIME", value_parser = time::parse_or_date)]
    since: Option<Timestamp>,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result {
        let home = crate::process::home()?;
        let months = spend::by_month(&home.open_fund()?, self.instance.as_deref(), self.since)?;
        let total = months.iter().fold(Spend::default(), |total, month| total.plus(month.spend));

        let prices = PriceList::load(&home)?;
        let result = json!({"schema": 1, "months": months, "total": total, "pricesAsOf": prices.date()});
        self.format.print(&result, || show::spend::months(&months, &total, prices.date()))
    }
}
