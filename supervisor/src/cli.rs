//! The command line. Each area of the product brings its own group of commands.

use clap::{Parser, Subcommand};

use crate::failure::Result;
use crate::{book, client, data, packages, recipes, service};

/// Runs AI fund managers under their own OS accounts, and seals what they decide.
#[derive(Parser)]
#[command(name = "aumos-supervisor", version)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Packages(packages::Command),
    #[command(flatten)]
    Book(book::Command),
    #[command(flatten)]
    Recipes(recipes::Command),
    #[command(flatten)]
    Data(data::Command),
    #[command(flatten)]
    Service(service::Command),
    #[command(flatten)]
    Client(client::Command),
    /// Print the state directory
    Home,
}

pub fn main() -> Result {
    match Cli::parse().command {
        Command::Packages(command) => command.run(),
        Command::Book(command) => command.run(),
        Command::Recipes(command) => command.run(),
        Command::Data(command) => command.run(),
        Command::Service(command) => command.run(),
        Command::Client(command) => command.run(),
        Command::Home => crate::output::text(&crate::home::Home::open()?.path().to_string_lossy()),
    }
}
