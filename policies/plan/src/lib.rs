//! Turns a confinement policy into a plan, with no I/O. The same plan is applied and explained.

#![forbid(unsafe_code)]

mod compare;
mod plan;
mod policy;
mod syscall;
mod template;

pub use compare::{Change, Direction};
pub use plan::{Facts, Grant, Plan, Variable};
pub use policy::{Access, Landlock, Limits, Policy, PolicyError, Profile, Tcp, WEB_ONLY};
pub use syscall::{Answer, Condition, SyscallRule};
pub use template::Place;
