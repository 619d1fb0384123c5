//! Random markets, managers and investors, against a model that keeps the true book day by day and has no ledger.

use std::cell::Cell;

use aumos_fund::{HoldingsOptions, Mode, OrderState, Side, Trade};
use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use rust_decimal::Decimal;
use serde_json::json;

use crate::properties::runner;
use crate::support::*;

/// Symbol, market and currency. An asset's index is also that of its currency's cash and rate.
const ASSETS: [(&str, &str, &str); 3] = [("AAA", "XNYS", "USD"), ("EEE", "XPAR", "EUR"), ("005930", "XKRX", "KRW")];

const CAP: f64 = 0.4;
const FLOOR: f64 = 0.15;

/// Per asset: the day's move in percent, its split in halves, its dividend in percent, and its rate's move in percent.
type News = [(i64, i64, i64, i64); 3];

#[derive(Clone, Debug)]
enum Step {
    /// Whether yesterday's closes, and today's splits and dividends, are imported at once.
    Day(News, bool, bool),
    /// A manager, its weights in percent, and whether all late files are imported before the approval.
    Trade(usize, [Option<i64>; 3], bool),
    /// The investor places this many halves of each asset's oldest open trade, and imports a statement.
    Place([i64; 3]),
    Cancel,
}

fn step() -> impl Strategy<Value = Step> {
    use prop::array::uniform3;
    let split = prop_oneof![8 => Just(2), 1 => Just(1), 1 => Just(8_i64)];
    let dividend = prop_oneof![4 => Just(0), 1 => 1..4_i64];
    let news = uniform3((92..109_i64, split, dividend, 98..103_i64));
    let weights = uniform3(prop::option::of(prop_oneof![Just(0), Just(40), 1..40_i64]));
    prop_oneof![
        4 => (news, any::<bool>(), any::<bool>()).prop_map(|(news, closes, actions)| Step::Day(news, closes, actions)),
        6 => (0..3_usize, weights, prop::bool::weighted(0.6)).prop_map(|(by, to, caught_up)| Step::Trade(by, to, caught_up)),
        2 => uniform3(0..3_i64).prop_map(Step::Place),
        1 => Just(Step::Cancel),
    ]
}

/// What happened to one asset on one day. Today's close is not known yet.
#[derive(Clone, Copy)]
struct Session {
    split: Decimal,
    dividend: Decimal,
    close: Decimal,
}

/// A trade that was handed over, and what is left of it in today's shares.
struct Open {
    id: String,
    day: usize,
    asset: usize,
    left: Decimal,
}

struct World {
    desk: Desk,
    paper: bool,
    /// From 31 August to today.
    days: Vec<[Session; 3]>,
    rates: [Decimal; 3],
    shares: [Decimal; 3],
    cash: [Decimal; 3],
    /// Today's dividends, which are paid tonight.
    earned: [Decimal; 3],
    open: Vec<Open>,
    late: Vec<String>,
    price_files: Vec<String>,
    statements: Vec<(Timestamp, String)>,
}

fn day_start(day: usize) -> Timestamp {
    at("2026-08-31") + SignedDuration::from_hours(24 * day as i64)
}

fn index_of(symbol: &str) -> usize {
    ASSETS.iter().position(|asset| asset.0 == symbol).unwrap()
}

#[track_caller]
fn assert_near(found: [Decimal; 3], expected: [Decimal; 3], what: &str) {
    let near = found.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < exact("0.001"));
    assert!(near, "{what}: {found:?}, where the model has {expected:?}");
}

impl World {
    fn new(paper: bool) -> Self {
        let quiet = |close| Session { split: Decimal::ONE, dividend: Decimal::ZERO, close: exact(close) };
        let mut world = Self {
            desk: Desk::empty(),
            paper,
            days: vec![["970", "41", "71300"].map(quiet); 2],
            rates: ["1", "1.13", "0.00073"].map(exact),
            shares: ["20", "400", "300"].map(exact),
            cash: ["30000", "9000", "9000000"].map(exact),
            earned: Default::default(),
            open: Vec::new(),
            late: Vec::new(),
            price_files: Vec::new(),
            statements: Vec::new(),
        };
        world.import_statement();
        world.publish_closes(true);
        world.desk.mandate(json!({"maxPositionWeight": CAP, "cashFloor": FLOOR}));
        ["m0", "m1", "m2"].iter().for_each(|name| world.desk.install(name, "main"));
        world
    }

    fn today(&self) -> usize {
        self.days.len() - 1
    }

    /// Yesterday's close, in today's shares.
    fn price(&self, asset: usize) -> Decimal {
        self.days[self.today() - 1][asset].close / self.days[self.today()][asset].split
    }

    fn import_statement(&mut self) {
        let rows = ASSETS.iter().enumerate().map(|(index, (symbol, market, currency))| {
            format!(
                "{symbol},{market},{}\n{currency},,{}\n",
                self.shares[index].round_dp(8),
                self.cash[index].round_dp(6)
            )
        });
        let statement = (self.desk.fund.now(), format!("symbol,market,quantity\n{}", String::from_iter(rows)));
        import(&self.desk, &statement, self.paper);
        self.statements.push(statement);
    }

    fn publish(&mut self, file: String, at_once: bool) {
        if at_once {
            self.desk.prices(&file)
        } else {
            self.late.push(file.clone())
        }
        self.price_files.push(file);
    }

    fn publish_closes(&mut self, at_once: bool) {
        let (sessions, day) = (self.days[self.today() - 1], day_start(self.today() - 1).strftime("%F").to_string());
        let rows = ASSETS
            .iter()
            .zip(sessions)
            .map(|((symbol, market, _), session)| format!("{symbol},{market},{day},{}\n", session.close));
        self.publish(format!("symbol,market,date,close\n{}", String::from_iter(rows)), at_once);
        self.publish(
            format!("pair,date,rate\nEUR/USD,{day},{}\nKRW/USD,{day},{}\n", self.rates[1], self.rates[2]),
            at_once,
        );
    }

    fn next_day(&mut self, news: News, closes_at_once: bool, actions_at_once: bool) {
        self.desk.pass_hours(24);
        let yesterday = self.days[self.today()];
        self.days.push(std::array::from_fn(|asset| {
            let (change, halves, paid, _) = news[asset];
            let split = Decimal::from(halves) / Decimal::TWO;
            let opening = yesterday[asset].close / split;
            let dividend = (opening * Decimal::new(paid, 2)).round_dp(2);
            Session { split, dividend, close: ((opening - dividend) * Decimal::new(change, 2)).round_dp(2) }
        }));

        let day = day_start(self.today()).strftime("%F").to_string();
        for (asset, Session { split, dividend, .. }) in self.days[self.today()].into_iter().enumerate() {
            self.cash[asset] += self.earned[asset];
            self.shares[asset] *= split;
            self.earned[asset] = self.shares[asset] * dividend;
            self.open.iter_mut().filter(|open| open.asset == asset).for_each(|open| open.left *= split);
            if asset > 0 {
                self.rates[asset] = (self.rates[asset] * Decimal::new(news[asset].3, 2)).round_dp(8);
            }
            let (symbol, market, _) = ASSETS[asset];
            for (column, amount, none) in [("split", split, Decimal::ONE), ("dividend", dividend, Decimal::ZERO)] {
                if amount != none {
                    self.publish(
                        format!("symbol,market,date,{column}\n{symbol},{market},{day},{amount}\n"),
                        actions_at_once,
                    );
                }
            }
        }
        self.publish_closes(closes_at_once);
    }

    /// Imports the late files, newest first. The fund must then agree with the model in everything.
    fn catch_up(&mut self) {
        self.late.drain(..).rev().for_each(|file| self.desk.prices(&file));
        let ledger = self.desk.ledger();
        let (mut shares, mut left, mut expected) = <([Decimal; 3], [Decimal; 3], [Decimal; 3])>::default();
        ledger.holdings.iter().for_each(|holding| shares[index_of(&holding.asset.symbol)] += holding.quantity);
        assert_near(shares, self.shares, "shares");
        assert_near(
            ASSETS.map(|(.., currency)| ledger.cash.get(currency).copied().unwrap_or_default()),
            self.cash,
            "cash",
        );

        for set in self.desk.fund.orders(false).unwrap().iter().filter(|set| set.state == OrderState::HandedOver) {
            for (trade, remaining) in set.answer.trades.iter().zip(set.answer.remaining()) {
                left[index_of(&trade.asset.symbol)] += self.follow(trade, remaining).0;
            }
        }
        self.open.iter().for_each(|open| expected[open.asset] += open.left);
        assert_near(left, expected, "open orders");
    }

    /// What `quantity` of a trade is in today's shares, had it been made at its close, and the dividends that it would
    /// have earned before today and today. Its money says how many shares of that close it was.
    fn follow(&self, trade: &Trade, quantity: Decimal) -> (Decimal, Decimal, Decimal) {
        let asset = index_of(&trade.asset.symbol);
        let priced = (0..self.today()).find(|day| day_start(*day) == trade.price_as_of).unwrap();
        let mut units =
            if trade.side == Side::Buy { quantity } else { -quantity } * trade.price / self.days[priced][asset].close;
        let (mut paid, mut earned) = (Decimal::ZERO, Decimal::ZERO);
        for sessions in &self.days[priced + 1..] {
            units *= sessions[asset].split;
            (paid, earned) = (paid + earned, units * sessions[asset].dividend);
        }
        (units, paid, earned)
    }

    /// Says whether anything was approved.
    fn trade(&mut self, by: usize, weights: [Option<i64>; 3]) -> bool {
        let targets =
            ASSETS.iter().zip(weights).filter_map(|((symbol, ..), weight)| Some(to(symbol, weight? as f64 / 100.0)));
        let targets = Vec::from_iter(targets);
        if targets.is_empty() {
            return false;
        }
        let (run, _) = self.desk.begin_at(&format!("m{by}"), Mode::Live, self.desk.fund.now());
        let ruling = self.desk.seal(&run, proposal("REBALANCE", json!({"targets": targets})));
        if ruling.orders.is_empty() || !self.desk.fund.review(&ruling.decision_id).unwrap().obstacles.is_empty() {
            return false;
        }

        let (worth, mut changes) = (self.desk.book().total_value.unwrap(), <[Decimal; 3]>::default());
        let trades = self.desk.approve(&ruling).answer.trades;
        trades.iter().for_each(|trade| changes[index_of(&trade.asset.symbol)] = self.follow(trade, trade.quantity).0);
        if self.late.is_empty() {
            self.assert_mandate_holds(changes);
            assert!(
                (self.desk.book().total_value.unwrap().minor_units - worth.minor_units).abs() <= 1,
                "value was not conserved"
            );
        }

        for trade in trades.iter().filter(|trade| !trade.quantity.is_zero()) {
            let (asset, (units, paid, earned)) = (index_of(&trade.asset.symbol), self.follow(trade, trade.quantity));
            if self.paper {
                self.shares[asset] += units;
                self.cash[asset] += paid;
                self.earned[asset] += earned;
                (0..3).for_each(|of| self.cash[of] += trade.cash.get(ASSETS[of].2).copied().unwrap_or_default());
            } else {
                self.open.push(Open { id: ruling.decision_id.clone(), day: self.today(), asset, left: units });
            }
        }
        true
    }

    /// Tries every choice of which open orders get placed.
    fn assert_mandate_holds(&self, changes: [Decimal; 3]) {
        let each: [Decimal; 3] = std::array::from_fn(|asset| self.price(asset) * self.rates[asset]);
        let total: Decimal =
            (0..3).map(|asset| self.shares[asset] * each[asset] + self.cash[asset] * self.rates[asset]).sum();
        let excesses = |shares: [Decimal; 3]| {
            let weights: [Decimal; 3] = std::array::from_fn(|asset| shares[asset] * each[asset] / total);
            let cash = Decimal::ONE - weights.iter().sum::<Decimal>();
            let over = weights.into_iter().flat_map(|weight| [weight - exact(&CAP.to_string()), -weight]);
            Vec::from_iter(over.chain([exact(&FLOOR.to_string()) - cash]).map(|excess| excess.max(Decimal::ZERO)))
        };
        for placed in 0..1_u32 << self.open.len().min(10) {
            let mut before = self.shares;
            let chosen = self.open.iter().take(10).enumerate().filter(|(index, _)| placed >> index & 1 == 1);
            chosen.for_each(|(_, open)| before[open.asset] += open.left);
            let after = std::array::from_fn(|asset| before[asset] + changes[asset]);
            let no_worse =
                excesses(before).into_iter().zip(excesses(after)).all(|(was, is)| is <= was + exact("0.00000001"));
            assert!(no_worse, "the mandate broke between {before:?} and {after:?}");
        }
    }

    fn place(&mut self, halves: [i64; 3]) {
        for (asset, halves) in halves.into_iter().enumerate() {
            let price = self.price(asset);
            // Half of a trade that another goes against could be all of both, which no statement can tell apart.
            let alone = self.open.iter().filter(|open| open.asset == asset).count() == 1;
            let Some(open) = self.open.iter_mut().find(|open| open.asset == asset) else { continue };
            let placed =
                if halves == 1 && !alone { Decimal::ZERO } else { open.left * Decimal::from(halves) / Decimal::TWO };
            open.left -= placed;
            self.shares[asset] += placed;
            self.cash[asset] -= placed * price;
        }
        let today = self.today();
        self.open.retain(|open| !open.left.is_zero() && today < open.day + 5);
        self.import_statement();
    }

    fn cancel(&mut self) {
        self.catch_up();
        let Some(id) = self.open.first().map(|open| open.id.clone()) else { return };
        self.desk.fund.cancel_orders(&id, "ann", None).unwrap();
        self.open.retain(|open| open.id != id);
    }

    /// Another fund gets the same files backwards, and must have had the same book on every day.
    fn assert_order_makes_no_difference(&self) {
        let other = Desk::empty();
        other.pass_hours(24 * (self.today() as i64 - 1));
        let mut statements = self.statements.clone();
        statements.reverse();
        statements.dedup_by_key(|(time, _)| *time);
        self.price_files.iter().rev().for_each(|file| other.prices(file));
        statements.iter().for_each(|statement| import(&other, statement, false));
        for time in (2..=self.today()).map(|day| day_start(day) + SignedDuration::from_hours(3)) {
            let [ours, theirs] = [&self.desk, &other].map(|desk| desk.fund.mark("main", time).unwrap());
            assert_eq!(
                (ours.total_value, ours.cash_by_currency),
                (theirs.total_value, theirs.cash_by_currency),
                "at {time}"
            );
        }
    }
}

fn import(desk: &Desk, (time, holdings): &(Timestamp, String), paper: bool) {
    let options =
        HoldingsOptions { as_of: Some(*time), base_currency: Some("USD".into()), paper, ..Default::default() };
    desk.fund.import_holdings("main", holdings.as_bytes(), &options).unwrap();
}

#[test]
fn the_fund_agrees_with_a_model_whatever_is_imported_when() {
    // On paper and for real, with all files in and with some late.
    let approvals: [[Cell<u32>; 2]; 2] = Default::default();
    let outcome = runner(14).run(&(any::<bool>(), prop::collection::vec(step(), 36)), |(paper, steps)| {
        let mut world = World::new(paper);
        for step in steps {
            match step {
                Step::Day(news, closes, actions) => world.next_day(news, closes, actions),
                Step::Trade(by, weights, caught_up) => {
                    caught_up.then(|| world.catch_up());
                    let count = &approvals[usize::from(paper)][usize::from(world.late.is_empty())];
                    count.set(count.get() + u32::from(world.trade(by, weights)));
                }
                Step::Place(halves) if !paper => world.place(halves),
                Step::Place(_) | Step::Cancel => world.cancel(),
            }
        }
        world.catch_up();
        (!paper).then(|| world.assert_order_makes_no_difference());
        assert!(world.desk.fund.verify_journal(None).unwrap().fault.is_none());
        Ok(())
    });
    outcome.unwrap();
    assert!(approvals.iter().flatten().all(|count| count.get() >= 3), "too few approvals of some kind: {approvals:?}");
}
