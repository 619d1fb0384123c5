//! From target weights to trades, at today's prices.

use aumos_amp::AssetClass;
use rust_decimal::Decimal;

use crate::model::amounts::{DUST, LARGEST, product, share, weight};
use crate::model::{Balances, Finding, Ledger, Listing, Match, Order, Result, Side, Trade};
use crate::operations::mark::{Unit, Valuer};

/// Sizes one order against `ledger`, which is worth `total`, or says what stands in its way.
pub(super) fn size(
    order: &Order,
    ledger: &Ledger,
    total: Option<Decimal>,
    valuer: &mut Valuer,
) -> Result<std::result::Result<Trade, Finding>> {
    let named = Listing::from(order);
    let (asset, held) = match ledger.find(&named) {
        Match::One(index) => (ledger.holdings[index].asset.clone(), ledger.holdings[index].quantity),
        Match::None => (named, Decimal::ZERO),
        Match::Several(names) => return Ok(Err(Finding::new("ambiguous-asset", named.ambiguous(&names)))),
    };
    let unit = match valuer.unit(&asset)? {
        Ok(unit) => unit,
        Err(reason) => return Ok(Err(Finding::new("no-price", format!("there is no price for {asset} ({reason})")))),
    };
    let target = weight(order.target_weight);
    let wanted = product(target, total.unwrap_or_default()).and_then(|value| value.checked_div(unit.value));
    let Some(wanted) = wanted.filter(|wanted| wanted.abs() <= LARGEST) else {
        return Ok(Err(Finding::new("too-large", format!("the trade in {asset} is too large to be right"))));
    };
    let places = if order.asset.class == AssetClass::Crypto { 8 } else { 0 };
    let slack = (total.unwrap_or_default() * DUST / Decimal::ONE_HUNDRED).checked_div(unit.value).unwrap_or_default();
    let change = rounded(held, wanted, places, slack) - held;
    // Prices may have carried the position past its target. Then a buy does not turn into a sale.
    let along = |change: Decimal| if order.side == Side::Buy { change } else { -change }.max(Decimal::ZERO).normalize();
    let mut trade = Trade {
        order_id: order.order_id.clone(),
        side: order.side,
        asset,
        quantity: along(change),
        unrounded_quantity: along((wanted - held).round_dp(places + 4)),
        price: unit.price,
        currency: unit.currency.clone(),
        price_as_of: unit.dated,
        cash: Balances::new(),
        from_weight: total.map(|total| share(held.saturating_mul(unit.value), total)),
        target_weight: target,
        resulting_weight: None,
        flags: Vec::new(),
    };
    let change = trade.fill().map_or(Decimal::ZERO, |fill| fill.quantity);
    trade.resulting_weight = total.map(|total| share((held + change).saturating_mul(unit.value), total));
    trade.cash = payment(change, &unit, &ledger.cash, valuer)?;
    Ok(Ok(trade))
}

/// The holding nearest to `wanted` that a trade in whole lots reaches without being larger than it. So a buy rounds
/// down and a sale up, and neither can pass a cap or spend cash that the targets did not. `slack` forgives a float.
fn rounded(held: Decimal, wanted: Decimal, places: u32, slack: Decimal) -> Decimal {
    use rust_decimal::RoundingStrategy::{ToNegativeInfinity, ToPositiveInfinity};
    if wanted > Decimal::ZERO {
        (held + (wanted + slack - held).round_dp_with_strategy(places, ToNegativeInfinity)).max(Decimal::ZERO)
    } else if wanted < Decimal::ZERO {
        (held + (wanted - slack - held).round_dp_with_strategy(places, ToPositiveInfinity)).min(Decimal::ZERO)
    } else {
        Decimal::ZERO
    }
}

/// Settles in the asset's currency. What that lacks is exchanged at the marking rate, from the base currency first,
/// and what all lack is borrowed in the base currency.
fn payment(change: Decimal, unit: &Unit, cash: &Balances, valuer: &mut Valuer) -> Result<Balances> {
    let cost = change.saturating_mul(unit.price);
    let at_hand = |currency: &str| cash.get(currency).copied().unwrap_or_default().max(Decimal::ZERO);
    let own = cost.min(at_hand(&unit.currency));
    let mut legs = Balances::from([(unit.currency.clone(), -own)]);
    let mut owed = (cost - own).saturating_mul(valuer.rate(&unit.currency)?.unwrap_or_default());
    let base = valuer.base;
    let others = cash.keys().map(String::as_str).filter(|currency| *currency != base);
    for currency in std::iter::once(base).chain(others).filter(|currency| *currency != unit.currency) {
        let Ok(rate) = valuer.rate(currency)? else { continue };
        let worth = at_hand(currency).saturating_mul(rate);
        let taken = if worth <= owed { at_hand(currency) } else { owed / rate };
        legs.insert(currency.into(), -taken);
        owed -= worth.min(owed);
    }
    *legs.entry(base.into()).or_default() -= owed;
    Ok(legs.into_iter().filter(|(_, leg)| !leg.is_zero()).map(|(currency, leg)| (currency, leg.normalize())).collect())
}
