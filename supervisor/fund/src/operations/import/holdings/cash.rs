//! Reads a row as cash: by its class, its name, a currency's code or a money market fund's symbol.

use rust_decimal::Decimal;

use super::entry::Amount;
use super::row::{Row, TableReader, amount_of, is_near};
use crate::model::amounts::product;
use crate::operations::import::names::{self, is_currency};
use crate::operations::import::numbers::{self, Number};
use crate::operations::import::record::Record;
use crate::operations::import::refusal::{Reading, Refusal};
use crate::operations::import::vocabulary::{Kind, VOCABULARY, words_of};

/// Nokia's symbol is a currency's code, so a bare code must be one of these to mean cash.
const COMMON_CURRENCIES: [&str; 10] = ["USD", "EUR", "GBP", "JPY", "KRW", "CHF", "CAD", "AUD", "CNY", "HKD"];

impl TableReader<'_> {
    pub fn as_cash(&self, row: &Row) -> Reading<Option<Amount>> {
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
        // Two stars mark a core position, which has no quantity or else a price of 1.
        let is_core = symbol.ends_with("**") && (row.quantity.is_none() || row.price.is_some());
        let is_settlement_fund = is_money_market_symbol(symbol) || is_core || VOCABULARY.money_market.is_in(row.name);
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
}

/// An American money market fund has five letters, which end in XX.
pub(super) fn is_money_market_symbol(symbol: &str) -> bool {
    let symbol = symbol.trim_end_matches('*').to_ascii_uppercase();
    symbol.len() == 5 && symbol.ends_with("XX") && names::is_ticker(&symbol)
}
