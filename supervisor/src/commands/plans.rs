//! `plans list` and `plans cancel`.

use aumos_fund::Fund;
use aumos_home::Result;

use super::orders::user_name;
use crate::output::Format;
use crate::show;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the plans that stand, and what would make each come true
    List {
        /// Only this instance's
        instance: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// End a plan, so that it wakes nobody. Its manager sees it as lapsed, and may arm it again
    Cancel {
        /// Its id, as `plans list` shows it
        id: String,
        #[command(flatten)]
        format: Format,
    },
}

impl Command {
    pub fn run(self, fund: &Fund) -> Result {
        match self {
            Self::List { instance, format } => {
                let plans = fund.list_plans(instance.as_deref())?;
                format.print(&plans, || show::plans::list(&plans))
            }
            Self::Cancel { id, format } => {
                let cancelled = fund.cancel_plan(&id, &user_name())?;
                format.print(&cancelled, || show::plans::cancelled(&cancelled))
            }
        }
    }
}
