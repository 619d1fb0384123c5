//! What one judgement went on to earn: the return of its book after the very trades that approval would have made.

use aumos_amp::invocation::Constraints;
use aumos_amp::{Asset, AssetClass};
use jiff::Timestamp;
use rust_decimal::Decimal;

use super::market::Market;
use super::sizing::{Request, size};
use super::valuer::{Origin, Unit, Valuer};
use crate::model::amounts::{float, share, weight};
use crate::model::{Allocation, DAY, Fill, Holding, Known, Ledger, Listing, Order, Result, Statement};

/// An older close would score as no change at all, so it counts as missing.
const FRESH_DAYS: i32 = 10;

/// What a host's book, of which only the weights are kept, is taken to be worth.
const NOTIONAL: i64 = 1_000_000_000;

/// Unwraps what is [`Known`], or returns why it is not.
macro_rules! known {
    ($value:expr) => {
        match $value {
            Ok(value) => value,
            Err(reason) => return Ok(Err(reason)),
        }
    };
}

pub(super) struct Returns {
    pub score: f64,
    pub edge: f64,
}

/// From a judgement's asOf to its horizon.
pub(super) struct Period<'a> {
    start: Valuer<'a>,
    end: Valuer<'a>,
}

impl<'a> Period<'a> {
    pub fn new(market: &'a Market<'a>, base: &'a str, start: Timestamp, end: Timestamp) -> Self {
        Self { start: Valuer::new(market, base, start), end: Valuer::new(market, base, end) }
    }

    pub fn returns(
        &mut self,
        book: Statement,
        orders: &[Order],
        limits: Option<&Constraints>,
    ) -> Result<Known<Returns>> {
        let total = known!(worth(&mut self.start, &book)?);
        let fills = known!(self.fills(&book, orders, limits)?);

        // The trades are worth nothing when they are made, so what they come to on their own is the edge.
        let left_alone = known!(self.at_end(book, &[])?) - total;
        let edge = known!(self.at_end(Statement::default(), &fills)?);
        let of_total = |gain| float(share(gain, total).round_dp(8).normalize());
        Ok(Ok(Returns { score: of_total(left_alone + edge), edge: of_total(edge) }))
    }

    /// The trades that approval would have made at the start.
    fn fills(&mut self, book: &Statement, orders: &[Order], limits: Option<&Constraints>) -> Result<Known<Vec<Fill>>> {
        if orders.is_empty() {
            return Ok(Ok(Vec::new()));
        }
        let sizing = size(Request { orders, book, open: &[], limits }, &mut self.start)?;
        if let Some(obstacle) = sizing.unsized_orders.first() {
            for order in orders {
                known!(fresh(&mut self.start, &order.into())?);
            }
            return Ok(Err(obstacle.message.clone()));
        }

        let traded = sizing.trades.iter().filter(|sized| !sized.trade.quantity.is_zero());
        let fills: Vec<Fill> = traded.map(|sized| sized.trade.fill(self.start.at, 0, sized.basis)).collect();
        for fill in &fills {
            known!(fresh(&mut self.start, &fill.asset)?);
        }
        Ok(Ok(fills))
    }

    /// The return of one unit.
    pub fn growth(&mut self, asset: &Asset) -> Result<Known<f64>> {
        let mut ledger = Ledger::default();
        if asset.class == AssetClass::Cash {
            ledger.credit(&asset.symbol, Decimal::ONE);
        } else {
            ledger.holdings.push(Holding { asset: asset.into(), quantity: Decimal::ONE, average_cost: None });
        }
        let statement = Statement::from(ledger);
        let before = known!(worth(&mut self.start, &statement)?);
        Ok(self.at_end(statement, &[])?.map(|after| float(share(after - before, before))))
    }

    /// A book with a host's weights.
    pub fn book_of(&mut self, allocation: &Allocation) -> Result<Known<Statement>> {
        let mut ledger = Ledger::default();
        let mut rest = Decimal::from(NOTIONAL);
        for (asset, of_book) in &allocation.weights {
            let value = weight(*of_book) * Decimal::from(NOTIONAL);
            let units = |each: Decimal| value.checked_div(each).unwrap_or_default();
            if asset.class == Some(AssetClass::Cash) {
                ledger.credit(&asset.symbol, units(known!(self.start.rate(&asset.symbol)?)));
            } else {
                known!(fresh(&mut self.start, asset)?);
                let quantity = units(known!(self.start.unit(asset)?).value);
                ledger.holdings.push(Holding { asset: asset.clone(), quantity, average_cost: None });
            }
            rest -= value;
        }
        ledger.credit(&allocation.base_currency, rest);
        Ok(Ok(ledger.into()))
    }

    fn at_end(&mut self, statement: Statement, fills: &[Fill]) -> Result<Known<Decimal>> {
        let carried = self.start.market.carry(statement, self.start.at, self.end.at, fills)?;
        worth(&mut self.end, &carried)
    }
}

fn worth(valuer: &mut Valuer, statement: &Statement) -> Result<Known<Decimal>> {
    let valuation = valuer.value(statement)?;
    for holding in &statement.ledger.holdings {
        known!(fresh(valuer, &holding.asset)?);
    }
    let lacking = || format!("{} has no exchange rate", valuation.unpriced.first().map_or("", |first| &first.symbol));
    Ok(valuation.total().ok_or_else(lacking))
}

/// A holding at its broker's stated value has no closes to wait for, and is scored as flat.
fn fresh(valuer: &mut Valuer, asset: &Listing) -> Result<Known<()>> {
    let at = valuer.at;
    let is_fresh = |unit: &Unit| unit.origin == Origin::Stated || at.duration_since(unit.dated) <= DAY * FRESH_DAYS;
    match valuer.of_unit(asset, is_fresh)? {
        Ok(true) => Ok(Ok(())),
        _ => Ok(Err(format!("{asset} has no price in the ten days to {}", at.strftime("%F")))),
    }
}
