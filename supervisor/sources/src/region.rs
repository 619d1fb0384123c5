//! The two research markets, onto which venues are folded, so that one filer has one key.

use aumos_amp::{Asset, AssetClass};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Region {
    Korea,
    UnitedStates,
}

impl Region {
    /// From `kr`, `us` or a venue's MIC, in either case.
    pub fn of_market(market: &str) -> Option<Self> {
        match aumos_fund::region(&market.trim().to_ascii_uppercase()) {
            "KR" => Some(Self::Korea),
            "US" => Some(Self::UnitedStates),
            _ => None,
        }
    }

    /// Where a share or a fund is listed. With no venue, Korean codes start with a digit and American ones do not.
    pub fn of_asset(asset: &Asset) -> Option<Self> {
        let numbered = asset.symbol.starts_with(|c: char| c.is_ascii_digit());
        let region = match &asset.market {
            Some(market) => Self::of_market(market)?,
            None if numbered => Some(Self::Korea).filter(|_| asset.symbol.len() == 6 || asset.currency.is_some())?,
            None => Self::UnitedStates,
        };
        let listed = matches!(asset.class, AssetClass::Equity | AssetClass::Etf);
        (listed && asset.currency.as_ref().is_none_or(|currency| currency == region.currency())).then_some(region)
    }

    pub fn key(self) -> &'static str {
        match self {
            Self::Korea => "kr",
            Self::UnitedStates => "us",
        }
    }

    pub fn currency(self) -> &'static str {
        match self {
            Self::Korea => "KRW",
            Self::UnitedStates => "USD",
        }
    }

    /// One spelling for `brk-b` and `BRK.B`, and for `005930` and what a spreadsheet makes of it.
    pub fn symbol(self, symbol: &str) -> String {
        let symbol = symbol.trim().to_ascii_uppercase().replace(['-', '/', ' '], ".");
        if self == Self::Korea && !symbol.is_empty() { format!("{symbol:0>6}") } else { symbol }
    }
}
