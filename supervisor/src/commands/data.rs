//! `source` and `connection`.

use std::io::{self, IsTerminal};
use std::time::Duration;

use aumos_amp::time;
use aumos_home::data::{Listing, connection, keys, source};
use aumos_home::{Error, Home, Result};
use aumos_sources::{CONNECTORS, Connector, Credential, Relay, Secrets, Settings};

use crate::output::{self, Format};
use crate::show;

#[derive(clap::Subcommand)]
pub enum SourceCommand {
    /// Install or replace a SourceSpec/1 document, with its credentials
    ///
    /// A terminal is asked for each credential. Otherwise they are read from stdin, as NAME=VALUE lines or as one
    /// value a line in the document's order. Those that are left out keep their stored values.
    Install {
        /// A source.json, its folder, or an id in a catalogue
        #[arg(value_name = "FILE")]
        document: String,
        #[command(flatten)]
        pacing: Pacing,
        #[command(flatten)]
        format: Format,
    },
    /// List the installed sources
    List(Format),
    /// Remove a source and its credentials; what the cache holds from it stays
    Remove {
        /// As `source list` shows it
        id: String,
    },
}

#[derive(clap::Subcommand)]
pub enum ConnectionCommand {
    /// Link a broker login, or replace its keys
    ///
    /// It is only ever used for a fixed list of market-data requests. A terminal is asked for the two keys. Otherwise
    /// they are read from stdin, as NAME=VALUE lines or as one value a line: api-key-id and api-secret-key for
    /// alpaca, client-id and client-secret for toss.
    Add {
        /// The broker
        #[arg(value_name = "alpaca|toss", value_parser = connector)]
        broker: &'static Connector,
        /// Save the login without trying it on the broker
        #[arg(long)]
        no_check: bool,
        #[command(flatten)]
        pacing: Pacing,
        #[command(flatten)]
        format: Format,
    },
    /// List the linked logins
    List(Format),
    /// Forget a login and its keys
    Remove {
        /// The broker
        #[arg(value_name = "alpaca|toss", value_parser = connector)]
        broker: &'static Connector,
    },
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

impl SourceCommand {
    pub fn run(self, home: &Home) -> Result {
        match self {
            Self::Install { document, pacing, format } => {
                let found = source::find(home, &document)?;
                output::note(&show::data::found(&document, &found));
                let installed = found.install(home, pacing.settings(), ask_for_keys)?;
                show::data::warnings(&installed).iter().for_each(|warning| output::note(warning));
                format.print(&installed, || format!("Installed {} {}.", installed.id, installed.version))
            }
            Self::List(format) => list(
                source::list(home),
                format,
                "No source is installed. Add one with `aumos-supervisor source install`.",
            ),
            Self::Remove { id } => source::remove(home, &id).and_then(|()| output::text(&format!("Removed {id}."))),
        }
    }
}

impl ConnectionCommand {
    pub fn run(self, home: &Home) -> Result {
        match self {
            Self::Add { broker, no_check, pacing, format } => {
                let linked = connection::link(home, broker, pacing.settings(), !no_check, ask_for_keys)?;
                let (id, paths) = (&linked.id, linked.declared_paths.len());
                format.print(&linked, || format!("Linked {id}. It signs {paths} market-data paths, and no order."))
            }
            Self::List(format) => list(
                connection::list(home),
                format,
                "No login is linked. Add one with `aumos-supervisor connection add`.",
            ),
            Self::Remove { broker } => {
                connection::remove(home, broker).and_then(|()| output::text(&format!("Removed {}.", broker.id)))
            }
        }
    }
}

impl Pacing {
    fn settings(&self) -> Settings {
        let timeout_seconds = self.timeout.map(|timeout| timeout.as_secs());
        Settings { per_minute: self.rate, timeout_seconds, ..Settings::default() }
    }
}

fn list(Listing { readable, failure, .. }: Listing, format: Format, if_none: &str) -> Result {
    format.print(&readable, || if readable.is_empty() { if_none.into() } else { show::data::table(&readable) })?;
    failure.map_or(Ok(()), Err)
}

/// From hidden prompts or from stdin, and never from an argument, which `ps` would show.
fn ask_for_keys(standing: &Relay) -> Result<Secrets> {
    let credentials = &standing.spec.credentials;
    if !credentials.is_empty() && !io::stdin().is_terminal() {
        return keys::read(io::stdin(), credentials);
    }
    let mut secrets = Secrets::new();
    for Credential { name, .. } in credentials {
        let hint = if standing.lacking().contains(&name.as_str()) { "" } else { "; Enter leaves it as it is" };
        let typed = rpassword::prompt_password(format!("{name} (hidden{hint}): "));
        let typed = typed.map_err(Error::io(format!("read {name}")))?;
        secrets.extend(Some(typed.trim()).filter(|value| !value.is_empty()).map(|value| (name.clone(), value.into())));
    }
    Ok(secrets)
}

fn connector(typed: &str) -> std::result::Result<&'static Connector, String> {
    Connector::named(typed).ok_or_else(|| format!("the brokers are {}", CONNECTORS.map(|known| known.id).join(" and ")))
}

fn silence(typed: &str) -> std::result::Result<Duration, String> {
    let duration = time::parse_duration(typed).map_err(|fault| fault.to_string())?;
    if (1..=600).contains(&duration.as_secs()) { Ok(duration) } else { Err("it must be from 1s to 10m".into()) }
}
