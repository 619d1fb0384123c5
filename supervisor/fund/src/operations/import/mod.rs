//! Reads holdings and prices as brokers and spreadsheets save them. An import is all or nothing, and what could be read
//! in two ways is refused with the line, the value and the option that settles it.

mod dates;
mod holdings;
mod numbers;
mod price_file;
mod price_store;
mod snapshot;
mod table;
mod words;

pub use self::dates::DateOrder;
pub use self::numbers::DecimalMark;
pub use self::price_file::PriceOptions;
pub use self::price_store::{ImportedPrices, PriceCoverage};
pub use self::snapshot::{HoldingsOptions, ImportedHoldings};
pub use self::words::{parse_currency, parse_listing};

/// The largest file that is read.
pub const LARGEST_IMPORT: usize = 64 << 20;
