//! Reads a file of prices into the stage, a row at a time.

use std::collections::HashMap;
use std::ops::ControlFlow;

use aumos_amp::AssetClass;
use jiff::Timestamp;
use rust_decimal::Decimal;

use super::history::{Adjustment, Day};
use super::layout::{self, Layout, Series};
use super::rows::each_row;
use super::stage::{Stage, Subject, SubjectId};
use super::{ImportProgress, PriceRequest};
use crate::model::{Bar, DAY, Listing, day_begun_at, utc_midnight};
use crate::operations::import::Notes;
use crate::operations::import::dates::{self, DateOrder};
use crate::operations::import::figures::{Figures, Marks};
use crate::operations::import::file::{ImportFile, Source};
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

    let is_flag_for_london = is_flag_for_london(&mut source, request, &progress)?;

    let mut reader = Reader {
        is_flag_for_london,
        last_short_date: None,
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

/// Whether `--currency` says pence or pounds, and the file names some shares as London's. Then it speaks of those alone.
fn is_flag_for_london(source: &mut Source, request: &PriceRequest, progress: &dyn Fn(u64)) -> Importing<bool> {
    let given = request.options.currency.as_deref().and_then(|code| Unit::parse(code).ok());
    let mut has_london = false;
    if given.is_some_and(|unit| unit.currency == "GBP") {
        each_row(source, request, progress, &mut |layout, record, _| {
            has_london = layout.series.iter().any(|series| is_in_london(series, record));
            Ok(if has_london { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
    }
    Ok(has_london)
}

fn is_in_london(series: &Series, record: &Record) -> bool {
    let symbol = record.symbol(series.symbol).or(series.name.as_deref()).unwrap_or_default();
    let asset = Listing::read(symbol, record.given(series.market), None, None);
    asset.is_ok_and(|asset| asset.market.as_deref() == Some("XLON"))
}

struct Reader<'a> {
    request: &'a PriceRequest,
    now: Timestamp,
    marks: Marks,
    order: Option<DateOrder>,
    /// The last date such as `26/09/14`, as it reads with its year first.
    last_short_date: Option<Timestamp>,
    is_flag_for_london: bool,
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
            // pandas numbers its empty rows too.
            let is_empty = layout.header.text(0).is_empty() && record.width() == 1 && layout.date != Some(0);
            let what = [
                (record.is_prose(), "text"),
                (record.is_total(key), "a total"),
                (is_units, "units"),
                (is_empty, "empty"),
            ];
            if let Some((_, what)) = what.into_iter().find(|(is_so, _)| *is_so) {
                self.notes.left_out(record, what);
                return Ok(());
            }
        }
        layout.header.check_width(record)?;

        let day = day?;
        for series in &layout.series {
            let is_unlisted = series.place(Column::AdjustedClose).is_none() && !series.is_yfinance;
            if layout.is_stacked && is_unlisted && self.rows == 0 {
                self.notes.add(
                    "yfinance adjusts closes unless it is told not to, and this file lists no splits or dividends to \
                     undo that with; to be sure, download it with actions=True",
                );
            }
            self.read_series(layout, series, record, day)?;
        }
        Ok(())
    }

    fn day(&mut self, layout: &Layout, record: &Record) -> Reading<Timestamp> {
        let given = self.request.on.map(utc_midnight);
        let day = match (layout.date, given) {
            (None, Some(day)) => day,
            _ => self.written_day(&layout.header, record.cell(layout.date))?,
        };
        if given.is_some_and(|given| given != day) {
            return Err(format!("it is dated {}; --on is for a file with no dates", day.strftime("%F")).into());
        }
        // East of Greenwich, tomorrow has begun.
        if day > self.now + DAY { Err(format!("{} is in the future", day.strftime("%F")).into()) } else { Ok(day) }
    }

    fn written_day(&mut self, header: &Header, cell: &str) -> Reading<Timestamp> {
        let year_first = dates::year_first(cell).filter(|day| *day <= self.now && self.request.options.dates.is_none());
        let Some(day) = year_first else { return dates::parse(cell, self.order) };
        if header.is_korean() {
            return Ok(day);
        }

        // Rows that are days apart with the year first would be years apart with it last.
        let is_next = |last: Timestamp| last != day && last.duration_since(day).abs() <= DAY * 4;
        if self.last_short_date.replace(day).is_some_and(is_next) {
            return Err(
                format!("{cell:?} may have its year first; write years with four digits, or give --dates").into()
            );
        }
        dates::parse(cell, self.order)
    }

    /// Written in UTC, the midnight that begins a day east of Greenwich falls on the day before.
    fn day_at_venue(&self, subject: SubjectId, cell: &str) -> Option<Timestamp> {
        let instant = dates::utc_instant(cell).filter(|at| at.as_second().rem_euclid(DAY.as_secs()) != 0)?;
        let day = match self.stage.subject(subject) {
            Subject::Asset(asset) => day_begun_at(instant, asset),
            // Vendors begin a day of rates in London.
            Subject::Pair(base, _) => day_begun_at(instant, &Listing::read(base, Some("XLON"), None, None).ok()?),
        };
        day.map(utc_midnight)
    }

    fn read_series(&mut self, layout: &Layout, series: &Series, record: &Record, day: Timestamp) -> Importing<()> {
        let figures = Figures { header: &layout.header, marks: self.marks };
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
        let (subject, scale) = self.subject(layout, series, record, signed)?;
        let start = self.day_at_venue(subject, record.cell(layout.date)).unwrap_or(day);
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
        layout: &Layout,
        series: &Series,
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
                let naming = Naming {
                    symbol: symbol.ok_or_else(layout::unnamed)?,
                    venue: market,
                    class: class.and_then(class_named),
                    currency: None,
                    is_korean_file: layout.header.is_korean(),
                };
                let is_flag_meant = !self.is_flag_for_london || is_in_london(series, record);
                let given = self.request.options.currency.as_deref().filter(|_| is_flag_meant);
                let is_one_of_many = series.symbol.is_some() || layout.series.len() > 1;
                priced_asset(naming, own_unit(currency, signed)?, given.map(Unit::parse).transpose()?, is_one_of_many)?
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
}

/// What a row's cell and its figures say that it is counted in.
fn own_unit(stated: Option<&str>, signed: Option<&str>) -> Reading<Option<Unit>> {
    match (stated.map(Unit::parse).transpose()?, signed.map(Unit::parse).transpose()?) {
        (Some(stated), Some(signed)) if stated.currency != signed.currency => {
            Err(format!("its currency is {}, and its price is written in {}", stated.currency, signed.currency).into())
        }
        (stated, signed) => Ok(signed.or(stated)),
    }
}

/// The asset, and what one unit of its prices is worth. Among many assets, the unit that `--currency` has `given` only
/// fills what their rows and their names leave unsaid.
fn priced_asset(
    naming: Naming,
    own: Option<Unit>,
    given: Option<Unit>,
    is_one_of_many: bool,
) -> Reading<(Subject, Decimal)> {
    let counted_in = |unit: Option<&Unit>| {
        let asset = Naming { currency: unit.map(|unit| unit.currency.as_str()), ..naming }.asset()?;
        Ok((Subject::Asset(asset), unit.map_or(Decimal::ONE, |unit| unit.scale)))
    };
    let spelled =
        |unit: &Unit| format!("{}{}", if unit.scale == Decimal::ONE { "" } else { "hundredths of " }, unit.currency);

    match (own, given) {
        (Some(own), Some(given)) if own != given && !is_one_of_many => {
            Err(format!("it is in {}, and --currency says {}", spelled(&own), spelled(&given)).into())
        }
        (None, Some(given)) if is_one_of_many => counted_in(Some(&given)).or_else(|_| counted_in(None)),
        (own, given) => counted_in(own.or(given).as_ref()),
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
