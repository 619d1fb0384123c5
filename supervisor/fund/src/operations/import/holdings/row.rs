//! Reads a table's rows as cash, assets, and what can only be carried at its stated value.

use aumos_amp::AssetClass;
use rust_decimal::Decimal;

use super::entry::{Amount, Dated, Entry, Held, Level, Origin};
use super::tables::{Table, quantity_column};
use super::{Contents, Context, balances, trades};
use crate::model::amounts::{product, quotient};
use crate::model::{Holding, Listing};
use crate::operations::import::figures::{Figures, Marks};
use crate::operations::import::header::Header;
use crate::operations::import::names::{self, HUNDREDTH, Naming, Unit, is_currency};
use crate::operations::import::numbers::{self, Number};
use crate::operations::import::record::Record;
use crate::operations::import::refusal::{Reading, Refusal, shortened};
use crate::operations::import::vocabulary::{Column, Kind, VOCABULARY, words_of};
use crate::operations::import::{Notes, dates};

/// Nokia's symbol is a currency's code, so a bare code must be one of these to mean cash.
const COMMON_CURRENCIES: [&str; 10] = ["USD", "EUR", "GBP", "JPY", "KRW", "CHF", "CAD", "AUD", "CNY", "HKD"];
const OTHER_DOLLARS: [&str; 7] = ["CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN"];

impl Contents {
    pub(super) fn read_table(&mut self, table: Table, context: Context) -> Reading<()> {
        let under_headings = |refusal: Refusal| refusal.under(table.header.texts());
        let reader = TableReader::new(&table, context).map_err(under_headings)?;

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
        self.valued_in = self.valued_in.take().or_else(|| reader.valued_in());
        self.headers.push(table.header.clone());
        Ok(())
    }
}

struct Columns {
    symbol: Option<usize>,
    isin: Option<usize>,
    name: Option<usize>,
    market: Option<usize>,
    class: Option<usize>,
    /// Whether `class` is only headed "Type", so that a word we do not know there says nothing.
    is_class_loose: bool,
    currency: Option<usize>,
    quantity: Option<usize>,
    cost: Option<usize>,
    cost_basis: Option<usize>,
    price: Option<usize>,
    value: Option<usize>,
    local_value: Option<usize>,
    multiplier: Option<usize>,
    side: Option<usize>,
    account: Option<usize>,
    detail: Option<usize>,
    acquired: Option<usize>,
    report_date: Option<usize>,
    date: Option<usize>,
}

impl Columns {
    fn of(table: &Table) -> Reading<Self> {
        let header = &table.header;
        let quantity = quantity_column(header).unwrap_or(Column::Quantity);
        let amount = header.find(Column::Amount).filter(|_| quantity != Column::Amount);

        // Some brokers' "Type" is that of the account, and says "Cash" beside every share.
        let names_a_class = |place: &usize| {
            table.rows.iter().any(|row| VOCABULARY.kind(row.cell(*place)).is_some_and(|kind| kind != Kind::Cash))
        };
        let class = header.only(Column::Class)?;
        let columns = Self {
            symbol: header.only(Column::Symbol)?.or(header.find(Column::Isin)),
            isin: header.find(Column::Isin),
            name: header.find(Column::Name),
            market: header.only(Column::Market)?,
            class: class
                .or(header.find(Column::Type).filter(|_| !header.is_mapped(Column::Class)).filter(names_a_class)),
            is_class_loose: class.is_none(),
            currency: header.only(Column::Currency)?,
            quantity: header.only(quantity)?,
            cost: header.find(Column::Cost),
            cost_basis: header.find(Column::CostBasis),
            price: header.find(Column::Price),
            value: header.find(Column::Value).or(amount),
            local_value: header.find(Column::LocalValue),
            multiplier: header.find(Column::Multiplier),
            side: header.find(Column::Side),
            account: header.find(Column::Account),
            detail: header.find(Column::Detail),
            acquired: header.find(Column::Acquired),
            report_date: header.find(Column::ReportDate),
            date: header.find(Column::Date).filter(|_| !header.has(Column::Acquired)),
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
            report_date: None,
            ..columns
        })
    }
}

/// How a row's stated value compares with its quantity times its price.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ratio {
    Even,
    /// A bond is priced in percent of its face value, and a London share in pence.
    Hundredth,
    /// An option is for a hundred shares.
    Hundredfold,
    Uneven,
    Unknown,
}

/// The cells of one row, read.
struct Row<'a> {
    record: &'a Record,
    symbol: Option<&'a str>,
    name: &'a str,
    /// As its class, or the heading above it, says.
    kind: Option<Kind>,
    unit: Option<Unit>,
    quantity: Option<Number>,
    price: Option<Amount>,
    value: Option<Amount>,
    ratio: Ratio,
}

struct TableReader<'a> {
    table: &'a Table,
    header: &'a Header,
    context: Context<'a>,
    columns: Columns,
    figures: Figures<'a>,
    /// What `--currency` or a dollar sign says that its amounts are in.
    file_currency: Option<String>,
    /// Those of its `currency` column, each once.
    currencies: Vec<String>,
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
        let file_currency = context.request.currency.clone().or((has_dollars || is_american).then(|| dollar.into()));
        Ok(Self { table, header, context, columns, figures: Figures { header, marks }, file_currency, currencies })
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
        } else {
            (is_cash && !record.has_digits()).then_some("cash with no amount")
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
    fn in_own_currency(&self, amount: Amount) -> Amount {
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

    fn as_cash(&self, row: &Row) -> Reading<Option<Amount>> {
        let symbol = row.symbol.unwrap_or_default();
        let own_currency = row.unit.as_ref().map(|unit| unit.currency.as_str());

        // USD, "USD Cash" or "Cash (USD)".
        let upper = symbol.to_ascii_uppercase();
        let (codes, rest): (Vec<&str>, Vec<&str>) =
            words_of(&upper).into_iter().partition(|word| is_currency(word) || Some(*word) == own_currency);
        let is_bare_code = |code: &str| {
            COMMON_CURRENCIES.contains(&code) || own_currency == Some(code) || row.kind == Some(Kind::Cash)
        };
        let code = match codes[..] {
            [code] if if rest.is_empty() { is_bare_code(code) } else { VOCABULARY.cash.has(&rest.concat()) } => {
                Some(code)
            }
            _ => None,
        };

        // CASH and USD are shares too, and have prices.
        let has_a_price =
            row.price.as_ref().is_some_and(|price| !price.value.is_zero() && !is_near(price.value, Decimal::ONE));
        let is_settlement_fund =
            is_money_market_symbol(symbol) || symbol.ends_with("**") || VOCABULARY.money_market.is_in(row.name);
        let is_named_so =
            code.is_some() || VOCABULARY.cash.has(symbol) || row.symbol.is_none() && VOCABULARY.cash.is_in(row.name);
        let is_placed = row.kind.is_some() || row.record.given(self.columns.market).is_some();
        let is_cash = match row.kind {
            Some(Kind::Cash) => true,
            None | Some(Kind::Fund) if is_settlement_fund => !has_a_price,
            _ => {
                is_named_so && !is_placed && !(has_a_price && names::is_ticker(symbol) && !self.is_at_a_rate(row, code))
            }
        };
        if !is_cash {
            return Ok(None);
        }

        let priced = |quantity: &Number| {
            let each =
                row.price.as_ref().filter(|_| has_a_price && code.is_none()).map_or(Decimal::ONE, |price| price.value);
            Some(Amount { value: product(quantity.value, each)?, currency: quantity.currency.clone() })
        };
        let (counted, valued) = (row.quantity.as_ref().and_then(priced), row.value.clone());
        let amount = if code.is_some() { counted.or(valued) } else { valued.or(counted) };
        let amount = amount.map_or_else(|| self.only_figure(row.record), Ok)?;

        let in_name = words_of(row.name).into_iter().find(|word| is_currency(word) && row.symbol.is_none());
        let currency = code.or(amount.currency.as_deref()).or(own_currency).or(in_name).map(String::from);
        Ok(Some(Amount { currency, ..amount }))
    }

    /// Whether the price beside a currency's code is its rate, which the name shows.
    fn is_at_a_rate(&self, row: &Row, code: Option<&str>) -> bool {
        code.is_some_and(|code| {
            code != "USD"
                || !VOCABULARY.kinds[&Kind::Fund].is_in(row.name) && !row.name.to_lowercase().contains("shares")
        })
    }

    /// A line of cash may have its amount under any heading.
    fn only_figure(&self, record: &Record) -> Reading<Amount> {
        self.figures.needed(record, self.columns.value)?;
        let is_figure = |place: &usize| numbers::is_number(record.cell(*place)) && Some(*place) != self.columns.account;
        match (0..record.width()).filter(is_figure).collect::<Vec<_>>()[..] {
            [place] => Ok(amount_of(self.figures.parse(record.cell(place))?)),
            _ => Err(Refusal::new("the cash has no amount")),
        }
    }

    /// `bond`, `option` or `other`, for a row whose quantity times a close would not be its worth.
    fn untradable_kind(&self, row: &Row) -> Reading<Option<&'static str>> {
        let symbol = row.symbol.unwrap_or_default();
        let is_ticker = names::is_ticker(symbol) || names::is_korean_code(symbol);
        let named = VOCABULARY.kind(row.name);
        let is_named_a_bond = named == Some(Kind::Bond) || named != Some(Kind::Fund) && row.name.contains('%');
        let multiplier = self.figures.optional(row.record, self.columns.multiplier)?;

        Ok(match row.kind {
            // A fund that holds bonds is often filed under them.
            Some(Kind::Bond) if is_ticker && (row.ratio == Ratio::Even || named == Some(Kind::Fund)) => None,
            Some(Kind::Bond) => Some("bond"),
            Some(Kind::Option) => Some("option"),
            Some(Kind::Other) => Some("other"),
            Some(Kind::Crypto) => None,
            _ if names::is_option(symbol) || multiplier.is_some_and(|each| each.value > Decimal::ONE) => Some("option"),
            _ if row.ratio == Ratio::Hundredfold && (!is_ticker || named == Some(Kind::Option)) => Some("option"),
            _ if is_ticker || row.value.is_none() => None,
            None if is_named_a_bond || row.ratio == Ratio::Hundredth && !self.could_be_in_pence(row) => Some("bond"),
            // No price file names these.
            _ if names::is_cusip(symbol) || row.symbol.is_none() && row.price.is_some() && !row.name.is_empty() => {
                Some("other")
            }
            _ => None,
        })
    }

    fn could_be_in_pence(&self, row: &Row) -> bool {
        let currencies = [
            row.unit.as_ref().map(|unit| &unit.currency),
            row.value.as_ref().and_then(|value| value.currency.as_ref()),
        ];
        let is_british = row.symbol.is_some_and(|symbol| symbol.starts_with("GB") || symbol.ends_with(".L"));
        is_british || currencies.into_iter().flatten().any(|currency| currency == "GBP")
    }

    fn as_other(&self, row: &Row, kind: &str) -> Reading<Held> {
        let symbol = row.symbol.unwrap_or_default().trim_start_matches('-');
        let is_telling = names::is_option(symbol) || row.name.is_empty() || row.name == symbol;
        let name = if is_telling { symbol.into() } else { format!("{symbol} {}", row.name) };
        let name: String = aumos_amp::text::line(name.trim()).chars().take(120).collect();

        let Some(Amount { value, currency }) = row.value.clone() else {
            let cause = format!("{name} is of the kind {kind}, which is carried at its stated value, and it has none");
            return Err(Refusal::new(cause).answer("--map", "value=HEADING"));
        };
        // Some brokers show what a short position would cost to close, without a sign.
        let quantity = row.quantity.as_ref().map(|number| number.value);
        let value = if quantity.is_some_and(|quantity| quantity < Decimal::ZERO) { -value.abs() } else { value };
        let currency = currency.or_else(|| row.unit.as_ref().map(|unit| unit.currency.clone()));
        Ok(Held::Other { name, kind: kind.into(), quantity, value: self.in_own_currency(Amount { value, currency }) })
    }

    fn as_asset(&self, row: &Row, notes: &mut Notes) -> Reading<Held> {
        let (record, columns) = (row.record, &self.columns);
        let class = match row.kind {
            Some(Kind::Equity) => Some(AssetClass::Equity),
            Some(Kind::Crypto) => Some(AssetClass::Crypto),
            Some(_) => Some(AssetClass::Etf),
            None => None,
        };
        // A word that we do not know could mean a bond, unless the figures show that it does not.
        let is_unknown = class.is_none() && !columns.is_class_loose && row.ratio != Ratio::Even;
        if let Some(cell) = record.given(columns.class).filter(|_| is_unknown) {
            let cause = format!(
                "{:?} is not a class that we know; write equity, etf, crypto, cash, bond or option",
                shortened(cell)
            );
            return Err(Refusal::new(cause).answer("--map", "class="));
        }

        // With its currency known, an asset can do without a market that we cannot read.
        let currency = row.unit.as_ref().map(|unit| unit.currency.as_str());
        let is_placed = currency.is_some() || row.symbol.is_some_and(names::is_korean_code);
        let venue = record
            .given(columns.market)
            .filter(|venue| !is_placed || Listing::read("A", Some(venue), None, None).is_ok());
        let symbol = row.symbol.unwrap_or_default();
        let asset = Naming { symbol, venue, class, currency, is_korean_file: self.header.is_korean() }.asset()?;
        if asset.is_unplaced() && class.is_none() && ["BTC", "ETH", "LTC", "SOL", "XRP"].contains(&&*asset.symbol) {
            let place = record.place;
            notes.add(format!("{place}: a share is named {asset} too; if this is the coin, give it the class crypto"));
        }

        let quantity = row.quantity.as_ref().ok_or_else(|| format!("{asset} has no quantity"))?.value;
        let average_cost = self.average_cost(row, quantity, asset.currency.as_deref(), notes)?;
        let value = self.stated_value(row, asset.currency.as_deref());
        let file_currency = self.file_currency.clone().filter(|_| asset.is_unplaced());
        Ok(Held::Asset { holding: Holding { asset, quantity, average_cost }, value, file_currency })
    }

    fn average_cost(
        &self,
        row: &Row,
        quantity: Decimal,
        currency: Option<&str>,
        notes: &mut Notes,
    ) -> Reading<Option<Decimal>> {
        let (record, columns) = (row.record, &self.columns);
        let each = self.figures.optional(record, columns.cost)?;
        let is_for_all = |cost: &Amount| {
            let is_within = |other: Decimal, factor: u32| {
                (other.abs() / Decimal::from(factor)..=other.abs() * Decimal::from(factor)).contains(&cost.value.abs())
            };
            let value = row.value.as_ref().map_or(Decimal::ZERO, |value| value.value);
            let is_bare = columns.cost.is_some_and(|place| {
                words_of(self.header.text(place)).first().is_some_and(|word| word.eq_ignore_ascii_case("cost"))
            });
            is_bare && is_within(value, 2) && quotient(value, quantity).is_some_and(|price| !is_within(price, 10))
        };
        let in_pence = if row.ratio == Ratio::Hundredth { HUNDREDTH } else { Decimal::ONE };
        let scale = row.unit.as_ref().map_or(Decimal::ONE, |unit| unit.scale) * in_pence;

        let (cost, of) = match each.map(amount_of) {
            Some(cost) if is_for_all(&cost) => (quotient(cost.value, quantity), cost.currency),
            Some(Amount { value, currency: None }) => (Some(value * scale), None),
            Some(Amount { value, currency }) => (Some(value), currency),
            None => match self.figures.optional(record, columns.cost_basis)?.map(amount_of) {
                Some(all) => (quotient(all.value, quantity), all.currency),
                None => (None, None),
            },
        };
        if let Some(cell) = record
            .given(columns.cost)
            .or(record.given(columns.cost_basis))
            .filter(|_| cost.is_none() && !quantity.is_zero())
        {
            notes.add(format!("{}: the cost {:?} is not a number, and was left out", record.place, shortened(cell)));
        }
        // Some brokers give the cost in the account's currency, and that is no price of the asset.
        let is_own = of.is_none() || currency.is_none() || of.as_deref() == currency;
        Ok(cost.filter(|_| is_own).map(|cost| cost.abs().normalize()))
    }

    /// The row's value, where there is no doubt of its currency. It marks the holding until there is a close.
    fn stated_value(&self, row: &Row, own: Option<&str>) -> Option<Amount> {
        let value = row.value.clone()?;
        if value.currency.is_some() {
            return Some(value);
        }
        // Beside a price, the value is in the price's currency. Alone it is in the account's.
        let is_korean = self.header.is_korean();
        let currency = match (row.ratio, &row.unit) {
            (Ratio::Even, Some(unit)) => Some(unit.currency.clone()),
            (Ratio::Unknown, Some(unit)) if self.currencies.len() == 1 && !is_korean => Some(unit.currency.clone()),
            (Ratio::Even | Ratio::Unknown, None) if is_korean => Some(own.filter(|own| *own == "KRW")?.into()),
            (Ratio::Even, None) => own.map(String::from).or(self.file_currency.clone()),
            (Ratio::Unknown, None) => self.file_currency.clone(),
            _ => return None,
        };
        Some(Amount { currency, ..value })
    }
}

/// With pence as pounds.
fn amount_of(Number { value, currency }: Number) -> Amount {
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

/// Within what rounding and a bond's accrued interest explain.
fn is_near(number: Decimal, to: Decimal) -> bool {
    (number - to).abs() <= to * Decimal::new(4, 2)
}

/// An American money market fund has five letters, which end in XX.
fn is_money_market_symbol(symbol: &str) -> bool {
    let symbol = symbol.trim_end_matches('*').to_ascii_uppercase();
    symbol.len() == 5 && symbol.ends_with("XX") && names::is_ticker(&symbol)
}
