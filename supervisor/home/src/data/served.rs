//! Which of the operator's sources and logins a package would be served, to name them before it is tried.

use std::fmt;

use aumos_amp::{Grants, Scope, text};
use aumos_fund::DEFAULT_PORTFOLIO;
use aumos_sources::Relay;
use aumos_sources::cache::PRICES;

use crate::Home;

/// The ids of the data sources and broker logins that a run could use. It displays as a phrase that names them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Served {
    /// The sources that it could ask.
    pub sources: Vec<String>,
    /// The logins that it could make requests or get prices through.
    pub logins: Vec<String>,
}

impl Served {
    /// What `grants` reach of what `home` has now. `None` if that is nothing.
    pub fn of(home: &Home, grants: &Grants) -> Option<Self> {
        let vendors = super::vendors(home, DEFAULT_PORTFOLIO);
        let ids = |relays: &[Relay], scopes: &[&Scope]| -> Vec<String> {
            let served = relays.iter().filter(|relay| scopes.iter().any(|scope| relay.is_served_under(scope)));
            served.map(|relay| relay.id().into()).collect()
        };

        let for_the_cache = if grants.cache_writes.covers(|name| name == PRICES) { Scope::Any } else { Scope::NONE };
        let sources = ids(vendors.sources(), &[&grants.sources]);
        let logins = ids(vendors.connections(), &[&grants.logins, &grants.price_logins, &for_the_cache]);
        (!sources.is_empty() || !logins.is_empty()).then_some(Self { sources, logins })
    }
}

impl fmt::Display for Served {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kinds = [("data source", &self.sources), ("broker login", &self.logins)];
        let phrases = kinds.into_iter().filter(|(_, ids)| !ids.is_empty()).map(|(kind, ids)| {
            format!("your {kind}{} {}", if ids.len() == 1 { "" } else { "s" }, text::line(&ids.join(", ")))
        });
        f.write_str(&phrases.collect::<Vec<_>>().join(", and "))
    }
}
