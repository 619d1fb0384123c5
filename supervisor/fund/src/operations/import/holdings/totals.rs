//! Adds up an import's entries into one statement, and settles the currencies that they leave unsaid.

use std::collections::{BTreeMap, BTreeSet};

use aumos_amp::AssetClass;
use jiff::Timestamp;
use rust_decimal::Decimal;

use super::Contents;
use super::entry::{Amount, Entry, Held};
use crate::model::amounts::quotient;
use crate::model::{ByAsset, Holding, Listing, Match, OtherHolding, StatedPrice, Statement, has_numbered_shares};
use crate::operations::import::Notes;
use crate::operations::import::names::{is_digits, is_isin, is_korean_code, parse_currency};
use crate::operations::import::refusal::{Reading, Refusal};

impl Contents {
    /// The currency that a new portfolio is valued in.
    pub(super) fn choose_base_currency(&mut self) -> Reading<String> {
        let of_mandate =
            self.mandate.as_ref().and_then(|mandate| mandate.pointer("/constraints/baseCurrency")?.as_str());
        if let Some(given) = self.base_currency.as_deref().or(of_mandate) {
            return Ok(parse_currency(given)?);
        }

        let all = currencies(self.entries.iter());
        let is_bare_code = |entry: &&Entry| matches!(&entry.held, Held::Asset { holding, .. } if holding.asset.market.is_none() && is_korean_code(&holding.asset.symbol));
        let spelled_out = currencies(self.entries.iter().filter(|entry| !is_bare_code(entry)));
        let mut valued = self.entries.iter().filter(|entry| matches!(entry.held, Held::Asset { value: Some(_), .. }));

        let (chosen, why) = match (&all[..], &spelled_out[..]) {
            ([only], _) => return Ok((*only).into()),
            ([], _) => (self.valued_in.as_deref().unwrap_or("USD"), "it names no currency"),
            (_, spelled_out) => {
                let only = if let [only] = spelled_out { Some(*only) } else { None };
                let likely = self.valued_in.as_deref().or(only).or_else(|| valued.find_map(Entry::currency));
                (likely.ok_or_else(|| which_base(&all))?, "it has several currencies")
            }
        };
        let chosen = chosen.to_owned();
        self.notes.add(format!("{why}, so the portfolio is kept in {chosen}; --base-currency makes one in another"));
        Ok(chosen)
    }

    /// Cash that names no currency is in the portfolio's, unless all that is held beside it is in another.
    pub(super) fn check_unnamed_currency(&self, base: &str, is_base_given: bool) -> Reading<()> {
        let is_unnamed = |entry: &Entry| !matches!(entry.held, Held::Asset { .. }) && entry.currency().is_none();
        let assets = self.entries.iter().filter(|entry| matches!(entry.held, Held::Asset { .. }));
        match currencies(assets)[..] {
            [only] if only != base && !is_base_given && self.entries.iter().any(is_unnamed) => {
                let cause =
                    format!("its holdings are in {only}, the portfolio is in {base}, and its cash does not say");
                Err(Refusal::new(cause).answer("--currency", only).answer("--currency", base))
            }
            _ => Ok(()),
        }
    }
}

fn currencies<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<&'a str> {
    Vec::from_iter(entries.filter_map(Entry::currency).collect::<BTreeSet<_>>())
}

fn which_base(currencies: &[&str]) -> Refusal {
    let cause = format!("it has {}; say with --base-currency which to value it in", currencies.join(" and "));
    currencies.iter().fold(Refusal::new(cause), |refusal, code| refusal.answer("--base-currency", *code))
}

/// What names no currency is in `base`.
pub(super) fn add_up(entries: Vec<Entry>, base: &str, as_of: Timestamp, notes: &mut Notes) -> Reading<Statement> {
    let mut statement = Statement::default();
    let mut lots = Vec::new();
    for Entry { place, held, .. } in entries {
        match held {
            Held::Cash(Amount { value, currency }) => {
                statement.ledger.credit(currency.as_deref().unwrap_or(base), value)
            }
            Held::Other { name, kind, quantity, value: Amount { value, currency } } => {
                let currency = currency.unwrap_or_else(|| base.into());
                notes.add(format!(
                    "{name} is carried at its stated value of {value} {currency}, and no manager can trade it"
                ));
                statement.others.push(OtherHolding { name, kind, quantity, value, currency, as_of });
            }
            Held::Asset { mut holding, value, file_currency } => {
                // An asset with no currency is taken to be in the portfolio's, so another has to be spelled out.
                holding.asset.currency = holding.asset.currency.or(file_currency.filter(|currency| currency != base));
                lots.push((place, holding, value));
            }
        }
    }

    // The fullest names go first, so that a bare symbol meets all that it could be.
    lots.sort_by_key(|(_, lot, _)| (lot.asset.market.is_none(), lot.asset.currency.is_none()));
    let mut holdings = ByAsset::default();
    let mut prices = BTreeMap::new();
    for (place, lot, value) in lots {
        let price = value.and_then(|value| stated_price(&lot, value, base, notes));
        let index =
            add_lot(&mut holdings, lot, notes).map_err(|refusal| place.into_iter().fold(refusal, Refusal::at))?;
        prices.extend(price.map(|price| (index, price)));
    }

    for (index, (price, currency)) in prices.into_iter().filter(|(index, _)| !holdings[*index].quantity.is_zero()) {
        statement.stated.push(StatedPrice { asset: holdings[index].asset.clone(), price, currency, as_of });
    }
    statement.ledger.holdings = holdings.into_vec();
    statement.ledger.holdings.retain(|holding| !holding.quantity.is_zero());
    statement.ledger.holdings.sort_by(|a, b| a.asset.cmp(&b.asset));
    Ok(statement)
}

/// A value that names no currency is of use only where the asset's own and the portfolio's leave no choice.
fn stated_price(
    lot: &Holding,
    Amount { value, currency }: Amount,
    base: &str,
    notes: &mut Notes,
) -> Option<(Decimal, String)> {
    let Some(currency) = currency.or_else(|| is_at_home(&lot.asset, base).then(|| base.into())) else {
        notes.add(format!(
            "values that name no currency, and may not be in {base}, were left out; --currency says which"
        ));
        return None;
    };
    Some((quotient(value, lot.quantity).filter(|price| !price.is_zero())?.abs(), currency))
}

/// Whether nothing about an asset's name speaks against its trading in `base`.
fn is_at_home(asset: &Listing, base: &str) -> bool {
    match asset.home_currency() {
        Some(own) => own == base,
        None if is_isin(&asset.symbol) => asset.symbol.starts_with("US") == (base == "USD"),
        None if asset.class == Some(AssetClass::Crypto) => true,
        None => is_digits(&asset.symbol) == has_numbered_shares(base),
    }
}

/// Returns the index of the holding that it went to.
fn add_lot(holdings: &mut ByAsset<Holding>, lot: Holding, notes: &mut Notes) -> Reading<usize> {
    let index = match holdings.find(&lot.asset) {
        Match::None => return Ok(holdings.push(lot)),
        Match::Several(names) => return Err(lot.asset.ambiguous(&names).into()),
        Match::One(index) => index,
    };
    let held = &mut holdings[index];
    let paid = |holding: &Holding| holding.average_cost?.checked_mul(holding.quantity);
    let both = paid(held).zip(paid(&lot)).map(|(first, second)| first.saturating_add(second));

    held.quantity = (held.quantity + lot.quantity).normalize();
    held.average_cost = both.and_then(|paid| quotient(paid, held.quantity));
    held.asset = held.asset.completed_by(&lot.asset);
    notes.add(format!("{} is listed more than once, and its quantities were added", held.asset));
    Ok(index)
}
