//! The globs of `validates`: `*` within a name, `**` across names, `?` for one character, and nothing else.
//!
//! globset has more syntax than that, and its `?` is one byte. So globs and paths alike reach it with each character
//! spelled as `.` and six hex digits, which leaves it nothing to misread.

use std::fmt::Write;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::path::{FolderPath, Names, fold};

pub(crate) struct Patterns {
    set: GlobSet,
    names: Names,
}

impl Patterns {
    pub fn new(globs: &[String], names: Names) -> Result<Self, globset::Error> {
        let mut set = GlobSetBuilder::new();
        for glob in globs {
            let glob = match names {
                Names::Exact => glob.clone(),
                // One character may fold to several, as `ß` does to `ss`.
                Names::Folded => fold(glob),
            };
            set.add(GlobBuilder::new(&translate(&glob, names)).literal_separator(true).build()?);
        }
        Ok(Self { set: set.build()?, names })
    }

    pub fn matches(&self, path: &FolderPath) -> bool {
        let mut spelled = String::new();
        path.identity(self.names).as_str().chars().for_each(|c| spell(c, &mut spelled));
        self.set.is_match(spelled)
    }
}

fn spell(c: char, into: &mut String) {
    let _ = if c == '/' { into.write_char(c) } else { write!(into, ".{:06x}", u32::from(c)) };
}

fn translate(glob: &str, names: Names) -> String {
    let mut segments = Vec::new();
    for segment in glob.split('/') {
        match segment {
            "" | "." => {}
            ".." => drop(segments.pop()),
            "**" => segments.push("**".to_owned()),
            _ => segments.push(translate_segment(segment, names)),
        }
    }
    segments.join("/")
}

fn translate_segment(segment: &str, names: Names) -> String {
    let mut glob = String::new();
    let mut rest = segment.chars().peekable();
    while let Some(c) = rest.next() {
        match c {
            '*' if rest.next_if_eq(&'*').is_some() => glob.push_str("{*,*/**/*}"),
            '*' => glob.push('*'),
            // The braces keep it from joining a `*` beside it.
            '?' if names == Names::Folded => glob.push_str("{*}"),
            '?' => glob.push_str(".??????"),
            _ => spell(c, &mut glob),
        }
    }
    glob
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn matches(glob: &str, path: &str, names: Names) -> bool {
        Patterns::new(&[glob.into()], names).unwrap().matches(&FolderPath::parse(path).unwrap())
    }

    #[test]
    fn only_stars_and_question_marks_are_special() {
        for (glob, path, expected) in [
            ("state/*.json", "state/kr:005930.json", true),
            ("state/*.json", "state/.json", true),
            ("state/*.json", "state/a/b.json", false),
            ("state/*.json", "State/a.json", false),
            ("./state//*.json", "state/a.json", true),
            ("state/**", "state/a/b", true),
            ("state/**.json", "state/a/b.json", true),
            ("**/x", "x", true),
            ("a/**/x", "a/x", true),
            ("?.md", "한.md", true),
            ("???.md", "한.md", false),
            ("a?b", "a/b", false),
            ("[ab].json", "a.json", false),
            ("[ab].json", "[ab].json", true),
            ("{a,b}!", "{a,b}!", true),
            ("{a,b}", "a", false),
        ] {
            assert_eq!(matches(glob, path, Names::Exact), expected, "{glob} on {path}");
        }
    }

    #[test]
    fn where_the_disk_folds_names_every_spelling_of_a_file_matches() {
        for (glob, path) in [
            ("state/*.json", "STATE/X.Json"),
            ("caf\u{e9}/*", "cafe\u{301}/x"),
            ("\u{d55c}/*", "\u{1112}\u{1161}\u{11ab}/x"),
            ("state/x", "\u{17f}ta\u{200d}te/x"),
            ("?.json", "ss.json"),
        ] {
            assert!(matches(glob, path, Names::Folded) && !matches(glob, path, Names::Exact), "{glob} on {path}");
        }
        assert!(!matches("state/*.json", "notes/x.json", Names::Folded));
    }

    /// The specification's sentence, as the plainest code.
    fn by_the_book(glob: &[char], path: &[char]) -> bool {
        let after = |skipped: usize, glob: &[char]| by_the_book(glob, &path[skipped..]);
        match glob {
            [] => path.is_empty(),
            ['*', '*', rest @ ..] => (0..=path.len()).any(|n| after(n, rest)),
            ['*', rest @ ..] => (0..=path.len()).any(|n| !path[..n].contains(&'/') && after(n, rest)),
            ['?', rest @ ..] => path.first().is_some_and(|c| *c != '/') && after(1, rest),
            [c, rest @ ..] => path.first() == Some(c) && after(1, rest),
        }
    }

    proptest! {
        #![proptest_config(crate::tests::seeded(300))]
        #[test]
        fn globs_mean_what_the_specification_says(glob in "[a한*?]{1,4}(/[a한*?]{1,3})?", path in "[a한]{1,2}(/[a한]{1,2}){0,2}") {
            let expected = by_the_book(&glob.chars().collect::<Vec<_>>(), &path.chars().collect::<Vec<_>>());
            // `**/` may also stand for no directory at all, as it does in git and in shells.
            prop_assert!(matches(&glob, &path, Names::Exact) == expected || (glob.starts_with("**/") && !expected));
            prop_assert!(matches(&glob, &path, Names::Folded) || !expected);
        }
    }
}
