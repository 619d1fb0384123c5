//! The secrets that the operator hands over: a package's credentials, and vendor tokens.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Read};

use aumos_amp::{Manifest, json, text};
use aumos_fund::Instance;
use aumos_vault::{SHORTEST_MASKED, SecretString, Vault};

use crate::output;
use crate::packages;
use crate::{Code, Error, Home, Result};

const LONGEST_SECRET: u64 = 64 << 10;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Store a credential for a package's own MCP server. The value comes from stdin or a hidden prompt
    Set {
        /// The installed manager
        instance: String,
        /// The credential, as its manifest names it
        name: String,
    },
}

impl Command {
    pub fn run(self) -> Result {
        let Self::Set { instance, name } = self;
        let home = crate::process::home()?;
        let instance = home.open_fund()?.instance(&instance)?;
        let manifest = packages::load(&home, &instance)?.manifest;
        let declared: Vec<&str> = manifest.credentials.iter().map(|credential| credential.name.as_str()).collect();
        if !declared.contains(&name.as_str()) {
            let declared = if declared.is_empty() { "none".into() } else { declared.join(", ") };
            let message = format!("{} has no credential named {name}; it declares {declared}", instance.name);
            return Err(Error::new(Code::UnknownCredential, message));
        }
        vault(&home)?.set(&key(&instance, &name), &read_secret(&name)?)?;
        output::text(&format!("Stored {name} for {}.", instance.name))
    }
}

pub fn vault(home: &Home) -> Result<Vault> {
    Ok(Vault::open(home.folder("vault")?))
}

fn key(instance: &Instance, name: &str) -> String {
    format!("instance/{}/{name}", instance.id)
}

/// Asks a person for each credential that is not stored yet. With no terminal, it says how to store them.
pub fn ask_missing(home: &Home, instance: &Instance, manifest: &Manifest) -> Result {
    for credential in &manifest.credentials {
        let (vault, name) = (vault(home)?, &credential.name);
        if vault.get(&key(instance, name))?.is_some() {
            continue;
        }
        if std::io::stdin().is_terminal() {
            let purpose =
                credential.description.as_deref().map_or(String::new(), |why| format!(" ({})", text::line(why)));
            output::note(&format!(
                "{} needs the credential {name}{purpose}. Leave it empty to set it later.",
                instance.name
            ));
            match read_secret(name) {
                Ok(value) => {
                    vault.set(&key(instance, name), &value)?;
                    continue;
                }
                Err(refused) => output::note(&refused.message),
            }
        }
        output::note(&format!("Before its first run: {}", how_to_set(instance, name)));
    }
    Ok(())
}

fn how_to_set(instance: &Instance, name: &str) -> String {
    format!("aumos-supervisor credential set {} {name}", instance.name)
}

/// Every declared credential, by the name of its variable. An instance that is only being tried has none stored, so
/// its values come from the operator's own variables of those names.
pub fn of(
    vault: &Vault,
    instance: &Instance,
    manifest: &Manifest,
    tried: bool,
) -> Result<BTreeMap<String, SecretString>> {
    let mut values = BTreeMap::new();
    for name in manifest.credentials.iter().map(|credential| &credential.name) {
        let variable = manifest.credential_variable(name);
        let (value, remedy) = if tried {
            (std::env::var(&variable).ok().map(SecretString::from), format!("set {variable} for this command"))
        } else {
            (vault.get(&key(instance, name))?, format!("run `{}`", how_to_set(instance, name)))
        };
        let missing =
            || Error::new(Code::CredentialMissing, format!("{} needs the credential {name}; {remedy}", instance.name));
        values.insert(variable, value.ok_or_else(missing)?);
    }
    Ok(values)
}

/// Reads `what` from a hidden prompt, or from stdin without the BOM and the line end that a saved file has.
pub fn read_secret(what: &str) -> Result<SecretString> {
    let reading = Error::io(format!("read {what}"));
    let refuse = |why: &str| Error::new(Code::BadSecret, format!("{what} {why}, so nothing was stored"));
    let typed = if std::io::stdin().is_terminal() {
        rpassword::prompt_password(format!("{} (hidden): ", text::line(what))).map_err(reading)?
    } else {
        let mut bytes = Vec::new();
        std::io::stdin().take(LONGEST_SECRET + 1).read_to_end(&mut bytes).map_err(reading)?;
        if bytes.len() as u64 > LONGEST_SECRET {
            return Err(refuse("is longer than 64 KiB"));
        }
        json::decode(&bytes).map_err(|_| refuse("is not UTF-8 or UTF-16 text"))?.to_string()
    };
    match typed.trim() {
        "" => Err(refuse("is empty")),
        value if value.contains('\0') => Err(refuse("holds a NUL")),
        value => {
            if value.len() < SHORTEST_MASKED {
                output::note(&format!("warning: a value under {SHORTEST_MASKED} bytes is not masked in logs"));
            }
            Ok(value.into())
        }
    }
}
