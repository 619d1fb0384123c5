//! Seeded properties. Limits and value are worked out here again, from quantities and closes alone.

use std::cell::Cell;
use std::collections::BTreeMap;

use aumos_fund::{HoldingsOptions, Ledger, Mode, NewEvidence, OrderState, PriceOptions, Shelf};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rust_decimal::Decimal;
use serde_json::{Value, json};

use crate::support::*;

/// Symbol, class, currency and first close.
const ASSETS: [(&str, &str, &str, i64); 5] = [
    ("AAA", "equity", "USD", 97),
    ("BBB", "etf", "USD", 1303),
    ("EEE", "equity", "EUR", 41),
    ("005930", "equity", "KRW", 71_300),
    ("BTC", "crypto", "USD", 61_007),
];

fn in_dollars(currency: &str) -> Decimal {
    exact(match currency {
        "EUR" => "1.13",
        "KRW" => "0.00073",
        _ => "1",
    })
}

/// `PROPTEST_CASES` asks for a longer soak.
pub fn runner(cases: u32) -> TestRunner {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |asked| asked.parse().unwrap());
    TestRunner::new(Config {
        cases,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        max_shrink_iters: 10,
        ..Config::default()
    })
}

#[derive(Clone, Debug)]
struct Limits {
    cap: Option<i64>,
    floor: Option<i64>,
    excluded: Option<usize>,
    coins: bool,
    shorting: bool,
    leverage: bool,
}

#[derive(Clone, Debug)]
enum Step {
    /// A manager, weights in thousandths by asset, and a cash target.
    Propose(usize, Vec<(usize, i64)>, Option<i64>),
    Approve(usize),
    /// An asset's close moves to this many percent of what it was.
    Move(usize, i64),
    Restrict(Limits),
}

fn limits() -> impl Strategy<Value = Limits> {
    use proptest::option::of;
    (of(100..600_i64), of(0..500_i64), of(0..5_usize), any::<[bool; 3]>()).prop_map(
        |(cap, floor, excluded, [coins, shorting, leverage])| Limits {
            cap,
            floor,
            excluded,
            coins,
            shorting,
            leverage,
        },
    )
}

fn step() -> impl Strategy<Value = Step> {
    let targets = prop::collection::vec((0..5_usize, prop_oneof![1 => Just(0), 6 => -100..500_i64]), 1..4);
    prop_oneof![
        5 => (0..3_usize, targets, prop::option::weighted(0.2, 0..800_i64)).prop_map(|(by, to, cash)| Step::Propose(by, to, cash)),
        4 => (0..3_usize).prop_map(Step::Approve),
        1 => (0..5_usize, 60..160_i64).prop_map(|(asset, percent)| Step::Move(asset, percent)),
        1 => limits().prop_map(Step::Restrict),
    ]
}

impl Limits {
    fn changes(&self) -> Value {
        let fraction = |limit: Option<i64>| limit.map(|limit| limit as f64 / 1000.0);
        json!({
            "maxPositionWeight": fraction(self.cap), "cashFloor": fraction(self.floor),
            "excludedSymbols": Vec::from_iter(self.excluded.map(|index| ASSETS[index].0)),
            "allowedAssetClasses": (["equity", "etf", "crypto"][..2 + usize::from(self.coins)]),
            "allowShorting": self.shorting, "allowLeverage": self.leverage,
        })
    }

    /// By how much `weights` pass each limit, in a fixed order.
    fn excesses(&self, weights: [Decimal; 5]) -> Vec<Decimal> {
        let mut excesses = Vec::new();
        for (index, weight) in weights.into_iter().enumerate() {
            let banned = self.excluded == Some(index) || (index == 4 && !self.coins);
            let cap =
                if banned { Decimal::ZERO } else { self.cap.map_or(Decimal::ONE_THOUSAND, |cap| Decimal::new(cap, 3)) };
            excesses.extend([weight - cap, -weight - if self.shorting { cap } else { Decimal::ZERO }]);
        }
        excesses
            .extend(self.floor.map(|floor| Decimal::new(floor, 3) - (Decimal::ONE - weights.iter().sum::<Decimal>())));
        excesses.extend((!self.leverage).then(|| weights.iter().map(Decimal::abs).sum::<Decimal>() - Decimal::ONE));
        excesses.into_iter().map(|excess| excess.max(Decimal::ZERO)).collect()
    }

    #[track_caller]
    fn assert_no_worse(&self, before: [Decimal; 5], after: [Decimal; 5]) {
        let mut pairs = self.excesses(before).into_iter().zip(self.excesses(after));
        assert!(pairs.all(|(was, is)| is <= was + exact("0.000000002")), "{self:?}: {before:?} to {after:?}");
    }
}

fn index_of(symbol: &str) -> usize {
    ASSETS.iter().position(|asset| asset.0 == symbol).unwrap()
}

/// The total in dollars, and each asset's weight.
fn weigh(ledger: &Ledger, closes: &[Decimal; 5]) -> (Decimal, [Decimal; 5]) {
    let mut values = [Decimal::ZERO; 5];
    for holding in &ledger.holdings {
        let index = index_of(&holding.asset.symbol);
        values[index] += holding.quantity * closes[index] * in_dollars(ASSETS[index].2);
    }
    let total = values.iter().sum::<Decimal>()
        + ledger.cash.iter().map(|(code, cash)| cash * in_dollars(code)).sum::<Decimal>();
    (total, values.map(|value| value / total))
}

fn publish(desk: &Desk, closes: &[Decimal; 5]) {
    let day = desk.fund.now().strftime("%F");
    let rows = ASSETS
        .iter()
        .zip(closes)
        .map(|((symbol, class, currency, _), close)| format!("{symbol},{class},{currency},{day},{close}\n"));
    desk.prices(&format!("symbol,class,currency,date,close\n{}", String::from_iter(rows)));
    desk.pass_hours(24);
}

#[test]
fn no_ruling_and_no_approvals_widen_a_breach_and_money_is_conserved() {
    let (ruled, overruled, approved, stopped) = (Cell::new(0), Cell::new(0), Cell::new(0), Cell::new(0));
    let cases = (limits(), any::<bool>(), prop::array::uniform5(0..30_000_i64), prop::collection::vec(step(), 30));
    let outcome = runner(30).run(&cases, |(mut limits, paper, dollars, steps)| {
        let mut closes = ASSETS.map(|asset| Decimal::from(asset.3));
        let rows = ASSETS.iter().zip(dollars).map(|((symbol, class, currency, close), dollars)| {
            format!(
                "{symbol},{class},{}\n",
                (Decimal::from(dollars) / in_dollars(currency) / Decimal::from(*close)).round_dp(1)
            )
        });
        let holdings =
            format!("symbol,class,quantity\n{}USD,,20000\nEUR,,9000\nKRW,,5000000\n", String::from_iter(rows));
        let desk = Desk::new(&holdings, "pair,date,rate\nEUR/USD,2026-08-01,1.13\nKRW/USD,2026-08-01,0.00073\n", paper);
        ["m0", "m1", "m2"].iter().for_each(|name| desk.install(name, "main"));
        desk.mandate(limits.changes());
        publish(&desk, &closes);
        // The book as it is once every approved order has been carried out, kept here from the trades alone.
        let mut placed = desk.ledger();
        for step in steps {
            match step {
                Step::Restrict(new) => {
                    limits = new;
                    desk.mandate(limits.changes());
                }
                Step::Move(index, percent) => {
                    closes[index] = (closes[index] * Decimal::new(percent, 2)).round_dp(2);
                    publish(&desk, &closes);
                }
                Step::Propose(by, targets, cash) => {
                    let named = targets.iter().map(|(index, weight)| {
                        let asset = json!({"class": ASSETS[*index].1, "symbol": ASSETS[*index].0});
                        json!({"type": "position-weight", "asset": asset, "targetWeight": *weight as f64 / 1000.0})
                    });
                    let cash = cash.map(|cash| json!({"type": "cash-weight", "targetWeight": cash as f64 / 1000.0}));
                    let (run, _) = desk.begin_at(&format!("m{by}"), Mode::Live, desk.fund.now());
                    let ruling =
                        desk.seal(&run, proposal("REBALANCE", json!({"targets": Vec::from_iter(named.chain(cash))})));
                    let (_, before) = weigh(&desk.ledger(), &closes);
                    let mut after = before;
                    for order in &ruling.orders {
                        after[index_of(&order.asset.symbol)] = exact(&order.target_weight.to_string());
                    }
                    limits.assert_no_worse(before, after);
                    if ruling.reasons.is_empty() { &ruled } else { &overruled }.update(|count| count + 1);
                }
                Step::Approve(which) => {
                    let waiting = desk.fund.waiting_orders().unwrap();
                    let Some(set) = waiting.get(which % waiting.len().max(1)) else { continue };
                    let hash = desk.fund.review(&set.id).unwrap().hash;
                    let Ok(done) = desk.fund.approve(&set.id, "ann", &hash) else {
                        stopped.update(|count| count + 1);
                        continue;
                    };
                    let (total, before) = weigh(&placed, &closes);
                    for trade in &done.answer.trades {
                        let quantity =
                            if trade.side == aumos_fund::Side::Buy { trade.quantity } else { -trade.quantity };
                        placed.holdings.push(aumos_fund::Holding {
                            asset: trade.asset.clone(),
                            quantity,
                            average_cost: None,
                        });
                        trade.cash.iter().for_each(|(code, leg)| *placed.cash.entry(code.clone()).or_default() += leg);
                    }
                    let (new_total, after) = weigh(&placed, &closes);
                    limits.assert_no_worse(before, after);
                    assert!((new_total - total).abs() < exact("0.000000000000001"), "{total} became {new_total}");
                    if done.state == OrderState::Filled {
                        assert!((weigh(&desk.ledger(), &closes).0 - total).abs() < exact("0.000000000000001"));
                    }
                    approved.update(|count| count + 1);
                }
            }
        }
        assert!(desk.fund.verify_journal(None).unwrap().fault.is_none());
        Ok(())
    });
    outcome.unwrap();
    let counts = [ruled, overruled, approved, stopped].map(Cell::into_inner);
    assert!(counts.iter().all(|count| *count >= 10), "too few cases of some kind: {counts:?}");
}

#[test]
fn a_run_sees_exactly_the_rows_of_its_own_portfolio_up_to_its_as_of() {
    let runs = prop::collection::vec((0..3_usize, 0..6_i64, prop::bool::weighted(0.25)), 12);
    let outcome = runner(12).run(&runs, |runs| {
        let desk = Desk::paper();
        let managers = [("a", "main"), ("b", "main"), ("c", "default")];
        managers.iter().for_each(|(name, portfolio)| desk.install(name, portfolio));
        let start = desk.fund.now();
        desk.pass_hours(10);
        // Each live run leaves its number on all that it writes. Runs come in any order of asOf.
        let mut written: BTreeMap<String, (usize, i64)> = BTreeMap::new();
        for (number, (by, hour, replay)) in runs.into_iter().enumerate() {
            let as_of = start + jiff::SignedDuration::from_hours(hour);
            let (run, invocation) =
                desk.begin_at(managers[by].0, if replay { Mode::Replay } else { Mode::Live }, as_of);
            let expected = |own_only: bool| {
                let same = |author: usize| if own_only { author == by } else { managers[author].1 == managers[by].1 };
                let known = written.iter().filter(|(_, (author, at))| same(*author) && *at + i64::from(replay) <= hour);
                Vec::from_iter(known.map(|(mark, _)| mark.clone()))
            };
            let sorted = |mut marks: Vec<String>| {
                marks.sort();
                marks
            };
            let keys =
                |shelf| desk.fund.notes(&run, as_of, shelf, None).unwrap().into_iter().map(|note| note.key).collect();
            let memory = Shelf::Memory { persistent: true };
            let found = desk.fund.search_evidence(&run, as_of, None, None, 99).unwrap();
            let history = invocation.history.recent_decisions.iter().map(|past| past.subject.clone().unwrap().symbol);
            assert_eq!(sorted(keys(Shelf::Briefs)), expected(false));
            assert_eq!(sorted(keys(memory)), expected(true));
            assert_eq!(sorted(found.into_iter().map(|evidence| evidence.kind).collect()), expected(false));
            assert_eq!(sorted(invocation.theses.iter().map(|thesis| thesis.claim.clone()).collect()), expected(false));
            assert_eq!(sorted(history.collect()), expected(true));
            assert_eq!(invocation.dated_after_as_of(), [""; 0]);

            let mark = format!("R{number:02}");
            desk.fund.file_evidence(&run, NewEvidence { kind: &mark, ..NewEvidence::default() }).unwrap();
            for shelf in [Shelf::Briefs, memory] {
                desk.fund.write_note(&run, shelf, &mark, serde_json::Map::new()).unwrap();
                assert!(keys(shelf).contains(&mark));
            }
            desk.seal(
                &run,
                proposal("WAIT", json!({"subject": asset(&mark), "thesisUpdates": [thesis(&mark, "AAA", &mark)]})),
            );
            written.extend((!replay).then_some((mark, (by, hour))));
        }
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn no_file_makes_an_import_or_a_mark_panic() {
    let cell = prop_oneof![
        "[0-9]{1,16}",
        "[-(]?[0-9.,' e]{0,12}",
        "AAA|USD|Total|XKRX|cash|4:1|2026-08-31|1/2/26",
        "\\PC{0,6}"
    ];
    let rows = prop::collection::vec(prop::collection::vec(cell, 3), 1..3);
    let desk = Desk::paper();
    let outcome = runner(200).run(&rows, |rows| {
        let body = |start: &str| String::from_iter(rows.iter().map(|row| format!("{start}{}\n", row.join(";"))));
        for text in [
            format!("symbol;quantity;cost\n{}", body("")),
            format!("symbol;quantity;cost basis;value\n{}", body("AAA;")),
        ] {
            let _ = desk.fund.import_holdings("main", text.as_bytes(), &HoldingsOptions::default());
        }
        for text in [
            format!("symbol;date;close\n{}", body("")),
            format!("symbol;date;close;split;dividend\n{}", body("AAA;2026-09-02;")),
        ] {
            let _ = desk.fund.import_prices(text.as_bytes(), &PriceOptions::default());
        }
        let book = desk.fund.mark("main", at("2026-09-05")).unwrap();
        assert_eq!(book.total_value.is_some(), book.unpriced.is_empty());
        Ok(())
    });
    outcome.unwrap();
}
