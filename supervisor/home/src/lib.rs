//! The state directory, and what is installed in it.
//!
//! ```
//! use aumos_home::{Home, Site};
//!
//! let folder = tempfile::tempdir()?;
//! let home = Home::open(folder.path(), Site::new([], "/usr/local/bin/aumos-supervisor"))?;
//! assert!(home.open_fund()?.instances()?.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

pub mod access;
pub mod backup;
mod code;
pub mod controls;
pub mod credentials;
pub mod data;
mod error;
mod home;
mod layout;
mod lock;
pub mod notices;
pub mod packages;
pub mod policy;
mod portfolios;
pub mod prune;
pub mod signing;
mod site;
pub mod spend;
pub mod stores;

pub use self::code::{Code, Status};
pub use self::error::{Error, Result};
pub use self::home::Home;
pub use self::lock::InstanceLock;
use self::lock::MaintenanceLock;
pub use self::site::Site;
