//! What a run did outside the gateway. A run decides how long this is, so it is kept in the run's folder, and the
//! journal keeps its digest.

use std::path::Path;

use aumos_broker::{Contact, Log, Refusal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Report, Warning, WarningCode};

const FILE: &str = "activity.json";
/// Several times what the bounds on its lists allow.
const LARGEST_FILE: u64 = 32 << 20;

/// What a run reached, was refused and executed. With an open network, only its commands are seen.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Activity {
    /// Each host and port that the agent or a package's server connected to.
    pub hosts: Vec<Contact>,
    /// Each that was refused.
    pub refused: Vec<Refusal>,
    /// The paths of the programs that were executed, each once and in order. It is a record and no proof.
    pub programs: Vec<String>,
    /// The first 200 shell commands that the model gave, as its CLI reported them, each cut to 500 characters.
    pub commands: Vec<String>,
    /// How many refusals and programs there was no room for.
    pub omitted: u64,
}

/// What the journal keeps of a run's [`Activity`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ActivitySummary {
    /// The SHA-256 of `activity.json` in the run's folder.
    pub digest: String,
    /// How many hosts and ports it lists.
    pub hosts: u64,
    /// How many attempts were refused.
    pub refused: u64,
}

impl Activity {
    pub(crate) fn of(Log { hosts, refused, programs, omitted, .. }: Log, commands: Vec<String>) -> Self {
        Self { hosts, refused, programs, commands, omitted }
    }

    /// Writes it to the run's `folder`, and puts it in the `report`.
    pub(crate) fn keep(self, folder: &Path, report: &mut Report) {
        let bytes = serde_json::to_vec(&self).expect("it has string keys only");
        // A sync takes milliseconds, which a list of programs alone is not worth.
        let has_only_programs = self.hosts.is_empty() && self.refused.is_empty() && self.commands.is_empty();
        let path = folder.join(FILE);
        let written = if has_only_programs { std::fs::write(path, &bytes) } else { aumos_store::replace(path, &bytes) };
        if let Err(error) = written {
            tracing::warn!("cannot keep the run's {FILE}: {error}");
        }

        let refused = self.refused.iter().map(|refusal| refusal.attempts).sum();
        report.activity_summary =
            Some(ActivitySummary { digest: digest(&bytes), hosts: self.hosts.len() as u64, refused });
        report.activity = Some(self);
    }

    /// Puts back into a journalled `report` what the run's `folder` holds, unless that was pruned or changed. A power
    /// cut can leave a file that was not synced empty.
    pub(crate) fn restore(folder: &Path, report: &mut Report) {
        let path = folder.join(FILE);
        let bytes = aumos_store::read_file(&path, LARGEST_FILE).ok().filter(|bytes| !bytes.is_empty());
        let Some((summary, bytes)) = report.activity_summary.as_ref().zip(bytes) else { return };

        if digest(&bytes) == summary.digest {
            report.activity = serde_json::from_slice(&bytes).ok();
        } else {
            let message = format!("{} is not what the journal recorded, so it is not shown", path.display());
            report.warnings.push(Warning::new(WarningCode::ActivityAltered, message));
        }
    }
}

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}
