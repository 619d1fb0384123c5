//! The one place where a table's bytes become text, for imports and for a recipe's list of items.

use std::io::{self, Chain, Cursor, Read};
use std::str::FromStr;

use chardet::DetectOptions;
use encoding_rs::{EUC_KR, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// How much of a file the detector is shown.
const SAMPLE_BYTES: u64 = 64 << 10;

/// What the detector chooses among, by its own names. A table has too few words to be told from many more.
static CANDIDATES: [(&str, &Encoding); 6] = [
    ("ascii", UTF_8),
    ("utf-8", UTF_8),
    ("utf-16-le", UTF_16LE),
    ("utf-16-be", UTF_16BE),
    ("cp949", EUC_KR),
    ("cp1252", WINDOWS_1252),
];

/// A text encoding, by any of its usual names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextEncoding(&'static Encoding);

impl TextEncoding {
    /// What we write ourselves.
    pub const UTF_8: Self = Self(UTF_8);
}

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

/// A file's text as UTF-8, with `\n` for every line end, read in memory that does not grow with it.
pub struct Text<R> {
    pub(super) encoding: TextEncoding,
    decoded: DecodeReaderBytes<Chain<Cursor<Vec<u8>>, R>, Vec<u8>>,
    previous: u8,
}

/// Decodes `bytes` by their byte order mark, or else as `encoding`, or else as the detector says.
pub fn read_text<R: Read>(mut bytes: R, encoding: Option<TextEncoding>) -> io::Result<Text<R>> {
    let mut sample = Vec::new();
    bytes.by_ref().take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    let encoding = encoding.unwrap_or_else(|| detect(&sample));

    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(Some(encoding.0)).bom_override(true).strip_bom(true);
    Ok(Text { encoding, decoded: decoder.build(Cursor::new(sample).chain(bytes)), previous: b'\n' })
}

fn detect(sample: &[u8]) -> TextEncoding {
    let include_encodings = Some(CANDIDATES.iter().map(|(name, _)| (*name).into()).collect());
    let options = DetectOptions { include_encodings, compat_names: false, ..DetectOptions::default() };
    let detected = chardet::detect_with(sample, &options).ok().and_then(|found| found.encoding);
    let candidate = CANDIDATES.iter().find(|(name, _)| Some(*name) == detected.as_deref());
    TextEncoding(candidate.map_or(UTF_8, |(_, encoding)| encoding))
}

impl<R: Read> Read for Text<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.decoded.read(buffer)?;
            let mut kept = 0;
            for index in 0..read {
                let byte = buffer[index];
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
