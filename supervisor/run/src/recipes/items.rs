//! The items file of `recipe run`, read a line at a time: ids, a table's column of them, JSON requests, or a JSON array.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use aumos_amp::{json, time};
use aumos_fund::SymbolColumn;
use aumos_home::{Code, Error, Result};
use aumos_tasks::{Item, TaskError};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

/// For one line or JSON value.
const MOST_BYTES: usize = 32 << 20;
/// What a column of ids may be headed, in any case and the best first. Failing these, a column of symbols will do.
const HEADINGS: [&str; 5] = ["itemid", "item_id", "item id", "id", "item"];
const SEPARATORS: [char; 3] = ['\t', ';', ','];
/// How many members of an array, or columns of a row, are held in memory together.
const MOST_AT_ONCE: usize = 1_000_000;

/// How far down a heading may be, under a title.
const MOST_TITLE_LINES: usize = 20;
const LONGEST_TITLE_LINE: usize = 4096;

/// How comments, Markdown's fences and Excel's note of its separator begin.
const NOT_ITEMS: [&str; 4] = ["#", "//", "```", "sep="];

/// The items of a batch, read as they are needed.
pub struct Items {
    name: String,
    reader: Box<dyn BufRead>,
    /// The lines that were read in search of a heading, and have not been given out yet.
    lines_ahead: VecDeque<String>,
    /// Those of an array that have not been given out yet.
    members: VecDeque<Box<RawValue>>,
    line_number: usize,
    has_begun: bool,
    /// The separator, and where the ids are, once a heading has said.
    column: Option<(char, IdColumn)>,
    on_heading: Box<dyn Fn(&str)>,
}

enum IdColumn {
    Ids(usize),
    Symbols(SymbolColumn),
}

impl IdColumn {
    fn find(cells: &[String], has_begun: bool) -> Option<Self> {
        let place_of = |heading: &&str| cells.iter().position(|cell| cell.eq_ignore_ascii_case(heading));
        let found = HEADINGS
            .iter()
            .find_map(place_of)
            .map(Self::Ids)
            .or_else(|| SymbolColumn::find(cells).map(Self::Symbols))?;

        // By itself a word such as ID or CODE could be a ticker, and further down `asset` could be an id.
        let could_be_an_id = match cells {
            [only] if ["symbol", "ticker"].contains(&only.to_lowercase().as_str()) => false,
            [only] if matches!(found, Self::Ids(_)) => ["ID", "ITEM"].contains(&only.as_str()),
            [only] => {
                only.is_ascii() && (has_begun || only.len() <= 5 && *only == only.to_uppercase() && only != "ISIN")
            }
            _ => false,
        };
        (!could_be_an_id).then_some(found)
    }

    fn place(&self) -> usize {
        match self {
            Self::Ids(place) => *place,
            Self::Symbols(column) => column.place(),
        }
    }

    fn id(&self, cells: &[String]) -> String {
        match self {
            Self::Ids(place) => cells.get(*place).cloned().unwrap_or_default(),
            Self::Symbols(column) => column.symbol(cells),
        }
    }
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
        let items = Self::read(name.into(), source);
        let items =
            items.map_err(|error| Error::new(Code::InvalidArguments, format!("cannot read {name}: {error}")))?;
        Ok(Self { on_heading: Box::new(on_heading), ..items })
    }

    fn read(name: String, file: impl Read + 'static) -> io::Result<Self> {
        Ok(Self {
            name,
            reader: Box::new(BufReader::new(aumos_fund::read_text(file, None)?)),
            lines_ahead: VecDeque::new(),
            members: VecDeque::new(),
            line_number: 0,
            has_begun: false,
            column: None,
            on_heading: Box::new(|_| {}),
        })
    }

    /// Passes over the lines above a heading, if each has words and so is no id that would be lost.
    fn skip_title(&mut self) -> Parsed<()> {
        while self.lines_ahead.len() < MOST_TITLE_LINES
            && let Some(line) = self.read_line()?
        {
            let content = content_of(&line);
            let is_row = content.is_some_and(|content| !content.trim_start().starts_with(['[', '{']));
            let is_heading = is_row && content.is_some_and(is_heading);
            let has_words = is_row && content.is_some_and(|content| content.trim().contains(' '));
            let may_be_title = line.len() <= LONGEST_TITLE_LINE && (content.is_none() || has_words);

            if is_heading {
                self.line_number = std::mem::take(&mut self.lines_ahead).len();
            }
            self.lines_ahead.push_back(line);
            if is_heading || !may_be_title {
                break;
            }
        }
        Ok(())
    }

    fn next_line(&mut self) -> Parsed<Option<String>> {
        self.line_number += 1;
        self.lines_ahead.pop_front().map_or_else(|| self.read_line(), |line| Ok(Some(line)))
    }

    fn read_line(&mut self) -> Parsed<Option<String>> {
        let mut line = String::new();
        let read = self.reader.by_ref().take(MOST_BYTES as u64 + 1).read_line(&mut line);
        match read.map_err(|error| error.to_string())? {
            0 => Ok(None),
            read if read > MOST_BYTES => Err("a line may be 32 MiB at most".into()),
            _ => Ok(Some(line.trim_end_matches('\n').into())),
        }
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
        if self.line_number == 0 {
            self.skip_title().inspect_err(|_| self.line_number = self.lines_ahead.len() + 1)?;
        }
        loop {
            if let Some(member) = self.members.pop_front() {
                return from_json(&member).map(Some);
            }
            let Some(line) = self.next_line()? else { return Ok(None) };
            let Some(line) = content_of(&line) else { continue };
            let has_begun = std::mem::replace(&mut self.has_begun, true);
            match line.trim_start().as_bytes()[0] {
                b'[' => {
                    let array = self.whole_value(line.into())?;
                    // Counting them takes no memory.
                    let counted: Vec<serde::de::IgnoredAny> =
                        serde_json::from_str(array.get()).map_err(|error| problem(&error))?;
                    if counted.len() > MOST_AT_ONCE {
                        return Err("the array holds too many values; put one request on each line".into());
                    }
                    self.members = serde_json::from_str(array.get()).map_err(|error| problem(&error))?;
                }
                b'{' => return from_json(&self.whole_value(line.into())?).map(Some),
                _ => {
                    let row = self.whole_row(line.into())?;
                    if let Some(id) = self.id_in_row(&row, has_begun)? {
                        if id.contains(char::REPLACEMENT_CHARACTER) {
                            return Err("it is not in the encoding of the lines above; save the file as UTF-8".into());
                        }
                        return Ok(Some(Item { id, ..Item::default() }));
                    }
                }
            }
        }
    }

    /// `None` for the heading, which says which column the ids are in.
    fn id_in_row(&mut self, row: &str, has_begun: bool) -> Parsed<Option<String>> {
        if let Some((separator, column)) = &self.column {
            return Ok(Some(column.id(&cells(row, *separator)?)));
        }
        let separator = separator_of(row);
        let mut cells = cells(row, separator)?;
        if let Some(column) = IdColumn::find(&cells, has_begun) {
            let heading = &cells[column.place()];
            if has_begun {
                return Err(format!(
                    "{heading:?} looks like a heading; remove the lines above it, or begin them with #"
                ));
            }
            (self.on_heading)(heading);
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

/// `None` for a line that is blank, or that holds no item.
fn content_of(line: &str) -> Option<&str> {
    let line = line.trim_matches(|c: char| matches!(c, ' ' | '\u{a0}' | '\u{feff}' | '\u{200b}' | '\u{1a}'));
    let is_blank = line.chars().all(|c| c.is_whitespace() || c == '"' || SEPARATORS.contains(&c));
    let is_remark = NOT_ITEMS.iter().any(|mark| line.trim_start_matches('"').starts_with(mark));
    (!is_blank && !is_remark).then_some(line)
}

fn separator_of(row: &str) -> char {
    let unquoted: String = row.split('"').step_by(2).collect();
    SEPARATORS.into_iter().find(|separator| unquoted.contains(*separator)).unwrap_or(',')
}

/// Whether `row` is a heading even with other lines above it.
fn is_heading(row: &str) -> bool {
    cells(row, separator_of(row)).is_ok_and(|cells| IdColumn::find(&cells, true).is_some())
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
    if row.matches(separator).count() >= MOST_AT_ONCE {
        return Err("a row may have a million columns at most".into());
    }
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
    json::check_weight(value.get().as_bytes())?;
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
    use std::io::Cursor;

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
            "My roster\n\nsymbol\nkr:005930\nus:한",
            "Watch list,,\n\"As of May 1, 2026\",in USD\n,,\nName,Ticker\nSamsung,kr:005930\nHan,us:한",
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
    fn a_column_of_symbols_is_read_as_an_import_reads_it() {
        let korean = b"\xc1\xbe\xb8\xf1\xc4\xda\xb5\xe5\n005930\n660\n";
        for (saved, expected) in [
            (&korean[..], ["005930", "000660"]),
            (b"Code,Name,Market\n5930,Samsung,KOSPI\nA000660,Hynix,KOSPI\n", ["005930", "000660"]),
            (b"Symbol,Name\nAAPL,Apple\nBRK/B,Berkshire\n", ["AAPL", "BRK.B"]),
            (b"BRK B\nBF B\n", ["BRK B", "BF B"]),
            (b"CODE\nasset\n", ["CODE", "asset"]),
            (b"a\ncaf\xe9\n", ["a", "caf\u{e9}"]),
        ] {
            assert_eq!(read(saved).unwrap().into_iter().map(|item| item.id).collect::<Vec<_>>(), expected);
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
            (b"\xef\xbb\xbfa\ncaf\xe9", "line 2: it is not in the encoding of the lines above"),
            (b"MSFT\n\nsymbol\nAAPL", "line 3: \"symbol\" looks like a heading"),
            (b"My roster\n\nsymbol\n[1]", "line 4: an item is an id"),
            (b"a\n\"b\nc", "the quote that opens on line 2 is never closed"),
            (b"[1]", "an item is an id"),
        ] {
            let refusal = read(saved).unwrap_err();
            assert!(refusal.contains(named), "{refusal}");
        }
    }
}
