//! Vendor relays, broker connectors and the filings cache.

#![forbid(unsafe_code)]

use std::path::{Path, PathBuf};

/// The data sources and broker logins of one state directory, as one portfolio sees them.
#[derive(Clone)]
pub struct Vendors {
    pub home: PathBuf,
    pub portfolio: String,
}

impl Vendors {
    /// Touches nothing.
    pub fn open(home: &Path, portfolio: &str) -> Self {
        Self { home: home.into(), portfolio: portfolio.into() }
    }
}
