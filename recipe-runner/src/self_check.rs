//! Node does not support fork, so each Node must show that it works there before any recipe relies on it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use aumos_store::JsonFormat;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::fresh::{Loading, Waiting};
use crate::host::{Host, SCRIPTS};
use crate::item::Ending;
use crate::os;
use crate::template::{Forking, Template};

const RECIPE: &str = include_str!("../node/self-check.mjs");
const FORMAT: JsonFormat = JsonFormat::version(1);
const CHILDREN: usize = 3;
/// A failure may have been the machine's load, so it is not believed for ever.
const FAILURE_STANDS: Duration = Duration::from_secs(24 * 60 * 60);

/// Whether to believe what an earlier run found out about this Node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ForkCheck {
    /// Go by a stored verdict, if there is one.
    Remembered,
    /// Run the self-check, and store its verdict.
    Again,
}

#[derive(Serialize, Deserialize)]
struct Verdict {
    node: PathBuf,
    failure: Option<String>,
}

/// [`Error::NoFork`] says why this Node is not to be forked.
pub(crate) fn check_forking(host: &Host, check: ForkCheck) -> Result<Forking> {
    let forking = Forking::prepare(host)?;
    let file = host.setup.memory.join(format!("fork-check-{}.json", fingerprint(host)));
    let failure = match recall(&file).filter(|_| check == ForkCheck::Remembered) {
        Some(verdict) => verdict.failure,
        None => {
            let failure = match try_forking(host, &forking) {
                Ok(()) => None,
                Err(Error::NoFork(why)) => Some(why),
                Err(other) => return Err(other),
            };
            let verdict = Verdict { node: host.setup.node.path().into(), failure };
            // A verdict that cannot be kept is only reached again.
            let _ = aumos_store::create_folder(&host.setup.memory).and_then(|()| FORMAT.write(&file, &verdict));
            verdict.failure
        }
    };
    failure.map_or(Ok(forking), |why| Err(Error::NoFork(format!("this Node failed the self-check: {why}"))))
}

/// Changes with anything that the verdict rests on.
fn fingerprint(host: &Host) -> String {
    let mut hash = Sha256::new_with_prefix(os::ADDON.unwrap_or_default());
    let policy = host.setup.policy.hash();
    let scripts = SCRIPTS.map(|(_, script)| script);
    scripts.iter().chain(&[RECIPE, host.setup.node.version_key(), &policy]).for_each(|part| hash.update(part));
    hex::encode(&hash.finalize()[..10])
}

fn recall(file: &Path) -> Option<Verdict> {
    let verdict: Verdict = FORMAT.read(file).ok()??;
    let age = fs::metadata(file).ok()?.modified().ok()?.elapsed().unwrap_or_default();
    (verdict.failure.is_none() || age < FAILURE_STANDS).then_some(verdict)
}

fn try_forking(host: &Host, forking: &Forking) -> Result<()> {
    let fail = |why: String| Err(Error::NoFork(why));
    let (entry, never) = (host.write("self-check.mjs", RECIPE.as_bytes())?, AtomicBool::new(false));
    let mut template = Template::start(host, forking, &entry)?;
    let fresh = Waiting::start(host, &entry, Loading::Plain)?.run(host, b"request", &never)?;
    let fresh = String::from_utf8_lossy(&fresh.stdout).into_owned();
    let mut seen = BTreeSet::new();
    for _ in 0..CHILDREN {
        let (child, kept) = template.run(host, forking, b"request", &never)?;
        match kept.filter(|_| child.ending == Ending::Exited(0)) {
            Some(kept) => template = kept,
            None => return fail(format!("a child {}", child.ending)),
        }
        let printed = String::from_utf8_lossy(&child.stdout);
        let Some((_, own)) = printed.split_once('\n').filter(|(common, _)| fresh.lines().next() == Some(common)) else {
            return fail("a child's answer was not a fresh process's".into());
        };
        if !own.split_whitespace().all(|word| seen.insert(word.to_owned())) {
            return fail("two children had the same process id or random numbers".into());
        }
    }
    Ok(())
}
