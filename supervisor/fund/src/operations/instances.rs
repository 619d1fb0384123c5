//! Installed managers.

use aumos_amp::invocation::Fate;
use aumos_amp::manifest::Manager;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::db::{Db, Declared, Fund};
use crate::model::{DEFAULT_PORTFOLIO, FundError, Instance, Result, check_name};

impl Fund {
    /// Says whether [`Self::add_instance`] would take this name and portfolio, before anybody is asked to consent.
    pub fn check_new_instance(&self, name: &str, portfolio: &str) -> Result<()> {
        self.read(|db| db.check_new_instance(name, portfolio))
    }

    /// Installs an instance, and makes the default portfolio if that is the one it is on.
    pub fn add_instance(&self, instance: &Instance) -> Result<()> {
        self.write(|db| db.add_instance(instance, None))
    }

    /// Like [`Self::add_instance`], and stores its [controls](Self::controls) in the same step.
    pub fn add_instance_with(&self, instance: &Instance, controls: &Value) -> Result<()> {
        self.write(|db| db.add_instance(instance, Some(controls)))
    }

    /// Finds an instance by its name or its id.
    pub fn instance(&self, name: &str) -> Result<Instance> {
        self.read(|db| db.instance(name))
    }

    /// The digest of each instance's package.
    pub fn package_digests(&self) -> Result<Vec<String>> {
        self.read(|db| db.package_digests())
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
            db.change_instance(&old, Instance { portfolio: old.portfolio.clone(), ..new }, None)
        })
    }

    /// Like [`Self::update_instance`], and stores its [controls](Self::controls) in the same step. `change` may move it
    /// to another portfolio: its waiting orders and its plans then lapse, and the holdings that it looked after are
    /// left as those of a removed manager are.
    pub fn update_instance_with(
        &self,
        name: &str,
        controls: &Value,
        change: impl FnOnce(&mut Instance),
    ) -> Result<Instance> {
        self.fill_before_changing(name);
        self.write(|db| {
            let old = db.instance(name)?;
            let mut new = old.clone();
            change(&mut new);
            if new.portfolio != old.portfolio {
                db.portfolio_or_default(&new.portfolio)?;
                db.leave_portfolio(&old)?;
            }
            db.change_instance(&old, new, Some(controls))
        })
    }

    /// What the operator holds the runs of the instance with this id to, or the defaults for `None`. The fund stores
    /// and journals them, and does not read them.
    pub fn controls(&self, instance_id: Option<&str>) -> Result<Option<Value>> {
        self.read(|db| db.controls(instance_id))
    }

    /// Replaces the default controls, and those of each instance id in `of_instances`, in one step.
    pub fn replace_controls(&self, defaults: &Value, of_instances: &[(String, Value)]) -> Result<()> {
        self.write(|db| {
            for (id, controls) in of_instances {
                let instance = db.instance(id)?;
                db.change_instance(&instance, instance.clone(), Some(controls))?;
            }
            if db.controls(None)?.as_ref() != Some(defaults) {
                db.store_controls(None, defaults)?;
                db.append("defaults-changed", json!({"controls": defaults}))?;
            }
            Ok(())
        })
    }

    /// Notes the classes and markets that an instance's `manager` declares. An order outside them is flagged at approval.
    pub fn declare(&self, instance_id: &str, manager: &Manager) -> Result<()> {
        let declared = Declared { classes: manager.asset_classes.clone(), markets: manager.markets.clone() };
        if self.read(|db| db.declared(instance_id))?.as_ref() == Some(&declared) {
            return Ok(());
        }
        self.write(|db| db.store_declared(instance_id, &declared))
    }

    /// Its runs, judgements, theses and briefs stay. Its memory goes, and its waiting orders lapse.
    pub fn remove_instance(&self, name: &str) -> Result<Instance> {
        self.fill_before_changing(name);
        self.write(|db| {
            let instance = db.instance(name)?;
            db.delete_instance(&instance.id)?;
            db.delete_controls(&instance.id)?;
            db.lapse_orders_of(&instance.id, "their manager was removed")?;
            db.depart(&instance.portfolio, &instance.id)?;
            db.forget_instance(&instance.id)?;
            db.append("instance-removed", json!({"id": instance.id, "name": instance.name}))?;
            Ok(instance)
        })
    }
}

impl Db<'_> {
    fn add_instance(&self, instance: &Instance, controls: Option<&Value>) -> Result<()> {
        self.check_new_instance(&instance.name, &instance.portfolio)?;
        self.portfolio_or_default(&instance.portfolio)?;
        self.insert_instance(instance)?;
        self.journal_instance("instance-installed", instance, controls)
    }

    /// Its name and id stay. Nothing is written unless something differs.
    fn change_instance(&self, old: &Instance, new: Instance, controls: Option<&Value>) -> Result<Instance> {
        let awake_since = if new.schedule == old.schedule { new.awake_since } else { self.now };
        let new = Instance { name: old.name.clone(), id: old.id.clone(), awake_since, ..new };

        let stored = self.controls(Some(&old.id))?;
        let changed_controls = controls.filter(|controls| stored.as_ref() != Some(controls));
        if new != *old || changed_controls.is_some() {
            self.store_instance(&new)?;
            self.journal_instance("instance-changed", &new, changed_controls)?;
        }
        Ok(new)
    }

    /// Stores `controls`, if there are any, and appends an entry that has them beside the instance.
    fn journal_instance(&self, kind: &str, instance: &Instance, controls: Option<&Value>) -> Result<()> {
        let mut body = instance.journal_body()?;
        if let Some(controls) = controls {
            self.store_controls(Some(&instance.id), controls)?;
            body["controls"] = controls.clone();
        }
        self.append(kind, body).map(drop)
    }

    /// Orders, plans and events are about the book that they were made for, and must not follow it to another.
    fn leave_portfolio(&self, instance: &Instance) -> Result<()> {
        self.lapse_orders_of(&instance.id, "their manager was moved to another portfolio")?;
        self.depart(&instance.portfolio, &instance.id)?;
        for plan in self.live_plans(&instance.id, Timestamp::MIN)? {
            self.end_plan(&plan.plan_id, Fate::Lapsed, self.now)?;
        }
        self.use_up_all(&instance.id)
    }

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
