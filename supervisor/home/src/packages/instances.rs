//! `list`, `configure` and `remove`.

use std::io::{ErrorKind, IsTerminal};

use aumos_fund::{Fund, Instance};
use serde_json::json;

use super::origin::Origin;
use super::settings::{self, Settings};
use super::{consent, resolve, sheet};
use crate::credentials;
use crate::output::{self, Format};
use crate::{Error, Home, InstanceLock, Result};

pub fn list(home: &Home, format: Format) -> Result {
    let (mut as_json, mut rows) = (Vec::new(), Vec::new());
    for instance in home.open_fund()?.instances()? {
        let (package, origin) = (&instance.package, Origin::of(&instance.package)?);
        let state = match resolve::check_withdrawals(home, &package.id, &package.version, &origin) {
            Err(failure) => failure.code.as_str(),
            Ok(_) if instance.paused => "paused",
            Ok(notices) if notices.iter().any(|notice| notice.code == "warned") => "warned",
            Ok(_) => "ready",
        };
        let mut shown = json!(instance);
        shown["state"] = state.into();
        as_json.push(shown);
        let package = format!("{} {}", package.id, package.version);
        rows.push([instance.name, package, origin.label().into(), instance.portfolio, instance.runtime, state.into()]);
    }
    format.print(&as_json, || match rows.is_empty() {
        true => "Nothing is installed. Start with `aumos-supervisor catalogue search` or `aumos-supervisor new NAME`."
            .into(),
        false => output::table(["INSTANCE", "PACKAGE", "ORIGIN", "PORTFOLIO", "RUNTIME", "STATE"], rows),
    })
}

#[derive(clap::Args)]
pub struct Configure {
    /// Its name, as `list` shows it
    instance: String,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    format: Format,
}

impl Configure {
    pub fn run(self, home: &Home) -> Result {
        let (fund, store) = (home.open_fund()?, resolve::store(home)?);
        // Keeps an upgrade from changing the package that the settings are being checked against.
        let _lock = store.lock()?;
        let mut instance = fund.instance(&self.instance)?;
        if self.settings != Settings::default() {
            self.settings.apply(&resolve::installed(home, &instance)?, &mut instance)?;
            instance = save(&fund, instance)?;
        }
        let package = &instance.package;
        let mut rows = vec![
            ("Package", format!("{} {}", package.id, package.version)),
            ("Origin", Origin::of(package)?.to_string()),
        ];
        rows.extend(settings::describe(&instance));
        self.format.print(&json!({ "instance": instance }), || sheet::layout(&rows))
    }
}

/// Stores the package and settings of `changed`.
pub fn save(fund: &Fund, changed: Instance) -> Result<Instance> {
    Ok(fund.update_instance(&changed.id.clone(), |now| *now = with_state_of(now, changed))?)
}

/// The package and settings of `changed`, with whatever runs and the service keep taken from `other`.
pub fn with_state_of(other: &Instance, changed: Instance) -> Instance {
    let Instance { package, manager, runtime, model, config, language, schedule, timeout_seconds, .. } = changed;
    Instance { package, manager, runtime, model, config, language, schedule, timeout_seconds, ..other.clone() }
}

#[derive(clap::Args)]
pub struct Remove {
    /// Its name, as `list` shows it
    instance: String,
    /// Do not ask on a terminal
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    format: Format,
}

impl Remove {
    pub fn run(self, home: &Home) -> Result {
        let fund = home.open_fund()?;
        let instance = fund.instance(&self.instance)?;
        if !self.yes && std::io::stdin().is_terminal() {
            consent::ask(&format!("Delete {}, with its folder and credentials?", instance.name))?;
        }
        let _not_running = InstanceLock::take(home, &instance)?;
        // The instance goes last, so that an interrupted removal can be repeated and leaves no secret behind.
        credentials::vault(home)?.remove_prefix(&format!("instance/{}/", instance.id))?;
        let folder = home.path().join("instances").join(&instance.id);
        match std::fs::remove_dir_all(&folder) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(Error::io(format!("delete {}", folder.display()))(error));
            }
            _ => {}
        }
        let store = resolve::store(home)?;
        let lock = store.lock()?;
        fund.remove_instance(&instance.id)?;
        lock.retain(fund.instances()?.iter().map(|other| other.package.digest.as_str()))?;
        let removed = json!({ "removed": { "name": instance.name, "id": instance.id } });
        self.format.print(&removed, || format!("Removed {}. Its runs and judgements stay on record.", instance.name))
    }
}
