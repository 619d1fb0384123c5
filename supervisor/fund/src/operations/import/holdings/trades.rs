//! Tells a list of trades from a table of holdings.
//!
//! Trades do not say what is held: the list may begin anywhere, and transfers, splits and fees change a holding too.
//! A list of nothing but buys is the exception, since people keep their lots that way.

use super::tables::{Table, too_many_rows};
use crate::operations::import::header::Header;
use crate::operations::import::record::Record;
use crate::operations::import::refusal::{Reading, Refusal, shortened};
use crate::operations::import::vocabulary::{Column, VOCABULARY};
use crate::operations::import::{Notes, numbers};

/// Whether a header alone shows that its rows are dealings.
pub(super) fn is_headed_so(header: &Header) -> bool {
    let is_denied = header.is_mapped(Column::Action) && !header.has(Column::Action);
    let has_action = header.has(Column::Action) && (has_dates(header) || header.is_mapped(Column::Action));
    !is_denied && (has_action || header.has(Column::Dealing) || header.has(Column::Sold))
}

fn has_dates(header: &Header) -> bool {
    header.has(Column::Date) || header.has(Column::Acquired)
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
        table.rows.retain(|row| row.given(quantity).is_some() || row.filled().count() == 1);
        notes.add(format!("{} begins a list of buys, which were added up as all that is held", table.place));
    }
    Ok(trades)
}

pub(super) fn is_trades(table: &Table) -> bool {
    is_headed_so(&table.header) || action_column(table).is_some()
}

/// The column that says what each row did. Under dates, one with no heading that we know gives itself away by a sale.
fn action_column(Table { header, rows, .. }: &Table) -> Option<usize> {
    if header.is_mapped(Column::Action) {
        return header.find(Column::Action);
    }
    let has = |place: usize, test: fn(&str) -> bool| rows.iter().any(|row| test(row.cell(place)));
    let is_trade = |cell: &str| cell.len() > 1 && (VOCABULARY.buys.is_in(cell) || VOCABULARY.sells.is_in(cell));
    let is_sale = |cell: &str| cell.len() > 1 && VOCABULARY.sells.has(cell);
    let is_rating = |cell: &str| cell.eq_ignore_ascii_case("hold");

    let action = header.find(Column::Action).filter(|place| is_headed_so(header) || has(*place, is_trade));
    let likely = [Column::Side, Column::Type].into_iter().filter_map(|column| header.find(column));
    let names = [Column::Symbol, Column::Name].map(|column| header.find(column));
    let unnamed = (0..header.width().min(100)).filter(|place| has_dates(header) && !names.contains(&Some(*place)));
    action
        .or_else(|| likely.into_iter().find(|place| has(*place, is_trade)))
        .or_else(|| unnamed.into_iter().find(|place| has(*place, is_sale) && !has(*place, is_rating)))
}

fn check_all_are_buys(table: &Table) -> Reading<()> {
    let header = &table.header;
    let (action, quantity, sold) = (action_column(table), header.find(Column::Quantity), header.find(Column::Sold));
    let key = header.find(Column::Symbol).or(header.find(Column::Isin));
    let refused = |row: &Record, what: String| {
        let cause =
            format!("it is a list of trades, and {} {what}; download the positions or holdings instead", row.place);
        Err(Refusal::new(cause))
    };

    for row in table.rows.iter().filter(|row| !row.is_prose() && !row.is_total(key)) {
        let says = row.given(action);
        if let Some(says) = says.filter(|cell| !is_buy(cell)) {
            return refused(row, format!("is no buy ({})", shortened(says)));
        }
        if row.given(sold).is_some() || numbers::is_negative(row.cell(quantity)) {
            return refused(row, "is a sale".into());
        }
        // A row with a purchase price is a lot, whether or not it says that it was bought.
        let is_known = says.is_some() || row.given(header.find(Column::Cost)).is_some();
        if !is_known && row.given(quantity).is_some() {
            let question = refused(row, "does not say that it is a buy".into());
            return question.map_err(|refusal: Refusal| refusal.answer("--map", "action="));
        }
    }
    if table.is_cut { Err(too_many_rows()) } else { Ok(()) }
}

/// "Market buy" is one. "Buy to close" and "Buy cancelled" are not.
fn is_buy(cell: &str) -> bool {
    VOCABULARY.buys.is_in(cell) && !VOCABULARY.sells.is_in(cell) && !VOCABULARY.other_dealings.is_in(cell)
}
