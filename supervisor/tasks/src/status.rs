//! Where a task is, in the shape that `task_get` publishes.

use aumos_recipe_runner::{Failure, ModeRecord};
use aumos_validator::FolderPath;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Also while it waits for its turn, or for the instance's next run.
    Running,
    Completed,
    /// Some items failed.
    Partial,
    /// All items failed, or the task itself did.
    Failed,
    Cancelled,
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub total: u64,
    pub pending: u64,
    pub done: u64,
    pub failed: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub task_run_id: String,
    pub recipe_id: String,
    pub as_of: String,
    pub output_path: FolderPath,
    pub state: State,
    pub counts: Counts,
    /// How many of the done items were not computed again.
    pub from_cache: u64,
    /// Absent until an item has been computed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runner: Option<ModeRecord>,
    /// Why the task itself failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// One page of the ids behind each count, in the order in which the items were given.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ItemLists {
    pub pending_items: Vec<String>,
    pub outputs: Vec<Output>,
    pub failures: Vec<ItemFailure>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    pub item_id: String,
    pub path: FolderPath,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ItemFailure {
    pub item_id: String,
    /// Packages know `network` and `parse`, and a recipe has no network.
    pub kind: &'static str,
    #[serde(flatten)]
    pub failure: Failure,
}
