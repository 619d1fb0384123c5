//! A person's answer to orders.

use aumos_amp::invocation::Origin;
use jiff::Timestamp;
use rust_decimal::Decimal;
use serde_json::json;

use super::review::Review;
use crate::db::{Assignments, Db, Fund, StoredAnswer, StoredOrders};
use crate::model::{Answer, Fill, FundError, OrderSet, OrderState, Result};

impl Fund {
    /// Approves the orders, if `hash` is that of their review as it stands now. The approval, the fills and the journal
    /// entry are one transaction, so it happens once or not at all.
    pub fn approve(&self, id: &str, approver: &str, hash: &str) -> Result<OrderSet> {
        check_person(approver)?;
        loop {
            // A review may ask the network for prices, so it is made outside the transaction and checked inside.
            let review = self.review(id)?;
            if review.obstacles.is_empty() && review.hash != hash {
                return Err(FundError::ReviewChanged(review.id));
            }
            if let Some(approved) = self.carry_out(&review, approver)? {
                return Ok(approved);
            }
        }
    }

    /// Approves what `review` shows. Returns `None`, and does nothing, if the portfolio has changed since it was made.
    pub(crate) fn carry_out(&self, review: &Review, approver: &str) -> Result<Option<OrderSet>> {
        if !review.obstacles.is_empty() {
            return Err(FundError::NotApprovable(review.obstacles.clone()));
        }
        self.write(|db| {
            let at = review.unshown.backdated_to.unwrap_or(db.now);
            db.still_waiting(&review.id, at)?;
            let current = db.revision(&review.portfolio.id)? == review.unshown.revision;
            current.then(|| db.approve(review, approver, at)).transpose()
        })
    }

    /// Closes waiting orders, in the name of the person `by`.
    pub fn reject(&self, id: &str, by: &str, reason: Option<&str>) -> Result<OrderSet> {
        check_person(by)?;
        self.write(|db| db.reject(&db.still_waiting(id, db.now)?, by, reason))
    }

    /// Closes what is left of handed-over orders, on the word of the person `by` that it will not be placed. They are then
    /// `rejected`, as are orders that are cancelled while they still wait.
    pub fn cancel_orders(&self, id: &str, by: &str, reason: Option<&str>) -> Result<OrderSet> {
        check_person(by)?;
        self.write(|db| {
            let stored = db.find_orders(id)?;
            if stored.state == OrderState::HandedOver {
                db.cancel(stored, by, reason)
            } else {
                db.reject(&db.still_waiting(id, db.now)?, by, reason)
            }
        })
    }
}

impl Answer {
    fn by(person: &str, at: Timestamp) -> Self {
        Self { answered_by: Some(person.into()), answered_at: Some(at), ..Self::default() }
    }
}

pub(crate) fn check_person(name: &str) -> Result<()> {
    if name.trim().is_empty() || name.chars().count() > 200 {
        return Err(FundError::Refused("name the person who answers, in 1 to 200 characters".into()));
    }
    Ok(())
}

impl Db<'_> {
    fn approve(&self, review: &Review, approver: &str, at: Timestamp) -> Result<OrderSet> {
        let (portfolio, paper) = (&review.portfolio.id, review.portfolio.paper);
        if self.has_fills_after(portfolio, at)? {
            let cause = "this machine's clock is behind the portfolio's last fill; set it right";
            return Err(FundError::Refused(cause.into()));
        }
        let state = if paper { OrderState::Filled } else { OrderState::HandedOver };
        let mut body = json!({"decisionId": review.id, "approver": approver, "state": state, "shown": review});
        if review.unshown.backdated_to.is_some() {
            (body["standing"], body["filledAt"]) = (true.into(), aumos_amp::time::format(at).into());
        }
        let seq = self.append("orders-approved", body)?.seq;

        let assignments = self.assignments(portfolio, review.trades.iter().map(|trade| &trade.asset), self.now)?;
        let mut fills = Vec::new();
        for ((trade, basis), held) in review.trades.iter().zip(&review.unshown.bases).zip(&review.unshown.held) {
            if !trade.quantity.is_zero() {
                let fill = trade.fill(at, seq, *basis);
                self.reassign(review, &fill, *held, &assignments)?;
                fills.push(fill);
            }
        }
        if paper {
            self.insert_fills(portfolio, at, seq, fills)?;
        }

        let answer = Answer { trades: review.trades.clone(), ..Answer::by(approver, at) };
        let answer = StoredAnswer { answer, approval: Some(seq), bases: review.unshown.bases.clone() };
        self.store_answer(&review.id, state, paper.then_some(at), &answer)?;
        self.revise(portfolio)?;
        self.order_set(self.find_orders(&review.id)?, self.now)
    }

    /// A manager looks after what it opened or added to, until it is closed.
    fn reassign(&self, review: &Review, fill: &Fill, held: Decimal, before: &Assignments) -> Result<()> {
        let (portfolio, after) = (&review.portfolio.id, held + fill.quantity);
        if after.is_zero() {
            self.assign(portfolio, &fill.asset, None, None)
        } else if after.abs() > held.abs() {
            let opened = held.is_zero().then(|| Origin { decision_id: review.id.clone(), as_of: review.as_of });
            let origin = opened.or(before.of(&fill.asset).1);
            self.assign(portfolio, &fill.asset, Some(&review.unshown.instance_id), origin)
        } else {
            Ok(())
        }
    }

    fn reject(&self, stored: &StoredOrders, by: &str, reason: Option<&str>) -> Result<OrderSet> {
        self.append("orders-rejected", json!({"decisionId": stored.id, "by": by, "reason": reason}))?;
        let answer = Answer { reason: reason.map(Into::into), ..Answer::by(by, self.now) };
        self.store_answer(&stored.id, OrderState::Rejected, Some(self.now), &answer.into())?;
        self.order_set(self.find_orders(&stored.id)?, self.now)
    }

    fn cancel(&self, mut stored: StoredOrders, by: &str, reason: Option<&str>) -> Result<OrderSet> {
        self.append("orders-cancelled", json!({"decisionId": stored.id, "by": by, "reason": reason}))?;
        let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
        stored.body.answer.reason = Some(format!("cancelled by {by}{reason}"));
        self.store_answer(&stored.id, OrderState::Rejected, Some(self.now), &stored.body)?;

        let set = self.order_set(self.find_orders(&stored.id)?, self.now)?;
        self.revise(&set.portfolio)?;
        Ok(set)
    }
}
