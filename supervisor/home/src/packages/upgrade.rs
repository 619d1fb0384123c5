//! Other bytes for the same instance, which keeps its folder, credentials and record.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use aumos_amp::text;
use aumos_fund::{Fund, Instance, PackageRef};
use aumos_package::Package;
use aumos_package::catalogue::Notice;
use semver::Version;
use serde::Serialize;

use super::install::choose_manager;
use super::instances::{save, with_state_of};
use super::origin::Origin;
use super::previous::Previous;
use super::resolve::{Named, Resolved, check_withdrawals, installed, store};
use super::settings::Settings;
use super::sheet::{Row, Sheet};
use crate::controls::Controls;
use crate::{Code, Error, Home, InstanceLock, Result};

/// How many of the ways in which access would widen a refusal lists.
const MOST_REASONS: usize = 20;

/// What an operator chooses when upgrading. Whatever is left out stays as it is.
#[derive(Clone, Debug, Default)]
pub struct UpgradeRequest {
    /// A directory or a catalogue id, in place of where the instance was installed from.
    pub from: Option<String>,
    /// Take the version that the instance ran before its last upgrade, in place of `from`.
    pub rollback: bool,
    /// Fail if anything would widen.
    pub no_new_access: bool,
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
    old_controls: Controls,
    /// How the two differ.
    pub changes: Changes,
    result: UpgradeResult,
    resolved: Resolved,
    /// The bytes that it runs now, unless they are damaged.
    installed: Option<Package>,
    /// Whether the request itself was consent to whatever is no wider.
    agreed_unless_wider: bool,
}

/// How a package differs from the installed one.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Changes {
    /// Each way in which the instance's access grows.
    pub widened: Vec<Row>,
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
        let (previous, resolved) = if request.rollback {
            Previous::of(home, &old).map(|(previous, resolved)| (Some(previous), resolved))?
        } else {
            (None, request.stage(home, &old.package)?)
        };
        request.check_succession(&old.package, &resolved.reference())?;
        store(home)?.check_version(&resolved)?;
        check_withdrawals(home, &resolved.reference())?;

        // Settings that the earlier version cannot take go back with it.
        let new = request.apply(old.clone(), &resolved).or_else(|error| {
            let Previous { manager, runtime, config, .. } = previous.ok_or(error)?;
            let model = old.model.clone().filter(|_| runtime == old.runtime);
            request.apply(Instance { manager, runtime, model, config, ..old.clone() }, &resolved)
        })?;
        let old_controls = Controls::of(fund, &old)?;
        let controls = request.settings.controls.applied_to(old_controls.clone())?;
        crate::spend::require_price(home, &new, &controls)?;
        let mut sheet = Sheet::new(home, &resolved, &new, controls, Some(&new.language))?;
        sheet.check(home)?;

        let installed = installed(home, &old).ok();
        let result = match (new.package.digest == old.package.digest, installed.is_some()) {
            (true, true) => UpgradeResult::Current,
            (true, false) => UpgradeResult::Restored,
            (false, _) => UpgradeResult::Upgraded,
        };
        let old_bytes = if result == UpgradeResult::Restored { Some(&*resolved) } else { installed.as_ref() };
        let changes = match old_bytes {
            Some(package) => {
                let before = Sheet::new(home, package, &old, old_controls.clone(), None)?;
                Changes::between(&before, &sheet, resolved.changes_since(package))
            }
            None => Changes::from_nothing(&sheet),
        };
        if request.no_new_access && !changes.widened.is_empty() {
            return Err(refusal(&new, &changes.widened));
        }

        let agreed_unless_wider = request.no_new_access || request.rollback;
        Ok(Self { sheet, old, new, old_controls, changes, result, resolved, installed, agreed_unless_wider })
    }

    /// Whether a person has something to agree to. Other bytes need that even if nothing widens, unless the request
    /// was for a rollback or for no new access.
    pub fn needs_consent(&self) -> bool {
        !self.changes.widened.is_empty() || (self.result == UpgradeResult::Upgraded && !self.agreed_unless_wider)
    }

    /// Makes the change, durably, unless the instance is running or has been changed since it was prepared.
    pub fn commit(self, home: &Home, fund: &Fund) -> Result<Upgraded> {
        let Self { sheet, old, new, old_controls, changes, result, resolved, installed, .. } = self;
        // A run reads the old snapshot for as long as it lasts.
        let _not_running = InstanceLock::take(home, &old)?;
        resolved.staged.sync()?;
        let outgoing = installed.filter(|_| result == UpgradeResult::Upgraded);
        let outgoing = outgoing.map(|package| Previous::stage(home, &old, &package));

        let instance = resolved.keep(home, fund, || {
            if with_state_of(&old, fund.instance(&old.id)?) != old || Controls::of(fund, &old)? != old_controls {
                let message = format!("{} was changed meanwhile; upgrade it again", old.name);
                return Err(Error::new(Code::InstanceChanged, message));
            }
            save(fund, new, &sheet.access.controls)
        })?;

        // An upgrade may be the way off a harmful version, so it does not depend on this.
        if let Some(Err(error)) = outgoing.map(|staged| Previous::keep(home, &old, staged?, &instance.package)) {
            tracing::warn!("{} is not kept for --rollback: {error}", old.package.version);
        }
        Ok(Upgraded { result, instance, from: old.package, changes, notices: sheet.notices })
    }
}

impl Changes {
    fn between(before: &Sheet, after: &Sheet, files: BTreeMap<String, &'static str>) -> Self {
        let (had, has) = (before.consented(), after.consented());
        let mut widened = after.access.wider_than(&before.access);
        // All that it had is handed to somebody else.
        widened.extend(missing_from(&before.source(), &after.source()));
        Self { widened, added: missing_from(&had, &has), removed: missing_from(&has, &had), files }
    }

    /// With the old bytes lost there is nothing to compare with.
    fn from_nothing(after: &Sheet) -> Self {
        let widened =
            vec![Row::new("Everything", "The installed copy is damaged, so all that it can do counts as new.")];
        Self { widened, added: after.consented(), removed: Vec::new(), files: BTreeMap::new() }
    }
}

fn refusal(new: &Instance, widened: &[Row]) -> Error {
    let Instance { name, package, .. } = new;
    let listed =
        widened.iter().take(MOST_REASONS).map(|row| format!("\n  {}: {}", row.kind, text::clip(&row.what, 300)));
    let message = format!(
        "{} {} would widen what {name} can do, so nothing was changed; upgrade without --no-new-access to see it all and agree:{}",
        package.id,
        package.version,
        listed.collect::<String>()
    );
    Error::new(Code::AccessWidened, message)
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

    /// `instance` as it would be on `resolved`, with the settings that were asked for.
    fn apply(&self, instance: Instance, resolved: &Resolved) -> Result<Instance> {
        let manager = choose_manager(&resolved.manifest, Some(self.manager.as_ref().unwrap_or(&instance.manager)))?;
        let mut new = Instance { package: resolved.reference(), manager: manager.id.clone(), ..instance };
        self.settings.apply(resolved, &mut new)?;
        Ok(new)
    }

    fn check_succession(&self, old: &PackageRef, new: &PackageRef) -> Result {
        if new.id != old.id {
            let message = format!(
                "{} is another package than {}, and cannot inherit its credentials or record; install it",
                new.id, old.id
            );
            return Err(Error::new(Code::OtherPackage, message));
        }
        let may_go_back = self.allow_downgrade || self.rollback;
        if !may_go_back && Version::parse(&new.version).ok() < Version::parse(&old.version).ok() {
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
