//! `validate`.

use std::path::PathBuf;

use aumos_amp::json;
use aumos_amp::time::{self, Timestamp};
use aumos_home::{Code, Error, Result, packages};
use aumos_validator::{FILE_LIMIT, FolderPath};

use crate::output::{self, Format};
use crate::show::recipes::{self as show, TaskProgress};

#[derive(clap::Args)]
pub struct Validate {
    /// A package's directory, or a catalogue id
    package: String,
    /// Where in the manager's folder the file would land, as in state/positions.json
    path: String,
    /// The content to try
    #[arg(long)]
    file: PathBuf,
    /// The asOf that checkers are given [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse_or_date)]
    as_of: Option<Timestamp>,
    #[command(flatten)]
    format: Format,
}

impl Validate {
    pub fn run(self) -> Result {
        let home = crate::process::home()?;
        let package = packages::resolve(&home, &self.package)?;
        let (path, content) = (FolderPath::parse(&self.path)?, self.content()?);
        let as_of = self.as_of.unwrap_or_else(time::now);

        let mut shown = TaskProgress::default();
        let validation =
            aumos_run::recipes::validate(&home, &package, path, content, as_of, &mut |progress| shown.show(progress))?;

        // A refusal is the answer that was asked for, so its object gets no `error`.
        if self.format.json { output::json_now(&validation) } else { output::text(&show::validation(&validation)) }?;
        if validation.accepted {
            Ok(())
        } else {
            Err(Error::new(Code::ValidationRefused, "the gate would not let this file land"))
        }
    }

    /// A manager sends text, so the file's encoding is no part of what is judged.
    fn content(&self) -> Result<String> {
        let unreadable = |why: &dyn std::fmt::Display| {
            Error::new(Code::InvalidArguments, format!("cannot read {}: {why}", self.file.display()))
        };
        // UTF-16 takes two bytes for each one, and two for its mark.
        let bytes = aumos_store::read_file(&self.file, 2 * FILE_LIMIT as u64 + 2).map_err(|error| {
            if aumos_store::is_too_large(&error) {
                unreadable(&"it is larger than 16 MiB, the limit for one file")
            } else {
                unreadable(&error)
            }
        })?;
        Ok(json::decode(&bytes).map_err(|error| unreadable(&error))?.into())
    }
}
