//! The `instances` table.

use rusqlite::params;

use super::bodies::Body;
use super::sql::Db;
use crate::model::{FundError, Instance, Result};

impl Db<'_> {
    /// By its name or its id.
    pub fn find_instance(&self, name: &str) -> Result<Option<Instance>> {
        self.first("SELECT body FROM instances WHERE name = ?1 OR id = ?1", [name], Instance::read)
    }

    pub fn instance(&self, name: &str) -> Result<Instance> {
        self.find_instance(name)?.ok_or_else(|| FundError::UnknownInstance(name.into()))
    }

    /// All of them, by name.
    pub fn instances(&self) -> Result<Vec<Instance>> {
        self.all("SELECT body FROM instances ORDER BY name", [], Instance::read)
    }

    /// Those on one portfolio, by name.
    pub fn instances_on(&self, portfolio: &str) -> Result<Vec<Instance>> {
        self.all("SELECT body FROM instances WHERE body ->> 'portfolio' = ? ORDER BY name", [portfolio], Instance::read)
    }

    /// Also of the rows that the table has lost, which a repair would bring back.
    pub fn package_digests(&self) -> Result<Vec<String>> {
        let select = "SELECT body ->> '$.package.digest' FROM (SELECT body FROM instances UNION SELECT body FROM journalled_instances)";
        self.all(select, [], |row| row.get(0))
    }

    pub fn insert_instance(&self, instance: &Instance) -> Result<()> {
        let row = params![instance.name, instance.id, instance.column()];
        self.execute("INSERT INTO instances (name, id, body) VALUES (?, ?, ?)", row).map(drop)
    }

    pub fn store_instance(&self, instance: &Instance) -> Result<()> {
        self.execute("UPDATE instances SET body = ? WHERE id = ?", params![instance.column(), instance.id]).map(drop)
    }

    pub fn delete_instance(&self, id: &str) -> Result<()> {
        self.execute("DELETE FROM instances WHERE id = ?", [id]).map(drop)
    }
}
