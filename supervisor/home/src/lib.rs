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
mod code;
pub mod controls;
pub mod credentials;
pub mod data;
mod error;
mod home;
mod lock;
pub mod notices;
pub mod packages;
pub mod policy;
mod portfolios;
mod site;
pub mod spend;

pub use self::code::{Code, Status};
pub use self::error::{Error, Result};
pub use self::home::Home;
pub use self::lock::InstanceLock;
pub use self::site::Site;
