//! Vendor relays, broker connectors and the filings cache. A manager gets a vendor's data, and never the key to it.

#![forbid(unsafe_code)]

pub mod cache;
mod connectors;
mod dates;
mod error;
mod prices;
mod region;
mod registry;
mod relay;
mod rows;
mod spec;
mod vendors;

pub use connectors::{CONNECTORS, Connector};
pub use error::SourceError;
pub use prices::{bar_fields, number, price_sources};
pub use registry::{Limits, Registry, Secrets, Settings};
pub use relay::{Body, Fetched, Query, Relay};
pub use rows::{Cut, cut_rows};
pub use spec::{Credential, Endpoint, LARGEST_DOCUMENT, SourceSpec};
pub use vendors::Vendors;
