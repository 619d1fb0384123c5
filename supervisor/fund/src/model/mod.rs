//! Plain types and errors. Nothing here reads a clock of the fund's, a database or a price source.

pub(crate) mod amounts;
mod chain;
mod digest;
mod error;
mod evidence;
mod finding;
mod instance;
mod judgement;
mod ledger;
mod listing;
mod names;
mod note;
mod orders;
mod portfolio;
mod price;
mod ruling;
mod run;
mod theses;

pub use aumos_amp::new_id;

pub use self::amounts::price_as_money;
pub use self::chain::{Fault, Head, Verification};
pub(crate) use self::digest::{digest, sha256};
pub use self::error::FundError;
pub(crate) use self::error::{Known, Result};
pub use self::evidence::{Evidence, LOOK_UP_KIND, NewEvidence};
pub use self::finding::Finding;
pub use self::instance::{Instance, PackageRef};
pub(crate) use self::judgement::{Allocation, Judgement};
pub use self::judgement::{Envelope, Sealed};
pub(crate) use self::ledger::Fill;
pub use self::ledger::{Balances, Holding, Ledger};
pub use self::listing::{Listing, region};
pub(crate) use self::listing::{Match, check_symbol, symbol_key, without_suffix};
pub(crate) use self::names::check_name;
pub use self::note::{Note, Shelf};
pub use self::orders::{Answer, OrderSet, OrderState, Trade};
pub use self::portfolio::{DEFAULT_PORTFOLIO, Portfolio};
pub use self::price::{
    Bar, IMPORTED, NO_BARS, Passed, PriceError, PriceSource, Priced, Quote, Rate, Selection, Series,
};
pub(crate) use self::price::{CorporateAction, DAY};
pub use self::ruling::{ArmedPlan, Order, Ruling, Side};
pub use self::run::{Mode, Outcome, Run};
pub use self::theses::Theses;
