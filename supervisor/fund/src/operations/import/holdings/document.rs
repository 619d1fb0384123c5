//! Holdings as JSON: a list of rows, what `portfolio show --json` prints, or an object with positions and cash.

use std::io;

use aumos_amp::time;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::entry::{Amount, Entry, Held};
use super::tables::{Table, too_many_rows};
use super::{Contents, Context, MOST_ROWS, trades};
use crate::model::MarkedOther;
use crate::model::amounts::amount;
use crate::operations::import::file::Source;
use crate::operations::import::header::Header;
use crate::operations::import::json::{Members, cell};
use crate::operations::import::names::parse_currency;
use crate::operations::import::numbers::{self, DecimalMark};
use crate::operations::import::record::Place;
use crate::operations::import::refusal::{Reading, Refusal};

impl Contents {
    pub(super) fn read_document(&mut self, source: &mut Source, context: Context) -> Reading<()> {
        let text = io::read_to_string(source.text(&|_| ())?)?;
        let has_holdings = |key: &String| ["positions", "holdings", "cash"].contains(&key.as_str());
        match aumos_amp::json::parse(text.as_bytes()).map_err(|error| error.to_string())? {
            Value::Object(members) if members.keys().any(has_holdings) => self.read_object(&members, context),
            Value::Array(items) if !items.is_empty() => self.read_items(&items, context),
            _ => Err(Refusal::new("it has neither \"positions\" nor \"cash\"")),
        }
    }

    fn read_object(&mut self, members: &Map<String, Value>, context: Context) -> Reading<()> {
        for (key, value) in members.iter().filter(|(_, value)| !value.is_null()) {
            let read = self.read_member(key, value, members, context);
            read.map_err(|refusal| refusal.after(format_args!("{key}:")))?;
        }
        Ok(())
    }

    fn read_member(&mut self, key: &str, value: &Value, all: &Map<String, Value>, context: Context) -> Reading<()> {
        match (key, value) {
            ("positions" | "holdings", Value::Array(items)) => self.read_items(items, context)?,
            ("otherHoldings", Value::Array(items)) => items.iter().try_for_each(|item| self.read_other(item))?,
            ("cash", _) if all.contains_key("cashByCurrency") => {}
            ("cash" | "cashByCurrency", _) => self.read_cash(value, None)?,
            ("baseCurrency", Value::String(code)) => self.base_currency = Some(parse_currency(code)?),
            ("asOf", Value::String(text)) => {
                self.as_of = Some(time::parse_or_date(text).map_err(|error| error.to_string())?);
            }
            ("paper", Value::Bool(paper)) => self.paper = Some(*paper),
            ("mandate", _) => self.mandate = Some(value.clone()),
            (
                "portfolioId" | "totalValue" | "fxRates" | "unpriced" | "accounts" | "warnings" | "name" | "$schema",
                _,
            ) => {}
            _ => {
                let cause = "it is unknown, or of the wrong type; a file has positions (a list), otherHoldings, cash, \
                             baseCurrency, asOf, paper (true or false) and mandate";
                return Err(Refusal::new(cause));
            }
        }
        Ok(())
    }

    fn read_items(&mut self, items: &[Value], context: Context) -> Reading<()> {
        if items.len() > MOST_ROWS {
            return Err(too_many_rows());
        }
        let mut members = Members::default();
        items.iter().zip(1..).try_for_each(|(item, number)| members.learn(item, number))?;

        let header = Header::new(&members.header(), &context.request.reading.map);
        let rows = items.iter().zip(1..).map(|(item, number)| members.record(item, number)).collect();
        let table = Table::new(Place::Item(1), header, rows);
        trades::choose(vec![table], &mut self.notes)?.into_iter().try_for_each(|table| self.read_table(table, context))
    }

    fn read_other(&mut self, item: &Value) -> Reading<()> {
        let other = MarkedOther::deserialize(item).map_err(|error| error.to_string())?;
        let value = Amount {
            value: amount(&other.stated_value),
            currency: Some(parse_currency(&other.stated_value.currency)?),
        };
        let quantity = other.quantity.map(|quantity| numbers::parse(&quantity.to_string(), Some(DecimalMark::Point)));
        let text = |text: &str| aumos_amp::text::line(text).chars().take(120).collect();
        self.add(Held::Other {
            name: text(&other.name),
            kind: text(&other.kind),
            quantity: quantity.transpose()?.map(|number| number.value),
            value,
        })
    }

    /// An amount, a `Money`, `{"USD": amount}`, `{"currency", "amount"}` or a list of these.
    fn read_cash(&mut self, value: &Value, currency: Option<&str>) -> Reading<()> {
        match value {
            Value::Array(items) => items.iter().try_for_each(|item| self.read_cash(item, currency)),
            Value::Object(members) if members.contains_key("amount") => {
                self.read_cash(&value["amount"], value["currency"].as_str())
            }
            Value::Object(members) if !members.contains_key("minorUnits") => {
                members.iter().try_for_each(|(code, amount)| self.read_cash(amount, Some(code)))
            }
            _ => self.add(Held::Cash(parse_cash(&cell(value), currency, Some(DecimalMark::Point))?)),
        }
    }

    fn add(&mut self, held: Held) -> Reading<()> {
        self.entries.push(Entry::beside_the_rows(held));
        if self.entries.len() > 2 * MOST_ROWS { Err(too_many_rows()) } else { Ok(()) }
    }
}

/// Reads an amount such as `1,200.50 USD`. One that names no currency is in `currency`.
pub(super) fn parse_cash(written: &str, currency: Option<&str>, mark: Option<DecimalMark>) -> Reading<Amount> {
    let is_code = |code: &str| code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_alphabetic());
    let (written, code) = match written.trim().rsplit_once(' ') {
        Some((amount, code)) if is_code(code) => (amount, Some(code)),
        _ => (written, None),
    };
    let number = numbers::parse(written, mark)?;
    let currency = code.or(number.currency.as_deref()).or(currency).map(parse_currency).transpose()?;
    Ok(Amount { value: number.value, currency })
}
