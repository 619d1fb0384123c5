//! Sealing: the ruling, all that it changes and its journal entry, in one transaction.

use std::collections::BTreeMap;

use aumos_amp::Proposal;
use aumos_amp::invocation::{Invocation, Origin, Thesis};
use jiff::Timestamp;

use crate::db::{Db, Fund};
use crate::kernel::{self, Case, cited_evidence, thesis_reference};
use crate::model::{
    Allocation, Envelope, FundError, Judgement, Mode, Result, Ruling, Run, Sealed, SealedActions, digest, new_id,
};

/// The journal is never pruned, so one judgement may not fill it.
const LARGEST_PROPOSAL: usize = 1 << 20;

impl Fund {
    /// Rules on a run's one judgement, applies the ruling and journals both, durably.
    pub fn seal(&self, run_id: &str, envelope: &Envelope) -> Result<Sealed> {
        if serde_json::to_vec(&envelope.decision)?.len() > LARGEST_PROPOSAL {
            return Err(FundError::TooLarge { what: "a proposal", limit: "1 MiB" });
        }
        let proposal = Proposal::from_value(&envelope.decision).map_err(FundError::InvalidProposal)?;
        self.write(|db| {
            let (run, invocation) = db.open_run(run_id)?;
            let judgement = db.judge(Run { sealed_at: Some(db.now), ..run }, &invocation, &proposal, envelope)?;
            let entry = db.append("judgement", serde_json::to_value(&judgement)?)?;
            db.mark_sealed(&judgement.run, entry.seq)?;
            db.apply(&judgement, &proposal, &invocation, entry.seq)?;
            Ok(judgement.sealed(db.head_of(&entry)?))
        })
    }

    /// A run's judgement, if it sealed one.
    pub fn sealed(&self, run_id: &str) -> Result<Option<Sealed>> {
        Ok(self.read(|db| db.judgement_of(run_id))?.map(|(judgement, head)| judgement.sealed(head)))
    }

    /// Only the actions of that judgement, which costs a list of many runs far less.
    pub fn sealed_actions(&self, run_id: &str) -> Result<Option<SealedActions>> {
        self.read(|db| db.sealed_actions(run_id))
    }
}

impl Db<'_> {
    /// A run that may still be sealed, and what it was asked.
    fn open_run(&self, id: &str) -> Result<(Run, Invocation)> {
        let run = self.run(id)?;
        if run.sealed_at.is_some() {
            return Err(FundError::AlreadySealed);
        }
        let invocation = self.invocation_of(id)?.ok_or_else(|| FundError::RunEnded(id.into()))?;
        Ok((run, invocation))
    }

    /// Gathers the case, and has the Kernel rule on it.
    fn judge(&self, run: Run, invocation: &Invocation, proposal: &Proposal, envelope: &Envelope) -> Result<Judgement> {
        let mut evidence = BTreeMap::new();
        for id in cited_evidence(proposal) {
            evidence.extend(self.evidence(&run, run.as_of, id)?.map(|found| (id.clone(), found.content_hash)));
        }
        let of_events = invocation.events.iter().flat_map(|event| &event.evidence_ids);
        let shown = of_events.chain(invocation.theses.iter().flat_map(|thesis| &thesis.evidence_ids));
        let theses = self.theses_at_issue(&run, invocation, proposal)?;

        // What binds a live judgement may have changed while its run was going.
        let (mandate, standing_plans) = if run.mode == Mode::Live {
            (self.mandate(&run.portfolio, self.now)?, self.live_plans(&run.instance_id, run.as_of)?)
        } else {
            (invocation.mandate.clone(), invocation.standing_plans.clone().unwrap_or_default())
        };

        let mut ruling = kernel::rule(&Case {
            decision_id: &new_id("dec"),
            instance_id: &run.instance_id,
            as_of: run.as_of,
            proposal,
            constraints: &mandate.constraints,
            book: &invocation.portfolio,
            evidence: &evidence.keys().chain(shown).cloned().collect(),
            theses: &theses,
            standing_plans: &standing_plans,
            knows_all_citations: run.mode != Mode::Host,
        });
        if matches!(run.mode, Mode::Replay | Mode::Scratch) {
            ruling = Ruling { orders: Vec::new(), plans: Vec::new(), theses: Vec::new(), price_levels: None, ..ruling };
        }

        Ok(Judgement {
            run,
            invocation_hash: digest(invocation)?,
            mandate_version: mandate.version,
            allocation: Allocation::of(&invocation.portfolio),
            envelope: envelope.clone(),
            evidence,
            ruling,
        })
    }

    /// The newest revision of each thesis that the run was shown, or that its proposal cites or revises.
    fn theses_at_issue(
        &self,
        run: &Run,
        invocation: &Invocation,
        proposal: &Proposal,
    ) -> Result<BTreeMap<String, Thesis>> {
        let mut theses = invocation.theses.clone();
        if run.mode != Mode::Host {
            for cited in &proposal.thesis_refs {
                let (id, _) = thesis_reference(cited);
                theses.extend(self.newest_revision(&run.scope, id, run.mode.horizon(run.as_of))?);
            }
        }
        // Another run may have revised one while this one was going.
        if run.mode == Mode::Live {
            for id in proposal.thesis_updates.iter().filter_map(|update| update.thesis_id.as_ref()) {
                theses.extend(self.newest_revision(&run.scope, id, Timestamp::MAX)?);
            }
        }
        theses.iter_mut().try_for_each(|thesis| self.name_owner(run, thesis))?;
        Ok(theses.into_iter().map(|thesis| (thesis.thesis_id.clone(), thesis)).collect())
    }

    fn apply(&self, judgement: &Judgement, proposal: &Proposal, invocation: &Invocation, seq: i64) -> Result<()> {
        let Judgement { run, ruling, .. } = judgement;
        if matches!(run.mode, Mode::Live | Mode::Host) {
            self.insert_decision(run, ruling, seq)?;
        }
        if run.mode == Mode::Live {
            let origin = Origin { decision_id: ruling.decision_id.clone(), as_of: run.as_of };
            self.record_origins(&run.portfolio, proposal, &origin)?;
            ruling.theses.iter().try_for_each(|thesis| self.store_revision(run, thesis))?;
            self.arm(run, &invocation.portfolio, ruling)?;
            self.use_up(&run.instance_id, &invocation.events, run.as_of)?;
            self.queue_orders(run, ruling, seq)?;
        }
        Ok(())
    }
}
