//! What an import changed in a book, and what that would have done to the same book left alone.

use rust_decimal::Decimal;

use super::account::Account;
use super::ledger::{Holding, Ledger};
use super::listing::Listing;
use super::statement::Statement;

/// The difference between the book just before an import and just after it.
pub(crate) struct Change {
    /// Below zero for what went.
    pub ledger: Ledger,
    /// Things only came, or only went, so nothing was traded.
    pub is_transfer: bool,
}

impl Change {
    /// `before` has been [revalued](Statement::revalued_by) by `after`.
    pub fn between(before: &Statement, after: &Statement) -> Self {
        let ledger = after.plus(&before.scaled(Decimal::NEGATIVE_ONE).ledger).ledger;
        let amounts = || ledger.holdings.iter().map(|holding| &holding.quantity).chain(ledger.cash.values());
        let is_one_way = amounts().all(Decimal::is_sign_positive) || amounts().all(Decimal::is_sign_negative);
        Self { is_transfer: is_one_way && before.others == after.others, ledger }
    }
}

impl Statement {
    /// The same holdings at the values that a later statement gives them. A new value is a gain, and no deposit.
    pub fn revalued_by(mut self, later: &Self) -> Self {
        for stated in &mut self.stated {
            if let Some(newer) = later.stated.iter().find(|newer| newer.asset == stated.asset) {
                stated.clone_from(newer);
            }
        }
        for other in &mut self.others {
            if let Some(newer) =
                later.others.iter().find(|newer| newer.name == other.name && newer.quantity == other.quantity)
            {
                other.clone_from(newer);
            }
        }
        self
    }

    /// The book after `moved` has come or gone, unless that takes out more of something than there is.
    pub fn after_moving(&self, moved: &Ledger, stated_by: &Self) -> Option<Self> {
        let mut after = self.plus(moved);
        let is_short = |asset| {
            after.ledger.holdings.iter().any(|held| held.asset.could_be(asset) && held.quantity < Decimal::ZERO)
        };
        let is_owed = |currency: &str| after.ledger.cash.get(currency).is_some_and(|balance| *balance < Decimal::ZERO);
        if moved.holdings.iter().any(|gone| gone.quantity < Decimal::ZERO && is_short(&gone.asset))
            || moved.cash.iter().any(|(currency, amount)| *amount < Decimal::ZERO && is_owed(currency))
        {
            return None;
        }

        let is_new = |asset: &Listing| self.stated.iter().all(|known| known.asset != *asset);
        after.stated.extend(stated_by.stated.iter().filter(|stated| is_new(&stated.asset)).cloned());
        Some(after)
    }

    /// Every quantity and balance, times `factor`.
    pub fn scaled(&self, factor: Decimal) -> Self {
        let mut scaled = self.clone();
        let quantities = scaled.ledger.holdings.iter_mut().map(|holding| &mut holding.quantity);
        let values = scaled.others.iter_mut().map(|other| &mut other.value);
        for amount in quantities.chain(scaled.ledger.cash.values_mut()).chain(values) {
            *amount = amount.saturating_mul(factor);
        }
        scaled
    }

    fn plus(&self, more: &Ledger) -> Self {
        let mut sum = Account::new(self.clone());
        for holding in &more.holdings {
            sum.add(Holding { average_cost: None, ..holding.clone() });
        }
        more.cash.iter().for_each(|(currency, amount)| sum.credit(currency, *amount));
        sum.statement()
    }
}
