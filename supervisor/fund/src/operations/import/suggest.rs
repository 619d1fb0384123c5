//! The refusal of a file whose headings we do not know, with the `--map` that its first row of figures suggests.

use super::header::{ColumnMapping, Header};
use super::names::{is_isin, is_korean_code, is_ticker};
use super::numbers::{self, is_number};
use super::record::Record;
use super::refusal::{Flag, Refusal};
use super::vocabulary::Column;
use super::{DecimalMark, dates};

/// The row that is most like a header, and the row under it.
#[derive(Default)]
pub(super) struct Likeliest {
    found: Option<(Record, Record)>,
    previous: Option<Record>,
}

impl Likeliest {
    pub fn consider(&mut self, record: &Record) {
        let width = self.found.as_ref().map_or(0, |(header, _)| header.width());
        let above = self.previous.take().filter(|above| above.width() > width && !above.cells().any(is_number));
        if let Some(above) = above.filter(|_| record.has_digits()) {
            self.found = Some((above, record.clone()));
        }
        self.previous = Some(record.clone());
    }

    /// Says that no row heads the `needed` columns, which `wanted` describes.
    pub fn refusal(&self, map: &[ColumnMapping], needed: &[Column], wanted: &str) -> Refusal {
        let mut refusal = Refusal::new(format!("none of its lines names the columns; it needs a header with {wanted}"));
        let Some((headings, sample)) = &self.found else {
            return refusal.under(self.previous.iter().flat_map(Record::cells));
        };

        let header = Header::new(headings, map);
        let mut taken: Vec<usize> = needed.iter().filter_map(|column| header.find(*column)).collect();
        let mut flags = Vec::new();
        for column in needed.iter().filter(|column| !header.has(**column)) {
            let place = guess(*column, sample, &taken);
            taken.extend(place);
            let heading = match place.map(|place| (place, header.text(place))) {
                Some((place, "")) => format!("#{}", place + 1),
                Some((_, heading)) => heading.into(),
                None => "HEADING".into(),
            };
            flags.push(Flag::new("--map", format!("{column}={heading}")));
        }
        if !flags.is_empty() {
            refusal.cause += ". Name them with --map, and check that the guess below is right";
            refusal.answers.push(flags);
        }
        refusal.under(header.texts())
    }
}

fn guess(column: Column, sample: &Record, taken: &[usize]) -> Option<usize> {
    let free = |test: fn(&str) -> bool| {
        (0..sample.width()).filter(|place| !taken.contains(place) && test(sample.cell(*place))).collect::<Vec<usize>>()
    };
    let places = match column {
        Column::Date => free(dates::is_date),
        Column::Symbol => {
            let codes = free(is_isin);
            let tickers = free(|cell| is_korean_code(cell) || is_ticker(cell) && cell == cell.to_uppercase());
            if codes.is_empty() { tickers } else { codes }
        }
        _ => free(is_number),
    };

    // Four prices of which the second is the highest and the third the lowest are a bar, and end with its close.
    let value = |place: &usize| {
        let read = |mark| numbers::parse(sample.cell(*place), Some(mark)).ok();
        Some(read(DecimalMark::Point).or_else(|| read(DecimalMark::Comma))?.value)
    };
    match places.iter().take(4).filter_map(value).collect::<Vec<_>>()[..] {
        [open, high, low, close] if column == Column::Close && low <= open.min(close) && high >= open.max(close) => {
            places.get(3).copied()
        }
        _ => places.first().copied(),
    }
}
