//! Tells a list of trades from a table of holdings.
//!
//! Trades do not say what is held: the list may begin anywhere, and transfers, splits and fees change a holding too.
//! A list of nothing but buys is the exception, since people keep their lots that way.

use std::collections::BTreeSet;

use super::tables::{Table, quantity_column, too_many_rows};
use crate::operations::import::header::Header;
use crate::operations::import::record::Record;
use crate::operations::import::refusal::{Reading, Refusal, shortened};
use crate::operations::import::vocabulary::{Column, VOCABULARY};
use crate::operations::import::{Notes, dates, numbers};

/// Whether a header alone shows that its rows are dealings.
pub(super) fn is_headed_so(header: &Header) -> bool {
    let is_denied = header.is_mapped(Column::Action) && !header.has(Column::Action);
    let has_action = header.has(Column::Action) && (headed_dates(header).is_some() || header.is_mapped(Column::Action));
    !is_denied && (has_action || header.has(Column::Dealing) || header.has(Column::Sold))
}

/// The column that may date each row's dealing. That of a report's date does not.
fn headed_dates(header: &Header) -> Option<usize> {
    let report_date = header.find(Column::ReportDate);
    header.find(Column::Date).filter(|place| Some(*place) != report_date).or_else(|| header.find(Column::Acquired))
}

/// A column under a heading that we do not know, in which every holding has a date.
pub(super) fn unheaded_dates(table: &Table) -> Option<usize> {
    let header = &table.header;
    let explains_dates = [Column::Date, Column::Acquired, Column::ReportDate, Column::Strike, Column::Maturity];
    if explains_dates.into_iter().any(|column| header.has(column) || header.is_mapped(column)) {
        return None;
    }
    let is_dated = |place: &usize| table.named_rows().all(|row| dates::is_written_date(row.cell(*place)));
    table.named_rows().next().and_then(|_| table.places().find(is_dated))
}

/// The tables that say what is held.
pub(super) fn choose(tables: Vec<Table>, notes: &mut Notes) -> Reading<Vec<Table>> {
    let (mut trades, holdings): (Vec<_>, Vec<_>) = tables.into_iter().partition(is_trades);
    if holdings.iter().any(|table| !table.rows.is_empty()) {
        trades
            .iter()
            .for_each(|table| notes.add(format!("{} begins a list of trades, which was left out", table.place)));
        return Ok(holdings);
    }
    // Beside an empty table of holdings, the buys have been sold.
    if !holdings.is_empty() {
        return Ok(holdings);
    }

    for table in &mut trades {
        check_all_are_buys(table).map_err(|refusal| refusal.under(table.header.texts()))?;
        // A watch list keeps symbols that were never bought among those that were.
        let quantity = table.header.find(Column::Quantity);
        table.rows.retain(|row| row.given(quantity).is_some() || row.is_prose());
        notes.add(format!("{} begins a list of buys, which were added up as all that is held", table.place));
    }
    Ok(trades)
}

pub(super) fn is_trades(table: &Table) -> bool {
    is_headed_so(&table.header) || action_column(table).is_some() || has_signed_dealings(table)
}

/// The column that says what each row did. One with no heading that we know gives itself away by its words.
fn action_column(table: &Table) -> Option<usize> {
    let header = &table.header;
    if header.is_mapped(Column::Action) {
        return header.find(Column::Action);
    }
    let is_trade = |cell: &str| cell.len() > 1 && (VOCABULARY.buys.is_in(cell) || VOCABULARY.sells.is_in(cell));
    let has_a_trade = |place: &usize| table.rows.iter().any(|row| is_trade(row.cell(*place)));
    let action = header.find(Column::Action).filter(|place| is_headed_so(header) || has_a_trade(place));
    let likely = || [Column::Side, Column::Type].into_iter().filter_map(|column| header.find(column)).find(has_a_trade);

    action.or_else(likely).or_else(|| {
        let is_dated = headed_dates(header).or_else(|| unheaded_dates(table)).is_some();
        let others =
            [Column::Symbol, Column::Market, Column::Account, Column::Opinion].map(|column| header.find(column));
        table
            .places()
            .filter(|place| !others.contains(&Some(*place)))
            .find(|place| says_what_was_done(table, *place, is_dated))
    })
}

fn says_what_was_done(table: &Table, place: usize, is_dated: bool) -> bool {
    let cells = || table.named_rows().map(|row| row.cell(place)).filter(|cell| cell.starts_with(char::is_alphabetic));
    let sales = cells().filter(|cell| VOCABULARY.sells.leads(cell)).count();
    let buys = cells().filter(|cell| VOCABULARY.buys.leads(cell)).count();
    if sales + buys == 0 || cells().any(|cell| cell.eq_ignore_ascii_case("hold")) {
        return false;
    }

    // A company's name may begin with such a word, but not most of a table's.
    let is_a_sale = |cell: &str| cell.len() > 1 && VOCABULARY.sells.has(cell);
    let others = cells().filter(|cell| VOCABULARY.other_dealings.leads(cell)).count();
    let are_most = (sales + buys + others) * 2 > table.named_rows().count().max(2);
    is_dated && cells().any(is_a_sale) || are_most && (is_dated || sales > 0)
}

/// Whether rows of several days show dealings by their signs alone, as a list in a language that we do not know does.
fn has_signed_dealings(table: &Table) -> bool {
    let header = &table.header;
    let Some(date) = headed_dates(header).or_else(|| unheaded_dates(table)) else { return false };
    let is_one_day = table.named_rows().map(|row| row.cell(date)).collect::<BTreeSet<_>>().len() < 2;
    if is_one_day || header.is_mapped(Column::Action) {
        return false;
    }

    let quantity = quantity_column(header).and_then(|column| header.find(column));
    let money = [Column::Value, Column::LocalValue, Column::Amount].into_iter().find_map(|column| header.find(column));
    let securities = || table.named_rows().filter(|row| !VOCABULARY.cash.is_in(table.symbol(row)));
    let (short, long): (Vec<_>, Vec<_>) = securities().partition(|row| numbers::is_negative(row.cell(quantity)));
    let bought: BTreeSet<&str> = long.iter().map(|row| table.symbol(row)).collect();

    // Beside the day that it was opened, or beside its value, a quantity below zero may be a short.
    let may_be_short = money.is_some() || header.has(Column::Acquired) && !header.has(Column::Date);
    short.iter().any(|row| !may_be_short || bought.contains(table.symbol(row)))
        || long.iter().any(|row| row.given(quantity).is_some() && numbers::is_negative(row.cell(money)))
}

fn check_all_are_buys(table: &Table) -> Reading<()> {
    let header = &table.header;
    let (action, quantity, sold) = (action_column(table), header.find(Column::Quantity), header.find(Column::Sold));
    let key = header.find(Column::Symbol).or(header.find(Column::Isin));
    let refused = |row: &Record, what: String| {
        let cause =
            format!("it is a list of trades, and {} {what}; download the positions or holdings instead", row.place);
        // With no column that says what was done, it may be a table of holdings after all.
        Err(if action.is_none() { Refusal::new(cause).answer("--map", "action=") } else { Refusal::new(cause) })
    };

    for row in table.rows.iter().filter(|row| !row.is_prose() && !row.is_total(key)) {
        let says = row.given(action);
        if let Some(says) = says.filter(|cell| !is_buy(cell)) {
            return refused(row, format!("is no buy ({})", shortened(says)));
        }
        if let Some(status) = row.cells().find(|cell| VOCABULARY.unfilled.has(cell)) {
            return refused(row, format!("was not filled ({})", shortened(status)));
        }
        if row.given(sold).is_some() || numbers::is_negative(row.cell(quantity)) {
            return refused(row, "is a sale".into());
        }
        // A row with a purchase price is a lot, whether or not it says that it was bought.
        let is_known = says.is_some() || row.given(header.find(Column::Cost)).is_some();
        if !is_known && row.given(quantity).is_some() {
            return refused(row, "does not say that it is a buy".into());
        }
    }
    if table.is_cut { Err(too_many_rows()) } else { Ok(()) }
}

/// "Market buy" is one. "Buy to close" and "Buy cancelled" are not.
fn is_buy(cell: &str) -> bool {
    VOCABULARY.buys.is_in(cell) && !VOCABULARY.sells.is_in(cell) && !VOCABULARY.other_dealings.is_in(cell)
}
