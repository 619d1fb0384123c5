//! Paths inside a folder, each in its one resolved spelling.

use std::fmt;
use std::path::Path;

use caseless::Caseless;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::error::{FolderError, Result};

/// Relative, with no empty, `.` or `..` segment. The folder itself is the empty path.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct FolderPath(String);

impl FolderPath {
    /// Resolves `./`, `//` and `a/../`. The folder holds no links, so that needs no look at the disk.
    pub fn parse(spelled: &str) -> Result<Self> {
        let refuse = |problem| Err(invalid(spelled, problem));
        if spelled.starts_with('/') && spelled != "/" {
            return refuse("it is absolute; give it relative to the folder, as in state/x.json");
        }
        if spelled.chars().any(|c| c == '\\' || c.is_control()) {
            return refuse("it holds a backslash or a control character; separate directories with /");
        }
        let mut segments = Vec::new();
        for segment in spelled.split('/') {
            match segment {
                "" | "." => {}
                ".." if segments.pop().is_some() => {}
                ".." => return refuse("its `..` leaves the folder"),
                name if name.len() > 255 => return refuse("a name may be 255 bytes at most"),
                name => segments.push(name),
            }
        }
        let resolved = segments.join("/");
        if segments.len() > 32 || resolved.len() > 1000 {
            return refuse("a path may have 32 names and 1,000 bytes at most");
        }
        Ok(Self(resolved))
    }

    /// The entry called `name` directly inside this directory.
    pub fn child(&self, name: &str) -> Result<Self> {
        if name.contains('/') || matches!(name, "" | "." | "..") {
            return Err(invalid(name, "it must be a single name, with no /"));
        }
        Self::parse(&format!("./{}/{name}", self.0))
    }

    /// The resolved spelling, which is empty for the folder itself.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// Refuses the folder itself, which cannot be written, moved or removed.
    pub(crate) fn require_name(&self) -> Result<()> {
        if self.is_root() { Err(invalid(".", "it names the folder itself")) } else { Ok(()) }
    }

    pub(crate) fn parent(&self) -> Self {
        Self(self.0.rsplit_once('/').map_or("", |(parent, _)| parent).into())
    }

    /// The directories that hold this path, outermost first, without the folder itself.
    pub(crate) fn ancestors(&self) -> impl Iterator<Item = Self> {
        self.0.match_indices('/').map(|(end, _)| Self(self.0[..end].into()))
    }

    /// Where this path ends up when `from`, which is it or holds it, becomes `to`.
    pub(crate) fn moved(&self, from: &Self, to: &Self) -> Result<Self> {
        Self::parse(&format!("{}{}", to.0, &self.0[from.0.len()..]))
    }

    /// One path for all the spellings that the disk takes for one file.
    pub(crate) fn identity(&self, names: Names) -> Self {
        match names {
            Names::Exact => self.clone(),
            Names::Folded => Self(fold(&self.0)),
        }
    }
}

/// How a disk compares names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Names {
    Exact,
    /// Letter case or Unicode form makes no difference, as on macOS.
    Folded,
}

/// Folds at least as much as APFS, HFS+, NTFS and case-folding ext4 do. Folding more only sends more to the gate.
pub(crate) fn fold(text: &str) -> String {
    let ignorable = |c: &char| {
        matches!(*c, '\u{ad}' | '\u{34f}' | '\u{61c}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{3164}'
            | '\u{180b}'..='\u{180f}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
            | '\u{fe00}'..='\u{fe0f}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fff8}' | '\u{1bca0}'..='\u{1bca3}'
            | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
    };
    text.chars().filter(|c| !ignorable(c)).nfd().flat_map(char::to_uppercase).default_case_fold().nfd().collect()
}

fn invalid(spelled: &str, problem: &'static str) -> FolderError {
    FolderError::InvalidPath { spelled: spelled.chars().take(200).collect(), problem }
}

impl TryFrom<String> for FolderPath {
    type Error = FolderError;

    fn try_from(spelled: String) -> Result<Self> {
        Self::parse(&spelled)
    }
}

impl AsRef<Path> for FolderPath {
    fn as_ref(&self) -> &Path {
        Path::new(if self.is_root() { "." } else { &self.0 })
    }
}

impl fmt::Display for FolderPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_ref().display().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_resolves_to_one_path() {
        for spelled in ["state/x.json", "./state/x.json", "state//x.json", "a/../state/./x.json", "state/x.json/"] {
            assert_eq!(FolderPath::parse(spelled).unwrap().as_str(), "state/x.json");
        }
    }

    #[test]
    fn no_spelling_and_no_name_leaves_the_folder() {
        for spelled in ["/etc/passwd", "..", "a/../../b", "a\\b", "a\0", &"x".repeat(256), &"a/".repeat(33)] {
            assert!(matches!(FolderPath::parse(spelled), Err(FolderError::InvalidPath { .. })), "{spelled}");
        }
        let out = FolderPath::parse("out").unwrap();
        assert!(["../x", "a/b", "..", ".", "", "/x"].iter().all(|name| out.child(name).is_err()));
        assert_eq!(out.child("kr:005930.json").unwrap().as_str(), "out/kr:005930.json");
    }
}
