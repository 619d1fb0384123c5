//! `portfolio`, with its `show`, `list` and `assign`.

use aumos_amp::time::{self, Timestamp};
use aumos_fund::{DEFAULT_PORTFOLIO, Fund, Listing, Portfolio};
use aumos_home::{Code, Error, Home, Result};
use serde_json::json;

use super::{compare, mandate, portfolio_copy, portfolio_import};
use crate::output::{self, Format};
use crate::show;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Record all that a portfolio holds, or one account of it, from a broker's download
    Import(Box<portfolio_import::Command>),
    /// Take back a portfolio's last import of holdings
    Undo(portfolio_import::Undo),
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
    /// Copy a portfolio's holdings, cash and mandate onto paper, to put a manager on trial
    Copy(portfolio_copy::PaperCopy),
    /// Delete a portfolio that no manager is installed on
    Remove(portfolio_copy::Remove),
    /// Show a portfolio's value and return on each day
    History(compare::History),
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
    pub fn run(self, home: &Home, fund: &Fund) -> Result {
        match self {
            Self::Import(import) => import.run(fund),
            Self::Undo(undo) => undo.run(fund),
            Self::Show { id, as_of, format } => show_marked(fund, &chosen(fund, id)?, as_of, format),
            Self::Mandate(command) => command.run(fund),
            Self::List(format) => {
                let all = fund.portfolios()?;
                format.print(&all, || show::portfolio::list(&all))
            }
            Self::Assign(assign) => assign.run(fund),
            Self::Copy(copy) => copy.run(fund),
            Self::Remove(remove) => remove.run(home, fund),
            Self::History(history) => history.run(fund),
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

fn show_marked(fund: &Fund, portfolio: &Portfolio, as_of: Option<Timestamp>, format: Format) -> Result {
    let as_of = as_of.unwrap_or_else(|| fund.now());
    let book = fund.mark(&portfolio.id, as_of)?;
    if !format.json {
        return output::text(&show::portfolio::marked(portfolio, as_of, &book, &fund.instances()?));
    }

    let mut shown = json!(book);
    shown["asOf"] = time::format(as_of).into();
    shown["paper"] = portfolio.paper.into();
    output::json(&shown)
}
