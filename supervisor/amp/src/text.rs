//! Makes text from packages, models and users safe to show on a terminal.

use std::borrow::Cow;

/// Spells out every character that a terminal would act on or would not draw, but for line breaks and tabs.
pub fn block(text: &str) -> String {
    escape(&text.replace("\r\n", "\n"), &['\n', '\t'])
}

/// Like [`block`], and kept to one line, so that the text cannot pose as a line of ours.
pub fn line(text: &str) -> String {
    escape(text, &[])
}

/// Like [`line()`], and cut to `most` characters. Runs of spaces are folded, since they could wrap text into the place
/// of a label. A leading indent stays.
pub fn clip(text: &str, most: usize) -> String {
    let indent = if text.starts_with("  ") { "  " } else { "" };
    let folded = line(&text.split_whitespace().collect::<Vec<_>>().join(" "));
    match folded.char_indices().nth(most) {
        Some((end, _)) => format!("{indent}{}…", &folded[..end]),
        None => format!("{indent}{folded}"),
    }
}

/// The same JSON, with what [`line()`] spells out written as `\u` escapes. JSON itself lets the C1 controls and the
/// marks of direction through, and its reader may print them.
pub fn json(encoded: &str) -> Cow<'_, str> {
    if encoded.bytes().all(|byte| byte < 0x7f) {
        return Cow::Borrowed(encoded);
    }
    // Line breaks and tabs can only stand between the values of JSON, where an escape would not be JSON.
    Cow::Owned(spell_out(encoded, &['\n', '\r', '\t'], |c, shown| {
        shown.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
    }))
}

fn escape(text: &str, kept: &[char]) -> String {
    spell_out(text, kept, |c, shown| shown.extend(c.escape_default()))
}

fn spell_out(text: &str, kept: &[char], spell: impl Fn(char, &mut String)) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut previous = ' ';
    for c in text.chars() {
        if is_unseen(c) && !kept.contains(&c) && !shapes(previous, c) {
            spell(c, &mut shown);
        } else {
            shown.push(c);
        }
        previous = c;
    }
    shown
}

/// The controls, the separators of lines, and all that Unicode says to draw as nothing (Default_Ignorable_Code_Point).
fn is_unseen(c: char) -> bool {
    c.is_control()
        || matches!(c,
            '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}'
            | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
            | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}'
            | '\u{1bca0}'..='\u{1bca3}' | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
}

/// Persian, Indic scripts and emoji need one joiner or selector after a visible character. After ASCII it only hides.
fn shapes(previous: char, c: char) -> bool {
    matches!(c, '\u{200c}' | '\u{200d}' | '\u{fe0e}' | '\u{fe0f}') && !previous.is_ascii() && !is_unseen(previous)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_overrides_are_spelled_out() {
        assert_eq!(line("a\x1b[2J\u{202e}\n한"), "a\\u{1b}[2J\\u{202e}\\n한");
        assert_eq!(block("a\r\n\tb\rc\u{9b}"), "a\n\tb\\rc\\u{9b}");
    }

    #[test]
    fn what_draws_as_nothing_is_spelled_out_unless_a_script_needs_it() {
        for unseen in ['\u{200f}', '\u{61c}', '\u{200b}', '\u{e0041}', '\u{3164}', '\u{200d}', '\u{fe0f}'] {
            assert_eq!(line(&format!("a{unseen}")), format!("a{}", unseen.escape_default()));
        }
        for ordinary in ["⚠\u{fe0f} café", "می\u{200c}خواهم"] {
            assert_eq!(line(ordinary), ordinary);
        }
        assert_eq!(line("é\u{200d}\u{200d}"), "é\u{200d}\\u{200d}");
    }

    #[test]
    fn json_keeps_its_meaning() {
        let value = serde_json::json!({"한": "\u{9b}\u{7f}\u{e0041}\n"});
        let shown = json(&format!("{value}\n")).into_owned();
        assert_eq!(shown, "{\"한\":\"\\u009b\\u007f\\udb40\\udc41\\n\"}\n");
        assert_eq!(serde_json::from_str::<serde_json::Value>(&shown).unwrap(), value);
    }
}
