//! `run`, `try` and `runs` on the command line.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use aumos_amp::invocation::Invocation;
use aumos_amp::time;
use aumos_fund::Mode;
use aumos_home::output;
use aumos_home::{Code, Error, Result};

use super::progress::Progress;
use super::{Job, Options, Report, Scratch, life, recover, runs, stop};

const LARGEST_INVOCATION: u64 = 32 << 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run an installed manager under its own account, and seal what it decides
    ///
    /// Exits 0 for `decided` and `no-proposal`, 1 if the run failed, 2 for bad input, 3 if this machine cannot contain a
    /// run, and 4 if the instance is running already.
    Run {
        /// Its name, as `list` shows it
        instance: String,
        /// Judge the book as it was at --as-of, with throw-away folders. Nothing is armed, ordered or scored
        #[arg(long, requires = "as_of", conflicts_with = "invocation")]
        replay: bool,
        /// How long it may take, as in 30m [default: the instance's, or 4h]
        #[arg(long, value_name = "DURATION", value_parser = time::parse_duration)]
        timeout: Option<Duration>,
        #[command(flatten)]
        flags: Flags,
    },
    /// Run a directory's present bytes against a scratch fund, under the same confinement
    Try {
        /// A package's directory
        directory: PathBuf,
        #[command(flatten)]
        settings: aumos_home::flags::SettingsFlags,
        #[command(flatten)]
        flags: Flags,
    },
    /// List, show or cancel runs
    #[command(subcommand)]
    Runs(runs::Command),
}

#[derive(clap::Args)]
pub struct Flags {
    /// Judge a host's own book, given as a whole invocation in FILE, or - for stdin
    #[arg(long, value_name = "FILE", conflicts_with_all = ["task", "subject", "as_of"])]
    invocation: Option<PathBuf>,
    /// Print the result as one JSON object, on every exit
    #[arg(long)]
    json: bool,
    /// Print JSON lines as the run goes. The first holds the runId, and the last is the result
    #[arg(long, conflicts_with = "json")]
    events: bool,
    #[command(flatten)]
    options: Options,
}

impl Command {
    pub fn run(self) -> Result {
        match self {
            Self::Run { instance, replay, timeout, flags } => flags.carry_out(|options, invocation| {
                let home = aumos_home::process::home()?;
                let fund = Arc::new(home.open_fund()?);
                recover(&home, &fund)?;
                let mode = if replay {
                    Mode::Replay
                } else if invocation.is_some() {
                    Mode::Host
                } else {
                    Mode::Live
                };
                let instance = fund.instance(&instance)?;
                Ok((Job { operator: home.clone(), home, fund, instance, mode, invocation, timeout, options }, None))
            }),
            Self::Try { directory, settings, flags } => flags.carry_out(|options, invocation| {
                let scratch = Scratch::with_prices(&aumos_home::process::home()?)?;
                Ok((Job { invocation, ..scratch.job(&directory, &settings.settings(), options)? }, Some(scratch)))
            }),
            Self::Runs(command) => command.run(),
        }
    }
}

impl Flags {
    fn carry_out(self, job: impl FnOnce(Options, Option<Invocation>) -> Result<(Job, Option<Scratch>)>) -> Result {
        let run_id = aumos_fund::new_id("run");
        let progress = if self.events { Progress::Events } else { Progress::ForPeople };
        let invocation = self.invocation.as_deref().map(read_invocation).transpose();
        // Only now, so that Ctrl-C still ends a wait for stdin.
        let invocation = stop::catch_signals().and(invocation);
        let (report, files, is_live) = match invocation.and_then(|invocation| job(self.options, invocation)) {
            Ok((job, _scratch)) => {
                let files = job.home.path().join("runs").join(&run_id);
                let is_live = job.mode == Mode::Live;
                (life::execute_as(run_id, job, progress), files, is_live)
            }
            Err(failure) => {
                progress.announce(&run_id);
                (failed_early(run_id, failure), PathBuf::new(), false)
            }
        };
        let printed = if self.json || self.events {
            output::json(&report)
        } else if report.journal.is_some() {
            let ordered = report.ruling.as_ref().filter(|ruling| is_live && ruling["orders"][0].is_object());
            let next = ordered.and_then(|ruling| ruling["decisionId"].as_str());
            let next = next.map(|id| format!("\nIts orders wait for you: aumos-supervisor orders approve {id}"));
            output::text(&format!("{}files     {}{}", report.for_people(), files.display(), next.unwrap_or_default()))
        } else {
            Ok(())
        };
        report.result().and(printed)
    }
}

fn failed_early(run_id: String, failure: Error) -> Report {
    let mut report = Report::new(run_id);
    report.fail(failure);
    report
}

fn read_invocation(path: &Path) -> Result<Invocation> {
    let refuse =
        |why: String| Error::new(Code::BadInvocation, format!("the invocation {} is refused: {why}", path.display()));
    // Stdin is not opened by name, which fails on the socket that Node gives a child.
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(std::fs::File::open(path).map_err(|error| refuse(error.to_string()))?),
    };
    let mut bytes = Vec::new();
    source.take(LARGEST_INVOCATION + 1).read_to_end(&mut bytes).map_err(|error| refuse(error.to_string()))?;
    if bytes.len() as u64 > LARGEST_INVOCATION {
        return Err(refuse("it is over the limit of 32 MiB".into()));
    }
    Invocation::parse(&bytes).map_err(|error| refuse(error.to_string()))
}

/// A host that asked for JSON gets its one object even where the command line could not be read.
pub fn report_usage_error(error: &clap::Error) {
    let words: Vec<_> = std::env::args_os().skip(1).take_while(|word| word != "--").collect();
    let is_run = words.first().is_some_and(|word| word == "run" || word == "try");
    if error.use_stderr() && is_run && words.iter().any(|word| word == "--json" || word == "--events") {
        let failure = Error::new(Code::BadUsage, error.to_string().trim_start_matches("error: ").trim_end());
        let _ = output::json(&failed_early(aumos_fund::new_id("run"), failure));
    }
}
