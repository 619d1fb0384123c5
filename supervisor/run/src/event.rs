//! What a run says while it goes.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use aumos_amp::{RunId, RuntimeName};
use aumos_broker::Reason;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Warning;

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
        /// `instance` or `account`.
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
        /// The code that it failed with.
        error: Option<String>,
        /// How long it took.
        millis: u64,
    },
    /// The agent called one of its own tools, or a package server's.
    Tool {
        /// Its name, as the vendor's CLI gives it.
        tool: String,
    },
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

/// Sends a run's events to its host, and never blocks.
#[derive(Clone)]
pub(crate) struct EventSender(Arc<Mutex<Option<SyncSender<Event>>>>);

/// Dropping it ends the host's events, even if a stalled thread of the run still has a sender.
pub(crate) struct EventStream(EventSender);

pub(crate) fn channel() -> (EventStream, Receiver<Event>) {
    let (sender, receiver) = sync_channel(BACKLOG);
    (EventStream(EventSender(Arc::new(Mutex::new(Some(sender))))), receiver)
}

impl EventSender {
    pub fn send(&self, event: Event) {
        if let Some(sender) = &*self.lock() {
            let _ = sender.try_send(event);
        }
    }

    fn lock(&self) -> MutexGuard<'_, Option<SyncSender<Event>>> {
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
