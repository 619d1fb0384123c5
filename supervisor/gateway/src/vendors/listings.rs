//! What a manager may read of the installed sources and logins before it crosses to one. No credential is among it.

use aumos_amp::CapabilityKind::{self, ConnectionPassthrough, SourcePassthrough};
use aumos_sources::Relay;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{chosen, reachable};
use crate::tool::{Answer, Call, NoArguments, Result, Tool};

pub(super) const SOURCES: Tool = tool!(
    "data_sources_list",
    "The installed data sources and broker logins, each with its version and declaredPaths, which are all that is \
     ever signed for it. tool names the relay that reaches it, and is null if this run cannot.",
    sources,
)
.files_evidence("data-sources")
.repeatable();

pub(super) const SOURCE: Tool =
    tool!("data_source_get", "One row of data_sources_list, with its caveat and each path's parameters.", source)
        .files_evidence("data-sources")
        .repeatable();

pub(super) const CONNECTIONS: Tool = tool!(
    "portfolio_connections_list",
    "The broker logins that this portfolio reads market data through.",
    connections
)
.files_evidence("data-sources")
.repeatable();

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Named {
    #[serde(alias = "id", alias = "source")]
    source_id: String,
}

fn row(call: &Call, relay: &Relay) -> Value {
    let is_login = call.vendors.connections().iter().any(|login| std::ptr::eq(login, relay));
    let capability: CapabilityKind = if is_login { ConnectionPassthrough } else { SourcePassthrough };
    let reached = reachable(call, capability).iter().any(|&other| std::ptr::eq(other, relay));
    json!({
        "id": relay.id(),
        "kind": if is_login { "connection" } else { "source" },
        "vendor": relay.spec.vendor,
        "version": relay.spec.version,
        "declaredPaths": relay.spec.endpoints.iter().map(|endpoint| &endpoint.path).collect::<Vec<_>>(),
        "tool": capability.tools().first().filter(|_| reached),
        "missingCredentials": relay.lacking(),
    })
}

fn all<'a>(call: &'a Call) -> impl Iterator<Item = &'a Relay> {
    call.vendors.sources().iter().chain(call.vendors.connections())
}

fn sources(call: &Call, _: NoArguments) -> Result<Answer> {
    Answer::new(&json!({ "sources": all(call).map(|relay| row(call, relay)).collect::<Vec<_>>() }))
}

fn source(call: &Call, Named { source_id }: Named) -> Result<Answer> {
    let relay = chosen(all(call), &source_id)?;
    let endpoints = relay.spec.endpoints.iter().map(|endpoint| {
        json!({ "host": endpoint.host, "path": endpoint.path, "query": endpoint.query, "boundedBy": relay.bounded_by(endpoint) })
    });
    let mut data = row(call, relay);
    data["caveat"] = json!(relay.spec.caveat);
    data["endpoints"] = endpoints.collect();
    Answer::new(&data)
}

fn connections(call: &Call, _: NoArguments) -> Result<Answer> {
    let rows: Vec<_> = call.vendors.connections().iter().map(|relay| row(call, relay)).collect();
    Answer::new(&json!({ "portfolioId": call.run.portfolio, "connections": rows }))
}
