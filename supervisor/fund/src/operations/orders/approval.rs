//! A person's answer to waiting orders, and the import that settles those that were handed over.

use aumos_amp::invocation::Origin;
use jiff::Timestamp;
use rust_decimal::Decimal;
use serde_json::json;

use super::review::Review;
use crate::db::{Db, Fund, StoredOrders};
use crate::model::{Answer, Fill, FundError, Ledger, OrderSet, OrderState, Result, Trade};

impl Fund {
    /// Approves the orders, if `hash` is that of their review as it stands now. The approval, the fills and the journal
    /// entry are one transaction, so it happens once or not at all.
    pub fn approve(&self, id: &str, approver: &str, hash: &str) -> Result<OrderSet> {
        check_person(approver)?;
        loop {
            // A review may ask the network for prices, so it is made outside the transaction and checked inside.
            let review = self.review(id)?;
            if !review.obstacles.is_empty() {
                return Err(FundError::NotApprovable(review.obstacles));
            }
            if review.hash != hash {
                return Err(FundError::ReviewChanged(review.id));
            }
            let approved = self.write(|db| {
                db.still_waiting(id)?;
                let current = db.revision(&review.portfolio.id)? == review.revision;
                current.then(|| db.approve(&review, approver)).transpose()
            })?;
            if let Some(approved) = approved {
                return Ok(approved);
            }
        }
    }

    /// Closes waiting orders, in the name of the person `by`.
    pub fn reject(&self, id: &str, by: &str, reason: Option<&str>) -> Result<OrderSet> {
        check_person(by)?;
        self.write(|db| {
            let stored = db.still_waiting(id)?;
            db.append("orders-rejected", json!({"decisionId": stored.id, "by": by, "reason": reason}))?;
            let answer = Answer { reason: reason.map(Into::into), ..Answer::by(by, db.now) };
            db.store_answer(&stored.id, OrderState::Rejected, Some(db.now), &answer)?;
            db.order_set(db.find_orders(id)?, db.now)
        })
    }
}

impl Answer {
    fn by(person: &str, at: Timestamp) -> Self {
        Self { answered_by: Some(person.into()), answered_at: Some(at), ..Self::default() }
    }
}

fn check_person(name: &str) -> Result<()> {
    if name.trim().is_empty() || name.chars().count() > 200 {
        return Err(FundError::Refused("name the person who answers, in 1 to 200 characters".into()));
    }
    Ok(())
}

impl Db<'_> {
    fn approve(&self, review: &Review, approver: &str) -> Result<OrderSet> {
        let portfolio = &review.portfolio.id;
        if self.has_fills_after(portfolio, self.now)? {
            return Err(FundError::Refused(
                "this machine's clock is behind the portfolio's last fill; set it right".into(),
            ));
        }
        let state = if review.portfolio.paper { OrderState::Filled } else { OrderState::HandedOver };
        let body = json!({"decisionId": review.id, "approver": approver, "state": state, "shown": review});
        let head = self.append("orders-approved", body)?;
        let fills: Vec<Fill> = review.trades.iter().filter_map(Trade::fill).collect();
        let before = self.ledger(portfolio, self.now, self.handed_over_fills(portfolio)?)?;
        fills.iter().try_for_each(|fill| self.reassign(review, fill, before.quantity(&fill.asset)))?;
        if review.portfolio.paper {
            self.insert_fills(portfolio, head.seq, &fills)?;
        }
        let answer = Answer { trades: review.trades.clone(), ..Answer::by(approver, self.now) };
        self.store_answer(&review.id, state, review.portfolio.paper.then_some(self.now), &answer)?;
        self.revise(portfolio)?;
        self.order_set(self.find_orders(&review.id)?, self.now)
    }

    /// A manager looks after what it opened or added to, until it is closed.
    fn reassign(&self, review: &Review, fill: &Fill, held: Decimal) -> Result<()> {
        let (portfolio, after) = (&review.portfolio.id, held + fill.quantity);
        if after.is_zero() {
            self.assign(portfolio, &fill.asset, None, None)
        } else if after.abs() > held.abs() {
            let opened = held.is_zero().then(|| Origin { decision_id: review.id.clone(), as_of: review.as_of });
            let origin = opened.or(self.assignment(portfolio, &fill.asset, self.now)?.1);
            self.assign(portfolio, &fill.asset, Some(&review.instance_id), origin)
        } else {
            Ok(())
        }
    }

    fn handed_over(&self, portfolio: &str) -> Result<Vec<(Timestamp, StoredOrders)>> {
        let open = self.open_orders_on(portfolio)?;
        Ok(open.into_iter().filter_map(|stored| Some((stored.answer.answered_at?, stored))).collect())
    }

    pub(super) fn handed_over_fills(&self, portfolio: &str) -> Result<Vec<(Timestamp, Fill)>> {
        let sets = self.handed_over(portfolio)?;
        Ok(sets
            .iter()
            .flat_map(|(at, set)| set.answer.trades.iter().filter_map(|trade| Some((*at, trade.fill()?))))
            .collect())
    }

    /// Closes the orders that were handed over by `at`, noting how each holding really changed from `old` to `new`.
    pub fn settle(&self, portfolio: &str, at: Timestamp, old: &Ledger, new: &Ledger) -> Result<Vec<OrderSet>> {
        let mut settled = Vec::new();
        for (_, StoredOrders { id, mut answer, .. }) in
            self.handed_over(portfolio)?.into_iter().filter(|(approved, _)| *approved <= at)
        {
            let change = |trade: &Trade| (new.quantity(&trade.asset) - old.quantity(&trade.asset)).normalize();
            answer.observed = answer.trades.iter().map(change).collect();
            self.append("orders-settled", json!({"decisionId": id, "observed": answer.observed}))?;
            self.store_answer(&id, OrderState::Settled, Some(at), &answer)?;
            settled.push(self.order_set(self.find_orders(&id)?, self.now)?);
        }
        Ok(settled)
    }
}
