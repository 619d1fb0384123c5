//! The fund: its book, evidence, plans and journal in one SQLite file, and the Kernel that alone changes them.

#![forbid(unsafe_code)]

mod amounts;
mod assignments;
mod contents;
mod database;
mod error;
mod events;
mod evidence;
mod forward;
mod import;
mod instances;
mod invocation;
mod journal;
mod kernel;
mod ledger;
mod listing;
mod mark;
mod market;
mod names;
mod notes;
mod orders;
mod plans;
mod portfolios;
mod prices;
mod remembered;
mod runs;
mod seal;
mod theses;

pub use amounts::price_as_money;
pub use database::Fund;
pub use error::FundError;
pub use events::{Audience, NewEvent, Posted};
pub use evidence::{Evidence, LOOK_UP_KIND, NewEvidence};
pub use forward::{Scored, Track};
pub use import::{
    DateOrder, DecimalMark, HoldingsOptions, ImportedHoldings, ImportedPrices, LARGEST_IMPORT, PriceCoverage,
    PriceOptions, parse_currency, parse_listing,
};
pub use instances::{Instance, PackageRef};
pub use invocation::Question;
pub use journal::{Fault, Head, Verification};
pub use kernel::{ArmedPlan, Case, Finding, Order, Ruling, Side, rule, thesis_reference};
pub use ledger::{Balances, Holding, Ledger};
pub use listing::{Listing, region};
pub use market::{
    Bar, IMPORTED, Market, NO_BARS, Passed, PriceError, PriceSource, Priced, Quote, Rate, Selection, Series,
};
pub use names::new_id;
pub use notes::{Note, Shelf};
pub use orders::{Answer, OrderSet, OrderState, Review, Trade};
pub use plans::Fired;
pub use portfolios::{DEFAULT_PORTFOLIO, Portfolio};
pub use runs::{Mode, Outcome, Run};
pub use seal::{Envelope, Sealed};
pub use theses::Theses;
