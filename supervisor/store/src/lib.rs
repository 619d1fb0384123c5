//! Durable writes, bounded reads and migrations for everything that is stored.
//!
//! ```
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("note");
//!
//! aumos_store::replace(&path, b"on the disk")?;
//! assert_eq!(aumos_store::read_file(&path, 100)?, b"on the disk");
//! assert!(aumos_store::read_file(&path, 5).is_err_and(|error| aumos_store::is_too_large(&error)));
//! # Ok::<(), std::io::Error>(())
//! ```

#![forbid(unsafe_code)]

mod bounded;
mod durable;
mod full_disk;
mod json_file;
pub mod sqlite;

pub use bounded::{is_too_large, read_at_most, read_file};
pub use durable::{DRAFT_PREFIX, Draft, create_folder, replace, sync_folder};
pub use full_disk::is_disk_full;
pub use json_file::{JsonFileError, JsonFormat};
