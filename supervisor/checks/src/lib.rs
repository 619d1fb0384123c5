//! The selftest, the doctor, explanations of policy, and conformance. Each returns rows, and prints nothing.
//!
//! ```
//! use aumos_home::{Home, Site};
//!
//! let folder = tempfile::tempdir()?;
//! let home = Home::open(folder.path(), Site::new([], "/usr/local/bin/aumos-supervisor"))?;
//! assert!(aumos_checks::policies::check_overrides(&home)?.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod confined;
pub mod conformance;
pub mod connections;
pub mod doctor;
pub mod explain;
mod live;
pub mod policies;
mod recipe_trial;
pub mod selftest;
