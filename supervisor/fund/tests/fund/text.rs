//! Bytes as text.

use encoding_rs::{EUC_KR, SHIFT_JIS, WINDOWS_1250, WINDOWS_1252};

fn read(bytes: &[u8], encoding: Option<&str>) -> String {
    let encoding = encoding.map(|name| name.parse().unwrap());
    std::io::read_to_string(aumos_fund::read_text(bytes, encoding).unwrap()).unwrap()
}

#[test]
fn one_korean_word_is_korean_and_one_western_sign_is_western() {
    let words = "수량 코드 현금 예수금 합계 1주 71000원 종가 환율 일자 코인 종목코드 코스피 2026년";
    let korean = words.split(' ').map(|word| (format!("symbol,qty\n{word},10\n"), EUC_KR));
    let cells =
        "120,50\u{a0}EUR|1\u{a0}USD|1\u{a0}200|120,50\u{a0}€|€12|£12|¥1200|McDonald’s “A”|Stück|Quantité|1’200|—";
    let western = cells.split('|').flat_map(|cell| [1, 40].map(|rows| format!("AAA;{cell}\n").repeat(rows)));

    let mut wrong = Vec::new();
    for (text, encoding) in korean.chain(western.map(|rows| (format!("symbol;cost\n{rows}"), WINDOWS_1252))) {
        let found = [read(&encoding.encode(&text).0, None), read(text.as_bytes(), None)];
        wrong.extend(found.into_iter().filter(|found| *found != text));
    }
    assert!(wrong.is_empty(), "{wrong:?}");
}

#[test]
fn a_long_file_reads_alike_wherever_the_detectors_sample_ends() {
    for padding in 0..3 {
        let text = format!("{}종목코드,종목명\n{}", " ".repeat(padding), "삼성전자하이닉스".repeat(9000));
        assert!(read(&EUC_KR.encode(&text).0, None) == text && read(text.as_bytes(), None) == text, "{padding}");
    }
    let late = format!("{}삼성전자\n", "AAPL\n".repeat(20_000));
    assert!(read(late.as_bytes(), None) == late);
}

#[test]
fn utf_16_and_every_line_end_read_alike() {
    let saved = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    assert_eq!(read(&saved("\u{feff}수량\r\n1\r2\n"), Some("cp949")), "수량\n1\n2\n");
    assert_eq!(read(&saved("a,b\r\n1,2\r\n"), None), "a,b\n1,2\n");
    assert_eq!(read(b"\xef\xbb\xbfa\r\n\r\nb", None), "a\n\nb");
}

#[test]
fn a_named_encoding_is_obeyed() {
    assert_eq!(read(&WINDOWS_1250.encode("Zamknięcie").0, Some("CP1250")), "Zamknięcie");
    assert_eq!(read(&SHIFT_JIS.encode("終値").0, Some("cp932")), "終値");
    assert!("klingon".parse::<aumos_fund::TextEncoding>().is_err());
}
