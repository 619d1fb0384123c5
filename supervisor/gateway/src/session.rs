//! What one run's gateway works with, and what it tells the run.

use std::path::PathBuf;
use std::sync::Arc;

use aumos_amp::invocation::Invocation;
use aumos_amp::{Issue, Manifest};
use aumos_fund::{Fund, Instance, Run, Sealed};
use aumos_sources::Vendors;
use aumos_vault::Mask;
use serde_json::Value;

use crate::book::Book;
use crate::workspace::Workspace;

pub struct Session {
    pub run: Run,
    pub instance: Instance,
    pub manifest: Manifest,
    pub invocation: Invocation,
    pub fund: Arc<Fund>,
    /// Applied to every argument and every answer.
    pub mask: Mask,
    /// The run's own folder, which gets `mcp-audit.jsonl` and `served-tools.json`.
    pub folder: PathBuf,
    /// Called on the gateway's threads, so it should not block.
    pub on_event: Box<dyn Fn(Event) + Send + Sync>,
    pub book: Book,
    pub workspace: Workspace,
    pub vendors: Vendors,
}

/// Secrets are already masked in all of these.
#[derive(Clone, Debug)]
pub enum Event {
    /// `error` is the code that the call failed with.
    ToolCalled { tool: String, error: Option<&'static str>, millis: u64 },
    /// The manager may still correct it. A run that ends without doing so is `invalid-proposal`.
    ProposalRefused { proposal: Value, issues: Vec<Issue> },
    /// The judgement is durable in the journal.
    Decided(Box<Sealed>),
}
