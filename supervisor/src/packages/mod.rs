//! Commands that inspect, install, check and author packages.

mod catalogue;
mod conformance;
mod consent;
mod install;
mod instances;
mod lint;
mod manual;
mod origin;
mod resolve;
mod scaffold;
mod settings;
mod sheet;
mod upgrade;

use aumos_package::PackageError;

pub use self::catalogue::{FOLDER as CATALOGUES, fetch_source, refresh_old_catalogues};
pub use self::install::install_scratch;
pub use self::origin::origin_label;
pub use self::resolve::{load, resolve};
pub use self::settings::Settings;
use crate::failure::{Failure, Result};
use crate::home::Home;
use crate::output::Format;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show what a package is, asks for and carries, without installing it
    Inspect(install::Inspect),
    /// Install a package as a new instance, after showing what it asks for
    Install(Box<install::Install>),
    /// Change an instance's settings, or show them
    Configure(Box<instances::Configure>),
    /// List the installed instances
    List(Format),
    /// Move an instance to its package's present version, after showing what changes
    Upgrade(Box<upgrade::Upgrade>),
    /// Delete an instance with its folder and credentials; its judgements stay on record
    Remove(instances::Remove),
    /// Find packages and data sources, and keep withdrawal lists current
    #[command(subcommand)]
    Catalogue(catalogue::Command),
    /// Start a package of your own, and print its path
    New(scaffold::New),
    /// Report every fault in a package
    Lint(lint::Lint),
    /// Check a package against the 17 rules of AMP/1, over seven invocations. The fund is not touched
    Conformance(Box<conformance::Conformance>),
    /// Print the JSON Schema of a manifest, a proposal, or what `run --json` and `--events` print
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
            Self::Inspect(command) => command.run(&Home::open()?),
            Self::Install(command) => command.run(&Home::open()?),
            Self::Configure(command) => command.run(&Home::open()?),
            Self::List(format) => instances::list(&Home::open()?, format),
            Self::Upgrade(command) => command.run(&Home::open()?),
            Self::Remove(command) => command.run(&Home::open()?),
            Self::Catalogue(command) => command.run(&Home::open()?),
            Self::New(command) => command.run(&Home::open()?),
            Self::Lint(command) => command.run(),
            Self::Conformance(command) => command.run(&Home::open()?),
            Self::Schema(command) => command.run(),
            Self::Completions(command) => command.run(),
            Self::Manual(command) => command.run(),
        }
    }
}

impl From<PackageError> for Failure {
    fn from(error: PackageError) -> Self {
        match error {
            PackageError::Io { action, source } => Self::io(action)(source),
            _ if error.is_bad_input() => Self::bad_input(error.code(), error),
            _ => Self::failed(error.code(), error),
        }
    }
}
