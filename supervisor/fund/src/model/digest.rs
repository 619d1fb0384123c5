//! SHA-256, as the fund writes it.

use aumos_amp::canonical;
use serde::Serialize;
use sha2::{Digest, Sha256};

use super::error::Result;

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The SHA-256 of `value` as canonical JSON.
pub(crate) fn digest(value: &impl Serialize) -> Result<String> {
    let mut value = serde_json::to_value(value)?;
    canonical::quote_inexact_integers(&mut value);
    Ok(sha256(canonical::to_string(&value)?.as_bytes()))
}
