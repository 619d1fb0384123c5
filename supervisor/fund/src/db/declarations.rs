//! The `declarations` table.

use aumos_amp::AssetClass;
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::sql::{Db, Json, body};
use crate::model::Result;

/// What a manager's manifest says that it trades in, which is what the investor was shown.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Declared {
    pub classes: Vec<AssetClass>,
    pub markets: Vec<String>,
}

impl Db<'_> {
    /// As of the instance's latest run.
    pub fn declared(&self, instance_id: &str) -> Result<Option<Declared>> {
        self.first("SELECT body FROM declarations WHERE instance = ?", [instance_id], body)
    }

    pub fn store_declared(&self, instance_id: &str, declared: &Declared) -> Result<()> {
        let replace = "REPLACE INTO declarations (instance, body) VALUES (?, ?)";
        self.execute(replace, params![instance_id, Json(declared)]).map(drop)
    }
}
