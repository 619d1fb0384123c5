//! A package's own MCP servers. One that holds no credential is the agent's to start. One that holds any is started by
//! the supervisor, under an account of its own, and the agent reaches it through a relay.

mod relay;
pub(crate) mod shared_package;

use std::collections::BTreeMap;

use aumos_amp::mcp::Server;
use aumos_amp::{Manifest, expand};
use aumos_home::access::{Access, ServerAccess};
use aumos_home::{Code, Error, Result};
use aumos_inside::remote;
use aumos_plan::Allow;
use aumos_runtimes::StdioServer;
use aumos_vault::{ExposeSecret, SecretString};

pub(crate) use self::relay::ServerRelay;

#[derive(Clone)]
pub(crate) struct Declared {
    pub name: String,
    server: Server,
    /// By the name of each variable. Empty for a server that the agent starts.
    credentials: BTreeMap<String, SecretString>,
}

/// Each server, with those of `secrets` that `access` hands it.
pub(crate) fn declared(
    manifest: &Manifest,
    access: &Access,
    secrets: &BTreeMap<String, SecretString>,
) -> Result<Vec<Declared>> {
    let declared = |(name, given): (&String, &ServerAccess)| {
        secrets.keys().try_for_each(|variable| refuse_on_command_line(name, &given.server, variable))?;
        let variables = given.credentials.iter().map(|credential| manifest.credential_variable(credential));
        let credentials = variables.filter_map(|variable| Some((variable.clone(), secrets.get(&variable)?.clone())));
        Ok(Declared { name: name.clone(), server: given.server.clone(), credentials: credentials.collect() })
    };
    access.servers.iter().map(declared).collect()
}

fn refuse_on_command_line(name: &str, server: &Server, variable: &str) -> Result {
    if let Server::Stdio { command, args, .. } = server
        && args.iter().chain([command]).any(|word| expand::mentions(word, variable))
    {
        let message = format!(
            "the MCP server {name} puts {variable} on its command line, where every local user could read it; \
             its author must move it to `env` in .mcp.json"
        );
        return Err(Error::new(Code::ServerFailed, message));
    }
    Ok(())
}

impl Declared {
    /// Where a remote server is, if the consent screen showed that as local or a credential of the operator's says so.
    pub fn local_host(&self) -> Option<Allow> {
        let Server::Http { url, .. } = &self.server else { return None };
        let url = expand::expand(url, |name| self.credentials.get(name).map(ExposeSecret::expose_secret));
        // A URL in its path or its query opens nothing.
        let origin = url.splitn(4, '/').take(3).collect::<Vec<_>>().join("/");
        Allow::urls_in(&origin).into_iter().next().filter(|entry| !entry.host().looks_public())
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
