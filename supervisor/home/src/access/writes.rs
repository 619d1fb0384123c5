//! What a manager may write, how long that lasts, and who else sees it.

use aumos_amp::{CapabilityKind, Grants};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Write {
    pub what: Written,
    pub lasts: Lasts,
    pub seen_by: SeenBy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Written {
    /// With their rationale, plans and price levels.
    Judgements,
    /// And the orders that wait.
    Theses,
    /// Its files, its keyed memory and its tasks' answers.
    OwnFolder,
    /// And the files of the portfolio's shared folder.
    Briefs,
    Observations,
    /// The filings cache, which keeps what `source_request` fetches as well as what a refresh does.
    Cache,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Lasts {
    OneRun,
    UntilRemoved,
    /// Even after the instance is removed.
    ForGood,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum SeenBy {
    /// And the operator, who sees everything.
    Itself,
    /// Every manager of the portfolio that has the capability to read it.
    Portfolio,
}

pub(super) fn of(grants: &Grants) -> Vec<Write> {
    let shared = |what| Write { what, lasts: Lasts::ForGood, seen_by: SeenBy::Portfolio };
    let own = |what, lasts| Write { what, lasts, seen_by: SeenBy::Itself };
    let has_folder = grants.has(CapabilityKind::ManagerMemoryWrite) || grants.has(CapabilityKind::ResearchPrepare);
    let folder_lasts = if grants.keeps_memory { Lasts::UntilRemoved } else { Lasts::OneRun };

    let all = [
        (true, own(Written::Judgements, Lasts::ForGood)),
        (true, shared(Written::Theses)),
        (has_folder, own(Written::OwnFolder, folder_lasts)),
        (grants.has(CapabilityKind::BriefWrite), shared(Written::Briefs)),
        (grants.has(CapabilityKind::ObservationFile), shared(Written::Observations)),
        (grants.has(CapabilityKind::SourcePassthrough), shared(Written::Cache)),
    ];
    all.into_iter().filter_map(|(may, write)| may.then_some(write)).collect()
}
