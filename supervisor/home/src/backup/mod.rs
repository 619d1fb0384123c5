//! Backups: one archive of the whole state directory, made while runs go on, and put back on any machine.

mod archive;
mod create;
mod restore;
mod schedule;

use aumos_amp::time::{self, Timestamp};
use aumos_fund::Head;
use serde::{Deserialize, Serialize};

pub use self::create::{Backup, Secrets, create};
pub use self::restore::{MissingSecret, Restored, restore};
pub use self::schedule::{Schedule, create_if_due};

/// The name of an archive's first member.
const MANIFEST: &str = "backup.json";
const LARGEST_MANIFEST: u64 = 1 << 20;

/// The version of the archive's layout.
const VERSION: i64 = 1;

/// What an archive says of itself.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    version: i64,
    #[serde(with = "time::wire")]
    created_at: Timestamp,
    head: Head,
    /// The vault's keys, where their values were left out.
    secrets_left_out: Vec<String>,
}

/// How far a backup or a restore has got.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done, in a word or two.
    pub step: &'static str,
    /// Bytes so far.
    pub done: u64,
    /// About how many the step has, or 0 where that is not known.
    pub total: u64,
}

/// Reports the start of a step, and returns a function that adds bytes to it.
fn begin(step: &'static str, total: u64, on_progress: &mut dyn FnMut(Progress)) -> impl FnMut(u64) {
    let mut progress = Progress { step, done: 0, total };
    on_progress(progress);
    move |bytes| {
        progress.done += bytes;
        on_progress(progress);
    }
}
