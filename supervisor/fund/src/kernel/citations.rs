//! Checks what a proposal cites, and turns its thesis updates into revisions.

use std::collections::BTreeSet;

use aumos_amp::invocation::Thesis;

use super::Case;
use crate::model::{Finding, Listing};

/// Every manager of the portfolio is shown its theses, so one manager may not bury the others in them.
const MOST_UPDATES: usize = 50;
const LARGEST_THESIS: usize = 32 << 10;

/// The revisions that the proposal makes. An update that rests on unknown evidence, changes the subject or is of
/// another manager's thesis is dropped.
pub(super) fn revise_theses(case: &Case, notes: &mut Vec<Finding>) -> Vec<Thesis> {
    let mut revised: Vec<Thesis> = Vec::new();
    for (index, update) in case.proposal.thesis_updates.iter().enumerate() {
        let id = update.thesis_id.clone().unwrap_or_else(|| case.id("ths", index));
        let previous = revised.iter().rfind(|thesis| thesis.thesis_id == id).or(case.theses.get(&id));
        let about = Listing::from(&update.subject);
        if index >= MOST_UPDATES || super::size(update) > LARGEST_THESIS {
            let message =
                format!("update {} was dropped: a judgement may make {MOST_UPDATES}, of 32 KiB each", index + 1);
            notes.push(Finding::new("thesis-limit", message));
        } else if let Some(other) = previous.filter(|previous| !about.could_be(&(&previous.subject).into())) {
            let message = format!("thesis {id} is about {}, so an update about {about} was dropped", other.subject);
            notes.push(Finding::new("thesis-subject-mismatch", message));
        } else if let Some(owner) = previous.and_then(|previous| previous.manager_instance_id.as_ref())
            && owner != case.instance_id
        {
            let (status, claim) = (update.status, &update.claim);
            let message =
                format!("thesis {id} belongs to {owner}, so it was not revised to {status}: \"{claim:.500}\"");
            notes.push(Finding::new("thesis-not-owned", message));
        } else if case.knows_all_citations && !update.evidence_ids.iter().all(|cited| case.evidence.contains(cited)) {
            notes.push(Finding::new("thesis-not-revised", format!("the update about {about} cites unknown evidence")));
        } else {
            revised.push(Thesis {
                version: previous.map_or(1, |previous| previous.version.saturating_add(1)),
                thesis_id: id,
                subject: update.subject.clone(),
                stance: update.stance,
                status: update.status,
                claim: update.claim.clone(),
                supporting_reasons: update.supporting_reasons.clone(),
                invalidation_conditions: update.invalidation_conditions.clone(),
                evidence_ids: update.evidence_ids.clone(),
                change_summary: update.change_summary.clone(),
                as_of: Some(case.as_of),
                manager_instance_id: Some(case.instance_id.into()),
                extra: serde_json::Map::new(),
            });
        }
    }
    revised
}

/// The citations that point at nothing. A proposal may cite a revision that it makes itself.
pub(super) fn unknown(case: &Case, revised: &[Thesis]) -> Vec<Finding> {
    let exists = |cited: &&String| {
        let (id, version) = thesis_reference(cited);
        let newest = revised.iter().rfind(|thesis| thesis.thesis_id == id).or(case.theses.get(id));
        newest.is_some_and(|newest| (1..=newest.version).contains(&version.unwrap_or(1)))
    };
    let evidence = cited_evidence(case.proposal).into_iter().filter(|cited| !case.evidence.contains(*cited));
    let theses = case.proposal.thesis_refs.iter().filter(|cited| !exists(cited));
    let evidence = evidence.map(|id| {
        Finding::new("unknown-evidence", format!("it cites {id}, which is no Evidence that this run could see"))
    });
    evidence
        .chain(theses.map(|id| Finding::new("unknown-thesis", format!("it cites thesis {id}, which does not exist"))))
        .collect()
}

pub(crate) fn cited_evidence(proposal: &aumos_amp::Proposal) -> BTreeSet<&String> {
    proposal.evidence_ids.iter().chain(proposal.thesis_updates.iter().flat_map(|update| &update.evidence_ids)).collect()
}

/// Parts `id@version`. A bare id names no version.
pub fn thesis_reference(cited: &str) -> (&str, Option<u32>) {
    let versioned = cited.rsplit_once('@').and_then(|(id, version)| Some((id, Some(version.parse().ok()?))));
    versioned.unwrap_or((cited, None))
}
