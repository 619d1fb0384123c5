//! The vendor login. Only an access token enters a run, and only the vendor's own CLI, as the operator and with no
//! package loaded, ever renews it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use aumos_amp::manifest::Vendor;
use aumos_amp::time::{self, Timestamp};
use aumos_home::{Code, Error, Home, Result, Site, credentials};
use aumos_vault::{ExposeSecret, SecretString};

use crate::vendor::{self, cli};

/// The CLIs try to renew a token in its last five minutes.
const MARGIN: Duration = Duration::from_secs(10 * 60);
const LONGEST_RENEWAL: Duration = Duration::from_secs(60);

/// What a CLI shows its vendor.
pub enum Login {
    /// None is needed, or `--pass-env` brings it.
    None,
    /// An access token or an API key.
    Token(SecretString),
    /// A ChatGPT subscription.
    ChatGpt {
        /// What the vendor is sent.
        access_token: SecretString,
        /// Tells the CLI which plan it has.
        id_token: SecretString,
        /// The workspace that pays.
        account_id: Option<String>,
    },
}

/// The login that the operator's own CLI keeps.
pub(crate) struct Stored {
    pub login: Login,
    pub expires: Option<Timestamp>,
}

impl Stored {
    fn outlasts(&self, timeout: Duration) -> bool {
        self.expires.is_none_or(|at| time::now().duration_until(at).as_secs_f64() > (timeout + MARGIN).as_secs_f64())
    }
}

impl Login {
    pub(crate) fn secrets(&self) -> Vec<String> {
        let secrets = match self {
            Self::None => vec![],
            Self::Token(token) => vec![token],
            Self::ChatGpt { access_token, id_token, .. } => vec![access_token, id_token],
        };
        secrets.into_iter().map(|secret| secret.expose_secret().into()).collect()
    }
}

/// Has runs on `vendor` use `token` in place of the CLI's own login.
pub fn set_token(home: &Home, vendor: Vendor, token: &SecretString) -> Result {
    if !token.expose_secret().bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::new(Code::BadSecret, "a token is one word of ASCII; paste it alone, and unwrapped"));
    }
    Ok(credentials::vault(home)?.set(&vault_key(vendor), token)?)
}

/// Has runs on `vendor` use the CLI's own login again.
pub fn forget_token(home: &Home, vendor: Vendor) -> Result {
    credentials::vault(home)?.remove_prefix(&vault_key(vendor))?;
    Ok(())
}

fn vault_key(vendor: Vendor) -> String {
    format!("login/{vendor}")
}

/// Whether the variables of `--pass-env` are a login themselves.
pub(crate) fn is_among(vendor: Vendor, passed: &BTreeMap<String, String>) -> bool {
    cli(vendor).names().login_variables.iter().any(|name| passed.contains_key(*name))
}

/// A login that outlasts a run of `timeout`: the token given to `login`, or else the CLI's own, renewed if need be.
pub fn lasting(home: &Home, vendor: Vendor, timeout: Duration) -> Result<Login> {
    if let Some(token) = credentials::vault(home)?.get(&vault_key(vendor))? {
        return Ok(Login::Token(token));
    }
    let remedy = cli(vendor).names().login_remedy;
    let missing = || Error::new(Code::LoginMissing, format!("{vendor} is not logged in; {remedy}"));
    let folder = config_folder(home.site(), vendor).ok_or_else(missing)?;
    let read = || cli(vendor).stored_login(&folder).ok_or_else(missing);

    // A refresh token works once, so runs take turns, and the later ones find the work done. Readers wait too, as
    // the CLI may remove its file before it writes the new one.
    let turn = File::open(&folder).and_then(|folder| folder.lock().map(|()| folder)).ok();
    let mut stored = read()?;
    if !stored.outlasts(timeout) && turn.is_some() {
        if let Err(error) = cli(vendor).renew(&folder, as_operator(home.site(), vendor)?) {
            tracing::warn!("cannot renew the {vendor} login: {error}");
        }
        stored = read()?;
    }

    let Some(expiry) = stored.expires.filter(|_| !stored.outlasts(timeout)) else { return Ok(stored.login) };
    let message = format!(
        "the {vendor} login is good until {} only, which a run of up to {} could outlast, and renewing it gave no \
         longer one; shorten --timeout, or {remedy}",
        time::format(expiry),
        time::format_duration(timeout),
    );
    Err(Error::new(Code::LoginExpiring, message))
}

fn config_folder(site: &Site, vendor: Vendor) -> Option<PathBuf> {
    let names = cli(vendor).names();
    site.path_in(names.folder_variable).map(PathBuf::from).or_else(|| Some(site.operator_home()?.join(names.folder)))
}

/// The vendor's CLI, set to use the login that it stores.
fn as_operator(site: &Site, vendor: Vendor) -> Result<Command> {
    let mut command = Command::new(vendor::locate(site, vendor)?);
    command.env_clear().envs(site.variables());
    for name in cli(vendor).names().login_variables {
        command.env_remove(name);
    }

    // Not in the folder that the command was typed in, which may be a package with settings and hooks of its own.
    command.current_dir("/").stderr(Stdio::null());
    // Out of Ctrl-C's way: ended between spending the refresh token and saving the next, it would lose the login.
    command.process_group(0);
    Ok(command)
}

/// Waits for a CLI that is renewing its login, and ends one that hangs.
pub(crate) fn finish(mut renewal: Child) -> io::Result<()> {
    let started = Instant::now();
    while renewal.try_wait()?.is_none() {
        if started.elapsed() > LONGEST_RENEWAL {
            renewal.kill()?;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

pub(crate) fn rejected(vendor: Vendor) -> Error {
    let remedy = cli(vendor).names().login_remedy;
    Error::new(Code::LoginRejected, format!("the vendor refused the {vendor} login; {remedy}"))
}
