//! Results go to stdout and progress to stderr. Nothing written here can drive a terminal.

use std::collections::BTreeMap;
use std::io::Write as _;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};

use aumos_amp::text;
use aumos_home::{Code, Error, Result};
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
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

/// What has become of the command's JSON result.
enum JsonResult {
    Missing,
    /// It waits for the command's end, so that a failure can be named in the same object.
    Held(String),
    Printed,
}

static JSON_RESULT: Mutex<JsonResult> = Mutex::new(JsonResult::Missing);

/// Makes `value` the command's result, which [`finish`] prints as one line of JSON.
pub fn json(value: &impl Serialize) -> Result {
    replace_result(JsonResult::Held(encode(value)?));
    Ok(())
}

/// Prints one line of JSON now. It is for a result that says by itself how it failed.
pub fn json_now(value: &impl Serialize) -> Result {
    replace_result(JsonResult::Printed);
    write_line(&encode(value)?)
}

/// Prints the JSON result and any failure, and returns the exit status. With `--json`, a failure is in the JSON too.
pub fn finish(ended: Result, wants_json: bool) -> ExitCode {
    let line = match (replace_result(JsonResult::Printed), &ended) {
        (JsonResult::Missing, Err(error)) if wants_json => Some(with_error("{}".into(), error)),
        (JsonResult::Held(result), Err(error)) => Some(with_error(result, error)),
        (JsonResult::Held(result), Ok(())) => Some(result),
        _ => None,
    };
    let printed = line.map_or(Ok(()), |line| write_line(&line));

    let Err(error) = ended.and(printed) else { return ExitCode::SUCCESS };
    note(&format!("error: {}", error.message));
    ExitCode::from(error.status as u8)
}

/// Gives an object the member `error`, unless it has one. A list has no place for it.
fn with_error(result: String, error: &Error) -> String {
    let Ok(mut members) = serde_json::from_str::<BTreeMap<String, Box<RawValue>>>(&result) else { return result };
    if let Ok(named) = to_raw_value(&serde_json::json!({"code": error.code, "message": error.message})) {
        members.entry("error".into()).or_insert(named);
    }
    encode(&members).unwrap_or(result)
}

fn replace_result(new: JsonResult) -> JsonResult {
    std::mem::replace(&mut JSON_RESULT.lock().unwrap_or_else(PoisonError::into_inner), new)
}

fn encode(value: &impl Serialize) -> Result<String> {
    let encoded = serde_json::to_string(value).map_err(|error| Error::new(Code::Io, error))?;
    Ok(text::json(&encoded).into_owned())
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
