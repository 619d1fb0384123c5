//! Run-account leases, the keeper, and the kernel's confinement.
//!
//! The supervisor's side is [`Pool`], [`Account`] and [`Child`]. The other side is [`keeper`], which is this same
//! program started again under a run account. `unsafe` appears in `sys.rs` and in each system's own module only.

mod account;
mod child;
mod enforced;
mod error;
mod frame;
pub mod keeper;
mod libraries;
mod pool;
pub mod probe;
mod program;
mod protocol;
mod sys;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
use linux as os;
#[cfg(target_os = "linux")]
pub use linux::{landlock_abi, seccomp_filters};
#[cfg(any(target_os = "macos", test))]
mod macos;
#[cfg(target_os = "macos")]
use macos as os;

pub use account::{Account, Confinement, Layout};
pub use child::{Child, Command, Descriptor, Exit, pipe};
pub use enforced::Enforced;
pub use error::Error;
pub use pool::Pool;
pub use program::{Program, open_to_all};
pub use protocol::{CopyMode, decode_for_fuzzing};
