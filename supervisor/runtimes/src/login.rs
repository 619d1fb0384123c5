//! The vendor login. Only an access token enters a run, and only the vendor's own CLI, as the operator and with no
//! package loaded, ever renews it.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use aumos_amp::manifest::Vendor;
use aumos_amp::time::{self, Timestamp};
use aumos_home::credentials;
use aumos_home::output;
use aumos_home::{Code, Error, Home, Result};
use aumos_vault::{ExposeSecret, SecretString};

use super::{claude, codex};

/// The CLIs try to renew a token in its last five minutes.
const MARGIN: Duration = Duration::from_secs(10 * 60);
const LONGEST_RENEWAL: Duration = Duration::from_secs(60);

pub enum Login {
    /// None is needed, or `--pass-env` brings it.
    None,
    /// An access token or an API key.
    Token(SecretString),
    ChatGpt {
        access_token: SecretString,
        id_token: SecretString,
        account_id: Option<String>,
    },
}

/// The login that the operator's own CLI keeps.
pub(super) struct Stored {
    pub login: Login,
    pub expires: Option<Timestamp>,
}

#[derive(clap::Args)]
pub struct Args {
    /// claude or codex
    vendor: Vendor,
    /// Forget the stored token, and use the CLI's own login again
    #[arg(long)]
    forget: bool,
}

impl Args {
    pub fn run(self) -> Result {
        let (vault, vendor) = (credentials::vault(&aumos_home::process::home()?)?, self.vendor);
        if self.forget {
            vault.remove_prefix(&key(vendor))?;
            return output::text(&format!("Runs on {vendor} now use its own login."));
        }
        let what = if vendor == Vendor::Claude {
            "the token from `claude setup-token`, or an API key"
        } else {
            "the OpenAI API key"
        };
        let token = aumos_home::prompt::secret(what)?;
        if !token.expose_secret().bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::new(Code::BadSecret, "a token is one word of ASCII; paste it alone, and unwrapped"));
        }
        vault.set(&key(vendor), &token)?;
        output::text(&format!("Runs on {vendor} now use this token."))
    }
}

impl Login {
    pub(super) fn secrets(&self) -> Vec<String> {
        let secrets = match self {
            Self::None => vec![],
            Self::Token(token) => vec![token],
            Self::ChatGpt { access_token, id_token, .. } => vec![access_token, id_token],
        };
        secrets.into_iter().map(|secret| secret.expose_secret().into()).collect()
    }
}

fn key(vendor: Vendor) -> String {
    format!("login/{vendor}")
}

/// The variables by which a CLI takes a login from its environment.
pub(super) fn variables(vendor: Vendor) -> &'static [&'static str] {
    match vendor {
        Vendor::Claude => &[
            "ANTHROPIC_API_KEY",
            "ANTHROPIC_AUTH_TOKEN",
            "CLAUDE_CODE_OAUTH_TOKEN",
            "CLAUDE_CODE_USE_BEDROCK",
            "CLAUDE_CODE_USE_FOUNDRY",
            "CLAUDE_CODE_USE_VERTEX",
        ],
        Vendor::Codex => &["CODEX_API_KEY"],
    }
}

/// A login that outlasts a run of `timeout`: the token given to `login`, or else the CLI's own, renewed if need be.
pub fn lasting(home: &Home, vendor: Vendor, timeout: Duration) -> Result<Login> {
    if let Some(token) = credentials::vault(home)?.get(&key(vendor))? {
        return Ok(Login::Token(token));
    }
    let missing = || Error::new(Code::LoginMissing, format!("{vendor} is not logged in; {}", remedy(vendor)));
    let folder =
        if vendor == Vendor::Claude { claude::config_folder() } else { codex::config_folder() }.ok_or_else(missing)?;
    let read = || if vendor == Vendor::Claude { claude::stored(&folder) } else { codex::stored(&folder) };
    let lasts = |stored: &Stored| {
        stored.expires.is_none_or(|at| time::now().duration_until(at).as_secs_f64() > (timeout + MARGIN).as_secs_f64())
    };

    // A refresh token works once, so runs take turns, and the later ones find the work done. Readers wait too, as
    // the CLI may remove its file before it writes the new one.
    let turn = File::open(&folder).and_then(|folder| folder.lock().map(|()| folder)).ok();
    let mut stored = read().ok_or_else(missing)?;
    if !lasts(&stored) && turn.is_some() {
        if let Err(error) = renew(vendor, &folder)? {
            tracing::warn!("cannot renew the {vendor} login: {error}");
        }
        stored = read().ok_or_else(missing)?;
    }
    match stored.expires.filter(|_| !lasts(&stored)) {
        None => Ok(stored.login),
        Some(at) => Err(Error::new(
            Code::LoginExpiring,
            format!(
                "the {vendor} login is good until {} only, which a run of up to {} could outlast, and renewing it gave \
                 no longer one; shorten --timeout, or {}",
                time::format(at),
                time::format_duration(timeout),
                remedy(vendor)
            ),
        )),
    }
}

fn renew(vendor: Vendor, folder: &Path) -> Result<std::io::Result<()>> {
    let mut cli = Command::new(super::locate(vendor)?);
    // Not in the folder that the command was typed in, which may be a package with settings and hooks of its own.
    cli.current_dir("/").stderr(Stdio::null());
    // Out of Ctrl-C's way: ended between spending the refresh token and saving the next, it would lose the login.
    cli.process_group(0);
    for name in variables(vendor) {
        cli.env_remove(name);
    }
    Ok(if vendor == Vendor::Claude { claude::renew(folder, cli) } else { codex::renew(cli) })
}

pub(super) fn finish(mut renewal: Child) -> std::io::Result<()> {
    let started = Instant::now();
    while renewal.try_wait()?.is_none() {
        if started.elapsed() > LONGEST_RENEWAL {
            renewal.kill()?;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// The folder that `variable` names, or else `name` in the operator's home.
pub(super) fn folder(variable: &str, name: &str) -> Option<PathBuf> {
    let named = std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
    named.or_else(|| Some(std::env::home_dir()?.join(name)))
}

pub(super) fn rejected(vendor: Vendor) -> Error {
    Error::new(Code::LoginRejected, format!("the vendor refused the {vendor} login; {}", remedy(vendor)))
}

fn remedy(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Claude => {
            "run `claude auth login`, or give `aumos-supervisor login claude` a token from `claude setup-token`"
        }
        Vendor::Codex => "run `codex login` with its file store, or give `aumos-supervisor login codex` an API key",
    }
}
