//! A table, from delimited text or from a JSON list of objects.

use std::borrow::Cow;

use csv::StringRecord;
use serde_json::Value;

use super::numbers::{self, DecimalMark, Number};
use crate::model::Known;

/// How far down the header may stand.
const HEADER_LINES: usize = 100;

const TOTALS: &[&str] =
    &["total", "totals", "grandtotal", "subtotal", "accounttotal", "positionstotal", "합계", "총계", "소계"];

/// The names that a column goes by, best first, in lower case and without spaces or marks.
pub(super) type Names = &'static [&'static str];

pub(super) struct Table {
    header: Vec<String>,
    pub rows: Vec<Row>,
    /// `line`, or `item` for JSON.
    unit: &'static str,
    delimiter: u8,
    decimal: Option<DecimalMark>,
    /// What the importer should be told, such as lines that were left out.
    pub notes: Vec<String>,
}

pub(super) struct Row {
    number: u64,
    cells: StringRecord,
}

impl Row {
    /// Empty where the table has no such column.
    pub fn cell(&self, column: Option<usize>) -> &str {
        let cell = column.and_then(|column| self.cells.get(column)).unwrap_or_default();
        let cell = cell.trim_matches(|c: char| c.is_whitespace() || "\0\u{200b}\u{feff}".contains(c));
        // Spreadsheets keep leading zeros as ="005930".
        let quoted = cell.trim_start_matches('=').strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        quoted.unwrap_or(cell)
    }

    /// Nothing where the cell holds one of the marks for "no value".
    pub fn given(&self, column: Option<usize>) -> Option<&str> {
        let cell = self.cell(column);
        let blank =
            ["", "-", "--", "—", "–", "n/a", "#n/a", "null", "nan"].iter().any(|mark| cell.eq_ignore_ascii_case(mark));
        (!blank).then_some(cell)
    }

    fn filled(&self) -> impl Iterator<Item = &str> {
        (0..self.cells.len()).map(|column| self.cell(Some(column))).filter(|cell| !cell.is_empty())
    }
}

/// The text of a file in UTF-8, UTF-16 or a Windows code page, with one kind of line end and no full-width letters.
pub(super) fn decode(bytes: &[u8]) -> Known<String> {
    if bytes.len() > super::LARGEST_IMPORT {
        return Err(format!("it is larger than {} MiB; split it", super::LARGEST_IMPORT >> 20));
    }
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err("it is a spreadsheet's own file; save it as CSV".into());
    }
    let text = match aumos_amp::json::decode(bytes) {
        Ok(text) => text,
        Err(damaged) if bytes.contains(&0) => return Err(damaged.to_string()),
        // All that is used of a file is ASCII, but for Korean column names. So a wrong guess here misreads nothing.
        Err(_) => encoding_rs::EUC_KR
            .decode_without_bom_handling_and_without_replacement(bytes)
            .unwrap_or_else(|| encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0),
    };
    let narrow = |c: char| match c {
        '\r' => '\n',
        '０'..='９' | 'Ａ'..='Ｚ' | 'ａ'..='ｚ' | '．' | '－' => {
            char::from_u32(u32::from(c) - 0xfee0).unwrap_or(c)
        }
        _ => c,
    };
    let text: String = text.replace("\r\n", "\n").chars().map(narrow).collect();
    if text.trim().is_empty() { Err("it is empty".into()) } else { Ok(text) }
}

pub(super) fn is_json(text: &str) -> bool {
    ["{", "[", "//", "/*", "```json"].iter().any(|opening| text.trim_start().starts_with(opening))
}

/// `Qty (shares)` as `qtyshares`.
pub(super) fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn is_named(heading: &str, name: &str) -> bool {
    plain(heading) == name || heading.split_once(['(', '[']).is_some_and(|(before, _)| plain(before) == name)
}

impl Table {
    /// Reads from the first line that has one of each of `required` as its columns. `wanted` describes such a line.
    pub fn from_text(text: &str, required: &[&[Names]], wanted: &str) -> Known<Self> {
        let mut start = 0;
        for (index, line) in text.split_inclusive('\n').take(HEADER_LINES).enumerate() {
            start += line.len();
            for delimiter in *b",;\t|" {
                let Some(Ok(cells)) = reader(line, delimiter).into_records().next() else { continue };
                let has = |names: &Names| cells.iter().any(|cell| names.iter().any(|name| is_named(cell, name)));
                if required.iter().all(|any| any.iter().any(has)) {
                    let header = cells.iter().map(|cell| cell.trim().to_owned()).collect();
                    let table =
                        Self { header, rows: Vec::new(), unit: "line", delimiter, decimal: None, notes: Vec::new() };
                    return table.filled_from(&text[start..], index as u64 + 1);
                }
            }
        }
        Err(format!("none of its first lines names the columns; it needs a header with {wanted}"))
    }

    fn filled_from(mut self, body: &str, lines_above: u64) -> Known<Self> {
        let width = self.header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let (mut number, mut counted) = (lines_above + 1, 0);
        for record in reader(body, self.delimiter).into_records() {
            let cells = record.map_err(|error| error.to_string())?;
            // The reader places a record before the empty lines that it skipped.
            let from = cells.position().map_or(0, |position| position.byte() as usize);
            let begins = body.len() - body[from..].trim_start_matches('\n').len();
            number += body[counted..begins].matches('\n').count() as u64;
            counted = begins;
            let row = Row { number, cells };
            let swallowed = |line: &str| line.matches(char::from(self.delimiter)).count() + 1 >= width;
            if row.cells.iter().any(|cell| cell.lines().skip(1).any(swallowed)) {
                return Err(self.fault(&row, "a quotation mark is opened and never closed"));
            }
            if row.filled().next().is_none() || row.filled().eq(self.header.iter().filter(|name| !name.is_empty())) {
                continue;
            }
            if is_prose(&row, self.delimiter) {
                self.leave_out(&row, "text");
            } else if (width..row.cells.len()).any(|column| !row.cell(Some(column)).is_empty()) {
                return Err(
                    self.fault(&row, "it has more cells than the header; put quotes around a number with commas")
                );
            } else {
                self.rows.push(row);
            }
        }
        Ok(self)
    }

    /// Members of an `asset` count as the item's own, and so does the amount of a `Money`.
    pub fn from_json(items: &[Value]) -> Known<Self> {
        let (header, rows, notes) = (Vec::new(), Vec::new(), Vec::new());
        let mut table = Self { header, rows, unit: "item", delimiter: b',', decimal: Some(DecimalMark::Point), notes };
        for (item, number) in items.iter().zip(1..) {
            let members = item.as_object().ok_or_else(|| format!("item {number} is not an object"))?;
            let mut cells = vec![Cow::Borrowed(""); table.header.len()];
            for (name, value) in members.iter().chain(item["asset"].as_object().into_iter().flatten()) {
                if name == "asset" && value.is_object() || name == "class" && item["classAssumed"] == true {
                    continue;
                }
                let column = table.header.iter().position(|known| known == name).unwrap_or(cells.len());
                if column == cells.len() {
                    if column == 100 {
                        return Err("its items have more than 100 different members".into());
                    }
                    table.header.push(name.clone());
                    cells.push(Cow::Borrowed(""));
                }
                cells[column] = json_cell(value);
            }
            table.rows.push(Row { number, cells: cells.iter().map(|cell| &**cell).collect() });
        }
        Ok(table)
    }

    /// The column with the best of `names`.
    pub fn column(&self, names: Names) -> Known<Option<usize>> {
        for name in names {
            let found: Vec<usize> =
                (0..self.header.len()).filter(|column| is_named(&self.header[*column], name)).collect();
            match found[..] {
                [] => {}
                [column] => return Ok(Some(column)),
                [first, second, ..] => {
                    let (first, second) = (&self.header[first], &self.header[second]);
                    return Err(format!(
                        "the columns {first:?} and {second:?} name the same thing; remove or rename one"
                    ));
                }
            }
        }
        Ok(None)
    }

    /// Takes out rows of totals, and a row of units under the header. `key` is the column that every real row fills.
    pub fn drop_summaries(&mut self, key: Option<usize>) {
        let is_total = |cell: &str| TOTALS.contains(&plain(cell).as_str());
        for (index, row) in std::mem::take(&mut self.rows).into_iter().enumerate() {
            let keyless = row.given(key).is_none_or(|cell| cell.starts_with(['(', '[']));
            if is_total(row.cell(key)) || keyless && row.filled().any(is_total) {
                self.leave_out(&row, "a total");
            } else if index == 0 && keyless && !row.filled().any(|cell| cell.contains(|c: char| c.is_ascii_digit())) {
                self.leave_out(&row, "units");
            } else {
                self.rows.push(row);
            }
        }
    }

    /// Settles the decimal mark: as it is given, or as the `numeric` columns show it, or else as any other does.
    pub fn learn_decimal_mark(&mut self, given: Option<DecimalMark>, numeric: &[Option<usize>]) {
        let shown = |columns: &[Option<usize>]| {
            self.rows.iter().find_map(|row| columns.iter().find_map(|column| numbers::shown_mark(row.cell(*column))))
        };
        let all: Vec<Option<usize>> = (0..self.header.len()).map(Some).collect();
        self.decimal = self.decimal.or(given).or_else(|| shown(numeric)).or_else(|| shown(&all));
    }

    pub fn number(&self, row: &Row, column: Option<usize>) -> Known<Option<Number>> {
        let Some((cell, column)) = row.given(column).zip(column) else { return Ok(None) };
        // Where commas part the cells, a lone point is a decimal point.
        let mark = self.decimal.or((self.delimiter == b',' && !cell.contains(',')).then_some(DecimalMark::Point));
        let heading = &self.header[column];
        let mut number = numbers::parse(cell, mark).map_err(|cause| self.fault(row, format!("{heading} {cause}")))?;
        let of_heading = heading.split(['(', ')', '[', ']']).nth(1).and_then(numbers::currency_sign);
        number.currency = number.currency.or(of_heading);
        Ok(Some(number))
    }

    pub fn fault(&self, row: &Row, cause: impl std::fmt::Display) -> String {
        format!("{} {}: {cause}", self.unit, row.number)
    }

    fn leave_out(&mut self, row: &Row, what: &str) {
        self.notes.push(format!("{} {} was left out as {what}", self.unit, row.number));
    }
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(delimiter).from_reader(text.as_bytes())
}

/// A comment, a code fence or a broker's small print. A row whose cells are parted by the wrong thing is none of these.
fn is_prose(row: &Row, delimiter: u8) -> bool {
    let first = row.cell(Some(0));
    let words = first.split(' ').filter(|word| word.len() > 1 && word.bytes().any(|byte| byte.is_ascii_lowercase()));
    let parted = b";\t".iter().any(|other| *other != delimiter && first.matches(char::from(*other)).count() > 1);
    first.starts_with("# ") || first.starts_with("```") || (row.filled().count() == 1 && words.count() > 1 && !parted)
}

pub(super) fn json_cell(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        _ => <aumos_amp::Money as serde::Deserialize>::deserialize(value)
            .map_or(value.to_string(), |money| money.to_string())
            .into(),
    }
}
