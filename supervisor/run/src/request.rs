//! What a host asks for.

use std::sync::Arc;
use std::time::Duration;

use aumos_amp::invocation::Invocation;
use aumos_amp::time::Timestamp;
use aumos_amp::{Asset, Task};

use crate::Scratch;

/// The book that a run judges.
#[derive(Clone, Default)]
#[non_exhaustive]
pub enum Book {
    /// The instance's portfolio. The judgement's orders are queued and its plans armed.
    #[default]
    Live,
    /// The portfolio as it was at that instant, with throw-away folders. Nothing is armed, ordered or scored.
    Replay(Timestamp),
    /// A host's own book. Orders are returned in the ruling, and never queued.
    Host(Box<Invocation>),
    /// A throw-away fund in which the instance is installed, with its own empty book or the invocation's.
    Scratch(Scratch, Option<Box<Invocation>>),
}

pub(crate) type OutputReader = Arc<dyn Fn(&str) + Send + Sync>;

/// What is asked of a manager, and how it is started.
#[derive(Clone, Default)]
#[must_use]
pub struct Request {
    pub(crate) instance: String,
    pub(crate) book: Book,
    pub(crate) task: Option<Task>,
    pub(crate) subject: Option<Asset>,
    pub(crate) as_of: Option<Timestamp>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) wait: bool,
    pub(crate) wait_timeout: Option<Duration>,
    pub(crate) once: bool,
    pub(crate) pass_env: Vec<String>,
    pub(crate) command: Vec<String>,
    pub(crate) on_output: Option<OutputReader>,
}

impl Request {
    /// A run of the instance with this name or id, on its own portfolio, as of now.
    pub fn new(instance: impl Into<String>) -> Self {
        Self { instance: instance.into(), ..Self::default() }
    }

    /// The book to judge. An invocation brings its own task, subject and instant, so none may be set beside it.
    pub fn book(self, book: Book) -> Self {
        Self { book, ..self }
    }

    /// What to review. Unless set, it is the first that the manager accepts.
    pub fn task(self, task: impl Into<Option<Task>>) -> Self {
        Self { task: task.into(), ..self }
    }

    /// The asset to review.
    pub fn subject(self, subject: impl Into<Option<Asset>>) -> Self {
        Self { subject: subject.into(), ..self }
    }

    /// The instant to judge. Unless set, it is the moment at which the run has its accounts.
    pub fn as_of(self, as_of: impl Into<Option<Timestamp>>) -> Self {
        Self { as_of: as_of.into(), ..self }
    }

    /// How long the agent may take, in place of the instance's own timeout.
    pub fn timeout(self, timeout: impl Into<Option<Duration>>) -> Self {
        Self { timeout: timeout.into(), ..self }
    }

    /// Whether to wait for another run of the instance to end. Otherwise this one fails as `busy`.
    pub fn wait(self, wait: bool) -> Self {
        Self { wait, ..self }
    }

    /// How long to wait for the instance and for accounts, before failing as `busy`. Unless set, there is no limit.
    pub fn wait_timeout(self, limit: impl Into<Option<Duration>>) -> Self {
        Self { wait_timeout: limit.into(), ..self }
    }

    /// For [`Book::Host`]: if the instance has sealed a judgement under this invocation's id, nothing is started, and the
    /// report is that first run's. It waits for a run that is under way, which may be the first attempt.
    pub fn once(self, once: bool) -> Self {
        Self { once, ..self }
    }

    /// The names of the site's variables to hand to the agent. The record names them.
    pub fn pass_env(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { pass_env: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// A program and its arguments, started in the vendor CLI's place under the same confinement.
    pub fn command(self, words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { command: words.into_iter().map(Into::into).collect(), ..self }
    }

    /// Hands over each line that a command or the reference runtime writes, with secrets masked.
    ///
    /// Unlike events, no line is dropped, so a slow `reader` slows the command. Its timeout still holds.
    pub fn on_output(self, reader: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { on_output: Some(Arc::new(reader)), ..self }
    }
}
