//! Which of a package's MCP servers gets which credential, and so an account of its own.

use std::collections::BTreeMap;
use std::fmt;

use aumos_amp::Manifest;
use aumos_amp::expand::{expand, mentions};
use aumos_amp::mcp::Server;
use aumos_plan::{Allow, NetworkMode};
use serde::Serialize;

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
    /// Whether it is a remote server whose address, by its spelling, is on this machine or a private network.
    pub is_local: bool,
    /// Whether the supervisor starts it under a run account of its own, and not the agent under the agent's.
    pub own_account: bool,
}

/// A credential goes to the servers whose entries name its variable. If none does, it goes to every one that is started here.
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
        // A local address is opened to that one account, so that the agent reaches it through MCP alone.
        let is_local = is_local(server);
        let own_account = !credentials.is_empty() || (is_local && network != NetworkMode::Open);
        (name.clone(), ServerAccess { server: server.clone(), credentials, is_local, own_account })
    };
    servers.iter().map(access).collect()
}

fn names(server: &Server, variable: &str) -> bool {
    match server {
        Server::Stdio { env, .. } => env.iter().any(|(name, value)| name == variable || mentions(value, variable)),
        Server::Http { url, headers, .. } => headers.values().chain([url]).any(|text| mentions(text, variable)),
    }
}

fn is_local(server: &Server) -> bool {
    let Server::Http { url, .. } = server else { return false };
    Allow::urls_in(&expand(url, |_| None)).iter().any(|address| !address.host().looks_public())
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
