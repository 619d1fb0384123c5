//! A run's life: from the lease of its accounts to its entry in the journal.

#![forbid(unsafe_code)]

mod agent;
mod book;
mod commands;
mod environment;
mod life;
mod liveness;
mod logs;
mod progress;
pub mod recipes;
mod report;
mod runs;
mod scratch;
mod servers;
mod stop;
mod workspace;

use std::sync::Arc;
use std::time::Duration;

use aumos_amp::invocation::Invocation;
use aumos_amp::time::{self, Timestamp};
use aumos_amp::{Asset, Task};
use aumos_fund::{Fund, Instance, Mode};
use aumos_home::Home;

pub use self::commands::{Command, report_usage_error};
pub use self::environment::{Prepared, secrets_in};
pub use self::life::execute;
pub use self::liveness::{has_orphans, recover};
pub use self::progress::Progress;
pub use self::report::Report;
pub use self::scratch::Scratch;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(4 * 3600);

/// What is asked of a manager, and how it is started.
#[derive(clap::Args, Clone, Default)]
pub struct Options {
    /// PORTFOLIO_REVIEW, ASSET_REVIEW, THESIS_REVIEW or EVENT_REVIEW [default: the first that the manager accepts]
    #[arg(long)]
    pub task: Option<Task>,
    /// The asset to review, as in AAPL, XNAS:AAPL or equity:XNAS:AAPL
    #[arg(long, value_name = "ASSET")]
    pub subject: Option<Asset>,
    /// The instant to judge [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse_or_date)]
    pub as_of: Option<Timestamp>,
    /// Wait for a run of the same instance to end, and do not exit 4
    #[arg(long)]
    pub wait: bool,
    /// Hand one of your environment variables to the agent. The record names it
    #[arg(long, value_name = "NAME")]
    pub pass_env: Vec<String>,
    /// Start this in the vendor CLI's place, under the same confinement
    #[arg(last = true, value_name = "COMMAND")]
    pub command: Vec<String>,
}

/// Everything that one run starts from.
pub struct Job {
    /// The operator's state directory, for policies, secrets and data sources.
    pub operator: Home,
    /// Where the instance, the fund and the run's files are: the operator's, or a [`Scratch`] one.
    pub home: Home,
    pub fund: Arc<Fund>,
    pub instance: Instance,
    pub mode: Mode,
    /// A whole invocation, in place of the one that the fund would make.
    pub invocation: Option<Invocation>,
    /// In place of the instance's.
    pub timeout: Option<Duration>,
    pub options: Options,
}

/// The JSON Schema of the object that `run --json` prints.
pub fn result_schema() -> serde_json::Value {
    schema_of::<Report>()
}

/// The JSON Schema of each line of `run --events` but the last.
pub fn event_schema() -> serde_json::Value {
    schema_of::<progress::Line>()
}

fn schema_of<T: schemars::JsonSchema>() -> serde_json::Value {
    schemars::generate::SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator()
        .into_root_schema_for::<T>()
        .into()
}

impl Job {
    fn is_scratch(&self) -> bool {
        self.home.path() != self.operator.path()
    }
}
