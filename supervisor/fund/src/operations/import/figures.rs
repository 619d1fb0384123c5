//! The numbers in a table's cells, under the decimal mark that the table shows.

use super::file::Form;
use super::header::Header;
use super::numbers::{self, DecimalMark, Number, currency_sign};
use super::record::Record;
use super::refusal::Reading;

/// What a file has shown of its decimal mark so far.
#[derive(Clone, Copy)]
pub(super) struct Marks {
    /// Given, or shown by a column that the import needs.
    settled: Option<DecimalMark>,
    /// Shown by any other cell.
    hinted: Option<DecimalMark>,
    is_comma_separated: bool,
}

impl Marks {
    pub fn new(form: Form, given: Option<DecimalMark>) -> Self {
        let settled = if form == Form::Json { Some(DecimalMark::Point) } else { given };
        Self { settled, hinted: None, is_comma_separated: form == Form::Delimited(b',') }
    }

    pub fn is_settled(&self) -> bool {
        self.settled.is_some()
    }

    pub fn learn(&mut self, header: &Header, record: &Record, needed: impl IntoIterator<Item = usize>) {
        if self.settled.is_none() {
            self.settled = needed.into_iter().find_map(|place| numbers::shown_mark(record.cell(place)));
        }
        if self.settled.is_none() && self.hinted.is_none() {
            // A change of `0,48%` or a volume of `1.2M` shows it as well.
            let by_language = header.is_korean().then_some(DecimalMark::Point);
            self.hinted = by_language.or_else(|| record.cells().map(without_unit).find_map(numbers::shown_mark));
        }
    }

    fn of(&self, cell: &str) -> Option<DecimalMark> {
        // Where commas part the cells, a lone point is a decimal point.
        let by_separator = (self.is_comma_separated && !cell.contains(',')).then_some(DecimalMark::Point);
        self.settled.or(self.hinted).or(by_separator)
    }
}

fn without_unit(cell: &str) -> &str {
    cell.trim_end_matches(['%', 'K', 'M', 'B'])
}

/// Reads the numbers of one table.
#[derive(Clone, Copy)]
pub(super) struct Figures<'a> {
    pub header: &'a Header,
    pub marks: Marks,
}

impl Figures<'_> {
    /// A number that stands under no heading of this table.
    pub fn parse(&self, cell: &str) -> Reading<Number> {
        numbers::parse(cell, self.marks.of(cell))
    }

    /// A number that the import cannot do without, if the cell has one.
    pub fn needed(&self, record: &Record, place: Option<usize>) -> Reading<Option<Number>> {
        self.read(record, place, |cell| self.parse(cell))
    }

    /// A number that it can do without, so a bad cell counts as empty. One that reads two ways is still a question.
    pub fn optional(&self, record: &Record, place: Option<usize>) -> Reading<Option<Number>> {
        let either_way = |cell: &str| self.parse(cell).or_else(|_| numbers::parse(cell, None));
        self.read(record, place, either_way)
            .or_else(|refusal| if refusal.is_question() { Err(refusal) } else { Ok(None) })
    }

    /// Like [`Self::optional`], and takes `1.2M` too.
    pub fn count(&self, record: &Record, place: Option<usize>) -> Reading<Option<Number>> {
        let shortened = self.read(record, place, |cell| numbers::parse_shortened(cell, self.marks.of(cell)));
        shortened.or_else(|_| self.optional(record, place))
    }

    fn read(
        &self,
        record: &Record,
        place: Option<usize>,
        parse: impl Fn(&str) -> Reading<Number>,
    ) -> Reading<Option<Number>> {
        let Some((mut cell, place)) = record.given(place).zip(place) else { return Ok(None) };

        // One heading may span two cells, an amount and its currency, in either order.
        let mut beside = None;
        if let Some(next) = record.given(place + 1).filter(|_| self.header.text(place + 1).is_empty()) {
            beside = currency_sign(next);
            if let Some(currency) = currency_sign(cell) {
                (cell, beside) = (next, Some(currency));
            }
        }

        let number = parse(cell).map_err(|refusal| refusal.after(self.header.text(place)))?;
        let currency = number.currency.or(beside).or_else(|| self.header.unit(place).map(String::from));
        Ok(Some(Number { value: number.value, currency }))
    }
}
