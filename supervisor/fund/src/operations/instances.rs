//! Installed managers.

use serde_json::json;

use crate::db::{Db, Fund};
use crate::model::{DEFAULT_PORTFOLIO, FundError, Instance, Result, check_name};

impl Fund {
    /// Says whether [`Self::add_instance`] would take this name and portfolio, before anybody is asked to consent.
    pub fn check_new_instance(&self, name: &str, portfolio: &str) -> Result<()> {
        self.read(|db| db.check_new_instance(name, portfolio))
    }

    /// Installs an instance, and makes the default portfolio if that is the one it is on.
    pub fn add_instance(&self, instance: &Instance) -> Result<()> {
        self.write(|db| {
            db.check_new_instance(&instance.name, &instance.portfolio)?;
            db.portfolio_or_default(&instance.portfolio)?;
            db.insert_instance(instance)?;
            db.append("instance-installed", instance.journal_body()?).map(drop)
        })
    }

    /// Finds an instance by its name or its id.
    pub fn instance(&self, name: &str) -> Result<Instance> {
        self.read(|db| db.instance(name))
    }

    /// Every instance, by name.
    pub fn instances(&self) -> Result<Vec<Instance>> {
        self.read(|db| db.instances())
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
            db.delete_instance(&instance.id)?;
            db.lapse_orders_of(&instance.id, "their manager was removed")?;
            db.depart(&instance.portfolio, &instance.id)?;
            db.forget_instance(&instance.id)?;
            db.append("instance-removed", json!({"id": instance.id, "name": instance.name}))?;
            Ok(instance)
        })
    }
}

impl Db<'_> {
    fn check_new_instance(&self, name: &str, portfolio: &str) -> Result<()> {
        check_name(name, "an instance")?;
        if self.find_instance(name)?.is_some() {
            return Err(FundError::InstanceExists(name.into()));
        }
        if portfolio != DEFAULT_PORTFOLIO {
            self.portfolio(portfolio)?;
        }
        Ok(())
    }
}
