//! Commands that inspect, install, check and author packages.

use aumos_home::Result;

use super::{catalogue, configure, conformance, inspect, install, lint, list, manual, new, remove, upgrade};
use crate::output::Format;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what a package is, asks for and carries, without installing it
    Inspect(inspect::Inspect),
    /// Install a package as a new instance, after showing what it asks for
    Install(Box<install::Install>),
    /// Change an instance's settings, or show them
    Configure(Box<configure::Configure>),
    /// List the installed instances
    List(Format),
    /// Move an instance to its package's present version, after showing what changes
    Upgrade(Box<upgrade::Upgrade>),
    /// Delete an instance with its folder and credentials; its judgements stay on record
    Remove(remove::Remove),
    /// Find packages and data sources, and keep withdrawal lists current
    #[command(subcommand)]
    Catalogue(catalogue::Command),
    /// Start a package of your own, and print its path
    New(new::New),
    /// Report every fault in a package
    Lint(lint::Lint),
    /// Check a package against the 17 rules of AMP/1, over seven invocations. The fund is not touched
    Conformance(Box<conformance::Conformance>),
    /// Print the JSON Schema of a manifest, a proposal, an invocation, or what `run --json` and `--events` print
    Schema(manual::Schema),
    /// Print a shell's completion script
    Completions(manual::Completions),
    /// Write the man pages or the command reference
    #[command(hide = true)]
    Manual(manual::Manual),
}

impl Command {
    pub fn run(self) -> Result {
        match self {
            Self::Inspect(command) => command.run(&crate::process::home()?),
            Self::Install(command) => command.run(&crate::process::home()?),
            Self::Configure(command) => command.run(&crate::process::home()?),
            Self::List(format) => list::run(&crate::process::home()?, format),
            Self::Upgrade(command) => command.run(&crate::process::home()?),
            Self::Remove(command) => command.run(&crate::process::home()?),
            Self::Catalogue(command) => command.run(&crate::process::home()?),
            Self::New(command) => command.run(&crate::process::home()?),
            Self::Lint(command) => command.run(),
            Self::Conformance(command) => command.run(&crate::process::home()?),
            Self::Schema(command) => command.run(),
            Self::Completions(command) => command.run(),
            Self::Manual(command) => command.run(),
        }
    }
}
