//! The version that an instance ran before its last upgrade, kept in the instance's folder to roll back to.

use std::path::PathBuf;

use aumos_fund::{Instance, PackageRef};
use aumos_package::{Package, Staged, Store};
use aumos_store::JsonFormat;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::origin::Origin;
use super::resolve::{Resolved, store};
use crate::{Code, Error, Home, Result};

const FORMAT: JsonFormat = JsonFormat::version(1);
const RECORD: &str = "previous.json";

/// A package, and the settings that are known to fit it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Previous {
    /// The digest of the package that took its place. The record counts only while the instance runs that one.
    replaced_by: String,
    package: PackageRef,
    pub manager: String,
    pub runtime: String,
    pub config: Option<Value>,
}

impl Previous {
    /// The version before the one that `instance` runs, with a private copy of its bytes.
    pub fn of(home: &Home, instance: &Instance) -> Result<(Self, Resolved)> {
        let lacking = |why: &dyn std::fmt::Display| {
            let remedy = "take one from elsewhere with `--from PACKAGE --allow-downgrade`";
            Error::new(Code::NoPreviousVersion, format!("{} cannot be rolled back: {why}; {remedy}", instance.name))
        };
        let folder = folder(home, instance)?;
        let recorded: Option<Self> = FORMAT.read(folder.join(RECORD)).map_err(|error| lacking(&error))?;
        let previous = recorded.filter(|previous| previous.replaced_by == instance.package.digest);
        let previous = previous.ok_or_else(|| lacking(&"no earlier version of it is kept"))?;

        let kept = Store::open(folder).get(&previous.package.digest).map_err(|error| lacking(&error))?;
        let resolved =
            Resolved { staged: store(home)?.stage(kept.directory())?, origin: Origin::of(&previous.package)? };
        Ok((previous, resolved))
    }

    /// Copies `package`, which `instance` runs, before an upgrade deletes it.
    pub fn stage(home: &Home, instance: &Instance, package: &Package) -> Result<Staged> {
        let staged = Store::open(folder(home, instance)?).stage(package.directory())?;
        staged.sync()?;
        Ok(staged)
    }

    /// Makes `staged`, which `old` ran until `replaced_by` took its place, the one version that is kept.
    pub fn keep(home: &Home, old: &Instance, staged: Staged, replaced_by: &PackageRef) -> Result {
        let folder = folder(home, old)?;
        let store = Store::open(&folder);
        let lock = store.lock()?;
        lock.keep(staged)?;

        let Instance { package, manager, runtime, config, .. } = old.clone();
        let previous = Self { replaced_by: replaced_by.digest.clone(), package, manager, runtime, config };
        let record = folder.join(RECORD);
        FORMAT.write(&record, &previous).map_err(Error::io(format!("write {}", record.display())))?;
        Ok(lock.retain([old.package.digest.as_str()])?)
    }
}

fn folder(home: &Home, instance: &Instance) -> Result<PathBuf> {
    home.folder(format!("instances/{}/previous", instance.id))
}
