//! A catalogue's rows. One that cannot be read is dropped alone.

use aumos_amp::{manifest, path};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::url;

/// What a row offers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A manager package.
    Manager,
    /// A data source's `source.json`.
    Source,
}

impl Kind {
    /// The file that lists this kind, and the key of the list in it.
    pub(super) fn index(self) -> (&'static str, &'static str) {
        match self {
            Self::Manager => (".claude-plugin/marketplace.json", "plugins"),
            Self::Source => (".aumos/sources.json", "sources"),
        }
    }
}

/// One version of a package or a data source, pinned to a commit.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// Which index lists it.
    pub kind: Kind,
    /// The id that it is installed by.
    pub id: String,
    /// An exact version, which the pinned bytes must state too.
    pub version: String,
    /// The catalogue's words about it, which may be empty.
    pub description: String,
    /// Whom the catalogue names as the publisher.
    pub publisher: Option<String>,
    /// The name, markets, asset classes and the like, to search by.
    pub keywords: Vec<String>,
    /// The address of the catalogue that lists it.
    pub catalogue: String,
    /// The address of the git repository that holds it.
    pub repository: String,
    /// Where it lies in that repository. Empty for the root.
    pub directory: String,
    /// The commit of that repository, in 40 hex digits.
    pub commit: String,
}

/// A row that could not be read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dropped {
    /// Its name, or its place in the index if it has none.
    pub row: String,
    /// What is wrong with it.
    pub cause: String,
}

impl Row {
    /// Whether each of `words` occurs in the row, in any letter case.
    pub fn matches(&self, words: &[String]) -> bool {
        let fields = [&self.id, &self.description].into_iter().chain(&self.publisher).chain(&self.keywords);
        let text = fields.map(|field| field.to_lowercase()).collect::<Vec<_>>().join("\n");
        words.iter().flat_map(|word| word.split_whitespace()).all(|word| text.contains(&word.to_lowercase()))
    }

    pub(super) fn read(kind: Kind, catalogue: &str, row: &Value) -> Result<Self, String> {
        let text = |pointer: &str| row.pointer(pointer).and_then(Value::as_str);
        let checked = |pointer: &str, sound: fn(&str) -> bool, what: &str| {
            let fault = || format!("{} is not {what}", pointer[1..].replace('/', "."));
            text(pointer).filter(|text| sound(text)).map(String::from).ok_or_else(fault)
        };

        let id = checked("/name", manifest::is_id, "a package id")?;
        let version = checked("/version", |version| semver::Version::parse(version).is_ok(), "an exact version")?;
        let commit = checked("/source/sha", aumos_amp::is_commit, "a commit id of 40 lower-case hex digits")?;
        let repository = checked("/source/url", |_| true, "an address")?;
        url::check_row(&repository, catalogue).map_err(|error| format!("source.url {error}"))?;
        let directory = match path::inside(text("/source/path").unwrap_or_default()) {
            Err(path::PathError::Empty(_)) => String::new(),
            directory => directory.map_err(|error| format!("source.path {error}"))?,
        };

        let about = ["name", "methodology", "vendor", "assetClasses", "markets", "tasks", "hosts"]
            .map(|key| &row["metadata"][key]);
        let keywords =
            about.into_iter().flat_map(|one| one.as_array().map_or(std::slice::from_ref(one), Vec::as_slice));
        Ok(Self {
            kind,
            id,
            version,
            description: text("/description").or(text("/metadata/vendor")).unwrap_or_default().into(),
            publisher: text("/metadata/publisher").map(String::from),
            keywords: keywords.filter_map(Value::as_str).map(String::from).collect(),
            catalogue: catalogue.into(),
            repository,
            directory,
            commit,
        })
    }
}
