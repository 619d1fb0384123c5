//! The one ledger: snapshots, fills, splits and dividends, replayed in the order of their dates.
//!
//! Nothing is ever applied to stored holdings. So the order in which events were imported makes no difference, and one
//! that is removed leaves no trace.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use rust_decimal::Decimal;

use super::account::Account;
use super::actions::{ActionKind, DatedAction, between};
use super::amounts::{quotient, scaled};
use super::days::{date_alone, utc_midnight};
use super::ledger::Holding;
use super::listing::Listing;
use super::statement::{Entries, Fill, Restatement, Snapshot, Statement};

/// Each asset's splits and dividends, oldest first.
pub(crate) type ActionsByAsset = BTreeMap<Listing, Arc<[DatedAction]>>;

/// An instant, and a journal entry's number to order the events within it.
type Moment = (Timestamp, i64);

/// A corporate action comes before all else that happens at its instant.
const FIRST: i64 = i64::MIN;

/// The account of a statement that names none, and of every fill.
const UNNAMED: &str = "";

enum Event {
    Action(Listing, DatedAction),
    Snapshot(Snapshot),
    Fill(Fill),
}

/// A dividend that has been earned, and waits for its day.
struct Receivable {
    account: String,
    currency: String,
    amount: Decimal,
}

/// A book that is moved forward through its events. Each is applied once, however many instants are looked at.
pub(crate) struct Timeline {
    from: Timestamp,
    events: VecDeque<(Moment, Event)>,
    actions: ActionsByAsset,
    /// The days that a statement names with no time. It shows that day's shares, even where the venue's day began later.
    stated_days: BTreeSet<Date>,
    /// The splits that were applied ahead of their venue's day, for the sake of such a statement.
    early_splits: Vec<(Listing, DatedAction)>,
    accounts: BTreeMap<String, Account>,
    receivable: BTreeMap<Timestamp, Vec<Receivable>>,
}

impl Timeline {
    /// A portfolio's own history.
    pub fn new(entries: Entries, actions: ActionsByAsset) -> Self {
        let stated_days = entries.snapshots.iter().filter_map(|snapshot| date_alone(snapshot.at)).collect();
        let start = entries.snapshots.iter().map(|snapshot| snapshot.at).min().unwrap_or(entries.from);
        Self::of(entries, actions, stated_days, |action, effective| (action.paid > start).then_some((effective, FIRST)))
    }

    /// What becomes of `statement` from `since` on, if `fills` are made at once and nothing else is ever done.
    pub fn supposing(statement: Statement, since: Timestamp, fills: &[Fill], actions: ActionsByAsset) -> Self {
        let (stated, earned, filled) = (0, 1, 2);
        let entries = Entries {
            from: since,
            snapshots: vec![Snapshot { at: since, seq: stated, account: None, statement }],
            fills: fills.iter().map(|fill| Fill { at: since, seq: filled, ..fill.clone() }).collect(),
        };
        Self::of(entries, actions, BTreeSet::new(), |action, begins| match action.kind {
            _ if begins > since => Some((begins, FIRST)),
            // The marks of `since` still include a dividend that has gone ex and is not credited yet.
            ActionKind::Dividend if action.paid > since => Some((since, earned)),
            _ => None,
        })
    }

    /// `place` says when an action that takes effect at some instant is applied, if it is at all.
    fn of(
        Entries { from, snapshots, fills }: Entries,
        actions: ActionsByAsset,
        stated_days: BTreeSet<Date>,
        place: impl Fn(&DatedAction, Timestamp) -> Option<Moment>,
    ) -> Self {
        let mut events = Vec::new();
        for (asset, actions) in &actions {
            for action in actions.iter() {
                let moment = place(action, takes_effect(action, &stated_days));
                events.extend(moment.map(|moment| (moment, Event::Action(asset.clone(), action.clone()))));
            }
        }
        events.extend(snapshots.into_iter().map(|snapshot| ((snapshot.at, snapshot.seq), Event::Snapshot(snapshot))));
        events.extend(fills.into_iter().map(|fill| ((fill.at, fill.seq), Event::Fill(fill))));
        events.sort_by_key(|(moment, _)| *moment);

        let (early_splits, accounts, receivable) = Default::default();
        Self { from, events: events.into(), actions, stated_days, early_splits, accounts, receivable }
    }

    /// The whole book at `at`, which is no earlier than the last instant that was asked for.
    pub fn advance(&mut self, at: Timestamp) -> Statement {
        self.advance_to(at, i64::MAX)
    }

    /// The same, without the events of that very instant that were journalled after entry `seq`.
    pub fn advance_to(&mut self, at: Timestamp, seq: i64) -> Statement {
        while let Some(((when, _), event)) = self.events.pop_front_if(|(moment, _)| *moment <= (at, seq)) {
            self.credit_dividends(when);
            match event {
                Event::Action(asset, action) => self.undergo(asset, action, when),
                Event::Snapshot(snapshot) => self.restate(snapshot),
                Event::Fill(fill) => self.fill(fill),
            }
        }
        self.credit_dividends(at);
        self.statement(at)
    }

    /// What each snapshot since the timeline's start changed, oldest first.
    pub fn restatements(mut self) -> Vec<Restatement> {
        let snapshots = self.events.iter().filter(|(_, event)| matches!(event, Event::Snapshot(_)));
        let moments: Vec<Moment> = snapshots.map(|(moment, _)| *moment).filter(|(at, _)| *at >= self.from).collect();
        let around = |(at, seq): Moment| Restatement {
            at,
            seq,
            before: self.advance_to(at, seq - 1),
            after: self.advance_to(at, seq),
        };
        moments.into_iter().map(around).collect()
    }

    fn restate(&mut self, Snapshot { account, statement, .. }: Snapshot) {
        if account.is_none() {
            self.accounts.clear();
        }
        self.accounts.insert(account.unwrap_or(UNNAMED.into()), Account::new(statement));
    }

    fn undergo(&mut self, asset: Listing, action: DatedAction, when: Timestamp) {
        for (name, account) in &mut self.accounts {
            match action.kind {
                ActionKind::Split => account.split(&asset, action.amount),
                ActionKind::Dividend => {
                    let earned = Receivable::of(name, account.quantity(&asset), &action);
                    self.receivable.entry(action.paid).or_default().extend(earned);
                }
            }
        }
        if action.kind == ActionKind::Split && when < action.begins {
            self.early_splits.push((asset, action));
        }
    }

    /// A fill belongs to the close that priced it, so it first goes through all that has happened since that close.
    fn fill(&mut self, fill: Fill) {
        let actions = self.actions.get(&fill.asset).map_or(&[][..], |actions| actions);
        let since_close = between(actions, fill.basis.day, Date::MAX);
        let mut split = Decimal::ONE;
        let unapplied = |split: Decimal| split.checked_div(fill.basis.split).unwrap_or(Decimal::ONE);
        for action in since_close.iter().take_while(|action| takes_effect(action, &self.stated_days) <= fill.at) {
            match action.kind {
                ActionKind::Split => split = split.saturating_mul(action.amount),
                ActionKind::Dividend => {
                    let earned = Receivable::of(UNNAMED, scaled(fill.quantity, unapplied(split)), action);
                    self.receivable.entry(action.paid).or_default().extend(earned);
                }
            }
        }

        let ratio = unapplied(split);
        let cost = if ratio == Decimal::ONE { Some(fill.price) } else { quotient(fill.price, ratio) };
        let account = self.accounts.entry(UNNAMED.into()).or_default();
        account.add(Holding { asset: fill.asset, quantity: scaled(fill.quantity, ratio), average_cost: cost });
        fill.cash.iter().for_each(|(currency, amount)| account.credit(currency, *amount));
    }

    fn credit_dividends(&mut self, until: Timestamp) {
        while let Some(due) = self.receivable.first_entry().filter(|due| *due.key() <= until) {
            for Receivable { account, currency, amount } in due.remove() {
                self.accounts.entry(account).or_default().credit(&currency, amount);
            }
        }
    }

    /// All accounts as one, in the shares that the venues count in at `at`.
    fn statement(&mut self, at: Timestamp) -> Statement {
        self.early_splits.retain(|(_, split)| at < split.begins);
        let mut parts: Vec<Statement> = self.accounts.values_mut().map(Account::statement).collect();
        if parts.len() <= 1 && self.early_splits.is_empty() {
            return parts.pop().unwrap_or_default();
        }

        let mut whole = Account::default();
        // The unnamed account goes last, since a paper sale in it may be of what another account holds.
        for part in parts.into_iter().rev() {
            let mut part = Account::new(part);
            for (asset, split) in &self.early_splits {
                part.split(asset, Decimal::ONE.checked_div(split.amount).unwrap_or(Decimal::ONE));
            }
            whole.merge(part.statement());
        }
        whole.statement()
    }
}

fn takes_effect(action: &DatedAction, stated_days: &BTreeSet<Date>) -> Timestamp {
    if stated_days.contains(&action.ex_date) { action.begins.min(utc_midnight(action.ex_date)) } else { action.begins }
}

impl Receivable {
    fn of(account: &str, quantity: Decimal, dividend: &DatedAction) -> Option<Self> {
        let amount = quantity.saturating_mul(dividend.amount);
        (!amount.is_zero()).then(|| Self { account: account.into(), currency: dividend.currency.clone(), amount })
    }
}
