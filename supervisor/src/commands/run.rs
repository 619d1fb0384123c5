//! `run` and `try`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use aumos_amp::invocation::Invocation;
use aumos_amp::time::{self, Timestamp};
use aumos_amp::{Asset, Task};
use aumos_home::{Code, Error, Home, Result};
use aumos_run::{Book, Event, Report, Request, Scratch};

use crate::flags::SettingsFlags;
use crate::show::progress::{Printer, Progress};
use crate::{interrupts, output, process, show};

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
        /// If this invocationId is sealed already, print that first result and start nothing. It waits, as --wait does
        #[arg(long, requires = "invocation")]
        once: bool,
        #[command(flatten)]
        flags: Flags,
    },
    /// Run a directory's present bytes against a scratch fund, under the same confinement
    Try {
        /// A package's directory
        directory: PathBuf,
        #[command(flatten)]
        settings: Box<SettingsFlags>,
        #[command(flatten)]
        flags: Flags,
    },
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
    /// PORTFOLIO_REVIEW, ASSET_REVIEW, THESIS_REVIEW or EVENT_REVIEW [default: the first that the manager accepts]
    #[arg(long)]
    task: Option<Task>,
    /// The asset to review, as in AAPL, XNAS:AAPL or equity:XNAS:AAPL
    #[arg(long, value_name = "ASSET")]
    subject: Option<Asset>,
    /// The instant to judge [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse_or_date)]
    as_of: Option<Timestamp>,
    /// Wait for a run of the same instance to end, and do not exit 4
    #[arg(long)]
    wait: bool,
    /// Wait, but exit 4 if the instance or enough run accounts are not free by then
    #[arg(long, value_name = "DURATION", value_parser = time::parse_duration)]
    wait_timeout: Option<Duration>,
    /// Hand one of your environment variables to the agent. The record names it
    #[arg(long, value_name = "NAME")]
    pass_env: Vec<String>,
    /// Start this in the vendor CLI's place, under the same confinement
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

/// A run that has ended, with what the command says after its report.
struct Ended {
    report: Report,
    files: PathBuf,
    /// Its orders, if it made any, wait for a person.
    queued_orders: bool,
    /// They have been approved in advance.
    standing_orders: bool,
}

impl Command {
    pub fn run(self) -> Result {
        let (Self::Run { flags, .. } | Self::Try { flags, .. }) = &self;
        let Ended { report, files, queued_orders, standing_orders } = self.carry_out(flags).unwrap_or_else(|error| {
            let report = Report::not_started(error);
            Printer::new(flags.progress(), &report.run_id).show(Event::Started);
            Ended { report, files: PathBuf::new(), queued_orders: false, standing_orders: false }
        });

        let printed = if flags.json || flags.events {
            output::json_now(&report)
        } else if report.journal.is_some() {
            let next =
                if standing_orders { "Its orders fill at the next close, under your standing approval." } else { "" };
            output::text(&(show::run::ended(&report, &files, queued_orders) + next))
        } else {
            Ok(())
        };
        report.result().and(printed)
    }

    fn carry_out(&self, flags: &Flags) -> Result<Ended> {
        let invocation = flags.invocation.as_deref().map(read_invocation).transpose()?;
        // Only now, so that Ctrl-C still ends a wait for stdin.
        interrupts::catch()?;
        let home = process::home()?;

        let (request, book) = match self {
            Self::Run { instance, replay, timeout, once, .. } => {
                let replayed = flags.as_of.filter(|_| *replay).map(Book::Replay);
                (
                    Request::new(instance).timeout(*timeout).once(*once),
                    replayed.or(invocation.map(Book::Host)).unwrap_or_default(),
                )
            }
            Self::Try { directory, settings, .. } => {
                let scratch = Scratch::with_data(&home)?;
                let instance = scratch.install(directory, &settings.settings())?;
                if let Some(served) = scratch.served(&instance)? {
                    output::note(&format!("It is served {served}."));
                }
                (Request::new(instance.id), Book::Scratch(scratch, invocation))
            }
        };
        let kept_in = if let Book::Scratch(scratch, _) = &book { scratch.home.clone() } else { home.clone() };
        let is_live = matches!(book, Book::Live);

        let request = request.book(book).task(flags.task).subject(flags.subject.clone()).as_of(flags.as_of);
        let request = request.wait(flags.wait || flags.wait_timeout.is_some()).wait_timeout(flags.wait_timeout);
        let request = request.pass_env(&flags.pass_env).command(&flags.command);
        let report = carry_out(&home, request, flags.progress())?;

        let queued = report.ruling.as_ref().filter(|ruling| is_live && !ruling.orders.is_empty());
        let is_approved = |id| home.open_fund().is_ok_and(|fund| fund.has_standing_approval(id).unwrap_or(false));
        let standing_orders = queued.is_some_and(|ruling| is_approved(&ruling.decision_id));
        let files = kept_in.run_folder(&report.run_id);
        Ok(Ended { report, files, queued_orders: is_live && !standing_orders, standing_orders })
    }
}

impl Flags {
    fn progress(&self) -> Progress {
        if self.events { Progress::Events } else { Progress::ForPeople }
    }
}

/// Starts a run and shows it to its end. A signal or a closed stdout cancels it.
pub fn carry_out(home: &Home, request: Request, progress: Progress) -> Result<Report> {
    aumos_checks::selftest::require_pass_on_macos(home)?;
    interrupts::catch()?;

    let run = aumos_run::start(home, request.on_output(output::note))?;
    let _watching = interrupts::cancel_with(run.canceller())?;
    let mut printer = Printer::new(progress, run.id());
    run.events().for_each(|event| printer.show(event));
    Ok(run.wait())
}

fn read_invocation(path: &Path) -> Result<Box<Invocation>> {
    let refuse = |why: &dyn std::fmt::Display| {
        Error::new(Code::BadInvocation, format!("the invocation {} is refused: {why}", path.display()))
    };
    let bytes = process::open_input(path).and_then(|source| aumos_store::read_at_most(source, LARGEST_INVOCATION));
    let bytes = bytes.map_err(|error| refuse(&error))?;
    Invocation::parse(&bytes).map(Box::new).map_err(|error| refuse(&error))
}
