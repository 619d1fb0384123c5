//! Replaces known secrets in text, however a vendor or a log has spelled them.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use regex::bytes::{NoExpand, Regex, RegexBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;

/// What stands where a secret was.
pub const MASKED: &str = "[masked]";
/// A shorter value turns up in ordinary text by chance, and masking it would corrupt data.
pub const SHORTEST_MASKED: usize = 6;
/// Logs are masked line by line, so the lines of a PEM key count as secrets too, from this length.
const SHORTEST_MASKED_LINE: usize = 32;

/// A set of secrets to hide. Cheap to make and to clone: the matcher is built when it is first needed.
#[derive(Clone, Default)]
pub struct Mask(Arc<Secrets>);

#[derive(Default)]
struct Secrets {
    values: Vec<SecretString>,
    /// Finds a plain part of any secret. It is many times quicker than the matcher, to build and to run.
    sieve: OnceLock<Option<AhoCorasick>>,
    matcher: OnceLock<Regex>,
}

impl fmt::Debug for Mask {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Mask({} secrets)", self.0.values.len())
    }
}

impl Mask {
    /// A mask for these secrets and for `more`.
    #[must_use]
    pub fn with(&self, more: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut values = self.0.values.clone();
        for secret in more {
            let secret = secret.as_ref().trim();
            let lines = secret.lines().filter(|line| line.len() >= SHORTEST_MASKED_LINE);
            for value in lines.chain([secret]).filter(|value| value.len() >= SHORTEST_MASKED) {
                if !values.iter().any(|known| known.expose_secret() == value) {
                    values.push(value.into());
                }
            }
        }
        if values.len() == self.0.values.len() {
            return self.clone();
        }
        // The first alternative wins, and one secret may begin with another.
        values.sort_by_key(|value| std::cmp::Reverse(value.expose_secret().len()));
        Self(Arc::new(Secrets { values, ..Secrets::default() }))
    }

    /// `bytes` with [`MASKED`] in place of each secret, plain, escaped or in base64. Borrowed if they hold none.
    pub fn bytes<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        if self.0.values.is_empty() || bytes.len() < SHORTEST_MASKED {
            return Cow::Borrowed(bytes);
        }
        let Secrets { values, sieve: sifting, matcher: matching } = &*self.0;
        if sifting.get_or_init(|| sieve(values)).as_ref().is_some_and(|sieve| !sieve.is_match(bytes)) {
            return Cow::Borrowed(bytes);
        }
        matching.get_or_init(|| matcher(values)).replace_all(bytes, NoExpand(MASKED.as_bytes()))
    }

    /// Like [`Self::bytes`], for text.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.bytes(text.as_bytes()) {
            Cow::Borrowed(_) => Cow::Borrowed(text),
            Cow::Owned(bytes) => Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()),
        }
    }

    /// Masks strings and keys in place. A number that spells a secret becomes a string, so the result is still JSON.
    pub fn json(&self, value: &mut Value) {
        if self.0.values.is_empty() {
            return;
        }
        match value {
            Value::Null | Value::Bool(_) => {}
            Value::Number(number) => {
                if let Cow::Owned(masked) = self.text(&number.to_string()) {
                    *value = masked.into();
                }
            }
            Value::String(text) => {
                if let Cow::Owned(masked) = self.text(text) {
                    *text = masked;
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(members) => {
                for (key, mut member) in std::mem::take(members) {
                    self.json(&mut member);
                    members.insert(self.text(&key).into_owned(), member);
                }
            }
        }
    }
}

fn forms(secrets: &[SecretString]) -> impl Iterator<Item = String> {
    let plain = secrets.iter().map(ExposeSecret::expose_secret);
    plain.flat_map(|secret| std::iter::once(secret.into()).chain(base64_forms(secret.as_bytes())))
}

/// No encoder escapes a letter or a digit, so each spelling of a form holds its longest run of them.
fn sieve(secrets: &[SecretString]) -> Option<AhoCorasick> {
    let longest_run = |form: String| {
        let run = form.split(|c: char| !c.is_ascii_alphanumeric()).max_by_key(|run| run.len()).unwrap_or_default();
        run[run.len().saturating_sub(16)..].to_owned()
    };
    AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(forms(secrets).map(longest_run)).ok()
}

fn matcher(secrets: &[SecretString]) -> Regex {
    let forms: Vec<_> = forms(secrets).map(|form| any_spelling(&form)).collect();
    let built = RegexBuilder::new(&forms.join("|")).unicode(false).size_limit(usize::MAX).build();
    // The error would quote the pattern, and with it the secrets.
    built.unwrap_or_else(|_| unreachable!("every character of a secret is escaped"))
}

/// Encoders differ in which punctuation they escape, and how, so each mark may be spelled in any of their ways.
fn any_spelling(text: &str) -> String {
    let mut pattern = String::new();
    for c in text.chars() {
        if c.is_ascii_alphanumeric() {
            pattern.push(c);
            continue;
        }
        let (mut plain, mut percent, mut json) = (String::new(), String::new(), String::new());
        for byte in c.encode_utf8(&mut [0; 4]).bytes() {
            let _ = write!(plain, r"\x{byte:02x}");
            let _ = write!(percent, "%(?:25)?{byte:02x}");
        }
        for unit in c.encode_utf16(&mut [0; 2]) {
            let _ = write!(json, r"\\+u{unit:04x}");
        }
        let other = match c {
            '"' => r#"|\\+"|&quot;"#,
            '\\' => r"\\*",
            '/' => r"|\\+/",
            '\n' => r"|\\+n",
            '\r' => r"|\\+r",
            '\t' => r"|\\+t",
            ' ' => r"|\+",
            '&' => "(?:amp;)?",
            _ => "",
        };
        let _ = write!(pattern, "(?:(?i:{json}|{percent})|{plain}{other})");
    }
    pattern
}

/// The base64 digits that depend on `secret` alone, at each of the three offsets that it can have in a longer text.
fn base64_forms(secret: &[u8]) -> Vec<String> {
    let mut forms = Vec::new();
    for offset in 0..3 {
        let shifted = [&[0; 2][..offset], secret].concat();
        let own_digits = (offset * 8).div_ceil(6)..shifted.len() * 8 / 6;
        for engine in [&STANDARD_NO_PAD, &URL_SAFE_NO_PAD] {
            forms.push(engine.encode(&shifted)[own_digits.clone()].to_owned());
        }
    }
    forms.dedup();
    forms
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::STANDARD;
    use serde_json::json;

    use super::*;

    #[test]
    fn every_common_spelling_is_masked() {
        let mask = Mask::default().with(["k3y/+ \"é\\end"]);
        for spelled in [
            "k3y/+ \"é\\end",
            r#"k3y/+ \"é\\end"#,
            r#"k3y\/\u002B \u0022\u00e9\u005cend"#,
            r#"k3y\\\/+ \\\"é\\\\end"#,
            "k3y%2F%2B%20%22%C3%A9%5Cend",
            "k3y%2f%2b+%22%c3%a9%5cend",
        ] {
            assert_eq!(mask.text(&format!("<{spelled}>")), "<[masked]>", "{spelled}");
        }
    }

    #[test]
    fn base64_is_masked_at_every_offset() {
        let mask = Mask::default().with(["correct-horse-battery"]);
        for user in ["", "a", "ab", "user:"] {
            let masked = mask.text(&STANDARD.encode(format!("{user}correct-horse-battery"))).into_owned();
            assert!(masked.contains(MASKED) && masked.len() <= MASKED.len() + 10, "{masked}");
        }
    }

    #[test]
    fn the_longer_of_two_secrets_wins_and_other_text_is_untouched() {
        let mask = Mask::default().with(["abcdef", "abcdefghij", "no"]);
        assert_eq!(mask.text("abcdefghij abcdef no"), "[masked] [masked] no");
        assert!(matches!(mask.text("nothing to hide"), Cow::Borrowed(_)));
    }

    #[test]
    fn a_secret_with_no_letter_or_digit_is_masked_too() {
        assert_eq!(Mask::default().with(["!@#$%^&*", "another-one"]).text("a !@#$%^&* b"), "a [masked] b");
    }

    #[test]
    fn json_stays_json() {
        let mut value = json!({"12345678": [12_345_678, "x12345678", 7]});
        Mask::default().with(["12345678"]).json(&mut value);
        assert_eq!(value, json!({"[masked]": ["[masked]", "x[masked]", 7]}));
    }
}
