//! The fund's own key, which signs its journal. It is made when it is first asked for, and kept in the vault.

use aumos_fund::{Fund, Head, SigningKey};
use aumos_vault::{ExposeSecret, SecretString};

use crate::{Code, Error, Home, MaintenanceLock, Result, credentials};

/// Where the vault keeps the key's seed, in hex.
pub(crate) const VAULT_KEY: &str = "fund/signing-key";

/// The public key, and the checkpoint that it has just signed.
#[derive(Debug)]
#[non_exhaustive]
pub struct Signed {
    /// One line in OpenSSH's form.
    pub key: String,
    /// The checkpoint's entry, which is the journal's last.
    pub checkpoint: Head,
}

/// Signs the journal's head, with a new key if the vault has none.
pub fn sign(home: &Home, fund: &Fund) -> Result<Signed> {
    // Two first calls must not each make a key.
    let _alone = MaintenanceLock::wait(home)?;
    sign_with(&stored_or_new_key(home)?, fund)
}

/// Signs the journal's head if the vault has a key, and returns the checkpoint.
pub fn sign_if_keyed(home: &Home, fund: &Fund) -> Result<Option<Head>> {
    stored_key(home)?.map(|key| sign_with(&key, fund).map(|signed| signed.checkpoint)).transpose()
}

pub(crate) fn sign_with(key: &SigningKey, fund: &Fund) -> Result<Signed> {
    if let Some(fault) = fund.verify_journal(None)?.fault {
        return Err(Error::new(Code::JournalBroken, format!("a damaged journal is not signed: {fault}")));
    }
    Ok(Signed { checkpoint: fund.sign_journal(key)?, key: key.public() })
}

pub(crate) fn stored_key(home: &Home) -> Result<Option<SigningKey>> {
    let Some(stored) = credentials::vault(home)?.get(VAULT_KEY)? else { return Ok(None) };
    let mut seed = [0; 32];
    hex::decode_to_slice(stored.expose_secret(), &mut seed).map_err(|_| {
        let remedy = "delete vault/fund+signing-key, and `aumos-supervisor journal key` makes a new one";
        Error::new(Code::Vault, format!("the signing key is damaged; {remedy}"))
    })?;
    Ok(Some(SigningKey::from_seed(&seed)))
}

pub(crate) fn stored_or_new_key(home: &Home) -> Result<SigningKey> {
    if let Some(key) = stored_key(home)? {
        return Ok(key);
    }
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(|error| Error::new(Code::Io, format!("cannot make a key: {error}")))?;
    credentials::vault(home)?.set(VAULT_KEY, &SecretString::from(hex::encode(seed)))?;
    Ok(SigningKey::from_seed(&seed))
}
