//! Something a portfolio can hold.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::word::words;

words! {
    /// The kinds of asset that a manager can name.
    AssetClass {
        /// A company's shares.
        Equity = "equity",
        /// A fund's shares.
        Etf = "etf",
        /// A coin or a token.
        Crypto = "crypto",
        /// A currency.
        Cash = "cash",
    }
}

/// Something a portfolio can hold.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Asset {
    /// Its kind.
    pub class: AssetClass,
    /// Its ticker or code.
    #[schemars(length(min = 1))]
    pub symbol: String,
    /// The venue's MIC, such as XNAS.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(pattern(r"^[A-Z0-9]{1,12}$"))]
    pub market: Option<String>,
    /// What it trades in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(pattern(r"^[A-Z]{3}$"))]
    pub currency: Option<String>,
}

/// `XNAS:AAPL`, or the symbol alone where no market is known.
impl fmt::Display for Asset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.market {
            Some(market) => write!(f, "{market}:{}", self.symbol),
            None => f.write_str(&self.symbol),
        }
    }
}

/// Reads `[CLASS:][MARKET:]SYMBOL`, where the class defaults to equity, or the asset as JSON.
impl FromStr for Asset {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let value = if typed.trim_start().starts_with('{') {
            crate::json::parse(typed.as_bytes()).map_err(|error| error.to_string())?
        } else {
            let parts: Vec<&str> = typed.split(':').map(str::trim).collect();
            let (class, rest) = match parts[0].parse::<AssetClass>() {
                Ok(class) if parts.len() > 1 => (class, &parts[1..]),
                _ => (AssetClass::Equity, &parts[..]),
            };
            match rest {
                [symbol] => serde_json::json!({ "class": class, "symbol": symbol.to_uppercase() }),
                [market, symbol] => {
                    serde_json::json!({ "class": class, "symbol": symbol.to_uppercase(), "market": market.to_uppercase() })
                }
                _ => return Err(format!("{typed:?} is not an asset; write AAPL, XNAS:AAPL or etf:ARCX:SPY")),
            }
        };
        crate::schema::read(&crate::schema::of::<Self>(), &value).map_err(|issues| crate::schema::summary(&issues))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typed_assets_are_read() {
        let spy: Asset = "ETF:arcx:spy".parse().unwrap();
        assert_eq!((spy.class, spy.to_string().as_str()), (AssetClass::Etf, "ARCX:SPY"));
        assert_eq!("cash".parse::<Asset>().unwrap().class, AssetClass::Equity);
        assert_eq!(r#"{"class":"crypto","symbol":"BTC"}"#.parse(), "crypto:BTC".parse::<Asset>());
        for bad in ["", "XNAS:", "a:b:c", "no market:X", "{"] {
            assert!(bad.parse::<Asset>().is_err(), "{bad}");
        }
    }
}
