//! Reads, digests and installs manager packages, and fetches them from catalogues. No package code runs here.
//!
//! ```
//! # let state = tempfile::tempdir()?;
//! # let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/demo");
//! let store = aumos_package::Store::open(state.path());
//! let staged = store.stage(directory.as_ref())?;
//! let digest = staged.package.digest.clone();
//!
//! store.lock()?.keep(staged)?;
//! assert!(store.get(&digest)?.has_file("PROMPT.md"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

pub mod carried;
pub mod catalogue;
mod error;
mod folder;
mod package;
mod record;
mod scratch;
mod store;

pub use error::PackageError;
pub use package::{Package, lint, manifest_as_written};
pub use store::{Staged, Store, StoreLock};
