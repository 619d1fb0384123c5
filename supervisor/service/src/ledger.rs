//! `service/state.json`: what the service must still know after a restart. Only `serve` writes it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use aumos_home::{Code, Error, Home, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::scheduler::Standings;

const FORMAT_VERSION: u64 = 1;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Ledger {
    pub instances: Standings,
    /// What the hook has yet to be told, oldest first.
    pub notices: VecDeque<Value>,
    /// The waiting orders that have had their notice.
    pub announced_orders: BTreeSet<String>,
    pub problems: Problems,
}

/// What the service found wrong and cannot mend, for `status` to show.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Problems {
    pub hook: Option<String>,
    /// By vendor.
    pub logins: BTreeMap<String, String>,
    /// Why a plan could not be checked, by instance id.
    pub unchecked_plans: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u64,
    state: T,
}

impl Ledger {
    /// A damaged file counts as empty. That costs at most one extra run for each instance, where refusing would
    /// leave them all asleep.
    pub fn load(home: &Home) -> Result<Self> {
        let path = path(home);
        let bytes = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            read => read.map_err(Error::io(format!("read {}", path.display())))?,
        };
        let version = serde_json::from_slice::<Versioned<serde::de::IgnoredAny>>(&bytes).map(|file| file.version);
        if let Some(found) = version.ok().filter(|found| *found > FORMAT_VERSION) {
            let message = format!(
                "{} has version {found}, and this release reads version {FORMAT_VERSION}; use the newer release",
                path.display()
            );
            return Err(Error::new(Code::NewerFormat, message).with_status(aumos_home::Status::BadInput));
        }
        Ok(serde_json::from_slice(&bytes).map_or_else(
            |error| {
                tracing::warn!("{} is damaged ({error}), so the service starts afresh", path.display());
                Self::default()
            },
            |file: Versioned<Self>| file.state,
        ))
    }

    /// After a crash the file is the old one or the new one, whole.
    pub fn store(&self, home: &Home) -> Result {
        let (folder, path) = (home.folder("service")?, path(home));
        let draft = path.with_extension("new");
        let stored = fs::File::create(&draft).and_then(|mut file| {
            file.write_all(&serde_json::to_vec(&Versioned { version: FORMAT_VERSION, state: self })?)?;
            file.sync_all()?;
            fs::rename(&draft, &path)?;
            fs::File::open(folder)?.sync_all()
        });
        stored.map_err(Error::io(format!("write {}", path.display())))
    }
}

fn path(home: &Home) -> PathBuf {
    home.path().join("service/state.json")
}
