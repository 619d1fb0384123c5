//! Reads a holdings file.

use aumos_amp::AssetClass;
use aumos_amp::time::{self, Timestamp};
use rust_decimal::Decimal;
use serde_json::{Map, Value};

use super::numbers::{self, DecimalMark};
use super::table::{self, Names, Row, Table, json_cell, plain};
use super::words::{self, CLASS, CURRENCY, MARKET, SYMBOL, parse_currency};
use crate::model::amounts::quotient;
use crate::model::{Holding, Known, Ledger, Listing, Match};

const MOST_ROWS: usize = 5000;

const QUANTITY: Names = &[
    "quantity",
    "qty",
    "shares",
    "units",
    "sharesheld",
    "numberofshares",
    "noofshares",
    "position",
    "보유수량",
    "잔고수량",
    "수량",
];
const UNIT_COST: Names = &[
    "averagecost",
    "avgcost",
    "costpershare",
    "costshare",
    "unitcost",
    "averagecostbasis",
    "costprice",
    "averageprice",
    "avgprice",
    "avgentryprice",
    "purchaseprice",
    "pricepaid",
    "cost",
    "평균단가",
    "매입단가",
    "매입가",
    "평균매입가",
];
const TOTAL_COST: Names = &["costbasis", "totalcost", "costbasistotal", "bookcost", "bookvalue", "매입금액"];
const VALUE: Names = &["marketvalue", "mktval", "currentvalue", "value", "amount", "평가금액"];

/// Symbols that mean cash, where no class or market says otherwise.
const CASH: &[&str] =
    &["cash", "cashcashinvestments", "cashbalance", "cashandcashequivalents", "pendingactivity", "현금", "예수금"];

/// What a file says. Cash whose currency it does not give is under the empty name.
#[derive(Debug, Default)]
pub(super) struct HoldingsFile {
    pub ledger: Ledger,
    pub as_of: Option<Timestamp>,
    pub base_currency: Option<String>,
    pub paper: Option<bool>,
    pub mandate: Option<Value>,
    pub notes: Vec<String>,
}

struct Columns {
    symbol: Option<usize>,
    quantity: Option<usize>,
    market: Option<usize>,
    class: Option<usize>,
    currency: Option<usize>,
    unit_cost: Option<usize>,
    total_cost: Option<usize>,
    value: Option<usize>,
    side: Option<usize>,
}

impl HoldingsFile {
    pub fn read(bytes: &[u8], decimal: Option<DecimalMark>) -> Known<Self> {
        let text = table::decode(bytes)?;
        let mut file = Self::default();
        if !table::is_json(&text) {
            let table = Table::from_text(&text, &[&[SYMBOL], &[QUANTITY]], "symbol and quantity")?;
            if file.read_table(table, decimal)? == 0 {
                return Err("it has a header and no holdings".into());
            }
            return Ok(file);
        }
        match aumos_amp::json::parse(text.as_bytes()).map_err(|error| error.to_string())? {
            Value::Object(members)
                if members.keys().any(|key| ["positions", "holdings", "cash"].contains(&key.as_str())) =>
            {
                file.read_object(&members)?;
            }
            Value::Array(items) if !items.is_empty() => drop(file.read_table(Table::from_json(&items)?, None)?),
            _ => return Err("it has neither \"positions\" nor \"cash\"".into()),
        }
        Ok(file)
    }

    /// Takes what `portfolio show --json` prints, too.
    fn read_object(&mut self, members: &Map<String, Value>) -> Known<()> {
        for (key, value) in members.iter().filter(|(_, value)| !value.is_null()) {
            let read = match (key.as_str(), value) {
                ("positions" | "holdings", Value::Array(items)) => {
                    Table::from_json(items).and_then(|table| self.read_table(table, None)).map(drop)
                }
                ("cash", _) if members.contains_key("cashByCurrency") => Ok(()),
                ("cash" | "cashByCurrency", _) => self.read_cash(value, None),
                ("baseCurrency", Value::String(code)) => parse_currency(code).map(|code| self.base_currency = Some(code)),
                ("asOf", Value::String(text)) => {
                    time::parse_or_date(text).map(|at| self.as_of = Some(at)).map_err(|error| error.to_string())
                }
                ("paper", Value::Bool(paper)) => {
                    self.paper = Some(*paper);
                    Ok(())
                }
                ("mandate", _) => {
                    self.mandate = Some(value.clone());
                    Ok(())
                }
                ("portfolioId" | "totalValue" | "fxRates" | "unpriced" | "name" | "$schema", _) => Ok(()),
                _ => Err("it is unknown, or of the wrong type; a file has positions (a list), cash, baseCurrency, asOf, paper \
                          (true or false) and mandate".into()),
            };
            read.map_err(|cause| format!("{key}: {cause}"))?;
        }
        Ok(())
    }

    /// An amount, a `Money`, `{"USD": amount}`, `{"currency", "amount"}` or a list of these.
    fn read_cash(&mut self, value: &Value, currency: Option<&str>) -> Known<()> {
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| self.read_cash(item, currency)),
            Value::Object(members) if members.contains_key("amount") => {
                self.read_cash(&value["amount"], value["currency"].as_str())
            }
            Value::Object(members) if !members.contains_key("minorUnits") => {
                members.iter().try_for_each(|(code, amount)| self.read_cash(amount, Some(code)))
            }
            _ => self.add_cash(&json_cell(value), currency, Some(DecimalMark::Point)),
        }
    }

    /// Adds an amount such as `1,200.50 USD`.
    pub fn add_cash(&mut self, written: &str, currency: Option<&str>, mark: Option<DecimalMark>) -> Known<()> {
        let (written, code) = match written.trim().rsplit_once(' ') {
            Some((amount, code)) if code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_alphabetic()) => {
                (amount, Some(code))
            }
            _ => (written, None),
        };
        let number = numbers::parse(written, mark)?;
        let currency = code.or(number.currency.as_deref()).or(currency).map(parse_currency).transpose()?;
        self.ledger.credit(&currency.unwrap_or_default(), number.value);
        Ok(())
    }

    /// Returns how many rows it had.
    fn read_table(&mut self, mut table: Table, decimal: Option<DecimalMark>) -> Known<usize> {
        if table.rows.len() > MOST_ROWS {
            return Err(format!("it has more than {MOST_ROWS} rows"));
        }
        let columns = Columns::of(&table)?;
        table.drop_summaries(columns.symbol);
        table.learn_decimal_mark(decimal, &[columns.quantity, columns.unit_cost, columns.total_cost, columns.value]);
        let mut lots = Vec::new();
        for row in &table.rows {
            lots.extend(self.read_row(&table, row, &columns)?.map(|lot| (row, lot)));
        }
        // The fullest names go first, so that a bare symbol meets all that it could be.
        lots.sort_by_key(|(_, lot)| (lot.asset.market.is_none(), lot.asset.currency.is_none()));
        for (row, lot) in lots {
            self.add_lot(lot).map_err(|cause| table.fault(row, cause))?;
        }
        self.ledger.holdings.retain(|holding| !holding.quantity.is_zero());
        self.ledger.holdings.sort_by(|a, b| a.asset.cmp(&b.asset));
        self.notes.append(&mut table.notes);
        Ok(table.rows.len())
    }

    /// A row of cash is credited, and gives no holding.
    fn read_row(&mut self, table: &Table, row: &Row, columns: &Columns) -> Known<Option<Holding>> {
        let fault = |cause: String| table.fault(row, cause);
        let symbol = row.cell(columns.symbol);
        let class = row.given(columns.class).map(words::class).transpose().map_err(fault)?;
        let unit = row.given(columns.currency).map(words::price_unit).transpose().map_err(fault)?;
        let (currency, scale) = unit.map_or((None, Decimal::ONE), |(currency, scale)| (Some(currency), scale));
        let (quantity, venue) = (table.number(row, columns.quantity)?, row.given(columns.market));
        let code = symbol.to_ascii_uppercase();
        // Nokia's symbol is a currency's code, so a bare code must be a common one or the row's own currency.
        let names_currency = ["USD", "EUR", "GBP", "JPY", "KRW", "CHF", "CAD", "AUD", "CNY", "HKD"].contains(&&*code)
            || currency.as_ref() == Some(&code)
            || class == Some(AssetClass::Cash) && words::is_currency(&code);
        let looks_like_cash = names_currency || CASH.contains(&&*plain(symbol)) || symbol.ends_with("**");
        if class == Some(AssetClass::Cash) || class.is_none() && venue.is_none() && looks_like_cash {
            let value = table.number(row, columns.value)?;
            let amount = if names_currency { quantity.or(value) } else { value.or(quantity) };
            let amount = amount.ok_or_else(|| fault("the cash has no amount".into()))?;
            let currency = names_currency.then_some(code).or(currency).or(amount.currency);
            self.ledger.credit(&currency.unwrap_or_default(), amount.value);
            if class.is_none() {
                self.notes
                    .push(fault(format!("{symbol} was read as cash; if it is a security, give its class or market")));
            }
            return Ok(None);
        }
        let mut asset = Listing::read(symbol, venue, class, currency).map_err(fault)?;
        if asset.class.is_none()
            && asset.market.is_none()
            && ["BTC", "ETH", "LTC", "SOL", "XRP"].contains(&&*asset.symbol)
        {
            self.notes
                .push(fault(format!("a share is named {asset} too; if this is the coin, give it the class crypto")));
        }
        let mut quantity = quantity.ok_or_else(|| fault(format!("{asset} has no quantity")))?.value;
        match plain(row.cell(columns.side)).as_str() {
            "" | "long" => {}
            "short" => quantity = -quantity.abs(),
            _ => return Err(fault("its side is neither long nor short; import holdings, not a list of trades".into())),
        }
        let cost = match table.number(row, columns.unit_cost)? {
            Some(each) => Some((Some(each.value * scale), each.currency)),
            None => table.number(row, columns.total_cost)?.map(|all| (quotient(all.value, quantity), all.currency)),
        };
        asset.currency = asset.currency_or_venues();
        // Some brokers give the cost in the account's currency, and that is no price of the asset.
        let cost = cost.filter(|(_, of)| of.is_none() || asset.currency.is_none() || *of == asset.currency);
        Ok(Some(Holding {
            asset,
            quantity,
            average_cost: cost.and_then(|(cost, _)| cost).map(|cost| cost.abs().normalize()),
        }))
    }

    fn add_lot(&mut self, lot: Holding) -> Known<()> {
        match self.ledger.find(&lot.asset) {
            Match::None => self.ledger.holdings.push(lot),
            Match::Several(names) => return Err(lot.asset.ambiguous(&names)),
            Match::One(index) => {
                let held = &mut self.ledger.holdings[index];
                let paid = |holding: &Holding| holding.average_cost?.checked_mul(holding.quantity);
                let both = paid(held).zip(paid(&lot)).map(|(first, second)| first.saturating_add(second));
                held.quantity = (held.quantity + lot.quantity).normalize();
                held.average_cost = both.and_then(|paid| quotient(paid, held.quantity));
                held.asset = held.asset.completed_by(&lot.asset);
                let note = format!("{} is listed more than once, and its quantities were added", held.asset);
                self.notes.extend((!self.notes.contains(&note)).then_some(note));
            }
        }
        Ok(())
    }
}

impl Columns {
    fn of(table: &Table) -> Known<Self> {
        // Some brokers' "Type" is that of the account, and says "Cash" beside every share.
        let of_account = |cell: &str| ["", "cash", "margin", "short"].contains(&plain(cell).as_str());
        let kind =
            table.column(&["type"])?.filter(|column| !table.rows.iter().all(|row| of_account(row.cell(Some(*column)))));
        Ok(Self {
            symbol: table.column(SYMBOL)?,
            quantity: table.column(QUANTITY)?,
            market: table.column(MARKET)?,
            class: table.column(CLASS)?.or(kind),
            currency: table.column(CURRENCY)?,
            unit_cost: table.column(UNIT_COST)?,
            total_cost: table.column(TOTAL_COST)?,
            value: table.column(VALUE)?,
            side: table.column(&["side", "longshort"])?,
        })
    }
}
