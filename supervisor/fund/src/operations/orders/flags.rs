//! What an approver should know, though it does not stand in the way.

use std::collections::BTreeMap;

use aumos_amp::invocation::{Assignment, AssignmentState};
use aumos_amp::{Action, AssetClass, Target};
use jiff::{SignedDuration, Timestamp};
use rust_decimal::Decimal;

use crate::db::{Db, Declared};
use crate::model::amounts::{DUST, money, percent, weight};
use crate::model::{
    ByAsset, Finding, Judgement, Listing, Match, Order, OtherHolding, Result, Run, Side, Trade, home_currency, region,
};
use crate::operations::sizing::SizedTrade;
use crate::operations::valuer::{Origin, Unit, Valuer};

/// A close or a rate older than this is flagged.
const STALE: SignedDuration = SignedDuration::from_hours(7 * 24);

/// A trade misses its target if it ends this share of the portfolio away from it, or this share of the way there.
const MISS_OF_PORTFOLIO: Decimal = Decimal::from_parts(5, 0, 0, false, 3);
const MISS_OF_CHANGE: Decimal = Decimal::from_parts(1, 0, 0, false, 1);

/// Flags each doubtful price that `valuer` has used: on its trade if it has one. Returns the rest.
pub(super) fn of_prices(trades: &mut [SizedTrade], valuer: &Valuer, jumps_since: Timestamp) -> Result<Vec<Finding>> {
    let stale_rates = valuer.rates().filter(|(_, rate)| valuer.at.duration_since(rate.valid_from) > STALE);
    let mut of_book = Vec::from_iter(stale_rates.map(|(currency, rate)| {
        Finding::new("stale-rate", format!("{currency} is valued at a rate from {}", rate.valid_from.strftime("%F")))
    }));

    let mut traded: BTreeMap<_, _> =
        trades.iter_mut().map(|sized| (sized.trade.asset.clone(), &mut sized.trade.flags)).collect();
    for (asset, unit) in valuer.units() {
        let flags = traded.remove(asset).unwrap_or(&mut of_book);
        flags.extend(of_price(asset, unit, valuer)?);
        let jumps = valuer.market.suspected_splits(asset, jumps_since, valuer.at)?;
        flags.extend(jumps.iter().map(|jump| Finding::new("suspected-split", jump.to_string())));
    }

    of_book.extend(valuer.market.failures().into_iter().map(|(source, cause)| {
        Finding::new(
            "actions-unknown",
            format!("{source} did not give its splits and dividends, so some may be missing ({cause})"),
        )
    }));
    Ok(of_book)
}

/// Flags the bonds and options whose stated values are old.
pub(super) fn of_others(others: &[OtherHolding], at: Timestamp) -> impl Iterator<Item = Finding> {
    others.iter().filter(move |other| at.duration_since(other.as_of) > STALE).map(|other| {
        let (name, day) = (&other.name, other.as_of.strftime("%F"));
        Finding::new("stale-price", format!("{name} is valued as your broker's file had it on {day}"))
    })
}

fn of_price(asset: &Listing, unit: &Unit, valuer: &Valuer) -> Result<Vec<Finding>> {
    let (day, mut flags) = (unit.basis.day, Vec::new());
    if unit.origin == Origin::Stated {
        let message = format!("{asset} has no close, so it is valued as your broker's file had it on {day}");
        flags.push(Finding::new("stated-value", message));
    } else if valuer.at.duration_since(unit.dated) > STALE {
        flags.push(Finding::new("stale-price", format!("the last close of {asset} is from {day}")));
    }
    if unit.origin == Origin::Broker && unit.currency == "USD" && valuer.market.profile(asset)?.asset.is_unplaced() {
        let message =
            format!("{asset} names no market or currency, so it is priced as the American share of that symbol");
        flags.push(Finding::new("venue-assumed", message));
    }
    Ok(flags)
}

/// Flags the trades of the judgement that is journal entry `seq`.
pub(super) fn of_trades(db: &Db, trades: &mut [SizedTrade], judgement: &Judgement, seq: i64) -> Result<()> {
    let mut reversals = reversals(db, trades, &judgement.run, seq)?;
    let declared = db.declared(&judgement.run.instance_id)?;
    let orders: BTreeMap<_, _> = judgement.ruling.orders.iter().map(|order| (&order.order_id, order)).collect();
    let assets = trades.iter().map(|sized| &sized.trade.asset);
    let assignments = db.assignments(&judgement.run.portfolio, assets, db.now)?;
    for (index, SizedTrade { trade, held, .. }) in trades.iter_mut().enumerate() {
        let (assignment, _) = assignments.of(&trade.asset);
        let unassigned =
            if held.is_zero() { None } else { not_assigned(db, &judgement.run, &trade.asset, assignment)? };
        let outside =
            declared.as_ref().and_then(|declared| outside(declared, orders[&trade.order_id], trade, &judgement.run));
        let found = [unassigned, outside, reversals.remove(&index), miss(trade), exchange(trade)];
        trade.flags.splice(0..0, found.into_iter().flatten());
    }
    Ok(())
}

/// Turns what a set's buys would break on their own into a warning.
pub(super) fn sell_first(breach: &Finding) -> Finding {
    Finding::new("sell-first", format!("place the buys only once the sales have filled: without them, {breach}"))
}

fn not_assigned(db: &Db, run: &Run, asset: &Listing, assignment: Assignment) -> Result<Option<Finding>> {
    if assignment.manager_instance_id.as_ref() == Some(&run.instance_id) {
        return Ok(None);
    }
    let keeper = assignment.manager_instance_id.map(|id| db.find_instance(&id)).transpose()?.flatten();
    let whose = match (keeper, assignment.state) {
        (Some(keeper), _) => format!("{} looks after it", keeper.name),
        (None, AssignmentState::Departed) => "its manager was removed".into(),
        (None, _) => "it is your own".into(),
    };
    Ok(Some(Finding::new("not-assigned", format!("{asset} is not assigned to {}: {whose}", run.instance))))
}

/// A trade of a class or on a market that the investor was not told its manager trades in.
fn outside(Declared { classes, markets }: &Declared, order: &Order, trade: &Trade, run: &Run) -> Option<Finding> {
    let ordered = Listing::from(order).canonical();
    let asset = trade.asset.canonical().completed_by(&ordered);
    let class = asset.class.into_iter().chain(ordered.class).find(|class| !classes.contains(class));

    // With no market, all that is known is the currency that it trades in.
    let trades_there = |declared: &String| match &asset.market {
        Some(market) => declared == market || declared == region(market) || region(declared) == market,
        None => {
            asset.class == Some(AssetClass::Crypto) || home_currency(declared).is_none_or(|home| home == trade.currency)
        }
    };
    let found = match (class, &asset.market) {
        (Some(class), _) => class.to_string(),
        _ if markets.iter().any(trades_there) => return None,
        (None, Some(market)) => format!("on {market}"),
        (None, None) => format!("traded in {}", trade.currency),
    };

    let classes: Vec<&str> = classes.iter().map(|class| class.as_str()).collect();
    let message = format!(
        "{} is {found}, and {} declared {} on {}",
        trade.asset,
        run.instance,
        classes.join(", "),
        markets.join(", ")
    );
    Some(Finding::new("outside-declared", message))
}

fn miss(trade: &Trade) -> Option<Finding> {
    let (from, reached, target) = (trade.from_weight?, trade.resulting_weight?, trade.target_weight);
    let tolerated = MISS_OF_PORTFOLIO.min((target - from).abs() * MISS_OF_CHANGE);
    let how = if trade.quantity.is_zero() { "is not traded, and stays at" } else { "comes to" };
    let message = format!("{} {how} {}, where the target is {}", trade.asset, percent(reached), percent(target));
    ((reached - target).abs() > tolerated + DUST).then(|| Finding::new("misses-target", message))
}

fn exchange(trade: &Trade) -> Option<Finding> {
    let foreign = trade.cash.iter().filter(|(currency, _)| **currency != trade.currency);
    let spent: Vec<String> = foreign.map(|(currency, amount)| money(-amount, currency).to_string()).collect();
    let paid_as_held = trade.cash.get(&trade.currency).copied().unwrap_or_default();
    let lacking = money(trade.quantity.saturating_mul(trade.price) + paid_as_held, &trade.currency);
    let message =
        format!("{} costs {lacking} more than is held, so convert {} first", trade.asset, spent.join(" and "));
    (!spent.is_empty()).then(|| Finding::new("convert-cash", message))
}

/// By index, the trades that the same manager's latest word on their asset goes against. Such a judgement has no orders
/// to take the place of these if it was overruled, or if it left a position that is not held yet.
fn reversals(db: &Db, trades: &[SizedTrade], run: &Run, seq: i64) -> Result<BTreeMap<usize, Finding>> {
    let trades: ByAsset<&Trade> = trades.iter().map(|sized| &sized.trade).collect();
    let mut reversed = BTreeMap::new();
    for later in db.decisions_after(run, seq)? {
        let (later, _) = db.entry::<Judgement>(later)?;
        let proposal = later.proposal()?;
        let targets = proposal.target.iter().chain(&proposal.targets).filter_map(|target| match target {
            Target::PositionWeight { asset, target_weight } => Some((asset, Some(weight(*target_weight)))),
            Target::Exit { asset } => Some((asset, Some(Decimal::ZERO))),
            Target::CashWeight { .. } => None,
        });
        let subject = proposal.subject.iter().filter(|_| matches!(proposal.action, Action::Buy | Action::Sell));
        for (asset, wanted) in subject.map(|asset| (asset, None)).chain(targets) {
            let Match::One(index) = trades.find(&asset.into()) else { continue };
            let Trade { asset, side, target_weight, .. } = trades[index];
            let (against, word) = match wanted {
                Some(wanted) if *side == Side::Buy => (wanted < *target_weight, percent(wanted)),
                Some(wanted) => (wanted > *target_weight, percent(wanted)),
                None => ((proposal.action == Action::Buy) != (*side == Side::Buy), proposal.action.to_string()),
            };
            let (id, day) = (&later.ruling.decision_id, later.run.as_of.strftime("%F"));
            let message =
                format!("{} has since changed its mind: on {day} it said {word} for {asset} ({id})", run.instance);
            reversed.remove(&index);
            reversed.extend(against.then(|| (index, Finding::new("judgement-reversed", message))));
        }
    }
    Ok(reversed)
}
