//! The forward record by instance. Two instances of one package are two managers, and an upgrade does not make a new one.

use std::collections::BTreeMap;

use aumos_amp::time::{self, Timestamp};
use serde::Serialize;

use super::forward::{Score, means};
use crate::model::PackageRef;

/// All the judgements of one instance.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Record {
    /// Its id, which is never reused.
    pub instance_id: String,
    /// Its name.
    pub instance: String,
    /// Where it judged last.
    pub portfolio: String,
    /// What it ran then.
    pub package: PackageRef,
    /// Each change of what it ran, oldest first.
    pub upgrades: Vec<Upgrade>,
    /// The mean score, over the judgements that `scored` counts.
    pub mean_score: Option<f64>,
    /// Their mean edge.
    pub mean_edge: Option<f64>,
    /// How many of its judgements [count](Score::counted).
    pub scored: usize,
    /// Oldest first.
    pub judgements: Vec<Score>,
}

/// Where a record goes on with other bytes.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Upgrade {
    /// The asOf of the first judgement that they made.
    #[serde(with = "time::wire")]
    pub at: Timestamp,
    /// The portfolio that it was made on.
    pub portfolio: String,
    /// The version before.
    pub from: String,
    /// The version after.
    pub to: String,
}

impl Record {
    /// Sorts [scores](crate::Fund::scores) by their instance, and the instances by name.
    pub fn all(scores: &[Score]) -> Vec<Self> {
        let mut by_instance: BTreeMap<(&str, &str), Vec<Score>> = BTreeMap::new();
        for score in scores {
            by_instance.entry((&score.scored.instance, &score.instance_id)).or_default().push(score.clone());
        }
        by_instance.into_values().filter_map(Self::of).collect()
    }

    fn of(judgements: Vec<Score>) -> Option<Self> {
        // Ids sort by when they were made. By asOf, a backdated judgement would look like a downgrade.
        let mut as_sealed = Vec::from_iter(&judgements);
        as_sealed.sort_by_key(|score| &score.scored.decision_id);
        let changes = as_sealed.windows(2).filter(|pair| pair[0].package.digest != pair[1].package.digest);
        let upgrades = changes.map(|pair| Upgrade {
            at: pair[1].scored.as_of,
            portfolio: pair[1].portfolio.clone(),
            from: pair[0].package.version.clone(),
            to: pair[1].package.version.clone(),
        });

        let (last, (mean_score, mean_edge, scored)) = (as_sealed.last()?, means(&judgements));
        Some(Self {
            instance_id: last.instance_id.clone(),
            instance: last.scored.instance.clone(),
            portfolio: last.portfolio.clone(),
            package: last.package.clone(),
            upgrades: upgrades.collect(),
            mean_score,
            mean_edge,
            scored,
            judgements,
        })
    }
}
