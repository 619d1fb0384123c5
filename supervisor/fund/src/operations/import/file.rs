//! A file to import, read a record at a time and as often as needed, so that it is never in memory whole.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;

use sha2::{Digest, Sha256};

use super::header::{ColumnMapping, Header};
use super::record::{Place, Record};
use super::refusal::{Importing, Reading, Refusal};
use super::text::{Text, TextEncoding, read_text};
use super::{LARGEST_IMPORT, json, workbook};

/// For one row, or one item of a JSON list.
const RECORD_BYTES: usize = 1 << 20;
pub(super) const MOST_COLUMNS: usize = 50_000;
/// How far down a header is looked for, to learn the separator.
pub(super) const HEADER_LINES: usize = 100;

/// What is handed each record, and says whether to go on.
pub(super) type Visitor<'v> = &'v mut dyn FnMut(Record) -> Importing<ControlFlow<()>>;

pub(super) trait Bytes: Read + Seek {}

impl<T: Read + Seek> Bytes for T {}

/// A file to import: delimited text, JSON or an `.xlsx` workbook.
pub struct ImportFile<'a> {
    pub(super) name: String,
    bytes: Box<dyn Bytes + 'a>,
}

impl<'a> ImportFile<'a> {
    /// `name` is what messages call it. The bytes are read more than once.
    pub fn new(name: impl Into<String>, bytes: impl Read + Seek + 'a) -> Self {
        Self { name: name.into(), bytes: Box::new(bytes) }
    }
}

/// What has to be known to find a file's columns.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// Headings that outrank the ones that are known.
    pub map: Vec<ColumnMapping>,
    /// For text whose encoding is not detected.
    pub encoding: Option<TextEncoding>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Delimited(u8),
    Json,
    Workbook,
}

/// A file whose form is known.
pub(super) struct Source<'a> {
    bytes: Box<dyn Bytes + 'a>,
    encoding: Option<TextEncoding>,
    pub form: Form,
    pub size: u64,
}

impl<'a> Source<'a> {
    pub fn open(file: ImportFile<'a>, options: &ReadOptions) -> Reading<Self> {
        let mut bytes = file.bytes;
        let size = bytes.seek(SeekFrom::End(0))?;
        let mut source = Self { bytes, encoding: options.encoding, form: Form::Workbook, size };

        let mut magic = Vec::new();
        source.bytes.rewind()?;
        source.bytes.by_ref().take(4).read_to_end(&mut magic)?;
        match &magic[..] {
            b"PK\x03\x04" => source.check_size()?,
            b"\xd0\xcf\x11\xe0" => {
                return Err(Refusal::new("it is a spreadsheet's own file, and old or locked; save it as .xlsx or CSV"));
            }
            b"%PDF" => return Err(Refusal::new("it is a PDF; download the CSV or the Excel file")),
            _ => source.form = source.form_of_text(&options.map)?,
        }
        Ok(source)
    }

    pub fn check_size(&self) -> Reading<()> {
        if self.size > LARGEST_IMPORT as u64 {
            return Err(format!("it is larger than {} MiB; split it", LARGEST_IMPORT >> 20).into());
        }
        Ok(())
    }

    fn form_of_text(&mut self, map: &[ColumnMapping]) -> Reading<Form> {
        let mut head = Vec::new();
        let text = self.text(&|_| ())?;
        let encoding = text.encoding;
        text.take(64 << 10).read_to_end(&mut head)?;
        self.encoding = Some(encoding);
        let head = String::from_utf8_lossy(&head);

        let start = head.trim_start();
        if start.is_empty() {
            return Err(Refusal::new("it is empty"));
        }
        if ["<html", "<!doctype", "<table", "<?xml", "<meta"].iter().any(|tag| start.to_lowercase().starts_with(tag)) {
            return Err(Refusal::new("it is a web page; open it in a spreadsheet, and save it as .xlsx or CSV"));
        }
        // A Korean statement may have a title in square brackets.
        let is_title = |rest: &str| rest.starts_with(char::is_alphanumeric) && rest.chars().take(100).any(|c| c == ']');
        let is_list = start.strip_prefix('[').is_some_and(|rest| !is_title(rest));
        let is_json = is_list || ["{", "//", "/*", "```json"].iter().any(|opening| start.starts_with(opening));
        Ok(if is_json { Form::Json } else { Form::Delimited(separator(&head, map)) })
    }

    /// `progress` is told how many bytes have been read.
    pub fn text<'s>(&'s mut self, progress: &'s dyn Fn(u64)) -> Reading<Text<impl Read + use<'s, 'a>>> {
        self.bytes.rewind()?;
        Ok(read_text(Counted { bytes: &mut self.bytes, count: 0, progress }, self.encoding)?)
    }

    pub fn sha256(&mut self) -> Reading<String> {
        let (mut hasher, mut chunk) = (Sha256::new(), vec![0; 64 << 10]);
        self.bytes.rewind()?;
        loop {
            match self.bytes.read(&mut chunk)? {
                0 => return Ok(hex::encode(hasher.finalize())),
                read => hasher.update(&chunk[..read]),
            }
        }
    }

    /// Hands `visit` each record from the start. A JSON list gives its items' members as its first record.
    pub fn each_record(&mut self, progress: &dyn Fn(u64), visit: Visitor) -> Importing<()> {
        let left = Cell::new(RECORD_BYTES);
        let mut visit_next = |record| {
            left.set(RECORD_BYTES);
            visit(record)
        };
        match self.form {
            Form::Workbook => workbook::each_record(&mut self.bytes, &mut visit_next),
            Form::Delimited(separator) => {
                each_line(Bounded { text: self.text(progress)?, left: &left }, separator, &left, &mut visit_next)
            }
            Form::Json => {
                let mut members = json::Members::default();
                json::each_item(Bounded { text: self.text(progress)?, left: &left }, &mut |item, number| {
                    left.set(RECORD_BYTES);
                    members.learn(item, number)?;
                    Ok(ControlFlow::Continue(()))
                })?;
                if visit_next(members.header())?.is_break() {
                    return Ok(());
                }
                let text = Bounded { text: self.text(progress)?, left: &left };
                json::each_item(text, &mut |item, number| visit_next(members.record(item, number)))
            }
        }
    }
}

/// The separator under which some line has the most headings that we know, or else which parts the most cells.
fn separator(head: &str, map: &[ColumnMapping]) -> u8 {
    let merit = |separator: &u8| {
        let records = reader(head.as_bytes(), *separator).into_records().flatten().take(HEADER_LINES);
        records.fold((0, 0), |(known, cells), record| {
            let header = Header::new(&Record::new(Place::Line(0), record.iter().take(100)), map);
            (header.known().max(known), cells + record.len() - 1)
        })
    };
    // Among equals the last is taken.
    (*b"|\t;,").into_iter().max_by_key(merit).unwrap_or(b',')
}

fn reader<R: Read>(text: R, separator: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text)
}

fn each_line(text: impl Read, separator: u8, left: &Cell<usize>, visit: Visitor) -> Importing<()> {
    let mut reader = reader(text.chain(&b"\n"[..]), separator);
    let mut cells = csv::StringRecord::new();
    let mut next_line = 1;
    loop {
        let earliest = reader.position().line();
        let fault = |cause: String| Refusal::new(cause).at(Place::Line(earliest));
        if !reader.read_record(&mut cells).map_err(|error| fault(error.to_string()))? {
            return Ok(());
        }
        left.set(RECORD_BYTES);
        if cells.len() > MOST_COLUMNS {
            return Err(fault(format!("it has more than {MOST_COLUMNS} columns")).into());
        }

        // The reader skips empty lines without a word, so the line is counted back from where the record ends.
        let breaks = cells.as_slice().matches('\n').count() as u64;
        let line = (reader.position().line() - 1).saturating_sub(breaks).max(earliest);
        let mut record = Record::new(Place::Line(line), &cells);
        if breaks > 0 && swallows_rows(&cells, separator) {
            return Err(Refusal::new("a quotation mark is opened and never closed").at(record.place).into());
        }
        if record.width() > 0 {
            record.follows_gap = line > std::mem::replace(&mut next_line, line + breaks + 1);
            if visit(record)?.is_break() {
                return Ok(());
            }
        }
    }
}

/// Whether a cell's later lines have as many separators as whole rows. Small print stands alone, and may.
fn swallows_rows(cells: &csv::StringRecord, separator: u8) -> bool {
    let is_row = |line: &str| {
        let parts: Vec<&str> = line.split(char::from(separator)).collect();
        parts.len() >= cells.len().max(2) && (cells.len() > 1 || !parts[0].contains(' '))
    };
    cells.iter().any(|cell| cell.lines().skip(1).any(is_row))
}

struct Counted<'p, R> {
    bytes: R,
    count: u64,
    progress: &'p dyn Fn(u64),
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.bytes.read(buffer)?;
        self.count += read as u64;
        (self.progress)(self.count);
        Ok(read)
    }
}

/// Fails once `left` is used up. Whoever takes a whole record fills it again.
struct Bounded<'l, R> {
    text: R,
    left: &'l Cell<usize>,
}

impl<R: Read> Read for Bounded<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.text.read(buffer)?;
        let too_long = || io::Error::other("a row is longer than 1 MiB, or a quotation mark is never closed");
        self.left.set(self.left.get().checked_sub(read).ok_or_else(too_long)?);
        Ok(read)
    }
}
