//! Months of history, made through the fund's library on a clock that is moved by hand.

use std::process::Command;

use aumos_fund::{HoldingsOptions, Instance, Mode, Outcome};
use aumos_tests::{Machine, Run};
use serde_json::{Value, json};

use crate::desk::{Desk, at, envelope, proposal, to};

/// With no portfolio, at 08:00 in New York on `day`.
pub fn desk_on(day: &str) -> Desk {
    let desk = Desk::empty();
    desk.pass_hours(at(day).duration_since(desk.fund.now()).as_hours() + 12);
    desk
}

pub fn import(desk: &Desk, portfolio: &str, holdings: &str) {
    let options = HoldingsOptions { base_currency: Some("USD".into()), ..HoldingsOptions::default() };
    desk.fund.import_holdings(portfolio, holdings.as_bytes(), &options).unwrap();
}

/// One live run, which cost a quarter of a dollar and was refused `refused` connections.
pub fn judge(desk: &Desk, instance: &str, decision: Value, refused: u64) {
    let (run, _) = desk.begin_at(instance, Mode::Live, desk.fund.now());
    desk.fund.seal(&run.id, &envelope(decision)).unwrap();
    let record = json!({
        "schema": 1, "runId": run.id, "asOf": null, "outcome": "decided",
        "usage": {"inputTokens": 900, "cachedInputTokens": 0, "outputTokens": 100, "costUsd": 0.25},
        "activitySummary": {"digest": "0", "hosts": 1, "refused": refused},
    });
    desk.fund.finish_run(&run.id, Outcome::Decided, record).unwrap();
}

/// `managers` on copies of a book of 20 shares, each judging once a week. The first is upgraded half way.
pub fn season(managers: usize, weeks: usize) -> Desk {
    const SHARES: usize = 20;
    let desk = desk_on("2025-01-06");
    let symbol = |share: usize| format!("S{}", char::from(b'A' + (share % SHARES) as u8));
    let holdings = String::from_iter((0..SHARES).map(|share| format!("{},30\n", symbol(share))));
    import(&desk, "mine", &format!("symbol,quantity\n{holdings}USD,40000\n"));

    let names = Vec::from_iter((1..=managers).map(|number| format!("trial-{number:02}")));
    desk.fund.copy_portfolio("mine", &names, Some("ann")).unwrap();
    let managers = Vec::from_iter(names.iter().map(|name| name.replace("trial", "manager")));
    managers.iter().zip(&names).for_each(|(manager, portfolio)| desk.install(manager, portfolio));

    for week in 0..=weeks {
        let mut closes = String::from("symbol,date,close\n");
        for (days_ago, share) in (1..=7).flat_map(|days_ago| (0..SHARES).map(move |share| (days_ago, share))) {
            let date = (desk.fund.now() - jiff::SignedDuration::from_hours(24 * days_ago)).strftime("%F");
            let (day, pace) = ((week * 7) as f64 - days_ago as f64, share as f64);
            let close = 100.0 + day * (pace - 8.0) / 90.0 + 9.0 * (day / (9.0 + pace) + pace).sin();
            closes += &format!("{},{date},{close:.2}\n", symbol(share));
        }
        desk.prices(&closes);

        if week == weeks / 2 {
            let upgrade = |it: &mut Instance| (it.package.version, it.package.digest) = ("1.1.0".into(), "1".into());
            desk.fund.update_instance(&managers[0], upgrade).unwrap();
        }
        for (number, manager) in managers.iter().enumerate() {
            let target = to(&symbol(number * 7 + week % 8 / 4), 0.08 + 0.02 * (week % 5) as f64);
            let decision =
                if week % 4 == 0 { proposal("RESIZE", json!({"target": target})) } else { proposal("WAIT", json!({})) };
            judge(&desk, manager, decision, 0);
        }
        desk.pass_hours(7 * 24);
    }
    desk
}

/// Makes the desk's fund the operator's.
pub fn hand_to_operator(desk: Desk, m: &Machine) {
    let Desk { fund, folder, .. } = desk;
    drop(fund);
    let copy = "cp -r \"$0\" \"$1\" && chown -R investor: \"$1\"";
    Command::new("sh").args(["-c", copy]).arg(folder.path()).arg(m.state()).ok();
}
