//! The secrets that the operator hands over for a package's own MCP servers.

use std::collections::BTreeMap;

use aumos_amp::Manifest;
use aumos_amp::manifest::Credential;
use aumos_fund::Instance;
use aumos_vault::{SHORTEST_MASKED, SecretString, Vault};

use crate::{Code, Error, Home, Result, Site, packages};

/// The most bytes that a secret may have.
const LONGEST_SECRET: u64 = 64 << 10;

/// Where the state directory keeps every secret.
pub fn vault(home: &Home) -> Result<Vault> {
    Ok(Vault::open(home.folder("vault")?))
}

/// Stores the credential `name` of `instance`. `value` is asked for only once the package is known to declare it.
pub fn set(home: &Home, instance: &Instance, name: &str, value: impl FnOnce() -> Result<SecretString>) -> Result {
    let manifest = packages::load(home, instance)?.manifest;
    let declared: Vec<&str> = manifest.credentials.iter().map(|credential| credential.name.as_str()).collect();
    if !declared.contains(&name) {
        let declared = if declared.is_empty() { "none".into() } else { declared.join(", ") };
        let message = format!("{} has no credential named {name}; it declares {declared}", instance.name);
        return Err(Error::new(Code::UnknownCredential, message));
    }
    Ok(vault(home)?.set(&key(instance, name), &value()?)?)
}

/// The credentials that the package of `instance` declares, and that are not stored yet.
pub fn missing(home: &Home, instance: &Instance) -> Result<Vec<Credential>> {
    let mut missing = Vec::new();
    for credential in packages::installed(home, instance)?.manifest.credentials {
        if vault(home)?.get(&key(instance, &credential.name))?.is_none() {
            missing.push(credential);
        }
    }
    Ok(missing)
}

/// Every credential that `manifest` declares, from the vault, by the name of its variable.
pub fn of(vault: &Vault, instance: &Instance, manifest: &Manifest) -> Result<BTreeMap<String, SecretString>> {
    let value = |Credential { name, .. }: &Credential| {
        let remedy = format!("run `aumos-supervisor credential set {} {name}`", instance.name);
        let value = vault.get(&key(instance, name))?.ok_or_else(|| lacking(instance, name, &remedy))?;
        Ok((manifest.credential_variable(name), value))
    };
    manifest.credentials.iter().map(value).collect()
}

/// Like [`of`], for an instance that is only being tried. It has none stored, so the values are those of the
/// operator's own variables of the same names.
pub fn of_tried(site: &Site, instance: &Instance, manifest: &Manifest) -> Result<BTreeMap<String, SecretString>> {
    let value = |Credential { name, .. }: &Credential| {
        let variable = manifest.credential_variable(name);
        let remedy = format!("set {variable} for this command");
        let value = site.variable(&variable).ok_or_else(|| lacking(instance, name, &remedy))?;
        Ok((variable, value.into()))
    };
    manifest.credentials.iter().map(value).collect()
}

/// Reads the secret `what` from a pipe or a saved file, without the BOM and the line end that a file has.
pub fn read_secret(what: &str, from: impl std::io::Read) -> Result<SecretString> {
    let bytes =
        aumos_store::read_at_most(from, LONGEST_SECRET).map_err(|error| match aumos_store::is_too_large(&error) {
            true => refused(what, "is longer than 64 KiB"),
            false => Error::io(format!("read {what}"))(error),
        })?;
    let text = aumos_amp::json::decode(&bytes).map_err(|_| refused(what, "is not UTF-8 or UTF-16 text"))?;
    check_secret(what, &text)
}

/// The secret `what` as it was typed, without the space around it.
pub fn check_secret(what: &str, typed: &str) -> Result<SecretString> {
    let value = typed.trim();
    if value.is_empty() {
        return Err(refused(what, "is empty"));
    }
    if value.contains('\0') {
        return Err(refused(what, "holds a NUL"));
    }
    if value.len() < SHORTEST_MASKED {
        tracing::warn!("a value under {SHORTEST_MASKED} bytes is not masked in logs");
    }
    Ok(value.into())
}

/// Deletes all the credentials of `instance`.
pub(crate) fn forget(home: &Home, instance: &Instance) -> Result {
    vault(home)?.remove_prefix(&key(instance, ""))?;
    Ok(())
}

fn key(instance: &Instance, name: &str) -> String {
    format!("instance/{}/{name}", instance.id)
}

fn lacking(instance: &Instance, name: &str, remedy: &str) -> Error {
    Error::new(Code::CredentialMissing, format!("{} needs the credential {name}; {remedy}", instance.name))
}

fn refused(what: &str, why: &str) -> Error {
    Error::new(Code::BadSecret, format!("{what} {why}, so nothing was stored"))
}
