//! `theses list` and `theses show`.

use aumos_fund::Fund;
use aumos_home::Result;

use crate::output::Format;
use crate::show;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the newest revision of each thesis
    List {
        /// Only this portfolio's
        #[arg(long, value_name = "ID")]
        portfolio: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Show a thesis with its reasons, what would prove it wrong, and how it was revised
    Show {
        /// Its id, as `theses list` shows it
        id: String,
        /// Its portfolio, where several have a thesis with that id
        #[arg(long, value_name = "ID")]
        portfolio: Option<String>,
        #[command(flatten)]
        format: Format,
    },
}

impl Command {
    pub fn run(self, fund: &Fund) -> Result {
        match self {
            Self::List { portfolio, format } => {
                let theses = fund.list_theses(portfolio.as_deref())?;
                format.print(&theses, || show::theses::list(&theses))
            }
            Self::Show { id, portfolio, format } => {
                let revisions = fund.thesis_history(portfolio.as_deref(), &id)?;
                format.print(&revisions, || show::theses::history(&revisions))
            }
        }
    }
}
