//! Keeps the operator's secrets, and masks them in text.
//!
//! ```
//! # let folder = tempfile::tempdir()?;
//! let vault = aumos_vault::Vault::open(folder.path());
//! vault.set("source/fred/key", &"correct-horse".into())?;
//! assert_eq!(vault.mask()?.text("GET /series?key=correct-horse"), "GET /series?key=[masked]");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod mask;
mod store;

pub use mask::{MASKED, Mask, SHORTEST_MASKED};
pub use secrecy::{ExposeSecret, SecretString};
pub use store::{Vault, VaultError, write_private};
