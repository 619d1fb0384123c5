//! Goes through a table's rows: leaves out those that are no holding, and reads the cells of the rest.

use rust_decimal::Decimal;

use super::cash::is_money_market_symbol;
use super::columns::Columns;
use super::entry::{Amount, Dated, Entry, Held, Level, Origin};
use super::security::is_cost_of_all;
use super::tables::Table;
use super::{Contents, Context, balances};
use crate::model::amounts::{product, quotient};
use crate::operations::import::figures::{Figures, Marks};
use crate::operations::import::header::Header;
use crate::operations::import::names::{self, HUNDREDTH, Unit};
use crate::operations::import::numbers::{self, Number};
use crate::operations::import::record::Record;
use crate::operations::import::refusal::{Reading, Refusal, shortened};
use crate::operations::import::vocabulary::{Column, Kind, VOCABULARY, words_of};
use crate::operations::import::{Notes, dates};

const OTHER_DOLLARS: [&str; 7] = ["CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN"];

impl Contents {
    pub(super) fn read_table(&mut self, table: Table, context: Context) -> Reading<()> {
        let under_headings = |refusal: Refusal| refusal.under(table.header.texts());
        let reader = TableReader::new(&table, context).map_err(under_headings)?;

        self.valued_in = self.valued_in.take().or_else(|| reader.valued_in());

        let mut group = None;
        let mut has_cash = false;
        for (index, row) in table.rows.iter().enumerate() {
            if let Some(what) = reader.what_else(row, index == 0) {
                self.notes.left_out(row, what);
                group = reader.group_begun_by(row).or(group);
                continue;
            }
            let read = table.header.check_width(row).and_then(|()| reader.read(row, group, &mut self.notes));
            if let Some(held) = read.map_err(|refusal| under_headings(refusal.at(row.place)))? {
                has_cash |= matches!(held, Held::Cash(_));
                let (origin, level) = (reader.origin(row), reader.level(row));
                self.entries.push(Entry { place: Some(row.place), held, origin, level });
            }
        }

        if !has_cash {
            for balance in balances::distinct(&table.balances) {
                self.entries.push(reader.balance(balance, self.valued_in.as_deref())?);
                self.notes.add(format!("{}: {} was read as cash", balance.place, balance.written));
            }
        }
        self.headers.push(table.header.clone());
        Ok(())
    }
}

/// How a row's stated value compares with its quantity times its price.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ratio {
    Even,
    /// A bond is priced in percent of its face value, and a London share in pence.
    Hundredth,
    /// An option is for a hundred shares.
    Hundredfold,
    Uneven,
    Unknown,
}

/// The cells of one row, read.
pub(super) struct Row<'a> {
    pub record: &'a Record,
    pub symbol: Option<&'a str>,
    pub name: &'a str,
    /// As its class, or the heading above it, says.
    pub kind: Option<Kind>,
    pub unit: Option<Unit>,
    pub quantity: Option<Number>,
    pub price: Option<Amount>,
    pub value: Option<Amount>,
    pub ratio: Ratio,
}

pub(super) struct TableReader<'a> {
    pub table: &'a Table,
    pub header: &'a Header,
    context: Context<'a>,
    pub columns: Columns,
    pub figures: Figures<'a>,
    /// What `--currency`, a column of codes or a dollar sign says that its amounts are in.
    pub file_currency: Option<String>,
    /// Those of its `currency` column, each once.
    pub currencies: Vec<String>,
    /// Whether a column that is only headed "Cost" has that of the whole holding.
    pub is_cost_of_all: bool,
}

impl<'a> TableReader<'a> {
    fn new(table: &'a Table, context: Context<'a>) -> Reading<Self> {
        let (header, columns) = (&table.header, Columns::of(table)?);
        let mut marks = Marks::new(context.form, context.request.options.decimal);
        for place in [columns.quantity, columns.value, columns.cost, columns.cost_basis] {
            table.rows.iter().for_each(|row| marks.learn(header, row, place));
        }

        let listed = table.rows.iter().filter_map(|row| Unit::parse(row.given(columns.currency)?).ok());
        let mut currencies: Vec<String> = listed.map(|unit| unit.currency).collect();
        currencies.sort();
        currencies.dedup();

        let money = [columns.value, columns.price, columns.cost, columns.cost_basis];
        let is_signed = |text: &str| text.trim_start_matches(['-', '+', '(']).starts_with('$') || text.ends_with('$');
        let has_dollars = money
            .into_iter()
            .flatten()
            .any(|place| header.text(place).contains('$') || table.rows.iter().any(|row| is_signed(row.cell(place))));
        let is_american = table.rows.iter().any(|row| is_money_market_symbol(row.cell(columns.symbol)));
        let mut own_dollars = currencies.iter().map(String::as_str).chain(context.base);
        let dollar = own_dollars.find(|code| OTHER_DOLLARS.contains(code)).filter(|_| !is_american).unwrap_or("USD");
        let given = context.request.currency.clone().or(columns.named_currency.clone());
        let file_currency = given.or((has_dollars || is_american).then(|| dollar.into()));

        let figures = Figures { header, marks };
        let is_cost_of_all = is_cost_of_all(table, &columns, figures);
        Ok(Self { table, header, context, columns, figures, file_currency, currencies, is_cost_of_all })
    }

    fn valued_in(&self) -> Option<String> {
        let of_heading = self.columns.value.and_then(|place| Unit::parse(self.header.unit(place)?).ok());
        of_heading.map(|unit| unit.currency).or(self.header.is_korean().then(|| "KRW".into()))
    }

    /// What a row is, if it is no holding.
    fn what_else(&self, record: &Record, is_first: bool) -> Option<&'static str> {
        let Columns { symbol, isin, account, price, acquired, detail, .. } = self.columns;
        let named = record.symbol(symbol).or(record.symbol(isin));
        let is_cash = named.is_some_and(|symbol| VOCABULARY.cash.has(symbol));
        // "Total Return Fund" has a price.
        let is_priced = named.is_none() && record.given(price).is_some_and(numbers::is_number);
        let is_dated = |symbol: &str| {
            symbol.contains(['/', '-']) && !names::is_option(symbol) && dates::is_date(symbol) && symbol.len() <= 11
        };
        let is_lot = record.given(acquired).is_some() || VOCABULARY.lots.has(record.cell(detail));

        if record.is_prose() || self.group_begun_by(record).is_some() {
            Some("text")
        } else if !is_cash && !is_priced && record.is_total(symbol) || VOCABULARY.totals.has(record.cell(account)) {
            Some("a total")
        } else if is_first && (record.could_be_units(symbol) || self.repeats_the_headings(record)) {
            Some("units")
        } else if named.map_or(is_lot && record.given(self.columns.name).is_none(), is_dated) && !is_first {
            Some("a lot of the holding above it")
        } else if is_cash {
            (!record.has_digits()).then_some("cash with no amount")
        } else if named.is_none() && record.given(self.columns.quantity).is_none() {
            unnamed_line(record, self.columns.value)
        } else {
            None
        }
    }

    fn repeats_the_headings(&self, record: &Record) -> bool {
        !record.has_digits() && VOCABULARY.headings(Column::Quantity).has(record.cell(self.columns.quantity))
    }

    /// A class on a line of its own heads the rows under it. In capitals it may be a symbol, as COIN is.
    fn group_begun_by(&self, record: &Record) -> Option<Kind> {
        let only = record.filled().next().filter(|_| record.filled().count() == 1)?;
        VOCABULARY.kind(only).filter(|_| only.contains(|c: char| c.is_alphabetic() && !c.is_uppercase()))
    }

    fn origin(&self, record: &Record) -> Origin {
        let Columns { account, report_date, date, .. } = self.columns;
        let heading = date.map_or("", |place| self.header.text(place));
        let reported = record.given(report_date).map(|text| Dated::Report(text.into()));
        let unclear = || record.given(date).map(|text| Dated::Unclear { text: text.into(), heading: heading.into() });
        Origin {
            file: self.context.file,
            account: record.cell(account).into(),
            title: self.table.title.words.clone(),
            date: reported.or_else(unclear).or_else(|| self.table.title.date.clone().map(Dated::Title)),
        }
    }

    fn level(&self, record: &Record) -> Level {
        match record.given(self.columns.detail) {
            Some(detail) if VOCABULARY.lots.has(detail) => Level::Lot,
            None if record.given(self.columns.acquired).is_some_and(dates::is_date) => Level::Purchase,
            None if record.given(self.columns.lot).is_some_and(|lot| !VOCABULARY.totals.has(lot)) => Level::Purchase,
            _ => Level::Whole,
        }
    }

    fn balance(&self, balance: &balances::Balance, valued_in: Option<&str>) -> Reading<Entry> {
        let number =
            self.figures.parse(&balance.written).map_err(|refusal| refusal.after("the cash").at(balance.place))?;
        let mut amount = amount_of(number);
        amount.currency = amount.currency.or(balance.currency.clone()).or(valued_in.map(Into::into));
        let title_date = || self.table.title.date.clone().map(Dated::Title);
        let origin = Origin {
            file: self.context.file,
            account: balance.account.clone(),
            title: self.table.title.words.clone(),
            date: balance.report_date.clone().map(Dated::Report).or_else(title_date),
        };
        Ok(Entry {
            place: Some(balance.place),
            held: Held::Cash(self.in_own_currency(amount)),
            origin,
            level: Level::Whole,
        })
    }

    /// Gives an amount that names no currency that of the file. The won has no fractions.
    pub fn in_own_currency(&self, amount: Amount) -> Amount {
        let is_won = self.header.is_korean()
            && amount.value.fract().is_zero()
            && (self.currencies.is_empty() || self.currencies.iter().any(|code| code == "KRW"));
        let own = self.file_currency.clone().or(is_won.then(|| "KRW".into()));
        Amount { currency: amount.currency.or(own), ..amount }
    }

    fn read(&self, record: &Record, group: Option<Kind>, notes: &mut Notes) -> Reading<Option<Held>> {
        let row = self.cells(record, group)?;
        if let Some(amount) = self.as_cash(&row)? {
            if row.kind != Some(Kind::Cash) {
                let (place, name) = (record.place, shortened(row.symbol.unwrap_or(row.name)));
                notes.add(format!("{place}: {name} was read as cash; if it is a security, give its class or market"));
            }
            return Ok(Some(Held::Cash(self.in_own_currency(amount))));
        }
        if row.kind == Some(Kind::Margined) {
            notes.left_out(record, "a future or a CFD, whose stated value is not money that you hold");
            return Ok(None);
        }
        match self.untradable_kind(&row)? {
            Some(kind) => self.as_other(&row, kind).map(Some),
            None => self.as_asset(&row, notes).map(Some),
        }
    }

    fn cells<'r>(&self, record: &'r Record, group: Option<Kind>) -> Reading<Row<'r>> {
        let columns = &self.columns;
        let optional = |place| Ok::<_, Refusal>(self.figures.optional(record, place)?.map(amount_of));
        // A price that reads two ways is only a check that cannot be made.
        let (price, local_value) = (optional(columns.price).unwrap_or(None), optional(columns.local_value)?);
        let local_unit = self.figures.optional(record, columns.local_value)?.and_then(|number| number.currency);
        let unit = record.given(columns.currency).or(local_unit.as_deref()).map(Unit::parse).transpose()?;
        let value = if local_value.is_some() { local_value } else { optional(columns.value)? };

        let mut quantity = self.figures.needed(record, columns.quantity)?;
        match (record.given(columns.side), &mut quantity) {
            (Some(side), Some(quantity)) if VOCABULARY.shorts.has(side) => quantity.value = -quantity.value.abs(),
            (Some(side), _) if !VOCABULARY.longs.has(side) && !VOCABULARY.shorts.has(side) => {
                return Err(Refusal::new("its side is neither long nor short; import holdings, not a list of trades"));
            }
            _ => {}
        }

        // A bare price is in the row's unit, which may be pence.
        let scale = unit.as_ref().map_or(Decimal::ONE, |unit| unit.scale);
        let price = price
            .map(|price| if price.currency.is_none() { Amount { value: price.value * scale, ..price } } else { price });
        check_thousands(record.cell(columns.quantity), quantity.as_ref(), price.as_ref(), value.as_ref())?;

        let is_untradable = |kind: &Kind| matches!(kind, Kind::Bond | Kind::Option | Kind::Margined);
        Ok(Row {
            record,
            symbol: record.symbol(columns.symbol).or(record.symbol(columns.isin)),
            name: record.cell(columns.name),
            kind: record.given(columns.class).and_then(|cell| VOCABULARY.kind(cell)).or(group.filter(is_untradable)),
            ratio: ratio(quantity.as_ref(), price.as_ref(), value.as_ref()),
            unit,
            quantity,
            price,
            value,
        })
    }
}

/// What a row with no symbol and no quantity is, unless it could be cash or a holding.
fn unnamed_line(record: &Record, value: Option<usize>) -> Option<&'static str> {
    let given = || (0..record.width()).filter_map(|place| record.given(place));
    let is_figure = |cell: &str| numbers::is_number(cell.trim_end_matches('%'));
    let is_sentence = |cell: &str| words_of(cell).len() > 4 && !cell.contains([';', '\t']);
    if given().all(is_figure) {
        Some("a total")
    } else {
        let is_footnote = record.given(value).is_none() && given().any(is_sentence) && !given().any(is_figure);
        (is_footnote || !record.has_digits()).then_some("text")
    }
}

/// With pence as pounds.
pub(super) fn amount_of(Number { value, currency }: Number) -> Amount {
    match currency.and_then(|code| Unit::parse(&code).ok()) {
        Some(Unit { currency, scale }) => Amount { value: (value * scale).normalize(), currency: Some(currency) },
        None => Amount { value, currency: None },
    }
}

fn ratio(quantity: Option<&Number>, price: Option<&Amount>, value: Option<&Amount>) -> Ratio {
    let Some(((quantity, price), value)) = quantity.zip(price).zip(value) else { return Ratio::Unknown };
    if price.currency.is_some() && value.currency.is_some() && price.currency != value.currency {
        return Ratio::Uneven;
    }
    match product(quantity.value, price.value).and_then(|worked_out| quotient(value.value, worked_out)) {
        None => Ratio::Unknown,
        Some(ratio) if is_near(ratio.abs(), Decimal::ONE) => Ratio::Even,
        Some(ratio) if is_near(ratio.abs(), HUNDREDTH) => Ratio::Hundredth,
        Some(ratio) if is_near(ratio.abs(), Decimal::ONE_HUNDRED) => Ratio::Hundredfold,
        Some(_) => Ratio::Uneven,
    }
}

/// Refuses a quantity such as `5.000` that reads as 5 under the file's decimal mark, and is valued as 5,000.
fn check_thousands(
    cell: &str,
    quantity: Option<&Number>,
    price: Option<&Amount>,
    value: Option<&Amount>,
) -> Reading<()> {
    let could_be_grouped = numbers::parse(cell, None).is_err_and(|refusal| refusal.is_question());
    let Some(read) = quantity.filter(|_| could_be_grouped && ratio(quantity, price, value) == Ratio::Uneven) else {
        return Ok(());
    };
    let grouped = Number { value: (read.value * Decimal::ONE_THOUSAND).normalize(), currency: None };
    let is_in_one_currency = price.zip(value).is_some_and(|(price, value)| price.currency == value.currency);
    if is_in_one_currency && matches!(ratio(Some(&grouped), price, value), Ratio::Even | Ratio::Hundredth) {
        let (read, grouped) = (read.value, grouped.value);
        return Err(format!(
            "the quantity {cell:?} reads as {read}, and is valued as {grouped}; write it with no mark"
        )
        .into());
    }
    Ok(())
}

/// Within what rounding and a bond's accrued interest explain.
pub(super) fn is_near(number: Decimal, to: Decimal) -> bool {
    (number - to).abs() <= to * Decimal::new(4, 2)
}
