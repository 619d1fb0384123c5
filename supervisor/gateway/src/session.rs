//! What one run's gateway works with, and what it tells the run.

use std::path::PathBuf;
use std::sync::Arc;

use aumos_amp::invocation::Invocation;
use aumos_amp::{Grants, Issue, Manifest};
use aumos_fund::{Fund, Instance, Run, Sealed};
use aumos_sources::Vendors;
use aumos_vault::Mask;
use serde_json::Value;

use crate::book::Book;
use crate::workspace::Workspace;

/// Everything that the tools of one run may touch.
pub struct Session {
    /// The run that calls are recorded under. Its `asOf` bounds every answer.
    pub run: Run,
    /// The installed manager that is being run.
    pub instance: Instance,
    /// Its package's manifest, whose capabilities decide which tools are served.
    pub manifest: Manifest,
    /// What the manager is asked, as `invocation_read` gives it.
    pub invocation: Invocation,
    /// Where the book is read, Evidence is filed and the judgement is sealed.
    pub fund: Arc<Fund>,
    /// The secrets that the run could meet. A call that would store or send one is refused.
    pub mask: Mask,
    /// The run's own folder, which gets `mcp-audit.jsonl` and `served-tools.json`.
    pub folder: PathBuf,
    /// Called on the gateway's threads, so it should not block.
    pub on_event: Box<dyn Fn(Event) + Send + Sync>,
    /// What the book's tools count during the run.
    pub book: Book,
    /// The manager's folders and tasks.
    pub workspace: Workspace,
    /// The data sources, broker logins and filings cache.
    pub vendors: Vendors,
}

impl Session {
    /// What the run is entitled to. Every tool, source and login is served by this alone.
    pub fn grants(&self) -> Grants {
        Grants::of(&self.manifest)
    }
}

/// What the gateway tells the run as it happens. Secrets are already masked.
#[derive(Clone, Debug)]
pub enum Event {
    /// A call was answered or refused.
    ToolCalled {
        /// The name that the client gave, cut to 64 bytes.
        tool: String,
        /// The code that the call failed with.
        error: Option<&'static str>,
        /// How long the answer took.
        millis: u64,
    },
    /// The manager may still correct it. A run that ends without doing so is `invalid-proposal`.
    ProposalRefused {
        /// What was submitted, or null if it was too large to keep.
        proposal: Value,
        /// Each way in which it does not fit the schema.
        issues: Vec<Issue>,
    },
    /// The judgement is durable in the journal.
    Decided(Box<Sealed>),
}
