//! The one MCP server through which a manager reaches the fund.
//!
//! `wire` moves bounded messages, `dispatch` is the one way into a tool, and each other folder holds tools.

#![forbid(unsafe_code)]

#[macro_use]
pub mod tool;

mod audit;
pub mod book;
mod dispatch;
mod judgement;
mod observer;
mod repeats;
mod secrets;
mod served;
mod session;
mod shapes;
mod vendors;
mod wire;
pub mod workspace;

pub use observer::{CallObserver, ObservedCall};
pub use session::{Event, Session};
pub use wire::{Handle, LARGEST_MESSAGE, serve, serve_observed};
