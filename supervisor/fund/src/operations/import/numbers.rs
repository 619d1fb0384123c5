//! Numbers as people write them: `1,234.5`, `1.234,5`, `1 234,5`, `$12`, `(3)`, `1.2E+3`.

use rust_decimal::Decimal;

use super::names::is_currency;
use super::refusal::{Reading, Refusal, shortened};
use crate::model::amounts::LARGEST;

/// What parts a number's whole from its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Number {
    pub value: Decimal,
    /// Where its sign or code settles it, which `$` does not.
    pub currency: Option<String>,
}

pub(super) fn currency_sign(sign: &str) -> Option<String> {
    match sign {
        "€" => Some("EUR".into()),
        "£" => Some("GBP".into()),
        "₩" | "￦" | "원" => Some("KRW".into()),
        "US$" | "U$" => Some("USD".into()),
        "C$" | "CA$" => Some("CAD".into()),
        "A$" | "AU$" => Some("AUD".into()),
        "HK$" => Some("HKD".into()),
        "R$" => Some("BRL".into()),
        "円" => Some("JPY".into()),
        "₹" => Some("INR".into()),
        "p" | "pence" => Some("GBX".into()),
        code => (is_currency(code) || ["GBp", "GBX"].contains(&code)).then(|| code.into()),
    }
}

/// Parts a cell into its sign, its digits with their marks, and its currency.
fn unwrap(cell: &str) -> Option<(bool, &str, Option<String>)> {
    let start = cell.find(|c: char| c.is_ascii_digit() || ".,".contains(c))?;
    let end = cell.rfind(|c: char| c.is_ascii_digit())? + 1;
    let around = format!("{}{}", &cell[..start], cell[end..].trim_start_matches('.'));
    let signs: String = around.chars().filter(|c| "+-−()".contains(*c)).collect();
    let unit: String = around.chars().filter(|c| !"+-−()".contains(*c) && !c.is_whitespace()).collect();
    let currency = currency_sign(&unit);
    let sound =
        ["", "+", "-", "−", "()"].contains(&&*signs) && (currency.is_some() || ["", "$", "¥", "주"].contains(&&*unit));
    sound.then_some((!["", "+"].contains(&&*signs), cell.get(start..end)?, currency))
}

/// The value of `digits`, if they are well formed with `mark` as the decimal mark.
fn read_with(digits: &str, mark: DecimalMark) -> Option<Decimal> {
    let (point, comma) = if mark == DecimalMark::Point { ('.', ',') } else { (',', '.') };
    let (mantissa, exponent) = digits.split_once(['e', 'E']).map_or((digits, None), |(m, e)| (m, Some(e)));
    let (whole, fraction) = mantissa.split_once(point).unwrap_or((mantissa, ""));
    let groups: Vec<&str> = whole.split([comma, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    let grouped = match &groups[..] {
        // India writes 12,34,567.
        [first, middle @ .., last] => {
            let even = |size| middle.iter().all(|group| group.len() == size);
            (1..=3).contains(&first.len()) && !first.starts_with('0') && last.len() == 3 && (even(3) || even(2))
        }
        _ => true,
    };
    let whole = groups.concat();
    if !grouped || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    // No asset is divided more finely than 18 places. Digits beyond are a float's noise.
    let value: Decimal = format!("0{whole}.{fraction:.18}0").parse().ok()?;
    let Some(exponent) = exponent else { return Some(value) };
    let exponent: i32 = exponent.parse().ok().filter(|exponent| (-18..=18).contains(exponent))?;
    let power = Decimal::from(10_i64.pow(exponent.unsigned_abs()));
    if exponent < 0 { value.checked_div(power) } else { value.checked_mul(power) }
}

/// The decimal mark, where `cell` is a number under only one of the two.
pub(super) fn shown_mark(cell: &str) -> Option<DecimalMark> {
    let (_, digits, _) = unwrap(cell.contains(['.', ',']).then_some(cell)?)?;
    // Whoever writes `$1,200` or `1,200원` groups digits with commas.
    let is_grouped =
        digits.contains(',') && (cell.trim_start_matches(['-', '+', '(']).starts_with('$') || cell.ends_with('원'));
    match (read_with(digits, DecimalMark::Point), read_with(digits, DecimalMark::Comma)) {
        (Some(_), None) => Some(DecimalMark::Point),
        (Some(_), Some(_)) if is_grouped => Some(DecimalMark::Point),
        (None, Some(_)) => Some(DecimalMark::Comma),
        _ => None,
    }
}

/// Whether `cell` is a number under either mark.
pub(super) fn is_number(cell: &str) -> bool {
    let reads = |digits| [DecimalMark::Point, DecimalMark::Comma].iter().any(|mark| read_with(digits, *mark).is_some());
    unwrap(cell).is_some_and(|(_, digits, _)| reads(digits))
}

/// Whether `cell` has a minus, or stands in brackets.
pub(super) fn is_negative(cell: &str) -> bool {
    unwrap(cell).is_some_and(|(is_negative, ..)| is_negative)
}

/// A refusal completes a sentence that starts with the column's name.
pub(super) fn parse(cell: &str, mark: Option<DecimalMark>) -> Reading<Number> {
    let refused = |why: &str| Refusal::new(format!("{:?} {why}", shortened(cell)));
    let (negative, digits, currency) = unwrap(cell).ok_or_else(|| refused("is not a number"))?;

    let value = match mark.and_then(|mark| read_with(digits, mark)) {
        Some(value) => value,
        None => match (read_with(digits, DecimalMark::Point), read_with(digits, DecimalMark::Comma)) {
            (None, None) => return Err(refused("is not a number")),
            _ if mark.is_some() => return Err(refused("has another decimal mark than the rest of the file")),
            (Some(point), Some(comma)) if point != comma => {
                let (point, comma) = (point.normalize(), comma.normalize());
                let question = refused(&format!("is {point} with --decimal point, and {comma} with --decimal comma"));
                return Err(question.answer("--decimal", "point").answer("--decimal", "comma"));
            }
            (Some(value), _) | (_, Some(value)) => value,
        },
    };
    if value > LARGEST {
        return Err(refused("is above 10^15"));
    }
    Ok(Number { value: if negative { -value } else { value }.normalize(), currency })
}

/// Like [`parse`], and takes a count such as `950.1K` or `1.2M` too.
pub(super) fn parse_shortened(cell: &str, mark: Option<DecimalMark>) -> Reading<Number> {
    let powers = [('K', 1_000), ('M', 1_000_000), ('B', 1_000_000_000)];
    let split = powers.into_iter().find_map(|(letter, power)| Some((cell.strip_suffix(letter)?, power)));
    let (digits, power): (&str, u32) = split.unwrap_or((cell, 1));
    let number = parse(digits, mark)?;
    Ok(Number { value: (number.value * Decimal::from(power)).normalize(), ..number })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_spelling_has_its_exact_value() {
        for (cell, expected) in [
            ("1,234.50", "1234.5"),
            ("1.234,5", "1234.5"),
            ("1\u{202f}234,5", "1234.5"),
            ("1'234.5", "1234.5"),
            ("12,34,567", "1234567"),
            ("0,125", "0.125"),
            ("-$1,000,000", "-1000000"),
            ("($3.10)", "-3.1"),
            ("12-", "-12"),
            ("1.2E+3", "1200"),
            ("1,5e-7", "0.00000015"),
            (".5", "0.5"),
            ("0.1000000000000000005", "0.1"),
            ("71000원", "71000"),
        ] {
            assert_eq!(parse(cell, None).unwrap().value.to_string(), expected, "{cell}");
        }
        assert_eq!(parse("12,50 €", None).unwrap().currency.as_deref(), Some("EUR"));
    }

    #[test]
    fn what_is_doubtful_is_refused() {
        for cell in [
            "1,234", "1.234", "about 5", "5%", "1.2M", "1,23,4", "--5", "(5", "1e99", "2e15", "1.2.3", "5 10", "€",
            "1é2",
        ] {
            assert!(parse(cell, None).is_err(), "{cell}");
        }
        assert_eq!(parse("1.234", Some(DecimalMark::Comma)).unwrap().value, Decimal::from(1234));
        assert!(parse("1,5", Some(DecimalMark::Point)).is_err());
    }
}
