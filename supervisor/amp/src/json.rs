//! Reads JSON as people save it, and refuses what two readers could read differently.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error as _, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// How deeply lists and objects may nest.
pub const MAX_DEPTH: usize = 128;

/// The most that a document may [weigh](weight). Parsed JSON takes up to a hundred times its text.
pub const MAX_WEIGHT: usize = 128 << 20;

/// About what `serde_json` allocates for an object with a member, and for any other value.
const OBJECT_WEIGHT: usize = 640;
const VALUE_WEIGHT: usize = 64;

/// Where and why a document cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct JsonError {
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1.
    pub column: usize,
    /// What is wrong there.
    pub message: String,
}

/// Decodes UTF-8 or UTF-16, with or without a byte order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, JsonError> {
    let unreadable = |read: &str, message: &str| JsonError {
        line: read.matches('\n').count() + 1,
        column: read.rsplit('\n').next().map_or(0, |last| last.chars().count()) + 1,
        message: format!("{message}; save the file as UTF-8"),
    };
    let (units, to_unit): (_, fn([u8; 2]) -> u16) = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => return Err(unreadable("", "the text is UTF-32")),
        [0xff, 0xfe, rest @ ..] => (rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => (rest, u16::from_be_bytes),
        [1..=0x7f, 0, ..] => (bytes, u16::from_le_bytes),
        [0, 1..=0x7f, ..] => (bytes, u16::from_be_bytes),
        _ => {
            let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
            return str::from_utf8(bytes).map(Cow::Borrowed).map_err(|error| {
                unreadable(&String::from_utf8_lossy(&bytes[..error.valid_up_to()]), "this byte is not UTF-8")
            });
        }
    };
    let (pairs, odd_byte) = units.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    for c in char::decode_utf16(pairs.iter().copied().map(to_unit)) {
        let c = c.map_err(|_| unreadable(&text, "the UTF-16 text is damaged"))?;
        text.push(c);
    }
    if odd_byte.is_empty() { Ok(Cow::Owned(text)) } else { Err(unreadable(&text, "the UTF-16 text is cut short")) }
}

/// Parses one JSON document. A repeated key, nesting past [`MAX_DEPTH`] or a weight past [`MAX_WEIGHT`] is an error.
pub fn parse(bytes: &[u8]) -> Result<Value, JsonError> {
    let text = decode(bytes)?;
    if text.trim().is_empty() {
        return Err(JsonError { line: 1, column: 1, message: "there is nothing here; JSON was expected".into() });
    }
    check_weight(text.as_bytes()).map_err(|message| JsonError { line: 1, column: 1, message })?;

    let mut reader = serde_json::Deserializer::from_str(&text);
    reader.disable_recursion_limit();
    let read = Strict { depth: 0 }.deserialize(&mut reader).and_then(|value| reader.end().map(|()| value));
    read.map_err(|error| explain(&text, &error))
}

/// Refuses JSON text that would weigh more than [`MAX_WEIGHT`], before any of it is parsed.
pub fn check_weight(json: &[u8]) -> Result<(), String> {
    if weight(json) <= MAX_WEIGHT {
        return Ok(());
    }
    Err(format!("it holds too many values: parsed, it would pass the limit of {} MiB", MAX_WEIGHT >> 20))
}

/// An upper estimate of the bytes of memory that `json` takes once parsed.
pub fn weight(json: &[u8]) -> usize {
    let (mut weight, mut in_string, mut escaped) = (json.len(), false, false);
    for &byte in json {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'{' => weight += OBJECT_WEIGHT,
            b'[' => weight += 2 * VALUE_WEIGHT,
            b',' | b':' => weight += VALUE_WEIGHT,
            _ => {}
        }
    }
    weight
}

fn explain(text: &str, error: &serde_json::Error) -> JsonError {
    let (line, column) = (error.line(), error.column());
    let said = error.to_string();
    let said = said.strip_suffix(&format!(" at line {line} column {column}")).unwrap_or(&said);
    let row = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    let (before, from_here) = row.split_at(row.floor_char_boundary(column.saturating_sub(1)));
    let hint = match from_here.chars().next() {
        _ if error.is_eof() => "; the document is cut short",
        _ if error.is_data() => "",
        _ if said == "trailing comma" => "; remove the comma before this",
        Some('/' | '#') => "; JSON has no comments",
        Some('\'' | '‘' | '’' | '“' | '”') => "; JSON takes straight double quotes",
        Some('`') => "; remove the Markdown fence around the JSON",
        Some('N' | 'I' | 'T' | 'F') => "; JSON has no NaN or Infinity, and spells true, false and null in lower case",
        Some('\u{a0}') => "; this is a no-break space, so type a plain one",
        _ => "",
    };
    JsonError { line, column: before.chars().count() + 1, message: format!("{said}{hint}") }
}

/// The line of the member at `path`, such as `a[0].b`, or else of its nearest ancestor that exists.
pub fn line_of(text: &str, path: &str) -> usize {
    let (mut at, mut rest) = (text.trim_start(), path);
    while let Some((inner, after)) = step_into(at, rest) {
        (at, rest) = (inner, after.strip_prefix('.').unwrap_or(after));
    }
    text[..at.as_ptr().addr() - text.as_ptr().addr()].matches('\n').count() + 1
}

fn step_into<'t, 'p>(text: &'t str, path: &'p str) -> Option<(&'t str, &'p str)> {
    if let Some((index, rest)) = path.strip_prefix('[').and_then(|path| path.split_once(']')) {
        let items: Vec<&RawValue> = serde_json::from_str(text).ok()?;
        return Some((items.get(index.parse::<usize>().ok()?)?.get(), rest));
    }
    let members: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
    members.into_iter().rev().find_map(|(key, value)| {
        let rest = path.strip_prefix(&key).filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))?;
        Some((value.get(), rest))
    })
}

#[derive(Clone, Copy)]
struct Strict {
    depth: usize,
}

impl Strict {
    fn deeper<E: serde::de::Error>(self) -> Result<Self, E> {
        if self.depth == MAX_DEPTH {
            return Err(E::custom(format!("nested more than {MAX_DEPTH} levels deep, which is the limit")));
        }
        Ok(Self { depth: self.depth + 1 })
    }
}

impl<'de> DeserializeSeed<'de> for Strict {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Strict {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        let mut items = Vec::new();
        while let Some(item) = from.next_element_seed(inner)? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut from: A) -> Result<Value, A::Error> {
        let inner = self.deeper()?;
        let mut members = Map::new();
        while let Some(key) = from.next_key::<String>()? {
            if members.contains_key(&key) {
                return Err(A::Error::custom(format!("the key {key:?} appears twice; keep one")));
            }
            members.insert(key, from.next_value_seed(inner)?);
        }
        Ok(members.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_in_a_string_weighs_nothing_extra() {
        assert_eq!(weight(br#""{\"[,:\\""#), 10);
        assert_eq!(weight(b"[{},1]"), 6 + OBJECT_WEIGHT + 3 * VALUE_WEIGHT);
    }

    #[test]
    fn every_usual_encoding_reads_alike() {
        let text = "{\r\n\"이름\": [1, 2.5, null]\r\n}";
        let clean = parse(text.as_bytes()).unwrap();
        for text in [text.to_owned(), format!("\u{feff}{text}")] {
            let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for saved in [text.as_bytes(), &little, &big] {
                assert_eq!(parse(saved).as_ref(), Ok(&clean));
            }
        }
    }

    #[test]
    fn faults_are_placed_and_explained() {
        let fault = |bytes: &[u8]| parse(bytes).unwrap_err().to_string();
        assert_eq!(fault(b"{\"a\":1,\n\"a\":2}"), "line 2, column 3: the key \"a\" appears twice; keep one");
        assert!(fault(b"{\n // why\n}").ends_with("JSON has no comments"));
        assert!(fault(b"[\n\"caf\xe9\"]").starts_with("line 2, column 5: this byte is not UTF-8"));
    }

    #[test]
    fn a_member_is_found_on_its_line() {
        let text = "\n{\"a\": [\n1,\n{\"b.c\":\n2}],\n\"ab\": 3}";
        let lines = ["", "a[1]", "a[1].b.c", "a[1].absent", "ab"].map(|path| line_of(text, path));
        assert_eq!(lines, [2, 4, 5, 4, 6]);
    }

    #[test]
    fn the_depth_limit_is_exact() {
        let nested = |depth| parse(["[".repeat(depth), "]".repeat(depth)].concat().as_bytes());
        assert!(nested(MAX_DEPTH).is_ok());
        assert!(nested(MAX_DEPTH + 1).unwrap_err().message.contains("128"));
    }
}
