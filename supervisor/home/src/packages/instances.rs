//! Listing, changing and removing installed instances.

use std::fmt;
use std::io::ErrorKind;

use aumos_fund::{Fund, Instance};
use serde::{Serialize, Serializer};

use super::origin::Origin;
use super::resolve::{check_withdrawals, delete_unused, installed, store};
use super::settings::Settings;
use crate::controls::Controls;
use crate::{Code, Error, Home, InstanceLock, Result, credentials};

/// An instance, and whether it can run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listed {
    /// The instance as it is stored.
    #[serde(flatten)]
    pub instance: Instance,
    /// What its runs are held to.
    pub controls: Controls,
    /// Where its package came from. In JSON that is part of the instance.
    #[serde(skip)]
    pub origin: Origin,
    /// What stands between it and a run.
    pub state: State,
}

/// Whether an instance can run, as far as the withdrawal lists and its own pause say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// Nothing holds it back.
    Ready,
    /// It runs, and a catalogue warns about its version.
    Warned,
    /// The service does not wake it.
    Paused,
    /// A run would fail with this code.
    Refused(Code),
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ready => "ready",
            Self::Warned => "warned",
            Self::Paused => "paused",
            Self::Refused(code) => code.as_str(),
        })
    }
}

impl Serialize for State {
    fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

/// An instance with all its settings.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Configured {
    /// The instance as it is stored.
    pub instance: Instance,
    /// What its runs are held to.
    pub controls: Controls,
}

/// The settings of a whole state directory.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AllConfigured {
    /// What a new instance starts with.
    pub defaults: Controls,
    /// Every instance, by name.
    pub instances: Vec<Configured>,
}

/// Every instance, by name.
pub fn list(home: &Home, fund: &Fund) -> Result<Vec<Listed>> {
    let listed = |instance: Instance| {
        let state = match check_withdrawals(home, &instance.package) {
            Err(error) => State::Refused(error.code),
            Ok(_) if instance.paused => State::Paused,
            Ok(notices) if notices.iter().any(|notice| notice.code == "warned") => State::Warned,
            Ok(_) => State::Ready,
        };
        Ok(Listed { origin: Origin::of(&instance.package)?, controls: Controls::of(fund, &instance)?, state, instance })
    };
    fund.instances()?.into_iter().map(listed).collect()
}

/// Changes the instance `name` as `settings` say, and moves it to `portfolio` if one is given, unless it is running.
pub fn configure(
    home: &Home,
    fund: &Fund,
    name: &str,
    settings: &Settings,
    portfolio: Option<&str>,
) -> Result<Configured> {
    // Keeps an upgrade from changing the package that the settings are being checked against.
    let store = store(home)?;
    let _no_upgrade = store.lock()?;

    let mut instance = fund.instance(name)?;
    let controls = settings.controls.applied_to(Controls::of(fund, &instance)?)?;
    let portfolio = portfolio.filter(|portfolio| *portfolio != instance.portfolio);
    if *settings == Settings::default() && portfolio.is_none() {
        return Ok(Configured { instance, controls });
    }

    // Controls can be tightened whatever has become of the package.
    if !settings.changes_only_controls() {
        settings.apply(&installed(home, &instance)?, &mut instance)?;
    }
    crate::spend::require_price(home, &instance, &controls)?;

    // A run that is going would seal its judgement on the portfolio that it began with.
    let _not_running = portfolio.map(|_| InstanceLock::take(home, &instance)).transpose()?;
    instance.portfolio = portfolio.map_or(instance.portfolio, String::from);
    Ok(Configured { instance: save(fund, instance, &controls)?, controls })
}

/// Changes the controls of every instance, and the defaults for new ones, in one step.
pub fn configure_all(home: &Home, fund: &Fund, settings: &Settings) -> Result<AllConfigured> {
    if !settings.changes_only_controls() {
        let message = "--all takes --network, --allow, --token, --run-budget, --month-budget and --wakes-per-day; \
                       the other settings are each instance's own";
        return Err(Error::new(Code::BadUsage, message));
    }
    let store = store(home)?;
    let _no_other_change = store.lock()?;

    let defaults = settings.controls.applied_to(Controls::defaults(fund)?)?;
    let mut instances = Vec::new();
    for instance in fund.instances()? {
        let controls = settings.controls.applied_to(Controls::of(fund, &instance)?)?;
        crate::spend::require_price(home, &instance, &controls)?;
        instances.push(Configured { instance, controls });
    }

    if *settings != Settings::default() {
        let stored: Vec<_> = instances.iter().map(|one| (one.instance.id.clone(), one.controls.to_stored())).collect();
        fund.replace_controls(&defaults.to_stored(), &stored)?;
    }
    Ok(AllConfigured { defaults, instances })
}

/// Deletes an instance with its folder and credentials, unless it is running. Its runs and judgements stay on record.
pub fn remove(home: &Home, fund: &Fund, instance: &Instance) -> Result {
    let _not_running = InstanceLock::take(home, instance)?;

    // The instance goes last, so that an interrupted removal can be repeated and leaves no secret behind.
    credentials::forget(home, instance)?;
    let folder = home.path().join("instances").join(&instance.id);
    if let Err(error) = std::fs::remove_dir_all(&folder)
        && error.kind() != ErrorKind::NotFound
    {
        return Err(Error::io(format!("delete {}", folder.display()))(error));
    }

    let store = store(home)?;
    let lock = store.lock()?;
    fund.remove_instance(&instance.id)?;
    delete_unused(&lock, fund)
}

/// Stores the package and settings of `changed`, and its controls.
pub(super) fn save(fund: &Fund, changed: Instance, controls: &Controls) -> Result<Instance> {
    let id = changed.id.clone();
    Ok(fund.update_instance_with(&id, &controls.to_stored(), |now| *now = with_state_of(now, changed))?)
}

/// The package and settings of `changed`, with whatever runs and the service keep taken from `other`.
pub(super) fn with_state_of(other: &Instance, changed: Instance) -> Instance {
    let &Instance { paused, on_host_book, awake_since, .. } = other;
    Instance { paused, on_host_book, awake_since, ..changed }
}
