//! `connection add`, `list` and `remove`.

use aumos_sources::{CONNECTORS, Connector, Registry, Secrets};

use super::{Pacing, keys, list, summary};
use crate::output::{self, Format};
use crate::{Code, Error, Home, Result};

#[derive(clap::Subcommand)]
pub enum Command {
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

fn connector(typed: &str) -> std::result::Result<&'static Connector, String> {
    Connector::named(typed).ok_or_else(|| format!("the brokers are {}", CONNECTORS.map(|known| known.id).join(" and ")))
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let registry = Registry::open(home.path());
        match self {
            Self::Add { broker, no_check, pacing, format } => add(&registry, broker, !no_check, &pacing, format),
            Self::List(format) => list(
                registry.connections(),
                format,
                "No login is linked. Add one with `aumos-supervisor connection add`.",
            ),
            Self::Remove { broker } if registry.remove_connection(broker)? => {
                output::text(&format!("Removed {}.", broker.id))
            }
            Self::Remove { broker } => {
                Err(Error::new(Code::ConnectionNotLinked, format!("{} is not linked", broker.id)))
            }
        }
    }
}

fn add(registry: &Registry, broker: &'static Connector, check: bool, pacing: &Pacing, format: Format) -> Result {
    let standing = registry.draft_connection(broker, pacing.settings(Secrets::new()))?;
    let draft = registry.draft_connection(broker, pacing.settings(keys::ask(&standing)?))?;
    let lacking = draft.lacking().join(" and ");
    if !lacking.is_empty() {
        let message = format!("{} needs {lacking}; type them on a terminal, or pipe in NAME=VALUE lines", broker.id);
        return Err(Error::new(Code::InvalidCredential, message));
    }
    if check && let Err(fault) = draft.check_login() {
        return Err(Error::from_word(
            fault.code(),
            format!("{fault}\nNothing was saved. --no-check saves a login untried."),
        )
        .with_status(crate::Status::Failed));
    }
    registry.save(&draft)?;
    let paths = draft.spec.endpoints.len();
    format
        .print(&summary(&draft), || format!("Linked {}. It signs {paths} market-data paths, and no order.", broker.id))
}
