//! From a proposal's targets to orders.

use aumos_amp::invocation::Portfolio;
use aumos_amp::{Action, Asset, AssetClass, Target};
use rust_decimal::Decimal;

use super::Case;
use super::limits::{Exposure, Weights, breaches};
use crate::model::amounts::{DUST, float, percent, weight};
use crate::model::{ByAsset, Finding, Listing, Match, Order, Side, check_symbol, other_holdings};

const MOST_TARGETS: usize = 1000;

/// Ten times the portfolio. Beyond it, a percentage was surely meant.
const LARGEST_WEIGHT: f64 = 10.0;

/// The book, with the targets written into it.
struct Aim {
    book: ByAsset<Exposure>,
    /// The weights of bonds and options, which are neither cash nor for sale.
    others: Vec<Decimal>,
    /// For each position, whether a target names it.
    named: Vec<bool>,
    cash: Option<Decimal>,
}

/// The orders that carry out the proposal, or why there may be none.
pub(super) fn orders(case: &Case, notes: &mut Vec<Finding>) -> Result<Vec<Order>, Vec<Finding>> {
    let action = case.proposal.action;
    let targets: Vec<&Target> = case.proposal.target.iter().chain(&case.proposal.targets).collect();
    let refuse = |code, message: String| Err(vec![Finding::new(code, message)]);
    match targets.len() {
        0 if action.moves_the_book() => return refuse("no-target", format!("{action} names no target")),
        0 => return Ok(Vec::new()),
        _ if !action.moves_the_book() => {
            notes
                .push(Finding::new("targets-ignored", format!("{action} moves nothing, so its targets were not used")));
            return Ok(Vec::new());
        }
        1..=MOST_TARGETS => {}
        count => {
            return refuse("too-many-targets", format!("it names {count} targets, and the limit is {MOST_TARGETS}"));
        }
    }
    let mut aim = Aim::read(case.book, &targets)?;
    let orders = match unweighable(case.book) {
        Some(reason) => aim.exits_only(case).ok_or_else(|| vec![reason])?,
        None => {
            aim.raise_cash(notes).map_err(|reason| vec![reason])?;
            let book = Weights { positions: aim.book.into_vec(), others: aim.others };
            let breached = breaches(case.constraints, &book);
            if !breached.is_empty() {
                return Err(breached);
            }
            let moved = book.positions.iter().filter(|position| (position.after - position.before).abs() > DUST);
            moved.map(|position| order(position, Some(position.before))).collect()
        }
    };
    let opposite = [(Action::Buy, Side::Sell), (Action::Sell, Side::Buy)].into_iter().find(|(of, _)| *of == action);
    if orders.is_empty() {
        notes.push(Finding::new("nothing-to-trade", "the book is at its targets already"));
    } else if let Some((_, side)) = opposite.filter(|(_, side)| orders.iter().all(|order| order.side == *side)) {
        let message = format!("{action} would only {side}: a target weight is the total held afterwards, not a change");
        return refuse("action-contradicts-target", message);
    }
    Ok(numbered(case, orders))
}

/// Why the book has no weights, if it has none.
fn unweighable(book: &Portfolio) -> Option<Finding> {
    let mut names: Vec<String> = book.unpriced.iter().map(|unpriced| unpriced.symbol.clone()).collect();
    if book.total_value.as_ref().is_some_and(|total| total.minor_units <= 0) {
        return Some(Finding::new("book-empty", "the portfolio has no value to take a weight of"));
    }
    if names.is_empty() {
        names.extend(book.positions.iter().filter(|held| held.weight.is_none()).map(|held| held.asset.to_string()));
    }
    let message =
        format!("weights cannot be checked against the mandate while there is no price for {}", names.join(", "));
    (!names.is_empty()).then(|| Finding::new("book-unpriced", message))
}

impl Aim {
    fn read(portfolio: &Portfolio, targets: &[&Target]) -> Result<Self, Vec<Finding>> {
        let held =
            portfolio.positions.iter().map(|held| Exposure::held(held.into(), weight(held.weight.unwrap_or(0.0))));
        let others = other_holdings(portfolio).iter().filter_map(|other| other.weight).map(weight).collect();
        let mut aim = Self { book: held.collect(), others, named: vec![false; portfolio.positions.len()], cash: None };
        let mut refused = Vec::new();
        for target in targets {
            let wanted = match target {
                Target::PositionWeight { target_weight, .. } | Target::CashWeight { target_weight } => *target_weight,
                Target::Exit { .. } => 0.0,
            };
            let is_base_cash = |asset: &&Asset| {
                asset.class == AssetClass::Cash && [&portfolio.base_currency, "CASH"].contains(&&*asset.symbol)
            };
            if wanted.abs() > LARGEST_WEIGHT {
                let message = format!("a target weight of {wanted} is no fraction of the portfolio; 0.12 is 12%");
                refused.push(Finding::new("target-out-of-range", message));
            } else if let Some(asset) = target.asset().filter(|asset| !is_base_cash(asset)) {
                refused.extend(aim.set(asset, weight(wanted)).err());
            } else {
                aim.cash = Some(weight(wanted));
            }
        }
        // A host may list its cash among the positions. Here cash is what the others leave.
        let rows = aim.book.into_vec().into_iter().zip(aim.named);
        let (book, named): (Vec<_>, _) = rows.filter(|(row, _)| row.asset.class != Some(AssetClass::Cash)).unzip();
        (aim.book, aim.named) = (book.into_iter().collect(), named);
        if refused.is_empty() { Ok(aim) } else { Err(refused) }
    }

    /// A later target for the same position overwrites an earlier one.
    fn set(&mut self, asset: &Asset, wanted: Decimal) -> Result<(), Finding> {
        let listing = Listing::from(asset);
        check_symbol(&asset.symbol).map_err(|cause| Finding::new("bad-symbol", cause))?;
        if asset.class == AssetClass::Cash {
            return Err(Finding::new(
                "unsupported-target",
                format!("{asset} is cash, which only cash-weight can target"),
            ));
        }
        let index = match self.book.find(&listing) {
            Match::One(index) => index,
            Match::Several(names) => return Err(Finding::new("ambiguous-asset", listing.ambiguous(&names))),
            Match::None => {
                self.named.push(true);
                self.book.push(Exposure::held(listing.clone(), Decimal::ZERO))
            }
        };
        let position = &mut self.book[index];
        position.asset = position.asset.completed_by(&listing);
        position.classes.insert(asset.class);
        position.after = wanted;
        self.named[index] = true;
        Ok(())
    }

    /// Meets a cash target by selling the same share of each long position that no target names. It never buys.
    fn raise_cash(&mut self, notes: &mut Vec<Finding>) -> Result<(), Finding> {
        /// Weights written to four places need not add up exactly.
        const ROUNDING: Decimal = Decimal::from_parts(5, 0, 0, false, 4);
        let Some(wanted) = self.cash else { return Ok(()) };
        let left = Decimal::ONE - self.book.iter().map(|position| &position.after).chain(&self.others).sum::<Decimal>();
        let unnamed =
            self.book.iter_mut().zip(&self.named).filter(|(row, named)| !**named && row.after > Decimal::ZERO);
        let sellable: Vec<&mut Exposure> = unnamed.map(|(row, _)| row).collect();
        let (lacking, available) = (wanted - left, sellable.iter().map(|row| row.after).sum::<Decimal>());
        if lacking > available + ROUNDING {
            let message =
                format!("the targets leave at most {} in cash, not {}", percent(left + available), percent(wanted));
            return Err(Finding::new("targets-inconsistent", message));
        }
        if lacking < -ROUNDING {
            let message =
                format!("cash stays at {}, not {}: only a named asset is ever bought", percent(left), percent(wanted));
            notes.push(Finding::new("cash-target-unmet", message));
        } else if lacking > ROUNDING {
            let kept = if available - lacking > ROUNDING { (available - lacking) / available } else { Decimal::ZERO };
            sellable.into_iter().for_each(|row| row.after = (row.after * kept).trunc_with_scale(12));
        }
        Ok(())
    }

    /// Leaving a long position breaches nothing, so it needs no weights.
    fn exits_only(&self, case: &Case) -> Option<Vec<Order>> {
        let long =
            case.book.positions.iter().filter(|held| held.quantity.or(held.weight).is_some_and(|size| size > 0.0));
        let long: ByAsset<Exposure> = long.map(|held| Exposure::held(held.into(), Decimal::ZERO)).collect();
        let is_long = |position: &Exposure| long.find(&position.asset) != Match::None;
        let named = self.book.iter().zip(&self.named).filter(|(_, named)| **named);
        let exits =
            named.map(|(position, _)| (position.after.is_zero() && is_long(position)).then(|| order(position, None)));
        exits.collect::<Option<_>>().filter(|_| self.cash.is_none())
    }
}

fn order(position: &Exposure, from: Option<Decimal>) -> Order {
    Order {
        order_id: String::new(),
        side: if from.is_some_and(|from| position.after > from) { Side::Buy } else { Side::Sell },
        asset: position.asset.asset(),
        class_assumed: position.asset.class.is_none(),
        from_weight: from.map(float),
        target_weight: float(position.after),
    }
}

fn numbered(case: &Case, mut orders: Vec<Order>) -> Vec<Order> {
    orders.sort_by_key(|order| order.side);
    orders.into_iter().enumerate().map(|(index, order)| Order { order_id: case.id("ord", index), ..order }).collect()
}
