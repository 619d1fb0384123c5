//! What a run says while it goes.

use std::path::Path;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aumos_amp::{RunId, RuntimeName};
use aumos_broker::Reason;
use aumos_runtimes::ToolKind;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Warning;
use crate::story::StoryWriter;

/// A reader that falls this far behind misses events, and never holds up the run or its timeout.
const BACKLOG: usize = 1024;

/// Something that happened in a run. Later releases may add kinds.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Event {
    /// Always the first.
    Started,
    /// The run cannot go on yet.
    Waiting {
        /// `instance`, `account` or `login`.
        #[schemars(with = "String")]
        r#for: WaitingFor,
    },
    /// Something is amiss, and the run goes on. The result lists it again.
    Warning(Warning),
    /// The agent is being started.
    Launched {
        /// The OS account that it runs under.
        account: String,
        /// claude, codex, reference or command.
        #[schemars(with = "String")]
        runtime: RuntimeName,
    },
    /// A gateway call has been answered.
    Call {
        /// The gateway's tool.
        tool: String,
        /// The paths, the source or the asset that it was about.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        subject: String,
        /// The code that it failed with.
        error: Option<String>,
        /// How long it took.
        millis: u64,
    },
    /// The agent called one of its own tools, or a package server's.
    Tool {
        /// Its name, as the vendor's CLI gives it.
        tool: String,
        /// What it does.
        #[serde(default)]
        kind: ToolKind,
        /// The first 2,000 characters of the command, the query, the URL, the path, or else the arguments.
        #[serde(default)]
        subject: String,
    },
    /// A model is asked for the first time.
    Model {
        /// Its name.
        model: String,
    },
    /// The vendor proxy did not pass a request on.
    RequestRefused {
        /// The request, the cause and the remedy.
        reason: String,
    },
    /// Only in a run's stored story, which keeps no more events after this one but the judgement.
    Cut,
    /// The model said something.
    Message {
        /// The first 2,000 characters.
        text: String,
    },
    /// The run connected to a host and port for the first time.
    Contacted {
        /// A name, or an address where the run gave one.
        host: String,
        /// Its port.
        port: u16,
    },
    /// The run was refused a host and port for the first time.
    Refused {
        /// A name, or an address where the run gave one.
        host: String,
        /// Its port, or 0 where a name was only looked up.
        port: u16,
        /// Why.
        reason: Reason,
        /// The command that would allow it, where one would.
        remedy: Option<String>,
    },
    /// A proposal did not fit the schema, and may be corrected.
    ProposalRefused {
        /// What was wrong with it.
        issues: String,
    },
    /// The judgement is durable in the journal.
    Decided {
        /// The action that was proposed.
        action: String,
        /// The number of its journal entry.
        seq: i64,
        /// The hash of that entry.
        hash: String,
    },
}

/// What a run is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum WaitingFor {
    /// Another run of the same instance to end.
    Instance,
    /// Enough run accounts to be free.
    Account,
    /// The runs to end that hold a token which must be renewed for this one.
    Login,
}

/// One line of `run --events`, other than the last, which is the run's result.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(title = "aumos-supervisor run event")]
#[non_exhaustive]
pub struct EventLine {
    /// The version of this format.
    #[schemars(extend("const" = 1))]
    pub schema: u32,
    /// The run that it happened in.
    #[schemars(with = "String")]
    pub run_id: RunId,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

impl EventLine {
    /// The line for one of a run's events.
    pub fn new(run_id: RunId, event: Event) -> Self {
        Self { schema: 1, run_id, event }
    }
}

/// Sends a run's events to its host, without ever waiting for it, and adds them to its story.
#[derive(Clone)]
pub(crate) struct EventSender(Arc<Mutex<Option<Listeners>>>);

struct Listeners {
    host: SyncSender<Event>,
    story: Option<StoryWriter>,
}

/// Dropping it ends the host's events, even if a stalled thread of the run still has a sender.
pub(crate) struct EventStream(EventSender);

pub(crate) fn channel() -> (EventStream, Receiver<Event>) {
    let (sender, receiver) = sync_channel(BACKLOG);
    (EventStream(EventSender(Arc::new(Mutex::new(Some(Listeners { host: sender, story: None }))))), receiver)
}

impl EventSender {
    pub fn send(&self, event: Event) {
        if let Some(Listeners { host, story }) = &mut *self.lock() {
            story.iter_mut().for_each(|story| story.add(&event));
            let _ = host.try_send(event);
        }
    }

    /// From here on, events are kept in the run's `folder` too.
    pub fn keep_story_in(&self, folder: &Path) {
        if let Some(listeners) = &mut *self.lock() {
            listeners.story = StoryWriter::create(folder);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Option<Listeners>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl EventStream {
    pub fn sender(&self) -> EventSender {
        self.0.clone()
    }
}

impl Drop for EventStream {
    fn drop(&mut self) {
        self.0.lock().take();
    }
}
