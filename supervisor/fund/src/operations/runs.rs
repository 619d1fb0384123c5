//! A run's row, from its start to its journalled end.

use aumos_amp::canonical;
use aumos_amp::invocation::Invocation;
use rusqlite::params;
use serde_json::{Value, json};

use crate::db::{Db, Fund, Json, body};
use crate::model::{FundError, Head, Instance, Mode, Outcome, Result, Run};

impl Fund {
    /// Records that a run has started. Nothing is acknowledged yet, so this costs no fsync.
    pub fn begin_run(&self, id: &str, instance: &Instance, mode: Mode, invocation: &Invocation) -> Result<Run> {
        self.write_unsynced(|db| {
            let mut stored = db.instance(&instance.id)?;
            if mode != Mode::Replay && stored.on_host_book != (mode == Mode::Host) {
                stored.on_host_book = mode == Mode::Host;
                db.store_instance(&stored)?;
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
            let insert = "INSERT INTO runs (id, instance, body, invocation) VALUES (?, ?, ?, ?)";
            db.execute(insert, params![id, instance.id, Json(&run), Json(invocation)])?;
            Ok(run)
        })
    }

    /// Journals the end of a run, durably. One with a sealed judgement is `decided`, whatever happened next.
    /// A run ends once: a second call changes nothing, and returns the first one's entry.
    pub fn finish_run(&self, id: &str, outcome: Outcome, mut record: Value) -> Result<Head> {
        canonical::quote_inexact_integers(&mut record);
        self.write(|db| {
            if let Some((_, head)) = db.record(id)? {
                return Ok(head);
            }
            let mut run = db.run(id)?;
            run.outcome = Some(if run.sealed_at.is_some() { Outcome::Decided } else { outcome });
            run.finished_at = Some(db.now);
            let head = db.append("run-finished", json!({"run": run, "record": record}))?;
            db.forget_run(id)?;
            // Only sealing needed the invocation, and the run's folder has a copy.
            let update = "UPDATE runs SET finished = ?, body = ?, invocation = NULL WHERE id = ?";
            db.execute(update, params![head.seq, Json(&run), id])?;
            Ok(head)
        })
    }

    /// What [`Self::finish_run`] was given, and its journal entry.
    pub fn record(&self, id: &str) -> Result<Option<(Value, Head)>> {
        self.read(|db| db.record(id))
    }

    /// Runs that are still going, or whose supervisor died.
    pub fn unfinished_runs(&self) -> Result<Vec<Run>> {
        self.read(|db| db.all("SELECT body FROM runs WHERE finished IS NULL", [], body))
    }

    /// The newest runs first, of one instance's id or of all.
    pub fn runs(&self, instance_id: Option<&str>, limit: usize) -> Result<Vec<Run>> {
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        self.read(|db| match instance_id {
            Some(id) => {
                db.all("SELECT body FROM runs WHERE instance = ? ORDER BY rowid DESC LIMIT ?", params![id, limit], body)
            }
            None => db.all("SELECT body FROM runs ORDER BY rowid DESC LIMIT ?", [limit], body),
        })
    }

    pub fn run(&self, id: &str) -> Result<Run> {
        self.read(|db| db.run(id))
    }
}

impl Db<'_> {
    pub fn run(&self, id: &str) -> Result<Run> {
        self.first("SELECT body FROM runs WHERE id = ?", [id], body)?.ok_or_else(|| FundError::UnknownRun(id.into()))
    }

    fn record(&self, id: &str) -> Result<Option<(Value, Head)>> {
        match self.number("SELECT finished FROM runs WHERE id = ?", [id])? {
            0 => Ok(None),
            seq => self.entry::<Value>(seq).map(|(mut body, head)| Some((body["record"].take(), head))),
        }
    }
}
