//! The command line. Each area of the product brings its own group of commands.

use std::ffi::OsString;
use std::process::ExitCode;

use aumos_home::{Code, Error, Result};
use aumos_run::Report;
use clap::{Parser, Subcommand};

use crate::commands;
use crate::commands::{credential, demo, packages};
use crate::output::{self, Format};
use crate::process::{home, site};

/// Runs AI fund managers under their own OS accounts, and seals what they decide.
#[derive(Parser)]
#[command(name = "aumos-supervisor", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check that this machine can contain a run, by starting a confined probe, and say what is missing
    Doctor(commands::doctor::Args),
    /// Run the bundled example manager. It needs no subscription, and leaves your fund alone
    Demo(Format),
    #[command(flatten)]
    Run(Box<commands::run::Command>),
    /// List, show or cancel runs
    #[command(subcommand)]
    Runs(commands::runs::Command),
    /// Total what runs have used of their models, by instance and month, with an estimate at list price
    Spend(commands::spend::Args),
    #[command(flatten)]
    Packages(Box<packages::Command>),
    /// Give a package's own MCP server a key
    #[command(subcommand)]
    Credential(credential::Command),
    /// Give runs a vendor token, from stdin or a hidden prompt, in place of the CLI's own login
    Login(crate::commands::login::Args),
    /// Show, explain, check or try what a run may do
    #[command(subcommand)]
    Policy(commands::policy::Command),
    /// Import, copy, show or remove a portfolio, and set its mandate
    #[command(subcommand)]
    Portfolio(commands::portfolio::Command),
    /// Import daily prices, exchange rates, splits and dividends
    #[command(subcommand)]
    Prices(commands::prices::Command),
    /// See, approve or reject the orders that managers' judgements imply
    #[command(subcommand)]
    Orders(commands::orders::Command),
    /// List or cancel the plans by which managers wake themselves
    #[command(subcommand)]
    Plans(commands::plans::Command),
    /// Read why managers hold what they hold
    #[command(subcommand)]
    Theses(commands::theses::Command),
    /// Compare portfolios, and so their managers: return, drawdown, turnover, overrulings and cost
    Compare(commands::compare::Command),
    /// Write one HTML page of what needs you, the comparison, each manager's record and recent runs
    Report(commands::report::Command),
    /// Check, repair, sign or export the hash-chained record of everything that was decided
    #[command(subcommand)]
    Journal(commands::journal::Command),
    #[command(flatten)]
    Backup(commands::backup::Command),
    /// Run a package's recipes, confined as they are in a run
    #[command(subcommand)]
    Recipe(commands::recipe::Command),
    /// Ask a package's write gate whether a file may land on a path
    Validate(commands::validate::Validate),
    /// Install data sources, which managers reach without holding their keys
    #[command(subcommand)]
    Source(commands::data::SourceCommand),
    /// Link broker logins, for prices and read-only market data
    #[command(subcommand)]
    Connection(commands::data::ConnectionCommand),
    /// Wake managers when their plans come true or their schedules fall due, until stopped
    ///
    /// Settings are read from service.toml in the state directory, and again whenever that file changes. SIGTERM ends
    /// the runs in order. Exits 4 if a service is running on this state directory already.
    Serve(commands::serve::Command),
    /// Show each instance's last outcome and next wake, and what needs a person
    Status(Format),
    /// Stop the service from waking an instance. A run that has started goes on, and `run` still works
    Pause {
        /// Its name, as `list` shows it
        instance: String,
    },
    /// Let the service wake an instance again, and have it try a failing one at once
    Resume {
        /// Its name, as `list` shows it
        instance: String,
    },
    /// Tell managers that something has happened, and wake those that armed a plan for it
    Event(commands::event::Command),
    #[command(flatten)]
    Client(crate::commands::inside::Command),
}

pub fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().skip(1).take_while(|word| word != "--").collect();
    let wants_json = words.iter().any(|word| word == "--json" || word == "--events");
    let ended = match Cli::try_parse() {
        Ok(Cli { command }) => run(command),
        Err(error) if wants_json && error.use_stderr() => refuse_usage(&words, &error),
        Err(error) => error.exit(),
    };
    output::finish(ended, wants_json)
}

/// A host that asked for JSON gets its one object even where the command line could not be read.
fn refuse_usage(words: &[OsString], error: &clap::Error) -> Result {
    let error = Error::new(Code::BadUsage, error.to_string().trim_start_matches("error: ").trim_end());
    if words.first().is_some_and(|word| word == "run" || word == "try") {
        let _ = output::json_now(&Report::not_started(error.clone()));
    }
    Err(error)
}

fn run(command: Command) -> Result {
    // The service sets up its own logs, and a client is inside a run, where there is no state directory.
    if !matches!(command, Command::Serve(_) | Command::Client(_)) {
        output::print_warnings();
    }
    if !matches!(command, Command::Client(_))
        && let Err(failure) = close_orphaned_runs()
    {
        output::note(&format!("warning: cannot record the end of an interrupted run: {failure}"));
    }
    match command {
        Command::Doctor(args) => args.run(),
        Command::Spend(args) => args.run(),
        Command::Demo(format) => demo::command(format),
        Command::Policy(command) => command.run(&home()?),
        Command::Run(command) => command.run(),
        Command::Packages(command) => command.run(),
        Command::Credential(command) => command.run(),
        Command::Login(args) => args.run(),
        Command::Portfolio(command) => home().and_then(|home| command.run(&home, &fund_with_fills(&home)?)),
        Command::Prices(command) => command.run(&home()?.open_fund()?),
        Command::Orders(command) => command.run(&fund_with_fills(&home()?)?),
        Command::Plans(command) => command.run(&home()?.open_fund()?),
        Command::Theses(command) => command.run(&home()?.open_fund()?),
        Command::Compare(command) => command.run(&fund_with_fills(&home()?)?),
        Command::Report(command) => home().and_then(|home| command.run(&home, &fund_with_fills(&home)?)),
        Command::Journal(command) => command.run(),
        Command::Backup(command) => command.run(&home()?),
        Command::Runs(command) => command.run(),
        Command::Recipe(command) => command.run(),
        Command::Validate(command) => command.run(),
        Command::Source(command) => command.run(&home()?),
        Command::Connection(command) => command.run(&home()?),
        Command::Serve(command) => command.run(&home()?),
        Command::Status(format) => commands::status::status(&home()?, format),
        Command::Pause { instance } => commands::status::pause(&home()?, &instance),
        Command::Resume { instance } => commands::status::resume(&home()?, &instance),
        Command::Event(command) => command.run(&home()?),
        Command::Client(command) => command.run(),
    }
}

/// For the commands that show a book, which must not depend on whether the service runs.
fn fund_with_fills(home: &aumos_home::Home) -> Result<aumos_fund::Fund> {
    let fund = home.open_fund()?;
    commands::portfolio_copy::fill_standing_orders(&fund);
    Ok(fund)
}

fn close_orphaned_runs() -> Result {
    if site()?.state_directory().is_some_and(|state| aumos_run::has_orphans(&state)) {
        let home = home()?;
        aumos_run::recover(&home, &home.open_fund()?)?;
    }
    Ok(())
}
