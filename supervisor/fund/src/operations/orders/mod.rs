//! A judgement's orders, which wait together for a person and are approved, rejected or let lapse together.

mod approval;
mod flags;
mod review;
mod settlement;
mod standing;

use jiff::{SignedDuration, Timestamp};
use serde::de::IgnoredAny;
use serde_json::json;

pub(super) use self::approval::check_person;
pub use self::review::Review;
use crate::db::{Db, Fund, StoredOrders};
use crate::model::{Answer, FundError, Judgement, OrderSet, OrderState, Result, Ruling, Run};

/// How long orders wait to be approved, and then to be placed: enough for a long weekend.
const SHELF_LIFE: SignedDuration = SignedDuration::from_hours(5 * 24);

impl Fund {
    /// The orders that wait for a person, oldest first.
    pub fn waiting_orders(&self) -> Result<Vec<OrderSet>> {
        let (mut open, standing) = (self.orders(false)?, self.read(|db| db.standing_approvals_in_use())?);
        open.retain(|set| set.state == OrderState::Waiting && !standing.contains_key(&set.portfolio));
        Ok(open)
    }

    /// The orders that wait or were handed over, or else all that there ever were, oldest first. Those whose entry is
    /// damaged are left out; [`Self::damaged_orders`] has them.
    pub fn orders(&self, closed_too: bool) -> Result<Vec<OrderSet>> {
        self.lapse_stale_orders()?;
        self.read(|db| db.sound_order_sets(db.all_orders(closed_too)?, db.now))
    }

    /// The id of each set that [`Self::orders`] leaves out, and why.
    pub fn damaged_orders(&self, closed_too: bool) -> Result<Vec<(String, FundError)>> {
        self.read(|db| {
            let damaged = |stored: StoredOrders| Some((stored.id, db.entry::<IgnoredAny>(stored.seq).err()?));
            Ok(db.all_orders(closed_too)?.into_iter().filter_map(damaged).collect())
        })
    }

    /// Finds orders by the id of their decision, of their run or of one of them.
    pub fn order_set(&self, id: &str) -> Result<OrderSet> {
        self.lapse_stale_orders()?;
        self.read(|db| db.order_set(db.find_orders(id)?, db.now))
    }

    /// The orders on `run`'s book that were waiting or handed over at `as_of`.
    pub fn pending_orders(&self, run: &Run, as_of: Timestamp) -> Result<Vec<OrderSet>> {
        self.read(|db| {
            let mut stored = db.orders_open_at(&run.scope, run.mode.horizon(as_of), as_of)?;
            stored.retain(|stored| stored.state_at(as_of) != OrderState::Lapsed);
            db.sound_order_sets(stored, as_of)
        })
    }

    fn lapse_stale_orders(&self) -> Result<()> {
        let stale = |db: &Db| db.overdue_orders();
        if self.read(stale)?.is_empty() {
            return Ok(());
        }
        // They read as lapsed whether or not that is written down, so damage need not stop a listing here.
        self.write(|db| stale(db)?.into_iter().try_for_each(|stored| db.lapse(stored, "nobody answered in five days")))
            .or_else(|error| {
                if matches!(error, FundError::Damaged(_) | FundError::JournalDamaged(_)) { Ok(()) } else { Err(error) }
            })
    }
}

impl Db<'_> {
    fn sound_order_sets(&self, stored: Vec<StoredOrders>, at: Timestamp) -> Result<Vec<OrderSet>> {
        let sets = stored.into_iter().map(|stored| self.order_set(stored, at));
        sets.filter(|set| !matches!(set, Err(FundError::JournalDamaged(_)))).collect()
    }

    fn order_set(&self, stored: StoredOrders, at: Timestamp) -> Result<OrderSet> {
        let (judgement, _) = self.entry::<Judgement>(stored.seq)?;
        let conclusion = judgement.proposal()?.rationale.conclusion;
        let Judgement { run, ruling, .. } = judgement;
        Ok(OrderSet {
            state: stored.state_at(at),
            id: stored.id,
            run_id: run.id,
            instance_id: run.instance_id,
            instance: run.instance,
            portfolio: run.portfolio,
            action: ruling.action,
            conclusion,
            as_of: run.as_of,
            lapses_at: stored.lapses,
            orders: ruling.orders,
            answer: stored.body.answer,
        })
    }

    /// Lets a ruling's orders wait, in the place of any that the same instance still had waiting.
    pub fn queue_orders(&self, run: &Run, ruling: &Ruling, seq: i64) -> Result<()> {
        if ruling.orders.is_empty() {
            return Ok(());
        }
        // These are approved already. Replacing them would starve a manager that judges again before each close is in.
        if self.standing_approver(&run.portfolio)?.is_some() {
            return self.insert_orders(run, &ruling.decision_id, seq, self.now + standing::SHELF_LIFE);
        }

        self.lapse_orders_of(
            &run.instance_id,
            &format!("the manager's next orders, {}, took their place", ruling.decision_id),
        )?;
        self.insert_orders(run, &ruling.decision_id, seq, self.now + SHELF_LIFE)
    }

    pub fn lapse_orders_of(&self, instance_id: &str, reason: &str) -> Result<()> {
        self.waiting_orders_of(instance_id)?.into_iter().try_for_each(|stored| self.lapse(stored, reason))
    }

    fn lapse(&self, stored: StoredOrders, reason: &str) -> Result<()> {
        self.append("orders-lapsed", json!({"decisionId": stored.id, "reason": reason}))?;
        let answer = Answer { reason: Some(reason.into()), ..Answer::default() };
        self.store_answer(&stored.id, OrderState::Lapsed, Some(stored.lapses.min(self.now)), &answer.into())
    }
}
