//! What the program says about itself: schemas, completions, man pages and the command reference.

use std::fmt::Write as _;
use std::path::PathBuf;

use aumos_home::{Code, Error, Result};
use clap::{Arg, CommandFactory};
use schemars::generate::SchemaSettings;

use crate::cli::Cli;
use crate::output;

const PROGRAM: &str = "aumos-supervisor";

#[derive(clap::Args)]
pub struct Schema {
    /// Which document
    document: Document,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Document {
    Manifest,
    Proposal,
    Invocation,
    RunResult,
    RunEvent,
}

impl Schema {
    pub fn run(self) -> Result {
        let schema = match self.document {
            Document::Manifest => aumos_amp::manifest_schema().clone(),
            Document::Proposal => aumos_amp::proposal_schema().clone(),
            Document::Invocation => schemars::schema_for!(aumos_amp::invocation::Invocation).into(),
            Document::RunResult => schema_of::<aumos_run::Report>(),
            Document::RunEvent => schema_of::<aumos_run::EventLine>(),
        };
        output::text(&format!("{schema:#}"))
    }
}

fn schema_of<T: schemars::JsonSchema>() -> serde_json::Value {
    SchemaSettings::draft2020_12().for_serialize().into_generator().into_root_schema_for::<T>().into()
}

#[derive(clap::Args)]
pub struct Completions {
    /// The shell [default: the one in $SHELL]
    shell: Option<clap_complete::Shell>,
}

impl Completions {
    pub fn run(self) -> Result {
        let unknown = || Error::new(Code::UnknownShell, "$SHELL names no shell known here; give one, such as bash");
        let shell = self.shell.or_else(clap_complete::Shell::from_env).ok_or_else(unknown)?;
        // The bash generator spells a hyphen in the program's name two ways, and then completes no subcommand's flags.
        let name = if shell == clap_complete::Shell::Bash { "aumos_supervisor" } else { PROGRAM };
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut public_commands(), name, &mut script);
        output::text(
            &String::from_utf8_lossy(&script)
                .replace(&format!("-o default {name}\n"), &format!("-o default {PROGRAM}\n")),
        )
    }
}

#[derive(clap::Args)]
pub struct Manual {
    /// Write man pages into this directory, in place of printing the reference as Markdown
    #[arg(long, value_name = "DIR")]
    man: Option<PathBuf>,
    /// Print the table of failure codes, in place of the reference
    #[arg(long, conflicts_with = "man")]
    failure_codes: bool,
}

impl Manual {
    pub fn run(self) -> Result {
        if self.failure_codes {
            return output::text(&failure_codes());
        }
        let Some(directory) = self.man else { return output::text(&reference()) };
        let written =
            std::fs::create_dir_all(&directory).and_then(|()| clap_mangen::generate_to(public_commands(), &directory));
        written.map_err(Error::io(format!("write man pages into {}", directory.display())))
    }
}

/// The command tree without its internal commands, which the completion generators would otherwise offer.
fn public_commands() -> clap::Command {
    let all = Cli::command();
    let public = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let about = all.get_about().cloned().unwrap_or_default();
    clap::Command::new(PROGRAM)
        .version(env!("CARGO_PKG_VERSION"))
        .about(about)
        .args(all.get_arguments().cloned())
        .subcommands(public)
}

fn failure_codes() -> String {
    let mut page = String::from(include_str!("failure-codes-preface.md"));
    page.push_str("\n| Code | Exit | Meaning |\n|---|---|---|\n");
    for code in Code::ALL {
        let _ = writeln!(page, "| `{code}` | {} | {} |", code.status() as u8, code.meaning());
    }
    page
}

fn reference() -> String {
    let mut root = public_commands().disable_help_subcommand(true);
    root.build();
    let mut page = String::from(include_str!("reference-preface.md"));
    page.push_str("\n| Command | What it does |\n|---|---|\n");
    for command in root.get_subcommands() {
        let _ = writeln!(page, "| [`{0}`](#{0}) | {1} |", command.get_name(), cell(command.get_about()));
    }
    for command in root.get_subcommands() {
        describe(&mut page, command, "");
    }
    page
}

fn describe(page: &mut String, command: &clap::Command, parents: &str) {
    let name = format!("{parents}{}", command.get_name());
    let about = command.get_long_about().or(command.get_about()).map(ToString::to_string).unwrap_or_default();
    let _ = writeln!(
        page,
        "\n{} {name}\n\n{}.",
        if parents.is_empty() { "##" } else { "###" },
        about.split("\n\n").map(|part| part.trim_end_matches('.')).collect::<Vec<_>>().join(".\n\n")
    );
    if !command.has_subcommands() || command.get_positionals().next().is_some() {
        let usage = command.clone().render_usage().to_string();
        let usage: Vec<&str> = usage.trim_start_matches("Usage:").lines().map(str::trim).collect();
        let _ = writeln!(page, "\n```\n{}\n```", usage.join("\n"));
    }
    let arguments: Vec<&Arg> =
        command.get_arguments().filter(|arg| !arg.is_hide_set() && arg.get_id() != "help").collect();
    if !arguments.is_empty() {
        page.push_str("\n| Argument | Meaning |\n|---|---|\n");
    }
    for arg in arguments {
        let _ = writeln!(page, "| `{arg}` | {}{} |", cell(arg.get_help()), choices_and_default(arg));
    }
    for inner in command.get_subcommands().filter(|inner| !inner.is_hide_set()) {
        describe(page, inner, &format!("{name} "));
    }
}

fn choices_and_default(arg: &Arg) -> String {
    let choices: Vec<String> = arg.get_possible_values().iter().map(|value| value.get_name().into()).collect();
    let default: Vec<String> = arg.get_default_values().iter().map(|value| value.to_string_lossy().into()).collect();
    let parts = [("one of", choices), ("default", default)].into_iter();
    let parts = parts.filter(|(_, values)| arg.get_action().takes_values() && !values.is_empty());
    parts.map(|(title, values)| format!(" [{title}: {}]", values.join(", "))).collect()
}

fn cell(help: Option<&clap::builder::StyledStr>) -> String {
    help.map(ToString::to_string).unwrap_or_default().replace('|', "\\|").replace('\n', " ")
}
