//! Turns a confinement policy into a plan, with no I/O. The same plan is applied and explained.
//!
//! ```
//! use std::path::Path;
//! use aumos_plan::{Access, Facts, Place, Policy, Profile};
//!
//! let plan = Policy::built_in(Profile::Agent).plan(Facts::default().add(Place::Home, "/run/home"));
//! let may_write = |path| plan.grant_for(Path::new(path), Access::Write, Path::to_path_buf).is_some();
//! assert!(may_write("/run/home/notes.md") && !may_write("/etc/passwd"));
//! ```

#![forbid(unsafe_code)]

mod address;
mod brokered;
mod compare;
mod network;
mod plan;
mod policy;
mod syscall;
mod template;

pub use address::{is_loopback_host, is_public, is_public_host};
pub use brokered::NetworkLevel;
pub use compare::{Change, Direction};
pub use network::{Allow, Host, NetworkMode, reached_by};
pub use plan::{Facts, Grant, Plan, Variable};
pub use policy::{Access, Landlock, Limits, Policy, PolicyError, Profile, Tcp, WEB_ONLY};
pub use syscall::{Answer, Condition, SyscallRule};
pub use template::Place;
