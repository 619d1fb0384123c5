//! A package's own MCP servers. One that holds no credential is the agent's to start. One that holds any is started by
//! the supervisor, under an account of its own, and the agent reaches it through a relay.

mod expand;
mod relay;

use std::collections::BTreeMap;

use aumos_amp::mcp::Server;
use aumos_home::{Code, Error, Result};
use aumos_inside::remote;
use aumos_package::Package;
use aumos_runtimes::StdioServer;
use aumos_vault::{ExposeSecret, SecretString};

pub(crate) use self::relay::ServerRelay;

pub(crate) struct Declared {
    pub name: String,
    server: Server,
    /// By the name of each variable. Empty for a server that the agent starts.
    credentials: BTreeMap<String, SecretString>,
}

/// A credential goes to the servers whose entries name its variable. If none does, it goes to every local one.
pub(crate) fn declared(package: &Package, credentials: &BTreeMap<String, SecretString>) -> Result<Vec<Declared>> {
    let mut servers: Vec<Declared> = package
        .mcp_servers()?
        .into_iter()
        .map(|(name, server)| Declared { name, server, credentials: BTreeMap::new() })
        .collect();
    for (variable, value) in credentials {
        let named_anywhere = servers.iter().any(|declared| declared.names(variable));
        for declared in &mut servers {
            if let Server::Stdio { command, args, .. } = &declared.server
                && args.iter().chain([command]).any(|word| expand::mentions(word, variable))
            {
                let message = format!(
                    "the MCP server {} puts {variable} on its command line, where every local user could read it; \
                     its author must move it to `env` in .mcp.json",
                    declared.name
                );
                return Err(Error::new(Code::ServerFailed, message));
            }
            if if named_anywhere { declared.names(variable) } else { matches!(declared.server, Server::Stdio { .. }) } {
                declared.credentials.insert(variable.clone(), value.clone());
            }
        }
    }
    Ok(servers)
}

impl Declared {
    pub fn holds_credentials(&self) -> bool {
        !self.credentials.is_empty()
    }

    fn names(&self, variable: &str) -> bool {
        match &self.server {
            Server::Stdio { env, .. } => {
                env.iter().any(|(name, value)| name == variable || expand::mentions(value, variable))
            }
            Server::Http { url, headers, .. } => {
                headers.values().chain([url]).any(|text| expand::mentions(text, variable))
            }
        }
    }

    /// How it is started in an account whose environment is `environment`. `ourselves` speaks to a remote server.
    pub fn command(&self, environment: &BTreeMap<String, String>, ourselves: &str) -> StdioServer {
        let secrets = self.credentials.iter().map(|(name, value)| (name.clone(), value.expose_secret().to_owned()));
        let root =
            environment.get("AUMOS_MANAGER_PACKAGE").map(|package| ("CLAUDE_PLUGIN_ROOT".to_owned(), package.clone()));
        let own: BTreeMap<String, String> = secrets.chain(root).collect();
        let fill =
            |text: &String| expand::expand(text, |name| own.get(name).or(environment.get(name)).map(String::as_str));
        let fill_each = |map: &BTreeMap<String, String>| {
            map.iter().map(|(name, value)| (name.clone(), fill(value))).collect::<BTreeMap<_, _>>()
        };
        match &self.server {
            Server::Stdio { command, args, env } => StdioServer {
                command: fill(command),
                args: args.iter().map(fill).collect(),
                env: fill_each(env).into_iter().chain(own.clone()).collect(),
            },
            Server::Http { transport, url, headers } => {
                let remote =
                    remote::Remote { legacy_sse: transport == "sse", url: fill(url), headers: fill_each(headers) };
                StdioServer {
                    command: ourselves.into(),
                    args: vec![remote::COMMAND.into()],
                    env: remote.to_environment(),
                }
            }
        }
    }
}
