//! Run-account leases, the keeper, and the kernel's confinement.
//!
//! The supervisor's side is [`Pool`], [`Account`] and [`Child`]. The other side is [`keeper`], which is this same
//! program started again under a run account. `unsafe` appears in `sys.rs` and in each system's own module only.
//!
//! ```no_run
//! use aumos_plan::{Policy, Profile};
//! use aumos_sandbox::{Command, Exit, Pool};
//!
//! let pool = Pool::open_with("/usr/local/bin/aumos-supervisor".as_ref())?;
//! let account = pool.lease(1, || true)?.remove(0);
//! let confinement = account.confine(&Policy::built_in(Profile::Agent).plan(&account.facts([])))?;
//! let child = account.spawn(&confinement, Command::new("true", &account.layout().home))?;
//! assert_eq!(child.wait(), Exit::Code(0));
//! account.release()?;
//! # Ok::<(), aumos_sandbox::Error>(())
//! ```

mod account;
mod child;
mod confinement;
mod enforced;
mod error;
mod fault;
mod frame;
mod fuzzing;
pub mod keeper;
mod libraries;
mod pool;
pub mod probe;
mod program;
mod protocol;
mod run_limits;
mod shared_folder;
mod slot;
mod sys;
mod tally;
mod traffic;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
use linux as os;
#[cfg(target_os = "linux")]
pub use linux::{landlock_abi, seccomp_filters, splice};
#[cfg(any(target_os = "macos", test))]
mod macos;
#[cfg(target_os = "macos")]
use macos as os;

pub use account::Account;
pub use child::{Child, Command, Descriptor, pipe};
pub use confinement::Confinement;
pub use enforced::{Enforced, Protection};
pub use error::Error;
pub use fuzzing::decode_for_fuzzing;
#[cfg(target_os = "linux")]
pub use fuzzing::parse_address_for_fuzzing;
pub use pool::Pool;
pub use program::{Program, open_to_all};
pub use protocol::{CopyMode, Exit};
pub use run_limits::RunLimits;
pub use shared_folder::SharedFolder;
pub use slot::Layout;
pub use tally::RunLimit;
pub use traffic::{Egress, KeeperLine, Traffic, Verdict};
