//! `portfolio copy` and `portfolio remove`.

use aumos_fund::Fund;
use aumos_home::{Home, Result};
use serde_json::json;

use super::orders::user_name;
use crate::output::{self, Format};
use crate::prompt;

#[derive(clap::Args)]
pub struct PaperCopy {
    /// The portfolio to copy
    from: String,
    /// A new portfolio for each name
    #[arg(required = true)]
    to: Vec<String>,
    /// A copy is always a paper portfolio, and this says that you know
    #[arg(long, required = true)]
    paper: bool,
    /// Approve now all the orders that managers will make on the copy. They fill at the next close
    #[arg(long)]
    auto_approve: bool,
    /// The person who gives that approval [default: your user name]
    #[arg(long, value_name = "NAME", requires = "auto_approve")]
    approver: Option<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(clap::Args)]
pub struct Remove {
    /// As `portfolio list` shows it
    id: String,
    /// Do not ask on a terminal
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    format: Format,
}

impl PaperCopy {
    pub fn run(self, fund: &Fund) -> Result {
        let approver = self.auto_approve.then(|| self.approver.unwrap_or_else(user_name));
        let copies = fund.copy_portfolio(&self.from, &self.to, approver.as_deref())?;

        let copied = json!({"from": self.from, "copies": copies, "autoApprovedBy": approver});
        self.format.print(&copied, || {
            let orders = match &approver {
                Some(name) => format!("Orders there fill at the next close, approved in the name of {name}."),
                None => "Orders there wait for `orders approve`.".into(),
            };
            format!(
                "Copied the holdings, cash and mandate of {} to {}, on paper.\n{orders}",
                self.from,
                self.to.join(", ")
            )
        })
    }
}

impl Remove {
    pub fn run(self, home: &Home, fund: &Fund) -> Result {
        fund.check_removable(&self.id)?;
        if !self.yes && prompt::has_terminal() {
            prompt::confirm(&format!("Delete {}, with its holdings, mandate, theses and shared folder?", self.id))?;
        }

        let removed = home.remove_portfolio(fund, &self.id)?;
        let said = || format!("Removed {}. The journal keeps what was decided on it.", removed.id);
        self.format.print(&json!({"removed": removed}), said)
    }
}

/// Makes the fills that are due on copies. A failure does not stop the command that was about to show them.
pub fn fill_standing_orders(fund: &Fund) {
    if let Err(error) = fund.fill_standing_orders() {
        output::note(&format!("warning: cannot fill the orders that have a standing approval: {error}"));
    }
}
