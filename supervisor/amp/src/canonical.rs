//! Canonical JSON (RFC 8785): one spelling for each value, so that anyone can recompute a hash over it.

use std::fmt::Write as _;

use serde_json::{Number, Value};

/// RFC 8785 reads every number as a double, and this integer would come back as another.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the integer {0} is too large to be kept exactly in canonical JSON; write it as a string")]
pub struct InexactInteger(pub String);

/// The canonical spelling of `value`.
pub fn to_string(value: &Value) -> Result<String, InexactInteger> {
    let mut text = String::new();
    write_value(value, &mut text)?;
    Ok(text)
}

/// Turns each integer that [`to_string`] would refuse into a string, for a record that must be kept whatever it holds.
pub fn quote_inexact_integers(value: &mut Value) {
    match value {
        Value::Number(number) if spell(number).is_err() => *value = Value::String(number.to_string()),
        Value::Array(items) => items.iter_mut().for_each(quote_inexact_integers),
        Value::Object(members) => members.values_mut().for_each(quote_inexact_integers),
        _ => {}
    }
}

/// Respells `730.0` as `730`. JSON does not tell the two apart, and serde does.
pub fn with_plain_integers(value: Value) -> Value {
    to_string(&value).ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or(value)
}

fn write_value(value: &Value, text: &mut String) -> Result<(), InexactInteger> {
    match value {
        Value::Null => text.push_str("null"),
        Value::Bool(flag) => text.push_str(if *flag { "true" } else { "false" }),
        Value::Number(number) => text.push_str(&spell(number)?),
        Value::String(string) => write_string(string, text),
        Value::Array(items) => {
            text.push('[');
            for (index, item) in items.iter().enumerate() {
                text.push_str(if index == 0 { "" } else { "," });
                write_value(item, text)?;
            }
            text.push(']');
        }
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by(|(a, _), (b, _)| a.encode_utf16().cmp(b.encode_utf16()));
            text.push('{');
            for (index, (key, member)) in members.into_iter().enumerate() {
                text.push_str(if index == 0 { "" } else { "," });
                write_string(key, text);
                text.push(':');
                write_value(member, text)?;
            }
            text.push('}');
        }
    }
    Ok(())
}

fn write_string(string: &str, text: &mut String) {
    text.push('"');
    for c in string.chars() {
        match c {
            '"' => text.push_str("\\\""),
            '\\' => text.push_str("\\\\"),
            '\u{8}' => text.push_str("\\b"),
            '\u{c}' => text.push_str("\\f"),
            '\n' => text.push_str("\\n"),
            '\r' => text.push_str("\\r"),
            '\t' => text.push_str("\\t"),
            ..'\u{20}' => {
                let _ = write!(text, "\\u{:04x}", u32::from(c));
            }
            _ => text.push(c),
        }
    }
    text.push('"');
}

fn spell(number: &Number) -> Result<String, InexactInteger> {
    let written = number.to_string();
    let spelled = number.as_f64().and_then(spell_double);
    spelled.filter(|spelled| number.is_f64() || *spelled == written).ok_or(InexactInteger(written))
}

/// ECMAScript's `Number::toString`. The digits are serde_json's, which break a tie towards even as ECMAScript does,
/// and as Rust's own formatting does not.
fn spell_double(double: f64) -> Option<String> {
    if double == 0.0 {
        return Some("0".into());
    }
    let shortest = Number::from_f64(double.abs())?.to_string();
    let (mantissa, exponent) = shortest.split_once('e').unwrap_or((&shortest, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let padded = format!("{whole}{fraction}");
    let unpadded = padded.trim_start_matches('0');
    // How many digits stand before the decimal point.
    let point = exponent.parse::<isize>().ok()? + unpadded.len() as isize - fraction.len() as isize;
    let digits = unpadded.trim_end_matches('0');
    let places = point.unsigned_abs();
    let magnitude = match point {
        1..=21 if digits.len() <= places => format!("{digits:0<places$}"),
        1..=21 => format!("{}.{}", &digits[..places], &digits[places..]),
        -5..=0 => format!("0.{}{digits}", "0".repeat(places)),
        _ if digits.len() == 1 => format!("{digits}e{:+}", point - 1),
        _ => format!("{}.{}e{:+}", &digits[..1], &digits[1..], point - 1),
    };
    Some(if double < 0.0 { format!("-{magnitude}") } else { magnitude })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn numbers_are_spelled_as_ecmascript_spells_them() {
        for (bits, expected) in [
            (0x8000_0000_0000_0000_u64, "0"),
            (0x0000_0000_0000_0001, "5e-324"),
            (0xffef_ffff_ffff_ffff, "-1.7976931348623157e+308"),
            (0x4340_0000_0000_0000, "9007199254740992"),
            (0x4430_0000_0000_0000, "295147905179352830000"),
            (0x44b5_2d02_c7e1_4af6, "1e+23"),
            (0x444b_1ae4_d6e2_ef4f, "999999999999999900000"),
            (0x444b_1ae4_d6e2_ef50, "1e+21"),
            (0x3eb0_c6f7_a0b5_ed8c, "9.999999999999997e-7"),
            (0x3eb0_c6f7_a0b5_ed8d, "0.000001"),
            (0x41b3_de43_5555_5555, "333333333.3333333"),
            (0xbecb_f647_612f_3696, "-0.0000033333333333333333"),
            (0x4314_3ff3_c1cb_0959, "1424953923781206.2"),
        ] {
            assert_eq!(to_string(&json!(f64::from_bits(bits))).unwrap(), expected);
        }
    }

    #[test]
    fn keys_sort_by_utf16_and_only_controls_are_escaped() {
        let value = json!({"\u{fb33}": 1.0, "😀": [null, true], "a": "\u{f}\n\"\\/\u{7f}€"});
        assert_eq!(
            to_string(&value).unwrap(),
            "{\"a\":\"\\u000f\\n\\\"\\\\/\u{7f}€\",\"😀\":[null,true],\"\u{fb33}\":1}"
        );
    }

    #[test]
    fn an_integer_that_would_be_rounded_is_refused_or_quoted() {
        let mut value = json!({"n": [9_007_199_254_740_993_u64, -9_007_199_254_740_992_i64]});
        assert_eq!(to_string(&value), Err(InexactInteger("9007199254740993".into())));
        quote_inexact_integers(&mut value);
        assert_eq!(to_string(&value).unwrap(), r#"{"n":["9007199254740993",-9007199254740992]}"#);
    }
}
