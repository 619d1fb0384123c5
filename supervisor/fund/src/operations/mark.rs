//! Marks a ledger in its base currency. What has no price is reported, and is never counted as zero.

use std::collections::BTreeMap;

use aumos_amp::invocation;
use aumos_amp::invocation::{Cash, FxRate, Position, Unpriced};
use jiff::Timestamp;
use rust_decimal::Decimal;

use super::market::Market;
use crate::db::{Fund, Imported};
use crate::model::amounts::{float, money, price_as_money, product, quotient, share};
use crate::model::{Known, Ledger, Listing, PriceError, Priced, Rate, Result};

/// What one unit of an asset is marked at.
#[derive(Clone, Debug)]
pub(crate) struct Unit {
    /// The last close, divided by any split since.
    pub price: Decimal,
    pub currency: String,
    /// The start of that close's bar.
    pub dated: Timestamp,
    /// `price` in the base currency.
    pub value: Decimal,
}

/// Prices at one instant, each asked for once, so that all that is worked out from them agrees.
pub(crate) struct Valuer<'a> {
    market: &'a Market<'a>,
    pub base: &'a str,
    pub at: Timestamp,
    units: BTreeMap<Listing, Known<Unit>>,
    rates: BTreeMap<String, Known<Rate>>,
}

/// A ledger's worth in the base currency.
pub(crate) struct Valuation {
    /// One for each holding.
    pub values: Vec<Option<Decimal>>,
    pub cash: Decimal,
    pub unpriced: Vec<Unpriced>,
}

impl Valuation {
    pub fn total(&self) -> Option<Decimal> {
        self.unpriced.is_empty().then(|| self.cash + self.values.iter().flatten().sum::<Decimal>())
    }
}

const TOO_LARGE: &str = "its value is above 10^15, so a quantity, a price or a rate must be wrong";

impl<'a> Valuer<'a> {
    pub fn new(market: &'a Market<'a>, base: &'a str, at: Timestamp) -> Self {
        Self { market, base, at, units: BTreeMap::new(), rates: BTreeMap::new() }
    }

    /// What one unit of `currency` is worth in the base currency.
    pub fn rate(&mut self, currency: &str) -> Result<Known<Decimal>> {
        if currency == self.base {
            return Ok(Ok(Decimal::ONE));
        }
        if !self.rates.contains_key(currency) {
            self.rates.insert(currency.into(), known(self.market.fx_rate(currency, self.base, self.at, None))?);
        }
        Ok(self.rates[currency].clone().map(|rate| rate.rate))
    }

    /// The currencies that were converted at a rate from before `cutoff`, with that rate's date.
    pub fn rates_before(&self, cutoff: Timestamp) -> impl Iterator<Item = (&str, Timestamp)> {
        let dated =
            self.rates.iter().filter_map(|(currency, rate)| Some((&**currency, rate.as_ref().ok()?.valid_from)));
        dated.filter(move |(_, dated)| *dated < cutoff)
    }

    pub fn unit(&mut self, asset: &Listing) -> Result<Known<Unit>> {
        if !self.units.contains_key(asset) {
            let unit = self.look_up(asset)?;
            self.units.insert(asset.clone(), unit);
        }
        Ok(self.units[asset].clone())
    }

    fn look_up(&mut self, asset: &Listing) -> Result<Known<Unit>> {
        let quote = match known(self.market.quote_listing(asset, self.at, None))? {
            Ok(quote) => quote,
            Err(reason) => return Ok(Err(reason)),
        };
        let (close, dated) = (quote.bar.close, quote.bar.start);
        let split = self.market.fund.read(|db| Imported(db).split_between(asset, dated, self.at))?;
        Ok(self.rate(&quote.currency)?.and_then(|rate| {
            let price = if split == Decimal::ONE { close } else { quotient(close, split).ok_or(TOO_LARGE)? };
            let value = product(price, rate).ok_or(TOO_LARGE)?;
            Ok(Unit { price, currency: quote.currency, dated, value })
        }))
    }

    pub fn value(&mut self, ledger: &Ledger) -> Result<Valuation> {
        let mut unpriced = Vec::new();
        let mut worth = |name: String, amount: Decimal, each: Known<Decimal>| {
            let value = each.and_then(|each| product(amount, each).ok_or_else(|| TOO_LARGE.into()));
            value.map_err(|reason| unpriced.push(Unpriced { symbol: name, reason })).ok()
        };
        let mut values = Vec::new();
        for holding in &ledger.holdings {
            let each = self.unit(&holding.asset)?.map(|unit| unit.value);
            values.push(worth(holding.asset.to_string(), holding.quantity, each));
        }
        let mut cash = Decimal::ZERO;
        for (currency, amount) in &ledger.cash {
            cash += worth(currency.clone(), *amount, self.rate(currency)?).unwrap_or_default();
        }
        Ok(Valuation { values, cash, unpriced })
    }
}

fn known<T>(answer: std::result::Result<Priced<T>, PriceError>) -> Result<Known<T>> {
    match answer {
        Ok(priced) => Ok(Ok(priced.value)),
        Err(PriceError::Fund(error)) => Err(error),
        Err(unanswered) => Ok(Err(unanswered.to_string())),
    }
}

impl Fund {
    /// The book as it stood at `as_of`, marked at the closes and rates that were readable then.
    pub fn mark(&self, portfolio: &str, as_of: Timestamp) -> Result<invocation::Portfolio> {
        let base = self.portfolio(portfolio)?.base_currency;
        let ledger = self.ledger(portfolio, as_of)?;
        let market = self.market(portfolio);
        let mut valuer = Valuer::new(&market, &base, as_of);
        let valuation = valuer.value(&ledger)?;
        let total = valuation.total();
        let mut positions = Vec::new();
        for (holding, value) in ledger.holdings.iter().zip(&valuation.values) {
            let unit = valuer.unit(&holding.asset)?.ok();
            let (assignment, origin) = self.read(|db| db.assignment(portfolio, &holding.asset, as_of))?;
            let currency = unit.as_ref().map(|unit| unit.currency.clone()).or(holding.asset.currency_or_venues());
            let weight = value.zip(total.filter(|total| *total > Decimal::ZERO));
            positions.push(Position {
                asset: holding.asset.asset(),
                class_assumed: holding.asset.class.is_none(),
                weight: weight.map(|(value, total)| float(share(value, total))),
                quantity: Some(float(holding.quantity)),
                market_value: value.map(|value| money(value, &base)),
                price: unit.as_ref().map(|unit| price_as_money(unit.price, &unit.currency)),
                price_as_of: unit.map(|unit| unit.dated),
                average_cost: holding.average_cost.zip(currency).map(|(cost, of)| price_as_money(cost, &of)),
                origin,
                assignment,
                extra: serde_json::Map::new(),
            });
        }
        let rates = valuer.rates.into_iter().filter_map(|(currency, rate)| Some((currency, rate.ok()?)));
        let fx_rates = rates.map(|(currency, Rate { rate, valid_from, .. })| FxRate {
            base: currency,
            quote: base.clone(),
            rate: float(rate),
            as_of: Some(valid_from),
            extra: serde_json::Map::new(),
        });
        let balances =
            ledger.cash.into_iter().map(|(currency, amount)| Cash { amount: money(amount, &currency), currency });
        Ok(invocation::Portfolio {
            portfolio_id: Some(portfolio.into()),
            total_value: total.map(|total| money(total, &base)),
            cash: money(valuation.cash, &base),
            cash_by_currency: balances.collect(),
            fx_rates: fx_rates.collect(),
            positions,
            unpriced: valuation.unpriced,
            base_currency: base,
            extra: serde_json::Map::new(),
        })
    }
}
