//! What `portfolio import` and `prices import` share: their files, the flags that say how to read them, and refusals.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use aumos_fund::{ColumnMapping, DateOrder, DecimalMark, ImportError, ImportFile, ReadOptions, TextEncoding};
use aumos_home::{Code, Error, Result};

use crate::show;

/// What comes through a pipe is copied to disk, since an import reads a file more than once.
const PIPED_BYTES: u64 = 4 << 30;

#[derive(clap::Args)]
pub struct Flags {
    /// The heading of a column that is not found, as in quantity=Aantal; #3 is the third, and no heading ignores it
    #[arg(long, value_name = "COLUMN=HEADING")]
    map: Vec<ColumnMapping>,
    /// The file's encoding, where it is not UTF-8, UTF-16, CP949 or Windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<TextEncoding>,
    /// The file's decimal mark, where its numbers do not show it
    #[arg(long, value_name = "point|comma", value_parser = decimal_mark)]
    pub decimal: Option<DecimalMark>,
    /// How to read 01/02/2026, where the file's dates do not show it
    #[arg(long, value_name = "day-first|month-first", value_parser = date_order)]
    pub dates: Option<DateOrder>,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

impl Flags {
    pub fn reading(&self) -> ReadOptions {
        let mut reading = ReadOptions::default();
        (reading.map, reading.encoding) = (self.map.clone(), self.encoding);
        reading
    }
}

fn decimal_mark(typed: &str) -> std::result::Result<DecimalMark, &'static str> {
    match typed.to_lowercase().as_str() {
        "point" | "." => Ok(DecimalMark::Point),
        "comma" | "," => Ok(DecimalMark::Comma),
        _ => Err("write point or comma"),
    }
}

fn date_order(typed: &str) -> std::result::Result<DateOrder, &'static str> {
    match typed.to_lowercase().as_str() {
        "day-first" | "dmy" => Ok(DateOrder::DayFirst),
        "month-first" | "mdy" => Ok(DateOrder::MonthFirst),
        _ => Err("write day-first or month-first"),
    }
}

/// The files that a person names, with stdin for `-`. Of a pipe, no more than `piped_bytes` is taken.
pub fn open(paths: &[PathBuf], piped_bytes: Option<u64>) -> Result<Vec<ImportFile<'static>>> {
    let open_one = |path: &PathBuf| {
        let file = if path != "-" && path.is_file() {
            File::open(path)
        } else {
            spool(path, piped_bytes.unwrap_or(PIPED_BYTES))
        };
        let failed = |error| Error::new(Code::UnreadableFile, format!("cannot read {}: {error}", path.display()));
        Ok(ImportFile::new(path.display().to_string(), file.map_err(failed)?))
    };
    paths.iter().map(open_one).collect()
}

fn spool(path: &Path, limit: u64) -> io::Result<File> {
    let mut copy = tempfile::tempfile()?;
    if io::copy(&mut crate::process::open_input(path)?.take(limit + 1), &mut copy)? > limit {
        return Err(io::Error::other(format!("it is larger than {} MiB; split it", limit >> 20)));
    }
    Ok(copy)
}

/// For `map_err`: a refusal ends with this very command, and the flags that would settle it.
pub fn refused(error: ImportError) -> Error {
    match error {
        ImportError::Unreadable(refusal) => {
            let typed: Vec<String> = std::env::args_os().map(|word| word.to_string_lossy().into_owned()).collect();
            Error::new(Code::UnreadableFile, show::imports::refusal(&refusal, &typed))
        }
        other => aumos_fund::FundError::from(other).into(),
    }
}
