//! `inspect` and `install`. Neither runs package code or needs a run account.

use std::path::Path;

use aumos_amp::manifest::{Manager, Manifest};
use aumos_fund::{DEFAULT_PORTFOLIO, Fund, Instance};
use aumos_package::catalogue::Notice;
use aumos_package::{Package, PackageError};
use serde_json::json;

use super::consent;
use super::origin::Origin;
use super::resolve::{self, Located, Named, Resolved};
use super::settings::{self, Settings};
use super::sheet::{self, Sheet};
use crate::credentials;
use crate::output::Format;
use crate::{Code, Error, Home, Result};

#[derive(clap::Args)]
pub struct Inspect {
    #[command(flatten)]
    named: Named,
    /// Take PACKAGE as the name of an instance, and show the copy that it runs
    #[arg(long, conflicts_with = "catalogue")]
    installed: bool,
    /// Show the README and descriptions in this language, where the package has it [default: the terminal's]
    #[arg(long, value_name = "TAG", value_parser = settings::language)]
    language: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Inspect {
    pub fn run(self, home: &Home) -> Result {
        if self.installed {
            let instance = home.open_fund()?.instance(&self.named.package)?;
            return self.show(home, &resolve::installed(home, &instance)?, &Origin::of(&instance.package)?);
        }
        let resolved = self.named.locate(home)?.stage(home)?;
        self.show(home, &resolved, &resolved.origin)
    }

    /// What would stop an install is only a note here: a withdrawn package is just what one wants to look at.
    fn show(&self, home: &Home, package: &Package, origin: &Origin) -> Result {
        let mut sheet = Sheet::new(package, origin, self.language.as_deref())?;
        let as_notice = |failure: Error| vec![Notice { code: failure.code.as_str(), message: failure.message }];
        sheet.notices.extend(consent::notices(home, package, origin).unwrap_or_else(as_notice));
        sheet.notices.extend(
            resolve::store(home)?.check_version(package).map_err(Error::from).err().into_iter().flat_map(as_notice),
        );
        self.format.print(&sheet.to_json(), || sheet.to_text())
    }
}

#[derive(clap::Args)]
pub struct Install {
    #[command(flatten)]
    named: Named,
    /// The instance's name [default: the package's id]
    #[arg(long = "as", value_name = "INSTANCE")]
    name: Option<String>,
    /// The portfolio that it judges. `default` is a paper portfolio, made on first use
    #[arg(long, value_name = "ID", default_value = DEFAULT_PORTFOLIO)]
    portfolio: String,
    /// Which of the package's managers, if it has several
    #[arg(long, value_name = "ID")]
    manager: Option<String>,
    /// Agree without being asked
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    format: Format,
}

impl Install {
    pub fn run(self, home: &Home) -> Result {
        let (fund, resolved) = (home.open_fund()?, self.named.locate(home)?.stage(home)?);
        let mut sheet = Sheet::new(&resolved, &resolved.origin, self.settings.language.as_deref())?;
        sheet.notices.extend(consent::notices(home, &resolved, &resolved.origin)?);
        resolve::store(home)?.check_version(&resolved)?;

        let mut instance = first_instance(&resolved);
        instance.name = self.name.unwrap_or(instance.name);
        instance.portfolio = self.portfolio;
        instance.manager.clone_from(&choose_manager(&resolved.manifest, self.manager.as_deref())?.id);
        instance.schedule.clone_from(&resolved.manifest.schedule);
        self.settings.apply(&resolved, &mut instance)?;
        fund.check_new_instance(&instance.name, &instance.portfolio)?;

        let screen =
            format!("{}\nIt will be installed as:\n{}", sheet.to_text(), sheet::layout(&settings::describe(&instance)));
        let (id, version) = (&instance.package.id, &instance.package.version);
        consent::obtain(&screen, &format!("Install {id} {version}?"), self.yes, self.format)?;
        let (notices, origin, manifest) = (sheet.notices, resolved.origin.label(), resolved.manifest.clone());
        resolved.staged.sync()?;
        keep(home, &fund, resolved, || Ok(fund.add_instance(&instance)?))?;
        credentials::ask_missing(home, &instance, &manifest)?;
        self.format.print(&json!({ "instance": instance, "notices": notices }), || {
            let name = &instance.name;
            format!("\nInstalled {id} {version} ({origin}) as {name}. Run it with: aumos-supervisor run {name}")
        })
    }
}

/// Installs a directory's present bytes into a throw-away state directory, without asking.
pub fn install_scratch(home: &Home, fund: &Fund, directory: &Path, settings: &Settings) -> Result<Instance> {
    // The scratch store cannot know where the operator's real secrets are.
    if directory
        .canonicalize()
        .is_ok_and(|directory| crate::process::home().is_ok_and(|real| real.path().starts_with(directory)))
    {
        return Err(PackageError::HoldsState { path: directory.into() }.into());
    }
    let resolved = Located::Directory(directory.into()).stage(home)?;
    let mut instance = first_instance(&resolved);
    settings.apply(&resolved, &mut instance)?;
    keep(home, fund, resolved, || Ok(fund.add_instance(&instance)?))?;
    Ok(instance)
}

/// Stores the snapshot and records who uses it, under one lock, so that no other command sweeps it away in between.
pub fn keep<T>(home: &Home, fund: &Fund, resolved: Resolved, record: impl FnOnce() -> Result<T>) -> Result<T> {
    let store = resolve::store(home)?;
    let lock = store.lock()?;
    lock.keep(resolved.staged)?;
    let recorded = record();
    lock.retain(fund.instances()?.iter().map(|instance| instance.package.digest.as_str()))?;
    recorded
}

/// The package's first manager on its first runtime, in the default portfolio. A manifest has at least one of each.
fn first_instance(resolved: &Resolved) -> Instance {
    let (manifest, package) = (&resolved.manifest, resolved.origin.reference(resolved));
    Instance::new(
        &manifest.id,
        package,
        &manifest.contributes.managers[0].id,
        DEFAULT_PORTFOLIO,
        manifest.runtimes[0].as_str(),
    )
}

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
