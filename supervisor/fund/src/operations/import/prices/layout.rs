//! The three ways in which a table of prices is laid out.
//!
//! - Long: a column for each figure, and a row for each asset and day.
//! - Wide: a column of closes for each asset, or of rates for each currency.
//! - Stacked, as pandas writes it: one row of headings names the figure of each column, and another its asset.

use std::collections::BTreeMap;

use super::PriceRequest;
use crate::operations::import::dates::{is_date, is_written_date};
use crate::operations::import::header::Header;
use crate::operations::import::names::{is_currency, pair_of, parse_listing};
use crate::operations::import::numbers::is_number;
use crate::operations::import::record::Record;
use crate::operations::import::refusal::{Reading, Refusal, shortened};
use crate::operations::import::suggest::Likeliest;
use crate::operations::import::vocabulary::{Column, VOCABULARY, plain, words_of};

/// The columns that hold a day's figures.
const FIGURES: [Column; 10] = [
    Column::Open,
    Column::High,
    Column::Low,
    Column::Close,
    Column::AdjustedClose,
    Column::Volume,
    Column::Rate,
    Column::Split,
    Column::Dividend,
    Column::CapitalGains,
];

pub(super) struct Layout {
    pub header: Header,
    /// Absent where `--on` gives the day.
    pub date: Option<usize>,
    pub series: Vec<Series>,
    /// How many of the records that it was found in are not data.
    pub records_above: usize,
    pub is_stacked: bool,
}

/// The columns of one asset or pair or, in a long table, of whichever each row names.
#[derive(Default)]
pub(super) struct Series {
    /// What its heading or `--symbol` calls it.
    pub name: Option<String>,
    pub symbol: Option<usize>,
    pub market: Option<usize>,
    pub class: Option<usize>,
    pub currency: Option<usize>,
    pub base: Option<usize>,
    pub quote: Option<usize>,
    figures: BTreeMap<Column, usize>,
    /// Whether its headings are those of yfinance's history, whose figures are adjusted.
    pub is_yfinance: bool,
}

impl Series {
    pub fn place(&self, column: Column) -> Option<usize> {
        self.figures.get(&column).copied()
    }

    pub fn places(&self) -> impl Iterator<Item = usize> {
        self.figures.values().copied()
    }

    fn check(mut self, header: &Header, heading_of: impl Fn(usize) -> String) -> Reading<Self> {
        if self.place(Column::AdjustedClose).is_some() && self.place(Column::Close).is_none() {
            let cause = "it has only adjusted closes, and the book is marked at the closes as they were traded";
            return Err(Refusal::new(cause).under(header.texts()));
        }
        let is_headed = |column, name| self.place(column).is_some_and(|place| plain(&heading_of(place)).contains(name));
        self.is_yfinance = is_headed(Column::Split, "stocksplits") && is_headed(Column::Dividend, "dividends");
        Ok(self)
    }
}

impl Layout {
    /// The layout of the table that begins among `records`.
    pub fn find(records: &[Record], request: &PriceRequest) -> Reading<Option<Self>> {
        let starts = || (0..records.len()).map(|start| (start, &records[start..]));
        let mut found = None;
        for (start, rest) in starts() {
            found = match Self::stacked(rest, request)? {
                Some(layout) => Some(layout),
                None => Self::long(rest, request)?,
            };
            if let Some(layout) = &mut found {
                layout.records_above += start;
                break;
            }
        }
        for (start, rest) in starts() {
            if found.is_none() {
                found = Self::wide(rest, request)?.map(|layout| Self { records_above: start + 1, ..layout });
            }
        }
        Ok(found)
    }

    /// Says why [`Self::find`] found none.
    pub fn refusal(records: &[Record], request: &PriceRequest) -> Refusal {
        let map = &request.reading.map;
        let mut headers = records.iter().map(|record| Header::new(record, map));
        let is_one_day = |header: &Header| header.has(Column::Close) && header.has(Column::Symbol);
        if let Some(header) =
            headers.find(is_one_day).filter(|_| !records.iter().flat_map(Record::cells).any(is_written_date))
        {
            let question = Refusal::new("it has no column of dates; say which day its prices are of");
            return question.answer("--on", "YYYY-MM-DD").under(header.texts());
        }

        let mut likeliest = Likeliest::default();
        records.iter().for_each(|record| likeliest.consider(record));
        let needed = &[Column::Date, Column::Close][usize::from(request.on.is_some())..];
        likeliest.refusal(map, needed, "symbol, date and close, or with base, quote, date and rate")
    }

    fn long(records: &[Record], request: &PriceRequest) -> Reading<Option<Self>> {
        let header = Header::new(&records[0], &request.reading.map);
        let has_prices = [Column::Close, Column::Rate, Column::Split, Column::Dividend, Column::AdjustedClose];
        if !has_prices.into_iter().any(|column| header.has(column)) || records[0].cells().any(is_written_date) {
            return Ok(None);
        }
        let only = |column| header.only(column).map_err(|refusal| refusal.under(header.texts()));
        let date = only(Column::Date)?.or_else(|| unnamed_dates(&header, records.get(1)));
        if date.is_none() && request.on.is_none() {
            return Ok(None);
        }

        if header.has(Column::Action) && header.has(Column::Quantity) {
            let refusal = Refusal::new("it is a list of trades, whose prices are no closes");
            return Err(refusal.answer("--map", "action=").under(header.texts()));
        }

        let mut series = Series {
            name: request.options.symbol.clone(),
            symbol: only(Column::Symbol)?.or(header.find(Column::Pair)).or(header.find(Column::Isin)),
            market: only(Column::Market)?,
            class: header.find(Column::Class),
            currency: only(Column::Currency)?,
            base: only(Column::Base)?,
            quote: only(Column::Quote)?,
            ..Series::default()
        };
        // Exchanges of coins call a pair such as KRW-BTC a market.
        if series.symbol.is_none() && records.get(1).is_some_and(|row| row.cell(series.market).contains('-')) {
            series.symbol = series.market.take();
        }
        for column in FIGURES {
            let is_needed = matches!(column, Column::Close | Column::Rate | Column::Split | Column::Dividend);
            let place = if is_needed { only(column)? } else { header.find(column) };
            series.figures.extend(place.map(|place| (column, place)));
        }
        // Beside one day's quotes, a dividend is a year's, and was not paid that day.
        if date.is_none() && header.has(Column::Close) && !header.is_mapped(Column::Dividend) {
            series.figures.remove(&Column::Dividend);
        }
        let series = vec![series.check(&header, |place| header.text(place).into())?];
        Ok(Some(Self { header, date, series, records_above: 1, is_stacked: false }))
    }

    fn stacked(records: &[Record], request: &PriceRequest) -> Reading<Option<Self>> {
        let [upper, lower, rest @ ..] = records else { return Ok(None) };
        let is_figure = |cell: &str| figure(cell).is_some();
        let is_name = |cell: &str| is_symbol(cell) && !is_currency(cell) && cell == cell.to_uppercase();
        let is_label = |cell: &str| cell.is_empty() || VOCABULARY.is_heading(&plain(cell));

        // The dates are the first column, or the second after a row number.
        let date = usize::from(upper.cell(0).is_empty() && VOCABULARY.headings(Column::Date).has(upper.cell(1)));
        let all = |row: &Record, test: &dyn Fn(&str) -> bool| {
            is_label(row.cell(date)) && row.cells().skip(date + 1).all(test)
        };
        let (figures, names) = match (is_figure(upper.cell(date + 1)), is_figure(lower.cell(date + 1))) {
            (true, _) if all(lower, &is_name) => (upper, lower),
            (_, true) if all(upper, &is_name) => (lower, upper),
            _ => return Ok(None),
        };

        // The name of the index has a row of its own.
        let index_rows = rest.iter().take(1).filter(|row| row.width() == 1 && !row.has_digits()).count();
        if figures.width() != names.width() || !rest.get(index_rows).is_some_and(|row| is_date(row.cell(date))) {
            return Ok(None);
        }

        let joined = names.cells().zip(figures.cells()).map(|(name, figure)| format!("{figure} {name}"));
        let header = Header::new(&Record::new(upper.place, joined), &[]);
        let column = |place| Some((place, names.cell(place), figure(figures.cell(place))?));
        let series = by_name(&header, (date + 1..names.width()).filter_map(column), request)?;
        Ok(Some(Self { header, date: Some(date), series, records_above: 2 + index_rows, is_stacked: true }))
    }

    fn wide(records: &[Record], request: &PriceRequest) -> Reading<Option<Self>> {
        let header = Header::new(&records[0], &request.reading.map);
        let Some(date) = header.find(Column::Date).or_else(|| unnamed_dates(&header, records.get(1))) else {
            return Ok(None);
        };
        let is_of_remarks = |place: usize, heading: &str| {
            let mut cells = records.iter().skip(1).filter_map(|row| row.given(place));
            !is_ticker_heading(heading) && cells.clone().next().is_some() && !cells.any(is_number)
        };
        let mut columns = Vec::from_iter(header.texts().enumerate());
        columns.retain(|(place, text)| *place != date && !text.is_empty() && !is_of_remarks(*place, text));
        let others = || columns.iter().copied();
        let is_table = records.iter().skip(1).take(2).any(|row| is_date(row.cell(date)) && row.cells().any(is_number));
        if !is_table || others().next().is_none() || records[0].cells().any(is_written_date) {
            return Ok(None);
        }

        let headings: Vec<(usize, String, Column)> = match (&request.base, &request.options.symbol) {
            (Some(base), _) if others().all(|(_, text)| text.len() == 3) => {
                others().map(|(place, quote)| (place, format!("{base}{quote}=X"), Column::Close)).collect()
            }
            (None, None)
                if others().filter(|(_, text)| is_currency(&text.to_uppercase())).count() * 2 > others().count() =>
            {
                let question = Refusal::new("its columns are currencies; say which currency buys these rates of them");
                return Err(question.answer("--base", "CODE").under(header.texts()));
            }
            (_, Some(symbol))
                if others().count() == 1
                    && others().all(|(_, text)| figure(text).is_none() && !names_an_asset(text)) =>
            {
                others().map(|(place, _)| (place, symbol.clone(), Column::Close)).collect()
            }
            _ if others().all(|(_, text)| joined_heading(text).is_some()) => others()
                .filter_map(|(place, text)| joined_heading(text).map(|(name, column)| (place, name, column)))
                .collect(),
            // LOW and OPEN are shares, among other shares.
            _ if others().all(|(_, text)| is_ticker_heading(text))
                && others().any(|(_, text)| figure(text).is_none()) =>
            {
                others().map(|(place, text)| (place, text.into(), Column::Close)).collect()
            }
            (_, None) if others().count() == 1 && others().all(|(_, text)| figure(text).is_none()) => {
                return Err(unnamed().under(header.texts()));
            }
            _ => return Ok(None),
        };
        let series =
            by_name(&header, headings.iter().map(|(place, name, column)| (*place, name.as_str(), *column)), request)?;
        Ok(Some(Self { header, date: Some(date), series, records_above: 1, is_stacked: false }))
    }
}

/// The refusal of prices that nothing names.
pub(super) fn unnamed() -> Refusal {
    Refusal::new("nothing says what it is the price of; add a symbol column, or give --symbol")
        .answer("--symbol", "SYMBOL")
}

/// Gathers columns into a series for each name. `--symbol` picks one of them, and may say more about it.
fn by_name<'a>(
    header: &Header,
    columns: impl Iterator<Item = (usize, &'a str, Column)>,
    request: &PriceRequest,
) -> Reading<Vec<Series>> {
    let wanted = request.options.symbol.as_deref();
    let mut all: BTreeMap<&str, Series> = BTreeMap::new();
    for (place, name, column) in columns.filter(|(_, name, _)| wanted.is_none_or(|wanted| is_same(wanted, name))) {
        let series = all.entry(name).or_default();
        series.name = Some(wanted.filter(|wanted| wanted.len() > name.len()).unwrap_or(name).into());
        if series.figures.insert(column, place).is_some() {
            return Err(Refusal::new(format!("two columns are headed {:?}", shortened(header.text(place)))));
        }
    }
    if let Some(wanted) = wanted.filter(|_| all.is_empty()) {
        return Err(
            Refusal::new(format!("none of its columns is of {wanted}; leave --symbol out")).under(header.texts())
        );
    }
    all.into_values().map(|series| series.check(header, |place| header.text(place).into())).collect()
}

fn is_same(one: &str, other: &str) -> bool {
    match (pair_of(one), pair_of(other)) {
        (None, None) => {
            parse_listing(one).is_ok_and(|one| parse_listing(other).is_ok_and(|other| one.could_be(&other)))
        }
        (one, other) => one == other,
    }
}

/// pandas and R leave the heading of their index empty.
fn unnamed_dates(header: &Header, first_row: Option<&Record>) -> Option<usize> {
    let is_unnamed = ["", "unnamed0", "index"].contains(&plain(header.text(0)).as_str());
    (is_unnamed && first_row.is_some_and(|row| is_date(row.cell(0)))).then_some(0)
}

fn figure(heading: &str) -> Option<Column> {
    FIGURES.into_iter().find(|column| VOCABULARY.headings(*column).has(heading))
}

fn is_symbol(text: &str) -> bool {
    parse_listing(text).is_ok() && !text.contains(' ')
}

/// Whether a heading is a symbol, and not a word of some language: short, or a code, or a pair.
fn is_ticker_heading(text: &str) -> bool {
    let is_code = |word: &&str| word.len() <= 5 || word.contains(|c: char| c.is_ascii_digit());
    let has_one_case = text == text.to_uppercase() || text == text.to_lowercase();
    let is_word = VOCABULARY.is_heading(&plain(text)) && (text.len() > 4 || text != text.to_uppercase());
    pair_of(text).is_some() || is_symbol(text) && has_one_case && !is_word && words_of(text).iter().all(is_code)
}

/// Whether a lone column's heading is an asset's symbol, which `--symbol` then has to agree with.
fn names_an_asset(text: &str) -> bool {
    let is_plain_ticker = text.len() <= 4 && text.bytes().all(|byte| byte.is_ascii_uppercase()) && !is_currency(text);
    is_plain_ticker || pair_of(text).is_some()
}

/// `Close_AAPL`, `AAPL.Close` or `('Close', 'AAPL')`.
fn joined_heading(text: &str) -> Option<(String, Column)> {
    let bare = |part: &str| part.trim_matches(['(', ')', '\'', '"', ' ']).to_owned();
    let cuts = text.match_indices(['_', '.', ' ', ',']).map(|(at, _)| (bare(&text[..at]), bare(&text[at + 1..])));
    let readings = cuts.flat_map(|(left, right)| [(left.clone(), right.clone()), (right, left)]);
    let fitting = readings.filter(|(name, _)| is_symbol(name) && *name == name.to_uppercase());
    fitting.filter_map(|(name, heading)| Some((name, figure(&heading)?))).min_by_key(|(name, _)| name.len())
}
