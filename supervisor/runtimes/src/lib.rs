//! The runtimes that a manager runs on: how each is found, started and understood.

#![forbid(unsafe_code)]

mod claude;
mod codex;
pub mod login;
pub mod programs;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use aumos_amp::manifest::Vendor;
use aumos_amp::time::Timestamp;
use aumos_home::{Code, Error, Home, Result};
use aumos_package::Package;
use aumos_sandbox::{Account, Pool, Program};
use aumos_vault::SecretString;
use serde::Serialize;

use self::login::Login;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Runtime {
    Vendor(Vendor),
    Reference,
    /// Any program, in the vendor CLI's place.
    Command(Vec<String>),
}

/// A runtime that was found on this machine, with a login that will last.
pub struct Ready {
    pub runtime: Runtime,
    /// `None` where the run's own PATH or package has the program.
    pub program: Option<Program>,
    login: Login,
}

/// One entry of an `mcpServers` file. Every server reaches the agent over stdio.
#[derive(Clone, Debug, Default, Serialize)]
pub struct StdioServer {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

/// What a runtime is started with.
pub struct Setting<'a> {
    pub account: &'a Account,
    pub package: &'a Package,
    pub model: Option<&'a str>,
    pub servers: &'a BTreeMap<String, StdioServer>,
    pub environment: &'a BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Start {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub stdin: String,
    /// Handed over on descriptor 3, where it shows in no environment and no file.
    pub token: Option<SecretString>,
}

/// What one line of a vendor's output means to the run.
pub enum Notice {
    Message(String),
    /// One of the CLI's own tools, or a package server's.
    Tool(String),
    Usage(Usage),
    /// Why the CLI is about to fail. The run goes on until it exits.
    Trouble(Trouble),
    /// The run cannot be what the package declared, and is ended.
    Fatal(Trouble),
}

#[derive(Clone, Debug)]
pub struct Trouble {
    pub failure: Error,
    pub retry_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// Cached ones included.
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
    /// At list price, where the vendor says.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
}

impl From<Error> for Trouble {
    fn from(failure: Error) -> Self {
        Self { failure, retry_at: None }
    }
}

impl Runtime {
    pub fn of(instance: &aumos_fund::Instance, command: &[String]) -> Self {
        if command.is_empty() {
            instance.runtime.parse().map_or(Self::Reference, Self::Vendor)
        } else {
            Self::Command(command.into())
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Vendor(vendor) => vendor.as_str(),
            Self::Reference => "reference",
            Self::Command(_) => "command",
        }
    }

    /// `passed` holds the variables of `--pass-env`, which may be a login themselves.
    pub fn get_ready(
        self,
        home: &Home,
        pool: &Pool,
        passed: &BTreeMap<String, String>,
        timeout: Duration,
    ) -> Result<Ready> {
        let (program, login) = match &self {
            Self::Vendor(vendor) => {
                let program = expose(pool, *vendor)?;
                let from_environment = passed.keys().any(|name| login::variables(*vendor).contains(&name.as_str()));
                (Some(program), if from_environment { Login::None } else { login::lasting(home, *vendor, timeout)? })
            }
            Self::Reference => (Some(pool.ourselves().clone()), Login::None),
            Self::Command(words) => {
                (operators_program(&words[0]).map(|path| pool.expose(&path, &[])).transpose()?, Login::None)
            }
        };
        Ok(Ready { runtime: self, program, login })
    }

    pub fn notices(&self, line: &[u8]) -> Vec<Notice> {
        let Ok(event) = serde_json::from_slice::<serde_json::Value>(line) else { return Vec::new() };
        match self {
            Self::Vendor(Vendor::Claude) => claude::notices(&event),
            Self::Vendor(Vendor::Codex) => codex::notices(&event),
            Self::Reference | Self::Command(_) => Vec::new(),
        }
    }

    /// Why a runtime that gave no reason exited with a failure, from the end of its stderr.
    pub fn explain_exit(&self, exit: &aumos_sandbox::Exit, last_words: &str) -> Error {
        let named = (*self == Self::Vendor(Vendor::Codex)).then(|| codex::failed_server(last_words)).flatten();
        let said = if last_words.is_empty() { String::new() } else { format!(": {last_words}") };
        named.unwrap_or_else(|| {
            Error::new(Code::AgentFailed, format!("the {} runtime {exit} and submitted nothing{said}", self.name()))
        })
    }
}

impl Ready {
    pub fn secrets(&self) -> Vec<String> {
        self.login.secrets()
    }

    /// Writes whatever files the runtime needs into the account.
    pub fn prepare(&self, setting: &Setting) -> Result<Start> {
        let program = self.program.as_ref().map(|program| program.path().to_path_buf());
        let start = Start {
            program: program.clone().unwrap_or_default(),
            stdin: setting.package.prompt()?,
            ..Start::default()
        };
        match &self.runtime {
            Runtime::Vendor(Vendor::Claude) => claude::prepare(setting, &self.login, start),
            Runtime::Vendor(Vendor::Codex) => codex::prepare(setting, &self.login, start),
            Runtime::Reference => Ok(Start { args: vec!["reference".into()], ..start }),
            Runtime::Command(words) => {
                Ok(Start { program: program.unwrap_or_else(|| (&words[0]).into()), args: words[1..].into(), ..start })
            }
        }
    }
}

/// The program of the operator's that `word` means, where the run would not find it by itself.
fn operators_program(word: &str) -> Option<PathBuf> {
    let path = Path::new(word);
    if word.contains('/') {
        let in_system = programs::SYSTEM.iter().any(|folder| path.parent() == Some(folder.as_ref()));
        return (path.is_absolute() && programs::is_executable(path) && !(in_system && is_plain(path)))
            .then(|| path.into());
    }
    let on_its_path = ["aumos-supervisor", "node", "npm", "npx"].contains(&word)
        || programs::SYSTEM.iter().any(|folder| is_plain(&Path::new(folder).join(word)));
    if on_its_path { None } else { programs::find(word) }
}

/// Whether `path` is a program that the policy's system paths cover. Those keep the name that they were called by.
fn is_plain(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|file| {
        ["/usr", "/bin", "/nix/store"].iter().any(|root| file.starts_with(root)) && aumos_sandbox::open_to_all(&file)
    })
}

/// The vendor's own binary, which npm hides behind a wrapper.
pub fn locate(vendor: Vendor) -> Result<PathBuf> {
    let name = vendor.as_str();
    let missing = |what: String| {
        let package = if vendor == Vendor::Claude { "@anthropic-ai/claude-code" } else { "@openai/codex" };
        Error::new(
            Code::VendorMissing,
            format!("{what}; install it with `npm install -g {package}`, or choose another --runtime"),
        )
    };
    let found = programs::find(name).and_then(|path| path.canonicalize().ok());
    let found = found.ok_or_else(|| missing(format!("`{name}` is not installed")))?;
    if programs::is_native(&found) {
        return Ok(found);
    }
    let (os, arch) = (std::env::consts::OS.replace("macos", "darwin"), std::env::consts::ARCH);
    let platform = format!("{os}-{}", arch.replace("x86_64", "x64").replace("aarch64", "arm64"));
    let binary = match vendor {
        Vendor::Claude => format!("@anthropic-ai/claude-code-{platform}/claude"),
        Vendor::Codex => {
            let target = if os == "darwin" { "apple-darwin" } else { "unknown-linux-musl" };
            format!("@openai/codex-{platform}/vendor/{arch}-{target}/bin/codex")
        }
    };
    // Looked for as Node would resolve it from the wrapper.
    let native = found
        .ancestors()
        .map(|folder| folder.join("node_modules").join(&binary))
        .find(|path| programs::is_native(path));
    native
        .and_then(|path| path.canonicalize().ok())
        .ok_or_else(|| missing(format!("{} is a script with no `{name}` binary behind it", found.display())))
}

pub fn expose(pool: &Pool, vendor: Vendor) -> Result<Program> {
    let binary = locate(vendor)?;
    let beside = if vendor == Vendor::Codex { codex::helpers(&binary) } else { Vec::new() };
    Ok(pool.expose(&binary, &beside)?)
}

fn server_failed(name: &str, detail: &str) -> Error {
    Error::new(Code::ServerFailed, format!("the MCP server {name} did not start{detail}"))
}

fn usage_limit(vendor: Vendor, retry_at: Option<Timestamp>, said: &str) -> Trouble {
    let when = retry_at.map_or("until it resets".into(), |at| format!("until {}", aumos_amp::time::format(at)));
    let message = format!(
        "the {vendor} login is over its usage limit{said}; wait {when}, or use another login with `aumos-supervisor login {vendor}`"
    );
    Trouble { failure: Error::new(Code::UsageLimit, message), retry_at }
}
