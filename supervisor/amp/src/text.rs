//! Makes text from packages, models and users safe to show on a terminal.

/// Spells out every character that a terminal would act on, but for line breaks and tabs.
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

fn escape(text: &str, kept: &[char]) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let moves_text = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if (c.is_control() || moves_text) && !kept.contains(&c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_direction_overrides_are_spelled_out() {
        assert_eq!(line("a\x1b[2J\u{202e}\n한"), "a\\u{1b}[2J\\u{202e}\\n한");
        assert_eq!(block("a\r\n\tb\rc\u{9b}"), "a\n\tb\\rc\\u{9b}");
    }
}
