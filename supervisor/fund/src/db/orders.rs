//! The `orders` table, with one row for all of a judgement's orders. Every list is oldest first.

use jiff::Timestamp;
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::sql::{At, Db, Json};
use crate::model::{Answer, FundError, OrderState, PriceBasis, Result, Run};

const COLUMNS: &str = "id, seq, lapses, closed, state, body";

pub(crate) struct StoredOrders {
    pub id: String,
    /// The judgement's journal entry, which alone says what was ordered.
    pub seq: i64,
    pub lapses: Timestamp,
    /// When they stopped being pending.
    pub closed: Option<Timestamp>,
    pub state: OrderState,
    pub body: StoredAnswer,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct StoredAnswer {
    #[serde(flatten)]
    pub answer: Answer,
    /// The approval's journal entry, and for each trade the close that priced it. Format 1 kept neither.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<i64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bases: Vec<PriceBasis>,
}

impl From<Answer> for StoredAnswer {
    fn from(answer: Answer) -> Self {
        Self { answer, ..Self::default() }
    }
}

impl StoredOrders {
    fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get(0)?,
            seq: row.get(1)?,
            lapses: row.get::<_, At>(2)?.0,
            closed: row.get::<_, Option<At>>(3)?.map(|closed| closed.0),
            state: row.get::<_, Json<_>>(4)?.0,
            body: row.get::<_, Json<_>>(5)?.0,
        })
    }

    /// Orders are stale once their time is up, whether or not anybody has written that down yet.
    pub fn state_at(&self, at: Timestamp) -> OrderState {
        if self.closed.is_some_and(|closed| closed <= at) {
            self.state
        } else if self.body.answer.answered_at.is_some_and(|approved| approved <= at) {
            OrderState::HandedOver
        } else if self.lapses <= at {
            OrderState::Lapsed
        } else {
            OrderState::Waiting
        }
    }
}

impl Db<'_> {
    pub fn all_orders(&self, closed_too: bool) -> Result<Vec<StoredOrders>> {
        self.stored_orders(if closed_too { "1" } else { "closed IS NULL" }, [])
    }

    /// Those that wait, or were handed over.
    pub fn open_orders_on(&self, portfolio: &str) -> Result<Vec<StoredOrders>> {
        self.stored_orders("closed IS NULL AND portfolio = ?", [portfolio])
    }

    /// Those of judgements up to `horizon` that had not been closed by `at`.
    pub fn orders_open_at(&self, portfolio: &str, horizon: Timestamp, at: Timestamp) -> Result<Vec<StoredOrders>> {
        let filter = "portfolio = ?1 AND as_of <= ?2 AND rowid IN
                      (SELECT rowid FROM orders WHERE closed IS NULL UNION ALL SELECT rowid FROM orders WHERE closed > ?3)";
        self.stored_orders(filter, params![portfolio, At(horizon), At(at)])
    }

    pub fn waiting_orders_of(&self, instance_id: &str) -> Result<Vec<StoredOrders>> {
        self.waiting("instance = ?", [instance_id])
    }

    /// Those that still wait though their time is up, but for those under a standing approval, which may have a fill due.
    pub fn overdue_orders(&self) -> Result<Vec<StoredOrders>> {
        self.waiting("lapses <= ? AND portfolio NOT IN (SELECT portfolio FROM standing_approvals)", [At(self.now)])
    }

    /// The same of one portfolio, whatever approval it has.
    pub fn overdue_orders_on(&self, portfolio: &str) -> Result<Vec<StoredOrders>> {
        self.waiting("lapses <= ? AND portfolio = ?", params![At(self.now), portfolio])
    }

    pub fn insert_orders(&self, run: &Run, id: &str, seq: i64, lapses: Timestamp) -> Result<()> {
        let insert = "INSERT INTO orders (id, seq, portfolio, instance, as_of, lapses, state, body)
                      VALUES (?, ?, ?, ?, ?, ?, ?, '{}')";
        let row =
            params![id, seq, run.portfolio, run.instance_id, At(run.as_of), At(lapses), Json(OrderState::Waiting)];
        self.execute(insert, row).map(drop)
    }

    fn stored_orders(&self, filter: &str, params: impl rusqlite::Params + Clone) -> Result<Vec<StoredOrders>> {
        let mut found =
            self.all(&format!("SELECT {COLUMNS} FROM orders WHERE {filter}"), params, StoredOrders::read)?;
        found.sort_by_key(|stored| stored.seq);
        Ok(found)
    }

    fn waiting(&self, filter: &str, params: impl rusqlite::Params + Clone) -> Result<Vec<StoredOrders>> {
        let mut open = self.stored_orders(&format!("closed IS NULL AND {filter}"), params)?;
        open.retain(|stored| stored.state == OrderState::Waiting);
        Ok(open)
    }

    pub fn find_orders(&self, id: &str) -> Result<StoredOrders> {
        let of_order =
            id.strip_prefix("ord_").and_then(|rest| rest.rsplit_once('_')).map(|(id, _)| format!("dec_{id}"));
        let filter = "id = ? OR seq = (SELECT sealed FROM runs WHERE id = ?)";
        let found = self.stored_orders(filter, [of_order.as_deref().unwrap_or(id), id])?.pop();
        found.ok_or_else(|| FundError::UnknownOrders(id.into()))
    }

    pub fn orders_state(&self, decision_id: &str, at: Timestamp) -> Result<Option<OrderState>> {
        Ok(self.stored_orders("id = ?", [decision_id])?.pop().map(|stored| stored.state_at(at)))
    }

    pub fn store_answer(
        &self,
        id: &str,
        state: OrderState,
        closed: Option<Timestamp>,
        answer: &StoredAnswer,
    ) -> Result<()> {
        let row = params![Json(state), closed.map(At), Json(answer), id];
        self.execute("UPDATE orders SET state = ?, closed = ?, body = ? WHERE id = ?", row).map(drop)
    }
}
