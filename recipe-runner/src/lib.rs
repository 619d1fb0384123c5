//! Runs a recipe in one confined process per item.
//!
//! A [`Runner`] holds a run account with a read-only copy of one package, and gives out its [`Recipe`]s. An item's
//! process is either *fresh*, a new `node`, or *forked* from a template that has compiled the recipe and run none of it.
//! The kernel confines both alike. The scripts and the addon that run inside `node` are in `../node`.

#![forbid(unsafe_code)]

mod answer;
mod batch;
mod entrypoint;
mod error;
mod fresh;
mod host;
mod item;
mod recipe;
mod self_check;
mod template;

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "other_systems.rs")]
mod os;

pub use answer::{Answer, Failure, Reason};
pub use batch::{Batch, Mode, ModeRecord, WORTH_PREPARING, lanes};
pub use entrypoint::Declared;
pub use error::Error;
pub use host::Setup;
pub use item::{Ending, Finished};
pub use os::PROBE_ADDON;
pub use recipe::{Recipe, Runner};
pub use self_check::ForkCheck;
