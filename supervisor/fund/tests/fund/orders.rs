//! Orders, from waiting to filled, handed over, rejected or lapsed.

use aumos_amp::invocation::AssignmentState;
use aumos_fund::{FundError, HoldingsOptions, Mode, OrderState, parse_listing};
use serde_json::json;

use crate::support::*;

#[test]
fn sells_go_first_and_a_tie_rounds_to_the_smaller_position() {
    let desk = Desk::paper();
    let ruling = desk.judge("REBALANCE", json!({"targets": [to("CCC", 0.8), to("AAA", 0.0995)]}));
    let review = desk.fund.review(&ruling.orders[1].order_id).unwrap();
    let trades: Vec<String> = review
        .trades
        .iter()
        .map(|trade| format!("{} {} of {}", trade.side, trade.quantity, trade.unrounded_quantity))
        .collect();
    assert_eq!(trades, ["sell 101 of 100.5", "buy 2424 of 2424.2424"]);
    assert_eq!((codes(&review.trades[0].flags), codes(&review.trades[1].flags)), (vec!["not-assigned"], vec![]));
    assert_eq!(desk.approve(&ruling).state, OrderState::Filled);
    assert_eq!(desk.ledger().cash["USD"], exact("108"));
    let bought = desk.book().positions.pop().unwrap();
    assert_eq!(
        (bought.assignment.state, bought.origin.unwrap().decision_id),
        (AssignmentState::Assigned, ruling.decision_id)
    );
}

#[test]
fn a_coin_is_bought_in_fractions_and_a_foreign_share_through_the_marking_rate() {
    let desk = Desk::new("symbol,quantity\nUSD,9000\nKRW,1250000\n", "pair,date,rate\nUSD/KRW,2026-08-31,1250\n", true);
    desk.prices("symbol,date,close\nBTC-USD,2026-08-31,60000\n005930.KS,2026-08-31,70000\n");
    let coin = json!({"type": "position-weight", "asset": {"class": "crypto", "symbol": "BTC"}, "targetWeight": 0.1});
    desk.pass_hours(8 * 24);
    let ruling = desk.judge("BUY", json!({"targets": [coin, to("005930", 0.5)]}));
    let review = desk.fund.review(&ruling.decision_id).unwrap();
    assert_eq!([codes(&review.flags), codes(&review.trades[0].flags)], [["stale-rate"], ["stale-price"]]);
    desk.approve(&ruling);
    let ledger = desk.ledger();
    assert_eq!([ledger.holdings[0].quantity, ledger.holdings[1].quantity], [exact("0.01666667"), exact("89")]);
    assert_eq!(ledger.cash, [("USD".into(), exact("4015.9998"))].into());
}

#[test]
fn an_answer_is_given_once_even_by_racing_threads() {
    let desk = Desk::paper();
    let id = desk.judge("BUY", json!({"target": to("CCC", 0.1)})).decision_id;
    let hash = desk.fund.review(&id).unwrap().hash;
    let approved = std::thread::scope(|threads| {
        let racers = [(); 4].map(|()| threads.spawn(|| desk.fund.approve(&id, "ann", &hash).is_ok()));
        racers.map(|racer| racer.join().unwrap())
    });
    assert_eq!(approved.iter().filter(|approved| **approved).count(), 1);
    assert!(matches!(desk.fund.reject(&id, "bob", None), Err(FundError::NotWaiting { state: OrderState::Filled, .. })));

    let id = desk.judge("BUY", json!({"target": to("CCC", 0.2)})).decision_id;
    let hash = desk.fund.review(&id).unwrap().hash;
    desk.fund.reject(&id, "bob", Some("No.")).unwrap();
    assert!(matches!(desk.fund.reject(&id, "bob", None), Err(FundError::NotWaiting { .. })));
    assert!(matches!(desk.fund.approve(&id, "ann", &hash), Err(FundError::NotWaiting { .. })));
    assert_eq!(desk.ledger().holdings[2].quantity, exact("303"));
}

#[test]
fn approval_is_checked_against_todays_prices_and_mandate() {
    let desk = Desk::paper();
    let id = desk.judge("BUY", json!({"target": to("CCC", 0.1)})).decision_id;
    let shown = desk.fund.review(&id).unwrap().hash;
    desk.pass_hours(24);
    assert_eq!(desk.fund.review(&id).unwrap().hash, shown, "time alone changes nothing");
    desk.prices("symbol,date,close\nCCC,2026-09-01,40\n");
    assert!(matches!(desk.fund.approve(&id, "ann", &shown), Err(FundError::ReviewChanged(_))));
    desk.mandate(json!({"maxPositionWeight": 0.05}));
    let review = desk.fund.review(&id).unwrap();
    assert_eq!(codes(&review.obstacles), ["position-cap"]);
    assert!(matches!(desk.fund.approve(&id, "ann", &review.hash), Err(FundError::NotApprovable(_))));
}

#[test]
fn misnaming_a_class_gains_nothing_and_no_price_is_no_trade() {
    let desk = Desk::paper();
    desk.mandate(json!({"allowedAssetClasses": ["equity"]}));
    desk.prices("symbol,class,date,close\nSPY,etf,2026-08-31,500\n");
    let obstacles = |symbol| {
        desk.fund.review(&desk.judge("BUY", json!({"target": to(symbol, 0.1)})).decision_id).unwrap().obstacles
    };
    assert_eq!(codes(&obstacles("SPY")), ["class-not-allowed"]);
    assert_eq!(codes(&obstacles("NEW")), ["no-price"]);
}

#[test]
fn orders_lapse_when_old_superseded_or_orphaned() {
    let desk = Desk::paper();
    let buy = || desk.judge("BUY", json!({"target": to("CCC", 0.1)})).decision_id;
    let (first, second) = (buy(), buy());
    assert_eq!(desk.fund.order_set(&first).unwrap().state, OrderState::Lapsed);
    let hash = desk.fund.review(&second).unwrap().hash;
    desk.pass_hours(5 * 24);
    assert!(matches!(
        desk.fund.approve(&second, "ann", &hash),
        Err(FundError::NotWaiting { state: OrderState::Lapsed, .. })
    ));
    buy();
    desk.fund.remove_instance("manager").unwrap();
    assert!(desk.fund.waiting_orders().unwrap().is_empty());
}

#[test]
fn a_real_portfolios_orders_are_handed_over_and_settled_by_the_next_import() {
    let desk = Desk::new(HOLDINGS, PRICES, false);
    let plans = json!([{"intent": "Again.", "trigger": {"kind": "at-time", "at": "2026-10-01T00:00:00Z"}}]);
    let buy = json!({"target": to("CCC", 0.6), "plans": plans, "thesisUpdates": [thesis("t", "CCC", "Cheap.")]});
    let before = desk.ledger();
    assert_eq!(desk.approve(&desk.judge("BUY", buy)).state, OrderState::HandedOver);
    assert_eq!(desk.ledger(), before);

    desk.install("other", "main");
    let (run, _) = desk.begin_at("other", Mode::Live, desk.fund.now());
    assert_eq!(desk.fund.pending_orders(&run, run.as_of).unwrap()[0].state, OrderState::HandedOver);
    let same_cash = desk.seal(&run, proposal("BUY", json!({"target": to("BBB", 0.5)})));
    assert_eq!(codes(&desk.fund.review(&same_cash.decision_id).unwrap().obstacles), ["leverage-not-allowed"]);

    desk.pass_hours(2);
    let statement = "symbol,quantity,market\nAAA,200,\nBBB,200,\nCCC,1800,XNYS\nUSD,10600,\n";
    let imported = desk.fund.import_holdings("main", statement.as_bytes(), &HoldingsOptions::default()).unwrap();
    assert_eq!(
        (imported.settled[0].state, &imported.settled[0].answer.observed[..]),
        (OrderState::Settled, &[exact("1800")][..])
    );
    let (run, next) = desk.begin();
    assert_eq!(next.portfolio.positions[2].assignment.manager_instance_id, Some(run.instance_id));
    assert_eq!((next.theses.len(), next.standing_plans.unwrap().len()), (1, 1));
    assert_eq!(next.history.recent_decisions[0].orders_state.as_deref(), Some("settled"));
}

#[test]
fn a_holding_is_assigned_released_and_left_by_its_manager() {
    let desk = Desk::paper();
    let (aaa, state) = (parse_listing("aaa").unwrap(), || desk.book().positions[0].assignment.state);
    desk.fund.assign("main", &aaa, Some("manager")).unwrap();
    let trim = desk.judge("SELL", json!({"target": to("AAA", 0.1)}));
    assert!(desk.fund.review(&trim.decision_id).unwrap().trades[0].flags.is_empty());
    desk.fund.assign("main", &aaa, None).unwrap();
    assert_eq!(state(), AssignmentState::Released);
    desk.fund.assign("main", &aaa, Some("manager")).unwrap();
    desk.fund.remove_instance("manager").unwrap();
    assert_eq!(state(), AssignmentState::Departed);
}
