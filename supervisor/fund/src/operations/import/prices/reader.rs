//! Reads a file of prices into the stage, a row at a time.

use std::collections::HashMap;
use std::ops::ControlFlow;

use aumos_amp::AssetClass;
use jiff::Timestamp;
use rust_decimal::Decimal;

use super::history::{Adjustment, Day};
use super::layout::{self, Layout, Series};
use super::stage::{Stage, Subject, SubjectId};
use super::{ImportProgress, PriceRequest};
use crate::model::{Bar, DAY, utc_midnight};
use crate::operations::import::Notes;
use crate::operations::import::dates::{self, DateOrder};
use crate::operations::import::figures::{Figures, Marks};
use crate::operations::import::file::{HEADER_LINES, ImportFile, Source};
use crate::operations::import::header::Header;
use crate::operations::import::names::{Naming, Unit, pair_of, parse_currency};
use crate::operations::import::numbers::{self, DecimalMark, Number};
use crate::operations::import::record::Record;
use crate::operations::import::refusal::{Importing, Reading, Refusal, shortened};
use crate::operations::import::vocabulary::{Column, Kind, VOCABULARY};

pub(super) struct Read {
    pub notes: Notes,
    /// That of its last table.
    pub header: Option<Header>,
    pub sha256: String,
}

pub(super) fn read(
    file: ImportFile,
    request: &PriceRequest,
    now: Timestamp,
    stage: &mut Stage,
    progress: &dyn Fn(ImportProgress),
) -> Importing<Read> {
    let mut source = Source::open(file, &request.reading)?;
    let total = source.size;
    let progress = |done| progress(ImportProgress::Reading { done, total });
    let (marks, order) = learn_spelling(&mut source, request, &progress)?;

    let mut reader = Reader {
        request,
        now,
        marks,
        order,
        stage,
        subjects: HashMap::new(),
        rows: 0,
        holidays: 0,
        notes: Notes::default(),
    };
    let header = each_row(&mut source, request, &progress, &mut |layout, record, is_first| {
        let at_its_place = |refusal: Refusal| refusal.at(record.place).under(layout.header.texts());
        reader.read_row(layout, record, is_first).map_err(|error| error.amend(at_its_place))?;
        Ok(ControlFlow::Continue(()))
    })?;

    let Reader { rows, holidays, mut notes, .. } = reader;
    if rows == 0 {
        return Err(Refusal::new("it has no prices").under(header.iter().flat_map(Header::texts)).into());
    }
    if holidays > 0 {
        notes.add(format!("rows with a date and no figure were left out: {holidays}"));
    }
    Ok(Read { notes, header, sha256: source.sha256()? })
}

/// Reads ahead until the file has shown its decimal mark and the order of its dates, which its first row often does.
fn learn_spelling(
    source: &mut Source,
    request: &PriceRequest,
    progress: &dyn Fn(u64),
) -> Importing<(Marks, Option<DateOrder>)> {
    let (mut marks, mut order) = (Marks::new(source.form, request.options.decimal), request.options.dates);
    each_row(source, request, progress, &mut |layout, record, _| {
        let needed =
            layout.series.iter().flat_map(|series| [Column::Close, Column::Rate].map(|column| series.place(column)));
        marks.learn(&layout.header, record, needed.flatten());

        let date = record.cell(layout.date);
        order = order.or_else(|| dates::needs_order(date).then(|| dates::shown_order(date)).flatten());
        let is_order_known =
            order.is_some() || layout.date.is_none() || !dates::needs_order(date) && dates::is_date(date);
        Ok(if marks.is_settled() && is_order_known { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok((marks, order))
}

/// What is handed each row under its table's layout, and whether it is the first.
type RowVisitor<'v> = &'v mut dyn FnMut(&Layout, &Record, bool) -> Importing<ControlFlow<()>>;

/// Finds each table's layout in its first records, and visits the rows under it. Returns the last header.
fn each_row(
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

struct Reader<'a> {
    request: &'a PriceRequest,
    now: Timestamp,
    marks: Marks,
    order: Option<DateOrder>,
    stage: &'a mut Stage,
    /// By the cells that name each, with what one unit of its prices is worth.
    subjects: HashMap<[Option<String>; 7], (SubjectId, Decimal)>,
    rows: u64,
    holidays: u64,
    notes: Notes,
}

impl Reader<'_> {
    fn read_row(&mut self, layout: &Layout, record: &Record, is_first: bool) -> Importing<()> {
        let key = layout.series[0].symbol.or(layout.series[0].base).or(layout.date);
        let day = self.day(layout, record);
        if day.is_err() || layout.date.is_none() || VOCABULARY.totals.has(record.cell(key)) {
            let is_units = is_first && !record.has_digits();
            let what = [(record.is_prose(), "text"), (record.is_total(key), "a total"), (is_units, "units")];
            if let Some((_, what)) = what.into_iter().find(|(is_so, _)| *is_so) {
                self.notes.left_out(record, what);
                return Ok(());
            }
        }
        layout.header.check_width(record)?;

        let day = day?;
        let figures = Figures { header: &layout.header, marks: self.marks };
        for series in &layout.series {
            let is_unlisted = series.place(Column::AdjustedClose).is_none() && !series.is_yfinance;
            if layout.is_stacked && is_unlisted && self.rows == 0 {
                self.notes.add(
                    "yfinance adjusts closes unless it is told not to, and this file lists no splits or dividends to \
                     undo that with; to be sure, download it with actions=True",
                );
            }
            self.read_series(series, figures, record, day)?;
        }
        Ok(())
    }

    fn day(&self, layout: &Layout, record: &Record) -> Reading<Timestamp> {
        let given = self.request.on.map(utc_midnight);
        let day = match (layout.date, given) {
            (None, Some(day)) => day,
            _ => dates::parse(record.cell(layout.date), self.order)?,
        };
        if given.is_some_and(|given| given != day) {
            return Err(format!("it is dated {}; --on is for a file with no dates", day.strftime("%F")).into());
        }
        // East of Greenwich, tomorrow has begun.
        if day > self.now + DAY { Err(format!("{} is in the future", day.strftime("%F")).into()) } else { Ok(day) }
    }

    fn read_series(&mut self, series: &Series, figures: Figures, record: &Record, start: Timestamp) -> Importing<()> {
        let needed = |column| figures.needed(record, series.place(column));
        let is_pair = series.base.is_some() || series.place(Column::Close).is_none() || self.request.base.is_some();
        let close = if is_pair && record.given(series.place(Column::Rate)).is_some() {
            needed(Column::Rate)?
        } else {
            needed(Column::Close)?
        };
        if let Some(close) = close.as_ref().filter(|close| close.value <= Decimal::ZERO) {
            return Err(Refusal::new(format!("{} is not above zero", close.value)).into());
        }
        let split = record.given(series.place(Column::Split)).map(split_ratio).transpose()?.flatten();
        let paid: Vec<Number> =
            [needed(Column::Dividend)?, needed(Column::CapitalGains)?].into_iter().flatten().collect();
        if paid.iter().any(|paid| paid.value < Decimal::ZERO) {
            return Err(Refusal::new("its dividend is below zero").into());
        }

        // Vendors list a holiday with its date and a mark. A plain 0 in a file of actions takes that day's away.
        let is_of_actions = series.place(Column::Close).is_none() && series.place(Column::Rate).is_none();
        let has_an_action = split.is_some() || paid.iter().any(|paid| !paid.value.is_zero());
        if close.is_none()
            && !has_an_action
            && !(is_of_actions && series.places().any(|place| record.given(place).is_some()))
        {
            self.holidays += 1;
            return Ok(());
        }

        let signed = close.iter().chain(&paid).find_map(|number| number.currency.as_deref());
        let (subject, scale) = self.subject(series, figures.header, record, signed)?;
        let scaled = |number: Number| (number.value * scale).normalize();
        let mut price = |column| -> Reading<Option<Decimal>> {
            let place = series.place(column);
            let number = if column == Column::Volume {
                figures.count(record, place)?
            } else {
                figures.optional(record, place)?
            };
            if let Some(place) = place.filter(|place| number.is_none() && record.given(*place).is_some()) {
                self.notes
                    .add(format!("cells under {:?} that are not numbers were left out", figures.header.text(place)));
            }
            // On a day with no trade, exchanges give 0 for all but the close.
            Ok(match column {
                Column::Volume => number.map(|number| number.value),
                _ => number.map(scaled).filter(|price| *price > Decimal::ZERO),
            })
        };
        let (open, high, low, volume) =
            (price(Column::Open)?, price(Column::High)?, price(Column::Low)?, price(Column::Volume)?);

        let bar = close.map(|close| Bar { start, open, high, low, close: scaled(close), volume });
        let dividend = Some(paid.into_iter().map(scaled).sum::<Decimal>().normalize()).filter(|paid| !paid.is_zero());
        self.rows += 1;
        self.stage.put(subject, &Day { start, bar, split, dividend })
    }

    /// What the row is the price of. `signed` is the currency that its figures are written in.
    fn subject(
        &mut self,
        series: &Series,
        header: &Header,
        record: &Record,
        signed: Option<&str>,
    ) -> Reading<(SubjectId, Decimal)> {
        let symbol = record.symbol(series.symbol).or(series.name.as_deref());
        let [market, class, currency, base, quote] =
            [series.market, series.class, series.currency, series.base, series.quote].map(|place| record.given(place));
        let cells = [symbol, market, class, currency, base, quote, signed].map(|cell| cell.map(String::from));
        if let Some(known) = self.subjects.get(&cells) {
            return Ok(*known);
        }

        let base = base.or(self.request.base.as_deref());
        let is_rates = series.place(Column::Rate).is_some();
        let quote = quote.or(symbol.filter(|symbol| symbol.len() == 3)).or(currency.filter(|_| symbol.is_none()));
        let (subject, scale) = match (base.zip(quote), symbol.and_then(pair_of)) {
            (Some((base, quote)), _) => (Subject::Pair(parse_currency(base)?, parse_currency(quote)?), Decimal::ONE),
            (None, Some((base, quote))) => (Subject::Pair(base, quote), Decimal::ONE),
            (None, None) if is_rates && series.place(Column::Close).is_none() => {
                let question = Refusal::new("nothing says which currency buys its rate of which");
                return Err(if quote.is_some() {
                    question.answer("--base", "CODE")
                } else {
                    question.answer("--symbol", "USD/KRW")
                });
            }
            (None, None) => {
                let unit = self.unit(series, currency, signed)?;
                let naming = Naming {
                    symbol: symbol.ok_or_else(layout::unnamed)?,
                    venue: market,
                    class: class.and_then(class_named),
                    currency: unit.as_ref().map(|unit| unit.currency.as_str()),
                    is_korean_file: header.is_korean(),
                };
                (Subject::Asset(naming.asset()?), unit.as_ref().map_or(Decimal::ONE, |unit| unit.scale))
            }
        };

        let adjustment = match (series.is_yfinance, series.place(Column::AdjustedClose)) {
            (false, _) => Adjustment::None,
            (true, Some(_)) => Adjustment::Splits,
            (true, None) => Adjustment::SplitsAndDividends,
        };
        let lists = [Column::Split, Column::Dividend].map(|column| series.place(column).is_some());
        let known = (self.stage.add_subject(subject, adjustment, lists)?, scale);
        if self.subjects.len() < Stage::MOST_SUBJECTS {
            self.subjects.insert(cells, known);
        }
        Ok(known)
    }

    /// What the row's cell, its figures and `--currency` say. In a file of many assets the flag only fills gaps.
    fn unit(&self, series: &Series, stated: Option<&str>, signed: Option<&str>) -> Reading<Option<Unit>> {
        let read = |code: Option<&str>| code.map(Unit::parse).transpose();
        let (stated, signed, given) = (read(stated)?, read(signed)?, read(self.request.options.currency.as_deref())?);
        let spelled = |unit: &Unit| {
            format!("{}{}", if unit.scale == Decimal::ONE { "" } else { "hundredths of " }, unit.currency)
        };

        if let Some((stated, signed)) =
            stated.as_ref().zip(signed.as_ref()).filter(|(one, other)| one.currency != other.currency)
        {
            return Err(format!(
                "its currency is {}, and its price is written in {}",
                stated.currency, signed.currency
            )
            .into());
        }
        match (signed.or(stated), given) {
            (Some(own), Some(given)) if own != given && series.symbol.is_none() => {
                Err(format!("it is in {}, and --currency says {}", spelled(&own), spelled(&given)).into())
            }
            (own, given) => Ok(own.or(given)),
        }
    }
}

fn class_named(cell: &str) -> Option<AssetClass> {
    match VOCABULARY.kind(cell)? {
        Kind::Equity => Some(AssetClass::Equity),
        Kind::Fund => Some(AssetClass::Etf),
        Kind::Crypto => Some(AssetClass::Crypto),
        Kind::Cash => Some(AssetClass::Cash),
        Kind::Bond | Kind::Option | Kind::Margined | Kind::Other => None,
    }
}

/// New units for each old one, from `4`, `4:1` or `1-for-10`. Vendors write 0 or 1 on a day with no split.
fn split_ratio(cell: &str) -> Reading<Option<Decimal>> {
    let text = cell.to_ascii_lowercase().replace("-for-", ":").replace("for", ":");
    let (new, old) = text.split_once([':', '/']).unwrap_or((&text, "1"));
    let side = |text: &str| Some(numbers::parse(&text.trim().replace(',', "."), Some(DecimalMark::Point)).ok()?.value);
    match side(new).zip(side(old)).and_then(|(new, old)| new.checked_div(old)) {
        Some(ratio) if ratio.is_zero() || ratio == Decimal::ONE => Ok(None),
        Some(ratio) if (Decimal::new(1, 4)..=Decimal::from(10_000)).contains(&ratio) => Ok(Some(ratio.normalize())),
        _ => Err(format!("{:?} is not a split; write 4:1 for four new shares in place of one", shortened(cell)).into()),
    }
}
