//! `backup`, `restore` and `prune`.

use std::path::PathBuf;
use std::time::Duration;

use aumos_amp::time;
use aumos_home::backup::{self, Secrets};
use aumos_home::prune::{self, Effect};
use aumos_home::{Code, Error, Home, Result};
use aumos_service::Presence;
use clap::builder::{PathBufValueParser, TypedValueParser};
use serde_json::json;

use crate::output::Format;
use crate::show::backup::{self as show, Bar};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write the fund, its packages and its managers' folders to one archive, while runs go on
    Backup {
        /// The archive to make. It must not exist yet
        #[arg(value_parser = PathBufValueParser::new().try_map(named_file))]
        file: PathBuf,
        /// Also write the credentials, the logins and the signing key, not encrypted
        #[arg(long)]
        with_secrets: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Verify a backup and put it back, on this machine or another. A fund that has history is never overwritten
    Restore {
        /// An archive that `backup` wrote
        #[arg(value_parser = PathBufValueParser::new().try_map(named_file))]
        file: PathBuf,
        #[command(flatten)]
        format: Format,
    },
    /// Free old transcripts and logs, Evidence that nothing cites, and unused package snapshots
    Prune {
        /// Keep what is younger than this, which may be 0
        #[arg(long, value_name = "DURATION", default_value = "90d", value_parser = age)]
        older_than: Duration,
        /// Say what would be freed, and free nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        format: Format,
    },
}

/// Other commands take `-` for a stream, so here it must not quietly be a file's name.
fn named_file(path: PathBuf) -> std::result::Result<PathBuf, &'static str> {
    if path.as_os_str() == "-" { Err("an archive cannot be streamed; name a file") } else { Ok(path) }
}

/// A length of time, or none at all.
fn age(typed: &str) -> std::result::Result<Duration, time::TimeError> {
    let is_zero = typed.trim().trim_end_matches(char::is_alphabetic) == "0";
    if is_zero { Ok(Duration::ZERO) } else { time::parse_duration(typed) }
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        match self {
            Self::Backup { file, with_secrets, format } => {
                let secrets = if with_secrets { Secrets::Included } else { Secrets::LeftOut };
                let made = Bar::during(|on_progress| backup::create(home, &file, secrets, on_progress))?;
                format.print(&made, || show::backup(&made, secrets))
            }
            Self::Restore { file, format } => {
                if Presence::of(home).running {
                    return Err(Error::new(Code::Busy, "a service is running on this state directory; stop it first"));
                }
                let restored = Bar::during(|on_progress| backup::restore(home, &file, on_progress))?;
                // Runs that were going when the backup was made will never end here.
                aumos_run::recover(home, &home.open_fund()?)?;
                format.print(&restored, || show::restored(&restored))
            }
            Self::Prune { older_than, dry_run, format } => {
                let effect = if dry_run { Effect::DryRun } else { Effect::Free };
                let pruned = prune::prune(home, older_than, effect)?;
                let mut report = json!(pruned);
                report["dryRun"] = dry_run.into();
                format.print(&report, || show::pruned(&pruned, effect))
            }
        }
    }
}
