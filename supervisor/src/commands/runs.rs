//! `runs`.

use aumos_home::Result;
use serde_json::json;

use crate::output::Format;
use crate::show;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List runs, the newest first
    List {
        /// Only this instance's, even if it has been removed
        instance: Option<String>,
        /// How many to list
        #[arg(long, default_value_t = 20)]
        limit: usize,
        #[command(flatten)]
        format: Format,
    },
    /// Tell a run's story: what it was held to, each thing that it did, its judgement, and its cost
    Show {
        /// Its id or the start of it, its decision's id, or an instance for its last run
        run: String,
        #[command(flatten)]
        format: Format,
    },
    /// End a run, and wait until it is gone
    Cancel {
        /// Its id, as `runs list` shows it
        run: String,
        #[command(flatten)]
        format: Format,
    },
}

impl Command {
    pub fn run(self) -> Result {
        let home = crate::process::home()?;
        match self {
            Self::List { instance, limit, format } => {
                let runs = aumos_run::list(&home, instance.as_deref(), limit)?;
                format.print(&runs, || show::run::list(&runs))
            }
            Self::Show { run, format } => {
                let past = aumos_run::show(&home, &run)?;
                format.print(&past, || show::run::past(&past))
            }
            Self::Cancel { run, format } => {
                let outcome = aumos_run::cancel(&home, &run)?.as_str();
                format.print(&json!({"runId": run, "outcome": outcome}), || format!("{run} has ended: {outcome}"))
            }
        }
    }
}
