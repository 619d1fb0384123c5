//! Tools that reach data vendors, or what was kept from them.

mod cache;
mod listings;
mod market;
mod relay;

use std::collections::BTreeMap;

use aumos_amp::{CapabilityKind, Scope, time};
use aumos_sources::{Connector, Query, Relay, SourceError};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Session;
use crate::tool::{Tool, ToolError};

pub(crate) const TOOLS: &[Tool] = &[
    relay::SOURCE_REQUEST,
    relay::CONNECTION_REQUEST,
    market::QUOTE,
    market::BARS,
    market::FX_RATE,
    cache::READ,
    cache::REFRESH,
    cache::FILINGS,
    listings::SOURCES,
    listings::SOURCE,
    listings::CONNECTIONS,
];

/// The sources, or the logins, that this run may reach: those that its capability names, or all if it names none.
pub(crate) fn reachable(session: &Session, kind: CapabilityKind) -> Vec<&Relay> {
    let grants = session.grants();
    let Some(scope) = grants.scope(kind).filter(|_| grants.has(kind)) else { return Vec::new() };
    let is_of_sources = kind == CapabilityKind::SourcePassthrough;
    let installed = if is_of_sources { session.vendors.sources() } else { session.vendors.connections() };
    installed.iter().filter(|relay| relay.is_served_under(scope)).collect()
}

/// Whether `scope` reaches the broker login `id`.
pub(crate) fn covers_login(scope: &Scope, id: &str) -> bool {
    scope.covers(|name| Connector::named(name).map_or(name, |known| known.id) == id)
}

/// Whether `scope` reaches the source or the provider `id`, which may have been removed since.
pub(crate) fn covers_source(session: &Session, scope: &Scope, id: &str) -> bool {
    let is_meant =
        |name: &str| session.vendors.sources().iter().any(|source| source.id() == id && source.answers_to(name));
    scope.covers(|name| name == id || is_meant(name))
}

/// An id outranks a vendor's name, which several sources may share.
fn chosen<'a>(relays: impl IntoIterator<Item = &'a Relay>, name: &str) -> Result<&'a Relay, ToolError> {
    let relays: Vec<_> = relays.into_iter().collect();
    let exact = relays.iter().find(|relay| relay.id() == name);
    exact.or_else(|| relays.iter().find(|relay| relay.answers_to(name))).copied().ok_or_else(|| {
        let ids: Vec<_> = relays.iter().map(|relay| relay.id()).collect();
        ToolError::new("source-failed", format!("this run has no source {name:.64}; it has [{}]", ids.join(", ")))
    })
}

/// A value that a model may write as a string, a number or a list.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a string, a number, a boolean or a list of strings")]
enum Parameter {
    Text(String),
    Number(serde_json::Number),
    Flag(bool),
    List(Vec<String>),
}

impl Parameter {
    fn text(self) -> String {
        match self {
            Self::Text(text) => text,
            Self::Number(number) => number.to_string(),
            Self::Flag(flag) => flag.to_string(),
            Self::List(items) => items.join(","),
        }
    }
}

/// A null parameter is one that was left out.
type Parameters = BTreeMap<String, Option<Parameter>>;

fn query(parameters: Parameters) -> Query {
    parameters.into_iter().filter_map(|(name, value)| Some((name, value?.text()))).collect()
}

impl From<SourceError> for ToolError {
    fn from(error: SourceError) -> Self {
        let refusal = Self::new(error.code(), &error);
        match (error.status(), error) {
            (Some(status), _) => refusal.with("status", status),
            (_, SourceError::RateLimited { retry_at: Some(at), .. }) => refusal.with("retryAt", time::format(at)),
            _ => refusal,
        }
    }
}
