//! A statement while trades and splits are applied to it.

use std::collections::BTreeMap;

use rust_decimal::Decimal;

use super::amounts::{DUST, quotient, scaled};
use super::by_asset::ByAsset;
use super::ledger::{Balances, Holding, Ledger, credit};
use super::listing::Listing;
use super::statement::{OtherHolding, StatedPrice, Statement};

#[derive(Clone, Default)]
pub(super) struct Account {
    /// One that was sold out stays, with a quantity of zero, until the next [`Self::statement`].
    holdings: ByAsset<Holding>,
    cash: Balances,
    stated: BTreeMap<Listing, StatedPrice>,
    others: Vec<OtherHolding>,
}

impl Account {
    pub fn new(Statement { ledger, stated, others }: Statement) -> Self {
        let stated = stated.into_iter().map(|stated| (stated.asset.clone(), stated)).collect();
        Self { holdings: ledger.holdings.into_iter().collect(), cash: ledger.cash, stated, others }
    }

    pub fn statement(&mut self) -> Statement {
        let holdings: Vec<_> = self.holdings.iter().filter(|holding| !holding.quantity.is_zero()).cloned().collect();
        if holdings.len() < self.holdings.len() {
            self.holdings = holdings.iter().cloned().collect();
        }
        let stated = holdings.iter().filter_map(|holding| self.stated.get(&holding.asset).cloned()).collect();
        Statement { ledger: Ledger { holdings, cash: self.cash.clone() }, stated, others: self.others.clone() }
    }

    pub fn quantity(&mut self, asset: &Listing) -> Decimal {
        self.holdings.named(asset).map_or(Decimal::ZERO, |holding| holding.quantity)
    }

    pub fn credit(&mut self, currency: &str, amount: Decimal) {
        credit(&mut self.cash, currency, amount);
    }

    pub fn split(&mut self, asset: &Listing, ratio: Decimal) {
        if let Some(holding) = self.holdings.named(asset) {
            holding.quantity = scaled(holding.quantity, ratio);
            holding.average_cost = holding.average_cost.and_then(|cost| quotient(cost, ratio));
        }
    }

    /// Adds a lot, or with a quantity below zero takes one away. Returns the name of the holding that it went to.
    pub fn add(&mut self, lot: Holding) -> &Listing {
        let opened = || Holding { quantity: Decimal::ZERO, ..lot.clone() };
        let index = self.holdings.find_or_push(&lot.asset, opened);
        let holding = &mut self.holdings[index];
        let (before, after) = (holding.quantity, holding.quantity.saturating_add(lot.quantity).normalize());

        if before.is_zero() || after.is_sign_negative() != before.is_sign_negative() {
            holding.average_cost = lot.average_cost;
        } else if after.abs() > before.abs() {
            let paid = |lot: &Holding| lot.average_cost?.checked_mul(lot.quantity);
            let both = paid(holding).zip(paid(&lot)).and_then(|(held, added)| held.checked_add(added));
            holding.average_cost = both.and_then(|both| quotient(both, after));
        }

        // A split that was rounded, and then removed, leaves dust of a holding that was sold whole.
        holding.quantity = if after.abs() < DUST { Decimal::ZERO } else { after };
        if holding.quantity.is_zero() {
            self.holdings.retire(index);
        }
        &self.holdings[index].asset
    }

    /// Adds all that another account holds. Of two stated prices for one asset, the newer stays.
    pub fn merge(&mut self, other: Statement) {
        let Self { holdings, cash, mut stated, others } = Self::new(other);
        for lot in holdings.into_vec() {
            let price = stated.remove(&lot.asset);
            let asset = self.add(lot).clone();
            if let Some(price) = price
                && self.stated.get(&asset).is_none_or(|known| known.as_of < price.as_of)
            {
                self.stated.insert(asset.clone(), StatedPrice { asset, ..price });
            }
        }
        cash.iter().for_each(|(currency, amount)| self.credit(currency, *amount));
        self.others.extend(others);
    }
}
