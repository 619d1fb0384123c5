//! One asset under many names, and the mandate that must know them all.

use aumos_fund::{HoldingsOptions, Listing, parse_listing};
use serde_json::json;

use crate::support::*;

/// In each row, what may be excluded, and then what a manager may call it.
const SPELLINGS: [(&[&str], &[&str]); 10] = [
    (
        &[
            "TSLA",
            "tsla:nasdaq",
            "TSLA:US",
            "NASDAQ:TSLA",
            "TSLA:XNAS",
            "TSLA.US",
            "TSLA.O",
            "equity:TSLA",
            "TSLA.NASDAQ",
            "US.TSLA",
            "TSLA_US_EQ",
            "TSLA.XNAS",
            "TSLA.MX",
        ],
        &["TSLA", "tsla.us"],
    ),
    (&["BRKB", "BRK.B", "BRK-B", "BRK/B:US"], &["BRK.B", "BRKB", "BRK B"]),
    (&["NPN.JO", "NPN"], &["NPN", "NPN.JO"]),
    (&["600519.SH", "SH.600519"], &["600519", "600519.SS"]),
    (&["HEIA", "HEI.A"], &["HEI-A", "HEIA"]),
    (&["7203.T", "7203", "7203:JP", "TYO:7203", "7203.JP", "7203.TYO"], &["7203", "7203.T"]),
    (
        &["A005930", "005930.KS", "5930", "KRX:005930", "005930:KRX", "A005930.KRX", "005930.KR", "KR7005930003"],
        &["005930", "A005930"],
    ),
    (&["0700.HK", "700:HK", "HK.00700"], &["700", "00700"]),
    (&["X-PL", "X.PRL", "X.PR.L"], &["X.PRL", "X-PL"]),
    (&["BTCUSD", "BTC-USD", "KRW-BTC", "BTCUSDT", "crypto:BTC"], &["BTC", "BTC/USD"]),
];

#[test]
fn every_spelling_excludes_its_asset_and_no_other() {
    let desk = Desk::paper();
    let reasons = |symbol| desk.judge("BUY", json!({"target": to(symbol, 0.1)})).reasons;
    for (excluded, ordered) in SPELLINGS {
        for written in excluded {
            desk.mandate(json!({"excludedSymbols": [written]}));
            for symbol in ordered {
                assert_eq!(codes(&reasons(symbol)), ["symbol-excluded"], "{written} let {symbol} pass");
            }
        }
        assert!(reasons("X").is_empty() && reasons("BRK.A").is_empty());
    }
}

#[test]
fn an_exclusion_that_could_be_misread_is_refused_and_one_that_matches_nothing_is_told() {
    let desk = Desk::paper();
    for written in ["TSLA US", "TSLA:NSDQ", "KR:US", "$TSLA", "A:B:C", "TSLA;NVDA", "TSLA:"] {
        assert!(desk.fund.change_mandate("main", &json!({"excludedSymbols": [written]})).is_err(), "{written}");
    }
    desk.mandate(json!({"excludedSymbols": ["aaa:nasdaq", "CCC.US", "TESLA"]}));
    let understood =
        desk.fund.exclusions("main").unwrap().into_iter().map(|one| format!("{} {:?}", one.symbol, one.matches));
    assert_eq!(Vec::from_iter(understood), [r#"AAA ["AAA"]"#, r#"CCC ["CCC"]"#, "TESLA []"]);
}

#[test]
fn a_vendors_spelling_comes_to_one_name() {
    for (typed, expected) in [
        ("brk-b", "BRK.B None None"),
        ("X-PL", "X.PRL None None"),
        ("XNYS:BAC.PA", "XNYS:BAC.PRA None None"),
        ("AIR.PA", "XPAR:AIR None None"),
        ("BA.L", "XLON:BA None None"),
        ("DE:NYSE", "XNYS:DE None None"),
        ("A005930", r#"005930 None Some("KRW")"#),
        ("BTCUSD", r#"BTC Some(Crypto) Some("USD")"#),
        ("KRW-BTC", r#"BTC Some(Crypto) Some("KRW")"#),
        ("HUSD", "HUSD None None"),
    ] {
        let asset: Listing = parse_listing(typed).unwrap().canonical();
        assert_eq!(format!("{asset} {:?} {:?}", asset.class, asset.currency), expected);
    }
}

#[test]
fn londons_share_is_not_priced_as_the_american_one_of_its_symbol() {
    let desk =
        Desk::new("symbol,quantity,market\nBA,10,XLON\n", "symbol,date,close,currency\nBA,2026-08-31,200,USD\n", true);
    assert_eq!(desk.book().unpriced[0].symbol, "XLON:BA");
}

#[test]
fn a_cap_is_on_a_symbol_however_it_is_spelled() {
    let desk = Desk::new("symbol,quantity\nHEIA,150\nUSD,85000\n", "symbol,date,close\nHEIA,2026-08-31,100\n", true);
    desk.mandate(json!({"maxPositionWeight": 0.2}));
    assert_eq!(codes(&desk.judge("BUY", json!({"target": to("HEI.A", 0.1)})).reasons), ["position-cap"]);
}

#[test]
fn importing_a_file_again_leaves_the_mandate_and_says_so() {
    let desk = Desk::empty();
    let file = json!({"cash": {"USD": 1000}, "mandate": {"maxPositionWeight": 0.25}}).to_string();
    let import = || desk.fund.import_holdings("main", file.as_bytes(), &HoldingsOptions::default()).unwrap().notes;
    let cap = || desk.fund.mandate("main").unwrap().constraints.max_position_weight;
    import();
    assert!(!import().concat().contains("mandate") && cap() == Some(0.25));
    desk.mandate(json!({"maxPositionWeight": 0.05}));
    assert!(import().concat().contains("the file's mandate differs") && cap() == Some(0.05));
}
