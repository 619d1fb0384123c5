//! Files as people really save them.

use aumos_amp::invocation::Invocation;
use aumos_fund::{DateOrder, DecimalMark, HoldingsOptions, PriceOptions};
use serde_json::json;

use crate::support::*;

/// What a file holds, or why it is refused.
fn holdings(bytes: impl AsRef<[u8]>, decimal: Option<DecimalMark>) -> String {
    let desk = Desk::empty();
    let options = HoldingsOptions { base_currency: Some("USD".into()), decimal, ..HoldingsOptions::default() };
    match desk.fund.import_holdings("main", bytes.as_ref(), &options) {
        Ok(done) => {
            let held = done
                .ledger
                .holdings
                .iter()
                .map(|one| format!("{} {} at {:?}", one.quantity, one.asset, one.average_cost));
            held.chain(done.ledger.cash.iter().map(|(code, amount)| format!("{amount} {code}")))
                .collect::<Vec<_>>()
                .join("; ")
        }
        Err(error) => {
            assert!(desk.fund.portfolios().unwrap().is_empty(), "a refused import left something");
            error.to_string()
        }
    }
}

/// AAA's closes, or why the file is refused.
fn closes(text: &str, options: PriceOptions) -> String {
    let desk = Desk::empty();
    if let Err(error) = desk.fund.import_prices(text.as_bytes(), &options) {
        assert!(desk.fund.price_coverage().unwrap().is_empty(), "a refused import left something");
        return error.to_string();
    }
    let now = desk.fund.now();
    let series =
        desk.fund.market("main").bars(&"AAA".parse().unwrap(), at("2020-01-01"), now, now, None).unwrap().value;
    let bars: Vec<String> =
        series.bars.iter().map(|bar| format!("{} {}", bar.start.strftime("%F"), bar.close)).collect();
    format!("{} {}", bars.join(", "), series.currency)
}

#[test]
fn holdings_read_alike_however_they_were_saved() {
    let clean = "symbol,quantity,market,cost\n005930,1200,XKRX,71000\nAAPL,2.5,XNAS,1150.25\nUSD,12500.75,,\n";
    let expected = "1200 XKRX:005930 at Some(71000); 2.5 XNAS:AAPL at Some(1150.25); 12500.75 USD";
    let european = "Dépôt du 01.09.2026\r\rTicker;Qty;Exchange;Avg. Cost\r5930;1.200;KRX;71\u{a0}000\r;;;\r aapl ;2,5;Nasdaq;1.150,25\rCash;12.500,75\rTotal;1.202,5;;\r";
    let korean = "종목코드,종목명,보유수량,시장,평균단가\r\nA005930,삼성전자,\"1,200\",코스피,\"71,000원\"\r\nAAPL,애플,2.5,나스닥,1150.25\r\n예수금,,12500.75,,\r\n합계,,,,\r\n";
    let broker = "\"Positions for account 123 as of 09/01/2026\"\n\n\
        Symbol,Description,Qty (Quantity),Market,Mkt Val (Market Value),Cost Basis,Type\n\
        \"=\"\"005930\"\"\",\"SAMSUNG, \"\"ORD\"\"\",\"1,200\",XKRX,--,\"85,200,000\",Cash\n\
        AAPL,APPLE,2,XNAS,$500.00,\"$2,300.50\",Cash\nAAPL,APPLE,0.5,XNAS,$125.00,$575.125,Margin\n\
        Cash & Cash Investments,--,--,,\"$12,500.75\",--,Cash\nAccount Total,--,--,,\"$13,125.75\",--,\n\n\
        \"The data in this file is provided for your information, and is no advice.\"\n";
    let object = json!({"cash": [{"currency": "USD", "amount": {"currency": "USD", "minorUnits": 1_250_075}}], "positions": [
        {"asset": {"symbol": "AAPL", "market": "XNAS"}, "quantity": "2.5", "averageCost": 1150.25},
        {"symbol": 5930, "market": "XKRX", "quantity": 1.2e3, "averageCost": {"currency": "KRW", "minorUnits": 71000}},
    ]});
    let tabbed = format!("\u{feff}{}", clean.replace(',', "\t"));
    let saved: [Vec<u8>; 7] = [
        clean.into(),
        format!("\u{feff}sep=,\r\n{}", clean.replace('\n', ",\r\n")).into(),
        tabbed.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        encoding_rs::WINDOWS_1252.encode(european).0.into(),
        encoding_rs::EUC_KR.encode(korean).0.into(),
        broker.into(),
        object.to_string().into(),
    ];
    for bytes in saved {
        assert_eq!(holdings(&bytes, None), expected, "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn doubtful_holdings_are_refused_with_their_line_and_cause() {
    for (text, cause) in [
        ("Title\n\nsymbol,quantity\nAAA,1\n\n\nBBB,many\n", "line 7: quantity \"many\" is not a number"),
        ("symbol,quantity\r\nAAA,1\r\nBBB\r\n", "line 3: BBB has no quantity"),
        ("symbol;quantity\nAAA;1.200\n", "line 2: quantity \"1.200\" is 1.2 with --decimal point, and 1200 with"),
        ("symbol;quantity\nAAA;1.5\nBBB;2,5\n", "line 3: quantity \"2,5\" has another decimal mark"),
        ("symbol,quantity\nAAA,1,200\n", "line 2: it has more cells than the header"),
        ("symbol,quantity,name\nAAA,1,\"Open\nBBB,2,Lost\n", "line 2: a quotation mark is opened and never closed"),
        ("symbol,quantity,class\nT 4%,1,bond\n", "line 2: T 4% is of the kind bond, which is carried at its stated"),
        ("symbol,quantity,class\nT,1,obligacja\n", "line 2: \"obligacja\" is not a class"),
        ("symbol,quantity,side\nAAA,1,Sell\n", "it is a list of trades, and line 2 is no buy"),
        ("symbol,quantity,side\nAAA,1,Left\n", "line 2: its side is neither long nor short"),
        ("symbol,quantity,market\nS,1,XLON\nS,1,XAMS\nS,1,\n", "line 4: S could be XAMS:S (EUR) or XLON:S"),
        ("symbol,quantity,Quantity\nAAA,1,2\n", "the columns \"quantity\" and \"Quantity\""),
        ("symbol,quantity\n", "it has a header and no holdings"),
        ("PK\u{3}\u{4}", "it is a spreadsheet's own file"),
        (r#"{"cash": 1, "postions": []}"#, "postions: it is unknown"),
        (r#"{"positions": [{"symbol": "A", "quantity": 1}, {"symbol": "B"}]}"#, "positions: item 2: B has no quantity"),
        (r#"{"cash": 1, "mandate": {"cashFloor": 5}}"#, "the mandate was not changed: cashFloor is 5"),
    ] {
        let said = holdings(text, None);
        assert!(said.starts_with(cause), "{text:?} gave {said:?}");
    }
    assert_eq!(holdings("symbol;quantity\nAAA;1.200\n", Some(DecimalMark::Comma)), "1200 AAA at None");
    assert_eq!(holdings("symbol,quantity,class\nUSD,3,etf\nNOK,4,\n", None), "4 NOK at None; 3 USD at None");
    assert!(holdings(format!("symbol,quantity\n{}", "A,1\n".repeat(5001)), None).contains("more than 5000 rows"));
}

#[test]
fn prices_read_alike_however_they_were_saved() {
    for text in [
        "symbol,date,close\nAAA,2026-08-03,1200.5\nAAA,2026-08-14,1234\n",
        "Kurse\nDate;Ticker;Close\n14.08.2026;AAA;1.234\n03.08.2026;AAA;1.200,50\n",
        "Date,Close/Last,Volume\n08/14/2026,\"$1,234.00\",100\n08/03/2026,\"$1,200.50\",N/A\n",
        "Date,Close,Adj Close,Dividends,Stock Splits\n2026-08-03 00:00:00-04:00,1200.5,9,0.0,0.0\n2026-08-07,null,null,null,null\n\
         2026-08-14 00:00:00-04:00,1234.0,9,0.0,0.0\n",
        r#"[{"date": 46237, "close": 1200.5}, {"date": "14 Aug 2026", "close": "1234"}]"#,
    ] {
        let options = PriceOptions { symbol: Some("AAA".into()), ..PriceOptions::default() };
        assert_eq!(closes(text, options), "2026-08-03 1200.5, 2026-08-14 1234 USD", "{text}");
    }
    assert_eq!(
        closes("symbol,date,close,currency\nAAA,2026-08-03,2650,GBp\n", PriceOptions::default()),
        "2026-08-03 26.5 GBP"
    );
    assert_eq!(closes("symbol;date;close\nAAA;2026-08-03;26,5 €\n", PriceOptions::default()), "2026-08-03 26.5 EUR");
}

#[test]
fn doubtful_prices_are_refused_with_their_line_and_cause() {
    for (rows, cause) in [
        ("AAA,03/08/2026,1,\n", "line 2: \"03/08/2026\" is 2026-08-03 with --dates day-first, and 2026-03-08 with"),
        ("AAA,13/08/2026,1,\nAAA,08/14/2026,1,\n", "line 3: \"08/14/2026\" is not a date"),
        ("AAA,2026-08-03,1,\nAAA,2026-08-03 16:00,2,\n", "line 3: AAA has two different rows for one day"),
        ("AAA,2026-08-03,0,\n", "line 2: 0 is not above zero"),
        ("AAA,2027-08-03,1,\n", "line 2: 2027-08-03 is in the future"),
        ("AAA,2026-08-03,25,\nAAA,2026-08-04,26,4:1\n", "the closes of AAA do not jump at its split"),
    ] {
        let said = closes(&format!("symbol,date,close,split\n{rows}"), PriceOptions::default());
        assert!(said.starts_with(cause), "{rows:?} gave {said:?}");
    }
    let day_first = PriceOptions { dates: Some(DateOrder::DayFirst), ..PriceOptions::default() };
    assert_eq!(closes("symbol,date,close\nAAA,03/08/2026,1\n", day_first), "2026-08-03 1 USD");
    assert!(
        closes("symbol,date,adj close\nAAA,2026-08-03,1\n", PriceOptions::default()).contains("only adjusted closes")
    );
}

#[test]
fn a_marked_book_imports_as_itself() {
    let desk = Desk::new("symbol,quantity,class,cost\nAAA,2.5,,99.125\nBBB,7,etf,\nUSD,0.07,,\n", PRICES, true);
    let copy =
        desk.fund.import_holdings("copy", json!(desk.book()).to_string().as_bytes(), &HoldingsOptions::default());
    assert_eq!(copy.unwrap().ledger, desk.ledger());
}

#[test]
fn a_hosts_invocation_is_read_as_saved_or_refused_by_its_member() {
    let clean = json!(Desk::paper().begin().1);
    let edited = |pointer: &str, key: &str, value| {
        let mut changed = clean.clone();
        changed.pointer_mut(pointer).unwrap()[key] = value;
        let utf16 = format!("\u{feff}{changed:#}").replace('\n', "\r\n");
        Invocation::parse(&Vec::from_iter(utf16.encode_utf16().flat_map(u16::to_be_bytes))).map(|read| json!(read))
    };
    assert_eq!(edited("/mandate", "horizonDays", json!(365.0)), Ok(clean.clone()));
    assert_eq!(edited("", "asOf", json!("2026-09-01 21:00+09:00")), Ok(clean.clone()));
    assert_eq!(edited("/portfolio", "broker", json!("x")).unwrap()["portfolio"]["broker"], "x");
    for (pointer, key, value, cause) in [
        (
            "/mandate/constraints",
            "maxPositionWieght",
            json!(0.1),
            "mandate.constraints.maxPositionWieght: unknown field",
        ),
        ("/mandate", "cashFloor", json!(0.1), "mandate.cashFloor would not be enforced there"),
        ("/mandate/constraints", "cashFloor", json!(10), "mandate.constraints.cashFloor is 10"),
        ("/portfolio/positions/1", "weight", json!(10), "portfolio.positions[1].weight is no fraction"),
        ("", "asOf", json!("2026-08-01T00:00:00Z"), "portfolio.positions[0].priceAsOf is after asOf"),
        ("", "asOf", json!("09/01/2026"), "asOf: \"09/01/2026\" is not a time"),
    ] {
        let said = edited(pointer, key, value).unwrap_err();
        assert!(said.starts_with(cause), "{said}");
    }
}
