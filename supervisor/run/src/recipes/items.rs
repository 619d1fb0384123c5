//! The items file of `recipe run`, read a line at a time: ids, a table's column of them, JSON requests, or a JSON array.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Cursor, Read};

use aumos_amp::{json, time};
use aumos_home::{Code, Error, Result};
use aumos_tasks::{Item, TaskError};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

/// For one line or JSON value, and for a UTF-16 file, which is decoded whole.
const MOST_BYTES: usize = 32 << 20;
/// What a spreadsheet's column of ids may be headed, in any case. Where several are there, the earliest here counts.
const HEADINGS: [&str; 7] = ["itemid", "item_id", "item id", "id", "item", "symbol", "ticker"];
const SEPARATORS: [char; 3] = ['\t', ';', ','];
/// How comments, Markdown's fences and Excel's note of its separator begin.
const NOT_ITEMS: [&str; 4] = ["#", "//", "```", "sep="];

/// The items of a batch, read as they are needed.
pub struct Items {
    name: String,
    reader: Box<dyn BufRead>,
    /// Read and not yet given out: lines that ended in a lone CR, and the members of an array.
    lines: VecDeque<String>,
    members: VecDeque<Box<RawValue>>,
    line_number: usize,
    has_begun: bool,
    /// The separator, and where the ids are, once a heading has said.
    column: Option<(char, usize)>,
    on_heading: Box<dyn Fn(&str)>,
}

/// A recipe's own request is accepted whole, so that one that was captured can be run again.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Request {
    #[serde(alias = "id")]
    item_id: String,
    input: Option<Box<RawValue>>,
    as_of: Option<String>,
    parameters: Option<Box<RawValue>>,
    readings: Option<Box<RawValue>>,
    #[serde(rename = "recipeId")]
    _recipe_id: Option<IgnoredAny>,
    #[serde(rename = "recipeVersion")]
    _recipe_version: Option<IgnoredAny>,
}

type Parsed<T> = std::result::Result<T, String>;

impl Items {
    /// Errors call `source` by `name`. If it is a table, `on_heading` learns which column the ids are taken from.
    pub fn open(name: &str, source: impl Read + 'static, on_heading: impl Fn(&str) + 'static) -> Result<Self> {
        let items = Self::read(name.into(), BufReader::new(source));
        let items =
            items.map_err(|error| Error::new(Code::InvalidArguments, format!("cannot read {name}: {error}")))?;
        Ok(Self { on_heading: Box::new(on_heading), ..items })
    }

    fn read(name: String, mut file: impl BufRead + 'static) -> io::Result<Self> {
        let reader: Box<dyn BufRead> = if matches!(file.fill_buf()?, [0xff | 0xfe | 0, ..] | [_, 0, ..]) {
            let mut bytes = Vec::new();
            if file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes)? > MOST_BYTES {
                return Err(io::Error::other("a UTF-16 file may be 32 MiB at most; save it as UTF-8"));
            }
            Box::new(Cursor::new(json::decode(&bytes).map_err(io::Error::other)?.into_owned()))
        } else {
            Box::new(file)
        };
        Ok(Self {
            name,
            reader,
            lines: VecDeque::new(),
            members: VecDeque::new(),
            line_number: 0,
            has_begun: false,
            column: None,
            on_heading: Box::new(|_| {}),
        })
    }

    fn next_line(&mut self) -> Parsed<Option<String>> {
        self.line_number += 1;
        if self.lines.is_empty() {
            let mut bytes = Vec::new();
            match self
                .reader
                .by_ref()
                .take(MOST_BYTES as u64 + 1)
                .read_until(b'\n', &mut bytes)
                .map_err(|error| error.to_string())?
            {
                0 => return Ok(None),
                read if read > MOST_BYTES => return Err("a line may be 32 MiB at most".into()),
                _ => {}
            }
            let text = String::from_utf8(bytes).map_err(|_| "it is not UTF-8; save the file as UTF-8")?;
            self.lines = text.trim_end_matches(['\r', '\n']).split('\r').map(String::from).collect();
        }
        Ok(self.lines.pop_front())
    }

    /// Reads on from `text` until the JSON value that it opens is whole.
    fn whole_value(&mut self, mut text: String) -> Parsed<Box<RawValue>> {
        let mut may_be_whole = true;
        loop {
            match may_be_whole.then(|| serde_json::from_str(&text)) {
                Some(Ok(value)) => return Ok(value),
                Some(Err(error)) if !error.is_eof() => return Err(problem(&error)),
                _ if text.len() > MOST_BYTES => {
                    return Err("a JSON value may be 32 MiB at most; put one request on each line".into());
                }
                _ => {}
            }
            let Some(line) = self.next_line()? else {
                return serde_json::from_str(&text).map_err(|error| problem(&error));
            };
            // Trying at every line would take time by the square of the value's size.
            may_be_whole = text.len() < 4096 || matches!(line.trim_end(), "}" | "]");
            text.extend(["\n", &line]);
        }
    }

    /// Reads on from `row` while a quoted cell is open, as one that holds a line break is.
    fn whole_row(&mut self, mut row: String) -> Parsed<String> {
        let (began, mut is_open) = (self.line_number, ends_in_quotes(&row, false));
        while is_open {
            let line = self.next_line()?.filter(|_| row.len() <= MOST_BYTES);
            let line = line.ok_or_else(|| format!("the quote that opens on line {began} is never closed"))?;
            is_open = ends_in_quotes(&line, true);
            row.extend(["\n", &line]);
        }
        Ok(row)
    }

    fn next_item(&mut self) -> Parsed<Option<Item>> {
        loop {
            if let Some(member) = self.members.pop_front() {
                return from_json(&member).map(Some);
            }
            let Some(line) = self.next_line()? else { return Ok(None) };
            let line = line.trim_matches(|c: char| matches!(c, ' ' | '\u{a0}' | '\u{feff}' | '\u{200b}' | '\u{1a}'));
            let is_blank = line.chars().all(|c| c.is_whitespace() || c == '"' || SEPARATORS.contains(&c));
            if is_blank || NOT_ITEMS.iter().any(|mark| line.trim_start_matches('"').starts_with(mark)) {
                continue;
            }
            let has_begun = std::mem::replace(&mut self.has_begun, true);
            match line.trim_start().as_bytes()[0] {
                b'[' => {
                    let array = self.whole_value(line.into())?;
                    self.members = serde_json::from_str(array.get()).map_err(|error| problem(&error))?;
                }
                b'{' => return from_json(&self.whole_value(line.into())?).map(Some),
                _ => {
                    let row = self.whole_row(line.into())?;
                    if let Some(id) = self.id_in_row(&row, has_begun)? {
                        return Ok(Some(Item { id, ..Item::default() }));
                    }
                }
            }
        }
    }

    /// `None` for the heading, which says which column the ids are in.
    fn id_in_row(&mut self, row: &str, has_begun: bool) -> Parsed<Option<String>> {
        if let Some((separator, column)) = self.column {
            return Ok(Some(cells(row, separator)?.into_iter().nth(column).unwrap_or_default()));
        }
        let unquoted: String = row.split('"').step_by(2).collect();
        let separator = SEPARATORS.into_iter().find(|separator| unquoted.contains(*separator)).unwrap_or(',');
        let mut cells = cells(row, separator)?;
        // `ID` and `ITEM` by themselves could be tickers.
        let is = |cell: &String, heading| {
            cell.eq_ignore_ascii_case(heading) && (cells.len() > 1 || !matches!(&cell[..], "ID" | "ITEM"))
        };
        if let Some(column) = HEADINGS.iter().find_map(|heading| cells.iter().position(|cell| is(cell, heading))) {
            if has_begun {
                return Err(format!(
                    "{:?} looks like a heading; remove the lines above it, or begin them with #",
                    cells[column]
                ));
            }
            (self.on_heading)(&cells[column]);
            self.column = Some((separator, column));
            return Ok(None);
        }
        cells.retain(|cell| !cell.is_empty());
        if cells.len() > 1 {
            return Err(
                "it has several columns; head the ids `id` or `symbol`, or put an id with a comma in double quotes"
                    .into(),
            );
        }
        Ok(cells.pop())
    }
}

/// A quote opens only at the start of a cell, or straight after one that closed, which is how a quote is escaped.
fn ends_in_quotes(line: &str, mut is_open: bool) -> bool {
    let mut may_open = true;
    for c in line.chars() {
        let toggles = c == '"' && (is_open || may_open);
        is_open ^= toggles;
        may_open = toggles || SEPARATORS.contains(&c);
    }
    is_open
}

fn cells(row: &str, separator: char) -> Parsed<Vec<String>> {
    if !row.contains('"') {
        return Ok(row.split(separator).map(|cell| cell.trim().into()).collect());
    }
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).delimiter(separator as u8).from_reader(row.as_bytes());
    let record = reader.records().next().transpose().map_err(|error| error.to_string())?.unwrap_or_default();
    Ok(record.iter().map(|cell| cell.trim().into()).collect())
}

fn from_json(value: &RawValue) -> Parsed<Item> {
    if value.get().starts_with('"') {
        return Ok(Item { id: serde_json::from_str(value.get()).map_err(|error| problem(&error))?, ..Item::default() });
    }
    if !value.get().starts_with('{') {
        return Err("an item is an id in double quotes, or an object with an itemId".into());
    }
    let Request { item_id, input, as_of, parameters, readings, .. } =
        serde_json::from_str(value.get()).map_err(|error| problem(&error))?;
    as_of.as_deref().map(time::parse_or_date).transpose().map_err(|error| format!("asOf: {error}"))?;
    Ok(Item { id: item_id, input, as_of, parameters, readings })
}

/// Without serde's own line number, which counts from the start of the value.
fn problem(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(before, _)| before);
    format!("it is neither an id nor a JSON request: {}", message.chars().take(300).collect::<String>())
}

impl Iterator for Items {
    type Item = std::result::Result<Item, TaskError>;

    fn next(&mut self) -> Option<Self::Item> {
        let item = self.next_item();
        item.map_err(|problem| TaskError::BadItem(format!("{}, line {}: {problem}", self.name, self.line_number)))
            .transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: impl Into<Vec<u8>>) -> Parsed<Vec<Item>> {
        let items = Items::read("items".into(), Cursor::new(bytes.into())).map_err(|error| error.to_string())?;
        items.map(|item| item.map_err(|error| error.to_string())).collect()
    }

    #[test]
    fn a_list_reads_alike_however_it_was_saved() {
        let utf16 = "\u{feff}kr:005930\r\nus:한\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        let texts = [
            "kr:005930\nus:한",
            "\u{feff}kr:005930 \r\n\r\n  us:한\r\n",
            "kr:005930\rus:한\r",
            "sep=,\n# Exported today\nName,Ticker\n\"Samsung, Inc.\",kr:005930\n\"\",\nHan,us:한",
            "symbol,name\nkr:005930,\"two \"\"\n\nlines\"\nus:한,5\" disk",
            "```\nkr:005930\t\nus:한\n```",
            "Symbol;\n\"kr:005930\";\n;\nus:한;\n",
            "[\"kr:005930\",\n {\"id\": \"us:한\"}]",
            "{\"itemId\":\"kr:005930\",\"recipeId\":\"x\"}\n{\n  \"itemId\": \"us:한\"\n}\n",
        ];
        for saved in texts.map(Vec::from).into_iter().chain([utf16]) {
            let ids: Vec<String> = read(saved.clone()).unwrap().into_iter().map(|item| item.id).collect();
            assert_eq!(ids, ["kr:005930", "us:한"], "{}", String::from_utf8_lossy(&saved));
        }
    }

    #[test]
    fn input_is_passed_on_unparsed() {
        let items = read("{\"itemId\":\"a\",\"input\":{\"z\":1.10,\"a\":12345678901234567890}}").unwrap();
        assert_eq!(items[0].input.as_ref().unwrap().get(), "{\"z\":1.10,\"a\":12345678901234567890}");
    }

    #[test]
    fn what_is_not_an_item_is_refused_by_its_line() {
        for (saved, named) in [
            (&b"a\nAAPL,Apple"[..], "line 2: it has several columns"),
            (b"a\n\n{\"itemID\":\"b\"}", "line 3: it is neither an id nor a JSON request: unknown field `itemID`"),
            (b"{\"itemId\":\"b\",\"asOf\":\"soon\"}", "line 1: asOf"),
            (b"a\ncaf\xe9", "line 2: it is not UTF-8"),
            (b"My roster\n\nsymbol\nAAPL", "line 3: \"symbol\" looks like a heading"),
            (b"a\n\"b\nc", "the quote that opens on line 2 is never closed"),
            (b"[1]", "an item is an id"),
        ] {
            let refusal = read(saved).unwrap_err();
            assert!(refusal.contains(named), "{refusal}");
        }
    }
}
