//! The book as managers and investors are shown it.

use aumos_amp::invocation::{self, Cash, FxRate, Position};
use jiff::Timestamp;
use rust_decimal::Decimal;
use serde_json::Map;

use super::valuer::{Origin, Unit, Valuer};
use crate::db::Fund;
use crate::model::amounts::{float, money, price_as_money, share};
use crate::model::{Holding, MarkedOther, OTHER_HOLDINGS, Result, VALUE_STATED};

impl Fund {
    /// The book as it stood at `as_of`, marked at the closes and rates that were readable then.
    pub fn mark(&self, portfolio: &str, as_of: Timestamp) -> Result<invocation::Portfolio> {
        let base = self.portfolio(portfolio)?.base_currency;
        let market = self.market(portfolio);
        let statement = market.timeline(as_of, as_of)?.advance(as_of);
        let mut valuer = Valuer::new(&market, &base, as_of);
        let valuation = valuer.value(&statement)?;
        let total = valuation.total();
        let weight = |value: Option<Decimal>| Some(float(share(value?, total.filter(|total| *total > Decimal::ZERO)?)));

        let held = statement.ledger.holdings.iter().map(|holding| &holding.asset);
        let assignments = self.read(|db| db.assignments(portfolio, held.clone(), as_of))?;
        let origins = self.read(|db| db.origins(portfolio, held.clone(), as_of))?;
        let mut positions = Vec::new();
        for (holding, value) in statement.ledger.holdings.iter().zip(&valuation.values) {
            let (assignment, opened_by) = assignments.of(&holding.asset);
            let origin = origins.of(&holding.asset).or(opened_by);
            let position = position(holding, valuer.unit(&holding.asset)?.ok());
            let market_value = value.map(|value| money(value, &base));
            positions.push(Position { weight: weight(*value), market_value, origin, assignment, ..position });
        }

        let others = statement.others.iter().zip(&valuation.others).map(|(other, value)| MarkedOther {
            name: other.name.clone(),
            kind: other.kind.clone(),
            quantity: other.quantity.map(float),
            stated_value: money(other.value, &other.currency),
            as_of: other.as_of,
            market_value: value.map(|value| money(value, &base)),
            weight: weight(*value),
        });
        let mut extra = Map::new();
        if !statement.others.is_empty() {
            extra.insert(OTHER_HOLDINGS.into(), serde_json::to_value(Vec::from_iter(others))?);
        }

        let fx_rates = valuer.rates().map(|(currency, rate)| FxRate {
            base: currency.into(),
            quote: base.clone(),
            rate: float(rate.rate),
            as_of: Some(rate.valid_from),
            extra: Map::new(),
        });
        let balances = statement.ledger.cash.iter();
        let balances =
            balances.map(|(currency, amount)| Cash { amount: money(*amount, currency), currency: currency.clone() });
        Ok(invocation::Portfolio {
            portfolio_id: Some(portfolio.into()),
            base_currency: base.clone(),
            total_value: total.map(|total| money(total, &base)),
            cash: money(valuation.cash, &base),
            cash_by_currency: balances.collect(),
            fx_rates: fx_rates.collect(),
            positions,
            unpriced: valuation.unpriced,
            extra,
        })
    }
}

/// All of a position that does not depend on the rest of the book.
fn position(holding: &Holding, unit: Option<Unit>) -> Position {
    let stated = unit.as_ref().is_some_and(|unit| unit.origin == Origin::Stated);
    // A broker may state a value in the account's currency, and a cost is in the asset's.
    let (own, priced_in) = (holding.asset.currency_or_venues(), unit.as_ref().map(|unit| unit.currency.clone()));
    let currency = if stated { own.or(priced_in) } else { priced_in.or(own) };
    Position {
        asset: holding.asset.asset(),
        class_assumed: holding.asset.class.is_none(),
        weight: None,
        quantity: Some(float(holding.quantity)),
        market_value: None,
        price: unit.as_ref().map(|unit| price_as_money(unit.price, &unit.currency)),
        price_as_of: unit.map(|unit| unit.dated),
        average_cost: holding.average_cost.zip(currency).map(|(cost, of)| price_as_money(cost, &of)),
        origin: None,
        assignment: invocation::Assignment::default(),
        extra: stated.then(|| (VALUE_STATED.into(), true.into())).into_iter().collect(),
    }
}
