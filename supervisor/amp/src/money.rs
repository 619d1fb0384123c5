//! An exact amount of one currency.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// minorUnits / 10^exponent. 1234 is 12.34 in USD and 1,234 in KRW.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Money {
    /// Such as USD.
    #[schemars(pattern(r"^[A-Z]{3}$"))]
    pub currency: String,
    /// 1234 is 12.34 in USD and 1,234 in KRW.
    #[schemars(range(min = -9_007_199_254_740_991_i64, max = 9_007_199_254_740_991_i64))]
    pub minor_units: i64,
    /// Decimal places, where they are not the currency's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 12))]
    pub exponent: Option<u32>,
}

impl Money {
    /// The decimal places that ISO 4217 gives a currency.
    pub fn default_exponent(currency: &str) -> u32 {
        match currency {
            "BIF" | "CLP" | "DJF" | "GNF" | "ISK" | "JPY" | "KMF" | "KRW" | "PYG" | "RWF" | "UGX" | "VND" | "VUV"
            | "XAF" | "XOF" | "XPF" => 0,
            "BHD" | "IQD" | "JOD" | "KWD" | "LYD" | "OMR" | "TND" => 3,
            _ => 2,
        }
    }

    /// The decimal places in force.
    pub fn scale(&self) -> u32 {
        self.exponent.unwrap_or_else(|| Self::default_exponent(&self.currency))
    }

    /// The amount in whole units, as `12.34`.
    pub(crate) fn digits(&self) -> String {
        let places = usize::from(u8::try_from(self.scale()).unwrap_or(u8::MAX));
        let digits = format!("{:0width$}", self.minor_units.unsigned_abs(), width = places + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places);
        let sign = if self.minor_units < 0 { "-" } else { "" };
        let point = if places > 0 { "." } else { "" };
        format!("{sign}{whole}{point}{fraction}")
    }
}

/// `12.34 USD`.
impl fmt::Display for Money {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.digits(), self.currency)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_print_in_their_own_scale() {
        let shown = |currency: &str, minor_units, exponent| {
            Money { currency: currency.into(), minor_units, exponent }.to_string()
        };
        assert_eq!(shown("USD", -5, None), "-0.05 USD");
        assert_eq!(shown("KRW", 71_000, None), "71000 KRW");
        assert_eq!(shown("USD", 12_345, Some(4)), "1.2345 USD");
    }
}
