//! Benchmarks that print how the fund's operations grow with their input. `GROWTH_DIVISOR=10` makes them a tenth as large.

use std::time::Instant;

use aumos_fund::{HoldingsOptions, OrderState};
use jiff::ToSpan;
use jiff::civil::Date;
use serde_json::json;

use crate::support::*;

/// A quarter of `full`, and all of it.
fn sizes(full: usize) -> [usize; 2] {
    let divisor = std::env::var("GROWTH_DIVISOR").map_or(1, |divisor| divisor.parse().unwrap());
    [full / divisor / 4, full / divisor]
}

fn timed<T>(what: &str, size: usize, work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let done = work();
    println!("{what} {size}: {:.2?}", started.elapsed());
    done
}

fn rows(assets: usize, rest: &str) -> String {
    (0..assets).map(|number| format!("S{number},{rest}\n")).collect()
}

/// The closes of so many days from `first` on, with a dividend on every sixtieth.
fn history(assets: usize, first: Date, days: usize) -> String {
    let day =
        |(day, index): (Date, usize)| rows(assets, &format!("{day},10,{}", if index % 60 == 59 { "0.1" } else { "" }));
    format!("symbol,date,close,dividend\n{}", String::from_iter(first.series(1.day()).zip(0..days).map(day)))
}

#[test]
#[ignore = "a benchmark"]
fn prices() {
    for size in sizes(500_000) {
        let (desk, file) = (Desk::empty(), history(size / 250, Date::constant(2025, 1, 1), 250));
        timed("importing prices, rows", size, || desk.prices(&file));
        assert_eq!(timed("listing prices, rows", size, || desk.fund.price_coverage().unwrap()).len(), size / 250);
        timed("listing actions, rows", size, || desk.fund.corporate_actions(None).unwrap());
    }
}

#[test]
#[ignore = "a benchmark"]
fn positions() {
    for (size, paper) in sizes(5000).into_iter().flat_map(|size| [(size, true), (size, false)]) {
        let timed_step = |what: &str, work: &dyn Fn()| timed(&format!("{what}, paper {paper}, positions"), size, work);
        let holdings = |each: &str| format!("symbol,quantity\n{}", rows(size, each));
        let desk = Desk::new(&holdings("100"), &history(size, Date::constant(2026, 8, 31), 1), paper);
        desk.mandate(json!({"maxPositionWeight": 0.1, "cashFloor": 0.05}));
        let ruling = desk.judge("REBALANCE", json!({"target": {"type": "cash-weight", "targetWeight": 0.5}}));

        let hash = desk.fund.review(&ruling.decision_id).unwrap().hash;
        timed_step("approving", &|| drop(desk.fund.approve(&ruling.decision_id, "ann", &hash).unwrap()));
        timed_step("marking", &|| assert_eq!(desk.book().positions.len(), size));
        let options = HoldingsOptions::default();
        timed_step("importing", &|| {
            drop(desk.fund.import_holdings("main", holdings("50").as_bytes(), &options).unwrap())
        });
    }
}

#[test]
#[ignore = "a benchmark"]
fn judgements() {
    for size in sizes(3000) {
        // Twenty holdings, and four judgements a day of which every second orders a trade.
        let holdings = format!("symbol,quantity\nUSD,20000\n{}", rows(20, "100"));
        let desk = Desk::new(&holdings, PRICES, true);
        let (today, far_ahead) = (desk.fund.now(), i64::try_from(size).unwrap() * 6 + 24);
        desk.pass_hours(far_ahead);
        desk.prices(&history(20, Date::constant(2026, 8, 31), size / 4 + 2));
        desk.pass_hours(-far_ahead);
        assert_eq!(desk.fund.now(), today);
        desk.mandate(json!({"maxPositionWeight": 0.3, "cashFloor": 0.05}));

        for made in 0..size {
            let target = to("S0", if made % 100 < 50 { 0.1 } else { 0.2 });
            let ruling = desk.judge(if made % 2 == 0 { "REBALANCE" } else { "WAIT" }, json!({"target": target}));
            (made % 50 == 0).then(|| desk.approve(&ruling));
            desk.pass_hours(6);
        }
        let scores = timed("scoring, judgements", size, || desk.fund.scores(30).unwrap());
        assert_eq!(scores.iter().filter(|score| score.scored.score.is_some()).count(), size);
    }
}

#[test]
#[ignore = "a benchmark"]
fn overlapping_orders() {
    for size in sizes(400) {
        // Each day's buy is placed only after the next has been approved.
        let holdings =
            |bought: usize| format!("symbol,quantity\nUSD,{}\n{}", 1_000_000 - bought * 100, rows(bought, "10"));
        let desk = Desk::new(&holdings(0), &history(size, Date::constant(2026, 8, 31), 1), false);
        let import =
            |bought| desk.fund.import_holdings("main", holdings(bought).as_bytes(), &HoldingsOptions::default());
        for day in 0..size {
            desk.approve(&desk.judge("BUY", json!({"target": to(&format!("S{day}"), 0.0001)})));
            desk.pass_hours(24);
            import(day).unwrap();
        }
        let settled = timed("settling after overlapping orders", size, || import(size).unwrap().settled);
        assert_eq!(Vec::from_iter(settled.iter().map(|set| set.state)), [OrderState::Settled]);
    }
}
