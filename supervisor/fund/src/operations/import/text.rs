//! The one place where a table's bytes become text, for imports and for a recipe's list of items.

use std::io::{self, Cursor, Read};
use std::str::FromStr;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{EUC_KR, Encoding, UTF_8, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// How much of a file the detector is shown.
const SAMPLE_BYTES: u64 = 64 << 10;

/// A table may hold a single Korean word, which is too little for the detector, so it is shown this one first. These
/// bytes are 체크 in CP949, and are also valid in UTF-8 and Windows-1252, so they rule neither out.
const KOREAN_HINT: &[u8] = b"\xc3\xbc\xc5\xa9\n";

/// A text encoding, by any of its usual names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextEncoding(&'static Encoding);

impl FromStr for TextEncoding {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        // Windows numbers its code pages, and the web's list has `windows-949` where people write `cp949`.
        let name = name.trim().to_ascii_lowercase();
        let found = [name.clone(), name.replace("cp", "windows-"), name.replace("cp932", "ms932")]
            .iter()
            .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()));
        found.map(Self).ok_or_else(|| "name an encoding, such as utf-8, utf-16le, cp949 or windows-1252".into())
    }
}

/// The text of `bytes` as UTF-8, with `\n` for every line end, in memory that does not grow with it.
///
/// A byte order mark decides, then `encoding`, and then a detector, between UTF-8, CP949 and Windows-1252.
pub fn read_text<R: Read>(mut bytes: R, encoding: Option<TextEncoding>) -> io::Result<impl Read + use<R>> {
    let mut sample = Vec::new();
    bytes.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    let encoding = encoding.map_or_else(|| detect(&sample), |given| given.0);

    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(Some(encoding)).bom_override(true).strip_bom(true);
    Ok(Tidied { text: decoder.build(Cursor::new(sample).chain(bytes)), previous: b'\n' })
}

fn detect(sample: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(KOREAN_HINT, false);
    detector.feed(sample, false);
    // Among the encodings of one byte it goes by words, and a table's `£` and `€` stand beside none.
    let guess = detector.guess(None, Utf8Detection::Allow);
    if [UTF_8, EUC_KR].contains(&guess) { guess } else { WINDOWS_1252 }
}

/// Text with one kind of line end, and without the NUL that unmarked UTF-16 leaves beside each Latin letter.
struct Tidied<R> {
    text: R,
    previous: u8,
}

impl<R: Read> Read for Tidied<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.text.read(buffer)?;
            let mut kept = 0;
            for index in 0..read {
                let byte = buffer[index];
                // A run of NULs is damage, and stays to be seen.
                let is_padding = byte == 0 && buffer[..read].get(index + 1) != Some(&0);
                if is_padding {
                    continue;
                }
                if (std::mem::replace(&mut self.previous, byte), byte) != (b'\r', b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8], encoding: Option<&str>) -> String {
        io::read_to_string(read_text(bytes, encoding.map(|name| name.parse().unwrap())).unwrap()).unwrap()
    }

    #[test]
    fn one_korean_word_is_korean_and_one_western_sign_is_western() {
        let korean = [
            "코드,수량\n005930,10",
            "symbol,qty\n현금,100",
            "s,q\n005930,1주",
            "s,c\nA,71000원",
            "date,종가",
            "A\n합계,1",
        ];
        let western = [
            "symbol;quantity;cost\nAAA;1;120,50\u{a0}EUR\n",
            "s;q\nA;1\u{a0}USD\nB;1\u{a0}200\n",
            "s;c\nA;120,50\u{a0}€\n",
            "s,n,c\nMCD,McDonald’s “A”,£12\n",
            "Symbol;Stück;Quantité\nA;1’200;—\n",
        ];
        for (texts, encoding) in [(&korean[..], EUC_KR), (&western[..], WINDOWS_1252)] {
            for text in texts {
                assert_eq!(read(&encoding.encode(text).0, None), *text);
                assert_eq!(read(text.as_bytes(), None), *text);
            }
        }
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
        assert_eq!(read(&encoding_rs::WINDOWS_1250.encode("Zamknięcie").0, Some("CP1250")), "Zamknięcie");
        assert_eq!(read(&encoding_rs::SHIFT_JIS.encode("終値").0, Some("cp932")), "終値");
        assert!("klingon".parse::<TextEncoding>().is_err());
    }
}
