//! Installed managers.

use aumos_amp::manifest::Schedule;
use aumos_amp::time::{self, Timestamp};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::database::{Db, Fund, Json, body};
use crate::error::{FundError, Result};
use crate::journal::digest;
use crate::names::{check_name, new_id};

/// Exactly which bytes a manager is, and where they came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PackageRef {
    pub id: String,
    pub version: String,
    pub digest: String,
    /// Written and read by the package layer.
    pub origin: Value,
}

/// One package, installed on one portfolio.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Instance {
    pub name: String,
    /// Never reused, even where the name is.
    pub id: String,
    pub package: PackageRef,
    pub manager: String,
    pub portfolio: String,
    pub runtime: String,
    pub model: Option<String>,
    pub config: Option<Value>,
    pub language: String,
    pub schedule: Vec<Schedule>,
    pub timeout_seconds: Option<u64>,
    pub paused: bool,
    /// Its latest run, replays aside, was on a host's book, so it is never woken against the embedded one.
    pub on_host_book: bool,
    #[serde(with = "time::wire")]
    pub installed_at: Timestamp,
    /// When it was installed, resumed or last given a schedule. No tick of the schedule before this is owed.
    #[serde(with = "time::wire")]
    pub awake_since: Timestamp,
}

impl Instance {
    pub fn new(
        name: impl Into<String>,
        package: PackageRef,
        manager: impl Into<String>,
        portfolio: impl Into<String>,
        runtime: impl Into<String>,
    ) -> Self {
        let now = time::now();
        Self {
            name: name.into(),
            id: new_id("agt"),
            package,
            manager: manager.into(),
            portfolio: portfolio.into(),
            runtime: runtime.into(),
            model: None,
            config: None,
            language: "en".into(),
            schedule: Vec::new(),
            timeout_seconds: None,
            paused: false,
            on_host_book: false,
            installed_at: now,
            awake_since: now,
        }
    }

    /// The journal can never be edited, so it gets only a hash of the config, which may be private.
    fn journal_body(&self) -> Result<Value> {
        let mut body = serde_json::to_value(self)?;
        body["config"] = self.config.as_ref().map(digest).transpose()?.map(|hash| format!("sha256:{hash}")).into();
        Ok(body)
    }
}

impl Fund {
    /// Says whether [`Self::add_instance`] would take this name and portfolio, before anybody is asked to consent.
    pub fn check_new_instance(&self, name: &str, portfolio: &str) -> Result<()> {
        self.read(|db| db.check_new_instance(name, portfolio))
    }

    pub fn add_instance(&self, instance: &Instance) -> Result<()> {
        self.write(|db| {
            db.check_new_instance(&instance.name, &instance.portfolio)?;
            db.portfolio_or_default(&instance.portfolio)?;
            db.execute("INSERT INTO instances VALUES (?, ?, ?)", params![instance.name, instance.id, Json(instance)])?;
            db.append("instance-installed", instance.journal_body()?).map(drop)
        })
    }

    /// Finds an instance by its name or its id.
    pub fn instance(&self, name: &str) -> Result<Instance> {
        self.read(|db| db.instance(name))
    }

    /// Every instance, by name.
    pub fn instances(&self) -> Result<Vec<Instance>> {
        self.read(|db| db.all("SELECT body FROM instances ORDER BY name", [], body))
    }

    /// Applies `change` to the instance as it is now, so that two commands never undo each other. Its name, id and
    /// portfolio stay. `change` must not call the fund.
    pub fn update_instance(&self, name: &str, change: impl FnOnce(&mut Instance)) -> Result<Instance> {
        self.write(|db| {
            let old = db.instance(name)?;
            let mut new = old.clone();
            change(&mut new);
            if new.schedule != old.schedule {
                new.awake_since = db.now;
            }
            let new = Instance { name: old.name.clone(), id: old.id.clone(), portfolio: old.portfolio.clone(), ..new };
            if new != old {
                db.store_instance(&new)?;
                db.append("instance-changed", new.journal_body()?)?;
            }
            Ok(new)
        })
    }

    /// Its runs, judgements, theses and briefs stay. Its memory goes, and its waiting orders lapse.
    pub fn remove_instance(&self, name: &str) -> Result<Instance> {
        self.write(|db| {
            let instance = db.instance(name)?;
            db.execute("DELETE FROM instances WHERE id = ?", [&instance.id])?;
            db.lapse_orders_of(&instance.id, "their manager was removed")?;
            db.depart(&instance.portfolio, &instance.id)?;
            db.forget_instance(&instance.id)?;
            db.append("instance-removed", json!({"id": instance.id, "name": instance.name}))?;
            Ok(instance)
        })
    }
}

impl Db<'_> {
    pub fn find_instance(&self, name: &str) -> Result<Option<Instance>> {
        self.first("SELECT body FROM instances WHERE name = ?1 OR id = ?1", [name], body)
    }

    pub fn instance(&self, name: &str) -> Result<Instance> {
        self.find_instance(name)?.ok_or_else(|| FundError::UnknownInstance(name.into()))
    }

    pub fn store_instance(&self, instance: &Instance) -> Result<()> {
        self.execute("UPDATE instances SET body = ? WHERE id = ?", params![Json(instance), instance.id]).map(drop)
    }

    fn check_new_instance(&self, name: &str, portfolio: &str) -> Result<()> {
        check_name(name, "an instance")?;
        if self.find_instance(name)?.is_some() {
            return Err(FundError::InstanceExists(name.into()));
        }
        if portfolio != crate::DEFAULT_PORTFOLIO {
            self.portfolio(portfolio)?;
        }
        Ok(())
    }
}
