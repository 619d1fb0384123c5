//! The fund: its book, evidence, plans and journal in one SQLite file, and the Kernel that alone changes them.
//!
//! It has four layers, and each uses only those before it: `model` (plain types and errors), `kernel` (the pure function
//! that rules on a proposal), `db` (SQL and the journal) and `operations` (the methods of [`Fund`]).
//!
//! ```
//! use aumos_fund::{DEFAULT_PORTFOLIO, Fund};
//!
//! let folder = tempfile::tempdir()?;
//! let fund = Fund::open(folder.path().join("fund.db"))?;
//!
//! let book = fund.mark(DEFAULT_PORTFOLIO, fund.now())?;
//! assert_eq!(book.cash.to_string(), "100000.00 USD");
//! assert!(fund.verify_journal(None)?.fault.is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod db;
mod kernel;
mod model;
mod operations;

// Each layer's `mod.rs` lists what it makes public.
pub use self::db::*;
pub use self::kernel::*;
pub use self::model::*;
pub use self::operations::*;
