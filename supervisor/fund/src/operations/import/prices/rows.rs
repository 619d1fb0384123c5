//! Finds the tables in a file of prices, and hands out their rows.

use std::ops::ControlFlow;

use super::PriceRequest;
use super::layout::Layout;
use crate::operations::import::dates;
use crate::operations::import::file::{HEADER_LINES, Source};
use crate::operations::import::header::Header;
use crate::operations::import::record::Record;
use crate::operations::import::refusal::{Importing, Refusal};
use crate::operations::import::vocabulary::{Column, VOCABULARY};

/// What is handed each row under its table's layout, and whether it is the first.
type RowVisitor<'v> = &'v mut dyn FnMut(&Layout, &Record, bool) -> Importing<ControlFlow<()>>;

/// Finds each table's layout in its first records, and visits the rows under it. Returns the last header.
pub(super) fn each_row(
    source: &mut Source,
    request: &PriceRequest,
    progress: &dyn Fn(u64),
    visit: RowVisitor,
) -> Importing<Option<Header>> {
    let mut tables =
        Tables { request, visit, opening: Vec::new(), state: State::Opening, last_header: None, refusal: None };
    let mut flow = ControlFlow::Continue(());
    source.each_record(progress, &mut |record| {
        flow = tables.take(record)?;
        Ok(flow)
    })?;
    if flow.is_continue() {
        let _ = tables.open()?;
    }
    match (tables.last_header, tables.refusal) {
        (None, Some(refusal)) => Err(refusal.into()),
        (header, _) => Ok(header),
    }
}

struct Tables<'a, 'v> {
    request: &'a PriceRequest,
    visit: RowVisitor<'v>,
    /// A table's first records, until there are enough to find its layout in.
    opening: Vec<Record>,
    state: State,
    last_header: Option<Header>,
    /// Why a sheet has no table. It counts only if no other sheet has one.
    refusal: Option<Refusal>,
}

enum State {
    Opening,
    Reading(Box<Layout>),
    /// A sheet with no table of prices.
    Passing,
}

impl Tables<'_, '_> {
    fn take(&mut self, record: Record) -> Importing<ControlFlow<()>> {
        if record.opens_sheet() {
            let flow = self.open()?;
            self.state = State::Opening;
            return Ok(flow);
        }
        match &self.state {
            State::Reading(layout) if !is_another_header(layout, &record) => {
                return (self.visit)(layout, &record, false);
            }
            State::Passing => return Ok(ControlFlow::Continue(())),
            State::Reading(_) | State::Opening => self.state = State::Opening,
        }
        self.opening.push(record);
        if self.opening.len() < HEADER_LINES { Ok(ControlFlow::Continue(())) } else { self.open() }
    }

    /// Finds the layout in what has been gathered, and visits the rows among it.
    fn open(&mut self) -> Importing<ControlFlow<()>> {
        while !self.opening.is_empty() {
            let mut records = std::mem::take(&mut self.opening);
            let Some(layout) = Layout::find(&records, self.request)? else {
                let refusal = Layout::refusal(&records, self.request);
                // Figures by date are prices that we failed to read, and not a sheet of notes.
                if records.iter().filter(|record| dates::is_date(record.cell(0))).count() > 1 {
                    return Err(refusal.into());
                }
                self.refusal.get_or_insert(refusal);
                self.state = State::Passing;
                break;
            };

            let mut rows = records.split_off(layout.records_above);
            let end = rows.iter().position(|row| is_another_header(&layout, row)).unwrap_or(rows.len());
            self.opening = rows.split_off(end);
            self.last_header = Some(layout.header.clone());
            for (index, row) in rows.iter().enumerate() {
                if (self.visit)(&layout, row, index == 0)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            self.state = State::Reading(Box::new(layout));
        }
        Ok(ControlFlow::Continue(()))
    }
}

/// Files that were joined end to end repeat their header, not always in the same order.
fn is_another_header(layout: &Layout, record: &Record) -> bool {
    let is_heading =
        |cell: &str| VOCABULARY.headings(Column::Date).has(cell) || VOCABULARY.headings(Column::Close).has(cell);
    let could_be_data = record.cell(layout.date).starts_with(|c: char| c.is_ascii_digit());
    !could_be_data
        && (record.cells().eq(layout.header.texts()) || record.cells().filter(|cell| is_heading(cell)).count() > 1)
}
