//! Orders under a standing approval. They fill at the first close that their manager could not have seen, and are
//! dated at that close, so the result does not depend on when anybody looks.

use jiff::{SignedDuration, Timestamp};

use super::review::Review;
use crate::db::{Fund, StoredOrders};
use crate::model::{DAY, FundError, Judgement, Listing, OrderSet, OrderState, Result, Trade, bar_day, earliest_close};
use crate::operations::market::{Market, known};

/// How long they wait for that close to be imported.
pub(super) const SHELF_LIFE: SignedDuration = SignedDuration::from_hours(30 * 24);

/// What an import of prices, or a person's word on a jump, can still mend.
const PASSING_DOUBTS: [&str; 3] = ["no-price", "book-unpriced", "suspected-split"];

/// Waiting orders whose close has come.
struct Due {
    at: Timestamp,
    sealed_at: Timestamp,
    instance_id: String,
    stored: StoredOrders,
}

impl Fund {
    /// The person who has approved all orders on a paper portfolio in advance, if anybody has.
    pub fn standing_approver(&self, portfolio: &str) -> Result<Option<String>> {
        self.read(|db| db.standing_approver(portfolio))
    }

    /// Whether a judgement's orders are approved in advance.
    pub fn has_standing_approval(&self, decision_id: &str) -> Result<bool> {
        self.read(|db| db.has_standing_approval(decision_id))
    }

    /// Fills the orders under a standing approval whose close can be read by now, and lets those lapse that the mandate
    /// does not allow at that close. Returns the ones that were filled. It asks for prices only if some wait.
    pub fn fill_standing_orders(&self) -> Result<Vec<OrderSet>> {
        let mut filled = Vec::new();
        for portfolio in self.read(|db| db.standing_approvals_in_use())?.keys() {
            filled.extend(self.fill_standing_orders_on(portfolio)?);
        }
        Ok(filled)
    }

    /// The orders under a standing approval that have waited for more than a week, which no holiday explains.
    pub fn overdue_standing_orders(&self) -> Result<Vec<OrderSet>> {
        let (mut open, standing) = (self.orders(false)?, self.read(|db| db.standing_approvals_in_use())?);
        open.retain(|set| standing.contains_key(&set.portfolio) && set.state == OrderState::Waiting);
        open.retain(|set| set.lapses_at - SHELF_LIFE + DAY * 7 < self.now());
        Ok(open)
    }

    pub(crate) fn fill_standing_orders_on(&self, portfolio: &str) -> Result<Vec<OrderSet>> {
        let Some(approver) = self.checked(|| self.standing_approver(portfolio))? else { return Ok(Vec::new()) };
        let mut filled = Vec::new();
        for due in self.due_orders(portfolio)? {
            match self.fill(portfolio, &due, &approver) {
                Ok(set) => filled.extend(set),
                // Another process was first, or they had lapsed by that close.
                Err(FundError::NotWaiting { .. }) => {}
                Err(error) => return Err(error),
            }
        }

        // Only now, since a close may have come in time and not been looked at.
        if !self.read(|db| db.overdue_orders_on(portfolio))?.is_empty() {
            self.write(|db| {
                let mut overdue = db.overdue_orders_on(portfolio)?.into_iter();
                overdue.try_for_each(|stored| db.lapse(stored, "no close let them fill in 30 days"))
            })?;
        }
        Ok(filled)
    }

    /// Makes the fills that are due on an instance's portfolio, before a change that lets its waiting orders lapse.
    pub(crate) fn fill_before_changing(&self, instance: &str) {
        // A portfolio whose orders cannot be filled must not keep its manager from being moved or removed.
        let _ = self.instance(instance).and_then(|instance| self.fill_standing_orders_on(&instance.portfolio));
    }

    /// In the order of their closes.
    fn due_orders(&self, portfolio: &str) -> Result<Vec<Due>> {
        let now = self.now();
        let waiting = self.read(|db| db.open_orders_on(portfolio))?;
        let since = waiting.iter().map(|stored| stored.lapses - SHELF_LIFE).min().unwrap_or(now);
        let market = self.market(portfolio).remembering(since, now);

        let mut due = Vec::new();
        for stored in waiting {
            let Judgement { run, ruling, .. } = match self.read(|db| db.entry(stored.seq)) {
                // `orders list` reports it, and the portfolio's other orders still fill.
                Err(FundError::JournalDamaged(_)) => continue,
                read => read?.0,
            };
            let sealed_at = run.sealed_at.unwrap_or(now);
            let closes = ruling.orders.iter().map(|order| first_unseen_close(&market, &order.into(), sealed_at, now));
            let closes = closes.collect::<Result<Option<Vec<Timestamp>>>>()?;

            // A judgement's orders are sized together, so they wait for the last of their closes.
            if let Some(at) = closes.and_then(|closes| closes.into_iter().max()) {
                due.push(Due { at, sealed_at, instance_id: run.instance_id, stored });
            }
        }
        due.sort_by_key(|due| (due.at, due.stored.seq));
        Ok(due)
    }

    fn fill(&self, portfolio: &str, due: &Due, approver: &str) -> Result<Option<OrderSet>> {
        let id = &due.stored.id;
        loop {
            // A close that is imported late cannot slip a trade under what the book has been through since.
            let at = self.read(|db| db.last_activity(portfolio))?.map_or(due.at, |last| last.max(due.at));
            if at > self.now() {
                return Ok(None);
            }

            let review = self.checked(|| self.review_at(id, at))?;
            if must_wait(&review, due.sealed_at) {
                return Ok(None);
            }
            if let Some(obstacle) = review.obstacles.first() {
                let reason = format!("they could not be filled at their close: {}", obstacle.message);
                return self.write(|db| db.lapse(db.still_waiting(id, at)?, &reason)).map(|()| None);
            }

            if let Some(filled) = self.carry_out(&review, approver)? {
                self.lapse_overtaken(due)?;
                return Ok(Some(filled));
            }
        }
    }

    /// Older orders that filled after these would undo the manager's later word.
    fn lapse_overtaken(&self, filled: &Due) -> Result<()> {
        let reason = format!("the manager's later orders, {}, were filled first", filled.stored.id);
        self.write(|db| {
            let waiting = db.waiting_orders_of(&filled.instance_id)?.into_iter();
            waiting.filter(|older| older.seq < filled.stored.seq).try_for_each(|older| db.lapse(older, &reason))
        })
    }
}

/// When the first close of `asset` that came after `sealed_at` became readable, if it has by `now`.
fn first_unseen_close(
    market: &Market,
    asset: &Listing,
    sealed_at: Timestamp,
    now: Timestamp,
) -> Result<Option<Timestamp>> {
    let profile = market.profile(asset)?;
    let Ok(priced) = known(market.bars_of(&profile, sealed_at - DAY * 2, now, now, None))? else { return Ok(None) };

    let series = priced.value;
    let unseen =
        series.bars.iter().find(|bar| earliest_close(bar_day(bar.start), &profile.asset, &series.currency) > sealed_at);
    Ok(unseen.map(|bar| bar.readable_at()))
}

fn must_wait(review: &Review, sealed_at: Timestamp) -> bool {
    // The book may be marked by another source than the one that had the new close.
    let was_seen =
        |trade: &Trade| earliest_close(bar_day(trade.price_as_of), &trade.asset, &trade.currency) <= sealed_at;
    let flags = review.trades.iter().flat_map(|trade| &trade.flags).chain(&review.flags);
    review.trades.iter().any(was_seen)
        || flags.chain(&review.obstacles).any(|finding| PASSING_DOUBTS.contains(&&*finding.code))
}
