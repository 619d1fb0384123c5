//! Marking the book, and scoring judgements by the same rule.

use std::sync::Arc;

use aumos_amp::{Action, Asset};
use aumos_fund::{Bar, PriceSource, Series};
use jiff::Timestamp;
use serde_json::json;

use crate::support::*;

fn total(desk: &Desk, time: &str) -> Option<String> {
    desk.fund.mark("main", at(time)).unwrap().total_value.map(|total| total.to_string())
}

#[test]
fn a_close_counts_from_the_next_day_and_several_currencies_add_up_exactly() {
    let holdings = "symbol,quantity,currency\nAAA,3,USD\n005930,10,KRW\nEUR,0.1,\nUSD,0.2,\n";
    let desk =
        Desk::new(holdings, "symbol,date,close\nAAA,2026-08-31,0.1\nAAA,2026-09-01,1.1\n5930,2026-08-31,62500\n", true);
    desk.prices("base,quote,date,rate\nEUR,KRW,2026-08-31,1500\nEUR,USD,2026-08-31,1.2\n");
    assert_eq!(total(&desk, "2026-09-01T23:59:59.999Z").unwrap(), "500.62 USD");
    assert_eq!(total(&desk, "2026-09-02").unwrap(), "503.62 USD");
    assert!(desk.fund.mark("main", at("2026-09-01")).unwrap().positions.is_empty(), "it was imported at noon");
}

#[test]
fn what_has_no_price_or_no_rate_is_reported_and_leaves_no_total() {
    let desk = Desk::new("symbol,quantity\nAAA,1\nZZZ,5\nJPY,100\n", PRICES, true);
    let book = desk.book();
    assert_eq!(Vec::from_iter(book.unpriced.iter().map(|unpriced| &unpriced.symbol)), ["ZZZ", "JPY"]);
    assert!(book.total_value.is_none() && book.positions.iter().all(|position| position.weight.is_none()));
    assert_eq!((book.positions[0].market_value.is_some(), book.positions[1].market_value.is_some()), (true, false));
}

#[test]
fn a_split_or_a_dividend_never_moves_the_books_value() {
    let desk = Desk::paper();
    desk.pass_hours(10 * 24);
    desk.prices(
        "symbol,date,close,split,dividend\nAAA,2026-09-03,25,4:1,\nAAA,2026-09-07,24,,1\nBBB,2026-09-04,150,1-for-3,\n",
    );
    for day in 2..10 {
        assert_eq!(total(&desk, &format!("2026-09-0{day}T06:00:00Z")).unwrap(), "100000.00 USD", "on day {day}");
    }
    assert_eq!((desk.ledger().holdings[0].quantity, desk.ledger().cash["USD"]), (exact("800"), exact("70800")));
}

/// Knows only AAA, and has a bar for every day, future ones too.
struct Broker;

impl PriceSource for Broker {
    fn id(&self) -> &str {
        "broker"
    }

    fn covers(&self, _: &Asset) -> bool {
        true
    }

    fn bars(&self, asset: &Asset, _: Timestamp, _: Timestamp) -> Result<Series, String> {
        let bar =
            |day, close| Bar { start: at(day), open: None, high: None, low: None, close: exact(close), volume: None };
        let bars = vec![bar("2026-09-01", "999"), bar("2026-08-31", "110")];
        (asset.symbol == "AAA").then_some(Series { currency: "USD".into(), bars }).ok_or("down".into())
    }
}

#[test]
fn the_book_and_a_quote_ask_the_same_sources_in_the_same_order() {
    let mut desk = Desk::paper();
    desk.fund = desk.fund.with_price_sources(|_| vec![Arc::new(Broker)]);
    assert_eq!(desk.book().total_value.unwrap().to_string(), "102000.00 USD");
    let quote =
        |symbol: &str, prefer| desk.fund.market("main").quote(&symbol.parse().unwrap(), desk.fund.now(), prefer);
    assert_eq!(quote("AAA", None).unwrap().value.bar.close, exact("110"));
    assert_eq!(quote("AAA", Some("imported")).unwrap().value.bar.close, exact("100"));
    let fallen_back = quote("BBB", None).unwrap().selection;
    assert_eq!((fallen_back.reason, &*fallen_back.passed[0].reason), ("fallback", "down"));
    assert!(quote("AAA", Some("other")).unwrap_err().to_string().contains("broker, imported"));
}

#[test]
fn every_judgement_is_scored_by_what_followed_it() {
    let desk = Desk::paper();
    desk.mandate(json!({"maxPositionWeight": 0.5}));
    desk.judge("WAIT", json!({"subject": asset("CCC")}));
    desk.judge("BUY", json!({"target": to("CCC", 0.5)}));
    desk.judge("BUY", json!({"target": to("CCC", 0.6)}));
    desk.judge("BUY", json!({"target": to("NEW", 0.1)}));
    desk.fund.update_instance("manager", |instance| instance.package.version = "2.0.0".into()).unwrap();
    desk.judge("SELL", json!({"target": to("AAA", 0.0)}));
    assert!(desk.fund.forward_record(30).unwrap()[0].judgements[0].open);

    desk.pass_hours(40 * 24);
    // Over 30 days AAA makes 10% through a split, BBB 4% in dividends, and CCC loses 20%. What comes later is ignored.
    desk.prices(
        "symbol,date,close,split,dividend\nAAA,2026-09-15,,2,\nAAA,2026-09-30,55,,\nBBB,2026-09-30,50,,2\n\
         CCC,2026-09-30,26.4,,\nCCC,2026-10-05,99,,\n",
    );
    let tracks = desk.fund.forward_record(30).unwrap();
    let scores =
        |track: usize| Vec::from_iter(tracks[track].judgements.iter().map(|one| (one.action, one.score.zip(one.edge))));
    let held = (Action::Wait, Some((0.024, 0.0)));
    assert_eq!(scores(0), [held, (Action::Buy, Some((-0.07599, -0.09999))), held, (Action::Buy, None)]);
    assert_eq!((tracks[0].judgements[0].subject_return, tracks[0].scored), (Some(-0.2), 3));
    assert!(tracks[0].judgements[3].unscored.as_ref().unwrap().starts_with("NEW has no price"));
    assert_eq!((scores(1), tracks[1].mean_edge), (vec![(Action::Sell, Some((0.004, -0.02)))], Some(-0.02)));
}
