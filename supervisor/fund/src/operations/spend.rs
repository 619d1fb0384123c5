//! Keeping and totalling what runs use of their models.

use jiff::Timestamp;

use crate::db::Fund;
use crate::model::{Instance, MonthSpend, Result, Run, Spend};

impl Fund {
    /// Adds an answer to what a run has spent. It outlives a killed supervisor, and the run's end makes it durable.
    pub fn add_spend(&self, instance: &Instance, run_id: &str, model: &str, spend: &Spend) -> Result<()> {
        self.write_unsynced(|db| db.add_spend(instance, run_id, model, spend))
    }

    /// What an instance has spent in this calendar month of UTC.
    pub fn spend_this_month(&self, instance_id: &str) -> Result<Spend> {
        self.read(|db| db.spend_this_month(instance_id))
    }

    /// What a run has spent so far, by model.
    pub fn spend_of_run(&self, run: &Run) -> Result<Vec<(String, Spend)>> {
        self.read(|db| db.spend_of_run(&run.instance_id, &run.id))
    }

    /// Each instance's total for each month, the oldest first. With `since`, of the runs that asked a model after it.
    pub fn spend_by_month(&self, since: Option<Timestamp>) -> Result<Vec<MonthSpend>> {
        self.read(|db| db.spend_by_month(since.unwrap_or(Timestamp::UNIX_EPOCH)))
    }
}
