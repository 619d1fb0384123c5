//! Rounds trades to whole lots: to the nearest, and past it only where the mandate demands.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use aumos_amp::invocation::Constraints;
use rust_decimal::Decimal;

use super::limits::{Direction, Limit, Measure, Weights, measures};
use crate::model::Side;
use crate::model::amounts::{DUST, share};

/// One trade while it is rounded. All its figures are units, and a change is below zero for a sale.
pub(crate) struct Rounding {
    /// Its index among the book's positions.
    pub position: usize,
    pub held: Decimal,
    /// The change that reaches the target.
    pub exact: Decimal,
    /// The change that is traded.
    pub change: Decimal,
    lot: Decimal,
    /// The changes in whole lots on either side of `exact`: the one that stops short, and the one that passes it.
    short: Decimal,
    past: Decimal,
    /// What one unit is worth, in the base currency.
    unit_value: Decimal,
}

impl Rounding {
    /// The trade in lots of `places` decimals that comes nearest to holding `wanted`. A tie goes to the smaller position.
    pub fn nearest(
        position: usize,
        side: Side,
        held: Decimal,
        wanted: Decimal,
        places: u32,
        unit_value: Decimal,
    ) -> Self {
        // Prices may have carried the position past its target. Then a buy does not turn into a sale.
        let exact = match side {
            Side::Buy => (wanted - held).max(Decimal::ZERO),
            Side::Sell => (wanted - held).min(Decimal::ZERO),
        };

        // An exit takes a fraction of a lot with it, and rounding never carries a position through zero.
        let lot = Decimal::new(1, places);
        let short = if wanted.is_zero() { exact } else { exact.trunc_with_scale(places) };
        let mut past = if short == exact { short } else { short + lot * sign(exact) };
        if past != short && sign(held + past) != sign(wanted) {
            past = -held;
        }

        let rank = |change: Decimal| ((change - exact).abs(), (held + change).abs());
        let change = if rank(past) < rank(short) { past } else { short };
        Self { position, held, exact, change, lot, short, past, unit_value }
    }

    fn weight(&self, units: Decimal, total: Decimal) -> Decimal {
        share(units.saturating_mul(self.unit_value), total)
    }

    /// 1 if more units add to what `limit` measures, and -1 if fewer do.
    fn raises(&self, limit: &Limit) -> Decimal {
        if *limit == Limit::Invested { Decimal::ONE } else { sign(self.held + self.change) }
    }

    /// The neighbouring lot that counts for less toward `limit`, unless it misses the target by more than no trade would.
    fn safer(&self, limit: &Limit) -> Option<Decimal> {
        let other = if self.change == self.short { self.past } else { self.short };
        let helps = (other - self.change) * self.raises(limit) < Decimal::ZERO;
        let worthwhile = (other - self.exact).abs() <= self.exact.abs();
        // Cash is not raised by selling more of a short.
        let deepens_short = other < self.short.min(Decimal::ZERO) && self.held + other < Decimal::ZERO;
        (helps && worthwhile && !deepens_short).then_some(other)
    }
}

fn sign(number: Decimal) -> Decimal {
    if number < Decimal::ZERO { Decimal::NEGATIVE_ONE } else { Decimal::ONE }
}

/// Writes the trades into `book`, each as `change` gives it.
pub(crate) fn apply(book: &mut Weights, total: Decimal, trades: &[Rounding], change: impl Fn(&Rounding) -> Decimal) {
    for trade in trades {
        let position = &mut book.positions[trade.position];
        position.after = position.before + trade.weight(change(trade), total);
    }
}

/// Moves trades off their nearest lots until rounding breaks no limit, and leaves them written into `book`.
/// A breach that the exact trades would make too is left for the caller to refuse.
pub(crate) fn fit(limits: &Constraints, book: &mut Weights, total: Decimal, trades: &mut [Rounding]) {
    apply(book, total, trades, |trade| trade.exact);
    let exact = measures(limits, book);

    let stages: [fn(&Rounding, String) -> Limit; 3] = [
        |trade, key| {
            Limit::Cap(if trade.held + trade.change < Decimal::ZERO { Direction::Short } else { Direction::Long }, key)
        },
        |_, _| Limit::Invested,
        |_, _| Limit::Gross,
    ];
    for limit_of in stages {
        apply(book, total, trades, |trade| trade.change);
        let rounded = measures(limits, book);
        let mut groups: BTreeMap<Limit, Vec<&mut Rounding>> = BTreeMap::new();
        for trade in trades.iter_mut() {
            let key = book.positions[trade.position].key.clone();
            groups.entry(limit_of(trade, key)).or_default().push(trade);
        }
        for (limit, group) in groups.into_iter().filter(|(limit, _)| rounded.contains_key(limit)) {
            tighten(&limit, exact[&limit], rounded[&limit].after, group, total);
        }
    }
    apply(book, total, trades, |trade| trade.change);
}

/// Brings one sum, which the rounded trades put at `sum`, back under its ceiling.
fn tighten(limit: &Limit, exact: Measure, mut sum: Decimal, mut trades: Vec<&mut Rounding>, total: Decimal) {
    let tolerated = exact.ceiling.max(exact.before);
    let aim = if exact.after <= exact.ceiling + DUST { exact.ceiling } else { tolerated };
    let adds = |trade: &Rounding| trade.change * trade.raises(limit) > Decimal::ZERO;

    // One lot each: to buy less comes before to sell more, and the furthest over its target goes first.
    let overshoot = |trade: &Rounding| trade.weight((trade.change - trade.exact) * trade.raises(limit), total);
    trades.sort_by_cached_key(|trade| Reverse((adds(trade), overshoot(trade))));
    for trade in &mut trades {
        if let Some(safer) = trade.safer(limit).filter(|_| sum > aim + DUST) {
            sum -= trade.weight((trade.change - safer).abs(), total);
            trade.change = safer;
        }
    }
    if exact.is_breached() {
        return;
    }

    // A sale that was left out pays for nothing, so buys give up as many more lots as it takes. Small lots miss least.
    trades.sort_by_key(|trade| trade.lot.saturating_mul(trade.unit_value));
    for trade in trades.into_iter().filter(|trade| adds(trade)) {
        if sum <= tolerated + DUST {
            break;
        }
        let lots = (sum - tolerated).saturating_mul(total).checked_div(trade.lot.saturating_mul(trade.unit_value));
        let cut = lots.map_or(Decimal::MAX, |lots| lots.ceil().saturating_mul(trade.lot)).min(trade.change.abs());
        sum -= trade.weight(cut, total);
        trade.change -= cut * sign(trade.change);
    }
}
