//! Handed-over orders settle by the quantities that imports show.
//!
//! What they have shown is always worked out afresh from the ledger, so a statement or a split that comes late, or is
//! taken back, gives what it would have given in its turn.

use std::cmp::Reverse;
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use rust_decimal::Decimal;
use serde_json::json;

use super::SHELF_LIFE;
use crate::db::{Db, StoredOrders};
use crate::model::amounts::scaled;
use crate::model::{
    ActionsByAsset, Answer, ByAsset, DatedAction, Fill, Holding, Listing, OrderSet, OrderState, Restatement, Result,
    Statement, left_of,
};

const MILLISECOND: SignedDuration = SignedDuration::from_millis(1);

/// Handed-over orders, while the imports since are gone through.
struct Tracked {
    stored: StoredOrders,
    /// When they were approved, and that journal entry.
    approved: (Timestamp, i64),
    trades: Vec<TrackedTrade>,
    /// Whether an import has followed them.
    seen: bool,
    ending: Option<(OrderState, Timestamp)>,
}

struct TrackedTrade {
    fill: Fill,
    actions: Arc<[DatedAction]>,
    /// By how much imports have changed the holding, in the shares that it was approved in.
    observed: Decimal,
}

/// The open trades in one asset, oldest first.
struct Claims<'a> {
    asset: Listing,
    trades: Vec<&'a mut TrackedTrade>,
}

impl AsRef<Listing> for Claims<'_> {
    fn as_ref(&self) -> &Listing {
        &self.asset
    }
}

impl Db<'_> {
    /// Settles a portfolio's handed-over orders, after a change to its ledger from `since` on. Returns those that changed.
    pub fn settle(&self, portfolio: &str, since: Timestamp) -> Result<Vec<OrderSet>> {
        let sets = self.handed_over_since(portfolio, since)?;
        let trades = sets.iter().flat_map(|stored| &stored.body.answer.trades);
        let actions = self.actions_of(portfolio, trades.map(|trade| &trade.asset))?;
        let mut sets = sets.into_iter().map(|stored| self.track(stored, &actions)).collect::<Result<Vec<_>>>()?;
        sets.sort_by_key(|set| set.approved);
        let Some((first, _)) = sets.first().map(|set| set.approved) else { return Ok(Vec::new()) };

        let (mut later, mut open) = (sets.iter_mut().peekable(), Vec::new());
        for restatement in self.timeline(portfolio, first, self.now)?.restatements() {
            let moment = (restatement.at, restatement.seq);
            open.extend(std::iter::from_fn(|| later.next_if(|set| set.approved < moment)));
            open.retain(|set| set.is_open_at(restatement.at));
            observe(&mut open, &restatement);
        }

        let mut changed = Vec::new();
        for set in sets.into_iter().filter(|set| !is_final(&set.stored)) {
            changed.extend(self.store_progress(set)?);
        }
        Ok(changed)
    }

    /// What is left of a portfolio's handed-over orders, in the shares that they were approved in.
    pub(super) fn open_fills(&self, portfolio: &str) -> Result<Vec<Fill>> {
        let mut open = Vec::new();
        for stored in self.open_orders_on(portfolio)?.iter().filter(|stored| stored.state == OrderState::HandedOver) {
            let remaining = stored.body.answer.remaining();
            let fills = self.approved_fills(stored)?.into_iter().zip(remaining);
            open.extend(fills.filter(|(_, left)| !left.is_zero()).map(|(fill, left)| fill.part(left)));
        }
        Ok(open)
    }

    /// Those that were open at or after `since`, and all that were open beside them, since they share what imports show.
    fn handed_over_since(&self, portfolio: &str, mut since: Timestamp) -> Result<Vec<StoredOrders>> {
        let mut read_from = since;
        loop {
            let just_before = read_from.checked_sub(MILLISECOND).unwrap_or(read_from);
            let mut sets = self.orders_open_at(portfolio, Timestamp::MAX, just_before)?;
            sets.retain(|stored| stored.state != OrderState::Filled && !stored.body.answer.trades.is_empty());

            let closed = |stored: &StoredOrders| stored.closed.unwrap_or(Timestamp::MAX);
            sets.sort_by_key(|stored| Reverse(closed(stored)));
            sets.retain(|stored| {
                let was_open = closed(stored) >= since;
                if was_open {
                    since = since.min(approved(stored).0);
                }
                was_open
            });
            if since >= read_from {
                return Ok(sets);
            }
            // Each reading goes twice as far back, so a long chain of overlapping orders takes only a few.
            read_from = since.checked_sub(self.now.duration_since(since).abs()).unwrap_or(since);
        }
    }

    /// One for each trade.
    fn approved_fills(&self, stored: &StoredOrders) -> Result<Vec<Fill>> {
        let (at, seq) = approved(stored);
        let mut fills = Vec::new();
        for (index, trade) in stored.body.answer.trades.iter().enumerate() {
            let basis = stored.body.bases.get(index).copied().map_or_else(|| self.basis_of_format_1(trade, at), Ok)?;
            fills.push(trade.fill(at, seq, basis));
        }
        Ok(fills)
    }

    fn track(&self, stored: StoredOrders, actions: &ActionsByAsset) -> Result<Tracked> {
        let mut trades = Vec::new();
        for (index, mut fill) in self.approved_fills(&stored)?.into_iter().enumerate() {
            if is_final(&stored) {
                // They keep what they were shown, and claim no more.
                fill.quantity = stored.body.answer.observed.get(index).copied().unwrap_or_default();
            }
            let actions = actions[&fill.asset].clone();
            trades.push(TrackedTrade { fill, actions, observed: Decimal::ZERO });
        }
        Ok(Tracked { approved: approved(&stored), stored, trades, seen: false, ending: None })
    }

    fn store_progress(
        &self,
        Tracked { mut stored, approved, trades, seen, ending }: Tracked,
    ) -> Result<Option<OrderSet>> {
        let observed: Vec<Decimal> = trades.iter().filter(|_| seen).map(|trade| trade.observed).collect();
        let (state, closed) = ending.map_or((OrderState::HandedOver, None), |(state, at)| (state, Some(at)));
        if (state, closed, &observed) == (stored.state, stored.closed, &stored.body.answer.observed) {
            return Ok(None);
        }

        let reason = "an import five days or more after the approval did not show all of them";
        let reason = (state == OrderState::Lapsed).then_some(reason);
        match state {
            OrderState::Settled => {
                self.append("orders-settled", json!({"decisionId": stored.id, "observed": observed}))
            }
            OrderState::Lapsed => {
                self.append("orders-lapsed", json!({"decisionId": stored.id, "observed": observed, "reason": reason}))
            }
            _ => self.append("orders-observed", json!({"decisionId": stored.id, "observed": observed})),
        }?;

        stored.body.answer = Answer { observed, reason: reason.map(Into::into), ..stored.body.answer };
        stored.body.approval = Some(approved.1);
        self.store_answer(&stored.id, state, closed, &stored.body)?;
        self.order_set(self.find_orders(&stored.id)?, self.now).map(Some)
    }
}

/// Format 1 did not keep the approval's entry, and the judgement's is the last that surely came before it.
fn approved(stored: &StoredOrders) -> (Timestamp, i64) {
    (stored.body.answer.answered_at.unwrap_or(Timestamp::MAX), stored.body.approval.unwrap_or(stored.seq))
}

/// Orders that were cancelled stay closed, and so do those that a fund of format 1 settled.
fn is_final(stored: &StoredOrders) -> bool {
    stored.state == OrderState::Rejected || (stored.closed.is_some() && stored.body.approval.is_none())
}

/// Shares out what one import changed among the orders that were open, and closes those that it completes or outlasts.
fn observe(open: &mut [&mut Tracked], Restatement { at, before, after, .. }: &Restatement) {
    let mut claims = ByAsset::default();
    for trade in open.iter_mut().flat_map(|set| &mut set.trades).filter(|trade| !trade.left().is_zero()) {
        let index =
            claims.find_or_push(&trade.fill.asset, || Claims { asset: trade.fill.asset.clone(), trades: Vec::new() });
        claims[index].trades.push(trade);
    }
    let (before, after) = (holdings(before), holdings(after));
    for Claims { asset, trades } in claims.into_vec() {
        let quantity = |held: &ByAsset<&Holding>| held.get(&asset).map_or(Decimal::ZERO, |holding| holding.quantity);
        share_out(quantity(&after) - quantity(&before), trades, *at);
    }

    for set in open {
        set.seen = true;
        if set.trades.iter().all(|trade| trade.left().is_zero()) {
            set.ending = Some((OrderState::Settled, *at));
        } else if at.duration_since(set.approved.0) >= SHELF_LIFE {
            set.ending = Some((OrderState::Lapsed, *at));
        }
    }
}

fn holdings(statement: &Statement) -> ByAsset<&Holding> {
    statement.ledger.holdings.iter().collect()
}

/// Gives the change in one holding to the trades in its direction, oldest first. The last of them gets any excess.
fn share_out(mut change: Decimal, mut trades: Vec<&mut TrackedTrade>, at: Timestamp) {
    if change.is_zero() {
        return;
    }
    // Buys and sales that were all placed show only as their sum.
    if change == trades.iter().map(|trade| trade.left_at(at)).sum::<Decimal>() {
        return trades.into_iter().for_each(|trade| trade.observed += trade.left());
    }

    trades.retain(|trade| trade.fill.quantity.is_sign_negative() == change.is_sign_negative());
    let last = trades.len().saturating_sub(1);
    for (index, trade) in trades.into_iter().enumerate() {
        let taken = if index == last || change.abs() < trade.left_at(at).abs() { change } else { trade.left_at(at) };
        let as_approved = taken.checked_div(trade.fill.split_by(at, &trade.actions)).unwrap_or(taken);
        trade.observed = (trade.observed + as_approved).round_dp(12).normalize();
        change -= taken;
    }
}

impl Tracked {
    /// For an instant after their approval.
    fn is_open_at(&self, at: Timestamp) -> bool {
        let is_cut_off = is_final(&self.stored) && self.stored.closed.is_some_and(|closed| closed < at);
        self.ending.is_none() && !is_cut_off
    }
}

impl TrackedTrade {
    fn left(&self) -> Decimal {
        left_of(self.fill.quantity, self.observed)
    }

    /// The same in the shares of `at`.
    fn left_at(&self, at: Timestamp) -> Decimal {
        scaled(self.left(), self.fill.split_by(at, &self.actions))
    }
}
