//! `recipe run` and `recipe resume`.

use std::io::Read;
use std::path::PathBuf;

use aumos_amp::time::{self, Timestamp};
use aumos_home::{Code, Error, Result, packages};
use aumos_run::recipes::{self, Batch, Items};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

use crate::output::{self, Format};
use crate::show::recipes::{self as show, TaskProgress};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run one recipe over a list of items, and write each answer to a file
    Run(Run),
    /// Finish the tasks that an instance's last run left, without starting its manager
    Resume {
        /// The instance's name or id
        instance: String,
        #[command(flatten)]
        format: Format,
    },
}

#[derive(clap::Args)]
pub struct Run {
    /// A package's directory, or a catalogue id
    package: String,
    /// The id of one of its recipes
    recipe: String,
    /// Each line is an item id, or a JSON request: {"itemId", "input", "parameters", "asOf", "readings"}
    #[arg(long, value_name = "FILE")]
    items: PathBuf,
    /// Where each <itemId>.json goes
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A JSON object, for the items that have none of their own
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = parse_parameters)]
    parameters: Box<RawValue>,
    /// The requests' asOf [default: the start of today in UTC, so that answers stay cached all day]
    #[arg(long, value_name = "TIME", value_parser = time::parse_or_date)]
    as_of: Option<Timestamp>,
    /// Whose cached filings and prices the items are handed
    #[arg(long, value_name = "ID", default_value = "default")]
    portfolio: String,
    #[command(flatten)]
    format: Format,
}

impl Command {
    pub fn run(self) -> Result {
        let home = crate::process::home()?;
        let mut shown = TaskProgress::default();
        match self {
            Self::Run(Run { package, recipe, items, out, parameters, as_of, portfolio, format }) => {
                let package = packages::resolve(&home, &package)?;
                let items = open_items(items)?;
                let batch =
                    Batch { package: &package, recipe, items, out: &out, parameters, as_of, portfolio: &portfolio };
                let report = batch.run(&home, &mut |progress| shown.show(progress))?;
                format.print(&report, || show::batch(&report))?;
                report.result()
            }
            Self::Resume { instance, format } => {
                let instance = home.open_fund()?.instance(&instance)?;
                let ended = recipes::resume(&home, &instance, &mut |progress| shown.show(progress))?;
                format.print(&json!({ "schema": 1, "tasks": ended }), || show::resumed(&instance.name, &ended))
            }
        }
    }
}

fn open_items(path: PathBuf) -> Result<Items> {
    let name = path.display().to_string();
    let unreadable = |error| Error::new(Code::InvalidArguments, format!("cannot read {name}: {error}"));
    let source: Box<dyn Read> = crate::process::open_input(&path).map_err(unreadable)?;
    Items::open(&name, source, move |heading| {
        output::note(&format!("{}: taking the ids from under {heading:?}", path.display()));
    })
}

fn parse_parameters(given: &str) -> std::result::Result<Box<RawValue>, String> {
    let value = aumos_amp::json::parse(given.as_bytes()).map_err(|error| error.to_string())?;
    to_raw_value(&value)
        .ok()
        .filter(|_| value.is_object())
        .ok_or_else(|| "it must be an object, as in {\"window\":20}".into())
}
