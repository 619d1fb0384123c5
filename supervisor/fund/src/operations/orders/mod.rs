//! A judgement's orders, which wait together for a person and are approved, rejected or let lapse together.

mod approval;
mod review;
mod sizing;

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Row, params};
use serde_json::json;

pub use self::review::Review;
use crate::db::{At, Db, Fund, Json};
use crate::model::{Answer, FundError, Judgement, OrderSet, OrderState, Result, Ruling, Run};

/// How long orders wait: enough for a long weekend.
const SHELF_LIFE: SignedDuration = SignedDuration::from_hours(5 * 24);

const COLUMNS: &str = "id, seq, lapses, closed, state, body";

struct Stored {
    id: String,
    /// The judgement's journal entry, which alone says what was ordered.
    seq: i64,
    lapses: Timestamp,
    /// When they stopped being pending.
    closed: Option<Timestamp>,
    state: OrderState,
    answer: Answer,
}

impl Stored {
    fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            seq: row.get(1)?,
            lapses: row.get::<_, At>(2)?.0,
            closed: row.get::<_, Option<At>>(3)?.map(|closed| closed.0),
            state: row.get::<_, Json<_>>(4)?.0,
            answer: row.get::<_, Json<_>>(5)?.0,
        })
    }

    /// Orders are stale once their time is up, whether or not anybody has written that down yet.
    fn state_at(&self, at: Timestamp) -> OrderState {
        if self.closed.is_some_and(|closed| closed <= at) {
            self.state
        } else if self.answer.answered_at.is_some_and(|approved| approved <= at) {
            OrderState::HandedOver
        } else if self.lapses <= at {
            OrderState::Lapsed
        } else {
            OrderState::Waiting
        }
    }
}

impl Fund {
    /// The orders that wait for a person, oldest first.
    pub fn waiting_orders(&self) -> Result<Vec<OrderSet>> {
        let mut open = self.orders(false)?;
        open.retain(|set| set.state == OrderState::Waiting);
        Ok(open)
    }

    /// The orders that wait or were handed over, or else all that there ever were, oldest first.
    pub fn orders(&self, closed_too: bool) -> Result<Vec<OrderSet>> {
        self.lapse_stale_orders()?;
        let filter = if closed_too { "1" } else { "closed IS NULL" };
        self.read(|db| db.stored_orders(filter, [])?.into_iter().map(|stored| db.order_set(stored, db.now)).collect())
    }

    /// Finds orders by the id of their decision, of their run or of one of them.
    pub fn order_set(&self, id: &str) -> Result<OrderSet> {
        self.lapse_stale_orders()?;
        self.read(|db| db.order_set(db.find_orders(id)?, db.now))
    }

    /// The orders on `run`'s book that were waiting or handed over at `as_of`.
    pub fn pending_orders(&self, run: &Run, as_of: Timestamp) -> Result<Vec<OrderSet>> {
        let filter = "portfolio = ?1 AND as_of <= ?2 AND rowid IN
                      (SELECT rowid FROM orders WHERE closed IS NULL UNION ALL SELECT rowid FROM orders WHERE closed > ?3)";
        self.read(|db| {
            let mut stored = db.stored_orders(filter, params![run.scope, At(run.mode.horizon(as_of)), At(as_of)])?;
            stored.retain(|stored| stored.state_at(as_of) != OrderState::Lapsed);
            stored.into_iter().map(|stored| db.order_set(stored, as_of)).collect()
        })
    }

    fn lapse_stale_orders(&self) -> Result<()> {
        let stale = |db: &Db| db.waiting("lapses <= ?", [At(db.now)]);
        if self.read(stale)?.is_empty() {
            return Ok(());
        }
        self.write(|db| stale(db)?.into_iter().try_for_each(|stored| db.lapse(stored, "nobody answered in five days")))
    }
}

impl Db<'_> {
    fn stored_orders(&self, filter: &str, params: impl rusqlite::Params) -> Result<Vec<Stored>> {
        let mut found = self.all(&format!("SELECT {COLUMNS} FROM orders WHERE {filter}"), params, Stored::read)?;
        found.sort_by_key(|stored| stored.seq);
        Ok(found)
    }

    fn waiting(&self, filter: &str, params: impl rusqlite::Params) -> Result<Vec<Stored>> {
        let mut open = self.stored_orders(&format!("closed IS NULL AND {filter}"), params)?;
        open.retain(|stored| stored.state == OrderState::Waiting);
        Ok(open)
    }

    fn find_orders(&self, id: &str) -> Result<Stored> {
        let of_order =
            id.strip_prefix("ord_").and_then(|rest| rest.rsplit_once('_')).map(|(id, _)| format!("dec_{id}"));
        let filter = "id = ? OR seq = (SELECT sealed FROM runs WHERE id = ?)";
        let found = self.stored_orders(filter, [of_order.as_deref().unwrap_or(id), id])?.pop();
        found.ok_or_else(|| FundError::UnknownOrders(id.into()))
    }

    fn order_set(&self, stored: Stored, at: Timestamp) -> Result<OrderSet> {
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
            answer: stored.answer,
        })
    }

    pub fn orders_state(&self, decision_id: &str, at: Timestamp) -> Result<Option<OrderState>> {
        Ok(self.stored_orders("id = ?", [decision_id])?.pop().map(|stored| stored.state_at(at)))
    }

    /// Lets a ruling's orders wait, in the place of any that the same instance still had waiting.
    pub fn queue_orders(&self, run: &Run, ruling: &Ruling, seq: i64) -> Result<()> {
        if ruling.orders.is_empty() {
            return Ok(());
        }
        self.lapse_orders_of(
            &run.instance_id,
            &format!("the manager's next orders, {}, took their place", ruling.decision_id),
        )?;
        let (lapses, waiting) = (At(self.now + SHELF_LIFE), Json(OrderState::Waiting));
        let row = params![ruling.decision_id, seq, run.portfolio, run.instance_id, At(run.as_of), lapses, waiting];
        self.execute("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, NULL, ?, '{}')", row).map(drop)
    }

    pub fn lapse_orders_of(&self, instance_id: &str, reason: &str) -> Result<()> {
        self.waiting("instance = ?", [instance_id])?.into_iter().try_for_each(|stored| self.lapse(stored, reason))
    }

    fn lapse(&self, stored: Stored, reason: &str) -> Result<()> {
        self.append("orders-lapsed", json!({"decisionId": stored.id, "reason": reason}))?;
        let answer = Answer { reason: Some(reason.into()), ..Answer::default() };
        self.store_answer(&stored.id, OrderState::Lapsed, Some(stored.lapses.min(self.now)), &answer)
    }

    fn store_answer(&self, id: &str, state: OrderState, closed: Option<Timestamp>, answer: &Answer) -> Result<()> {
        let row = params![Json(state), closed.map(At), Json(answer), id];
        self.execute("UPDATE orders SET state = ?, closed = ?, body = ? WHERE id = ?", row).map(drop)
    }
}
