//! Why nothing was imported, and what would make it work.

use std::fmt;

use super::record::Place;
use crate::model::FundError;

/// What comes of reading part of a file.
pub(super) type Reading<T> = Result<T, Refusal>;

/// What comes of a step that also stores something.
pub(super) type Importing<T> = Result<T, ImportError>;

/// Why nothing was imported.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ImportError {
    /// A file cannot be read, or can be read in two ways.
    #[error(transparent)]
    Unreadable(#[from] Refusal),
    /// The request makes no sense for the fund, or the fund failed.
    #[error(transparent)]
    Fund(#[from] FundError),
}

/// What is wrong with a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Refusal {
    /// The file's name, unless the fault lies between several.
    pub file: Option<String>,
    /// The line, the value and the cause.
    pub cause: String,
    /// The headings that were seen.
    pub headings: Vec<String>,
    /// Each way to settle it, as the flags to add. The person has to say which is true of the file.
    pub answers: Vec<Vec<Flag>>,
}

/// A flag of an import's command, with its value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flag {
    /// Such as `--decimal`.
    pub name: &'static str,
    /// In capitals, such as `SYMBOL`, where only the person can know it.
    pub value: String,
}

impl Flag {
    pub(super) fn new(name: &'static str, value: impl Into<String>) -> Self {
        Self { name, value: value.into() }
    }
}

impl Refusal {
    pub(super) fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), ..Self::default() }
    }

    /// Adds one way to settle it.
    pub(super) fn answer(mut self, flag: &'static str, value: impl Into<String>) -> Self {
        self.answers.push(vec![Flag::new(flag, value)]);
        self
    }

    /// Whether the file has two readings, and not a fault.
    pub(super) fn is_question(&self) -> bool {
        !self.answers.is_empty()
    }

    /// Puts `words` before the cause.
    pub(super) fn after(self, words: impl fmt::Display) -> Self {
        Self { cause: format!("{words} {}", self.cause), ..self }
    }

    pub(super) fn at(self, place: Place) -> Self {
        self.after(format_args!("{place}:"))
    }

    pub(super) fn under<'a>(mut self, headings: impl Iterator<Item = &'a str>) -> Self {
        const MOST: usize = 40;
        if self.headings.is_empty() {
            self.headings = headings.filter(|heading| !heading.is_empty()).take(MOST).map(shortened).collect();
        }
        self
    }

    /// Says which file it is, and that its encoding may be at fault if what was quoted from it is not plain text.
    pub(super) fn of_file(mut self, name: &str) -> Self {
        let is_garbled = |text: &String| text.contains(|c| matches!(c, '\u{80}'..='\u{ff}' | '\u{fffd}'));
        if is_garbled(&self.cause) || self.headings.iter().any(is_garbled) {
            self.cause += ". If its letters look wrong here, give --encoding, such as cp949 or windows-1250";
        }
        Self { file: Some(name.into()), ..self }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        if !self.headings.is_empty() {
            let quoted: Vec<String> = self.headings.iter().map(|heading| format!("{heading:?}")).collect();
            write!(f, ". Its headings are {}", quoted.join(", "))?;
        }
        Ok(())
    }
}

impl From<String> for Refusal {
    fn from(cause: String) -> Self {
        Self::new(cause)
    }
}

impl From<std::io::Error> for Refusal {
    fn from(error: std::io::Error) -> Self {
        Self::new(error.to_string())
    }
}

impl ImportError {
    /// Applies `change` if this is a refusal.
    pub(super) fn amend(self, change: impl FnOnce(Refusal) -> Refusal) -> Self {
        match self {
            Self::Unreadable(refusal) => Self::Unreadable(change(refusal)),
            other => other,
        }
    }
}

impl From<rusqlite::Error> for ImportError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Fund(error.into())
    }
}

impl From<ImportError> for FundError {
    fn from(error: ImportError) -> Self {
        match error {
            ImportError::Unreadable(refusal) => Self::Unreadable(refusal.to_string()),
            ImportError::Fund(error) => error,
        }
    }
}

/// As much of a cell as a message quotes.
pub(super) fn shortened(cell: &str) -> String {
    cell.chars().take(40).collect()
}
