//! Downloads in the layouts that public importers describe, with invented figures. The files beside this one have them.
//!
//! A case is a line `== NAME --FLAG VALUE...`, a line `=> RESULT`, and then the download.

use std::io::Cursor;

use aumos_fund::{HoldingsRequest, ImportError, ImportFile, PriceRequest};
use serde_json::Value;

use crate::support::*;

type Flags<'a> = [(&'a str, &'a str)];

/// Each case gives exactly its result, or for a refusal something that holds what follows `refused: `.
fn check(file: &str, import: fn(&Desk, ImportFile, &Flags) -> Result<String, ImportError>) {
    let cases = std::fs::read_to_string(format!("{}/tests/fund/layouts/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let mut wrong = Vec::new();
    for case in format!("\n{cases}").split("\n== ").skip(1) {
        let (title, rest) = case.split_once("\n=> ").unwrap();
        let (expected, download) = rest.split_once('\n').unwrap();
        let flags = Vec::from_iter(title.split(" --").skip(1).map(|flag| flag.split_once(' ').unwrap()));

        let found = match import(&Desk::empty(), ImportFile::new("file", Cursor::new(download)), &flags) {
            Ok(found) => found,
            Err(ImportError::Unreadable(refusal)) => {
                let flags = refusal.answers.iter().flatten().map(|flag| format!(" [{} {}]", flag.name, flag.value));
                format!("refused: {}{}", refusal.cause, String::from_iter(flags))
            }
            Err(other) => panic!("{title}: {other}"),
        };
        let is_refused_so = |cause| found.starts_with("refused: ") && found.contains(cause);
        if !expected.strip_prefix("refused: ").map_or(found == expected, is_refused_so) {
            wrong.push(format!("{title}\n  gave {found}\n  not  {expected}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

/// The portfolio's currency, then each holding with its cost and its stated price, the bonds and options, and the cash.
fn holdings(desk: &Desk, file: ImportFile, flags: &Flags) -> Result<String, ImportError> {
    let mut request = HoldingsRequest::default();
    for (name, value) in flags {
        match *name {
            "map" => request.reading.map.push(value.parse().unwrap()),
            "currency" => request.currency = Some((*value).into()),
            "base-currency" => request.options.base_currency = Some((*value).into()),
            other => panic!("no flag is named {other}"),
        }
    }
    let done = desk.fund.import_holdings_from("main", vec![file], &request)?;

    let snapshot: String = desk.sql().query_row("SELECT body FROM snapshots", [], |row| row.get(0)).unwrap();
    let snapshot: Value = serde_json::from_str(&snapshot).unwrap();
    let held = done.imported.ledger.holdings.iter().map(|one| {
        let currency = one.asset.currency.as_ref().map(|code| format!("/{code}"));
        let cost = one.average_cost.map(|cost| format!(" cost {}", cost.round_dp(4).normalize()));
        let stated =
            snapshot["stated"].as_array().into_iter().flatten().find(|of| of["asset"]["symbol"] == *one.asset.symbol);
        let price = stated.map(|of| format!(" at {} {}", of["price"], of["currency"]).replace('"', ""));
        format!(
            "{} {}{}",
            one.quantity,
            one.asset.symbol,
            String::from_iter([currency, cost, price].into_iter().flatten())
        )
    });
    let others = done.other_holdings.iter().map(|one| format!("{} {} {}", one.kind, one.value, one.currency));
    let cash = done.imported.ledger.cash.iter().map(|(code, amount)| format!("{amount} {code}"));
    Ok(format!(
        "{}: {}",
        done.imported.portfolio.base_currency,
        Vec::from_iter(held.chain(others).chain(cash)).join("; ")
    ))
}

/// Each series with its number of days and its last close, and then each split and dividend.
fn prices(desk: &Desk, file: ImportFile, flags: &Flags) -> Result<String, ImportError> {
    let mut request = PriceRequest::default();
    for (name, value) in flags {
        match *name {
            "map" => request.reading.map.push(value.parse().unwrap()),
            "symbol" => request.options.symbol = Some((*value).into()),
            "currency" => request.options.currency = Some((*value).into()),
            "base" => request.base = Some((*value).into()),
            "on" => request.on = Some(value.parse().unwrap()),
            other => panic!("no flag is named {other}"),
        }
    }
    let done = desk.fund.import_prices_from(vec![file], &request, &|_| ())?;

    let series = done.series.iter().map(|one| {
        format!("{} x{} {} {} on {}", one.name, one.added, one.last_close, one.currency, one.last.strftime("%F"))
    });
    let actions = desk.fund.corporate_actions(None).unwrap().actions;
    let actions = actions.iter().map(|action| format!("{} {} on {}", action.kind, action.amount, action.ex_date));
    Ok(Vec::from_iter(series.chain(actions)).join("; "))
}

#[test]
fn brokers_positions_are_read_right_or_refused() {
    check("positions.txt", holdings);
}

#[test]
fn brokers_lists_of_trades_are_never_added_up() {
    check("trades.txt", holdings);
}

#[test]
fn vendors_prices_are_read_right_or_refused() {
    check("prices.txt", prices);
}
