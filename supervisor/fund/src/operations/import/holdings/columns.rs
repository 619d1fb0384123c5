//! Which columns of a table of holdings say what.

use std::collections::BTreeSet;

use super::tables::{Table, quantity_column};
use super::trades;
use crate::operations::import::names::is_currency;
use crate::operations::import::numbers::currency_sign;
use crate::operations::import::record::Record;
use crate::operations::import::refusal::Reading;
use crate::operations::import::vocabulary::{Column, Kind, VOCABULARY};

/// Each one's place, where the table has it.
pub(super) struct Columns {
    pub symbol: Option<usize>,
    pub isin: Option<usize>,
    pub name: Option<usize>,
    pub market: Option<usize>,
    pub class: Option<usize>,
    /// Whether `class` is only headed "Type", so that a word we do not know there says nothing.
    pub is_class_loose: bool,
    pub currency: Option<usize>,
    /// The one currency that columns under other headings name, where there is no `currency`.
    pub named_currency: Option<String>,
    pub quantity: Option<usize>,
    pub cost: Option<usize>,
    pub cost_basis: Option<usize>,
    pub price: Option<usize>,
    pub value: Option<usize>,
    pub local_value: Option<usize>,
    pub multiplier: Option<usize>,
    pub strike: Option<usize>,
    pub maturity: Option<usize>,
    pub side: Option<usize>,
    pub account: Option<usize>,
    pub detail: Option<usize>,
    pub lot: Option<usize>,
    pub acquired: Option<usize>,
    pub report_date: Option<usize>,
    pub date: Option<usize>,
}

impl Columns {
    pub fn of(table: &Table) -> Reading<Self> {
        let header = &table.header;
        let quantity = quantity_column(header).unwrap_or(Column::Quantity);
        let amount = header.find(Column::Amount).filter(|_| quantity != Column::Amount);

        // Some brokers' "Type" is that of the account, and says "Cash" beside every share.
        let names_a_class = |place: &usize| {
            table.rows.iter().any(|row| VOCABULARY.kind(row.cell(*place)).is_some_and(|kind| kind != Kind::Cash))
        };
        let class = header.only(Column::Class)?;
        let (currency, named_currency) = currencies(table)?;
        let columns = Self {
            symbol: header.only(Column::Symbol)?.or(header.find(Column::Isin)),
            isin: header.find(Column::Isin),
            name: header.find(Column::Name),
            market: header.only(Column::Market)?,
            class: class
                .or(header.find(Column::Type).filter(|_| !header.is_mapped(Column::Class)).filter(names_a_class)),
            is_class_loose: class.is_none(),
            currency,
            named_currency,
            quantity: header.only(quantity)?,
            cost: header.find(Column::Cost),
            cost_basis: header.find(Column::CostBasis),
            price: header.find(Column::Price),
            value: header.find(Column::Value).or(amount),
            local_value: header.find(Column::LocalValue),
            multiplier: header.find(Column::Multiplier),
            strike: header.find(Column::Strike),
            maturity: header.find(Column::Maturity),
            side: header.find(Column::Side),
            account: header.find(Column::Account),
            detail: header.find(Column::Detail),
            lot: header.find(Column::Lot),
            acquired: header.find(Column::Acquired),
            report_date: header.find(Column::ReportDate),
            date: header
                .find(Column::Date)
                .filter(|_| !header.has(Column::Acquired))
                .or_else(|| trades::unheaded_dates(table)),
        };
        if !trades::is_trades(table) {
            return Ok(columns);
        }
        // A buy's price is its cost, and its amount is no value of today.
        let cost = columns.cost.or(columns.price);
        Ok(Self {
            cost,
            price: None,
            value: None,
            local_value: None,
            side: None,
            date: None,
            report_date: columns.report_date.filter(|_| !trades::is_headed_so(header)),
            ..columns
        })
    }
}

/// The column of each row's currency, or else the one currency that the table names.
fn currencies(table: &Table) -> Reading<(Option<usize>, Option<String>)> {
    let header = &table.header;
    if header.has(Column::Currency) || header.is_mapped(Column::Currency) {
        // Some brokers put such a column after every amount.
        let headed = header.best(Column::Currency);
        let agree =
            |row: &Record| headed.iter().filter_map(|place| row.given(*place)).collect::<BTreeSet<_>>().len() < 2;
        let place =
            if table.rows.iter().all(agree) { headed.first().copied() } else { header.only(Column::Currency)? };
        return Ok((place, None));
    }

    let others = [Column::Symbol, Column::Name, Column::Value, Column::LocalValue].map(|column| header.find(column));
    let codes_in = |place: usize| {
        let cells = table.named_rows().filter_map(|row| row.given(place));
        let codes = cells.map(|cell| (cell.len() == 3 && currency_sign(cell).is_some()).then_some(cell));
        Some((place, codes.collect::<Option<BTreeSet<&str>>>()?))
    };
    let candidates = table.places().filter(|place| !others.contains(&Some(*place)) && !header.text(*place).is_empty());
    let columns: Vec<(usize, BTreeSet<&str>)> = candidates.filter_map(codes_in).collect();

    // The same code in every row may be the account's, so it only fills what nothing else settles.
    let varying = columns.iter().find(|(_, codes)| codes.len() > 1).map(|(place, _)| *place);
    let all: BTreeSet<&str> = columns.iter().flat_map(|(_, codes)| codes).copied().collect();
    let only = all.first().filter(|code| all.len() == 1 && is_currency(code));
    Ok((varying, only.map(|code| (*code).into())))
}
