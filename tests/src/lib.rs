//! The harness for black-box tests and benchmarks of the built programs.
//!
//! A test wraps its body in [`machine`], which runs it as root on a throw-away copy of this machine where the real
//! `aumos-setup` has made real accounts. So no privileged code needs a test switch.

#![forbid(unsafe_code)]

pub mod bench;
mod command;
mod enter;
pub mod large_state;
mod machine;
pub mod model;
mod package;
pub mod paths;

pub use command::{Finished, Run, wait_until};
pub use enter::{Options, machine};
pub use machine::{Account, Machine, Process};
pub use package::{PackageBuilder, wait_proposal};
