//! One portfolio's way through its days, beside the same book left alone and the benchmark.

use std::collections::VecDeque;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use rust_decimal::Decimal;

use super::growth::{Growth, rounded};
use super::{Day, Performance};
use crate::model::amounts::{amount, float, money, share};
use crate::model::{
    Change, DAY, Entries, Fill, Holding, Ledger, Listing, Portfolio, Result, Statement, Timeline, utc_day,
};
use crate::operations::market::Market;
use crate::operations::valuer::{Origin, Valuer};

/// A close older than this many days is noted.
const STALE_DAYS: i32 = 7;

/// An instant, and the last journal entry of that instant that has happened.
type Moment = (Timestamp, i64);

/// Something that changed the book, other than its prices, splits and dividends.
enum Event {
    Import,
    Trade(Fill),
}

pub(super) struct Walk<'a> {
    portfolio: &'a Portfolio,
    market: &'a Market<'a>,
    benchmark: Option<&'a Listing>,
    entries: Entries,
    book: Timeline,
    events: VecDeque<(Moment, Event)>,
    /// Absent until the whole book has had a price.
    measured: Option<Measured>,
    deposited_today: Decimal,
    turnover: Decimal,
    /// The imports at which the book had no value, so that deposits could not be told from returns.
    unvalued_imports: Vec<Date>,
    days: Vec<Day>,
}

struct Measured {
    since: Timestamp,
    growth: Growth,
    left_alone: Untraded,
    /// Absent unless it had a price at `since`.
    benchmark: Option<Untraded>,
}

/// A book in which nobody trades.
struct Untraded {
    book: Timeline,
    growth: Growth,
}

impl<'a> Walk<'a> {
    pub fn new(
        portfolio: &'a Portfolio,
        entries: Entries,
        market: &'a Market<'a>,
        benchmark: Option<&'a Listing>,
    ) -> Result<Self> {
        let imports = entries.snapshots.iter().map(|snapshot| ((snapshot.at, snapshot.seq), Event::Import));
        let trades = entries.fills.iter().map(|fill| ((fill.at, fill.seq), Event::Trade(fill.clone())));
        let mut events = Vec::from_iter(imports.chain(trades).filter(|((at, _), _)| *at >= entries.from));
        events.sort_by_key(|(moment, _)| *moment);

        // The imports of the first instant are the opening book, and no deposit.
        let opens = |((at, _), event): &(Moment, Event)| *at == entries.from && matches!(event, Event::Import);
        let opening = events.iter().take_while(|event| opens(event)).count();
        let last_entry = events.drain(..opening).next_back().map_or(0, |((_, seq), _)| seq);

        let mut walk = Self {
            portfolio,
            market,
            benchmark,
            book: market.replay(entries.clone())?,
            entries,
            events: events.into(),
            measured: None,
            deposited_today: Decimal::ZERO,
            turnover: Decimal::ZERO,
            unvalued_imports: Vec::new(),
            days: Vec::new(),
        };
        walk.observe(last_entry, &mut walk.valuer(walk.entries.from))?;
        Ok(walk)
    }

    /// Goes on to the instant of `closes`, which ends `date`.
    pub fn end_day(&mut self, date: Date, closes: &mut Valuer) -> Result<()> {
        if date < utc_day(self.entries.from) {
            return Ok(());
        }

        // Midnight is when a day's closes can be read. A trade at them belongs to that day, and an import to the next.
        let end = closes.at;
        let is_today = |((at, _), event): &mut (Moment, Event)| {
            utc_day(*at) <= date || (*at == end && matches!(event, Event::Trade(_)))
        };
        while let Some(((at, seq), event)) = self.events.pop_front_if(is_today) {
            match event {
                Event::Import => self.import(seq, &mut self.valuer(at))?,
                Event::Trade(fill) if at == end => self.trade(&fill, closes)?,
                Event::Trade(fill) => self.trade(&fill, &mut self.valuer(at))?,
            }
        }

        let next = self.events.front().filter(|((at, _), _)| *at == end);
        let mut day = self.observe(next.map_or(i64::MAX, |((_, seq), _)| seq - 1), closes)?;
        day.date = date;
        day.deposited = self.in_minor_units(self.deposited_today);
        self.deposited_today = Decimal::ZERO;
        self.days.push(day);
        Ok(())
    }

    /// Marks all three books at the instant of `valuer`, up to journal entry `seq`.
    fn observe(&mut self, seq: i64, valuer: &mut Valuer) -> Result<Day> {
        let at = valuer.at;
        let valuation = valuer.value_anew(&self.book.advance_to(at, seq))?;
        let value = valuation.total();
        if let (None, Some(value)) = (&self.measured, value) {
            self.measured = Some(self.begin(seq, value, valuer)?);
        }

        let (mut r#return, mut left_alone, mut benchmark) = (None, None, None);
        if let Some(measured) = &mut self.measured {
            r#return = measured.growth.observe(value);
            left_alone = measured.left_alone.observe(valuer)?;
            benchmark = measured.benchmark.as_mut().map(|held| held.observe(valuer)).transpose()?.flatten();
        }

        let unpriced: Arc<[String]> = valuation.unpriced.into_iter().map(|unpriced| unpriced.symbol).collect();
        let yesterday = self.days.last().filter(|yesterday| yesterday.unpriced == unpriced);
        Ok(Day {
            date: utc_day(at),
            at,
            value: value.map(|value| self.in_minor_units(value)),
            deposited: Decimal::ZERO,
            r#return,
            left_alone,
            benchmark,
            unpriced: yesterday.map_or(unpriced, |yesterday| yesterday.unpriced.clone()),
        })
    }

    fn begin(&self, seq: i64, value: Decimal, valuer: &mut Valuer) -> Result<Measured> {
        let since = valuer.at;
        let mut so_far = self.entries.clone();
        so_far.snapshots.retain(|snapshot| (snapshot.at, snapshot.seq) <= (since, seq));
        so_far.fills.retain(|fill| (fill.at, fill.seq) <= (since, seq));
        let left_alone = Untraded { book: self.market.replay(so_far)?, growth: Growth::starting_at(value) };

        let mut benchmark = None;
        if let Some(asset) = self.benchmark
            && let Some(price) = valuer.value_anew(&one_unit(asset))?.total()
        {
            let book = self.market.untouched(one_unit(asset), since)?;
            benchmark = Some(Untraded { book, growth: Growth::starting_at(price) });
        }
        Ok(Measured { since, growth: Growth::starting_at(value), left_alone, benchmark })
    }

    fn trade(&mut self, fill: &Fill, valuer: &mut Valuer) -> Result<()> {
        let total = valuer.value_anew(&self.book.advance_to(fill.at, fill.seq - 1))?.total();
        let Ok(unit) = valuer.unit(&fill.asset)? else { return Ok(()) };
        let rate = valuer.rate(&unit.currency)?.unwrap_or_default();
        self.count_traded(fill.quantity.saturating_mul(fill.price).saturating_mul(rate), total);
        Ok(())
    }

    /// What an import changes at unchanged prices is a deposit or a withdrawal.
    fn import(&mut self, seq: i64, valuer: &mut Valuer) -> Result<()> {
        let before = self.book.advance_to(valuer.at, seq - 1);
        let after = self.book.advance_to(valuer.at, seq);
        let before = before.revalued_by(&after);
        let (was, is) = (valuer.value_anew(&before)?.total(), valuer.value_anew(&after)?.total());
        let Some(measured) = &mut self.measured else { return self.observe(seq, valuer).map(drop) };

        measured.growth.observe(was);
        measured.growth.restart(is);
        let (change, deposit) = (Change::between(&before, &after), is.zip(was).map(|(is, was)| is - was));
        measured.left_alone.follow(&change, deposit, &after, valuer)?;
        match deposit {
            Some(deposit) => self.deposited_today += deposit,
            None => self.unvalued_imports.push(utc_day(valuer.at)),
        }

        // A real portfolio's trades are known only by what they leave in the next import.
        for Holding { asset, quantity, .. } in change.ledger.holdings.iter().filter(|_| !change.is_transfer) {
            let each = valuer.unit(asset)?.map_or(Decimal::ZERO, |unit| unit.value);
            self.count_traded(quantity.saturating_mul(each), was);
        }
        Ok(())
    }

    fn count_traded(&mut self, value: Decimal, total: Option<Decimal>) {
        if let Some(total) = total.filter(|total| *total > Decimal::ZERO) {
            self.turnover += share(value.abs(), total);
        }
    }

    /// `closes` are those of now.
    pub fn finish(mut self, closes: &mut Valuer) -> Result<Performance> {
        let notes = self.notes(closes)?;
        let priced_until = self.priced_until(closes)?;
        let last = self.days.last();
        Ok(Performance {
            portfolio: self.portfolio.clone(),
            since: self.measured.as_ref().map_or(self.entries.from, |measured| measured.since),
            value: last.and_then(|day| day.value),
            deposited: self.days.iter().map(|day| day.deposited).sum(),
            r#return: last.and_then(|day| day.r#return),
            left_alone: last.and_then(|day| day.left_alone),
            benchmark: last.and_then(|day| day.benchmark),
            worst_drawdown: self.measured.as_ref().map(|measured| measured.growth.worst_drawdown()),
            turnover: rounded(float(self.turnover)),
            priced_until,
            notes,
            days: self.days,
        })
    }

    /// Cash needs no price, so a book of cash alone is priced until now.
    fn priced_until(&mut self, closes: &mut Valuer) -> Result<Timestamp> {
        let mut dates = Vec::new();
        for holding in self.book.advance(closes.at).ledger.holdings {
            dates.push(closes.unit(&holding.asset)?.map_or(self.entries.from, |unit| unit.dated));
        }
        Ok(dates.into_iter().max().unwrap_or(closes.at))
    }

    fn notes(&mut self, closes: &mut Valuer) -> Result<Vec<String>> {
        let (id, mut notes) = (&self.portfolio.id, Vec::new());
        if let Some(today) = self.days.last().filter(|today| !today.unpriced.is_empty()) {
            notes.push(format!("{id} has no value until there is a price for {}.", today.unpriced.join(", ")));
        }
        if let Some(day) = self.unvalued_imports.first() {
            notes.push(format!(
                "{id} had no value at its import of {day}, so its return leaves out the unpriced days there."
            ));
        }
        if let (Some(asset), Some(Measured { since, benchmark: None, .. })) = (self.benchmark, &self.measured) {
            let day = utc_day(*since);
            notes.push(format!("The benchmark {asset} has no price from before {day}; import one, or start later."));
        }

        let book = self.book.advance(closes.at);
        let mut oldest = None;
        for asset in book.ledger.holdings.iter().map(|holding| &holding.asset).chain(self.benchmark) {
            let unit = closes.unit(asset)?.ok().filter(|unit| unit.origin != Origin::Stated);
            let stale = unit.filter(|unit| closes.at.duration_since(unit.dated) > DAY * STALE_DAYS);
            oldest = oldest.into_iter().chain(stale.map(|unit| (unit.basis.day, asset))).min();
        }
        notes.extend(
            oldest.map(|(day, asset)| {
                format!("The last close of {asset} is from {day}, so it counts as flat since then.")
            }),
        );
        Ok(notes)
    }

    fn valuer(&self, at: Timestamp) -> Valuer<'a> {
        Valuer::new(self.market, &self.portfolio.base_currency, at)
    }

    fn in_minor_units(&self, value: Decimal) -> Decimal {
        amount(&money(value, &self.portfolio.base_currency))
    }
}

impl Untraded {
    fn observe(&mut self, valuer: &mut Valuer) -> Result<Option<f64>> {
        let value = valuer.value_anew(&self.book.advance(valuer.at))?.total();
        Ok(self.growth.observe(value))
    }

    /// Gets the same deposit or withdrawal as the real book did at an import, and none of its trades.
    fn follow(
        &mut self,
        change: &Change,
        deposit: Option<Decimal>,
        imported: &Statement,
        valuer: &mut Valuer,
    ) -> Result<()> {
        let before = self.book.advance(valuer.at).revalued_by(imported);
        let was = valuer.value_anew(&before)?.total();
        self.growth.observe(was);

        let mut in_cash = Ledger::default();
        in_cash.credit(valuer.base, deposit.unwrap_or_default());
        let moved = if change.is_transfer { &change.ledger } else { &in_cash };

        // What it does not have, it raises by selling the same share of everything.
        let kept = was.zip(deposit).map_or(Decimal::ONE, |(was, deposit)| share(was + deposit, was).max(Decimal::ZERO));
        let after = before.after_moving(moved, imported).unwrap_or_else(|| before.scaled(kept));
        self.growth.restart(valuer.value_anew(&after)?.total());
        self.book = valuer.market.untouched(after, valuer.at)?;
        Ok(())
    }
}

fn one_unit(asset: &Listing) -> Statement {
    let holding = Holding { asset: asset.clone(), quantity: Decimal::ONE, average_cost: None };
    Ledger { holdings: vec![holding], ..Ledger::default() }.into()
}
