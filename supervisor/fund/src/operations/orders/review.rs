//! What an approver is shown: one judgement's orders, sized and checked against today's book and mandate.

use std::collections::BTreeSet;

use aumos_amp::invocation::Mandate;
use aumos_amp::proposal::Rationale;
use aumos_amp::time::{self, Timestamp};
use aumos_amp::{Action, Money};
use rust_decimal::Decimal;
use serde::Serialize;

use super::flags;
use crate::db::{Db, Fund, StoredOrders};
use crate::model::amounts::money;
use crate::model::{
    DAY, Entries, Fill, Finding, FundError, Judgement, Listing, OrderState, PackageRef, Portfolio, PriceBasis, Result,
    Trade, digest,
};
use crate::operations::actions::JUMP_DAYS;
use crate::operations::market::Market;
use crate::operations::sizing::{Request, Sizing, size};
use crate::operations::valuer::Valuer;

/// A jump of this many days ago is flagged even in an asset that has been imported since.
const RECENT_DAYS: i32 = 30;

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
    #[serde(skip)]
    pub(super) unshown: Unshown,
}

/// What an approval needs of its review, beside what the approver saw.
#[derive(Clone, Debug)]
pub(super) struct Unshown {
    /// The portfolio's revision that all this was worked out from.
    pub revision: i64,
    pub instance_id: String,
    /// The instant that it was made for, where that was not the present.
    pub backdated_to: Option<Timestamp>,
    /// For each trade, the close that priced it and the quantity that was held before it.
    pub bases: Vec<PriceBasis>,
    pub held: Vec<Decimal>,
}

/// All that a review reads of the portfolio, from one state of the database.
struct Basis {
    at: Timestamp,
    stored: StoredOrders,
    judgement: Judgement,
    portfolio: Portfolio,
    revision: i64,
    mandate: Mandate,
    entries: Entries,
    /// What is left of the orders that were handed over.
    open: Vec<Fill>,
}

impl Fund {
    /// Works out what approving the waiting orders `id` would do now. It changes no order and no holding.
    pub fn review(&self, id: &str) -> Result<Review> {
        self.lapse_stale_orders()?;
        self.review_at(id, None)
    }

    /// The same, with the book and the closes of an earlier instant if one is given.
    pub(crate) fn review_at(&self, id: &str, at: impl Into<Option<Timestamp>>) -> Result<Review> {
        self.checked(|| self.work_out_review(id, at.into()))
    }

    fn work_out_review(&self, id: &str, backdated_to: Option<Timestamp>) -> Result<Review> {
        let basis = self.read(|db| db.basis(id, backdated_to))?;
        let portfolio = basis.portfolio.id.clone();
        let market = self.market(&portfolio).remembering(basis.jumps_since(), basis.at);

        // A split that is new to the fund may settle open orders, and revises the portfolio.
        let ordered: Vec<Listing> = basis.judgement.ruling.orders.iter().map(Into::into).collect();
        let open = basis.open.iter().map(|fill| (&fill.asset, fill.at));
        let assets = basis.entries.assets().chain(open).chain(ordered.iter().map(|asset| (asset, basis.jumps_since())));
        let basis = if market.fetch_actions(assets)? { self.read(|db| db.basis(id, backdated_to))? } else { basis };
        basis.review(&market, backdated_to)
    }
}

impl Basis {
    /// A missing split matters from the oldest statement or fill that the book rests on.
    fn jumps_since(&self) -> Timestamp {
        let oldest = self.entries.assets().map(|(_, since)| since).min().unwrap_or(self.at);
        oldest.clamp(self.at - DAY * JUMP_DAYS, self.at - DAY * RECENT_DAYS)
    }

    fn review(self, market: &Market, backdated_to: Option<Timestamp>) -> Result<Review> {
        let jumps_since = self.jumps_since();
        let Self { at, stored, judgement, portfolio, revision, mandate, entries, open } = self;
        let Judgement { run, ruling, .. } = &judgement;
        let book = market.replay(entries)?.advance(at);
        market.load_profiles(open.iter().map(|fill| &fill.asset))?;
        let open = open.into_iter().map(|fill| Ok(fill.in_shares_of(at, &market.profile(&fill.asset)?.actions)));
        let open = open.collect::<Result<Vec<Fill>>>()?;

        let base = portfolio.base_currency.clone();
        let mut valuer = Valuer::new(market, &base, at);
        let request = Request { orders: &ruling.orders, book: &book, open: &open, limits: Some(&mandate.constraints) };
        let mut sizing = size(request, &mut valuer)?;
        let obstacles = obstacles(&sizing, !open.is_empty());
        let mut flags = flags::of_prices(&mut sizing.trades, &valuer, jumps_since)?;
        flags.extend(flags::of_others(&book.others, at));
        market.fund.read(|db| flags::of_trades(db, &mut sizing.trades, &judgement, stored.seq))?;
        if !portfolio.paper && obstacles.is_empty() {
            flags.extend(sizing.without_sales.iter().map(flags::sell_first));
        }

        let bases = sizing.trades.iter().map(|sized| sized.basis).collect();
        let held = sizing.trades.iter().map(|sized| sized.held).collect();
        let mut review = Review {
            id: stored.id,
            instance: run.instance.clone(),
            package: run.package.clone(),
            portfolio,
            mandate_version: mandate.version,
            as_of: run.as_of,
            lapses_at: stored.lapses,
            action: ruling.action,
            rationale: judgement.proposal()?.rationale,
            evidence: market.fund.read(|db| db.cited(&judgement))?,
            total_value: sizing.total.map(|total| money(total, &base)),
            cash_before: money(sizing.cash_before, &base),
            cash_after: money(sizing.cash_after, &base),
            trades: sizing.trades.into_iter().map(|sized| sized.trade).collect(),
            flags,
            obstacles,
            hash: String::new(),
            unshown: Unshown { revision, instance_id: run.instance_id.clone(), backdated_to, bases, held },
        };
        review.hash = digest(&review)?;
        Ok(review)
    }
}

fn obstacles(sizing: &Sizing, orders_are_open: bool) -> Vec<Finding> {
    if !sizing.unsized_orders.is_empty() {
        return sizing.unsized_orders.clone();
    }
    let mut found = sizing.breaches.clone();
    if found.is_empty() && sizing.trades.iter().all(|sized| sized.trade.quantity.is_zero()) {
        found.push(Finding::new("nothing-to-trade", "every trade comes to less than one unit today"));
    }
    for finding in found.iter_mut().filter(|_| orders_are_open) {
        finding.message += ", counting the orders that were handed over earlier and may or may not get placed; import \
                            your holdings, or `orders cancel` those that you will not place";
    }
    found
}

impl Db<'_> {
    fn basis(&self, id: &str, at: Option<Timestamp>) -> Result<Basis> {
        let at = at.unwrap_or(self.now);
        let stored = self.still_waiting(id, at)?;
        let (judgement, _) = self.entry::<Judgement>(stored.seq)?;
        let portfolio = self.portfolio(&judgement.run.portfolio)?;
        Ok(Basis {
            revision: self.revision(&portfolio.id)?,
            mandate: self.mandate(&portfolio.id, self.now)?,
            entries: self.entries(&portfolio.id, at, at)?,
            open: self.open_fills(&portfolio.id)?,
            at,
            stored,
            judgement,
            portfolio,
        })
    }

    pub(super) fn still_waiting(&self, id: &str, at: Timestamp) -> Result<StoredOrders> {
        let stored = self.find_orders(id)?;
        // The stored state comes first, so that a clock that was set back reopens nothing.
        match [stored.state, stored.state_at(at)].into_iter().find(|state| *state != OrderState::Waiting) {
            Some(state) => Err(FundError::NotWaiting { id: stored.id, state }),
            None => Ok(stored),
        }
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
