//! The kinds of price file that vendors give, each in layouts other than the samples'.

use std::io::Cursor;

use aumos_fund::{ImportError, ImportFile, PriceImport, PriceRequest};
use rust_decimal::Decimal;

use crate::import_holdings::workbook;
use crate::support::*;

/// `flags` are as on the command line.
fn import(desk: &Desk, files: &[&[u8]], flags: &str) -> Result<PriceImport, ImportError> {
    let mut request = PriceRequest::default();
    for flag in flags.split("--").skip(1) {
        match flag.trim().split_once(' ').unwrap_or((flag.trim(), "")) {
            ("symbol", value) => request.options.symbol = Some(value.into()),
            ("currency", value) => request.options.currency = Some(value.into()),
            ("base", value) => request.base = Some(value.into()),
            ("on", value) => request.on = Some(value.parse().unwrap()),
            ("map", value) => request.reading.map.push(value.parse().unwrap()),
            _ => request.is_dry_run = true,
        }
    }
    let files = files.iter().map(|bytes| ImportFile::new("file", Cursor::new(*bytes))).collect();
    desk.fund.import_prices_from(files, &request, &|_| ())
}

/// Each series with its number of days and its last close, or the refusal with the flags that it offers.
fn said(outcome: Result<PriceImport, ImportError>) -> String {
    match outcome {
        Ok(done) => {
            let series = done
                .series
                .iter()
                .map(|one| format!("{} x{} {} {}", one.name, one.added, one.last_close, one.currency));
            series.collect::<Vec<_>>().join("; ")
        }
        Err(ImportError::Unreadable(refusal)) => {
            let flags = refusal.answers.iter().flatten().map(|flag| format!(" [{} {}]", flag.name, flag.value));
            format!("refused: {}{}", refusal.cause, flags.collect::<String>())
        }
        Err(other) => format!("refused: {other}"),
    }
}

fn check(cases: &[(&str, &str, &str)]) {
    let mut wrong = Vec::new();
    for (text, flags, expected) in cases {
        let found = said(import(&Desk::empty(), &[text.as_bytes()], flags));
        let is_right = match expected.strip_prefix("refused: ") {
            Some(cause) => found.starts_with("refused: ") && found.contains(cause),
            None => found == *expected,
        };
        wrong.extend((!is_right).then(|| format!("{text}with {flags:?} gave {found}\nand not {expected}\n")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn closes(desk: &Desk, symbol: &str) -> Vec<Decimal> {
    let now = desk.fund.now();
    let series = desk.fund.market("main").bars(&symbol.parse().unwrap(), at("2020-01-01"), now, now, None).unwrap();
    series.value.bars.iter().map(|bar| bar.close).collect()
}

#[test]
fn whatever_pandas_writes_is_read() {
    let both = "AAA x1 10 USD; BBB x1 20 USD";
    check(&[
        ("Price,Close,Close,Volume,Volume\nTicker,AAA,BBB,AAA,BBB\nDate,,,,\n2026-08-03,10,20,1,2\n", "", both),
        ("Ticker,AAA,AAA,BBB,BBB\nPrice,Open,Close,Open,Close\nDate,,,,\n2026-08-03,9,10,19,20\n", "", both),
        (",Adj Close,Adj Close,Close,Close\n,AAA,BBB,AAA,BBB\nDate,,,,\n2026-08-03,9,19,10,20\n", "", both),
        ("Date,Close,Close\n,AAA,BBB\n2026-08-03,10,20\n", "", both),
        (",Date,Close,Close\n,,AAA,BBB\n0,2026-08-03,10,20\n", "", both),
        ("Date,\"('Close', 'AAA')\",\"('Close', 'BBB')\"\n2026-08-03,10,20\n", "", both),
        ("Date,Close_AAA,Adj Close_AAA,BBB.Close\n2026-08-03,10,9,20\n", "", both),
        (",AAA,BBB\n2026-08-03,10,20\n2026-08-04,,NaN\n", "", both),
        (",date,ticker,close\n0,2026-08-03,AAA,10\n1,2026-08-03,BBB,20\n", "", both),
        ("Unnamed: 0,open,close\n2026-08-03 09:00:00,9,10\n", "--symbol AAA", "AAA x1 10 USD"),
        ("Price,Close\nTicker,005930.KS\nDate,\n2026-08-03,70000\n", "", "XKRX:005930 x1 70000 KRW"),
        ("Price,Close,Close\nTicker,AAA,BBB\nDate,,\n2026-08-03,10,20\n", "--symbol BBB", "BBB x1 20 USD"),
        ("Price,Close\nTicker,AAA\nDate,\n2026-08-03,10\n", "--symbol BBB", "refused: none of its columns is of BBB"),
        ("Price,Adj Close\nTicker,AAA\nDate,\n2026-08-03,10\n", "", "refused: only adjusted closes"),
    ]);
}

#[test]
fn a_column_may_be_a_ticker_or_a_currency_and_is_never_a_foreign_word() {
    check(&[
        ("Date,AAA,LOW,KRW=X\n2026-08-03,10,20,1385\n", "", "AAA x1 10 USD; LOW x1 20 USD; USD/KRW x1 1385 KRW"),
        ("날짜,005930,000660\n2026-08-03,70000,250000\n", "", "000660 x1 250000 KRW; 005930 x1 70000 KRW"),
        ("Date, USD, ISK, \n3 August 2026, 1.16, 143.2, \n", "--base EUR", "EUR/ISK x1 143.2 ISK; EUR/USD x1 1.16 USD"),
        ("date,currency,rate\n2026-08-03,USD,1.16\n", "--base EUR", "EUR/USD x1 1.16 USD"),
        ("date,currency,rate\n2026-08-03,USD,1.16\n", "", "refused: [--base CODE]"),
        ("DATE,DEXUSEU\n2026-08-03,1.16\n2026-08-04,.\n2026-08-05,N/A\n", "--symbol EUR/USD", "EUR/USD x1 1.16 USD"),
        ("DATE,DEXUSEU\n2026-08-03,1.16\n", "", "refused: [--symbol SYMBOL]"),
        ("Date,MSFT\n2026-08-03,10\n", "--symbol AAPL", "refused: none of its columns is of AAPL"),
        ("Date,Volume\n2026-08-03,10\n", "--symbol AAA", "refused: names the columns"),
        ("Data,Abertura,Máxima,Mínima,Fechamento\n2026-08-03,9,11,8,10\n", "", "refused: [--map close=Fechamento]"),
        ("Tag,Kurs\n2026-08-03,10\n", "--symbol AAA --map date=Tag --map close=#2", "AAA x1 10 USD"),
        ("Symbol,Last Sale,Close\nAAA,1,10\n", "--on 2026-08-03", "AAA x1 10 USD"),
        ("Symbol,Date,Close\nAAA,2026-08-04,10\n", "--on 2026-08-03", "refused: --on is for a file with no dates"),
        ("date,close\n2026-08-03,10\nclose,date\n11,2026-08-04\n", "--symbol AAA", "AAA x2 11 USD"),
        ("date,open,close,volume\n2026-08-03,n.m.,10,1.2M\n2026-08-04,0,11,lots\n", "--symbol AAA", "AAA x2 11 USD"),
    ]);
}

#[test]
fn a_currency_comes_from_the_file_the_venue_or_the_symbol_and_doubt_is_a_question() {
    let bare = "date,close\n2026-08-03,85\n";
    let pence = "refused: [--currency GBp] [--currency GBP]";
    check(&[
        (bare, "--symbol 0091P0", "0091P0 x1 85 KRW"),
        (bare, "--symbol 7203.T", "XTKS:7203 x1 85 JPY"),
        (bare, "--symbol KRW-ETH", "ETH x1 85 KRW"),
        (bare, "--symbol JPY=X", "USD/JPY x1 85 JPY"),
        (bare, "--symbol 600519 --currency CNY", "600519 x1 85 CNY"),
        (bare, "--symbol SHEL.L", pence),
        (bare, "--symbol XLON:SHEL", pence),
        (bare, "--symbol SHEL.L --currency GBp", "XLON:SHEL x1 0.85 GBP"),
        (bare, "--symbol NPN.JO", "refused: [--currency CODE]"),
        (bare, "--symbol 7203", "refused: [--currency CODE]"),
        (bare, "--symbol 005930 --currency USD", "refused: trades in KRW, and is given in USD"),
        (bare, "--symbol KRW-BTC --currency USD", "refused: trades in KRW, and is given in USD"),
        ("date,close (p)\n2026-08-03,85\n", "--symbol SHEL.L", "XLON:SHEL x1 0.85 GBP"),
        ("date,close,currency\n2026-08-03,85,GBP\n", "--symbol SHEL.L --currency GBp", "refused: --currency says"),
        ("market,candle_date_time_utc,trade_price\nKRW-BTC,2026-08-03T00:00:00,85\n", "", "BTC x1 85 KRW"),
    ]);

    let desk = Desk::empty();
    desk.fund.import_holdings("main", b"symbol,quantity\n005930,1\nKRW,5\n", &Default::default()).unwrap();
    assert!(said(import(&desk, &[b"date,close\n2026-08-03,209.31\n"], "--symbol AAPL")).ends_with("[--currency CODE]"));
    import(&desk, &[bare.as_bytes()], "--symbol SHEL.L --currency GBp").unwrap();
    assert!(said(import(&desk, &[bare.as_bytes()], "--symbol SHEL.L")).contains("pence or in pounds"));
}

/// Traded at 200, paid 4, split four for one, paid 0.5 and split one for two. The file is what Yahoo makes of that.
#[test]
fn an_adjusted_history_is_turned_back_into_what_was_traded() {
    let traded = [(200.0, 0.0, 0.0), (198.0, 4.0, 0.0), (50.0, 0.0, 4.0), (49.25, 0.5, 0.0), (99.0, 0.0, 0.5)];
    let history = |with_adjusted_column: bool| {
        let mut text =
            format!("Date,Close,{}Dividends,Stock Splits\n", if with_adjusted_column { "Adj Close," } else { "" });
        for (index, (close, dividend, split)) in traded.iter().enumerate() {
            let later = || traded.iter().enumerate().skip(index + 1);
            let splits: f64 = later().map(|(_, day)| if day.2 == 0.0 { 1.0 } else { day.2 }).product();
            let dividends: f64 = later().map(|(at, day)| 1.0 - day.1 / traded[at - 1].0).product();
            let (plain, adjusted) = ((close / splits) as f32, f64::from((close / splits * dividends) as f32));
            let prices = if with_adjusted_column { format!("{plain},{adjusted}") } else { adjusted.to_string() };
            text += &format!("2026-08-0{} 00:00:00-04:00,{prices},{},{split}\n", index + 3, dividend / splits);
        }
        text
    };
    let as_traded = "Date,Close,Dividends,Stock Splits\n2026-08-03,200,0,0\n2026-08-04,198,4,0\n2026-08-05,50,0,4\n\
                     2026-08-06,49.25,0.5,0\n2026-08-07,99,0,0.5\n";

    for text in [&history(false), &history(true), as_traded] {
        let desk = Desk::empty();
        import(&desk, &[text.as_bytes()], "--symbol AAA").unwrap();
        assert_eq!(
            closes(&desk, "AAA").iter().map(Decimal::to_string).collect::<Vec<_>>(),
            ["200", "198", "50", "49.25", "99"],
            "{text}"
        );
        let actions = desk.fund.corporate_actions(None).unwrap().actions;
        assert_eq!(
            actions.iter().map(|action| action.amount.to_string()).collect::<Vec<_>>(),
            ["4", "4", "0.5", "0.5"],
            "{text}"
        );
    }
}

#[test]
fn several_files_go_in_together_or_not_at_all_and_a_dry_run_counts_what_would_change() {
    let desk = Desk::empty();
    let (first, second) =
        (b"symbol,date,close\nAAA,2026-08-03,10\n", b"symbol,date,close\nAAA,2026-08-03,11\nAAA,2026-08-04,12\n");
    assert!(import(&desk, &[first, b"symbol,date,close\nAAA,never,1\n"], "").is_err());
    assert!(desk.fund.price_coverage().unwrap().is_empty());

    import(&desk, &[first], "").unwrap();
    let seen = import(&desk, &[second], "--dry-run").unwrap();
    assert_eq!((seen.series[0].added, seen.series[0].changed, closes(&desk, "AAA")), (1, 1, vec![10.into()]));
    import(&desk, &[first, second], "").unwrap();
    assert_eq!(closes(&desk, "AAA"), [11.into(), 12.into()]);
}

#[test]
fn importing_a_day_again_without_its_dividend_takes_the_dividend_away() {
    let desk = Desk::empty();
    let actions_after = |text: &str| {
        import(&desk, &[text.as_bytes()], "--symbol AAA").unwrap();
        desk.fund.corporate_actions(None).unwrap().actions.len()
    };
    assert_eq!(actions_after("date,close,dividend\n2026-08-03,10,5\n"), 1);
    assert_eq!(actions_after("date,close\n2026-08-03,10\n"), 1);
    assert_eq!(actions_after("date,close,dividend\n2026-08-03,10,\n"), 0);
}

#[test]
fn a_workbook_of_prices_is_read_past_its_sheet_of_notes() {
    let sheets = [
        ("About", "Closes in dollars"),
        ("Closes", "Date|AAA|BBB\n46237|10.125|20"),
        ("More", "Symbol|Date|Close\nCCC|46237|30"),
    ];
    assert_eq!(
        said(import(&Desk::empty(), &[&workbook(&sheets)], "")),
        "AAA x1 10.125 USD; BBB x1 20 USD; CCC x1 30 USD"
    );
}
