//! Making an instance of a package.

use std::path::Path;

use aumos_amp::manifest::{Manager, Manifest};
use aumos_fund::{DEFAULT_PORTFOLIO, Fund, Instance};
use aumos_package::PackageError;

use super::catalogues::warn;
use super::resolve::{Named, Resolved, check_withdrawals, store};
use super::settings::Settings;
use super::sheet::Sheet;
use crate::controls::Controls;
use crate::{Code, Error, Home, Result};

/// What an operator chooses when installing. Whatever is left out follows from the package.
#[derive(Clone, Debug, Default)]
pub struct InstallRequest {
    /// The instance's name, in place of the package's id.
    pub name: Option<String>,
    /// The portfolio that it judges, in place of the default paper one.
    pub portfolio: Option<String>,
    /// Which of the package's managers, where it has several.
    pub manager: Option<String>,
    /// How it is to be run.
    pub settings: Settings,
}

/// An install that has passed every check, and waits for consent. Dropping it changes nothing.
#[non_exhaustive]
pub struct Install {
    /// What is to be agreed to.
    pub sheet: Sheet,
    /// The instance as it will be.
    pub instance: Instance,
    resolved: Resolved,
}

impl Install {
    /// Takes a private copy of `package`, so that what is shown is what gets installed, and checks it.
    pub fn prepare(home: &Home, fund: &Fund, package: &Named, request: InstallRequest) -> Result<Self> {
        let resolved = package.stage(home)?;
        check_withdrawals(home, &resolved.reference())?;
        store(home)?.check_version(&resolved)?;

        let mut instance = first_instance(&resolved);
        instance.name = request.name.unwrap_or(instance.name);
        instance.portfolio = request.portfolio.unwrap_or(instance.portfolio);
        instance.manager.clone_from(&choose_manager(&resolved.manifest, request.manager.as_deref())?.id);
        instance.schedule.clone_from(&resolved.manifest.schedule);
        request.settings.apply(&resolved, &mut instance)?;
        fund.check_new_instance(&instance.name, &instance.portfolio)?;

        let controls = request.settings.controls.applied_to(Controls::defaults(fund)?)?;
        crate::spend::require_price(home, &instance, &controls)?;
        let mut sheet = Sheet::new(home, &resolved, &instance, controls, request.settings.language.as_deref())?;
        sheet.check(home)?;
        Ok(Self { sheet, instance, resolved })
    }

    /// Installs it, durably, and hands back the instance and its sheet.
    pub fn commit(self, home: &Home, fund: &Fund) -> Result<(Instance, Sheet)> {
        let Self { sheet, instance, resolved } = self;
        let controls = &sheet.access.controls;
        resolved.staged.sync()?;
        resolved.keep(home, fund, || Ok(fund.add_instance_with(&instance, &controls.to_stored())?))?;
        Ok((instance, sheet))
    }
}

/// Installs a directory's present bytes into `scratch`, a throw-away state directory of `operator`'s, without asking.
pub fn install_scratch(
    operator: &Home,
    scratch: &Home,
    fund: &Fund,
    directory: &Path,
    settings: &Settings,
) -> Result<Instance> {
    // The scratch store cannot know where the operator's real secrets are.
    if directory.canonicalize().is_ok_and(|directory| operator.path().starts_with(directory)) {
        return Err(PackageError::HoldsState { path: directory.into() }.into());
    }

    let resolved = Resolved::copy_of(scratch, directory)?;
    warn(&check_withdrawals(operator, &resolved.reference())?);

    let mut instance = first_instance(&resolved);
    settings.apply(&resolved, &mut instance)?;
    let controls = settings.controls.applied_to(Controls::defaults_in(operator)?)?;
    resolved.keep(scratch, fund, || Ok(fund.add_instance_with(&instance, &controls.to_stored())?))?;
    Ok(instance)
}

/// The package's first manager on its first runtime, in the default portfolio. A manifest has at least one of each.
pub(super) fn first_instance(resolved: &Resolved) -> Instance {
    let manifest = &resolved.manifest;
    let (manager, runtime) = (&manifest.contributes.managers[0], manifest.runtimes[0]);
    Instance::new(&manifest.id, resolved.reference(), &manager.id, DEFAULT_PORTFOLIO, runtime.as_str())
}

/// The manager with the id `chosen`, or the package's only one if none is chosen.
pub fn choose_manager<'m>(manifest: &'m Manifest, chosen: Option<&str>) -> Result<&'m Manager> {
    let (id, offered) = (&manifest.id, &manifest.contributes.managers);
    let found = match (chosen, &offered[..]) {
        (None, [only]) => Ok(only),
        (None, _) => Err(format!("{id} has several managers")),
        (Some(chosen), _) => manifest.manager(chosen).ok_or_else(|| format!("{id} has no manager {chosen:?}")),
    };
    found.map_err(|fault| {
        let ids: Vec<&str> = offered.iter().map(|manager| manager.id.as_str()).collect();
        Error::new(Code::UnknownManager, format!("{fault}; give --manager with one of: {}", ids.join(", ")))
    })
}
