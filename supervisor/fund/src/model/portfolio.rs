//! A book that managers are installed on.

use serde::{Deserialize, Serialize};

/// The paper portfolio that is made on first use.
pub const DEFAULT_PORTFOLIO: &str = "default";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Portfolio {
    #[serde(rename = "portfolioId")]
    pub id: String,
    pub base_currency: String,
    /// Approved orders fill it. Otherwise they are handed over, and the next import shows what came of them.
    pub paper: bool,
}
