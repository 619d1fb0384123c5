//! The kinds of download that brokers give, each in layouts other than the samples'.

use std::io::{Cursor, Write};

use aumos_fund::{HoldingsImport, HoldingsRequest, ImportError, ImportFile};
use serde_json::json;

use crate::support::*;

fn import(
    desk: &Desk,
    bytes: impl AsRef<[u8]>,
    change: impl FnOnce(&mut HoldingsRequest),
) -> Result<HoldingsImport, ImportError> {
    let mut request = HoldingsRequest::default();
    change(&mut request);
    desk.fund.import_holdings_from("main", vec![ImportFile::new("file", Cursor::new(bytes.as_ref()))], &request)
}

/// What was imported, or the refusal with the flags that it offers.
fn said(outcome: Result<HoldingsImport, ImportError>) -> String {
    match outcome {
        Ok(done) => {
            let ledger = &done.imported.ledger;
            let held = ledger.holdings.iter().map(|one| {
                let currency = one.asset.currency.as_ref().map_or(String::new(), |code| format!("/{code}"));
                format!("{} {}{currency}", one.quantity, one.asset.symbol)
            });
            let others = done.other_holdings.iter().map(|one| format!("{} {} {}", one.kind, one.value, one.currency));
            let cash = ledger.cash.iter().map(|(code, amount)| format!("{amount} {code}"));
            held.chain(others).chain(cash).collect::<Vec<_>>().join("; ")
        }
        Err(ImportError::Unreadable(refusal)) => {
            let flags = refusal.answers.iter().flatten().map(|flag| format!(" [{} {}]", flag.name, flag.value));
            format!("refused: {}{}", refusal.cause, flags.collect::<String>())
        }
        Err(other) => format!("refused: {other}"),
    }
}

/// Each file gives exactly that, or for a refusal something that holds what follows `refused: `.
fn check(cases: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for (text, expected) in cases {
        let found = said(import(&Desk::empty(), text, |_| ()));
        let is_right = match expected.strip_prefix("refused: ") {
            Some(cause) => found.starts_with("refused: ") && found.contains(cause),
            None => found == *expected,
        };
        wrong.extend((!is_right).then(|| format!("{text}gave {found}\nand not {expected}\n")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_list_of_trades_is_refused_unless_all_are_buys() {
    let trades = "refused: a list of trades";
    check(&[
        (
            "Run Date,Action,Symbol,Quantity,Price\n1/5/2026,YOU BOUGHT APPLE,AAPL,5,1\n1/6/2026,YOU SOLD APPLE,AAPL,-2,1\n",
            trades,
        ),
        ("Date,Action,Symbol,Quantity\n2026-01-05,Buy,AAPL,5\n2026-01-06,Stock Split,AAPL,15\n", trades),
        ("Date,Action,Symbol,Quantity\n2026-01-05,Buy to Close,AAPL,5\n", trades),
        ("Date,Ticker,Type,Quantity\n2026-01-05,AAPL,BUY - MARKET,5\n2026-01-06,AAPL,DIVIDEND,\n", trades),
        ("Date,Time,Product,ISIN,Quantity,Price,Order ID\n05-01-2026,9:00,APPLE,US0378331005,-8,1,a\n", trades),
        ("Datum;Art;ISIN;Stück\n05.01.2026;Kauf;US0378331005;5\n06.01.2026;Verkauf;US0378331005;2\n", trades),
        ("거래일자,종목코드,구분,수량\n2026-01-05,005930,현금매수,5\n2026-01-06,005930,현금매도,2\n", trades),
        ("Symbol,Quantity,Date Acquired,Date Sold,Proceeds\nAAPL,5,1/5/2026,2/5/2026,900\n", trades),
        ("symbol,qty,b/s,date\nAAPL,5,B,2026-01-05\nAAPL,2,S,2026-01-06\n", trades),
        ("Symbol,Quantity,Settlement Date\nAAPL,5,2026-01-05\n", "refused: does not say that it is a buy"),
        ("Trades,Header,Symbol,Date/Time,Quantity\nTrades,Data,AAPL,2026-01-05,5\n", trades),
        (r#"[{"symbol": "AAPL", "qty": 5, "side": "buy"}, {"symbol": "AAPL", "qty": 2, "side": "sell"}]"#, trades),
        (
            "Date,Action,Symbol,Quantity,Price\n2026-01-05,Market buy,AAPL,5,1\n2026-01-06,Limit buy,AAPL,2,1\n",
            "7 AAPL",
        ),
        ("Symbol,Trade Date,Purchase Price,Quantity,Commission\nAAPL,20260105,1,5,\nMSFT,,,,\n", "5 AAPL"),
        ("Symbol,Quantity,Date,Rating\nAAPL,5,2026-01-05,Sell\nMSFT,1,2026-01-05,Hold\n", "5 AAPL; 1 MSFT"),
    ]);
}

#[test]
fn lots_beside_their_summary_are_not_added_to_it() {
    check(&[
        (
            "Symbol,Quantity,LevelOfDetail\nAAPL,12,SUMMARY\nAAPL,8,LOT\nAAPL,4,LOT\nVTI,1,LOT\nVTI,2,LOT\n",
            "12 AAPL; 3 VTI",
        ),
        ("Symbol,Quantity,Date Acquired\nAAPL,12,\nAAPL,8,1/5/2026\nAAPL,4,2/5/2026\n", "12 AAPL"),
        ("Symbol,Quantity,Date Acquired\nAAPL,12,Various\n,8,1/5/2026\n,4,2/5/2026\n", "12 AAPL"),
        ("Symbol,Quantity\nAAPL,12\n   03/02/2026,8\n   04/02/2026,4\n", "12 AAPL"),
        ("Symbol,Shares\nAAPL,12\n\nLots\nSymbol,Open Date,Shares\nAAPL,1/5/2026,8\nAAPL,2/5/2026,4\n", "12 AAPL"),
        ("Symbol,Quantity\nAAPL,8\nAAPL,4\nAAPL Total,12\n", "12 AAPL"),
        ("Symbol,Quantity,Date Acquired\nAAPL,8,1/5/2026\nAAPL,4,2/5/2026\n", "12 AAPL"),
    ]);
}

#[test]
fn of_several_report_dates_one_is_read() {
    let two_days = "Account,Report Date,Symbol,Quantity\nU1,2026-08-03,AAPL,9\nU1,2026-08-03,GONE,1\nU1,2026-08-04,AAPL,12\nU2,2026-08-03,VTI,3\n";
    let titled =
        "Positions as of 08/13/2026\nSymbol,Quantity\nAAPL,9\n\nPositions as of 08/14/2026\nSymbol,Quantity\nAAPL,12\n";
    let unclear = "Date,Symbol,Quantity\n2026-08-03,AAPL,9\n2026-08-04,AAPL,12\n";
    check(&[
        (two_days, "12 AAPL; 3 VTI"),
        (titled, "refused: [--as-of 2026-08-14]"),
        (unclear, "refused: [--map report-date=Date] [--map acquired=Date]"),
        ("Date,Symbol,Quantity\n2026-08-03,AAPL,9\nsoon,VTI,12\n", "9 AAPL; 12 VTI"),
    ]);
    let as_of = |text, day| said(import(&Desk::empty(), text, |request| request.options.as_of = Some(at(day))));
    assert_eq!(as_of(two_days, "2026-08-03"), "9 AAPL; 1 GONE; 3 VTI");
    assert_eq!(as_of(titled, "2026-08-14"), "12 AAPL");
    let mapped =
        |map: &str| said(import(&Desk::empty(), unclear, |request| request.reading.map = vec![map.parse().unwrap()]));
    assert_eq!([mapped("report-date=Date"), mapped("acquired=Date")], ["12 AAPL", "21 AAPL"]);
}

#[test]
fn bonds_and_options_are_carried_at_their_stated_value() {
    let head = "Symbol,Description,Quantity,Price,Market Value,Security Type\n";
    let rows = [
        ("91282CJL6,US TREASURY NT 4.875%,10000,99.5,9950,Fixed Income", "bond 9950 USD"),
        ("38150VAB1,GOLDMAN SACHS BK 5%,5000,100.1,5005,", "bond 5005 USD"),
        ("DE0001102580,BUND 2032,2000,85,1700,", "bond 1700 USD"),
        (",US TREASURY BILL,5000,98.1,4905,", "bond 4905 USD"),
        (" -AAPL270115C250,AAPL JAN 15 2027 $250 CALL,-2,3.10,620,", "option -620 USD"),
        ("AAPL,CALL JAN 27 250,1,3.10,310,", "option 310 USD"),
        ("31565A745,RETIREMENT POOL 2050,10,20,200,", "other 200 USD"),
        ("BND,TOTAL BOND MARKET ETF,10,70,700,Fixed Income", "10 BND"),
        ("IE00B1FZS798,ISHARES TREASURY BOND 7-10YR UCITS ETF,10,170,1700,", "10 IE00B1FZS798"),
        ("ESZ6,E-MINI,1,6000,300000,Futures\nAAPL,APPLE,1,2,2,Common Stock", "1 AAPL"),
        ("912797ZZ0,BILL,5000,98.1,,Bond", "refused: carried at its stated value, and it has none"),
    ];
    let files = rows.map(|(row, expected)| (format!("{head}{row}\n"), expected));
    check(&files.each_ref().map(|(text, expected)| (text.as_str(), *expected)));
    check(&[
        (
            "Symbol,Quantity,Value\nEquities\nAAPL,1,2\nBonds\nXS123,1000,990\nStocks\nMSFT,3,4\n",
            "1 AAPL; 3 MSFT; bond 990 USD",
        ),
        ("종목코드,유형,보유수량,평가금액\nKR103502GE97,채권,1000000,\"985,000\"\n", "bond 985000 KRW"),
        ("Product,ISIN,Quantity,Closing,Local value\nVODAFONE,GB00BH4HKS39,100,85,GBP 85.00\n", "100 GB00BH4HKS39/GBP"),
    ]);
}

#[test]
fn cash_is_found_wherever_a_download_keeps_it() {
    check(&[
        ("Symbol,Shares,Price,Value,Class\nSWVXX,500,1.00,500,Mutual Fund\nCASH,2,70,140,\n", "2 CASH; 500 USD"),
        (
            "Symbol,Quantity,Change,Value\nAAPL,1,0.5,2\nPending Activity,,-$12.50,\nFutures Cash,--,--,--\n",
            "1 AAPL; -12.5 USD",
        ),
        (
            "Symbol,Quantity\nAAPL,1\nEUR Cash,20\nCash (USD),30\n",
            "refused: [--base-currency EUR] [--base-currency USD]",
        ),
        ("Cash balance,\"$1,200.50\"\n\nSymbol,Quantity\nAAPL,1\n", "1 AAPL; 1200.5 USD"),
        (
            "계좌번호,예수금,D+2예수금\n123-45,\"900,000\",\"500,000\"\n\n종목코드,수량\n5930,1\n",
            "1 005930/KRW; 500000 KRW",
        ),
        ("종목코드,종목명,수량\n005930,삼성전자,1\n예수금,\"70,000\"\n", "1 005930/KRW; 70000 KRW"),
        (
            "계좌번호,1,예수금,100\n종목코드,수량\n005930,1\n계좌번호,2,예수금,100\n종목코드,수량\n005930,2\n",
            "3 005930/KRW; 200 KRW",
        ),
        (
            "Account Information,Header,Field Name,Field Value\nAccount Information,Data,Base Currency,EUR\n\
             Net Asset Value,Header,Asset Class,Prior Total,Current Total\nNet Asset Value,Data,Cash,1,2\n\
             Cash Report,Header,Currency Summary,Currency,Total\nCash Report,Data,Starting Cash,Base Currency Summary,7\n\
             Cash Report,Data,Ending Cash,Base Currency Summary,190\nCash Report,Data,Ending Cash,EUR,100\n\
             Cash Report,Data,Ending Cash,USD,105\nCash Report,Data,Ending Settled Cash,USD,104\n\
             Open Positions,Header,Asset Category,Currency,Symbol,Quantity,Value\nOpen Positions,Data,Stocks,USD,AAPL,1,2\n\
             Open Positions,Header,Asset Category,Currency,Symbol,Quantity,Mult,Value\n\
             Open Positions,Data,Equity and Index Options,USD,AAPL 15JAN27 250 C,1,100,310\n\
             Open Dividend Accruals,Header,Symbol,Ex Date,Quantity\nOpen Dividend Accruals,Data,AAPL,2026-08-03,1\n",
            "1 AAPL/USD; option 310 USD; 100 EUR; 105 USD",
        ),
        (
            "ClientAccountID,CurrencyPrimary,EndingCash\nU1,BASE_SUMMARY,12\nU1,USD,12\n\
             ClientAccountID,CurrencyPrimary,Symbol,Quantity\nU1,USD,AAPL,1\n",
            "1 AAPL/USD; 12 USD",
        ),
    ]);
}

#[test]
fn a_bad_cell_that_is_not_needed_refuses_nothing_and_a_table_is_never_dropped_unseen() {
    check(&[
        ("Symbol,Quantity,Cost,Price,Value,Date,Type\nAAPL,1,Incomplete,#VALUE!,n.m.,someday,Roth\n", "1 AAPL"),
        ("Symbol,Quantity,Price,Value,Asset Class\nAAPL,2,3,6,Large Cap\n", "2 AAPL"),
        ("종목코드,수량,시장\n005930,2,장내\n", "2 005930/KRW"),
        ("Symbol,Quantity\nticker,shares\nAAPL,1\nSymbol,Quantity\nVTI,2\n", "1 AAPL; 2 VTI"),
        ("Symbol,Quantity\nAccount,1\nAAPL,1\nAccount,2\nVTI,2\n", "1 AAPL; 2 VTI"),
        ("Symbol,Quantity\nAAPL,1\n\nSymbol,Nennwert,Value\nXS123,1000,990\n", "refused: no quantity that we know"),
        ("Symbol,Amount\nAAPL,2520\n", "refused: [--map quantity=Amount]"),
    ]);
}

#[test]
fn won_do_not_become_dollars_nor_dollars_won() {
    let into = |base: &str, text: &str, currency: Option<&str>| {
        let desk = Desk::empty();
        import(&desk, json!({"cash": {base: 1}}).to_string(), |_| ()).unwrap();
        said(import(&desk, text, |request| request.currency = currency.map(Into::into)))
    };
    let american = "Symbol,Qty,Mkt Val\nAAPL,12,\"$2,520.00\"\nCash,--,$100.00\n";
    assert_eq!(into("KRW", american, None), "12 AAPL/USD; 100 USD");
    assert_eq!(into("CAD", american, None), "12 AAPL; 100 CAD");
    assert_eq!(into("USD", "종목코드,수량\n005930,1\n예수금,500000\n", None), "1 005930/KRW; 500000 KRW");

    let unsaid = "symbol,quantity\n005930,1\nCash,500000\n";
    assert!(into("USD", unsaid, None).ends_with("[--currency KRW] [--currency USD]"));
    assert_eq!(into("USD", unsaid, Some("KRW")), "1 005930/KRW; 500000 KRW");
    check(&[
        ("symbol,quantity,currency\n005930,1,USD\n", "refused: 005930 trades in KRW, and is given in USD"),
        ("symbol,quantity,currency,market\nAAPL,1,KRW,NASDAQ\n", "refused: trades in USD, and is given in KRW"),
        ("symbol,quantity,currency\n600519,1,CNY\n", "1 600519/CNY"),
        ("symbol,quantity\nKRW-BTC,1\n", "1 BTC/KRW"),
    ]);
}

#[test]
fn a_no_break_space_in_windows_1252_is_not_korean() {
    let saved = encoding_rs::WINDOWS_1252.encode("symbol;quantity;cost\nSAP;2;120,50\u{a0}EUR\n").0;
    let done = import(&Desk::empty(), saved, |_| ()).unwrap();
    assert_eq!(done.imported.ledger.holdings[0].average_cost.unwrap().to_string(), "120.5");
}

/// A workbook with these sheets, in which a cell that parses as a number is one.
pub fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, content: String| {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    };
    let (mut listed, mut related) = (String::new(), String::new());
    for ((name, text), number) in sheets.iter().zip(1..) {
        let cell = |(text, column): (&str, char), row| match text.parse::<f64>() {
            Ok(_) => format!(r#"<c r="{column}{row}"><v>{text}</v></c>"#),
            Err(_) => format!(r#"<c r="{column}{row}" t="inlineStr"><is><t>{text}</t></is></c>"#),
        };
        let row = |(line, row): (&str, u32)| {
            format!("<row>{}</row>", line.split('|').zip('A'..).map(|one| cell(one, row)).collect::<String>())
        };
        let rows: String = text.lines().zip(1..).map(row).collect();
        add(&format!("xl/worksheets/{number}.xml"), format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"));
        let state = if *name == "Hidden" { "hidden" } else { "visible" };
        listed += &format!(r#"<sheet name="{name}" state="{state}" r:id="s{number}"/>"#);
        related +=
            &format!(r#"<Relationship Id="s{number}" Type="{RELATIONS}/worksheet" Target="worksheets/{number}.xml"/>"#);
    }
    const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    add("xl/workbook.xml", format!(r#"<workbook xmlns:r="{RELATIONS}"><sheets>{listed}</sheets></workbook>"#));
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{related}</Relationships>"));
    add(
        "_rels/.rels",
        format!(
            r#"<Relationships><Relationship Id="w" Type="{RELATIONS}/officeDocument" Target="xl/workbook.xml"/></Relationships>"#
        ),
    );
    archive.finish().unwrap().into_inner()
}

#[test]
fn every_visible_sheet_of_a_workbook_is_read() {
    let sheets = [
        ("Notes", "Made on a Monday"),
        ("Taxable", "My shares\n\nSymbol|Quantity|Cost\nAAPL|1.125|1.234,5\nVTI|0.30000000000000004|"),
        ("Hidden", "Symbol|Quantity\nOLD|9"),
        ("Pension", "Symbol|Quantity\nAAPL|1\nUSD|1400.25"),
    ];
    assert_eq!(said(import(&Desk::empty(), workbook(&sheets), |_| ())), "2.125 AAPL; 0.3 VTI; 1400.25 USD");
    let faulty = workbook(&[("One", "Symbol|Quantity\nAAPL|many")]);
    assert!(said(import(&Desk::empty(), faulty, |_| ())).starts_with("refused: sheet 1, row 2: Quantity"));
}

#[test]
fn importing_a_file_again_leaves_a_changed_mandate_alone_and_says_so() {
    let (desk, file) = (Desk::empty(), json!({"cash": 100, "mandate": {"maxPositionWeight": 0.25}}).to_string());
    import(&desk, &file, |_| ()).unwrap();
    desk.fund.change_mandate("main", &json!({"maxPositionWeight": 0.05})).unwrap();
    let notes = import(&desk, &file, |_| ()).unwrap().imported.notes;
    assert_eq!(desk.fund.mandate("main").unwrap().constraints.max_position_weight, Some(0.05));
    assert!(notes.iter().any(|note| note.contains("the file's mandate differs")), "{notes:?}");
}

#[test]
fn what_was_imported_under_no_account_is_the_account_default() {
    let desk = Desk::empty();
    let into = |account: Option<&str>, rows: &str| {
        let done =
            import(&desk, format!("symbol,quantity\n{rows}"), |request| request.account = account.map(Into::into));
        done.unwrap().imported.notes.join("\n")
    };
    let held =
        || desk.ledger().holdings.iter().map(|one| format!("{} {}", one.quantity, one.asset)).collect::<Vec<_>>();
    into(None, "AAPL,1\n");
    assert!(into(None, "005930,2\n").contains("--account NAME adds another account"));
    desk.fund.undo_import("main").unwrap();

    into(Some("kr"), "005930,2\n");
    into(Some("default"), "AAPL,3\n");
    assert_eq!(held(), ["2 005930", "3 AAPL"]);
    assert!(into(Some("us"), "AAPL,3\n").contains("was held already"));
}
