//! A run's events as sentences, the same while it goes and afterwards.

use aumos_amp::text;
use aumos_run::{Event, Step, ToolKind, WaitingFor};
use jiff::tz::TimeZone;

/// How much of a command or a message is shown while a run goes.
pub const BRIEF: usize = 200;
/// All that an event holds.
const WHOLE: usize = 2000;

/// A line for each step, under its local time.
pub fn story(steps: &[Step]) -> String {
    let line = |step: &Step| {
        let time = step.at.to_zoned_datetime(TimeZone::system()).strftime("%T");
        Some(format!("{time}  {}\n", sentence(&step.event, WHOLE)?))
    };
    steps.iter().filter_map(line).collect()
}

/// The run's own text is cut to `most` characters, and cannot leave its line.
pub fn sentence(event: &Event, most: usize) -> Option<String> {
    let clip = |words: &str| text::clip(words.trim(), most);
    let sentence = match event {
        Event::Waiting { r#for: WaitingFor::Instance } => "waiting for the instance's other run to end".into(),
        Event::Waiting { r#for: WaitingFor::Login } => "waiting for the runs that hold the login, to renew it".into(),
        Event::Waiting { .. } => "waiting for a free run account".into(),
        Event::Warning(warning) => format!("warning: {}", warning.message),
        Event::Launched { account, runtime } => format!("started {runtime} as {account}"),
        Event::Model { model } => format!("asking {}", clip(model)),
        Event::Call { tool, subject, error, .. } => {
            let refused = error.as_ref().map(|code| format!(" refused ({code})")).unwrap_or_default();
            format!("  gateway: {tool}{refused} {}", clip(subject))
        }
        Event::Tool { kind: ToolKind::Shell, subject, .. } => format!("  shell: {}", clip(&text::line(subject.trim()))),
        Event::Tool { kind: ToolKind::Search, subject, .. } => format!("  web search: {}", clip(subject)),
        Event::Tool { kind: ToolKind::Fetch, subject, .. } => format!("  web fetch: {}", clip(subject)),
        Event::Tool { kind: ToolKind::Write, subject, .. } => format!("  write: {}", clip(subject)),
        Event::Tool { tool, subject, .. } => format!("  tool: {} {}", clip(tool), clip(subject)),
        Event::Message { text } if !text.trim().is_empty() => format!("  model: {}", clip(text)),
        Event::Contacted { host, port } => format!("  network: {host}:{port}"),
        Event::Refused { host, port, reason, remedy } => {
            format!("  network: refused {}", super::activity::refusal(host, *port, *reason, remedy.as_deref()))
        }
        Event::RequestRefused { reason } => format!("  not sent to the vendor: {}", text::clip(reason, WHOLE)),
        Event::ProposalRefused { issues } => format!("  the proposal was sent back: {}", clip(issues)),
        Event::Decided { action, seq, .. } => format!("sealed {action} as journal entry {seq}"),
        Event::Cut => "the story is too long, and the rest was not kept".into(),
        _ => return None,
    };
    Some(text::line(sentence.trim_end()))
}
