//! The `runs` table, and the journal entries that its rows point at.

use aumos_amp::Action;
use aumos_amp::invocation::Invocation;
use rusqlite::params;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use super::bodies::Body;
use super::integrity::Hashed;
use super::sql::{Db, Json, body};
use crate::model::{FundError, Head, Judgement, Result, Run, SealedActions};

impl Db<'_> {
    pub fn run(&self, id: &str) -> Result<Run> {
        let found = self.first("SELECT body FROM runs WHERE id = ?", [id], Run::read)?;
        found.ok_or_else(|| FundError::UnknownRun(id.into()))
    }

    /// The newest first, of one instance or of all.
    pub fn runs(&self, instance_id: Option<&str>, limit: usize) -> Result<Vec<Run>> {
        let limit = i64::try_from(limit).unwrap_or(i64::MAX);
        match instance_id {
            Some(id) => {
                let select = "SELECT body FROM runs WHERE instance = ? ORDER BY rowid DESC LIMIT ?";
                self.all(select, params![id, limit], Run::read)
            }
            None => self.all("SELECT body FROM runs ORDER BY rowid DESC LIMIT ?", [limit], Run::read),
        }
    }

    /// The runs whose id or whose judgement's id begins with `prefix`, the newest first.
    pub fn runs_beginning(&self, prefix: &str, limit: u32) -> Result<Vec<Run>> {
        let select = if prefix.starts_with("dec_") {
            "SELECT body FROM runs WHERE sealed IN (SELECT seq FROM journal WHERE seq = runs.sealed \
             AND substr(entry ->> '$.body.ruling.decisionId', 1, length(?1)) = ?1) ORDER BY rowid DESC LIMIT ?2"
        } else {
            "SELECT body FROM runs WHERE substr(id, 1, length(?1)) = ?1 ORDER BY rowid DESC LIMIT ?2"
        };
        self.all(select, params![prefix, limit], Run::read)
    }

    pub fn unfinished_runs(&self) -> Result<Vec<Run>> {
        self.all("SELECT body FROM runs WHERE finished IS NULL", [], Run::read)
    }

    /// What a run was asked, for as long as it has not finished. Ask before it is sealed.
    pub fn invocation_of(&self, id: &str) -> Result<Option<Invocation>> {
        Ok(self.hashed_rows(Hashed::RUNS, "WHERE id = ? AND finished IS NULL", [id], 1, body)?.pop())
    }

    pub fn invocation_id_of(&self, id: &str) -> Result<Option<String>> {
        let select = "SELECT invocation_id FROM runs WHERE id = ? AND invocation_id IS NOT NULL";
        self.first(select, [id], |row| row.get(0))
    }

    /// The first of an instance's runs that sealed a judgement on this invocation.
    pub fn run_that_answered(&self, instance_id: &str, invocation_id: &str) -> Result<Option<Run>> {
        let select =
            "SELECT body FROM runs WHERE instance = ? AND invocation_id = ? AND sealed IS NOT NULL ORDER BY sealed";
        self.first(select, [instance_id, invocation_id], Run::read)
    }

    pub fn judgement_of(&self, id: &str) -> Result<Option<(Judgement, Head)>> {
        match self.number("SELECT sealed FROM runs WHERE id = ?", [id])? {
            0 => Ok(None),
            seq => self.entry(seq).map(Some),
        }
    }

    /// As [`Self::judgement_of`], without the cost of building the rest.
    pub fn sealed_actions(&self, id: &str) -> Result<Option<SealedActions>> {
        #[derive(Deserialize)]
        struct Judged {
            envelope: Submitted,
            ruling: WithAction,
        }
        #[derive(Deserialize)]
        struct Submitted {
            decision: WithAction,
        }
        #[derive(Deserialize)]
        struct WithAction {
            action: Action,
        }
        let (Judged { envelope, ruling }, _) = match self.number("SELECT sealed FROM runs WHERE id = ?", [id])? {
            0 => return Ok(None),
            seq => self.entry(seq)?,
        };
        Ok(Some(SealedActions { proposed: envelope.decision.action, ruled: ruling.action }))
    }

    /// The record that a run finished with.
    pub fn record(&self, id: &str) -> Result<Option<(Value, Head)>> {
        #[derive(Deserialize)]
        struct Finished {
            record: Value,
        }
        match self.number("SELECT finished FROM runs WHERE id = ?", [id])? {
            0 => Ok(None),
            seq => self.entry(seq).map(|(Finished { record }, head)| Some((record, head))),
        }
    }

    /// As much of that record as `T` names, if it has that, without the cost of building the rest.
    pub fn part_of_record<T: DeserializeOwned>(&self, id: &str) -> Result<Option<T>> {
        #[derive(Deserialize)]
        struct Finished {
            record: Box<RawValue>,
        }
        let (Finished { record }, _) = match self.number("SELECT finished FROM runs WHERE id = ?", [id])? {
            0 => return Ok(None),
            seq => self.entry(seq)?,
        };
        Ok(serde_json::from_str(record.get()).ok())
    }

    pub fn insert_run(&self, run: &Run, invocation: &Invocation) -> Result<()> {
        let row = params![Json(invocation), run.column(), run.id, run.instance_id, invocation.invocation_id];
        self.insert_hashed(Hashed::RUNS, row)
    }

    pub fn mark_sealed(&self, run: &Run, seq: i64) -> Result<()> {
        self.execute("UPDATE runs SET sealed = ?, body = ? WHERE id = ?", params![seq, run.column(), run.id]).map(drop)
    }

    /// Only sealing needed the invocation, and the run's folder has a copy.
    pub fn mark_finished(&self, run: &Run, seq: i64) -> Result<()> {
        let update = "UPDATE runs SET finished = ?, body = ?, invocation = NULL WHERE id = ?";
        self.execute(update, params![seq, run.column(), run.id]).map(drop)
    }
}
