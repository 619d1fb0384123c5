//! Which of a package's MCP servers gets which credential, and so an account of its own.

use std::collections::BTreeMap;
use std::fmt;

use aumos_amp::Manifest;
use aumos_amp::expand::{expand, mentions};
use aumos_amp::mcp::Server;
use aumos_plan::{Allow, NetworkMode};
use serde::Serialize;

/// Stands in a URL for a credential's value, which is not known at consent.
const CREDENTIAL: &str = "\0";

/// One of a package's MCP servers, and what it is given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ServerAccess {
    /// Its entry in `.mcp.json`.
    #[serde(flatten)]
    pub server: Server,
    /// The names of the credentials that it is handed.
    pub credentials: Vec<String>,
    /// Where a remote server is, if by its spelling that is on this machine or a private network.
    pub local_address: Option<Allow>,
    /// Whether a credential is part of a remote server's address, which may then be anywhere.
    pub address_from_credential: bool,
    /// Whether the supervisor starts it under a run account of its own, and not the agent under the agent's.
    pub own_account: bool,
}

/// A credential goes to the servers whose entries name its variable. If none does, it goes to each that is started here.
pub(super) fn of(
    manifest: &Manifest,
    servers: &BTreeMap<String, Server>,
    network: NetworkMode,
) -> BTreeMap<String, ServerAccess> {
    let mut credentials: BTreeMap<&String, Vec<String>> = BTreeMap::new();
    for credential in &manifest.credentials {
        let variable = manifest.credential_variable(&credential.name);
        let is_named = servers.values().any(|server| names(server, &variable));
        let gets_it =
            |server: &Server| if is_named { names(server, &variable) } else { matches!(server, Server::Stdio { .. }) };
        for (name, _) in servers.iter().filter(|(_, server)| gets_it(server)) {
            credentials.entry(name).or_default().push(credential.name.clone());
        }
    }

    let access = |(name, server): (&String, &Server)| {
        let credentials = credentials.remove(name).unwrap_or_default();
        let variables: Vec<String> = credentials.iter().map(|name| manifest.credential_variable(name)).collect();
        let origin = origin(server, &variables);
        let address_from_credential = origin.contains(CREDENTIAL);
        let local_address = Allow::urls_in(&origin).into_iter().next().filter(|address| !address.host().looks_public());
        let local_address = local_address.filter(|_| !address_from_credential);

        // A local address is opened to that one account, so that the agent reaches it through MCP alone.
        let own_account = !credentials.is_empty() || (local_address.is_some() && network != NetworkMode::Open);
        let server = server.clone();
        (name.clone(), ServerAccess { server, credentials, local_address, address_from_credential, own_account })
    };
    servers.iter().map(access).collect()
}

fn names(server: &Server, variable: &str) -> bool {
    match server {
        Server::Stdio { env, .. } => env.iter().any(|(name, value)| name == variable || mentions(value, variable)),
        Server::Http { url, headers, .. } => headers.values().chain([url]).any(|text| mentions(text, variable)),
    }
}

/// A remote server's URL up to its path, with [`CREDENTIAL`] for each of `variables`. Empty for any other server.
fn origin(server: &Server, variables: &[String]) -> String {
    let Server::Http { url, .. } = server else { return String::new() };
    let url = expand(url, |name| variables.iter().any(|variable| variable == name).then_some(CREDENTIAL));
    url.splitn(4, '/').take(3).collect::<Vec<_>>().join("/")
}

impl fmt::Display for ServerAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, passed) = match &self.server {
            Server::Stdio { command, args, env } => (format!("runs {command} {}", args.join(" ")), env),
            Server::Http { url, headers, .. } => (format!("connects to {url}"), headers),
        };
        let passed: Vec<String> = passed.iter().map(|(name, value)| format!("{name}={value}")).collect();
        if passed.is_empty() { f.write_str(&what) } else { write!(f, "{what}, with {}", passed.join(", ")) }
    }
}
