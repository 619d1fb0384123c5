//! Lots, the approval screen's warnings, and the scores of the trades that they come to.

use aumos_fund::{HoldingsOptions, LeftOut, Mode, Outcome, Review, new_id};
use serde_json::{Value, json};

use crate::support::*;

const DEAR: &str = "symbol,date,close\nAAA,2026-08-31,8100\nBBB,2026-08-31,2100\nCCC,2026-08-31,10\n";

fn review(desk: &Desk, action: &str, targets: Value) -> Review {
    desk.fund.review(&desk.judge(action, json!({"targets": targets})).decision_id).unwrap()
}

fn quantities(review: &Review) -> Vec<String> {
    review.trades.iter().map(|trade| trade.quantity.to_string()).collect()
}

#[test]
fn a_trim_of_a_fraction_of_a_share_is_no_trade() {
    for cap in [None, Some(0.3319)] {
        let desk = Desk::new("symbol,quantity\nAAA,1\nBBB,3\nUSD,10000\n", DEAR, true);
        desk.mandate(json!({"maxPositionWeight": cap}));
        let trim = review(&desk, "SELL", json!([to("AAA", 0.3319)]));
        assert_eq!((quantities(&trim), codes(&trim.obstacles)), (vec!["0".into()], vec!["nothing-to-trade"]));
        assert!(codes(&trim.trades[0].flags).contains(&"misses-target"));
    }
}

#[test]
fn a_trade_goes_to_the_nearest_lot_and_past_it_only_for_the_mandate() {
    // The book is 21,000 of BBB, and 79,000 in cash.
    for (limits, target, expected) in [
        (json!({}), to("AAA", 0.15), "2"),
        (json!({"maxPositionWeight": 0.15}), to("AAA", 0.15), "1"),
        (json!({"cashFloor": 0.64}), to("AAA", 0.15), "1"),
        (json!({}), to("AAA", 0.79), "9"),
        (json!({"allowLeverage": true}), to("AAA", 0.79), "10"),
        (json!({}), to("BBB", 0.12), "4"),
        (json!({"maxPositionWeight": 0.12}), to("BBB", 0.12), "5"),
        (json!({"maxPositionWeight": 0.05}), to("BBB", 0.12), "4"),
        (json!({"cashFloor": 0.88}), to("BBB", 0.12), "5"),
        (json!({"allowShorting": true}), to("AAA", -0.15), "2"),
        (json!({"allowShorting": true, "maxPositionWeight": 0.15}), to("AAA", -0.15), "1"),
    ] {
        let desk = Desk::new("symbol,quantity\nBBB,10\nUSD,79000\n", DEAR, true);
        desk.mandate(limits.clone());
        let sized = review(&desk, "REBALANCE", json!([target]));
        assert_eq!((quantities(&sized), codes(&sized.obstacles)), (vec![expected.into()], vec![]), "{limits} {target}");
    }
}

#[test]
fn a_sale_that_is_left_out_pays_for_no_buy() {
    let desk = Desk::new("symbol,quantity\nAAA,1\nUSD,1900\n", DEAR, true);
    let swap = review(&desk, "REBALANCE", json!([to("AAA", 0.6), to("CCC", 0.4)]));
    assert_eq!(quantities(&swap), ["0", "190"]);
    assert_eq!((codes(&swap.trades[1].flags), codes(&swap.obstacles)), (vec!["misses-target"], vec![]));
}

#[test]
fn the_screen_flags_an_old_close_anywhere_in_the_total() {
    let desk = Desk::new("symbol,quantity\nOLD,900\nUSD,10000\n", &format!("{PRICES}OLD,2025-07-27,100\n"), true);
    let flags = review(&desk, "BUY", json!([to("AAA", 0.05)])).flags;
    assert_eq!(
        (codes(&flags), flags[0].message.as_str()),
        (vec!["stale-price"], "the last close of OLD is from 2025-07-27")
    );
}

#[test]
fn the_screen_flags_an_old_value_of_a_bond() {
    let desk = Desk::new("symbol,quantity,value,class\n912797ZZ0,5000,4905,bond\nUSD,9000,,\n", PRICES, true);
    assert!(review(&desk, "BUY", json!([to("AAA", 0.05)])).flags.is_empty());
    desk.pass_hours(8 * 24);
    desk.prices("symbol,date,close\nAAA,2026-09-08,100\n");
    let flags = review(&desk, "BUY", json!([to("AAA", 0.05)])).flags;
    assert_eq!(flags[0].message, "912797ZZ0 is valued as your broker's file had it on 2026-09-01");
}

#[test]
fn the_screen_flags_a_judgement_that_its_manager_has_reversed() {
    let desk = Desk::paper();
    desk.install("other", "main");
    let buy = desk.judge("BUY", json!({"target": to("CCC", 0.1)})).decision_id;
    let flags = || desk.fund.review(&buy).unwrap().trades.remove(0).flags;
    let exit = || proposal("SELL", json!({"target": {"type": "exit", "asset": asset("ccc")}}));

    desk.judge("WAIT", json!({"subject": asset("CCC")}));
    desk.seal(&desk.begin_at("other", Mode::Live, desk.fund.now()).0, exit());
    assert!(flags().is_empty());
    let hash = desk.fund.review(&buy).unwrap().hash;
    desk.seal(&desk.begin().0, exit());
    assert_eq!(codes(&flags()), ["judgement-reversed"]);
    assert!(desk.fund.approve(&buy, "ann", &hash).is_err(), "the approver has not seen the warning");
}

#[test]
fn the_screen_says_what_cash_to_convert() {
    let desk =
        Desk::new("symbol,quantity\nUSD,9000\nKRW,1250000\n", "pair,date,rate\nUSD/KRW,2026-08-31,1250\n", false);
    desk.prices("symbol,date,close\n005930.KS,2026-08-31,62500\n");
    assert!(review(&desk, "BUY", json!([to("005930", 0.1)])).trades[0].flags.is_empty());
    let flags = review(&desk, "BUY", json!([to("005930", 0.5)])).trades.remove(0).flags;
    assert_eq!(flags[0].message, "005930 costs 5000000 KRW more than is held, so convert 4000.00 USD first");
}

#[test]
fn a_share_bought_with_dollars_gains_nothing_over_the_dollars() {
    let desk = Desk::empty();
    let options = HoldingsOptions { paper: true, base_currency: Some("KRW".into()), ..Default::default() };
    desk.fund.import_holdings("main", b"symbol,quantity\nUSD,10000\n", &options).unwrap();
    desk.prices("symbol,date,close,currency\nAAA,2026-08-31,100,USD\n");
    desk.prices("pair,date,rate\nUSD/KRW,2026-08-31,1000\n");
    desk.install("manager", "main");
    let buy = proposal("BUY", json!({"target": to("AAA", 1.0)}));

    // The same book, once as the fund's own and once as a host's.
    let instance = desk.fund.instance("manager").unwrap();
    let (run, invocation) = desk.begin();
    desk.seal(&desk.fund.begin_run(&new_id("run"), &instance, Mode::Host, &invocation).unwrap(), buy.clone());
    desk.approve(&desk.seal(&run, buy));

    desk.pass_hours(30 * 24);
    desk.prices("symbol,date,close\nAAA,2026-09-30,100\n");
    desk.prices("pair,date,rate\nUSD/KRW,2026-09-30,1100\n");
    let scores = Vec::from_iter(desk.fund.scores(30).unwrap().iter().map(|score| score.counted()));
    assert_eq!(scores, [Some((0.1, 0.0)); 2]);
}

#[test]
fn a_score_is_what_the_paper_book_went_on_to_make() {
    let desk = Desk::new("symbol,quantity\nAAA,1\nBBB,3\nUSD,10600\n", DEAR, true);
    desk.approve(&desk.judge("REBALANCE", json!({"targets": [to("AAA", 0.3), to("BBB", 0.55)]})));
    desk.pass_hours(30 * 24);
    desk.prices(
        "symbol,date,close,split,dividend\nBBB,2026-09-10,,3,\nBBB,2026-09-30,800,,10\nAAA,2026-09-30,7000,,\n",
    );
    // AAA stays, and four BBB are added: 7,000 + 21 × 810 + 2,200, from 25,000.
    assert_eq!(desk.book().total_value.unwrap().to_string(), "26210.00 USD");
    assert_eq!(desk.fund.scores(30).unwrap()[0].counted(), Some((0.0484, 0.0528)));
}

#[test]
fn only_a_models_timely_judgements_count_in_a_mean() {
    let desk = Desk::paper();
    let (start, wait) = (desk.fund.now(), || proposal("WAIT", json!({})));
    desk.judge("WAIT", json!({}));
    let (run, _) = desk.begin();
    desk.fund.seal(&run.id, &envelope(wait())).unwrap();
    desk.fund.finish_run(&run.id, Outcome::Decided, json!({"runtime": "command"})).unwrap();
    desk.fund.update_instance("manager", |instance| instance.runtime = "reference".into()).unwrap();
    desk.judge("WAIT", json!({}));
    desk.fund.update_instance("manager", |instance| instance.runtime = "codex".into()).unwrap();
    desk.pass_hours(72);
    desk.seal(&desk.begin_at("manager", Mode::Live, start).0, wait());

    let left_out = Vec::from_iter(desk.fund.scores(1).unwrap().iter().map(|score| score.left_out));
    assert_eq!(left_out, [None, Some(LeftOut::NotAModel), Some(LeftOut::NotAModel), Some(LeftOut::Backdated)]);
    let track = desk.fund.forward_record(1).unwrap().remove(0);
    assert_eq!((track.scored, track.judgements.iter().filter(|one| one.score.is_some()).count()), (1, 4));
}
