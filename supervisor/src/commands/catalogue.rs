//! `catalogue`.

use aumos_amp::{text, time};
use aumos_home::packages::catalogues::{self, Found, Summary};
use aumos_home::{Error, Home, Result, Status};
use aumos_package::catalogue::{Kind, ListAddress, PUBLIC};

use crate::output::{self, Format};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fetch a catalogue and keep it. Until one is added, the public catalogue is used
    Add {
        /// A git repository: an https or ssh address, or a directory
        #[arg(default_value = PUBLIC)]
        url: String,
        /// Where it keeps its withdrawal list, if not in the repository: an https address, or a file
        #[arg(long, value_name = "ADDRESS")]
        withdrawals: Option<ListAddress>,
        #[command(flatten)]
        format: Format,
    },
    /// List the managers and data sources on offer
    Search {
        /// Keep the rows that hold all of these
        words: Vec<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Fetch every catalogue again, with its withdrawal list
    Refresh(Format),
    /// List the catalogues that have been added
    List(Format),
    /// Forget a catalogue that no instance came from
    Remove {
        /// Its address, as `catalogue list` shows it
        url: String,
    },
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        match self {
            Self::Add { url, withdrawals, format } => {
                show_catalogues(&[catalogues::add(home, &url, withdrawals)?], format)
            }
            Self::Search { words, format } => show_rows(&catalogues::search(home, &words)?, format),
            Self::Refresh(format) => refresh(home, format),
            Self::List(format) => show_catalogues(&catalogues::list(home)?, format),
            Self::Remove { url } => {
                output::text(&format!("Removed {}.", catalogues::remove(home, &home.open_fund()?, &url)?))
            }
        }
    }
}

fn refresh(home: &Home, format: Format) -> Result {
    let failures = catalogues::refresh(home, &home.open_fund()?)?;
    show_catalogues(&catalogues::list(home)?, format)?;

    let Some(first) = failures.first() else { return Ok(()) };
    let messages: Vec<String> = failures.iter().map(|failure| text::line(&failure.message)).collect();
    Err(Error::new(first.code, messages.join("\n")).with_status(Status::Failed))
}

fn show_catalogues(catalogues: &[Summary], format: Format) -> Result {
    let row = |one: &Summary| {
        let list = if one.withdrawal_list { "yes" } else { "none" };
        [one.url.clone(), one.managers.to_string(), one.sources.to_string(), list.into(), time::format(one.fetched_at)]
    };
    format.print(&catalogues, || {
        if catalogues.is_empty() {
            return format!("No catalogue has been added. The public one is fetched when it is first needed: {PUBLIC}");
        }
        crate::show::table(
            ["CATALOGUE", "MANAGERS", "SOURCES", "WITHDRAWAL LIST", "FETCHED"],
            catalogues.iter().map(row),
        )
    })
}

fn show_rows(found: &[Found], format: Format) -> Result {
    let row = |Found { row, withdrawn, .. }: &Found| {
        let kind = if row.kind == Kind::Manager { "manager" } else { "source" };
        let version = format!("{}{}", row.version, if *withdrawn { " (withdrawn)" } else { "" });
        let publisher = text::clip(row.publisher.as_deref().unwrap_or("-"), 30);
        [row.id.clone(), version, kind.into(), publisher, text::clip(&row.description, 70)]
    };
    format.print(&found, || {
        if found.is_empty() {
            return "Nothing matches. `aumos-supervisor catalogue refresh` fetches the newest rows.".into();
        }
        crate::show::table(["ID", "VERSION", "KIND", "PUBLISHER", "DESCRIPTION"], found.iter().map(row))
    })
}
