//! A run's row, from its start to its journalled end.

use aumos_amp::canonical;
use aumos_amp::invocation::Invocation;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::db::Fund;
use crate::model::{Head, Instance, Mode, Outcome, Result, Run};

impl Fund {
    /// Records that a run has started. Nothing is acknowledged yet, so this costs no fsync.
    pub fn begin_run(&self, id: &str, instance: &Instance, mode: Mode, invocation: &Invocation) -> Result<Run> {
        self.write_unsynced(|db| {
            // Reading them here checks against the journal what the run is about to be held to.
            let mut stored = db.instance(&instance.id)?;
            if db.controls(Some(&instance.id))?.is_none() {
                db.controls(None)?;
            }

            if mode != Mode::Replay && stored.on_host_book != (mode == Mode::Host) {
                stored.on_host_book = mode == Mode::Host;
                db.store_instance(&stored)?;
                db.append("instance-changed", stored.journal_body()?)?;
            }
            let scope = match (mode, &invocation.portfolio.portfolio_id) {
                (Mode::Host, named) => format!("host:{}", named.as_ref().unwrap_or(&instance.id)),
                _ => instance.portfolio.clone(),
            };
            let run = Run {
                id: id.into(),
                instance_id: instance.id.clone(),
                instance: instance.name.clone(),
                package: instance.package.clone(),
                runtime: instance.runtime.clone(),
                portfolio: instance.portfolio.clone(),
                scope,
                mode,
                task: invocation.task,
                as_of: invocation.as_of,
                started_at: db.now,
                sealed_at: None,
                finished_at: None,
                outcome: None,
            };
            db.insert_run(&run, invocation)?;
            Ok(run)
        })
    }

    /// Journals the end of a run, durably. One with a sealed judgement is `decided`, whatever happened next.
    /// A run ends once: a second call changes nothing, and returns the first one's entry.
    pub fn finish_run(&self, id: &str, outcome: Outcome, mut record: Value) -> Result<Head> {
        canonical::quote_inexact_integers(&mut record);
        self.write_replaceable(|db| {
            if let Some((_, head)) = db.record(id)? {
                return Ok(head);
            }
            let mut run = db.run(id)?;
            run.outcome = Some(if run.sealed_at.is_some() { Outcome::Decided } else { outcome });
            run.finished_at = Some(db.now);
            let entry = db.append("run-finished", json!({"run": run, "record": record}))?;
            db.forget_run(id)?;
            db.mark_finished(&run, entry.seq)?;
            db.head_of(&entry)
        })
    }

    /// What [`Self::finish_run`] was given, and its journal entry.
    pub fn record(&self, id: &str) -> Result<Option<(Value, Head)>> {
        self.read(|db| db.record(id))
    }

    /// Only as much of that record as `T` names, which costs far less. `None` also where it does not fit `T`.
    pub fn part_of_record<T: DeserializeOwned>(&self, id: &str) -> Result<Option<T>> {
        self.read(|db| db.part_of_record(id))
    }

    /// Runs that are still going, or whose supervisor died.
    pub fn unfinished_runs(&self) -> Result<Vec<Run>> {
        self.read(|db| db.unfinished_runs())
    }

    /// The newest runs first, of one instance's id or of all.
    pub fn runs(&self, instance_id: Option<&str>, limit: usize) -> Result<Vec<Run>> {
        self.read(|db| db.runs(instance_id, limit))
    }

    /// Finds a run by its id.
    pub fn run(&self, id: &str) -> Result<Run> {
        self.read(|db| db.run(id))
    }

    /// The newest runs whose id begins with `prefix`. One that begins `dec_` is looked for in their judgements' ids.
    pub fn runs_beginning(&self, prefix: &str, limit: u32) -> Result<Vec<Run>> {
        self.read(|db| db.runs_beginning(prefix, limit))
    }
}
