//! Reads a file of daily bars, exchange rates, splits and dividends.

use std::collections::BTreeMap;

use jiff::Timestamp;
use rust_decimal::Decimal;
use serde_json::Value;

use super::dates::{self, DateOrder};
use super::numbers::{self, DecimalMark};
use super::table::{self, Names, Row, Table};
use super::words::{self, CLASS, CURRENCY, MARKET, SYMBOL, is_currency, parse_currency};
use crate::model::amounts::{float, product};
use crate::model::{Bar, DAY, Known, Listing};

const DATE: Names = &["date", "day", "tradedate", "timestamp", "datetime", "time", "일자", "날짜", "기준일"];
const CLOSE: Names = &["close", "closeprice", "closingprice", "closelast", "last", "lastprice", "price", "종가"];
const ADJUSTED: Names = &["adjclose", "adjustedclose", "수정종가"];
const RATE: Names = &["rate", "fxrate", "exchangerate", "mid", "환율", "매매기준율"];
const SPLIT: Names = &["split", "splits", "stocksplits", "splitratio", "splitcoefficient"];
const DIVIDEND: Names = &["dividend", "dividends", "dividendamount", "배당금"];

/// What a file leaves unsaid.
#[derive(Clone, Debug, Default)]
pub struct PriceOptions {
    /// An asset, or a pair such as `USD/KRW`, for a file with no such column.
    pub symbol: Option<String>,
    /// That of the prices, for a file that does not say. `GBp` is pence.
    pub currency: Option<String>,
    /// For a file whose numbers do not show it.
    pub decimal: Option<DecimalMark>,
    /// For a file whose dates do not show it.
    pub dates: Option<DateOrder>,
}

/// One asset's rows, by day.
#[derive(Default)]
pub(super) struct History {
    pub bars: BTreeMap<Timestamp, Bar>,
    pub splits: BTreeMap<Timestamp, Decimal>,
    pub dividends: BTreeMap<Timestamp, Decimal>,
}

#[derive(Default)]
pub(super) struct PriceFile {
    pub assets: BTreeMap<Listing, History>,
    /// By base, quote and day.
    pub rates: BTreeMap<(String, String, Timestamp), Decimal>,
    pub notes: Vec<String>,
}

struct Reader<'a> {
    table: &'a Table,
    options: &'a PriceOptions,
    order: Option<DateOrder>,
    now: Timestamp,
    /// Date, symbol, market, class, currency, base, quote.
    names: [Option<usize>; 7],
    /// Open, high, low, close, volume, rate, split, dividend.
    figures: [Option<usize>; 8],
}

impl PriceFile {
    pub fn read(bytes: &[u8], options: &PriceOptions, now: Timestamp) -> Known<Self> {
        let mut table = open(bytes)?;
        let column = |names| table.column(names);
        let symbol = column(SYMBOL)?.or(column(&["pair", "currencypair"])?);
        let (base, quote) = (column(&["base", "basecurrency", "from"])?, column(&["quote", "quotecurrency", "to"])?);
        let names = [column(DATE)?, symbol, column(MARKET)?, column(CLASS)?, column(CURRENCY)?, base, quote];
        let [open, high, low] = [column(&["open", "시가"])?, column(&["high", "고가"])?, column(&["low", "저가"])?];
        let volume = column(&["volume", "거래량"])?;
        let figures = [open, high, low, column(CLOSE)?, volume, column(RATE)?, column(SPLIT)?, column(DIVIDEND)?];
        if figures[3].is_none() && column(ADJUSTED)?.is_some() {
            return Err("it has only adjusted closes, and the book is marked at the closes as they were traded".into());
        }
        table.drop_summaries(symbol.or(base).or(names[0]));
        table.learn_decimal_mark(options.decimal, &figures);
        let order = options.dates.or_else(|| table.rows.iter().find_map(|row| dates::shown_order(row.cell(names[0]))));
        let reader = Reader { table: &table, options, order, now, names, figures };
        let mut file = Self::default();
        let mut blank = 0;
        for row in &table.rows {
            // Vendors list a holiday with its date and nothing else.
            if figures.iter().all(|column| ["", "null"].contains(&row.cell(*column))) && reader.day(row).is_ok() {
                blank += 1;
            } else {
                reader.read_row(row, &mut file)?;
            }
        }
        if file.assets.is_empty() && file.rates.is_empty() {
            return Err("it has no prices".into());
        }
        file.assets.iter().try_for_each(|(asset, history)| history.check_unadjusted(asset))?;
        file.notes = table.notes;
        file.notes.extend((blank > 0).then(|| format!("rows with a date and no figure were left out: {blank}")));
        Ok(file)
    }
}

fn open(bytes: &[u8]) -> Known<Table> {
    let text = table::decode(bytes)?;
    if !table::is_json(&text) {
        let wanted = "symbol, date and close, or with base, quote, date and rate";
        return Table::from_text(&text, &[&[DATE], &[CLOSE, RATE, SPLIT, DIVIDEND, ADJUSTED]], wanted);
    }
    match aumos_amp::json::parse(text.as_bytes()).map_err(|error| error.to_string())? {
        Value::Array(items) => Table::from_json(&items),
        _ => {
            Err("as JSON it must be a list of objects with symbol, date and close, or with base, quote, date and rate"
                .into())
        }
    }
}

impl Reader<'_> {
    fn day(&self, row: &Row) -> Known<Timestamp> {
        let day = dates::parse(row.cell(self.names[0]), self.order)?;
        // East of Greenwich, tomorrow has begun.
        if day > self.now + DAY { Err(format!("{} is in the future", day.strftime("%F"))) } else { Ok(day) }
    }

    fn read_row(&self, row: &Row, file: &mut PriceFile) -> Known<()> {
        let fault = |cause: String| self.table.fault(row, cause);
        let [_, _, market, class, currency, base, quote] = self.names.map(|column| row.given(column));
        let [open, high, low, close, volume, rate, split, dividend] = self.figures;
        let day = self.day(row).map_err(fault)?;
        // NAN is a fund's symbol, so here it does not stand for "no value".
        let symbol = Some(row.cell(self.names[1])).filter(|cell| !cell.is_empty()).or(self.options.symbol.as_deref());
        let positive = |column| match self.table.number(row, column)? {
            Some(number) if number.value <= Decimal::ZERO => Err(fault(format!("{} is not above zero", number.value))),
            number => Ok(number),
        };
        let pair =
            base.zip(quote).map(|(base, quote)| Ok::<_, String>((parse_currency(base)?, parse_currency(quote)?)));
        if let Some((base, quote)) = pair.transpose().map_err(fault)?.or_else(|| pair_of(symbol?)) {
            let rate =
                positive(rate)?.or(positive(close)?).ok_or_else(|| fault(format!("{base}/{quote} has no rate")))?;
            let name = format!("{base}/{quote}");
            return put(&mut file.rates, (base, quote, day), rate.value, &name).map_err(fault);
        }
        let symbol = symbol.ok_or_else(|| {
            fault("nothing says what it is the price of; add a symbol column, or give --symbol".into())
        })?;
        let (close, dividend) = (positive(close)?, self.table.number(row, dividend)?);
        let signed = close.iter().chain(&dividend).find_map(|number| number.currency.as_deref());
        let units =
            [currency, signed, self.options.currency.as_deref()].map(|code| code.map(words::price_unit).transpose());
        let [stated, signed, given] = units.map(|unit| unit.map_err(fault));
        let (stated, signed) = (stated?, signed?);
        if let Some(((stated, _), (signed, _))) =
            stated.as_ref().zip(signed.as_ref()).filter(|(stated, signed)| stated != signed)
        {
            return Err(fault(format!("its currency is {stated}, and its price is written in {signed}")));
        }
        let (currency, scale) =
            stated.or(signed).or(given?).map_or((None, Decimal::ONE), |(code, scale)| (Some(code), scale));
        let asset = Listing::read(symbol, market, class.map(words::class).transpose().map_err(fault)?, currency)
            .map_err(fault)?;
        let name = asset.to_string();
        let history = file.assets.entry(asset).or_default();
        let split = row.given(split).map(|cell| split_ratio(cell).map_err(fault)).transpose()?.flatten();
        let dividend = dividend.map(|number| number.value * scale).filter(|paid| !paid.is_zero());
        if dividend.is_some_and(|paid| paid.is_sign_negative()) {
            return Err(fault("its dividend is below zero".into()));
        }
        split.map(|ratio| put(&mut history.splits, day, ratio, &name)).transpose().map_err(fault)?;
        dividend.map(|paid| put(&mut history.dividends, day, paid.normalize(), &name)).transpose().map_err(fault)?;
        let Some(close) = close else {
            return if split.or(dividend).is_some() { Ok(()) } else { Err(fault(format!("{name} has no close"))) };
        };
        let price =
            |column| Ok::<_, String>(self.table.number(row, column)?.map(|number| (number.value * scale).normalize()));
        let (close, volume) =
            ((close.value * scale).normalize(), self.table.number(row, volume)?.map(|number| number.value));
        let bar = Bar { start: day, open: price(open)?, high: price(high)?, low: price(low)?, close, volume };
        put(&mut history.bars, day, bar, &name).map_err(fault)
    }
}

/// A repeated row is harmless, and a different one for the same day is not.
fn put<K: Ord, V: PartialEq>(rows: &mut BTreeMap<K, V>, key: K, value: V, name: &str) -> Known<()> {
    if rows.get(&key).is_some_and(|earlier| *earlier != value) {
        return Err(format!("{name} has two different rows for one day; import one daily bar for each"));
    }
    rows.insert(key, value);
    Ok(())
}

/// `USD/KRW`, `USDKRW` or `USDKRW=X`.
pub(super) fn pair_of(symbol: &str) -> Option<(String, String)> {
    let letters = symbol.to_ascii_uppercase().trim_end_matches("=X").replace(['/', '-', '.', '_', ' '], "");
    let (base, quote) = letters.split_at_checked(3)?;
    (is_currency(base) && is_currency(quote)).then(|| (base.into(), quote.into()))
}

/// New units for each old one, from `4`, `4:1` or `1-for-10`. Vendors write 0 or 1 on a day with no split.
fn split_ratio(cell: &str) -> Known<Option<Decimal>> {
    let text = cell.to_ascii_lowercase().replace("-for-", ":").replace("for", ":");
    let (new, old) = text.split_once([':', '/']).unwrap_or((&text, "1"));
    let side = |text: &str| {
        numbers::parse(&text.trim().replace(',', "."), Some(DecimalMark::Point)).ok().map(|number| number.value)
    };
    match side(new).zip(side(old)).and_then(|(new, old)| new.checked_div(old)) {
        Some(ratio) if ratio.is_zero() || ratio == Decimal::ONE => Ok(None),
        Some(ratio) if (Decimal::new(1, 4)..=Decimal::from(10_000)).contains(&ratio) => Ok(Some(ratio.normalize())),
        _ => Err(format!("{cell:?} is not a split; write 4:1 for four new shares in place of one")),
    }
}

impl History {
    /// Closes that do not jump at a large split have had it taken out, and applying it again would count it twice.
    fn check_unadjusted(&self, asset: &Listing) -> Known<()> {
        for (day, ratio) in &self.splits {
            let around = self.bars.range(..day).next_back().zip(self.bars.range(day..).next());
            let Some(((_, before), (_, after))) =
                around.filter(|((from, _), (to, _))| to.duration_since(**from) <= DAY * 7)
            else {
                continue;
            };
            let distance = |close: Decimal| (float(close) / float(before.close)).ln().abs();
            let undone = product(after.close, *ratio).map_or(f64::INFINITY, distance);
            if float(*ratio).ln().abs() > 0.35 && distance(after.close) < undone {
                let day = day.strftime("%F");
                return Err(format!(
                    "the closes of {asset} do not jump at its split of {day}, so they are adjusted; export them as traded"
                ));
            }
        }
        Ok(())
    }
}
