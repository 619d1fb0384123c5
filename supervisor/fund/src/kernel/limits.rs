//! The mandate's limits. A ruling checks them on the proposed weights, and an approval again on the rounded trades.

use std::collections::{BTreeMap, BTreeSet};

use aumos_amp::AssetClass;
use aumos_amp::invocation::Constraints;
use rust_decimal::Decimal;

use crate::model::amounts::{DUST, percent, weight};
use crate::model::{Finding, Listing, excluded_keys, mandate_key};

/// One position's weight, before and after a change.
#[derive(Clone, Debug)]
pub(crate) struct Exposure {
    pub asset: Listing,
    /// The [`mandate_key`] of its symbol.
    pub key: String,
    /// Every class that somebody says it has. All must be allowed, so that misnaming one gains nothing.
    pub classes: BTreeSet<AssetClass>,
    pub before: Decimal,
    pub after: Decimal,
    /// The weight that open orders would add, and the weight that they would take away. Any of them may get placed.
    pub open_buys: Decimal,
    pub open_sales: Decimal,
}

/// A portfolio as weights. Cash is whatever they leave.
pub(crate) struct Weights {
    pub positions: Vec<Exposure>,
    /// Those of bonds and options, which no trade changes.
    pub others: Vec<Decimal>,
}

/// Long and short are measured apart, so that turning one into the other is no way to narrow a breach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Direction {
    Long,
    Short,
}

/// A sum of weights that the mandate puts a ceiling on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Limit {
    /// One symbol, by its [`mandate_key`], so that naming another venue is no way to hold it twice.
    Cap(Direction, String),
    /// All that is not cash.
    Invested,
    /// Longs and shorts together.
    Gross,
}

/// Such a sum in the worst case of which open orders get placed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Measure {
    pub ceiling: Decimal,
    pub before: Decimal,
    pub after: Decimal,
}

impl Measure {
    /// Whether the change makes or widens a breach. One that it leaves alone or narrows is not its fault.
    pub fn is_breached(self) -> bool {
        self.after > self.ceiling.max(self.before) + DUST
    }

    fn add(&mut self, (before, after): (Decimal, Decimal)) {
        (self.before, self.after) = (self.before + before, self.after + after);
    }
}

impl Exposure {
    pub fn held(asset: Listing, weight: Decimal) -> Self {
        let (classes, none) = (asset.class.into_iter().collect(), Decimal::ZERO);
        Self {
            key: mandate_key(&asset.symbol),
            asset,
            classes,
            before: weight,
            after: weight,
            open_buys: none,
            open_sales: none,
        }
    }

    /// How far it may reach in one direction, before and after.
    fn reach(&self, direction: Direction) -> (Decimal, Decimal) {
        let reach = |weight: Decimal| match direction {
            Direction::Long => (weight + self.open_buys).max(Decimal::ZERO),
            Direction::Short => (self.open_sales - weight).max(Decimal::ZERO),
        };
        (reach(self.before), reach(self.after))
    }

    /// Its largest size afterwards, and before it that size less the most that the change can add.
    fn gross(&self) -> (Decimal, Decimal) {
        let extremes = [self.open_buys, -self.open_sales];
        let [bought, sold] = extremes.map(|open| (self.after + open).abs());
        let [first, second] = extremes.map(|open| (self.after + open).abs() - (self.before + open).abs());
        (bought.max(sold) - first.max(second), bought.max(sold))
    }
}

impl AsRef<Listing> for Exposure {
    fn as_ref(&self) -> &Listing {
        &self.asset
    }
}

/// Every sum that the mandate limits.
pub(super) fn measures(limits: &Constraints, book: &Weights) -> BTreeMap<Limit, Measure> {
    let starting = |ceiling, fixed| Measure { ceiling, before: fixed, after: fixed };
    let mut measures = BTreeMap::new();
    if let Some(cap) = limits.max_position_weight.map(weight) {
        for position in &book.positions {
            for direction in [Direction::Long, Direction::Short] {
                let limit = Limit::Cap(direction, position.key.clone());
                measures.entry(limit).or_insert(starting(cap, Decimal::ZERO)).add(position.reach(direction));
            }
        }
    }
    if let Some(floor) = limits.cash_floor.map(weight) {
        let mut invested = starting(Decimal::ONE - floor, book.others.iter().sum());
        book.positions
            .iter()
            .for_each(|held| invested.add((held.before + held.open_buys, held.after + held.open_buys)));
        measures.insert(Limit::Invested, invested);
    }
    if !limits.allow_leverage {
        let mut gross = starting(Decimal::ONE, book.others.iter().map(Decimal::abs).sum());
        book.positions.iter().for_each(|position| gross.add(position.gross()));
        measures.insert(Limit::Gross, gross);
    }
    measures
}

/// Each breach that the change makes or widens.
pub(crate) fn breaches(limits: &Constraints, book: &Weights) -> Vec<Finding> {
    let mut found = forbidden(limits, &book.positions);
    let breached = measures(limits, book).into_iter().filter(|(_, measure)| measure.is_breached());
    let mut symbols = None;
    found.extend(breached.map(|(limit, Measure { ceiling, after, .. })| match limit {
        Limit::Cap(_, key) => {
            let symbol = symbols.get_or_insert_with(|| symbols_by_key(&book.positions))[key.as_str()];
            let (after, cap) = (percent(after), percent(ceiling));
            Finding::new("position-cap", format!("{symbol} would be {after} of the portfolio, over the cap of {cap}"))
        }
        Limit::Invested => {
            let (cash, floor) = (percent(Decimal::ONE - after), percent(Decimal::ONE - ceiling));
            Finding::new("cash-floor", format!("cash would be {cash}, under the floor of {floor}"))
        }
        Limit::Gross => Finding::new(
            "leverage-not-allowed",
            format!(
                "positions would add up to {} of the portfolio, and the mandate allows no leverage",
                percent(after)
            ),
        ),
    }));
    found
}

fn symbols_by_key(positions: &[Exposure]) -> BTreeMap<&str, &str> {
    positions.iter().rev().map(|position| (&*position.key, &*position.asset.symbol)).collect()
}

/// The positions that grow, though the mandate allows none of their kind.
fn forbidden(limits: &Constraints, positions: &[Exposure]) -> Vec<Finding> {
    let excluded: BTreeSet<String> =
        limits.excluded_symbols.iter().flat_map(|written| excluded_keys(written)).collect();
    let mut found = Vec::new();
    for direction in [Direction::Long, Direction::Short] {
        let grows = |position: &&Exposure| {
            let (before, after) = position.reach(direction);
            after > before + DUST
        };
        for Exposure { asset, key, classes, .. } in positions.iter().filter(grows) {
            if let Some(class) = classes.iter().find(|class| !limits.allowed_asset_classes.contains(class)) {
                let message = format!("{asset} is {class}, which the mandate does not allow");
                found.push(Finding::new("class-not-allowed", message));
            }
            if excluded.contains(key) {
                found.push(Finding::new("symbol-excluded", format!("the mandate excludes {}", asset.symbol)));
            }
            if direction == Direction::Short && !limits.allow_shorting {
                let message = format!("{asset} would be short, which the mandate does not allow");
                found.push(Finding::new("shorting-not-allowed", message));
            }
        }
    }
    found
}
