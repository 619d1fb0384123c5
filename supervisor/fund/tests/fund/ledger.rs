//! The ledger of dated events: splits, dividends, and what is imported late.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use aumos_amp::Asset;
use aumos_fund::{
    ActionKind, Bar, CorporateAction, Fund, HoldingsOptions, PriceOptions, PriceSource, Series, parse_listing,
};
use jiff::Timestamp;
use jiff::civil::{Date, date};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

fn total(desk: &Desk) -> String {
    desk.book().total_value.unwrap().to_string()
}

fn held(desk: &Desk) -> String {
    desk.ledger().holdings[0].quantity.to_string()
}

/// Imports a statement of `time` into a real portfolio, `main`.
fn state(desk: &Desk, holdings: &str, time: &str) {
    let options = HoldingsOptions { as_of: Some(at(time)), base_currency: Some("USD".into()), ..Default::default() };
    desk.fund.import_holdings("main", holdings.as_bytes(), &options).unwrap();
}

fn stop_at(desk: &Desk, dollars: i64) {
    let price = json!({"currency": "USD", "minorUnits": dollars * 100});
    let trigger = json!({"kind": "price-below", "asset": asset("AAA"), "price": price});
    desk.judge(
        "WATCH",
        json!({"watches": [{"intent": "Stop.", "trigger": trigger, "expiresAt": "2026-09-04T00:00:00Z"}]}),
    );
}

#[test]
fn a_fill_belongs_to_its_close_whenever_the_split_is_imported() {
    for split_first in [false, true] {
        let desk = Desk::new("symbol,quantity\nUSD,10000\n", "symbol,date,close\nAAA,2026-08-31,400\n", true);
        let split = || desk.prices("symbol,date,split\nAAA,2026-09-01,4:1\n");
        split_first.then(split);
        desk.approve(&desk.judge("BUY", json!({"target": to("AAA", 0.8)})));
        desk.pass_hours(24);
        (!split_first).then(split);
        desk.prices("symbol,date,close\nAAA,2026-09-01,100\n");
        assert_eq!([held(&desk), total(&desk)], ["80", "10000.00 USD"]);
        assert_eq!(desk.ledger().holdings[0].average_cost, Some(exact("100")));

        desk.fund.remove_corporate_action(&parse_listing("AAA").unwrap(), ActionKind::Split, date(2026, 9, 1)).unwrap();
        assert_eq!(held(&desk), "20", "a split that is removed leaves no trace");
    }
}

#[test]
fn a_holding_that_was_sold_whole_stays_sold_through_a_late_reverse_split() {
    let desk = Desk::paper();
    desk.pass_hours(48);
    desk.approve(&desk.judge("SELL", json!({"target": to("AAA", 0.0)})));
    desk.prices("symbol,date,split\nAAA,2026-09-02,1:3\n");
    assert_eq!((desk.ledger().holdings.len(), total(&desk)), (1, "100000.00 USD".into()));
}

#[test]
fn a_split_takes_effect_as_its_venues_day_begins() {
    for (name, time, stated, expected) in [
        ("XNAS:AAA", "2026-08-19T21:00:00-04:00", 20, "80"),
        ("XNAS:AAA", "2026-08-20T00:30:00-04:00", 80, "80"),
        ("XKRX:005930", "2026-08-20T08:30:00+09:00", 80, "80"),
        ("XKRX:005930", "2026-08-19T23:30:00+09:00", 20, "80"),
        // A date alone means that day, at any venue.
        ("XNAS:AAA", "2026-08-20", 80, "80"),
        ("XKRX:005930", "2026-08-20", 80, "80"),
        ("XNAS:AAA", "2026-08-19", 20, "80"),
    ] {
        let desk = Desk::empty();
        state(&desk, &format!("symbol,quantity\n{name},{stated}\n"), time);
        desk.prices(&format!("symbol,date,close,split\n{name},2026-08-18,400,\n{name},2026-08-20,100,4\n"));
        assert_eq!(held(&desk), expected, "{name} at {time}");
        if name == "XNAS:AAA" {
            assert_eq!(
                desk.fund.mark("main", at(time)).unwrap().total_value.unwrap().to_string(),
                "8000.00 USD",
                "{time}"
            );
        }
    }
}

#[test]
fn only_shares_held_before_the_ex_date_earn_a_dividend() {
    for on_the_day in ["2026-08-20T15:00:00-04:00", "2026-08-20"] {
        for (before, after, cash) in [(10, 100, "1020"), (100, 10, "1200")] {
            let desk = Desk::empty();
            state(&desk, &format!("symbol,quantity\nXNYS:AAA,{after}\nUSD,1000\n"), on_the_day);
            desk.prices("symbol,date,close,dividend\nAAA,2026-08-20,98,2\n");
            state(&desk, &format!("symbol,quantity\nXNYS:AAA,{before}\nUSD,5\n"), "2026-08-01");
            assert_eq!(desk.ledger().cash["USD"], exact(cash), "{before} and then {after} at {on_the_day}");
        }
    }
}

#[test]
fn a_paper_trade_at_the_close_before_an_ex_date_takes_the_dividend_with_it() {
    for (action, weight) in [("BUY", 0.5), ("SELL", 0.0)] {
        let desk = Desk::paper();
        desk.pass_hours(48);
        desk.approve(&desk.judge(action, json!({"target": to("AAA", weight)})));
        desk.prices("symbol,date,close,dividend\nAAA,2026-09-02,97,3\n");
        assert_eq!(total(&desk), "100000.00 USD", "{action}");
    }
}

#[test]
fn a_mistyped_dividend_is_listed_and_goes_alone_or_with_its_day() {
    let desk = Desk::paper();
    desk.pass_hours(72);
    let listed = || {
        Vec::from_iter(
            desk.fund
                .corporate_actions(None)
                .unwrap()
                .actions
                .iter()
                .map(|one| format!("{} {} {}", one.kind, one.ex_date, one.amount)),
        )
    };
    let mistyped = "symbol,date,close,dividend\nAAA,2026-09-02,100,26\nAAA,2026-09-03,100,0.5\n";
    desk.prices(mistyped);
    assert_eq!(listed(), ["dividend 2026-09-02 26", "dividend 2026-09-03 0.5"]);

    let remove =
        || desk.fund.remove_corporate_action(&parse_listing("aaa").unwrap(), ActionKind::Dividend, date(2026, 9, 2));
    remove().unwrap();
    assert_eq!((listed().len(), total(&desk)), (1, "100100.00 USD".into()));
    assert!(remove().unwrap_err().to_string().contains("has no dividend on 2026-09-02"));

    desk.prices(mistyped);
    desk.prices("symbol,date,close\nAAA,2026-09-02,100\n");
    assert_eq!(listed().len(), 2, "a file that says nothing of dividends changes none");
    desk.prices("symbol,date,close,dividend\nAAA,2026-09-02,100,\n");
    assert_eq!(listed(), ["dividend 2026-09-03 0.5"]);
}

#[test]
fn a_jump_like_a_split_is_flagged_and_holds_plans_until_it_is_settled() {
    for real in [false, true] {
        let desk = Desk::new(
            "symbol,quantity\nAAA,10\nUSD,9000\n",
            "symbol,date,close\nAAA,2026-08-31,610.76\nBBB,2026-08-31,50\n",
            true,
        );
        stop_at(&desk, 500);
        desk.pass_hours(4 * 24);
        let fall = "symbol,date,close\nAAA,2026-09-01,152.70\nBBB,2026-09-01,30\n";
        let notes = desk.fund.import_prices(fall.as_bytes(), &PriceOptions::default()).unwrap().notes;
        let questions = Vec::from_iter(notes.iter().filter(|note| note.contains("split")));
        assert!(
            questions.len() == 1 && questions[0].contains("610.76 to 152.7") && questions[0].contains("4:1"),
            "{notes:?}"
        );

        let held_back = desk.fund.fire_market_plans().unwrap();
        assert!(held_back.events.is_empty() && held_back.unchecked[0].1.contains("held back"));
        let buy = desk.judge("BUY", json!({"target": to("BBB", 0.2)})).decision_id;
        assert_eq!(codes(&desk.fund.review(&buy).unwrap().flags), ["suspected-split"]);

        let confirm = |day| desk.fund.confirm_move(&parse_listing("AAA").unwrap(), date(2026, 9, day));
        assert!(confirm(2).is_err());
        if real {
            drop(confirm(1).unwrap())
        } else {
            desk.prices("symbol,date,split\nAAA,2026-09-01,4\n")
        }
        assert!(desk.fund.review(&buy).unwrap().flags.is_empty());
        assert!(desk.fund.corporate_actions(None).unwrap().suspected_splits.is_empty());
        assert_eq!(
            desk.fund.fire_market_plans().unwrap().events.len(),
            usize::from(real),
            "though it expired meanwhile"
        );
    }
}

/// AAA closes at 1,000 in August. It splits ten for one on 2 September, and pays 1 on the 3rd.
struct Broker {
    has_actions: AtomicBool,
}

impl PriceSource for Broker {
    fn id(&self) -> &str {
        "broker"
    }

    fn covers(&self, asset: &Asset) -> bool {
        asset.currency.as_ref().is_none_or(|currency| currency == "USD")
    }

    fn bars(&self, _: &Asset, _: Timestamp, _: Timestamp) -> Result<Series, String> {
        let bars = [("08-31", "1000"), ("09-02", "100"), ("09-03", "99")].map(|(day, close)| Bar {
            start: at(&format!("2026-{day}T04:00:00Z")),
            open: None,
            high: None,
            low: None,
            close: exact(close),
            volume: None,
        });
        Ok(Series { currency: "USD".into(), bars: bars.into() })
    }

    fn corporate_actions(&self, assets: &[Asset], _: Date, _: Date) -> Result<Vec<CorporateAction>, String> {
        let action =
            |kind, day, amount| CorporateAction::new(&assets[0], kind, date(2026, 9, day), exact(amount), "USD");
        let actions = vec![action(ActionKind::Split, 2, "10"), action(ActionKind::Dividend, 3, "1")];
        self.has_actions.load(Ordering::Relaxed).then_some(actions).ok_or("down".into())
    }
}

fn with_broker(mut desk: Desk) -> (Desk, Arc<Broker>) {
    let broker = Arc::new(Broker { has_actions: true.into() });
    let source = broker.clone();
    desk.fund = desk.fund.with_price_sources(move |_| vec![source.clone()]);
    (desk, broker)
}

#[test]
fn a_brokers_split_moves_no_value_no_score_and_no_stop() {
    let (desk, broker) = with_broker(Desk::new("symbol,quantity\nXNAS:AAA,100\n", PRICES, true));
    stop_at(&desk, 900);
    for _ in 0..16 {
        desk.pass_hours(5);
        assert_eq!(total(&desk), "100000.00 USD", "at {}", desk.fund.now());
    }
    assert!(desk.fund.fire_market_plans().unwrap().events.is_empty());
    assert_eq!(desk.fund.forward_record(3).unwrap()[0].judgements[0].score, Some(0.0));

    desk.prices("symbol,date,split\nAAA,2026-09-03,10\n");
    assert_eq!(held(&desk), "1000", "the same split, imported with a wrong date, counts once");
    broker.has_actions.store(false, Ordering::Relaxed);
    assert_eq!(total(&desk), "100000.00 USD", "what was fetched is kept");
    let sale = desk.judge("SELL", json!({"target": to("AAA", 0.5)})).decision_id;
    assert_eq!(codes(&desk.fund.review(&sale).unwrap().flags), ["actions-unknown"]);

    broker.has_actions.store(true, Ordering::Relaxed);
    desk.fund.remove_corporate_action(&parse_listing("AAA").unwrap(), ActionKind::Dividend, date(2026, 9, 3)).unwrap();
    assert_eq!(total(&desk), "99000.00 USD", "what was removed is not fetched again");
}

#[test]
fn a_share_with_no_venue_in_a_sterling_book_is_not_taken_for_american() {
    let (desk, _) = with_broker(Desk::empty());
    let options = HoldingsOptions { base_currency: Some("GBP".into()), paper: true, ..Default::default() };
    desk.fund.import_holdings("main", b"symbol,quantity\nBA,10\nGBP,9800\n", &options).unwrap();
    desk.prices("pair,date,rate\nGBP/USD,2026-08-31,1.25\n");
    assert!(desk.book().unpriced[0].reason.contains("taken to trade in GBP"));
    desk.prices("symbol,date,close,currency\nBA,2026-08-31,20,GBP\n");
    assert_eq!(total(&desk), "10000.00 GBP");

    // A manager means the share that it was quoted.
    desk.install("manager", "main");
    let bought = desk.approve(&desk.judge("BUY", json!({"target": to("AAA", 0.4)}))).answer.trades.remove(0);
    assert_eq!((bought.quantity, bought.asset.currency.as_deref()), (exact("5"), Some("USD")));
    desk.pass_hours(72);
    assert_eq!((held(&desk), total(&desk)), ("10".into(), "10000.00 GBP".into()));
}

#[test]
fn a_holding_with_no_close_is_valued_as_its_broker_stated_and_stops_nobody() {
    let desk = Desk::new("symbol,quantity,market value\nAAA,200,19999\nODD,50,10000\nUSD,70000,70000\n", PRICES, true);
    let book = desk.book();
    let stated = Vec::from_iter(book.positions.iter().map(aumos_fund::is_value_stated));
    assert_eq!((total(&desk), stated), ("100000.00 USD".into(), vec![false, true]));
    assert_eq!((book.positions[1].weight, book.positions[1].price_as_of), (Some(0.1), Some(desk.fund.now())));

    let buy = desk.judge("BUY", json!({"target": to("BBB", 0.1)}));
    assert_eq!(codes(&desk.fund.review(&buy.decision_id).unwrap().flags), ["stated-value"]);
    desk.approve(&buy);
    desk.pass_hours(48);
    desk.prices("symbol,date,split\nODD,2026-09-02,2\n");
    assert_eq!(total(&desk), "100000.00 USD");
    assert_eq!(desk.fund.forward_record(2).unwrap()[0].judgements[0].score, Some(0.0));

    desk.prices("symbol,date,close\nODD,2026-09-02,110\n");
    assert_eq!(total(&desk), "101000.00 USD", "a close outranks it");
}

#[test]
fn a_fund_of_format_1_keeps_its_prices_and_its_fills_find_their_closes() {
    let millis = |time| at(time).as_millisecond();
    let listing = |symbol: &str| json!({"symbol": symbol, "currency": "USD"});
    // Both were bought on 1 September, the day of a split. BRKB's had been imported by then, and AAA's came later.
    let bought = [("AAA", "20", "400"), ("BRKB", "80", "100")];
    let trades = bought.map(|(symbol, quantity, price)| json!({
        "orderId": "ord", "side": "buy", "asset": listing(symbol), "quantity": quantity, "unroundedQuantity": quantity,
        "price": price, "currency": "USD", "priceAsOf": "2026-08-31T00:00:00.000Z", "cash": {"USD": "-8000"},
        "fromWeight": "0", "targetWeight": "0.4", "resultingWeight": "0.4", "flags": [],
    }));
    let entry = json!({
        "at": "2026-09-01T12:00:00.000Z", "body": {"shown": {"trades": trades}}, "kind": "orders-approved",
        "prev": "0".repeat(64), "seq": 1, "v": 1,
    });
    let entry = aumos_amp::canonical::to_string(&entry).unwrap();
    let fills = bought.map(|(symbol, quantity, price)| json!({"asset": listing(symbol), "quantity": quantity, "price": price, "cash": {"USD": "-8000"}}));

    let mut rows = format!(
        r#"INSERT INTO journal VALUES (1, '{entry}', '{}');
           INSERT INTO portfolios VALUES ('main', 0, '{{"portfolioId":"main","baseCurrency":"USD","paper":true}}');
           INSERT INTO snapshots VALUES ('main', 0, 0, '{{"holdings":[],"cash":{{"USD":"20000"}}}}');
           INSERT INTO fills VALUES ('main', {}, 1, '{}');"#,
        hex::encode(Sha256::digest(&entry)),
        millis("2026-09-01T12:00:00Z"),
        Value::from(fills.to_vec()),
    );
    for (id, (symbol, ..)) in bought.into_iter().enumerate() {
        rows += &format!(
            r#"INSERT INTO series VALUES ({id}, '{symbol}', '{}');
               INSERT INTO bars VALUES ({id}, {}, '{{"start":"2026-08-31T00:00:00.000Z","close":"400"}}');
               INSERT INTO actions VALUES ({id}, {}, 'split', '"4"');"#,
            listing(symbol),
            millis("2026-08-31"),
            millis("2026-09-01"),
        );
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("fund.db");
    let tables = include_str!("../../src/db/steps/tables.sql");
    rusqlite::Connection::open(&path)
        .unwrap()
        .execute_batch(&format!("{tables}{rows}PRAGMA user_version = 1"))
        .unwrap();

    let book = Fund::open(&path).unwrap().mark("main", at("2026-09-02")).unwrap();
    assert_eq!(Vec::from_iter(book.positions.iter().map(|position| position.quantity)), [Some(80.0); 2]);
    assert_eq!(book.total_value.unwrap().to_string(), "20000.00 USD");
}
