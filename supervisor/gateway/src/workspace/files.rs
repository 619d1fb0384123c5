//! `files_*` on the instance's folder, and `fund_files_*` on the portfolio's.

use aumos_validator::{Expected, FolderPath, hash};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::{Value, json};

use super::{Own, Which};
use crate::tool::{Answer, Call, Result, ToolError};

const MOST_LISTED: usize = 5000;

/// One description serves a tool and its `fund_` twin, so each says which folder is which.
macro_rules! on_either_folder {
    ($text:literal) => {
        concat!(
            $text,
            " files_* tools use your own folder; fund_files_* use the one that all managers of this portfolio share."
        )
    };
}

pub(super) const LIST: &str =
    on_either_folder!("Lists a directory: each entry's path, kind, size and hash, sorted by path.");
pub(super) const READ: &str = on_either_folder!("Reads a file as it is now, with the hash to pass as expectedHash.");
pub(super) const WRITE: &str = on_either_folder!(
    "Writes a text file of up to 16 MiB, and makes its directories. A checker of your package may refuse it: correct \
     what it printed and write again."
);
pub(super) const WRITE_MANY: &str = "Writes up to 1,000 files in your own folder. All of them land, or none does.";
pub(super) const MKDIR: &str = on_either_folder!("Makes a directory, with its parents.");
pub(super) const MOVE: &str =
    on_either_folder!("Moves a file or a directory. A file may replace a file. What arrives is checked like a write.");
pub(super) const REMOVE: &str =
    on_either_folder!("Removes a file or a directory. There is no history to restore it from.");

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct List {
    /// Relative, with `/`. Leave it out for the whole folder.
    #[serde(default)]
    path: String,
    #[serde(default)]
    recursive: bool,
    /// Only entries that sort after this path, to continue a listing that was cut.
    #[serde(default)]
    after: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct One {
    /// Relative, with `/`, as in state/positions.json.
    path: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Write {
    /// Relative, with `/`, as in state/positions.json.
    path: String,
    /// The whole file, as one string.
    content: String,
    /// Write only over the file with this hash or, if null, only where there is none. Leave it out to overwrite.
    #[serde(default, deserialize_with = "even_if_null", skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-nullable" = true))]
    expected_hash: Option<Option<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WriteMany {
    files: Vec<Write>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Move {
    from: String,
    /// The whole new path, and not the directory to move into.
    to: String,
    /// Move only over the file with this hash or, if null, only where there is none.
    #[serde(default, deserialize_with = "even_if_null", skip_serializing_if = "Option::is_none")]
    #[schemars(extend("x-nullable" = true))]
    expected_hash: Option<Option<String>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Remove {
    path: String,
    /// Needed for a directory that is not empty.
    #[serde(default)]
    recursive: bool,
    /// Remove only the file with this hash.
    expected_hash: Option<String>,
}

fn even_if_null<'de, D: Deserializer<'de>>(from: D) -> std::result::Result<Option<Option<String>>, D::Error> {
    Deserialize::deserialize(from).map(Some)
}

fn expected(given: Option<Option<String>>) -> Result<Expected> {
    let Some(given) = given else { return Ok(Expected::Anything) };
    let Some(given) = given else { return Ok(Expected::Nothing) };
    let digits = given.strip_prefix("sha256:").unwrap_or(&given).to_ascii_lowercase();
    if digits.len() == 64 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return Ok(Expected::Hash(digits));
    }
    Err(ToolError::invalid_arguments("expectedHash must be the 64 hex digits that a read or a listing gave"))
}

pub(super) fn list<F: Which>(call: &Call, List { path, recursive, after }: List) -> Result<Answer> {
    let path = FolderPath::parse(&path)?;
    let (entries, more) = F::folder(&call.workspace)?.list(&path, recursive, &after, MOST_LISTED)?;
    let answer = Answer::new(&json!({ "path": path, "entries": entries }))?;
    Ok(match entries.last().filter(|_| more > 0) {
        Some(last) => answer.omitted(json!({ "entries": more, "after": last.path })),
        None => answer,
    })
}

pub(super) fn read<F: Which>(call: &Call, One { path }: One) -> Result<Answer> {
    let path = FolderPath::parse(&path)?;
    let content = F::folder(&call.workspace)?.read(&path)?;
    let answer = Answer::new(&json!({ "path": path, "hash": hash(&content), "content": content }))?;
    Ok(if F::IS_PRIVATE { answer.private() } else { answer })
}

pub(super) fn write<F: Which>(call: &Call, file: Write) -> Result<Answer> {
    Answer::new(&write_all::<F>(call, vec![file])?[0])
}

pub(super) fn write_many(call: &Call, WriteMany { files }: WriteMany) -> Result<Answer> {
    Answer::new(&json!({ "files": write_all::<Own>(call, files)? }))
}

/// Gives each file's path and hash.
fn write_all<F: Which>(call: &Call, files: Vec<Write>) -> Result<Vec<Value>> {
    let parsed = |file: Write| Ok((FolderPath::parse(&file.path)?, file.content, expected(file.expected_hash)?));
    let files = files.into_iter().map(parsed).collect::<Result<Vec<_>>>()?;
    let receipts = files.iter().map(|(path, content, _)| json!({ "path": path, "hash": hash(content) })).collect();
    F::folder(&call.workspace)?.write(files)?;
    Ok(receipts)
}

pub(super) fn make_directory<F: Which>(call: &Call, One { path }: One) -> Result<Answer> {
    let path = FolderPath::parse(&path)?;
    F::folder(&call.workspace)?.make_directory(&path)?;
    Answer::new(&json!({ "path": path }))
}

pub(super) fn rename<F: Which>(call: &Call, Move { from, to, expected_hash }: Move) -> Result<Answer> {
    let (from, to) = (FolderPath::parse(&from)?, FolderPath::parse(&to)?);
    F::folder(&call.workspace)?.rename(&from, &to, &expected(expected_hash)?)?;
    Answer::new(&json!({ "from": from, "to": to }))
}

pub(super) fn remove<F: Which>(call: &Call, Remove { path, recursive, expected_hash }: Remove) -> Result<Answer> {
    let path = FolderPath::parse(&path)?;
    F::folder(&call.workspace)?.remove(&path, recursive, &expected(expected_hash.map(Some))?)?;
    Answer::new(&json!({ "path": path, "removed": true }))
}
