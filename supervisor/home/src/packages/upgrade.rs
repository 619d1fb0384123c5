//! Other bytes for the same instance, which keeps its folder, credentials and record.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use aumos_fund::{Fund, Instance, PackageRef};
use aumos_package::catalogue::Notice;
use semver::Version;
use serde::Serialize;

use super::install::choose_manager;
use super::instances::{save, with_state_of};
use super::origin::Origin;
use super::resolve::{Named, Resolved, installed, store};
use super::settings::Settings;
use super::sheet::{Row, Sheet};
use crate::controls::Controls;
use crate::{Code, Error, Home, InstanceLock, Result};

/// What an operator chooses when upgrading. Whatever is left out stays as it is.
#[derive(Clone, Debug, Default)]
pub struct UpgradeRequest {
    /// A directory or a catalogue id, in place of where the instance was installed from.
    pub from: Option<String>,
    /// Whether a version lower than the installed one will do.
    pub allow_downgrade: bool,
    /// The manager to go on with, where the package no longer has the present one.
    pub manager: Option<String>,
    /// Settings to change in the same step, such as a config that the new version needs.
    pub settings: Settings,
}

/// An upgrade that has passed every check, and may wait for consent. Dropping it changes nothing.
#[non_exhaustive]
pub struct Upgrade {
    /// What is to be agreed to.
    pub sheet: Sheet,
    /// The instance as it is.
    pub old: Instance,
    /// The instance as it will be.
    pub new: Instance,
    /// What its runs will be held to.
    pub controls: Controls,
    old_controls: Controls,
    /// How the two differ.
    pub changes: Changes,
    result: UpgradeResult,
    resolved: Resolved,
}

/// How a package differs from the installed one.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// What it asks for or carries, and the installed one does not.
    pub added: Vec<Row>,
    /// What the installed one asks for or carries, and it does not.
    pub removed: Vec<Row>,
    /// Each file that differs, and whether it is `added`, `changed` or `deleted`.
    pub files: BTreeMap<String, &'static str>,
}

/// What an upgrade came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum UpgradeResult {
    /// The instance had these bytes already.
    Current,
    /// The installed copy was damaged, and is whole again.
    Restored,
    /// The instance runs other bytes.
    Upgraded,
}

/// An upgrade that has been made.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Upgraded {
    /// Whether anything changed.
    pub result: UpgradeResult,
    /// The instance as it is now.
    pub instance: Instance,
    /// The package that it ran before.
    pub from: PackageRef,
    /// How the two packages differ.
    #[serde(flatten)]
    pub changes: Changes,
    /// What the investor should know of the new one.
    pub notices: Vec<Notice>,
}

impl Upgrade {
    /// Takes a private copy of the package that the instance `name` is to run, checks it, and compares the two.
    pub fn prepare(home: &Home, fund: &Fund, name: &str, request: &UpgradeRequest) -> Result<Self> {
        let old = fund.instance(name)?;
        let resolved = request.stage(home, &old.package)?;
        let mut new = Instance { package: resolved.reference(), ..old.clone() };
        request.check_succession(&old.package, &new.package)?;
        store(home)?.check_version(&resolved)?;

        let language = request.settings.language.as_ref().unwrap_or(&old.language);
        let mut sheet = Sheet::new(home, &resolved, &resolved.origin, Some(language))?;
        sheet.check(home)?;
        let manager = request.manager.as_ref().unwrap_or(&old.manager);
        new.manager.clone_from(&choose_manager(&resolved.manifest, Some(manager))?.id);
        request.settings.apply(&resolved, &mut new)?;
        let old_controls = Controls::of(fund, &old)?;
        let controls = request.settings.controls.applied_to(old_controls.clone())?;

        let installed = installed(home, &old).ok();
        let result = match (new.package.digest == old.package.digest, installed.is_some()) {
            (true, true) => UpgradeResult::Current,
            (true, false) => UpgradeResult::Restored,
            (false, _) => UpgradeResult::Upgraded,
        };

        // If the old bytes are lost there is nothing to compare with, and everything counts as new.
        let old_bytes = if result == UpgradeResult::Restored { Some(&*resolved) } else { installed.as_ref() };
        let before = match old_bytes {
            Some(package) => Sheet::new(home, package, &Origin::of(&old.package)?, None)?.consented(),
            None => Vec::new(),
        };
        let after = sheet.consented();
        let files = old_bytes.map(|package| resolved.changes_since(package)).unwrap_or_default();
        let changes = Changes { added: missing_from(&before, &after), removed: missing_from(&after, &before), files };
        Ok(Self { sheet, old, new, controls, old_controls, changes, result, resolved })
    }

    /// Whether there is anything to agree to: other bytes, or the same ones on another's word.
    pub fn needs_consent(&self) -> bool {
        self.result == UpgradeResult::Upgraded || !self.changes.added.is_empty()
    }

    /// Makes the change, durably, unless the instance is running or has been changed since it was prepared.
    pub fn commit(self, home: &Home, fund: &Fund) -> Result<Upgraded> {
        let Self { sheet, old, new, controls, old_controls, changes, result, resolved } = self;
        // A run reads the old snapshot for as long as it lasts.
        let _not_running = InstanceLock::take(home, &old)?;
        resolved.staged.sync()?;

        let instance = resolved.keep(home, fund, || {
            if with_state_of(&old, fund.instance(&old.id)?) != old || Controls::of(fund, &old)? != old_controls {
                let message = format!("{} was changed meanwhile; upgrade it again", old.name);
                return Err(Error::new(Code::InstanceChanged, message));
            }
            save(fund, new, &controls)
        })?;
        Ok(Upgraded { result, instance, from: old.package, changes, notices: sheet.notices })
    }
}

impl UpgradeRequest {
    fn stage(&self, home: &Home, installed: &PackageRef) -> Result<Resolved> {
        let id = &installed.id;
        match (&self.from, Origin::of(installed)?) {
            (Some(from), _) => Named::new(from, None).stage(home),
            (None, Origin::Downloaded { catalogue, .. }) => Named::new(id, Some(catalogue)).stage(home),
            (None, Origin::Authored { directory }) if Path::new(&directory).is_dir() => {
                Resolved::copy_of(home, directory.as_ref())
            }
            (None, Origin::Authored { directory }) => {
                let message =
                    format!("{id} was installed from {directory}, which is gone; say where it is with --from");
                Err(Error::new(Code::PackageNotFound, message))
            }
        }
    }

    fn check_succession(&self, old: &PackageRef, new: &PackageRef) -> Result {
        if new.id != old.id {
            let message = format!(
                "{} is another package than {}, and cannot inherit its credentials or record; install it",
                new.id, old.id
            );
            return Err(Error::new(Code::OtherPackage, message));
        }
        if !self.allow_downgrade && Version::parse(&new.version).ok() < Version::parse(&old.version).ok() {
            let message = format!(
                "{} {} is older than the installed {}; give --allow-downgrade to go back to it",
                new.id, new.version, old.version
            );
            return Err(Error::new(Code::OlderVersion, message));
        }
        Ok(())
    }
}

/// Those of `rows` that `other` lacks.
fn missing_from(other: &[Row], rows: &[Row]) -> Vec<Row> {
    let other: BTreeSet<&Row> = other.iter().collect();
    rows.iter().filter(|row| !other.contains(row)).cloned().collect()
}
