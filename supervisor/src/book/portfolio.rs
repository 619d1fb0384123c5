//! `portfolio import`, `show`, `list` and `assign`.

use std::fmt::Write;
use std::path::PathBuf;

use aumos_amp::invocation::{AssignmentState, Position};
use aumos_amp::text;
use aumos_amp::time::{self, Timestamp};
use aumos_fund::{DEFAULT_PORTFOLIO, DecimalMark, Fund, HoldingsOptions, ImportedHoldings, Listing, Portfolio};
use aumos_home::{Code, Error, Result};
use serde_json::json;

use super::shown::{self, UNKNOWN};
use super::{decimal_mark, importing, mandate, read_input};
use crate::output::{self, Format};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Record all that a portfolio holds, from a broker's CSV or from JSON
    Import(Import),
    /// Show a portfolio, marked in its base currency
    Show {
        /// May be left out where there is only one
        id: Option<String>,
        /// Show it as it stood then
        #[arg(long, value_name = "TIME", value_parser = time::parse_or_date)]
        as_of: Option<Timestamp>,
        #[command(flatten)]
        format: Format,
    },
    /// Show a portfolio's mandate, or change it
    Mandate(Box<mandate::Command>),
    /// List the portfolios
    List(Format),
    /// Hand a holding to a manager, so that its trades in it are not flagged, or take it back
    Assign(Assign),
}

#[derive(clap::Args)]
pub struct Import {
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
    #[arg(long, value_name = "point|comma", value_parser = decimal_mark)]
    decimal: Option<DecimalMark>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Assign {
    /// Such as AAPL or XNAS:AAPL
    #[arg(value_parser = aumos_fund::parse_listing)]
    asset: Listing,
    /// The instance that is to look after it
    #[arg(long, value_name = "INSTANCE", required_unless_present = "release")]
    to: Option<String>,
    /// Take it back
    #[arg(long, conflicts_with = "to")]
    release: bool,
    /// [default: the instance's, or the only one]
    #[arg(long, value_name = "ID")]
    portfolio: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Command {
    pub fn run(self, fund: &Fund) -> Result {
        match self {
            Self::Import(import) => import.run(fund),
            Self::Show { id, as_of, format } => show(fund, &chosen(fund, id)?, as_of, format),
            Self::Mandate(command) => command.run(fund),
            Self::List(format) => {
                let all = fund.portfolios()?;
                let rows = all.iter().map(|one| [one.id.clone(), kind(one).into(), one.base_currency.clone()]);
                format.print(&all, || output::table(["PORTFOLIO", "KIND", "CURRENCY"], rows))
            }
            Self::Assign(assign) => assign.run(fund),
        }
    }
}

/// The portfolio that is named, or the only one, or else the default one.
pub fn chosen(fund: &Fund, id: Option<String>) -> Result<Portfolio> {
    let mut all = fund.portfolios()?;
    match id {
        Some(id) => Ok(fund.portfolio(&id)?),
        None if all.len() == 1 => Ok(all.remove(0)),
        None if all.is_empty() || all.iter().any(|one| one.id == DEFAULT_PORTFOLIO) => {
            Ok(fund.portfolio(DEFAULT_PORTFOLIO)?)
        }
        None => {
            let ids: Vec<String> = all.into_iter().map(|one| one.id).collect();
            Err(Error::new(Code::BadUsage, format!("name one of the portfolios: {}", ids.join(", "))))
        }
    }
}

fn kind(portfolio: &Portfolio) -> &'static str {
    if portfolio.paper { "paper" } else { "real" }
}

impl Import {
    fn run(self, fund: &Fund) -> Result {
        let Self { file, id, as_of, base_currency, paper, cash, decimal, format } = self;
        let options = HoldingsOptions { as_of, base_currency, paper, cash, decimal };
        let done = fund.import_holdings(&id, &read_input(&file)?, &options).map_err(importing(&file))?;
        format.print(&done, || imported(&done))
    }
}

/// Shows the figures as they were read, so that a misread one is seen at once.
fn imported(done: &ImportedHoldings) -> String {
    let ImportedHoldings { portfolio, as_of, ledger, settled, notes } = done;
    let held = ledger.holdings.iter().map(|holding| {
        let class = holding.asset.class.map_or(UNKNOWN, |class| class.as_str());
        let cost = holding.average_cost.map_or(UNKNOWN.into(), shown::number);
        [holding.asset.to_string(), class.into(), shown::number(holding.quantity), cost]
    });
    let cash = ledger
        .cash
        .iter()
        .map(|(currency, amount)| [currency.clone(), "cash".into(), shown::number(amount), UNKNOWN.into()]);
    let mut lines = output::table(["ASSET", "CLASS", "QUANTITY", "COST OF ONE"], held.chain(cash));
    let (id, kind, base) = (&portfolio.id, kind(portfolio), &portfolio.base_currency);
    let _ = write!(lines, "\nImported as {id}, a {kind} portfolio in {base}, as of {}.", shown::minute(*as_of));
    for set in settled {
        for (trade, change) in set.answer.trades.iter().zip(&set.answer.observed) {
            let _ = write!(
                lines,
                "\nSettled: {} {} {}. The holding changed by {change}.",
                trade.side, trade.quantity, trade.asset
            );
        }
    }
    lines + &shown::notes(notes)
}

impl Assign {
    fn run(self, fund: &Fund) -> Result {
        let of_instance =
            self.to.as_ref().map(|name| fund.instance(name)).transpose()?.map(|instance| instance.portfolio);
        let portfolio = chosen(fund, self.portfolio.or(of_instance))?;
        let held = fund.assign(&portfolio.id, &self.asset, self.to.as_deref())?;
        self.format.print(&json!({"portfolioId": portfolio.id, "asset": held, "instance": self.to}), || {
            match &self.to {
                Some(name) => format!("{held} is assigned to {name}."),
                None => format!("{held} is assigned to no manager."),
            }
        })
    }
}

fn show(fund: &Fund, portfolio: &Portfolio, as_of: Option<Timestamp>, format: Format) -> Result {
    let as_of = as_of.unwrap_or_else(|| fund.now());
    let book = fund.mark(&portfolio.id, as_of)?;
    if format.json {
        let mut shown = json!(book);
        (shown["asOf"], shown["paper"]) = (time::format(as_of).into(), portfolio.paper.into());
        return output::json(&shown);
    }
    let instances = fund.instances()?;
    let manager = |position: &Position| {
        let keeper = instances.iter().find(|one| position.assignment.manager_instance_id.as_ref() == Some(&one.id));
        let departed = position.assignment.state == AssignmentState::Departed;
        keeper.map_or(if departed { "(removed)" } else { UNKNOWN }, |keeper| &keeper.name).to_owned()
    };
    let rows = book.positions.iter().map(|position| {
        [
            position.asset.to_string(),
            position.quantity.map_or(UNKNOWN.into(), shown::number),
            position.price.as_ref().map_or(UNKNOWN.into(), shown::money),
            position.price_as_of.map_or(UNKNOWN.into(), shown::day),
            position.market_value.as_ref().map_or(UNKNOWN.into(), shown::money),
            shown::percent(position.weight),
            manager(position),
        ]
    });
    let mut lines = format!("{}, a {} portfolio, as of {}\n\n", portfolio.id, kind(portfolio), shown::minute(as_of));
    if !book.positions.is_empty() {
        lines += &(output::table(["ASSET", "QUANTITY", "CLOSE", "ON", "VALUE", "WEIGHT", "MANAGER"], rows) + "\n");
    }
    let balances: Vec<String> = book.cash_by_currency.iter().map(|cash| shown::money(&cash.amount)).collect();
    let _ = writeln!(lines, "Cash   {}", if balances.is_empty() { "none".into() } else { balances.join(" + ") });
    let _ = writeln!(lines, "Total  {}", book.total_value.as_ref().map_or("unknown".into(), shown::money));
    for rate in &book.fx_rates {
        let since = rate.as_of.map_or(UNKNOWN.into(), shown::day);
        let _ = writeln!(lines, "Rate   1 {} is {} {}, since {since}", rate.base, shown::number(rate.rate), rate.quote);
    }
    for unpriced in &book.unpriced {
        let _ = write!(lines, "\n{} cannot be valued ({})", unpriced.symbol, text::line(&unpriced.reason));
    }
    if !book.unpriced.is_empty() {
        lines += "\nUntil it all can, managers can only sell out. Add prices with `prices import` or `connection add`.";
    }
    output::text(&lines)
}
