//! Which column holds what.

use std::str::FromStr;

use super::numbers::currency_sign;
use super::record::Record;
use super::refusal::{Reading, Refusal};
use super::vocabulary::{Column, VOCABULARY, is_korean, plain};

/// Says which heading a column has, as `--map COLUMN=HEADING` does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnMapping {
    column: Column,
    target: Target,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Target {
    Heading(String),
    /// Counted from 0, and written from `#1`.
    Place(usize),
    /// The file is read as if it had no such column.
    Nothing,
}

impl FromStr for ColumnMapping {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let (name, heading) = typed.split_once('=').ok_or("write COLUMN=HEADING, as in quantity=Aantal")?;
        let columns = || VOCABULARY.columns.keys().copied();
        let column = columns().find(|column| plain(&column.to_string()) == plain(name)).ok_or_else(|| {
            let names: Vec<String> = columns().map(|column| column.to_string()).collect();
            format!("{name:?} is not a column; the columns are {}", names.join(", "))
        })?;

        let heading = heading.trim();
        let place = heading.strip_prefix('#').and_then(|place| place.parse::<usize>().ok()?.checked_sub(1));
        let named = if heading.is_empty() { Target::Nothing } else { Target::Heading(heading.into()) };
        Ok(Self { column, target: place.map_or(named, Target::Place) })
    }
}

/// Refuses a mapping to a heading that none of `headers` has, which would otherwise be a mistake that goes unseen.
pub(super) fn check_mappings(map: &[ColumnMapping], headers: &[Header]) -> Reading<()> {
    for ColumnMapping { column, target } in map {
        if *target != Target::Nothing && !headers.iter().any(|header| header.locate(target).is_some()) {
            let refusal = Refusal::new(format!("--map gives {column} a heading that is not there"));
            return Err(refusal.under(headers.iter().flat_map(Header::texts)));
        }
    }
    Ok(())
}

#[derive(Clone, Debug)]
struct Heading {
    text: String,
    /// As the vocabulary would have it.
    name: String,
    /// Whether that is the whole heading, and not only the part before a bracket or a currency.
    is_whole: bool,
    /// The currency that it gives its column.
    unit: Option<String>,
}

impl Heading {
    fn new(text: &str) -> Self {
        let (outside, inside) = text.split_once(['(', '[', '（', '［']).unwrap_or((text, ""));
        let inside = inside.trim_end_matches([')', ']', '）', '］']).trim();
        let (stem, unit) = match outside.trim().rsplit_once(' ').map(|(stem, last)| (stem, currency_sign(last))) {
            Some((stem, Some(unit))) => (stem.trim_end_matches(" in").trim_end_matches(" en"), Some(unit)),
            _ => (outside, currency_sign(inside.trim_start_matches("in "))),
        };

        let whole = plain(text);
        let is_whole = VOCABULARY.is_heading(&whole);
        let name = if is_whole { whole } else { plain(stem) };
        // "Value %" is no value.
        Self { text: text.into(), name: if text.contains('%') { String::new() } else { name }, is_whole, unit }
    }
}

/// A row of headings.
#[derive(Clone, Debug)]
pub(super) struct Header {
    headings: Vec<Heading>,
    /// What `--map` settles here: a column's place, or that it has none.
    mapped: Vec<(Column, Option<usize>)>,
}

impl Header {
    pub fn new(record: &Record, map: &[ColumnMapping]) -> Self {
        let mut header = Self { headings: record.cells().map(Heading::new).collect(), mapped: Vec::new() };
        for ColumnMapping { column, target } in map.iter().rev() {
            let place = header.locate(target);
            if place.is_some() || *target == Target::Nothing {
                header.mapped.push((*column, place));
            }
        }
        header
    }

    fn locate(&self, target: &Target) -> Option<usize> {
        match target {
            Target::Heading(wanted) => {
                let alike = |text: &str| !plain(wanted).is_empty() && plain(text) == plain(wanted);
                self.texts().position(|text| text == wanted).or_else(|| self.texts().position(alike))
            }
            Target::Place(place) => Some(*place).filter(|place| *place <= self.width()),
            Target::Nothing => None,
        }
    }

    pub fn width(&self) -> usize {
        self.headings.len()
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.headings.iter().map(|heading| heading.text.as_str())
    }

    pub fn text(&self, place: usize) -> &str {
        self.headings.get(place).map_or("", |heading| &heading.text)
    }

    pub fn unit(&self, place: usize) -> Option<&str> {
        self.headings.get(place)?.unit.as_deref()
    }

    pub fn is_korean(&self) -> bool {
        self.texts().any(is_korean)
    }

    /// How many of its headings we know, or were told.
    pub fn known(&self) -> usize {
        let is_told = |place| self.mapped.iter().any(|(_, mapped)| *mapped == Some(place));
        let is_known = |(place, heading): &(usize, &Heading)| VOCABULARY.is_heading(&heading.name) || is_told(*place);
        self.headings.iter().enumerate().filter(is_known).count()
    }

    /// Whether `--map` has spoken of this column.
    pub fn is_mapped(&self, column: Column) -> bool {
        self.mapped.iter().any(|(mapped, _)| *mapped == column)
    }

    pub fn has(&self, column: Column) -> bool {
        self.find(column).is_some()
    }

    /// The place of the column's best heading, or of the leftmost among equals.
    pub fn find(&self, column: Column) -> Option<usize> {
        self.best(column).first().copied()
    }

    /// Like [`Self::find`], for a column in which the wrong choice among equals would be a misreading.
    pub fn only(&self, column: Column) -> Reading<Option<usize>> {
        match self.best(column)[..] {
            [first, second, ..] => {
                let (one, other) = (self.text(first), self.text(second));
                let refusal = Refusal::new(format!("the columns {one:?} and {other:?} name the same thing; say which"));
                let choose = |place: usize| format!("{column}=#{}", place + 1);
                Err(refusal.answer("--map", choose(first)).answer("--map", choose(second)))
            }
            ref found => Ok(found.first().copied()),
        }
    }

    /// The places of the column's best heading, which several may have.
    pub fn best(&self, column: Column) -> Vec<usize> {
        if let Some((_, place)) = self.mapped.iter().find(|(mapped, _)| *mapped == column) {
            return Vec::from_iter(*place);
        }
        let merit = |(place, heading): (usize, &Heading)| {
            let is_taken = self.mapped.iter().any(|(_, mapped)| *mapped == Some(place));
            let rank = VOCABULARY.headings(column).rank(&heading.name).filter(|_| !is_taken)?;
            Some(((rank, !heading.is_whole), place))
        };
        let ranked: Vec<_> = self.headings.iter().enumerate().filter_map(merit).collect();
        let best = ranked.iter().map(|(merit, _)| *merit).min();
        ranked.into_iter().filter(|(merit, _)| Some(*merit) == best).map(|(_, place)| place).collect()
    }

    /// Refuses a row that goes on past the headings, as one with an unquoted `1,200` does.
    pub fn check_width(&self, record: &Record) -> Reading<()> {
        let last_mapped = self.mapped.iter().filter_map(|(_, place)| Some((*place)? + 1)).max();
        if record.width() > self.width().max(last_mapped.unwrap_or(0)) {
            return Err(Refusal::new("it has more cells than the header; put quotes around a number with commas"));
        }
        Ok(())
    }
}
