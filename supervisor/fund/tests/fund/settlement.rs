//! Orders that were handed over, and the imports that show what came of them.

use aumos_fund::{HoldingsOptions, Mode, OrderState, Review};
use serde_json::{Value, json};

use crate::support::*;

fn real() -> Desk {
    let desk = Desk::new(HOLDINGS, &format!("{PRICES}DDD,2026-08-31,100\n"), false);
    desk.install("other", "main");
    desk
}

/// Imports [`HOLDINGS`] with `more` rows, dated `hours_ago`.
fn import(desk: &Desk, more: &str, hours_ago: i64) {
    let as_of = Some(desk.fund.now() - jiff::SignedDuration::from_hours(hours_ago));
    let holdings = format!("{HOLDINGS}{more}");
    desk.fund.import_holdings("main", holdings.as_bytes(), &HoldingsOptions { as_of, ..Default::default() }).unwrap();
}

fn review(desk: &Desk, manager: &str, targets: Value) -> Review {
    let (run, _) = desk.begin_at(manager, Mode::Live, desk.fund.now());
    desk.fund.review(&desk.seal(&run, proposal("REBALANCE", json!({"targets": targets}))).decision_id).unwrap()
}

fn hand_over(desk: &Desk, manager: &str, targets: Value) -> String {
    let review = review(desk, manager, targets);
    desk.fund.approve(&review.id, "ann", &review.hash).unwrap().id
}

fn progress(desk: &Desk, id: &str) -> String {
    let set = desk.fund.order_set(id).unwrap();
    format!("{} {:?}", set.state, set.answer.remaining())
}

#[test]
fn an_import_settles_only_what_it_shows_so_a_buy_is_not_approved_twice() {
    let desk = real();
    desk.mandate(json!({"maxPositionWeight": 0.2}));
    let id = hand_over(&desk, "manager", json!([to("DDD", 0.2)]));
    for (rows, expected) in [("", "handed-over [200]"), ("DDD,80\nUSD,-8000\n", "handed-over [120]")] {
        import(&desk, rows, 0);
        assert_eq!(progress(&desk, &id), expected);
        assert_eq!(codes(&review(&desk, "manager", json!([to("DDD", 0.2)])).obstacles), ["nothing-to-trade"]);
    }
    import(&desk, "DDD,210\nUSD,-21000\n", 0);
    assert_eq!(
        (progress(&desk, &id), desk.fund.order_set(&id).unwrap().answer.observed),
        ("settled [0]".into(), vec![exact("210")])
    );
}

#[test]
fn the_mandate_holds_even_if_an_earlier_sale_is_skipped() {
    let desk = Desk::new("symbol,quantity\nAAA,700\nUSD,30000\n", &format!("{PRICES}DDD,2026-08-31,100\n"), false);
    desk.mandate(json!({"cashFloor": 0.1, "allowLeverage": true}));
    let swap = hand_over(&desk, "manager", json!([to("AAA", 0.5), to("BBB", 0.2)]));

    // Cash stays at the floor if both of those are placed, and if neither is.
    let buy = review(&desk, "manager", json!([to("DDD", 0.2)]));
    assert!(buy.obstacles[0].message.starts_with("cash would be -10%, under the floor of 10%, counting"), "{buy:?}");
    desk.fund.cancel_orders(&swap, "ann", None).unwrap();
    assert!(desk.fund.review(&buy.id).unwrap().obstacles.is_empty());
}

#[test]
fn buys_that_need_the_sales_beside_them_say_so() {
    let desk = real();
    assert!(review(&desk, "manager", json!([to("AAA", 0.0), to("DDD", 0.7)])).flags.is_empty());
    assert_eq!(codes(&review(&desk, "manager", json!([to("AAA", 0.0), to("DDD", 0.9)])).flags), ["sell-first"]);
}

#[test]
fn what_may_not_have_been_bought_cannot_be_sold() {
    let desk = real();
    hand_over(&desk, "manager", json!([to("AAA", 0.4)]));
    assert_eq!(codes(&review(&desk, "other", json!([to("AAA", 0.0)])).obstacles), ["shorting-not-allowed"]);
}

#[test]
fn one_change_goes_to_the_oldest_orders_first_and_opposite_orders_show_as_their_sum() {
    let desk = real();
    let first = hand_over(&desk, "manager", json!([to("DDD", 0.1)]));
    let second = hand_over(&desk, "other", json!([to("DDD", 0.3)]));
    import(&desk, "DDD,150\nUSD,-15000\n", 0);
    assert_eq!([progress(&desk, &first), progress(&desk, &second)], ["settled [0]", "handed-over [150]"]);

    let third = hand_over(&desk, "manager", json!([to("AAA", 0.25)]));
    let fourth = hand_over(&desk, "other", json!([to("AAA", 0.18)]));
    import(&desk, "DDD,150\nAAA,-20\nUSD,-13000\n", 0);
    assert_eq!([progress(&desk, &third), progress(&desk, &fourth)], ["settled [0]", "settled [0]"]);
}

#[test]
fn a_split_is_not_taken_for_a_placed_buy_even_if_it_is_imported_late() {
    let desk = real();
    let id = hand_over(&desk, "manager", json!([to("AAA", 0.3)]));
    desk.pass_hours(48);
    import(&desk, "AAA,200\n", 0);
    assert_eq!(progress(&desk, &id), "settled [0]");
    desk.prices("symbol,date,close,split\nAAA,2026-09-02,50,2\n");
    assert_eq!(progress(&desk, &id), "handed-over [100]");
    import(&desk, "AAA,300\nUSD,-5000\n", 0);
    assert_eq!(progress(&desk, &id), "handed-over [50]");
}

#[test]
fn orders_lapse_only_once_a_later_import_shows_them_unplaced_in_any_order_of_import() {
    for order in [[0, 1], [1, 0]] {
        let desk = real();
        let id = hand_over(&desk, "manager", json!([to("DDD", 0.1)]));
        desk.pass_hours(30 * 24);
        assert_eq!(progress(&desk, &id), "handed-over [100]", "they may have been placed");
        let statements = [("DDD,40\nUSD,-4000\n", 29 * 24), ("DDD,60\nUSD,-6000\n", 0)];
        order.into_iter().for_each(|which| import(&desk, statements[which].0, statements[which].1));
        assert_eq!(progress(&desk, &id), "lapsed [40]");
    }
}

#[test]
fn cancelled_orders_stay_closed_and_claim_nothing_of_later_ones() {
    let desk = real();
    let cancelled = hand_over(&desk, "manager", json!([to("DDD", 0.1)]));
    let set = desk.fund.cancel_orders(&cancelled, "bob", Some("Too dear.")).unwrap();
    assert_eq!((set.state, set.answer.reason.as_deref()), (OrderState::Rejected, Some("cancelled by bob: Too dear.")));
    assert!(desk.fund.cancel_orders(&cancelled, "bob", None).is_err());

    let again = hand_over(&desk, "manager", json!([to("DDD", 0.1)]));
    import(&desk, "DDD,100\nUSD,-10000\n", 0);
    assert_eq!([progress(&desk, &cancelled), progress(&desk, &again)], ["rejected [100]", "settled [0]"]);
}
