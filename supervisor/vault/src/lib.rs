//! Keeps the operator's secrets, and masks them in text.

#![forbid(unsafe_code)]

mod mask;
mod store;

pub use mask::{MASKED, Mask, SHORTEST_MASKED};
pub use secrecy::{ExposeSecret, SecretString};
pub use store::{Vault, VaultError, write_private};
