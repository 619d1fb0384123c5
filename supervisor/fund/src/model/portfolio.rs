//! A book that managers are installed on.

use serde::{Deserialize, Serialize};

/// The paper portfolio that is made on first use.
pub const DEFAULT_PORTFOLIO: &str = "default";

/// What is fixed when a portfolio is made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Portfolio {
    /// What the investor calls it.
    #[serde(rename = "portfolioId")]
    pub id: String,
    /// The currency that it is valued in.
    pub base_currency: String,
    /// Approved orders fill it. Otherwise they are handed over, and the next import shows what came of them.
    pub paper: bool,
}
