//! Commands that add data sources and broker logins.

mod connection;
mod keys;
mod missing;
mod source;

use std::time::Duration;

use aumos_amp::time;
use aumos_package::PackageError;
use aumos_package::catalogue::Notice;
use aumos_sources::{Relay, Secrets, Settings, SourceError, SourceSpec, Vendors};
use serde_json::{Value, json};

use crate::output;
use crate::{Error, Home, Result};

pub use self::missing::missing;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Install data sources, which managers reach without holding their keys
    #[command(subcommand)]
    Source(source::Command),
    /// Link broker logins, for prices and read-only market data
    #[command(subcommand)]
    Connection(connection::Command),
}

impl Command {
    pub fn run(self) -> Result {
        let home = crate::process::home()?;
        match self {
            Self::Source(command) => command.run(&home),
            Self::Connection(command) => command.run(&home),
        }
    }
}

/// The sources and logins for a run on `portfolio`, less any source that has been withdrawn. Nothing is read yet.
pub fn vendors(home: &Home, portfolio: &str) -> Vendors {
    let owned = home.clone();
    Vendors::open(home.path(), portfolio).allowing(move |spec| {
        let left_out = |error: &PackageError| output::note(&format!("warning: a data source is left out: {error}"));
        withdrawals(&owned, spec).inspect_err(left_out).is_ok()
    })
}

/// An error if a catalogue has blocked this version, and otherwise what they warn of.
fn withdrawals(home: &Home, spec: &SourceSpec) -> std::result::Result<Vec<Notice>, PackageError> {
    crate::packages::catalogues::known(home).check(&spec.id, &spec.version, None)
}

/// The limits that both commands take.
#[derive(clap::Args)]
pub struct Pacing {
    /// The most requests a minute, over all runs
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=1_000_000))]
    rate: Option<u32>,
    /// How long the vendor may stay silent, from 1s to 10m [default: 20s]
    #[arg(long, value_name = "TIME", value_parser = silence)]
    timeout: Option<Duration>,
}

fn silence(typed: &str) -> std::result::Result<Duration, String> {
    let duration = time::parse_duration(typed).map_err(|fault| fault.to_string())?;
    if (1..=600).contains(&duration.as_secs()) { Ok(duration) } else { Err("it must be from 1s to 10m".into()) }
}

impl Pacing {
    fn settings(&self, secrets: Secrets) -> Settings {
        Settings { per_minute: self.rate, timeout_seconds: self.timeout.map(|timeout| timeout.as_secs()), secrets }
    }
}

fn summary(relay: &Relay) -> Value {
    let SourceSpec { id, version, vendor, hosts, endpoints, .. } = &relay.spec;
    json!({
        "id": id,
        "version": version,
        "vendor": vendor,
        "hosts": hosts,
        "declaredPaths": endpoints.iter().map(|endpoint| &endpoint.path).collect::<Vec<_>>(),
        "missingCredentials": relay.lacking(),
        "limits": relay.limits,
        "addedAt": time::format(relay.added_at),
    })
}

/// Lists all that can be read, and then fails if anything could not be.
fn list(found: Vec<std::result::Result<Relay, SourceError>>, format: output::Format, if_none: &str) -> Result {
    let (mut relays, mut faults) = (Vec::new(), Vec::new());
    for one in found {
        one.map_or_else(|fault| faults.push(fault), |relay| relays.push(relay));
    }
    format.print(&relays.iter().map(summary).collect::<Vec<_>>(), || {
        let row = |relay: &Relay| {
            let (spec, lacking) = (&relay.spec, relay.lacking());
            let state = if lacking.is_empty() { "ready".into() } else { format!("needs {}", lacking.join(", ")) };
            let [paths, rate] = [spec.endpoints.len().to_string(), relay.limits.per_minute.to_string()];
            [spec.id.clone(), spec.version.clone(), spec.hosts.join(", "), paths, rate, state]
        };
        let header = ["ID", "VERSION", "HOSTS", "PATHS", "PER MINUTE", "STATE"];
        if relays.is_empty() { if_none.into() } else { output::table(header, relays.iter().map(row)) }
    })?;
    let said: Vec<_> = faults.iter().map(ToString::to_string).collect();
    faults
        .first()
        .map_or(Ok(()), |first| Err(Error::from_word(first.code(), said.join("\n")).with_status(crate::Status::Failed)))
}
