//! The `controls` table. Its bodies are written and read by the layer that starts runs.

use rusqlite::params;
use serde_json::Value;

use super::sql::{Db, Json, body};
use crate::model::Result;

/// The owner of the row that holds the defaults.
const DEFAULTS: &str = "*";

impl Db<'_> {
    /// Those of one instance, or the defaults for `None`.
    pub fn controls(&self, instance_id: Option<&str>) -> Result<Option<Value>> {
        self.first("SELECT body FROM controls WHERE owner = ?", [instance_id.unwrap_or(DEFAULTS)], body)
    }

    pub fn store_controls(&self, instance_id: Option<&str>, controls: &Value) -> Result<()> {
        let upsert = "INSERT INTO controls (owner, body) VALUES (?1, ?2) ON CONFLICT (owner) DO UPDATE SET body = ?2";
        self.execute(upsert, params![instance_id.unwrap_or(DEFAULTS), Json(controls)]).map(drop)
    }

    pub fn delete_controls(&self, instance_id: &str) -> Result<()> {
        self.execute("DELETE FROM controls WHERE owner = ?", [instance_id]).map(drop)
    }
}
