//! Splits a download into its tables of symbols and quantities.
//!
//! In a plain file a table runs from its header to the next. In a sectioned statement each line names its section, and
//! says whether it is a header or data.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use super::balances::{Balance, Surroundings};
use super::{MOST_ROWS, trades};
use crate::operations::import::file::Source;
use crate::operations::import::header::{ColumnMapping, Header};
use crate::operations::import::numbers::is_number;
use crate::operations::import::record::{Place, Record};
use crate::operations::import::refusal::{Importing, Reading, Refusal, shortened};
use crate::operations::import::suggest::Likeliest;
use crate::operations::import::vocabulary::{Column, VOCABULARY};
use crate::operations::import::{Notes, dates};

/// How many lines may stand between two tables before they are taken for rows of the first.
const MOST_BETWEEN: usize = 100;

const MOST_SEARCHED_COLUMNS: usize = 100;

pub(super) struct Download {
    pub tables: Vec<Table>,
    /// The currency that it says the account is valued in.
    pub base_currency: Option<String>,
}

pub(super) struct Table {
    pub place: Place,
    pub header: Header,
    /// The column of its symbols.
    key: Option<usize>,
    pub rows: Vec<Record>,
    /// Whether it has more rows than were kept. Only a list of trades may, since it is often not needed.
    pub is_cut: bool,
    pub title: Title,
    /// The cash that is stated around it.
    pub balances: Vec<Balance>,
}

impl Table {
    /// The places of the columns whose cells are worth looking through.
    pub fn places(&self) -> std::ops::Range<usize> {
        0..self.header.width().min(MOST_SEARCHED_COLUMNS)
    }

    /// Empty for a row that has none.
    pub fn symbol<'r>(&self, row: &'r Record) -> &'r str {
        row.cell(self.key)
    }

    /// The rows that have a symbol and a figure, and add up no others.
    pub fn named_rows(&self) -> impl Iterator<Item = &Record> {
        let is_named = |row: &&Record| row.symbol(self.key).is_some() && row.width() > 1 && row.has_digits();
        self.rows.iter().filter(is_named).filter(|row| !self.symbol(row).contains(' ') || !row.is_total(self.key))
    }

    pub fn new(place: Place, header: Header, rows: Vec<Record>) -> Self {
        let key = header.find(Column::Symbol).or_else(|| header.find(Column::Isin));
        Self { place, header, key, rows, is_cut: false, title: Title::default(), balances: Vec::new() }
    }
}

/// A table that values what is held, and has no symbol or no quantity that we know by its heading.
struct Unread {
    place: Place,
    header: Header,
    /// What it gives a value for.
    names: Vec<String>,
}

/// What stands above a table.
#[derive(Clone, Default)]
pub(super) struct Title {
    /// Without dates and times.
    pub words: String,
    pub date: Option<String>,
}

impl Title {
    fn add(&mut self, line: &str) {
        let words: Vec<&str> =
            line.split_whitespace().take(40).map(|word| word.trim_matches([',', '(', ')'])).collect();
        let mut is_date = vec![false; words.len()];
        for length in [1, 3] {
            for start in 0..(words.len() + 1).saturating_sub(length) {
                let (phrase, taken) = (words[start..start + length].join(" "), &mut is_date[start..start + length]);
                if !taken.contains(&true) && phrase.len() >= 8 && !is_number(&phrase) && dates::is_date(&phrase) {
                    taken.fill(true);
                    self.date = Some(phrase);
                }
            }
        }
        let is_time = |word: &str| word.contains(':') && word.starts_with(|c: char| c.is_ascii_digit());
        for (word, is_date) in words.into_iter().zip(is_date) {
            if !is_date && !is_time(word) && !["AM", "PM"].contains(&word) && self.words.len() < 400 {
                self.words.extend([word, " "]);
            }
        }
    }
}

pub(super) fn split(source: &mut Source, map: &[ColumnMapping], notes: &mut Notes) -> Importing<Download> {
    let mut splitter = Splitter {
        map,
        notes,
        tables: Vec::new(),
        is_open: false,
        rows_kept: [0, 0],
        between: Vec::new(),
        title: Title::default(),
        sheet: Title::default(),
        surroundings: Surroundings::default(),
        sections: Vec::new(),
        unread: Vec::new(),
        is_unread_open: false,
        likeliest: Likeliest::default(),
    };
    source.each_record(&|_| (), &mut |record| {
        splitter.take(record)?;
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(splitter.finish()?)
}

struct Splitter<'a> {
    map: &'a [ColumnMapping],
    notes: &'a mut Notes,
    tables: Vec<Table>,
    /// Whether the last table goes on.
    is_open: bool,
    /// Of holdings, and of trades.
    rows_kept: [usize; 2],
    /// Lines since the open table's last row, which are the next one's title if a header follows.
    between: Vec<Record>,
    title: Title,
    /// The sheet's name, for a table with no other title.
    sheet: Title,
    surroundings: Surroundings,
    /// The names of a statement's sections. Empty for a plain file.
    sections: Vec<String>,
    unread: Vec<Unread>,
    /// Whether the last of those goes on.
    is_unread_open: bool,
    likeliest: Likeliest,
}

impl Splitter<'_> {
    fn take(&mut self, record: Record) -> Reading<()> {
        if record.opens_sheet() {
            self.keep_between()?;
            (self.is_open, self.is_unread_open) = (false, false);
            (self.title, self.sheet) = Default::default();
            self.sheet.add(record.cell(0));
            return Ok(());
        }
        if let Some(marked) = Marked::of(&record).filter(|marked| marked.is_header || !self.sections.is_empty()) {
            return self.take_marked(marked);
        }
        if !self.sections.is_empty() {
            return Ok(());
        }

        if self.tables.is_empty() {
            self.likeliest.consider(&record);
        }
        match self.as_header(&record) {
            Some(header) => self.begin(record.place, header),
            None if !self.is_open => self.outside(&record),
            None if record.filled().count() == 1 || self.is_labelled(&record) => {
                self.between.push(record);
                if self.between.len() > MOST_BETWEEN {
                    self.keep_between()?;
                }
            }
            None => {
                self.keep_between()?;
                self.keep(record)?;
            }
        }
        Ok(())
    }

    fn take_marked(&mut self, Marked { section, is_header, record }: Marked) -> Reading<()> {
        let is_holdings = VOCABULARY.holdings_sections.has(&section);
        let gives_cash = VOCABULARY.cash_sections.has(&section);
        if is_header {
            if !self.sections.contains(&section) && self.sections.len() < MOST_BETWEEN {
                self.sections.push(section);
            }
            let header = Header::new(&record, self.map);
            self.is_open = false;
            match is_holdings {
                true if lists_holdings(&header) => self.begin(record.place, header),
                true => return Err(unread(record.place, &header)),
                false => self.surroundings.head(header),
            }
        } else if is_holdings && self.is_open {
            self.keep(record)?;
        } else if gives_cash {
            self.surroundings.read(&record);
        }
        Ok(())
    }

    /// Inside a table, a row has to look more like a header than it does outside, where nothing is lost by a mistake.
    fn as_header(&self, record: &Record) -> Option<Header> {
        let has_figures = || record.cells().any(is_number);
        if record.filled().count() < 2 || self.is_open && has_figures() {
            return None;
        }
        let header = Header::new(record, self.map);
        let Some(open) = self.tables.last().filter(|_| self.is_open) else {
            return (lists_holdings(&header) || header.known() > 0 && !has_figures()).then_some(header);
        };

        let is_apart = record.follows_gap || !self.between.is_empty();
        // Straight under a header, "ticker" and "shares" are units.
        let is_header = match (lists_holdings(&header), open.rows.is_empty() && !is_apart) {
            (true, true) => header.known() > 2 || header.texts().eq(open.header.texts()),
            (true, false) => true,
            (false, is_first) => !is_first && header.known() >= if is_apart { 2 } else { 3 },
        };
        is_header.then_some(header)
    }

    /// Whether it is a line such as `Account,123`, which heads what follows.
    fn is_labelled(&self, record: &Record) -> bool {
        let label = record.cell(0);
        [Column::Account, Column::ReportDate].into_iter().any(|column| VOCABULARY.headings(column).has(label))
    }

    fn begin(&mut self, place: Place, header: Header) {
        for record in std::mem::take(&mut self.between) {
            self.read_surroundings(&record);
        }
        let follows_a_table = self.is_open;
        self.is_open = lists_holdings(&header);
        self.is_unread_open = false;

        if self.is_open {
            // A header that is only repeated, as on each printed page, goes on under the same title.
            let title = std::mem::take(&mut self.title);
            let is_untitled = title.words.is_empty() && title.date.is_none();
            let above = self.tables.last().filter(|_| follows_a_table).map_or(&self.sheet, |table| &table.title);
            let title = if is_untitled { above.clone() } else { title };

            let mut balances = self.surroundings.take_balances();
            if let Some(empty) = self.tables.pop_if(|table| table.rows.is_empty()) {
                balances.extend(empty.balances.into_iter().take(MOST_BETWEEN));
            }
            self.tables.push(Table { title, balances, ..Table::new(place, header, Vec::new()) });
            return;
        }
        if follows_a_table {
            self.notes.add(format!("{place} begins a table that does not list holdings"));
        }
        let has_holdings =
            [Column::Symbol, Column::Isin, Column::Quantity].into_iter().any(|column| header.has(column));
        let has_values = has_holdings && header.has(Column::Value) && !trades::is_headed_so(&header);
        self.is_unread_open = has_values && self.unread.len() < MOST_BETWEEN;
        if self.is_unread_open {
            self.unread.push(Unread { place, header: header.clone(), names: Vec::new() });
        }
        self.surroundings.head(header);
    }

    fn outside(&mut self, record: &Record) {
        if let Some(Unread { header, names, .. }) = self.unread.last_mut().filter(|_| self.is_unread_open) {
            let key = header.find(Column::Symbol).or_else(|| header.find(Column::Isin));
            let value = record.cell(header.find(Column::Value));
            let is_worth_something = is_number(value) && value.contains(|c| matches!(c, '1'..='9'));
            if is_worth_something && !record.is_total(key) && names.len() < MOST_BETWEEN {
                names.push(shortened(record.cell(key)));
            }
        }
        self.read_surroundings(record);
    }

    /// Beside the tables that we do read, to pass over one with other holdings would be to import part of what is held.
    fn check_unread(&self) -> Reading<()> {
        let rows = self.tables.iter().flat_map(|table| table.named_rows().map(|row| table.symbol(row)));
        let read: BTreeSet<&str> = rows.collect();
        let has_others = |table: &&Unread| table.names.iter().any(|name| !read.contains(name.as_str()));
        self.unread.iter().find(has_others).map_or(Ok(()), |table| Err(unread(table.place, &table.header)))
    }

    fn read_surroundings(&mut self, record: &Record) {
        if record.filled().count() == 1 {
            record.filled().for_each(|line| self.title.add(line));
        } else if self.is_labelled(record) {
            self.title.add(record.cell(1));
        }
        self.surroundings.read(record);
    }

    /// No header followed, so the lines since the last row belong to the open table.
    fn keep_between(&mut self) -> Reading<()> {
        for record in std::mem::take(&mut self.between) {
            if self.is_labelled(&record) {
                self.surroundings.read(&record);
                self.notes.left_out(&record, "text");
            } else {
                self.keep(record)?;
            }
        }
        Ok(())
    }

    fn keep(&mut self, record: Record) -> Reading<()> {
        let Some(table) = self.tables.last_mut() else { return Ok(()) };
        let is_trades = trades::is_headed_so(&table.header);
        let kept = &mut self.rows_kept[usize::from(is_trades)];
        *kept += 1;
        match *kept > MOST_ROWS {
            false => table.rows.push(record),
            true if is_trades => table.is_cut = true,
            true => return Err(too_many_rows()),
        }
        Ok(())
    }

    fn finish(mut self) -> Reading<Download> {
        self.keep_between()?;
        if let Some(last) = self.tables.iter_mut().rfind(|table| !trades::is_headed_so(&table.header)) {
            last.balances.extend(self.surroundings.take_balances());
        }

        match (self.tables.is_empty(), self.sections.is_empty()) {
            (false, _) => {
                self.check_unread()?;
                Ok(Download { tables: self.tables, base_currency: self.surroundings.base_currency })
            }
            (true, true) => {
                Err(self.likeliest.refusal(self.map, &[Column::Symbol, Column::Quantity], "symbol and quantity"))
            }
            (true, false) => {
                let cause = "none of its sections lists the open positions, and a list of trades does not say what is \
                             held; download a statement that has them";
                Err(Refusal::new(cause).under(self.sections.iter().map(String::as_str)))
            }
        }
    }
}

fn lists_holdings(header: &Header) -> bool {
    (header.has(Column::Symbol) || header.has(Column::Isin)) && quantity_column(header).is_some()
}

/// "Amount" may be money, unless another column is. In a list of trades it always is.
pub(super) fn quantity_column(header: &Header) -> Option<Column> {
    let has_value = || header.has(Column::Value) || header.has(Column::LocalValue);
    match header.has(Column::Quantity) {
        true => Some(Column::Quantity),
        false => (header.has(Column::Amount) && has_value() && !trades::is_headed_so(header)).then_some(Column::Amount),
    }
}

fn unread(place: Place, header: &Header) -> Refusal {
    let refusal = Refusal::new("this table has no symbol or no quantity that we know by its heading").at(place);
    let missing = if header.has(Column::Quantity) { Column::Symbol } else { Column::Quantity };
    refusal.answer("--map", format!("{missing}=HEADING")).under(header.texts())
}

pub(super) fn too_many_rows() -> Refusal {
    format!("it has more than {MOST_ROWS} rows").into()
}

/// A line of a sectioned statement: `Open Positions,Data,…` or `DATA,POST,…`.
struct Marked {
    section: String,
    is_header: bool,
    /// Without those two cells.
    record: Record,
}

impl Marked {
    fn of(line: &Record) -> Option<Self> {
        let is_mark = |cell: &str| ["header", "data"].iter().any(|mark| cell.eq_ignore_ascii_case(mark));
        let mark = [1, 0].into_iter().find(|place| is_mark(line.cell(*place)) && line.width() > 2)?;
        Some(Self {
            section: line.cell(1 - mark).into(),
            is_header: line.cell(mark).eq_ignore_ascii_case("header"),
            record: Record::new(line.place, line.cells().skip(2)),
        })
    }
}
