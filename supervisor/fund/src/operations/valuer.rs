//! Values a statement in a base currency. What has no price is reported, and is never counted as zero.

use std::collections::{BTreeMap, HashMap};

use aumos_amp::invocation::Unpriced;
use jiff::Timestamp;
use rust_decimal::Decimal;

use super::market::{Market, known};
use crate::model::amounts::{product, quotient};
use crate::model::{
    Known, Listing, PriceBasis, Rate, Result, StatedPrice, Statement, bar_day, ratio, split_since, statement_day,
};

const TOO_LARGE: &str = "its value is above 10^15, so a quantity, a price or a rate must be wrong";

/// Who gave a price.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Broker,
    Imported,
    /// The holdings file, since there is no close.
    Stated,
}

/// What one unit of an asset is marked at.
#[derive(Clone, Debug)]
pub(crate) struct Unit {
    /// The last close, divided by any split since.
    pub price: Decimal,
    pub currency: String,
    /// The start of that close's bar, or the date of the statement.
    pub dated: Timestamp,
    pub basis: PriceBasis,
    pub origin: Origin,
    /// `price` in the base currency.
    pub value: Decimal,
}

/// Prices at one instant, each asked for once, so that all that is worked out from them agrees.
pub(crate) struct Valuer<'a> {
    pub market: &'a Market<'a>,
    pub base: &'a str,
    pub at: Timestamp,
    units: HashMap<Listing, Known<Unit>>,
    rates: BTreeMap<String, Known<Rate>>,
}

/// A statement's worth in the base currency.
pub(crate) struct Valuation {
    /// One for each holding.
    pub values: Vec<Option<Decimal>>,
    /// One for each bond or option.
    pub others: Vec<Option<Decimal>>,
    pub cash: Decimal,
    pub unpriced: Vec<Unpriced>,
}

impl Valuation {
    pub fn total(&self) -> Option<Decimal> {
        self.unpriced.is_empty().then(|| self.cash + self.values.iter().chain(&self.others).flatten().sum::<Decimal>())
    }
}

impl<'a> Valuer<'a> {
    pub fn new(market: &'a Market<'a>, base: &'a str, at: Timestamp) -> Self {
        Self { market, base, at, units: HashMap::new(), rates: BTreeMap::new() }
    }

    /// What one unit of `currency` is worth in the base currency.
    pub fn rate(&mut self, currency: &str) -> Result<Known<Decimal>> {
        if currency == self.base {
            return Ok(Ok(Decimal::ONE));
        }
        if !self.rates.contains_key(currency) {
            let rate = known(self.market.fx_rate(currency, self.base, self.at, None))?;
            self.rates.insert(currency.into(), rate.map(|rate| rate.value));
        }
        Ok(self.rates[currency].clone().map(|rate| rate.rate))
    }

    /// The rates that were used, by currency.
    pub fn rates(&self) -> impl Iterator<Item = (&str, &Rate)> {
        self.rates.iter().filter_map(|(currency, rate)| Some((currency.as_str(), rate.as_ref().ok()?)))
    }

    /// The assets that were priced.
    pub fn units(&self) -> BTreeMap<&Listing, &Unit> {
        self.units.iter().filter_map(|(asset, unit)| Some((asset, unit.as_ref().ok()?))).collect()
    }

    /// A holding of a statement that has been valued falls back on that statement's price.
    pub fn unit(&mut self, asset: &Listing) -> Result<Known<Unit>> {
        self.of_unit(asset, Unit::clone)
    }

    /// What `part` takes of that unit, which spares a copy of the rest.
    pub fn of_unit<T>(&mut self, asset: &Listing, part: impl FnOnce(&Unit) -> T) -> Result<Known<T>> {
        if let Some(unit) = self.units.get(asset) {
            return Ok(unit.as_ref().map(part).map_err(Clone::clone));
        }
        let unit = self.last_close(asset)?;
        let taken = unit.as_ref().map(part).map_err(Clone::clone);
        self.units.insert(asset.clone(), unit);
        Ok(taken)
    }

    fn last_close(&mut self, asset: &Listing) -> Result<Known<Unit>> {
        let profile = self.market.profile(asset)?;
        let priced = match known(self.market.last_close(&profile, self.at, None))? {
            Ok(priced) => priced,
            Err(reason) if profile.series.is_err() && profile.asset.currency != asset.currency => {
                let base = self.base;
                return Ok(Err(format!("{reason}; it names no market or currency, so it is taken to trade in {base}")));
            }
            Err(reason) => return Ok(Err(reason)),
        };
        let origin = if priced.selection.is_imported() { Origin::Imported } else { Origin::Broker };
        let (bar, currency) = (priced.value.bar, priced.value.currency);
        let day = bar_day(bar.start);
        let basis = PriceBasis { day, split: split_since(&profile.actions, day, self.at) };
        self.adjusted(bar.close, currency, bar.start, basis, origin)
    }

    fn stated(&mut self, StatedPrice { asset, price, currency, as_of }: &StatedPrice) -> Result<Known<Unit>> {
        let profile = self.market.profile(asset)?;
        let day = statement_day(*as_of, &profile.asset, profile.asset.home_currency().unwrap_or(currency));
        // A statement with a date and no time is in that day's shares before the venue's day has begun.
        let ahead = profile.actions.iter().filter(|action| action.ex_date <= day && action.begins > self.at);
        let split = split_since(&profile.actions, day, self.at).checked_div(ratio(ahead));
        let basis = PriceBasis { day, split: split.unwrap_or(Decimal::ONE) };
        self.adjusted(*price, currency.clone(), *as_of, basis, Origin::Stated)
    }

    fn adjusted(
        &mut self,
        given: Decimal,
        currency: String,
        dated: Timestamp,
        basis: PriceBasis,
        origin: Origin,
    ) -> Result<Known<Unit>> {
        Ok(self.rate(&currency)?.and_then(|rate| {
            let price =
                if basis.split == Decimal::ONE { given } else { quotient(given, basis.split).ok_or(TOO_LARGE)? };
            let value = product(price, rate).ok_or(TOO_LARGE)?;
            Ok(Unit { price, currency, dated, basis, origin, value })
        }))
    }

    /// As [`Self::value`], with none of the prices that other statements have stated.
    pub fn value_anew(&mut self, statement: &Statement) -> Result<Valuation> {
        self.units.retain(|_, unit| !unit.as_ref().is_ok_and(|unit| unit.origin == Origin::Stated));
        self.value(statement)
    }

    pub fn value(&mut self, statement: &Statement) -> Result<Valuation> {
        self.units.reserve(statement.ledger.holdings.len().saturating_sub(self.units.len()));
        for stated in &statement.stated {
            // One that was stated before is worked out again, since this statement may be newer.
            if self.of_unit(&stated.asset, |unit| unit.origin == Origin::Stated)?.unwrap_or(true)
                && let Ok(unit) = self.stated(stated)?
            {
                self.units.insert(stated.asset.clone(), Ok(unit));
            }
        }

        let mut unpriced = Vec::new();
        let mut worth = |name: &dyn ToString, amount: Decimal, each: Known<Decimal>| {
            let value = each.and_then(|each| product(amount, each).ok_or_else(|| TOO_LARGE.into()));
            value.map_err(|reason| unpriced.push(Unpriced { symbol: name.to_string(), reason })).ok()
        };
        let (mut values, mut others, mut cash) = (Vec::new(), Vec::new(), Decimal::ZERO);
        for holding in &statement.ledger.holdings {
            values.push(worth(&holding.asset, holding.quantity, self.of_unit(&holding.asset, |unit| unit.value)?));
        }
        for other in &statement.others {
            others.push(worth(&other.name, other.value, self.rate(&other.currency)?));
        }
        for (currency, amount) in &statement.ledger.cash {
            cash += worth(currency, *amount, self.rate(currency)?).unwrap_or_default();
        }
        Ok(Valuation { values, others, cash, unpriced })
    }
}
