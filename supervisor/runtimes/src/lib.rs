//! The runtimes that a manager runs on. One adapter each for claude, codex, the reference runtime and a command knows
//! how it is found, logged in, started and understood.
//!
//! ```
//! use aumos_amp::manifest::Vendor;
//! use aumos_runtimes::{Notice, Runtime};
//!
//! let line = br#"{"type": "item.completed", "item": {"type": "agent_message", "text": "Reading the book."}}"#;
//! let notices = Runtime::Vendor(Vendor::Codex).notices(line);
//! assert!(matches!(&notices[..], [Notice::Message(text)] if text == "Reading the book."));
//! ```

#![forbid(unsafe_code)]

mod adapter;
mod claude;
mod codex;
mod command;
mod custody;
pub mod login;
mod notice;
pub mod programs;
mod reference;
mod renewal;
mod runtime;
mod vendor;

pub use self::adapter::{ProxyAddress, Setting, Start, StdioServer};
pub use self::custody::{Custody, TokenNeed};
pub use self::notice::{Notice, ToolKind};
pub use self::renewal::InUse;
pub use self::runtime::{Ready, Runtime};
pub use self::vendor::{base_url_variable, expose, locate};
