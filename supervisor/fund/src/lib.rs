//! The fund: its book, evidence, plans and journal in one SQLite file, and the Kernel that alone changes them.

#![forbid(unsafe_code)]

mod database;
mod error;
mod evidence;
mod instances;
mod invocation;
mod journal;
mod listing;
mod market;
mod names;
mod portfolios;
mod prices;
mod runs;
mod seal;

pub use database::Fund;
pub use error::FundError;
pub use evidence::{Evidence, NewEvidence};
pub use instances::{Instance, PackageRef};
pub use invocation::Question;
pub use journal::{Fault, Head, Verification};
pub use listing::Listing;
pub use market::{Bar, IMPORTED, Market, Passed, PriceError, PriceSource, Priced, Quote, Rate, Selection, Series};
pub use names::new_id;
pub use portfolios::{DEFAULT_PORTFOLIO, Portfolio};
pub use runs::{Mode, Outcome, Run};
pub use seal::{Envelope, Ruling, Sealed};
