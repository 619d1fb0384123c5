//! Sealing a judgement.

use aumos_amp::invocation::Invocation;
use aumos_amp::{Action, Proposal};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::database::{Db, Fund, Json, body};
use crate::error::{FundError, Result};
use crate::journal::{Head, digest};
use crate::names::new_id;
use crate::runs::Run;

/// A submission, as it is kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    pub protocol: String,
    pub invocation_id: String,
    /// The proposal, exactly as it was submitted.
    pub decision: Value,
    pub tools_used: Vec<String>,
}

/// What the Kernel made of a proposal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    pub action: Action,
}

/// A judgement that is in the journal.
#[derive(Clone, Debug)]
pub struct Sealed {
    pub decision_id: String,
    pub proposal: Value,
    pub ruling: Option<Ruling>,
    pub journal: Head,
}

/// The body of a `judgement` entry.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Judgement {
    pub decision_id: String,
    pub run: Run,
    pub invocation_hash: String,
    pub envelope: Envelope,
    pub ruling: Option<Ruling>,
}

impl Judgement {
    fn sealed(self, journal: Head) -> Sealed {
        Sealed { decision_id: self.decision_id, proposal: self.envelope.decision, ruling: self.ruling, journal }
    }
}

impl Fund {
    /// Journals a run's one judgement, durably.
    pub fn seal(&self, run_id: &str, envelope: &Envelope) -> Result<Sealed> {
        Proposal::from_value(&envelope.decision).map_err(FundError::InvalidProposal)?;
        self.write(|db| {
            let (mut run, invocation) = db.open_run(run_id)?;
            run.sealed_at = Some(db.now);
            let invocation_hash = digest(&invocation)?;
            let judgement = Judgement {
                decision_id: new_id("dec"),
                run,
                invocation_hash,
                envelope: envelope.clone(),
                ruling: None,
            };
            let head = db.append("judgement", serde_json::to_value(&judgement)?)?;
            let update = "UPDATE runs SET sealed = ?, body = ? WHERE id = ?";
            db.execute(update, params![head.seq, Json(&judgement.run), run_id])?;
            Ok(judgement.sealed(head))
        })
    }

    /// A run's judgement, if it sealed one.
    pub fn sealed(&self, run_id: &str) -> Result<Option<Sealed>> {
        self.read(|db| match db.number("SELECT sealed FROM runs WHERE id = ?", [run_id])? {
            0 => Ok(None),
            seq => db.entry::<Judgement>(seq).map(|(judgement, head)| Some(judgement.sealed(head))),
        })
    }
}

impl Db<'_> {
    /// A run that may still be sealed, and what it was asked.
    fn open_run(&self, id: &str) -> Result<(Run, Invocation)> {
        let run = self.run(id)?;
        if run.sealed_at.is_some() {
            return Err(FundError::AlreadySealed);
        }
        let invocation = self.first("SELECT invocation FROM runs WHERE id = ? AND finished IS NULL", [id], body)?;
        Ok((run, invocation.ok_or_else(|| FundError::RunEnded(id.into()))?))
    }
}
