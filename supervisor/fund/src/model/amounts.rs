//! Between the book's exact decimals and the numbers of the wire.

use aumos_amp::Money;
use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

/// No quantity, price, rate or value may pass 10^15, which leaves room to add and scale them without overflow.
pub(crate) const LARGEST: Decimal = Decimal::from_parts(0xa4c6_8000, 0x0003_8d7e, 0, false, 0);

/// Weights closer than this are equal. It absorbs the dust of a weight that went through a float.
pub(crate) const DUST: Decimal = Decimal::from_parts(1, 0, 0, false, 9);

/// The product, unless it passes [`LARGEST`].
pub(crate) fn product(a: Decimal, b: Decimal) -> Option<Decimal> {
    a.checked_mul(b).filter(|product| product.abs() <= LARGEST)
}

/// The quotient to 12 digits, so that amounts multiplied by it stay exact.
pub(crate) fn quotient(a: Decimal, b: Decimal) -> Option<Decimal> {
    let exact = a.checked_div(b).filter(|quotient| quotient.abs() <= LARGEST)?;
    Some(exact.round_sf(12).unwrap_or(exact).normalize())
}

/// A quantity after a split. Rounding makes 300 shares exactly 100 after one for three.
pub(crate) fn scaled(quantity: Decimal, ratio: Decimal) -> Decimal {
    quantity.saturating_mul(ratio).round_dp(12).normalize()
}

/// `part` as a weight of `whole`.
pub(crate) fn share(part: Decimal, whole: Decimal) -> Decimal {
    part.checked_div(whole).unwrap_or_default().clamp(-LARGEST, LARGEST).round_dp(12).normalize()
}

/// A weight from the wire, to 12 places.
pub(crate) fn weight(wire: f64) -> Decimal {
    format!("{:.12}", wire.clamp(-1e9, 1e9)).parse::<Decimal>().unwrap_or_default().normalize()
}

/// The nearest float, for a member that the wire has as a number.
pub(crate) fn float(exact: Decimal) -> f64 {
    exact.to_string().parse().unwrap_or_default()
}

/// `12.5%`.
pub(crate) fn percent(weight: Decimal) -> String {
    format!("{}%", (weight * Decimal::ONE_HUNDRED).round_dp(4).normalize())
}

/// An amount, rounded to its currency's own unit.
pub(crate) fn money(amount: Decimal, currency: &str) -> Money {
    in_units(amount, currency, Money::default_exponent(currency))
}

/// A price, with as many more places as it has and a JSON integer can hold.
pub fn price_as_money(price: Decimal, currency: &str) -> Money {
    let fewest = Money::default_exponent(currency);
    let fitting = (fewest..=price.normalize().scale().min(12)).rev().map(|places| in_units(price, currency, places));
    fitting.into_iter().find(|money| money.minor_units.abs() < 1 << 53).unwrap_or_else(|| money(price, currency))
}

fn in_units(amount: Decimal, currency: &str, places: u32) -> Money {
    let units = amount.saturating_mul(Decimal::from(10_i64.pow(places))).round();
    Money {
        currency: currency.into(),
        minor_units: units.to_i64().unwrap_or(if units.is_sign_negative() { -i64::MAX } else { i64::MAX }),
        exponent: (places != Money::default_exponent(currency)).then_some(places),
    }
}

pub(crate) fn amount(money: &Money) -> Decimal {
    Decimal::try_new(money.minor_units, money.scale()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_cross_the_wire_without_a_floats_error() {
        assert_eq!(LARGEST, Decimal::from(10_i64.pow(15)));
        assert_eq!(weight(0.1 + 0.2).to_string(), "0.3");
        assert_eq!(money("71000.4".parse().unwrap(), "KRW").to_string(), "71000 KRW");
        assert_eq!(price_as_money("0.00001234".parse().unwrap(), "USD").to_string(), "0.00001234 USD");
        assert_eq!(
            price_as_money(Decimal::TEN, "USD"),
            Money { currency: "USD".into(), minor_units: 1000, exponent: None }
        );
    }
}
