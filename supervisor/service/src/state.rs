//! `service/state.json`: what the service must still know after a restart. Only the service writes it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use aumos_home::notices::Queue;
use aumos_home::{Code, Error, Home, Result, Status};
use aumos_store::{JsonFileError, JsonFormat};
use serde::{Deserialize, Serialize};

use crate::scheduler::Standings;

const FORMAT: JsonFormat = JsonFormat::version(1);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct State {
    pub instances: Standings,
    /// What the hook has yet to be told, oldest first.
    pub notices: Queue,
    /// The waiting orders that have had their notice.
    pub announced_orders: BTreeSet<String>,
    /// The hash of the last head that has had its notice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub announced_head: Option<String>,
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
struct File<T> {
    state: T,
}

impl State {
    /// A damaged file counts as empty. That costs at most one extra run for each instance, where refusing would
    /// leave them all asleep.
    pub fn load(home: &Home) -> Result<Self> {
        let path = path(home);
        match FORMAT.read::<File<Self>>(&path) {
            Ok(file) => Ok(file.map(|file| file.state).unwrap_or_default()),
            Err(JsonFileError::Io(error)) => Err(Error::io(format!("read {}", path.display()))(error)),
            Err(JsonFileError::Damaged(error)) => {
                tracing::warn!("{} is damaged ({error}), so the service starts afresh", path.display());
                Ok(Self::default())
            }
            Err(JsonFileError::Newer { found, known }) => {
                let versions = format!("has version {found}, and this release reads version {known}");
                let message = format!("{} {versions}; use the newer release", path.display());
                Err(Error::new(Code::NewerFormat, message).with_status(Status::BadInput))
            }
        }
    }

    /// After a crash the file is the old one or the new one, whole.
    pub fn store(&self, home: &Home) -> Result {
        home.folder("service")?;
        let path = path(home);
        FORMAT.write(&path, &File { state: self }).map_err(Error::io(format!("write {}", path.display())))
    }
}

fn path(home: &Home) -> PathBuf {
    home.path().join("service/state.json")
}
