//! What a run says while it goes: JSON lines for a host, or lines on stderr for a person.

use std::io::IsTerminal;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;
use std::time::Duration;

use aumos_amp::text;
use aumos_home::output;
use indicatif::{ProgressBar, ProgressStyle};
use schemars::JsonSchema;
use serde::Serialize;

/// A reader that falls this far behind misses events, and never holds up the run or its timeout.
const BACKLOG: usize = 1024;

/// Later releases may add kinds.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub(super) enum Event {
    /// Always the first.
    Started,
    /// For the `instance`, or for an `account`.
    Waiting {
        r#for: &'static str,
    },
    Launched {
        account: String,
        runtime: &'static str,
    },
    /// A gateway call has been answered. `error` is the code that it failed with.
    Call {
        tool: String,
        error: Option<&'static str>,
        millis: u64,
    },
    /// The agent called one of its own tools, or a package server's.
    Tool {
        tool: String,
    },
    /// The first 2,000 characters of something that the model said.
    Message {
        text: String,
    },
    ProposalRefused {
        issues: String,
    },
    /// The judgement is durable in the journal.
    Decided {
        action: String,
        seq: i64,
        hash: String,
    },
}

/// One line of `run --events`, other than the last, which is the run's result.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(title = "aumos-supervisor run event")]
pub(super) struct Line<'a> {
    #[schemars(extend("const" = 1))]
    schema: u32,
    run_id: &'a str,
    #[serde(flatten)]
    event: &'a Event,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Silent,
    ForPeople,
    Events,
}

impl Progress {
    /// The first event, which is never dropped.
    pub(super) fn announce(self, run_id: &str) {
        if self == Self::Events {
            print_event(run_id, &Event::Started);
        }
    }
}

/// Prints on a thread of its own. Dropping it waits for what is queued.
pub(super) struct Printer {
    pub queue: Queue,
    thread: Option<JoinHandle<()>>,
}

#[derive(Clone, Default)]
pub(super) struct Queue(Option<SyncSender<Option<Event>>>);

impl Queue {
    pub fn say(&self, event: Event) {
        if let Some(queue) = &self.0 {
            let _ = queue.try_send(Some(event));
        }
    }
}

impl Printer {
    /// A runtime that shares our stderr gets no spinner, which its lines would run into.
    pub fn start(progress: Progress, run_id: &str, shares_stderr: bool) -> Self {
        if progress == Progress::Silent {
            return Self { queue: Queue::default(), thread: None };
        }
        let (queue, events) = sync_channel(BACKLOG);
        let run_id = run_id.to_owned();
        let thread = std::thread::spawn(move || {
            let spinner =
                (progress == Progress::ForPeople && !shares_stderr && std::io::stderr().is_terminal()).then(spinner);
            for event in events.into_iter().map_while(|event| event) {
                match (progress, &spinner, sentence(&event)) {
                    (Progress::Events, ..) => print_event(&run_id, &event),
                    (_, _, None) => {}
                    (_, Some(spinner), Some(line)) => spinner.println(line),
                    (_, None, Some(line)) => output::note(&line),
                }
            }
            spinner.inspect(ProgressBar::finish_and_clear);
        });
        Self { queue: Queue(Some(queue)), thread: Some(thread) }
    }
}

impl Drop for Printer {
    fn drop(&mut self) {
        if let (Some(queue), Some(thread)) = (&self.queue.0, self.thread.take()) {
            let _ = queue.send(None);
            let _ = thread.join();
        }
    }
}

fn print_event(run_id: &str, event: &Event) {
    // A closed stdout is noticed where the run waits, and cancels it.
    let _ = output::json(&Line { schema: 1, run_id, event });
}

fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} running for {elapsed}; Ctrl-C cancels");
    let spinner = ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
    spinner.enable_steady_tick(Duration::from_millis(120));
    spinner
}

fn sentence(event: &Event) -> Option<String> {
    let sentence = match event {
        Event::Started => return None,
        Event::Waiting { r#for: "instance" } => "waiting for the instance's other run to end".into(),
        Event::Waiting { .. } => "waiting for a free run account".into(),
        Event::Launched { account, runtime } => format!("started {runtime} as {account}"),
        Event::Call { tool, error: None, .. } => format!("  gateway: {tool}"),
        Event::Call { tool, error: Some(code), .. } => format!("  gateway: {tool} refused ({code})"),
        Event::Tool { tool } => format!("  tool: {tool:.100}"),
        Event::Message { text } => format!("  model: {:.160}", text.lines().find(|line| !line.trim().is_empty())?),
        Event::ProposalRefused { issues } => format!("  the proposal was sent back: {issues:.300}"),
        Event::Decided { action, seq, .. } => format!("sealed {action} as journal entry {seq}"),
    };
    Some(text::line(&sentence))
}
