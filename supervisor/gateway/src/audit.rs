//! `mcp-audit.jsonl`: one line for each call, in a file that cannot grow past a limit.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use serde::Serialize;
use serde_json::Value;

/// Some 150,000 ordinary calls.
pub(crate) const LARGEST_LOG: u64 = 32 << 20;
/// How much of a call's arguments is kept.
const ARGUMENT_BYTES: usize = 1024;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Row<'a> {
    pub at: String,
    pub tool: &'a str,
    pub arguments: &'a Value,
    pub millis: u64,
    pub answer_bytes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence_id: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub repeat: bool,
}

#[derive(Serialize)]
struct Line<'a> {
    version: u8,
    seq: u64,
    #[serde(flatten)]
    row: Row<'a>,
}

#[derive(Default)]
pub(crate) struct Audit {
    file: Option<File>,
    rows: u64,
    bytes: u64,
}

impl Audit {
    /// The end of the log is kept for submissions.
    pub fn has_room(&self, for_submission: bool) -> bool {
        self.bytes + if for_submission { 0 } else { 1 << 20 } < LARGEST_LOG
    }

    pub fn append(&mut self, folder: &Path, row: Row) -> io::Result<()> {
        let mut line = serde_json::to_vec(&Line { version: 1, seq: self.rows + 1, row })?;
        line.push(b'\n');
        let file = match &mut self.file {
            Some(file) => file,
            unopened => unopened.insert(append_to(&folder.join("mcp-audit.jsonl"))?),
        };
        if let Err(error) = file.write_all(&line) {
            // Half a line would spoil the next one too.
            file.set_len(self.bytes)?;
            return Err(error);
        }
        self.rows += 1;
        self.bytes += line.len() as u64;
        Ok(())
    }
}

pub(crate) fn append_to(path: &Path) -> io::Result<File> {
    OpenOptions::new().append(true).create(true).mode(0o600).open(path)
}

/// The arguments themselves if they are short, and otherwise the start of their JSON, as a string.
pub(crate) fn excerpt(arguments: &Value) -> Value {
    let mut start = [0; ARGUMENT_BYTES];
    match serde_json::to_writer(&mut start[..], arguments) {
        Ok(()) => arguments.clone(),
        Err(_) => format!("{}…", String::from_utf8_lossy(&start)).into(),
    }
}
