//! Importing downloads as an investor does. The fund's own tests go through the kinds of file one by one.

mod book_support;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::process::Command;

use aumos_fund::{Fund, Listing};
use aumos_tests::{Finished, Machine, Options, Run, machine, paths};
use book_support::{ask, buy, journal, judge, open_book};
use serde_json::{Value, json};

const EXPORTS: &str = "/opt/checkout/tests/exports";

fn without_accounts(body: impl FnOnce(&Machine)) {
    Options::accounts(0).run(body);
}

fn aumos(m: &Machine, command: &str) -> Command {
    m.supervisor(command.replace("EXPORTS", EXPORTS).split(' '))
}

fn number(value: &Value) -> f64 {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).unwrap_or_else(|| panic!("{value} is no number"))
}

/// What `portfolio show` has: each symbol's quantity, and each currency's minor units.
fn book(m: &Machine, id: &str) -> Value {
    let shown = ask(m, &format!("portfolio show {id}"));
    let positions =
        shown["positions"].as_array().unwrap().iter().map(|one| (&one["asset"]["symbol"], &one["quantity"]));
    let cash =
        shown["cashByCurrency"].as_array().unwrap().iter().map(|one| (&one["currency"], &one["amount"]["minorUnits"]));
    positions.chain(cash).map(|(name, amount)| (name.as_str().unwrap(), number(amount) as i64)).collect()
}

/// The first of the commands that a refusal offers.
fn offered(refused: &Finished) -> &str {
    let line = refused.stderr.lines().find(|line| line.starts_with("  /usr/local/bin/aumos-supervisor "));
    line.unwrap_or_else(|| panic!("no command is offered by {refused}"))
}

#[test]
fn every_sample_download_gives_its_expected_result() {
    without_accounts(|m| {
        let expected = fs::read_to_string(paths::repository().join("tests/exports/expected.json")).unwrap();
        for (file, expected) in serde_json::from_str::<BTreeMap<String, Value>>(&expected).unwrap() {
            let home = m.home().join(&file);
            let mut import =
                aumos(m, &format!("{} import EXPORTS/{file} --json", expected["command"].as_str().unwrap()));
            import.args(expected["flags"].as_array().unwrap().iter().map(|flag| flag.as_str().unwrap()));
            import.args(if expected["command"] == "portfolio" { &["--as", "main"][..] } else { &[] });
            let mut imported = import.env("AUMOS_HOME", &home).run();

            if let Some(cause) = expected["refused"].as_str() {
                imported.exits(2).says(cause);
                continue;
            }
            if let Some(flag) = expected["orAsks"].as_str().filter(|_| imported.code != Some(0)) {
                assert!(offered(&imported).contains(flag), "{imported}");
                imported = m.sh(offered(&imported)).env("AUMOS_HOME", &home).run();
            }
            let imported = imported.exits(0).json();
            if expected["command"] == "portfolio" {
                check_holdings(&file, &imported, &expected);
            } else {
                check_prices(&file, &Fund::open(home.join("fund.db")).unwrap(), &imported, &expected);
            }
        }
    });
}

fn check_holdings(file: &str, imported: &Value, expected: &Value) {
    let numbers = |amounts: &Value| -> BTreeMap<String, f64> {
        amounts.as_object().unwrap().iter().map(|(name, amount)| (name.clone(), number(amount))).collect()
    };
    let holdings = imported["holdings"].as_array().unwrap();
    let by_symbol = |pointer: &str| -> Value {
        holdings.iter().map(|one| (one["asset"]["symbol"].as_str().unwrap(), one.pointer(pointer).cloned())).collect()
    };

    assert_eq!(numbers(&by_symbol("/quantity")), numbers(&expected["holdings"]), "{file}");
    assert_eq!(numbers(&imported["cash"]), numbers(&expected["cash"]), "{file}");
    assert_eq!(
        imported["otherHoldings"].as_array().unwrap().len(),
        usize::from(expected["other"].is_string()),
        "{file}"
    );
    for (symbol, currency) in expected["currency"].as_object().into_iter().flatten() {
        assert_eq!(by_symbol("/asset/currency")[symbol], *currency, "{file}");
    }
}

fn check_prices(file: &str, fund: &Fund, imported: &Value, expected: &Value) {
    let (market, now) = (fund.market("default"), fund.now());
    let mut count = 0;
    for (name, closes) in expected["bars"].as_object().unwrap() {
        for (day, close) in closes.as_object().unwrap() {
            let next_day =
                format!("{day}T00:00:00Z").parse::<jiff::Timestamp>().unwrap() + jiff::SignedDuration::from_hours(24);
            let found = match name.split_once('/') {
                Some((base, quote)) => market.fx_rate(base, quote, next_day, None).unwrap().value.rate,
                None => {
                    let mut asset = aumos_fund::parse_listing(name).unwrap();
                    asset = Listing {
                        class: asset.class.or((name == "BTC").then_some(aumos_amp::AssetClass::Crypto)),
                        ..asset
                    };
                    let quote = market.quote(&asset.asset(), next_day.min(now), None).unwrap().value;
                    assert_eq!(
                        quote.currency,
                        expected["currency"][name].as_str().unwrap_or(&quote.currency),
                        "{file}"
                    );
                    quote.bar.close
                }
            };
            assert_eq!(found.to_string(), close.to_string(), "{file}: {name} on {day}");
            count += 1;
        }
    }
    assert_eq!(number(&imported["bars"]) + number(&imported["rates"]), f64::from(count), "{file}");
}

#[test]
fn a_recipes_items_are_read_as_an_import_reads_a_column_of_symbols() {
    machine(|m| {
        let package = m.package("echo").recipe("echo", "console.log('{\"ok\":true,\"output\":1}')").write();
        let korean = "000660.json\n005930.json\n";
        let lists = [("code", korean), ("krx", korean), ("krx-cp949", korean), ("krx-one-column", korean)];
        for (list, answers) in lists.into_iter().chain([("nasdaq", "AAPL.json\nBRK.B.json\n")]) {
            aumos(m, &format!("recipe run {} echo --items EXPORTS/items-{list}.csv --out {list}", package.display()))
                .ok();
            assert_eq!(m.sh(&format!("ls {list}")).ok().stdout, answers);
        }
    });
}

#[test]
fn a_refusal_lists_the_headings_and_prints_a_command_that_works() {
    without_accounts(|m| {
        m.write("my depot.csv", "Värdepapper,Förkortning,Innehav $(touch ran)\nVolvo AB,VOLV,12\n");
        let refused = m.supervisor(["portfolio", "import", "my depot.csv", "--as", "main"]).exits(2);
        m.sh(offered(&refused.says(r#"Its headings are "Värdepapper", "Förkortning", "Innehav $(touch ran)""#))).ok();
        assert_eq!(book(m, "main"), json!({"VOLV": 12}));
        assert!(!m.home().join("ran").exists());

        m.write("kurs.csv", "Päivä;Avaus;Ylin;Alin;Päätös\n14.09.2026;10,5;12;10;11,5\n");
        let refused = aumos(m, "prices import kurs.csv --symbol VOLV").exits(2);
        m.sh(offered(&refused)).ok().says("11.50 USD");

        m.write("pl.csv", b"Data,Najwy\xbfszy,Zamkni\xeacie\n2026-09-14,211,209\n".as_slice());
        aumos(m, "prices import pl.csv --symbol AAA").exits(2).says("--encoding");
        aumos(m, "prices import pl.csv --symbol AAA --encoding cp1250").ok().says("209.00 USD");

        aumos(m, "prices import EXPORTS/krx-all.csv").exits(2).says("--on YYYY-MM-DD");
        aumos(m, "prices import EXPORTS/ecb-hist.csv").exits(2).says("--base CODE");
        aumos(m, "portfolio import EXPORTS/vanguard.csv --as v --map quantity=Sharez").exits(2).says("\"Shares\"");
        aumos(m, "portfolio import EXPORTS/vanguard.csv --as v --map qty=Shares").exits(2).says("the columns are");
    });
}

#[test]
fn accounts_are_replaced_one_at_a_time_and_each_import_can_be_seen_first_and_taken_back() {
    without_accounts(|m| {
        let american = "portfolio import EXPORTS/schwab-option.csv --as main --account schwab";
        let korean = "portfolio import EXPORTS/kiwoom-balance.csv --as main";
        aumos(m, american).ok();
        let (first, entries) = (book(m, "main"), journal(m).len());

        let seen = ask(m, &format!("{korean} --account kiwoom --dry-run").replace("EXPORTS", EXPORTS));
        assert_eq!(seen["changes"][2], json!({"name": "KRW cash", "before": "0", "after": "500000"}));
        aumos(m, "portfolio import EXPORTS/vanguard.csv --as new --dry-run").ok().says("Nothing was changed");
        assert_eq!((book(m, "main"), journal(m).len()), (first.clone(), entries));
        assert_eq!(ask(m, "portfolio list").as_array().unwrap().len(), 1);

        aumos(m, &format!("{korean} --account kiwoom")).ok().says("the account kiwoom of main");
        let both = json!({"AAPL": 12, "000660": 5, "005930": 30, "USD": 140_025, "KRW": 500_000});
        assert_eq!(book(m, "main"), both);

        m.write("later.csv", "symbol,quantity\nAAPL,4\nUSD,3000\n");
        let changes = ask(m, "portfolio import later.csv --as main --account schwab")["changes"].take();
        assert_eq!(
            (changes.as_array().unwrap().len(), &changes[0]),
            (3, &json!({"name": "AAPL", "before": "12", "after": "4"}))
        );
        assert_eq!(book(m, "main"), json!({"AAPL": 4, "000660": 5, "005930": 30, "USD": 300_000, "KRW": 500_000}));

        aumos(m, korean).ok().says("this replaces the accounts kiwoom, schwab too").says("USD cash");
        assert_eq!(book(m, "main")["AAPL"], Value::Null);
        for _ in 0..2 {
            aumos(m, "portfolio undo main").ok().says("Took back");
        }
        assert_eq!(book(m, "main"), both);
        assert_eq!(ask(m, "portfolio undo main")["account"], "kiwoom");
        assert_eq!(book(m, "main"), first);
        aumos(m, "portfolio undo main").ok();
        aumos(m, "portfolio undo main").exits(2).says("no import to take back");
        aumos(m, "journal verify").ok();

        aumos(m, "portfolio import EXPORTS/schwab-option.csv EXPORTS/kiwoom-balance.csv --as joint").ok();
        assert_eq!(book(m, "joint"), both);
        aumos(m, "portfolio import later.csv later.csv --as joint").exits(2).says("would count twice");
    });
}

#[test]
fn a_bond_counts_at_its_stated_value_and_no_manager_can_trade_it() {
    machine(|m| {
        aumos(m, "portfolio import EXPORTS/fidelity-tbill.csv --as main").ok().says("4905 USD");
        book_support::install(m, "manager", &["--portfolio", "main", "--runtime", "reference"]);
        let shown = ask(m, "portfolio show main");
        assert_eq!(shown["totalValue"]["minorUnits"], 252_000 + 490_500 + 150_025);
        assert_eq!(shown["otherHoldings"][0]["kind"], "bond");
        assert!((number(&shown["positions"][0]["weight"]) - 2520.0 / 8925.25).abs() < 1e-9);

        let mut leave = buy("912797ZZ0", 0.0);
        (leave["action"], leave["target"]["type"]) = (json!("SELL"), json!("exit"));
        leave["target"].as_object_mut().unwrap().remove("targetWeight");
        assert_eq!(judge(m, "manager", leave)["orders"], json!([]));

        m.write("shown.json", shown.to_string());
        aumos(m, "portfolio import shown.json --as copy").ok();
        assert_eq!(ask(m, "portfolio show copy")["totalValue"], shown["totalValue"]);
    });
}

#[test]
fn undoing_an_import_reopens_the_orders_that_it_settled() {
    machine(|m| {
        open_book(m, false, "reference");
        let id = judge(m, "manager", buy("BBB", 0.1))["decisionId"].as_str().unwrap().to_owned();
        let hash = ask(m, &format!("orders show {id}"))["hash"].take();
        ask(m, &format!("orders approve {id} --approver Ann --hash {}", hash.as_str().unwrap()));
        aumos(m, "portfolio import holdings.csv --as main").ok().says("Still to be placed");

        m.write("holdings.csv", "symbol,quantity\nAAA,200\nBBB,303\nUSD,70001\n");
        aumos(m, "portfolio import holdings.csv --as main --dry-run").ok().says("Settled");
        assert_eq!(ask(m, "orders list")[0]["state"], "handed-over");
        aumos(m, "portfolio import holdings.csv --as main").ok().says("Settled");
        assert_eq!(ask(m, "orders list"), json!([]));
        assert_eq!(ask(m, "portfolio undo main")["reopened"][0]["state"], "handed-over");
        assert_eq!(ask(m, "orders list")[0]["id"], id);
    });
}

/// The command, with so much memory for its data.
fn within(m: &Machine, mebibytes: u32, command: &str) -> Finished {
    m.sh(&format!("ulimit -d {} && exec aumos-supervisor {command}", mebibytes * 1024)).run()
}

#[test]
fn prices_import_in_less_memory_than_their_rows_would_take_and_show_a_bar() {
    without_accounts(|m| {
        let mut rows = String::from("date,symbol,close,note\n");
        for day in jiff::civil::date(2020, 1, 1).series(jiff::Span::new().days(1)).take(400) {
            (0..100).for_each(|asset| writeln!(rows, "{day},S{asset},10.5,{:-<2600}", "").unwrap());
        }
        assert!(rows.len() > 96 << 20);
        m.write("prices.csv", rows);
        // The detector of encodings takes half of this while it loads its tables.
        within(m, 96, "prices import prices.csv").exits(0).says("bars 40000");
        assert_eq!(ask(m, "prices list")[99]["days"], 400);

        m.sh("head -n 3000 prices.csv > part.csv").ok();
        let on_a_terminal = m
            .sh("script -qec 'stty cols 80; aumos-supervisor prices import part.csv --dry-run' /dev/null")
            .env("TERM", "xterm")
            .ok();
        on_a_terminal.says("reading ").says("░").says("Nothing was changed");
    });
}

#[test]
fn a_large_file_of_tiny_values_is_refused_in_little_memory() {
    without_accounts(|m| {
        let holdings = "portfolio import large --as main";
        for (content, command, cause) in [
            (format!("symbol,quantity\n{}", "A,1\n".repeat(15 << 20)), holdings, "more than 5000 rows"),
            (format!("symbol,quantity\n{}", ",".repeat(60 << 20)), holdings, "longer than 1 MiB"),
            (format!("[{}0]", "[],".repeat(20 << 20)), holdings, "large"),
            (format!("[{}0]", "0,".repeat(28 << 20)), "prices import large", "item 1 is not an object"),
            (format!("[{{\"a\": [{}0]}}]", "0,".repeat(28 << 20)), "prices import large", "longer than 1 MiB"),
            ("a".repeat(65 << 20), holdings, "larger than 64 MiB"),
        ] {
            m.write("large", content);
            within(m, 256, command).exits(2).says(cause);
        }
    });
}
