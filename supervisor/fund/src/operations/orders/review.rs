//! What an approver is shown: one judgement's orders, sized and checked against today's book and mandate.

use std::collections::BTreeSet;

use aumos_amp::invocation::{AssignmentState, Constraints};
use aumos_amp::proposal::Rationale;
use aumos_amp::{Action, AssetClass, Money, time};
use jiff::{SignedDuration, Timestamp};
use rust_decimal::Decimal;
use serde::Serialize;

use super::sizing::size;
use crate::db::{Db, Fund, Imported, StoredOrders};
use crate::kernel::limits::{Exposure, breaches};
use crate::model::amounts::{money, share};
use crate::model::{
    Finding, FundError, Judgement, Ledger, Listing, Match, Order, OrderState, PackageRef, Portfolio, Result, Run, Side,
    Trade, digest,
};
use crate::operations::mark::Valuer;

/// A close or a rate older than this is flagged.
const STALE: SignedDuration = SignedDuration::from_hours(7 * 24);

/// What approving would do now. It holds no clock, so its hash stays the same for as long as the book, the
/// prices and the mandate do.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "state", rename = "waiting", rename_all = "camelCase")]
pub struct Review {
    /// The decision's id.
    pub id: String,
    /// The name of the instance that ordered.
    pub instance: String,
    /// What that instance ran.
    pub package: PackageRef,
    /// What would be traded.
    pub portfolio: Portfolio,
    /// The mandate that the trades were checked against.
    pub mandate_version: u32,
    /// The judgement's asOf.
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
    /// When the orders stop waiting.
    #[serde(with = "time::wire")]
    pub lapses_at: Timestamp,
    /// As it was ruled.
    pub action: Action,
    /// The manager's own words.
    pub rationale: Rationale,
    /// What the manager cites, and who vouches for each.
    pub evidence: Vec<String>,
    /// Absent where the book is not wholly priced.
    pub total_value: Option<Money>,
    /// All the cash, in the base currency.
    pub cash_before: Money,
    /// The same, after the trades.
    pub cash_after: Money,
    /// Sells first.
    pub trades: Vec<Trade>,
    /// What the approver should know of the whole book, beside each trade's flags.
    pub flags: Vec<Finding>,
    /// Why it cannot be approved today. Empty where it can.
    pub obstacles: Vec<Finding>,
    /// The SHA-256 of all the other members, as canonical JSON.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub hash: String,
    /// The portfolio's revision that all this was worked out from.
    #[serde(skip)]
    pub(super) revision: i64,
    #[serde(skip)]
    pub(super) instance_id: String,
}

/// All that a review reads from the database, from one state of it.
struct Basis {
    stored: StoredOrders,
    judgement: Judgement,
    portfolio: Portfolio,
    revision: i64,
    imported: Ledger,
    /// The book once all orders that were handed over have been placed.
    expected: Ledger,
    /// The class under which each order's prices were imported.
    priced_as: Vec<Option<AssetClass>>,
}

impl Fund {
    /// Works out what approving the waiting orders `id` would do now. It changes nothing.
    pub fn review(&self, id: &str) -> Result<Review> {
        self.lapse_stale_orders()?;
        let (basis, mandate, now) = self.read(|db| {
            let basis = db.basis(id)?;
            let mandate = db.mandate(&basis.portfolio.id, db.now)?;
            Ok((basis, mandate, db.now))
        })?;
        let Basis { stored, judgement, portfolio, revision, .. } = &basis;
        let Judgement { run, ruling, .. } = judgement;
        let market = self.market(&portfolio.id);
        let mut valuer = Valuer::new(&market, &portfolio.base_currency, now);
        let before = valuer.value(&basis.expected)?;
        let total = before.total().filter(|total| *total > Decimal::ZERO);
        let (mut after, mut trades, mut obstacles) = (basis.expected.clone(), Vec::<Trade>::new(), Vec::new());
        for order in &ruling.orders {
            match size(order, &after, total, &mut valuer)? {
                Ok(trade) if trades.iter().any(|earlier| earlier.asset == trade.asset) => {
                    obstacles
                        .push(Finding::new("ambiguous-asset", format!("two orders mean the holding {}", trade.asset)));
                }
                Ok(mut trade) => {
                    trade.flags = self.read(|db| db.flags(run, &trade, !after.quantity(&trade.asset).is_zero()))?;
                    trade.fill().inspect(|fill| after.fill(fill));
                    trades.push(trade);
                }
                Err(obstacle) => obstacles.push(obstacle),
            }
        }
        if obstacles.is_empty() {
            obstacles = basis.obstacles(&mandate.constraints, &trades, &mut valuer)?;
        }
        let old_rates = valuer.rates_before(now - STALE).map(|(currency, dated)| {
            Finding::new("stale-rate", format!("{currency} is valued at a rate from {}", dated.strftime("%F")))
        });
        let mut review = Review {
            flags: old_rates.collect(),
            id: stored.id.clone(),
            instance: run.instance.clone(),
            package: run.package.clone(),
            portfolio: portfolio.clone(),
            mandate_version: mandate.version,
            as_of: run.as_of,
            lapses_at: stored.lapses,
            action: ruling.action,
            rationale: judgement.proposal()?.rationale,
            evidence: self.read(|db| db.cited(judgement))?,
            total_value: total.map(|total| money(total, valuer.base)),
            cash_before: money(before.cash, valuer.base),
            cash_after: money(valuer.value(&after)?.cash, valuer.base),
            trades,
            obstacles,
            hash: String::new(),
            revision: *revision,
            instance_id: run.instance_id.clone(),
        };
        review.hash = digest(&review)?;
        Ok(review)
    }
}

impl Basis {
    /// Nobody knows whether handed-over orders were placed, so the trades must keep the mandate either way.
    fn obstacles(&self, limits: &Constraints, trades: &[Trade], valuer: &mut Valuer) -> Result<Vec<Finding>> {
        let mut found = self.breaches(&self.expected, limits, trades, valuer)?;
        if found.is_empty() && self.imported != self.expected {
            found = self.breaches(&self.imported, limits, trades, valuer)?;
            for finding in &mut found {
                finding.message += ", unless the orders handed over earlier were placed; import your holdings first";
            }
        }
        if found.is_empty() && trades.iter().all(|trade| trade.quantity.is_zero()) {
            found.push(Finding::new("nothing-to-trade", "every trade comes to less than one unit today"));
        }
        Ok(found)
    }

    fn breaches(
        &self,
        ledger: &Ledger,
        limits: &Constraints,
        trades: &[Trade],
        valuer: &mut Valuer,
    ) -> Result<Vec<Finding>> {
        let valuation = valuer.value(ledger)?;
        let Some(total) = valuation.total().filter(|total| *total > Decimal::ZERO) else {
            let exits = |trade: &Trade| {
                trade.side == Side::Sell
                    && trade.target_weight.is_zero()
                    && trade.quantity <= ledger.quantity(&trade.asset)
            };
            let names: Vec<&str> = valuation.unpriced.iter().map(|unpriced| unpriced.symbol.as_str()).collect();
            return Ok(match &names[..] {
                _ if trades.iter().all(exits) => Vec::new(),
                [] => vec![Finding::new("book-empty", "the portfolio has no value to take a weight of")],
                _ => vec![Finding::new("book-unpriced", format!("there is no price for {}", names.join(", ")))],
            });
        };
        let held = ledger.holdings.iter().zip(valuation.values.iter().flatten());
        let mut book: Vec<_> =
            held.map(|(holding, value)| Exposure::held(holding.asset.clone(), share(*value, total))).collect();
        for ((trade, order), priced_as) in trades.iter().zip(&self.judgement.ruling.orders).zip(&self.priced_as) {
            let (Some(fill), Ok(unit)) = (trade.fill(), valuer.unit(&trade.asset)?) else { continue };
            let index = match ledger.find(&trade.asset) {
                Match::One(index) => index,
                _ => {
                    book.push(Exposure::held(trade.asset.clone(), Decimal::ZERO));
                    book.len() - 1
                }
            };
            book[index].after += share(fill.quantity.saturating_mul(unit.value), total);
            book[index].classes.extend(Listing::from(order).class.into_iter().chain(*priced_as));
        }
        Ok(breaches(limits, &book))
    }
}

impl Db<'_> {
    fn basis(&self, id: &str) -> Result<Basis> {
        let stored = self.still_waiting(id)?;
        let (judgement, _) = self.entry::<Judgement>(stored.seq)?;
        let portfolio = self.portfolio(&judgement.run.portfolio)?;
        let priced_as =
            |order: &Order| Ok(Imported(self).series(&order.into())?.ok().and_then(|(_, known)| known.class));
        Ok(Basis {
            revision: self.revision(&portfolio.id)?,
            imported: self.ledger(&portfolio.id, self.now, Vec::new())?,
            expected: self.ledger(&portfolio.id, self.now, self.handed_over_fills(&portfolio.id)?)?,
            priced_as: judgement.ruling.orders.iter().map(priced_as).collect::<Result<_>>()?,
            stored,
            judgement,
            portfolio,
        })
    }

    pub(super) fn still_waiting(&self, id: &str) -> Result<StoredOrders> {
        let stored = self.find_orders(id)?;
        // The stored state comes first, so that a clock that was set back reopens nothing.
        match [stored.state, stored.state_at(self.now)].into_iter().find(|state| *state != OrderState::Waiting) {
            Some(state) => Err(FundError::NotWaiting { id: stored.id, state }),
            None => Ok(stored),
        }
    }

    fn flags(&self, run: &Run, trade: &Trade, held: bool) -> Result<Vec<Finding>> {
        let mut flags = Vec::new();
        let (assignment, _) = self.assignment(&run.portfolio, &trade.asset, self.now)?;
        if held && assignment.manager_instance_id.as_ref() != Some(&run.instance_id) {
            let keeper = assignment.manager_instance_id.map(|id| self.find_instance(&id)).transpose()?.flatten();
            let whose = match (keeper, assignment.state) {
                (Some(keeper), _) => format!("{} looks after it", keeper.name),
                (None, AssignmentState::Departed) => "its manager was removed".into(),
                (None, _) => "it is your own".into(),
            };
            flags.push(Finding::new(
                "not-assigned",
                format!("{} is not assigned to {}: {whose}", trade.asset, run.instance),
            ));
        }
        if self.now.duration_since(trade.price_as_of) > STALE {
            let message = format!("the last close of {} is from {}", trade.asset, trade.price_as_of.strftime("%F"));
            flags.push(Finding::new("stale-price", message));
        }
        Ok(flags)
    }

    fn cited(&self, judgement: &Judgement) -> Result<Vec<String>> {
        let mut described = BTreeSet::new();
        for id in judgement.evidence.keys() {
            let Some(found) = self.evidence(&judgement.run, judgement.run.as_of, id)? else { continue };
            described.insert(match found.url {
                Some(url) => format!(
                    "the manager's own testimony, not checked by Aumos: {} ({url})",
                    found.title.unwrap_or_default()
                ),
                None => format!("{} from {}", found.kind, found.source),
            });
        }
        Ok(described.into_iter().collect())
    }
}
