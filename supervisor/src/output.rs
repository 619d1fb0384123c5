//! Results go to stdout and progress to stderr. Nothing written here can drive a terminal.

use std::fmt::Write as _;
use std::io::Write as _;

use aumos_amp::text;
use aumos_home::{Code, Error, Result};
use serde::Serialize;
use tracing_subscriber::fmt::FmtContext;
use tracing_subscriber::fmt::format::{FormatEvent, FormatFields, Writer};
use tracing_subscriber::registry::LookupSpan;

/// The `--json` flag of every command that reports.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct Format {
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

impl Format {
    /// Prints `value` as JSON if that was asked for, and otherwise what `for_people` returns.
    pub fn print(self, value: &impl Serialize, for_people: impl FnOnce() -> String) -> Result {
        if self.json { json(value) } else { text(&for_people()) }
    }
}

/// Prints one line of JSON.
pub fn json(value: &impl Serialize) -> Result {
    let encoded = serde_json::to_string(value).map_err(|error| Error::new(Code::Io, error))?;
    // JSON lets DEL and the C1 controls through, and some terminals act on them.
    let mut line = String::with_capacity(encoded.len());
    for c in encoded.chars() {
        if c.is_control() {
            let _ = write!(line, "\\u{:04x}", u32::from(c));
        } else {
            line.push(c);
        }
    }
    write_line(&line)
}

/// Prints lines for a person. Pass other people's text through [`text::line`] first, where it must stay on one line.
pub fn text(lines: &str) -> Result {
    write_line(text::block(lines).trim_end_matches('\n'))
}

/// Prints progress or a warning. A closed stderr is no reason to stop.
pub fn note(lines: &str) {
    let _ = writeln!(std::io::stderr(), "{}", text::block(lines).trim_end_matches('\n'));
}

fn write_line(line: &str) -> Result {
    let mut stdout = std::io::stdout().lock();
    writeln!(stdout, "{line}").and_then(|()| stdout.flush()).map_err(Error::io("write to stdout"))
}

/// Says why the command failed, and returns its exit status.
pub fn error(error: &Error) -> std::process::ExitCode {
    note(&format!("error: {}", error.message));
    std::process::ExitCode::from(error.status as u8)
}

/// From now on, what a library warns of is printed like any other warning.
pub fn print_warnings() {
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(tracing::Level::WARN)
        .event_format(Warning)
        .init();
}

struct Warning;

impl<S, N> FormatEvent<S, N> for Warning
where
    S: tracing::Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(&self, context: &FmtContext<S, N>, mut to: Writer, event: &tracing::Event) -> std::fmt::Result {
        let mut said = String::new();
        context.format_fields(Writer::new(&mut said), event)?;
        writeln!(to, "warning: {}", text::block(&said))
    }
}
