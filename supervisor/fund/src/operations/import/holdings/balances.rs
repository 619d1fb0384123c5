//! The cash that a download states outside its table of holdings: beside a label, or under a heading.

use crate::operations::import::header::Header;
use crate::operations::import::names::is_currency;
use crate::operations::import::numbers::is_number;
use crate::operations::import::record::{Place, Record};
use crate::operations::import::vocabulary::{Column, VOCABULARY, plain};

const MOST_BALANCES: usize = 1000;

pub(super) struct Balance {
    pub place: Place,
    /// That of its label, among the vocabulary's.
    rank: usize,
    pub written: String,
    pub currency: Option<String>,
    pub account: String,
    pub report_date: Option<String>,
}

/// Reads the lines that belong to no table of holdings.
#[derive(Default)]
pub(super) struct Surroundings {
    /// That of the table that the lines are in.
    header: Option<Header>,
    balances: Vec<Balance>,
    pub base_currency: Option<String>,
}

impl Surroundings {
    pub fn head(&mut self, header: Header) {
        self.header = Some(header);
    }

    pub fn read(&mut self, record: &Record) {
        let cells: Vec<&str> = record.filled().take(100).collect();
        let label = cells.iter().position(|cell| VOCABULARY.base_currency.has(cell));
        if let Some(code) = label.and_then(|label| cells.get(label + 1)).filter(|code| is_currency(code)) {
            self.base_currency = Some((*code).into());
        }

        let header = self.header.as_ref().filter(|header| header.width() >= record.width() && !record.follows_gap);
        // In a table of dealings or of several days' values, a figure beside "Cash" is not the balance.
        let is_summary = header.is_none_or(|header| !header.has(Column::Symbol) && !header.has(Column::Action));
        let beside = cells.iter().enumerate().filter(|_| is_summary).filter_map(|(index, label)| {
            let figure =
                cells[index + 1..].iter().take(2).find(|cell| !is_currency(cell) && !is_summary_label(cell))?;
            Some((rank(label)?, *figure, *label))
        });
        let headings = header.into_iter().flat_map(Header::texts);
        let under = headings.zip(record.cells()).filter_map(|(label, figure)| Some((rank(label)?, figure, label)));
        let best = beside.chain(under).filter(|(_, figure, _)| is_number(figure)).min_by_key(|(rank, ..)| *rank);

        let Some((rank, written, label)) = best.filter(|_| self.balances.len() < MOST_BALANCES) else { return };
        let in_label = label.split(|c: char| !c.is_ascii_alphabetic());
        let cell = |column| record.given(header.and_then(|header| header.find(column)));
        self.balances.push(Balance {
            place: record.place,
            rank,
            written: written.into(),
            currency: in_label.chain(cells.iter().copied()).find(|word| is_currency(word)).map(Into::into),
            account: cell(Column::Account).unwrap_or_default().into(),
            report_date: cell(Column::ReportDate).map(Into::into),
        });
    }

    /// Those since the last call. A table of holdings begins, so the one above has ended.
    pub fn take_balances(&mut self) -> Vec<Balance> {
        self.header = None;
        std::mem::take(&mut self.balances)
    }
}

/// "Cash (USD)" ranks as "Cash" does.
fn rank(label: &str) -> Option<usize> {
    let without_code: String = label.split(['(', ')', ' ']).filter(|word| !is_currency(word)).collect();
    VOCABULARY.balances.rank(&plain(&without_code))
}

/// What stands in a currency's place in the row that converts and adds up all the others.
fn is_summary_label(cell: &str) -> bool {
    ["basecurrencysummary", "basesummary"].contains(&plain(cell).as_str())
}

/// Those with the best label, each once. Balances by currency take the place of their sum.
pub(super) fn distinct(balances: &[Balance]) -> Vec<&Balance> {
    let best = balances.iter().map(|balance| balance.rank).min();
    let mut kept: Vec<&Balance> = balances.iter().filter(|balance| Some(balance.rank) == best).collect();
    if kept.iter().any(|balance| balance.currency.is_some()) {
        kept.retain(|balance| balance.currency.is_some());
    }

    let mut seen = std::collections::BTreeSet::new();
    kept.retain(|one| seen.insert((&one.written, &one.currency, &one.account, &one.report_date)));
    kept
}
