//! What a run asks of every runtime.

use std::collections::BTreeMap;
use std::path::PathBuf;

use aumos_home::{Error, Result, Site};
use aumos_package::Package;
use aumos_sandbox::{Account, CopyMode, Pool, Program};
use aumos_vault::SecretString;
use serde::Serialize;
use serde_json::Value;

use crate::Notice;
use crate::login::Login;

/// One runtime's ways.
pub(crate) trait Adapter {
    /// Its program, made reachable for run accounts. `None` where the run's own PATH or package has it.
    fn find(&self, site: &Site, pool: &Pool) -> Result<Option<Program>>;

    /// Writes the files that it needs into the account, and completes `start`, which has the program and the prompt.
    fn prepare(&self, setting: &Setting, login: Option<&Login>, start: Start) -> Result<Start>;

    /// What one of the events on its stdout means to the run.
    fn notices(&self, _event: &Value) -> Vec<Notice> {
        Vec::new()
    }

    /// A cause of failure that it names on stderr only.
    fn failure_in(&self, _stderr: &str) -> Option<Error> {
        None
    }
}

/// One entry of an `mcpServers` file. Every server reaches the agent over stdio.
#[derive(Clone, Debug, Default, Serialize)]
pub struct StdioServer {
    /// The program to start.
    pub command: String,
    /// Its arguments.
    pub args: Vec<String>,
    /// Variables that it gets beside the run's.
    pub env: BTreeMap<String, String>,
}

/// What a runtime is started with.
pub struct Setting<'a> {
    /// The operator's variables and programs.
    pub site: &'a Site,
    /// The agent's account, which holds a copy of the package already.
    pub account: &'a Account,
    /// The installed snapshot.
    pub package: &'a Package,
    /// The instance's model, in place of the CLI's default.
    pub model: Option<&'a str>,
    /// The gateway and the package's servers, by name.
    pub servers: &'a BTreeMap<String, StdioServer>,
    /// The variables that the policy and `--pass-env` give the agent.
    pub environment: &'a BTreeMap<String, String>,
    /// The vendor proxy, if the run has one.
    pub proxy: Option<&'a ProxyAddress>,
    /// Whether the run reaches only the hosts on a list.
    pub is_listed: bool,
    /// Whether the vendor may search the web for it.
    pub may_search: bool,
}

/// How a run finds its vendor proxy.
pub struct ProxyAddress {
    /// `https://` and a host. `None` where the vendor's own host names lead to the proxy.
    pub origin: Option<String>,
    /// The certificate authority that vouches for it, and the site's own, since a CLI takes one file of them.
    pub authorities_pem: String,
}

impl Setting<'_> {
    /// Writes the proxy's authorities into the account, and returns the file's path.
    pub(crate) fn write_authorities(&self, proxy: &ProxyAddress) -> Result<String> {
        let path = self.account.layout().run.join("vendor-proxy.pem");
        self.account.write(&path, proxy.authorities_pem.as_bytes(), CopyMode::ReadOnly)?;
        Ok(path.to_string_lossy().into())
    }
}

/// The variables that keep a CLI from asking a site's proxy for a server on loopback.
pub(crate) fn loopback_exemption<'a>(variable: impl Fn(&str) -> Option<&'a str>) -> [(String, String); 2] {
    let exempt = match variable("no_proxy").or(variable("NO_PROXY")) {
        Some("*") => "*".to_owned(),
        Some(hosts) => format!("{hosts},127.0.0.1"),
        None => "127.0.0.1".to_owned(),
    };
    ["no_proxy", "NO_PROXY"].map(|name| (name.to_owned(), exempt.clone()))
}

/// How to start a runtime in its account.
#[derive(Default)]
pub struct Start {
    /// A path, or a name on the run's PATH.
    pub program: PathBuf,
    /// Its arguments.
    pub args: Vec<String>,
    /// Variables that it gets beside those of the policy.
    pub environment: BTreeMap<String, String>,
    /// The prompt.
    pub stdin: String,
    /// Handed over on descriptor 3, where it shows in no environment and no file.
    pub token: Option<SecretString>,
}
