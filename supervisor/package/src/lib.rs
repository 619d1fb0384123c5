//! Reads, digests and installs manager packages, and fetches them from catalogues. No package code runs here.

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
