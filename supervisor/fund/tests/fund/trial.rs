//! Paper copies, standing approvals and daily values.

use aumos_fund::{FundError, HoldingsOptions, Mode, OrderState, Performance, Record, Ruling};
use serde_json::{Value, json};

use crate::support::*;

/// `main`, and its copy `trial` with a standing approval and the manager `tried`. It is 08:00 in New York.
fn on_trial() -> Desk {
    let desk = Desk::paper();
    desk.fund.copy_portfolio("main", &["trial".into()], Some("ann")).unwrap();
    desk.install("tried", "trial");
    desk
}

fn judge(desk: &Desk, action: &str, more: Value) -> Ruling {
    desk.seal(&desk.begin_at("tried", Mode::Live, desk.fund.now()).0, proposal(action, more))
}

fn buy(desk: &Desk, symbol: &str, weight: f64) -> String {
    judge(desk, "BUY", json!({"target": to(symbol, weight)})).decision_id
}

fn state(desk: &Desk, id: &str) -> OrderState {
    desk.fund.fill_standing_orders().unwrap();
    desk.fund.order_set(id).unwrap().state
}

/// The quantity and the price of the only trade.
fn filled(desk: &Desk, id: &str) -> String {
    assert_eq!(state(desk, id), OrderState::Filled);
    let trade = desk.fund.order_set(id).unwrap().answer.trades.remove(0);
    format!("{} at {}", trade.quantity, trade.price)
}

fn import(desk: &Desk, portfolio: &str, holdings: &str) {
    desk.fund.import_holdings(portfolio, holdings.as_bytes(), &HoldingsOptions::default()).unwrap();
}

fn measure(desk: &Desk, portfolio: &str) -> Performance {
    desk.fund.performance(&[desk.fund.portfolio(portfolio).unwrap()], None, None).unwrap().remove(0)
}

#[test]
fn a_copy_has_the_holdings_the_cash_and_the_mandate_and_then_goes_its_own_way() {
    let desk = Desk::new(HOLDINGS, PRICES, false);
    desk.mandate(json!({"objective": "Keep it.", "maxPositionWeight": 0.25, "excludedSymbols": ["CCC"]}));
    let copies = desk.fund.copy_portfolio("main", &["a".into(), "b".into()], None).unwrap();
    assert!(copies.iter().all(|copy| copy.paper && desk.fund.standing_approver(&copy.id).unwrap().is_none()));

    let (original, copied) = (desk.fund.mandate("main").unwrap(), desk.fund.mandate("b").unwrap());
    assert_eq!((&copied.objective, &copied.constraints), (&original.objective, &original.constraints));
    desk.mandate(json!({"maxPositionWeight": 0.5}));
    assert_eq!(desk.fund.mandate("b").unwrap(), copied);
    assert_eq!(desk.fund.ledger("b", desk.fund.now()).unwrap(), desk.ledger());

    for names in [["c", "main"], ["c", "c"], ["c", "../d"]] {
        assert!(desk.fund.copy_portfolio("main", &names.map(String::from), Some("ann")).is_err());
    }
    assert_eq!((desk.fund.portfolios().unwrap().len(), desk.fund.standing_approver("main").unwrap()), (3, None));
}

#[test]
fn standing_orders_fill_at_the_first_close_after_the_seal_however_late_it_is_imported() {
    let closes = ["CCC,2026-09-01,34\n", "CCC,2026-09-02,35\n", "CCC,2026-09-03,36\n"];
    // At 08:00 in New York that day's close is still to come, and from noon on it may have been.
    for (hours_later, expected) in [(0, "294 at 34"), (5, "286 at 35")] {
        let [daily, at_once] = [true, false].map(|is_daily| {
            let desk = on_trial();
            desk.pass_hours(hours_later);
            let id = buy(&desk, "CCC", 0.1);
            assert_eq!((state(&desk, &id), desk.fund.waiting_orders().unwrap().len()), (OrderState::Waiting, 0));

            desk.pass_hours(if is_daily { 0 } else { 20 * 24 });
            for close in closes {
                desk.pass_hours(24);
                desk.prices(&format!("symbol,date,close\n{close}"));
                if is_daily {
                    desk.fund.fill_standing_orders().unwrap();
                }
            }
            assert_eq!(filled(&desk, &id), expected);
            let answer = desk.fund.order_set(&id).unwrap().answer;
            (answer.answered_by, answer.answered_at)
        });
        assert_eq!((daily.0.as_deref(), daily.1), (Some("ann"), at_once.1));
    }
}

#[test]
fn a_backdated_judgement_gets_no_close_that_it_could_have_known() {
    let desk = on_trial();
    let then = desk.fund.now();
    desk.pass_hours(10 * 24);
    desk.prices("symbol,date,close\nCCC,2026-09-02,34\nCCC,2026-09-10,36\n");
    let ruling =
        desk.seal(&desk.begin_at("tried", Mode::Live, then).0, proposal("BUY", json!({"target": to("CCC", 0.1)})));
    assert_eq!(state(&desk, &ruling.decision_id), OrderState::Waiting);

    desk.pass_hours(24);
    desk.prices("symbol,date,close\nCCC,2026-09-11,37\n");
    assert_eq!(filled(&desk, &ruling.decision_id), "270 at 37");
}

#[test]
fn a_manager_that_judges_each_evening_is_filled_and_sees_its_fill() {
    let desk = on_trial();
    desk.pass_hours(10);
    let first = buy(&desk, "CCC", 0.1);
    desk.pass_hours(24);
    let again = buy(&desk, "CCC", 0.1);
    desk.pass_hours(48);
    desk.prices("symbol,date,close\nCCC,2026-09-02,33\nCCC,2026-09-03,33\n");

    // Asking the manager is enough to fill them.
    let (_, invocation) = desk.begin_at("tried", Mode::Live, desk.fund.now());
    assert_eq!(invocation.portfolio.positions[2].quantity, Some(303.0));
    assert_eq!((filled(&desk, &first), state(&desk, &again)), ("303 at 33".into(), OrderState::Lapsed));
    let reason = invocation.history.recent_decisions[0].extra["ordersReason"].to_string();
    assert!(reason.contains("could not be filled at their close"), "{reason}");
}

#[test]
fn a_standing_approval_keeps_to_the_mandate_the_veto_and_its_own_portfolio() {
    let desk = on_trial();
    let (excluded, vetoed) = (buy(&desk, "CCC", 0.1), buy(&desk, "BBB", 0.2));
    let elsewhere = desk.judge("BUY", json!({"target": to("CCC", 0.1)})).decision_id;
    desk.fund.change_mandate("trial", &json!({"excludedSymbols": ["CCC"]})).unwrap();
    desk.fund.reject(&vetoed, "ann", None).unwrap();
    desk.pass_hours(24);
    desk.prices("symbol,date,close\nBBB,2026-09-01,50\nCCC,2026-09-01,33\n");

    let states = [excluded, vetoed, elsewhere].map(|id| state(&desk, &id));
    assert_eq!(states, [OrderState::Lapsed, OrderState::Rejected, OrderState::Waiting]);
    assert_eq!(desk.fund.ledger("trial", desk.fund.now()).unwrap(), desk.ledger());
}

#[test]
fn standing_orders_wait_out_an_unrecorded_split_and_lapse_if_no_close_ever_comes() {
    let desk = on_trial();
    let id = buy(&desk, "AAA", 0.3);
    desk.pass_hours(24);
    desk.prices("symbol,date,close\nAAA,2026-09-01,25\n");
    assert_eq!(state(&desk, &id), OrderState::Waiting);
    desk.prices("symbol,date,close,split\nAAA,2026-09-01,25,4:1\n");
    assert_eq!(state(&desk, &id), OrderState::Filled);

    let unpriced = buy(&desk, "CCC", 0.1);
    desk.pass_hours(29 * 24);
    assert_eq!(state(&desk, &unpriced), OrderState::Waiting);
    desk.pass_hours(48);
    assert_eq!(state(&desk, &unpriced), OrderState::Lapsed);
}

#[test]
fn a_fill_that_is_due_is_made_however_long_nobody_looked_and_whatever_is_done_first() {
    let first_things: [fn(&Desk); 3] = [
        |desk| assert!(desk.fund.waiting_orders().unwrap().is_empty()),
        |desk| drop(desk.fund.remove_instance("tried").unwrap()),
        |desk| drop(desk.fund.update_instance_with("tried", &json!({}), |it| it.portfolio = "main".into()).unwrap()),
    ];
    for first_thing in first_things {
        let desk = on_trial();
        let id = buy(&desk, "CCC", 0.1);
        desk.pass_hours(40 * 24);
        desk.prices("symbol,date,close\nCCC,2026-09-01,34\n");
        first_thing(&desk);
        assert_eq!(filled(&desk, &id), "294 at 34");
    }
}

#[test]
fn a_new_portfolio_inherits_nothing_from_a_removed_one_of_its_name() {
    let desk = on_trial();
    judge(&desk, "BUY", json!({"target": to("CCC", 0.1), "thesisUpdates": [thesis("t", "CCC", "Cheap.")]}));
    assert!(matches!(desk.fund.remove_portfolio("trial"), Err(FundError::Refused(why)) if why.contains("tried")));
    desk.fund.remove_instance("tried").unwrap();
    desk.fund.remove_portfolio("trial").unwrap();

    desk.pass_hours(1);
    import(&desk, "trial", "symbol,quantity\nUSD,5\n");
    assert!(!desk.fund.portfolio("trial").unwrap().paper && desk.fund.standing_approver("trial").unwrap().is_none());
    assert_eq!((desk.fund.list_theses(None).unwrap().len(), desk.fund.live_runs().unwrap()["trial"].len()), (0, 0));
    assert_eq!(measure(&desk, "trial").since, desk.fund.now());

    let scores = desk.fund.scores(30).unwrap();
    assert_eq!(scores[0].scored.unscored.as_deref(), Some("its portfolio was removed"));
    assert_eq!(desk.fund.verify_journal(None).unwrap().fault, None);
}

#[test]
fn deposits_and_withdrawals_of_any_kind_are_no_return_for_a_book_that_nobody_trades() {
    let desk = Desk::new(HOLDINGS, PRICES, false);
    desk.prices("base,quote,date,rate\nUSD,KRW,2026-08-31,1000\n");
    let imports = [
        "AAA,200\nBBB,200\nUSD,90000\n",
        "AAA,200\nBBB,200\nUSD,90000\nKRW,5000000\n",
        "AAA,200\nBBB,200\nCCC,1000\nUSD,90000\nKRW,5000000\n",
        "AAA,50\nBBB,200\nCCC,1000\nUSD,100\nKRW,5000000\n",
    ];
    for (day, holdings) in (1..).zip(imports) {
        import(&desk, "main", &format!("symbol,quantity\n{holdings}"));
        let unmoved = measure(&desk, "main");
        desk.pass_hours(24);
        assert_eq!(measure(&desk, "main").r#return, unmoved.r#return);

        desk.prices(&format!("symbol,date,close\nAAA,2026-09-0{day},{}\nCCC,2026-09-0{day},{}\n", 100 + day, 33 - day));
        desk.prices(&format!("base,quote,date,rate\nUSD,KRW,2026-09-0{day},{}\n", 1000 + day));
        let moved = measure(&desk, "main");
        assert!(
            moved.r#return != unmoved.r#return && moved.r#return == moved.left_alone && moved.turnover == 0.0,
            "{moved:?}"
        );
    }
}

#[test]
fn a_real_portfolios_trades_are_read_from_its_imports_and_are_not_made_in_the_book_left_alone() {
    let desk = Desk::new(HOLDINGS, PRICES, false);
    desk.pass_hours(1);
    import(&desk, "main", "symbol,quantity\nAAA,300\nBBB,200\nUSD,60000\n");
    desk.pass_hours(24);
    desk.prices("symbol,date,close\nAAA,2026-09-01,110\n");
    let traded = measure(&desk, "main");
    assert_eq!((traded.r#return, traded.left_alone, traded.turnover), (Some(0.03), Some(0.02), 0.1));

    // It sells all and takes out 82,400. The other book has only 70,000 in cash, so it shrinks as a whole.
    import(&desk, "main", "symbol,quantity\nUSD,20600\n");
    desk.pass_hours(24);
    desk.prices("symbol,date,close\nAAA,2026-09-02,120\n");
    let emptied = measure(&desk, "main");
    assert_eq!((emptied.r#return, emptied.left_alone, emptied.deposited), (Some(0.03), Some(0.04), exact("-82400")));
}

#[test]
fn figures_start_when_all_has_a_price_and_a_day_without_one_has_no_value() {
    let desk = Desk::new("symbol,quantity\nAAA,200\nNEW,100\n", PRICES, false);
    let unpriced = measure(&desk, "main");
    assert_eq!((unpriced.value, unpriced.r#return, &unpriced.days[0].unpriced[..]), (None, None, &["NEW".into()][..]));

    desk.pass_hours(72);
    desk.prices("symbol,date,close\nNEW,2026-09-02,50\nNEW,2026-09-03,55\n");
    let priced = measure(&desk, "main");
    let returns: Vec<_> = priced.days.iter().map(|day| day.r#return).collect();
    assert_eq!((priced.since, returns), (at("2026-09-03"), vec![None, Some(0.0), Some(0.02), Some(0.02)]));
}

#[test]
fn records_are_kept_apart_by_instance_and_go_on_across_an_upgrade() {
    let desk = on_trial();
    let package = desk.fund.instance("manager").unwrap().package;
    desk.fund.update_instance("tried", |instance| instance.package = package).unwrap();
    desk.judge("WAIT", json!({}));
    judge(&desk, "WAIT", json!({}));
    desk.pass_hours(24);
    let upgrade = |instance: &mut aumos_fund::Instance| {
        (instance.package.version, instance.package.digest) = ("2.0.0".into(), "1".into());
    };
    desk.fund.update_instance("tried", upgrade).unwrap();
    judge(&desk, "WAIT", json!({}));

    let records = Record::all(&desk.fund.scores(30).unwrap());
    let shown = records.iter().map(|record| json!([record.instance, record.judgements.len(), record.upgrades]));
    let upgrades = json!([{"at": "2026-09-02T12:00:00.000Z", "portfolio": "trial", "from": "1.0.0", "to": "2.0.0"}]);
    assert_eq!(Vec::from_iter(shown), [json!(["manager", 1, []]), json!(["tried", 2, upgrades])]);
}

#[test]
fn a_rejection_is_heard_however_many_judgements_have_followed() {
    let desk = Desk::paper();
    let id = desk.judge("BUY", json!({"target": to("CCC", 0.1)})).decision_id;
    for _ in 0..12 {
        desk.pass_hours(1);
        desk.judge("WAIT", json!({}));
    }
    let before = desk.fund.now();
    desk.pass_hours(1);
    desk.fund.reject(&id, "ann", Some("Too dear.")).unwrap();

    let reasons = |mode, as_of| {
        let past = desk.begin_at("manager", mode, as_of).1.history.recent_decisions;
        Vec::from_iter(past.into_iter().filter_map(|mut decision| decision.extra.remove("ordersReason")))
    };
    assert_eq!(reasons(Mode::Live, desk.fund.now()), [json!("Too dear.")]);
    assert_eq!(reasons(Mode::Replay, before), [Value::Null; 0]);
}
