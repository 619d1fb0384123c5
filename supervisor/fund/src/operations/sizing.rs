//! From target weights to trades, at one instant's prices. An approval makes these trades, and a score follows them.

use std::collections::BTreeSet;

use aumos_amp::AssetClass;
use aumos_amp::invocation::{Constraints, Unpriced};
use rust_decimal::Decimal;

use super::market::known;
use super::valuer::{Unit, Valuation, Valuer};
use crate::kernel::limits::{Exposure, Weights, breaches};
use crate::kernel::lots::{Rounding, apply, fit};
use crate::model::amounts::{LARGEST, product, share, weight};
use crate::model::{
    Balances, ByAsset, Fill, Finding, Listing, Match, Order, PriceBasis, Result, Side, Statement, Trade, credit,
};

/// The decimals of a coin's lot, and of any asset's on a host's book.
const FINE_LOT: u32 = 8;

/// What is to be sized.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    /// Sells first.
    pub orders: &'a [Order],
    pub book: &'a Statement,
    /// What is left of the orders that were handed over, in today's shares.
    pub open: &'a [Fill],
    /// `None` for a host's book, whose mandate and lots are the host's own affair.
    pub limits: Option<&'a Constraints>,
}

pub(super) struct SizedTrade {
    pub trade: Trade,
    pub basis: PriceBasis,
    /// The quantity that the book has beforehand, once all open orders are placed.
    pub held: Decimal,
}

/// What approving would do. Its figures take all open orders for placed.
pub(super) struct Sizing {
    pub trades: Vec<SizedTrade>,
    pub total: Option<Decimal>,
    pub cash_before: Decimal,
    pub cash_after: Decimal,
    /// The orders that could not be sized.
    pub unsized_orders: Vec<Finding>,
    /// What the trades would break, in the worst case of which open orders get placed.
    pub breaches: Vec<Finding>,
    /// What the buys would break if the sales beside them were not made.
    pub without_sales: Vec<Finding>,
}

/// One asset that is held, on order or about to be traded.
struct Line {
    asset: Listing,
    quantity: Decimal,
    open_buys: Decimal,
    open_sales: Decimal,
}

impl Line {
    fn new(asset: &Listing, quantity: Decimal) -> Self {
        Self { asset: asset.clone(), quantity, open_buys: Decimal::ZERO, open_sales: Decimal::ZERO }
    }
}

impl AsRef<Listing> for Line {
    fn as_ref(&self) -> &Listing {
        &self.asset
    }
}

/// The book with its open orders.
struct OpenBook {
    lines: ByAsset<Line>,
    valuation: Valuation,
    /// Once all open orders are placed.
    cash: Balances,
    expected_total: Option<Decimal>,
    /// The least that the book can be worth: an open order may have been placed at its old price, and have lost since.
    /// Weights are taken of this.
    least_total: Option<Decimal>,
}

/// An order that has found its holding and its price.
struct Priced<'a> {
    order: &'a Order,
    unit: Unit,
    places: u32,
}

pub(super) fn size(request: Request, valuer: &mut Valuer) -> Result<Sizing> {
    let mut book = OpenBook::new(request, valuer)?;
    let (mut priced, mut roundings, mut unsized_orders) = (Vec::new(), Vec::<Rounding>::new(), Vec::new());
    let mut traded = BTreeSet::new();
    for order in request.orders {
        match book.round(order, request.limits.is_some(), valuer)? {
            Ok((_, rounding)) if !traded.insert(rounding.position) => {
                let asset = &book.lines[rounding.position].asset;
                unsized_orders.push(Finding::new("ambiguous-asset", format!("two orders mean the holding {asset}")));
            }
            Ok((order, rounding)) => {
                priced.push(order);
                roundings.push(rounding);
            }
            Err(obstacle) => unsized_orders.push(obstacle),
        }
    }

    let (mut breached, mut without_sales) = (Vec::new(), Vec::new());
    match (book.least_total, request.limits) {
        (Some(total), Some(limits)) => {
            let mut weights = book.weights(total, &priced, &roundings, valuer)?;
            fit(limits, &mut weights, total, &mut roundings);
            breached = breaches(limits, &weights);
            apply(&mut weights, total, &roundings, |trade| trade.change.max(Decimal::ZERO));
            without_sales = breaches(limits, &weights);
        }
        (Some(_), None) => {}
        (None, _) => breached.extend(book.unweighable(&priced, &roundings)),
    }

    let cash_before = cash_value(&book.cash, valuer)?;
    let mut trades = Vec::new();
    for (order, rounding) in priced.into_iter().zip(&roundings) {
        trades.push(book.trade(order, rounding, valuer)?);
    }
    let (total, cash_after) = (book.expected_total, cash_value(&book.cash, valuer)?);
    Ok(Sizing { trades, total, cash_before, cash_after, unsized_orders, breaches: breached, without_sales })
}

impl OpenBook {
    fn new(Request { book, open, .. }: Request, valuer: &mut Valuer) -> Result<Self> {
        let mut valuation = valuer.value(book)?;
        let mut lines: ByAsset<_> =
            book.ledger.holdings.iter().map(|held| Line::new(&held.asset, held.quantity)).collect();
        let mut cash = book.ledger.cash.clone();

        let (mut gains, mut losses) = (Decimal::ZERO, Decimal::ZERO);
        for fill in open {
            let index = lines.find_or_push(&fill.asset, || Line::new(&fill.asset, Decimal::ZERO));
            let line = &mut lines[index];
            line.open_buys += fill.quantity.max(Decimal::ZERO);
            line.open_sales -= fill.quantity.min(Decimal::ZERO);
            fill.cash.iter().for_each(|(currency, amount)| credit(&mut cash, currency, *amount));

            match valuer.unit(&line.asset)? {
                Ok(unit) => {
                    let gain = fill.quantity.saturating_mul(unit.value).saturating_add(cash_value(&fill.cash, valuer)?);
                    (gains, losses) = (gains + gain.max(Decimal::ZERO), losses - gain.min(Decimal::ZERO));
                }
                Err(reason) => valuation.unpriced.push(Unpriced { symbol: line.asset.to_string(), reason }),
            }
        }

        let least_total = valuation.total().map(|total| total - losses).filter(|total| *total > Decimal::ZERO);
        Ok(Self { lines, valuation, cash, expected_total: least_total.map(|least| least + gains), least_total })
    }

    /// Finds an order's holding and its price, and rounds it to the nearest lot.
    fn round<'a>(
        &mut self,
        order: &'a Order,
        whole_lots: bool,
        valuer: &mut Valuer,
    ) -> Result<std::result::Result<(Priced<'a>, Rounding), Finding>> {
        let named = Listing::from(order);
        let position = match self.lines.find(&named) {
            Match::One(index) => index,
            Match::None => self.lines.push(Line::new(&placed(named, valuer)?, Decimal::ZERO)),
            Match::Several(names) => return Ok(Err(Finding::new("ambiguous-asset", named.ambiguous(&names)))),
        };
        let Line { asset, quantity, open_buys, open_sales } = &self.lines[position];
        let unit = match valuer.unit(asset)? {
            Ok(unit) => unit,
            Err(reason) => {
                return Ok(Err(Finding::new("no-price", format!("there is no price for {asset} ({reason})"))));
            }
        };

        let value = product(weight(order.target_weight), self.least_total.unwrap_or_default());
        let wanted = value.and_then(|value| if value.is_zero() { Some(value) } else { value.checked_div(unit.value) });
        let Some(wanted) = wanted.filter(|wanted| wanted.abs() <= LARGEST) else {
            return Ok(Err(Finding::new("too-large", format!("the trade in {asset} is too large to be right"))));
        };
        let places = if whole_lots && order.asset.class != AssetClass::Crypto { 0 } else { FINE_LOT };
        let held = (quantity + open_buys - open_sales).normalize();
        let rounding = Rounding::nearest(position, order.side, held, wanted, places, unit.value);
        Ok(Ok((Priced { order, unit, places }, rounding)))
    }

    fn weights(
        &self,
        total: Decimal,
        priced: &[Priced],
        roundings: &[Rounding],
        valuer: &mut Valuer,
    ) -> Result<Weights> {
        let mut positions = Vec::new();
        for line in self.lines.iter() {
            let each = valuer.unit(&line.asset)?.map_or(Decimal::ZERO, |unit| unit.value);
            let [held, open_buys, open_sales] =
                [line.quantity, line.open_buys, line.open_sales].map(|units| share(units.saturating_mul(each), total));
            positions.push(Exposure { open_buys, open_sales, ..Exposure::held(line.asset.clone(), held) });
        }
        for (Priced { order, .. }, rounding) in priced.iter().zip(roundings) {
            let position = &mut positions[rounding.position];
            let profile = valuer.market.profile(&position.asset)?;
            let imported_as = profile.series.as_ref().ok().and_then(|(_, known)| known.class);
            position.classes.extend(Listing::from(*order).class.into_iter().chain(imported_as));
        }
        Ok(Weights {
            positions,
            others: self.valuation.others.iter().flatten().map(|value| share(*value, total)).collect(),
        })
    }

    /// Why a book with no total cannot be traded. Leaving a long position breaches nothing, so that needs no weights.
    fn unweighable(&self, priced: &[Priced], roundings: &[Rounding]) -> Option<Finding> {
        let exits = priced.iter().zip(roundings).all(|(Priced { order, .. }, rounding)| {
            let line = &self.lines[rounding.position];
            order.side == Side::Sell
                && order.target_weight == 0.0
                && -rounding.change <= line.quantity - line.open_sales
        });
        let names: Vec<&str> = self.valuation.unpriced.iter().map(|unpriced| unpriced.symbol.as_str()).collect();
        match &names[..] {
            _ if exits => None,
            [] => Some(Finding::new("book-empty", "the portfolio has no value to take a weight of")),
            _ => Some(Finding::new("book-unpriced", format!("there is no price for {}", names.join(", ")))),
        }
    }

    /// Pays for a trade out of the cash that the trades before it have left.
    fn trade(
        &mut self,
        Priced { order, unit, places }: Priced,
        rounding: &Rounding,
        valuer: &mut Valuer,
    ) -> Result<SizedTrade> {
        let cash = payment(rounding.change, &unit, &self.cash, valuer)?;
        cash.iter().for_each(|(currency, amount)| credit(&mut self.cash, currency, *amount));

        let weight_of = |units: Decimal| self.least_total.map(|total| share(units.saturating_mul(unit.value), total));
        let trade = Trade {
            order_id: order.order_id.clone(),
            side: order.side,
            asset: self.lines[rounding.position].asset.clone(),
            quantity: rounding.change.abs().normalize(),
            unrounded_quantity: rounding.exact.abs().round_dp(places + 4).normalize(),
            price: unit.price,
            currency: unit.currency.clone(),
            price_as_of: unit.dated,
            cash,
            from_weight: weight_of(rounding.held),
            target_weight: weight(order.target_weight),
            resulting_weight: weight_of(rounding.held + rounding.change),
            flags: Vec::new(),
        };
        Ok(SizedTrade { trade, basis: unit.basis, held: rounding.held })
    }
}

/// A new holding that names no market would be taken to trade in the base currency. The manager meant the asset that the
/// market tools quoted to it, so it is given that quote's currency.
fn placed(asset: Listing, valuer: &mut Valuer) -> Result<Listing> {
    if !asset.is_unplaced() || valuer.unit(&asset)?.is_ok() {
        return Ok(asset);
    }
    let quote = known(valuer.market.quote(&asset.asset(), valuer.at, None))?;
    Ok(Listing { currency: quote.ok().map(|quote| quote.value.currency), ..asset })
}

/// In the base currency, without what has no rate.
fn cash_value(cash: &Balances, valuer: &mut Valuer) -> Result<Decimal> {
    let mut sum = Decimal::ZERO;
    for (currency, amount) in cash {
        sum = sum.saturating_add(amount.saturating_mul(valuer.rate(currency)?.unwrap_or_default()));
    }
    Ok(sum)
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
