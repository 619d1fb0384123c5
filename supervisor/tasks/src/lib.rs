//! Resumable batches of recipe items.
//!
//! [`Tasks`] works through its tasks one at a time, on all cores. An answer is saved in the cache, then lands in the
//! folder, and only then counts as done, so a crash at any point costs no finished item.

#![forbid(unsafe_code)]

mod error;
mod queue;
mod request;
mod status;
mod store;
mod work;

pub use error::TaskError;
pub use queue::{Started, Tasks, unfinished};
pub use request::{Item, MOST_ITEMS, Readings, Spec};
pub use status::{Counts, ItemFailure, ItemLists, Output, State, Status};
pub use work::Context;
