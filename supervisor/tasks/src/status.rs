//! Where a task is, in the shape that `task_get` publishes.

use aumos_recipe_runner::{Failure, ModeRecord};
use aumos_validator::FolderPath;
use serde::{Deserialize, Serialize};

/// Whether a task has ended, and how.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// Being worked on, or waiting for its turn or for the instance's next run.
    Running,
    /// Every item has its answer.
    Completed,
    /// Some items failed.
    Partial,
    /// All items failed, or the task itself did.
    Failed,
    /// Stopped on request. The answers that had landed stay.
    Cancelled,
}

impl std::fmt::Display for State {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// How many of a task's items are in each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// The sum of the other three.
    pub total: u64,
    /// Not settled yet.
    pub pending: u64,
    /// Those whose answer has landed.
    pub done: u64,
    /// Those that will have no answer.
    pub failed: u64,
}

/// One task, without its items.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// The id that it is asked after by.
    pub task_run_id: String,
    /// The recipe that it runs.
    pub recipe_id: String,
    /// The instant that its readings are taken at, in RFC 3339.
    pub as_of: String,
    /// The directory of its answers.
    pub output_path: FolderPath,
    /// Whether it has ended.
    pub state: State,
    /// How far it has got.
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
    /// The ids of the items that are not settled.
    pub pending_items: Vec<String>,
    /// The items that are done.
    pub outputs: Vec<Output>,
    /// The items that failed.
    pub failures: Vec<ItemFailure>,
}

/// Where one item's answer is.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    /// The id that the item was given with.
    pub item_id: String,
    /// The answer file, in the manager's folder.
    pub path: FolderPath,
}

/// Why one item has no answer.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ItemFailure {
    /// The id that the item was given with.
    pub item_id: String,
    /// Packages know `network` and `parse`, and a recipe has no network.
    pub kind: &'static str,
    /// What went wrong, in more detail than `kind` has.
    #[serde(flatten)]
    pub failure: Failure,
}
