//! The Kernel.

use aumos_amp::Action;
use aumos_fund::{Mode, NewEvidence, Ruling};
use serde_json::{Value, json};

use crate::support::*;

fn orders(ruling: &Ruling) -> Vec<String> {
    ruling.orders.iter().map(|order| format!("{} {} {}", order.side, order.asset, order.target_weight)).collect()
}

#[test]
fn each_limit_rules_wait_with_its_reason_and_still_arms_the_next_review() {
    let coin = json!({"type": "position-weight", "asset": {"class": "crypto", "symbol": "BTC"}, "targetWeight": 0.1});
    for (limit, target, code) in [
        (json!({"maxPositionWeight": 0.25}), to("AAA", 0.26), "position-cap"),
        (json!({"cashFloor": 0.6}), to("CCC", 0.11), "cash-floor"),
        (json!({"allowedAssetClasses": ["equity"]}), coin, "class-not-allowed"),
        (json!({"excludedSymbols": ["xnys:brk-b"]}), to("BRK.B", 0.01), "symbol-excluded"),
        (json!({"excludedSymbols": ["BTC."]}), to("btc/usd", 0.01), "symbol-excluded"),
        (json!({}), to("CCC", -0.01), "shorting-not-allowed"),
        (json!({}), to("CCC", 0.71), "leverage-not-allowed"),
        (json!({}), to("CCC", 12.0), "target-out-of-range"),
        (json!({}), to("\u{410}AA", 0.1), "bad-symbol"),
    ] {
        let desk = Desk::paper();
        desk.mandate(limit);
        let review = json!([{"intent": "Look again.", "trigger": {"kind": "at-time", "at": "2026-09-08T00:00:00Z"}}]);
        let (run, _) = desk.begin();
        let ruling = desk.seal(&run, proposal("RESIZE", json!({"target": target, "plans": review})));
        assert_eq!((ruling.action, codes(&ruling.reasons)), (Action::Wait, vec![code]));
        assert!(ruling.orders.is_empty() && desk.fund.waiting_orders().unwrap().is_empty());
        assert_eq!(desk.fund.standing_plans(&run.instance_id).unwrap().len(), 1);
        assert_eq!(desk.fund.sealed(&run.id).unwrap().unwrap().proposal["action"], "RESIZE");
    }
}

#[test]
fn a_limit_may_be_reached_exactly_and_a_breach_narrowed() {
    let desk = Desk::paper();
    desk.mandate(json!({"maxPositionWeight": 0.15, "cashFloor": 0.8, "excludedSymbols": ["AAA"]}));
    assert_eq!(orders(&desk.judge("SELL", json!({"target": to("AAA", 0.18)}))), ["sell AAA 0.18"]);
    let swap = desk.judge("REBALANCE", json!({"targets": [to("BBB", 0.05 + 0.1), to("AAA", 0.15)]}));
    assert_eq!(orders(&swap), ["sell AAA 0.15", "buy BBB 0.15"]);
    assert_eq!(codes(&desk.judge("BUY", json!({"target": to("BBB", 0.11)})).reasons), ["cash-floor"]);
}

#[test]
fn target_and_targets_are_one_list_in_which_the_later_wins() {
    let desk = Desk::paper();
    let on_venue = json!({"type": "exit", "asset": {"class": "etf", "symbol": "aaa", "market": "XNAS"}});
    let ruling = desk.judge("REBALANCE", json!({"target": to("AAA", 0.9), "targets": [to("CCC", 0.3), on_venue]}));
    assert_eq!(orders(&ruling), ["sell XNAS:AAA 0", "buy CCC 0.3"]);
}

#[test]
fn a_cash_target_sells_what_is_not_named_and_never_buys_it() {
    let desk = Desk::paper();
    let with_cash = |named: f64, cash: f64| {
        desk.judge("REBALANCE", json!({"targets": [to("CCC", named), {"type": "cash-weight", "targetWeight": cash}]}))
    };
    assert_eq!(orders(&with_cash(0.9, 0.1)), ["sell AAA 0", "sell BBB 0", "buy CCC 0.9"]);
    assert_eq!(orders(&with_cash(0.0, 0.85)), ["sell AAA 0.1", "sell BBB 0.05"]);
    assert_eq!(codes(&with_cash(0.1, 0.1).notes), ["cash-target-unmet"]);
    assert_eq!(codes(&with_cash(0.9, 0.2).reasons), ["targets-inconsistent"]);
}

#[test]
fn an_action_must_agree_with_its_targets() {
    let desk = Desk::paper();
    assert_eq!(codes(&desk.judge("BUY", json!({})).reasons), ["no-target"]);
    assert_eq!(codes(&desk.judge("BUY", json!({"target": to("AAA", 0.05)})).reasons), ["action-contradicts-target"]);
    let idle = desk.judge("WAIT", json!({"target": to("AAA", 0.5)}));
    assert_eq!((codes(&idle.notes), idle.orders.len()), (vec!["targets-ignored"], 0));
}

#[test]
fn an_ambiguous_holding_is_named_and_another_venue_does_not_escape_the_cap() {
    let holdings = "symbol,quantity,market,currency\nSHEL,100,XNYS,USD\nSHEL,100,XLON,USD\nUSD,80000,,\n";
    let desk = Desk::new(holdings, "symbol,date,close\nSHEL,2026-08-31,100\n", true);
    desk.mandate(json!({"maxPositionWeight": 0.25}));
    let vague = desk.judge("BUY", json!({"target": to("SHEL", 0.12)}));
    assert!(vague.reasons[0].message.contains("XLON:SHEL (USD) or XNYS:SHEL (USD)"), "{vague:?}");
    let on = |market: &str, weight: f64| {
        let asset = json!({"class": "equity", "symbol": "SHEL", "market": market});
        desk.judge("BUY", json!({"target": {"type": "position-weight", "asset": asset, "targetWeight": weight}}))
    };
    assert_eq!(orders(&on("XLON", 0.12)), ["buy XLON:SHEL 0.12"]);
    assert_eq!(codes(&on("XAMS", 0.1).reasons), ["position-cap"]);
}

#[test]
fn an_unpriced_book_allows_only_exits() {
    let desk = Desk::new("symbol,quantity\nAAA,200\nZZZ,5\nUSD,1000\n", PRICES, true);
    let refused = desk.judge("BUY", json!({"target": to("CCC", 0.01)}));
    assert!(codes(&refused.reasons) == ["book-unpriced"] && refused.reasons[0].message.ends_with("ZZZ"));
    desk.approve(&desk.judge("SELL", json!({"target": {"type": "exit", "asset": asset("AAA")}})));
    assert_eq!(desk.ledger().cash["USD"], exact("21000"));
}

#[test]
fn citations_must_exist_and_theses_gain_revisions() {
    let desk = Desk::paper();
    let (run, _) = desk.begin();
    let filed = desk.fund.file_evidence(&run, NewEvidence { content: b"seen", ..NewEvidence::default() }).unwrap();
    let buy = |more: Value| {
        let mut buy = proposal("BUY", more);
        buy["target"] = to("AAA", 0.3);
        buy
    };
    let first = json!({"thesisUpdates": [thesis("t", "AAA", "Cheap.")], "thesisRefs": ["t@1"], "evidenceIds": [filed.evidence_id]});
    assert_eq!(desk.seal(&run, buy(first)).action, Action::Buy);

    let updates = json!([thesis("t", "AAA", "Still cheap."), thesis("t", "BBB", "Another.")]);
    let second = json!({"thesisUpdates": updates, "thesisRefs": ["t@2", "t@3"], "evidenceIds": [filed.evidence_id, "ev_made_up"]});
    let ruling = desk.seal(&desk.begin().0, buy(second));
    assert_eq!(codes(&ruling.reasons), ["unknown-evidence", "unknown-thesis"]);
    assert_eq!(codes(&ruling.notes), ["thesis-subject-mismatch"]);
    let (_, next) = desk.begin();
    assert_eq!((next.theses.len(), next.theses[0].version, &*next.theses[0].claim), (1, 2, "Still cheap."));
    let last = &next.history.recent_decisions[0];
    assert_eq!((next.history.total_decisions, last.proposed_action, last.action), (Some(2), Action::Buy, Action::Wait));
}

#[test]
fn a_mandate_that_is_tightened_during_a_run_binds_it() {
    let desk = Desk::paper();
    let (run, _) = desk.begin();
    desk.mandate(json!({"maxPositionWeight": 0.2}));
    assert_eq!(codes(&desk.seal(&run, proposal("BUY", json!({"target": to("AAA", 0.3)}))).reasons), ["position-cap"]);
}

#[test]
fn a_replay_is_ruled_on_and_changes_nothing() {
    let desk = Desk::paper();
    let plans = json!([{"intent": "Again.", "trigger": {"kind": "at-time", "at": "2026-09-08T00:00:00Z"}}]);
    let full = json!({"target": to("AAA", 0.3), "plans": plans, "thesisUpdates": [thesis("t", "AAA", "Cheap.")]});
    let ruling = desk.seal(&desk.begin_at("manager", Mode::Replay, desk.fund.now()).0, proposal("BUY", full.clone()));
    assert_eq!((ruling.action, ruling.orders.len(), ruling.plans.len()), (Action::Buy, 0, 0));
    let (_, next) = desk.begin();
    assert_eq!((next.theses.len(), next.standing_plans, next.history.total_decisions), (0, Some(vec![]), Some(0)));
    assert!(desk.fund.orders(true).unwrap().is_empty() && desk.fund.forward_record(30).unwrap().is_empty());

    desk.judge("BUY", full);
    let (_, again) = desk.begin_at("manager", Mode::Replay, desk.fund.now());
    assert_eq!((again.theses.len(), again.history.total_decisions), (0, Some(0)), "it saw the run that it replays");
}

#[test]
fn price_levels_are_replaced_kept_cleared_and_expire() {
    let desk = Desk::paper();
    let usd = |units: i64| json!({"currency": "USD", "minorUnits": units});
    let level = |price: Value, key: &str| json!({"purpose": "stop", "asset": asset("AAA"), "price": price, "reason": "Why.", "armedKey": key, "expiresAt": "2026-09-03T00:00:00Z"});
    let point = |units| json!({"kind": "point", "value": usd(units)});
    let levels = [
        level(point(9000), "stop"),
        level(point(8000), "stop"),
        level(point(9000), "none"),
        level(json!({"kind": "band", "low": usd(9), "high": usd(1)}), "stop"),
        level(point(0), "stop"),
    ];
    let watch = json!({"key": "stop", "intent": "Out.", "trigger": {"kind": "price-below", "asset": asset("AAA"), "price": usd(9000)}});
    let ruling = desk.judge("WATCH", json!({"watches": [watch], "priceLevels": levels}));
    assert_eq!(ruling.action, Action::Watch);
    assert_eq!(
        codes(&ruling.notes),
        ["armed-price-mismatch", "dangling-armed-key", "band-inverted", "non-positive-price"]
    );
    let standing = || desk.begin().1.price_levels.len();
    desk.judge("WAIT", json!({}));
    assert_eq!(standing(), 3);
    desk.judge("WAIT", json!({"priceLevels": []}));
    assert_eq!(standing(), 0);
    desk.judge("WAIT", json!({"priceLevels": levels[..1]}));
    assert_eq!(standing(), 1);
    desk.pass_hours(48);
    assert_eq!(standing(), 0);
}

#[test]
fn one_manager_cannot_bury_anothers_theses() {
    let desk = Desk::paper();
    desk.judge("WAIT", json!({"thesisUpdates": [thesis("own", "AAA", "Cheap.")]}));
    desk.install("flooder", "main");
    desk.pass_hours(1);
    for round in 0..5 {
        let updates = Vec::from_iter((0..51).map(|number| thesis(&format!("t{round}-{number}"), "AAA", "Noise.")));
        let (run, _) = desk.begin_at("flooder", Mode::Live, desk.fund.now());
        assert_eq!(
            codes(&desk.seal(&run, proposal("WAIT", json!({"thesisUpdates": updates}))).notes),
            ["thesis-limit"]
        );
    }
    let (run, asked) = desk.begin();
    assert_eq!(
        (&*asked.theses[0].thesis_id, asked.theses.len(), &asked.extra["thesesOmitted"]),
        ("own", 200, &json!(51))
    );
    assert!(asked.theses.iter().all(|listed| listed.thesis_id != "t4-0"));
    assert_eq!(desk.seal(&run, proposal("WAIT", json!({"thesisRefs": ["t4-0@1"]}))).reasons, []);
}

#[test]
fn a_thesis_is_revised_only_by_its_owner_for_as_long_as_that_is_installed() {
    let desk = Desk::paper();
    desk.install("other", "main");
    let revise = |name: &str, claim: &str| {
        let (run, _) = desk.begin_at(name, aumos_fund::Mode::Live, desk.fund.now());
        desk.seal(&run, proposal("WAIT", json!({"thesisUpdates": [thesis("t", "AAA", claim)]})))
    };
    revise("manager", "Cheap.");
    let refused = revise("other", "Dear.");
    assert!(refused.theses.is_empty() && codes(&refused.notes) == ["thesis-not-owned"]);
    assert!(refused.notes[0].message.ends_with("to ACTIVE: \"Dear.\""));
    assert_eq!(revise("manager", "Cheaper.").theses[0].version, 2);

    desk.fund.remove_instance("manager").unwrap();
    assert_eq!(revise("other", "Mine now.").theses[0].version, 3);
}
