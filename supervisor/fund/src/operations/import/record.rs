//! One row of a file, whatever the file's form.

use std::borrow::Cow;
use std::fmt;

use csv::StringRecord;

use super::vocabulary::VOCABULARY;

/// Where a record stands, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    Line(u64),
    /// In a JSON list.
    Item(u64),
    /// Row 0 holds the sheet's name.
    Row {
        sheet: usize,
        row: u64,
    },
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line(line) => write!(f, "line {line}"),
            Self::Item(item) => write!(f, "item {item}"),
            Self::Row { sheet, row: 0 } => write!(f, "sheet {sheet}"),
            Self::Row { sheet, row } => write!(f, "sheet {sheet}, row {row}"),
        }
    }
}

/// A row that has something in it. Its cells are trimmed, and the empty ones at its end are dropped.
#[derive(Clone, Debug)]
pub(super) struct Record {
    pub place: Place,
    /// Whether an empty row stands above it.
    pub follows_gap: bool,
    cells: StringRecord,
}

impl Record {
    pub fn new(place: Place, cells: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut cleaned = StringRecord::new();
        let mut width = 0;
        for cell in cells {
            let cell = clean(cell.as_ref());
            cleaned.push_field(&cell);
            if !cell.is_empty() {
                width = cleaned.len();
            }
        }
        cleaned.truncate(width);
        Self { place, follows_gap: false, cells: cleaned }
    }

    pub fn width(&self) -> usize {
        self.cells.len()
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter()
    }

    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells().filter(|cell| !cell.is_empty())
    }

    /// Empty where the table has no such column.
    pub fn cell(&self, column: impl Into<Option<usize>>) -> &str {
        column.into().and_then(|column| self.cells.get(column)).unwrap_or_default()
    }

    /// Nothing where the cell holds one of the marks for "no value".
    pub fn given(&self, column: impl Into<Option<usize>>) -> Option<&str> {
        let cell = self.cell(column);
        let is_blank = cell.is_empty() || VOCABULARY.no_value.iter().any(|mark| cell.eq_ignore_ascii_case(mark));
        (!is_blank).then_some(cell)
    }

    /// Like [`Self::given`], but `NAN` and `NA` are symbols.
    pub fn symbol(&self, column: Option<usize>) -> Option<&str> {
        let cell = self.cell(column);
        let is_word = !cell.is_empty() && cell.len() < 4 && cell.bytes().all(|byte| byte.is_ascii_uppercase());
        if is_word { Some(cell) } else { self.given(column) }
    }

    pub fn opens_sheet(&self) -> bool {
        matches!(self.place, Place::Row { row: 0, .. })
    }

    pub fn has_digits(&self) -> bool {
        self.cells.as_slice().contains(|c: char| c.is_ascii_digit())
    }

    /// A comment, a code fence or a broker's small print. A row whose cells are parted by the wrong thing is not.
    pub fn is_prose(&self) -> bool {
        let first = self.filled().next().unwrap_or_default();
        let is_word = |word: &&str| word.len() > 1 && word.contains(|c: char| c.is_alphabetic() && !c.is_uppercase());
        let is_parted = [';', '\t'].iter().any(|other| first.matches(*other).count() > 1);
        let is_sentence = || self.filled().count() == 1 && first.split(' ').filter(is_word).count() > 1 && !is_parted;
        first.starts_with("# ") || first.starts_with("```") || is_sentence()
    }

    /// A row of totals. `key` is the column that every real row fills.
    pub fn is_total(&self, key: Option<usize>) -> bool {
        match self.symbol(key).filter(|cell| !cell.starts_with(['(', '['])) {
            Some(cell) => VOCABULARY.totals.is_at_an_end_of(cell),
            None => self.filled().any(|cell| VOCABULARY.totals.is_at_an_end_of(cell)),
        }
    }

    /// What a row of units looks like, if it stands straight under the header.
    pub fn could_be_units(&self, key: Option<usize>) -> bool {
        self.symbol(key).is_none_or(|cell| cell.starts_with(['(', '['])) && !self.has_digits()
    }
}

/// A cell without its padding, its full-width letters or a spreadsheet's guard.
pub(super) fn clean(cell: &str) -> Cow<'_, str> {
    let cell = cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{1a}' | '\u{200b}' | '\u{feff}'));
    // Spreadsheets keep leading zeros as ="005930".
    let quoted = cell.trim_start_matches('=').strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let cell = quoted.unwrap_or(cell);
    if cell.is_ascii() {
        return cell.into();
    }
    let narrow = |c: char| match c {
        '０'..='９' | 'Ａ'..='Ｚ' | 'ａ'..='ｚ' | '．' | '－' => {
            char::from_u32(u32::from(c) - 0xfee0).unwrap_or(c)
        }
        _ => c,
    };
    cell.chars().map(narrow).collect()
}
