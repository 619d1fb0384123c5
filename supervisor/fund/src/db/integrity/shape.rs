//! The columns and key of each table, read from the database so that a new table needs no code here.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use rusqlite::Connection;

use crate::db::steps::JOURNALLED;
use crate::model::Result;

/// How the name of a journalled table's copy starts.
pub(super) const COPY: &str = "journalled_";

/// A table that is declared to be journalled.
pub(in crate::db) struct Table {
    pub(super) name: &'static str,
    pub(super) withheld: Option<&'static str>,
    needs_its_entries: bool,
}

impl Table {
    pub const fn new(name: &'static str) -> Self {
        Self { name, withheld: None, needs_its_entries: true }
    }

    /// The journal gets only a hash of `column`, and a repair takes the value from the table or its copy.
    pub const fn withholding(self, column: &'static str) -> Self {
        Self { withheld: Some(column), ..self }
    }

    /// Where a row's entry is damaged, it is enough that the row equals its copy. This is for what judgements write, so
    /// that one damaged judgement does not stop all later ones. It is never shown or approved, whatever its rows say.
    pub const fn read_past_damaged_entries(self) -> Self {
        Self { needs_its_entries: false, ..self }
    }
}

/// A table as the database has it.
pub(super) struct Shape {
    pub name: String,
    /// The primary key, or `rowid`, since the order of rows may matter too.
    pub key: Vec<String>,
    /// The other columns.
    pub values: Vec<String>,
    pub is_journalled: bool,
    pub needs_its_entries: bool,
    pub withheld: Option<&'static str>,
}

/// Every table but those that do the tracking, by name.
pub(super) struct Shapes(BTreeMap<String, Listed>);

struct Listed {
    without_rowid: bool,
    is_journalled: bool,
    shape: OnceLock<Shape>,
}

impl Shapes {
    /// Reads the tables' names, and not yet their columns.
    pub fn list(connection: &Connection) -> Result<Self> {
        let select = "SELECT name, wr FROM pragma_table_list WHERE schema = 'main' AND type = 'table'
                      AND name NOT GLOB 'sqlite_*' AND name NOT IN ('journal', 'commits', 'checksums')";
        let mut statement = connection.prepare(select)?;
        let tables: BTreeMap<String, bool> =
            statement.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<rusqlite::Result<_>>()?;

        let listed = |(name, &without_rowid): (&String, &bool)| {
            let is_journalled = tables.contains_key(&format!("{COPY}{name}"));
            (name.clone(), Listed { without_rowid, is_journalled, shape: OnceLock::new() })
        };
        Ok(Self(tables.iter().filter(|(name, _)| !name.starts_with(COPY)).map(listed).collect()))
    }

    /// Those whose names are words of `sql`, each once.
    pub fn named_in(&self, connection: &Connection, sql: &str) -> Result<Vec<&Shape>> {
        let words = sql.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let named: BTreeMap<&String, &Listed> = words.filter_map(|word| self.0.get_key_value(word)).collect();

        let mut shapes = Vec::new();
        for (name, listed) in named {
            if listed.shape.get().is_none() {
                let shape = Shape::of(connection, name, listed)?;
                listed.shape.get_or_init(|| shape);
            }
            shapes.extend(listed.shape.get());
        }
        Ok(shapes)
    }
}

impl Shape {
    /// Those of all [`Shapes`], as they are now.
    pub fn of_all(connection: &Connection) -> Result<Vec<Self>> {
        Shapes::list(connection)?.0.iter().map(|(name, listed)| Self::of(connection, name, listed)).collect()
    }

    fn of(connection: &Connection, name: &str, listed: &Listed) -> Result<Self> {
        let mut statement =
            connection.prepare_cached("SELECT name, pk > 0, type = 'INTEGER' FROM pragma_table_info(?)")?;
        let columns = statement.query_map([name], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
        let columns: Vec<(String, bool, bool)> = columns.collect::<rusqlite::Result<_>>()?;

        let primary: Vec<_> = columns.iter().filter(|(_, is_primary, _)| *is_primary).collect();
        let names_its_rowid = matches!(primary[..], [(_, _, true)]);
        let key: Vec<String> = if listed.without_rowid || names_its_rowid {
            primary.iter().map(|(name, ..)| name.clone()).collect()
        } else {
            vec!["rowid".into()]
        };
        let values = columns.into_iter().map(|(name, ..)| name).filter(|name| !key.contains(name)).collect();

        let declared = JOURNALLED.iter().find(|table| table.name == name);
        Ok(Self {
            name: name.into(),
            key,
            values,
            is_journalled: listed.is_journalled,
            needs_its_entries: declared.is_none_or(|table| table.needs_its_entries),
            withheld: declared.and_then(|table| table.withheld),
        })
    }

    pub fn copy(&self) -> String {
        format!("{COPY}{}", self.name)
    }

    /// All columns, key first, as SQL. `row` is `new.`, `old.` or empty.
    pub fn columns(&self, row: &str) -> String {
        self.each_column(", ", |column| format!("{row}{column}"))
    }

    /// Joins what `sql` makes of each quoted column.
    pub fn each_column(&self, separator: &str, sql: impl Fn(&str) -> String) -> String {
        self.key.iter().chain(&self.values).map(|column| sql(&quoted(column))).collect::<Vec<_>>().join(separator)
    }

    /// A condition that finds the key of `row`.
    pub fn same_key_as(&self, row: &str) -> String {
        self.key.iter().map(|column| format!("{0} = {row}{0}", quoted(column))).collect::<Vec<_>>().join(" AND ")
    }

    /// An expression for a row's key, as the journal spells it.
    pub fn key_json(&self, row: &str) -> String {
        self.json(&self.key, row)
    }

    /// An expression for a row's other columns, as the journal spells them.
    pub fn values_json(&self) -> String {
        self.json(&self.values, "")
    }

    fn json(&self, columns: &[String], row: &str) -> String {
        let member = |column: &String| match format!("{row}{}", quoted(column)) {
            value if self.withheld == Some(column.as_str()) => format!("{}, withheld({value})", literal(column)),
            value => format!("{}, {value}", literal(column)),
        };
        format!("columns_json({})", columns.iter().map(member).collect::<Vec<_>>().join(", "))
    }
}

/// A name in SQL.
pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A string in SQL.
pub(super) fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
