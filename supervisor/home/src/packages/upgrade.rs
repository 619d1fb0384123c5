//! `upgrade`: other bytes for the same instance, which keeps its folder, credentials and record.

use std::collections::{BTreeMap, BTreeSet};

use aumos_fund::{Instance, PackageRef};
use aumos_package::catalogue::Kind;
use semver::Version;
use serde_json::json;

use super::origin::Origin;
use super::resolve::{self, Located, Named};
use super::settings::{self, Settings};
use super::sheet::{self, Rows, Sheet};
use super::{catalogue, consent, install, instances};
use crate::credentials;
use crate::output::Format;
use crate::{Code, Error, Home, InstanceLock, Result};

#[derive(clap::Args)]
pub struct Upgrade {
    /// Its name, as `list` shows it
    instance: String,
    /// Take it from this directory or catalogue id [default: where it was installed from]
    #[arg(long, value_name = "PACKAGE")]
    from: Option<String>,
    /// Accept a version lower than the installed one
    #[arg(long)]
    allow_downgrade: bool,
    /// The manager to go on with, if the package no longer has the present one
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

impl Upgrade {
    pub fn run(self, home: &Home) -> Result {
        let fund = home.open_fund()?;
        let old = fund.instance(&self.instance)?;
        let old_origin = Origin::of(&old.package)?;
        let resolved = self.locate(home, &old.package.id, &old_origin)?.stage(home)?;
        let mut new = Instance { package: resolved.origin.reference(&resolved), ..old.clone() };
        self.check_succession(&old.package, &new.package)?;
        resolve::store(home)?.check_version(&resolved)?;
        let mut sheet =
            Sheet::new(&resolved, &resolved.origin, Some(self.settings.language.as_ref().unwrap_or(&old.language)))?;
        sheet.notices.extend(consent::notices(home, &resolved, &resolved.origin)?);
        new.manager.clone_from(
            &install::choose_manager(&resolved.manifest, self.manager.as_deref().or(Some(&old.manager)))?.id,
        );
        self.settings.apply(&resolved, &mut new)?;

        // If the installed copy is damaged there is nothing to compare with, and everything counts as new.
        let installed = resolve::installed(home, &old).ok();
        let same_bytes = new.package.digest == old.package.digest;
        let before = match &installed {
            Some(package) => Sheet::new(package, &old_origin, None)?.consented(),
            None if same_bytes => Sheet::new(&resolved, &old_origin, None)?.consented(),
            None => Rows::new(),
        };
        let (added, removed) = (missing_from(&before, &sheet.consented()), missing_from(&sheet.consented(), &before));
        let files = installed.as_ref().map(|installed| resolved.changes_since(installed)).unwrap_or_default();
        let PackageRef { id, version, .. } = new.package.clone();
        if !same_bytes || !added.is_empty() {
            let changes = describe_changes(&old.package.version, &files, &added, &removed);
            let screen = format!(
                "{}\nIt will run as:\n{}\n{changes}",
                sheet.to_text(),
                sheet::layout(&settings::describe(&new))
            );
            consent::obtain(&screen, &format!("Move {} to {id} {version}?", old.name), self.yes, self.format)?;
        }

        let (notices, origin, manifest) = (sheet.notices, resolved.origin.label(), resolved.manifest.clone());
        // A run reads the old snapshot for as long as it lasts.
        let not_running = InstanceLock::take(home, &old)?;
        resolved.staged.sync()?;
        let new = install::keep(home, &fund, resolved, || {
            if instances::with_state_of(&old, fund.instance(&old.id)?) != old {
                return Err(Error::new(
                    Code::InstanceChanged,
                    format!("{} was changed meanwhile; upgrade it again", old.name),
                ));
            }
            instances::save(&fund, new)
        })?;
        drop(not_running);
        credentials::ask_missing(home, &new, &manifest)?;
        let (result, said) = match (same_bytes, installed.is_some()) {
            (true, true) => ("current", "is up to date, at"),
            (true, false) => ("restored", "has been restored to"),
            (false, _) => ("upgraded", "now runs"),
        };
        let listed =
            |rows: &Rows| rows.iter().map(|(kind, what)| json!({ "kind": kind, "what": what })).collect::<Vec<_>>();
        let report = json!({ "result": result, "instance": new, "from": old.package, "added": listed(&added), "removed": listed(&removed), "files": files, "notices": notices });
        self.format.print(&report, || format!("{} {said} {id} {version} ({origin}).", new.name))
    }

    fn locate(&self, home: &Home, id: &str, origin: &Origin) -> Result<Located> {
        match (&self.from, origin) {
            (Some(package), _) => Named { package: package.clone(), catalogue: None }.locate(home),
            (None, Origin::Authored { directory }) if std::path::Path::new(directory).is_dir() => {
                Ok(Located::Directory(directory.into()))
            }
            (None, Origin::Authored { directory }) => {
                let message =
                    format!("{id} was installed from {directory}, which is gone; say where it is with --from");
                Err(Error::new(Code::PackageNotFound, message))
            }
            (None, Origin::Downloaded { catalogue, .. }) => {
                Ok(Located::Listed(catalogue::find(home, Kind::Manager, id, Some(catalogue))?.into()))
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
fn missing_from(other: &Rows, rows: &Rows) -> Rows {
    let other: BTreeSet<_> = other.iter().collect();
    rows.iter().filter(|row| !other.contains(row)).cloned().collect()
}

fn describe_changes(since: &str, files: &BTreeMap<String, &'static str>, added: &Rows, removed: &Rows) -> String {
    let mut files: Rows = files.iter().map(|(path, how)| (*how, path.clone())).collect();
    files.sort();
    let parts = [("Files that differ from", &files), ("New since", added), ("Gone since", removed)];
    let parts = parts.into_iter().filter(|(_, rows)| !rows.is_empty());
    let mut parts: Vec<String> =
        parts.map(|(title, rows)| format!("{title} {since}:\n{}", sheet::layout(rows))).collect();
    parts.extend(added.is_empty().then(|| format!("It asks for nothing that {since} did not.")));
    parts.join("\n")
}
