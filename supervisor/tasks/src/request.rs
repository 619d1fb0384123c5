//! What a task is asked to do, and the request that each of its items becomes.

use aumos_amp::time;
use aumos_recipe_runner::Recipe;
use aumos_validator::{FolderError, FolderPath};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};
use sha2::{Digest, Sha256};

/// How many items one task may hold.
pub const MOST_ITEMS: u64 = 100_000;

/// The documents that the fund holds for an item's id, as they stood at a time.
pub type Readings = Box<dyn Fn(&str, Timestamp) -> Result<Vec<Value>, String> + Send + Sync>;

/// What all the items of a task share.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    /// Which of the package's recipes is run.
    pub recipe_id: String,
    /// The instant that the readings are taken at.
    #[serde(with = "time::wire")]
    pub as_of: Timestamp,
    /// Handed to every item.
    pub parameters: Box<RawValue>,
    /// The directory that gets `<id>.json` for each item.
    pub output_path: FolderPath,
}

/// A manager gives `id` and `input`. An author trying a recipe may also give what the task and the fund would.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Item {
    /// Names the answer file. As `<market>:<symbol>`, it also selects the readings.
    pub id: String,
    /// Handed to the recipe as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<Box<RawValue>>,
    /// An instant or a date to use in place of the task's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_of: Option<String>,
    /// Used in place of the task's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parameters: Option<Box<RawValue>>,
    /// Used in place of what the fund holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub readings: Option<Box<RawValue>>,
}

/// What a recipe reads on stdin.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    recipe_id: &'a str,
    recipe_version: &'a str,
    as_of: String,
    item_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<&'a RawValue>,
    parameters: &'a RawValue,
    readings: Box<RawValue>,
}

pub(crate) type CacheKey = [u8; 32];

impl Spec {
    pub(crate) fn answer_path(&self, item_id: &str) -> Result<FolderPath, FolderError> {
        self.output_path.child(&format!("{item_id}.json"))
    }

    pub(crate) fn request(&self, recipe: &Recipe, item: &Item, readings: &Readings) -> Result<Vec<u8>, String> {
        let as_of =
            item.as_of.as_deref().map_or(Ok(self.as_of), time::parse_or_date).map_err(|error| error.to_string())?;
        let readings = match &item.readings {
            Some(given) => given.clone(),
            None => to_raw_value(&readings(&item.id, as_of)?).map_err(|error| error.to_string())?,
        };
        let request = Request {
            recipe_id: recipe.id(),
            recipe_version: recipe.version(),
            as_of: item.as_of.clone().unwrap_or_else(|| time::format(as_of)),
            item_id: &item.id,
            input: item.input.as_deref(),
            parameters: item.parameters.as_deref().unwrap_or(&self.parameters),
            readings,
        };
        serde_json::to_vec(&request).map_err(|error| error.to_string())
    }
}

/// An answer stands for as long as the package's bytes and every byte of the request do.
pub(crate) fn cache_key(package_digest: &str, request: &[u8]) -> CacheKey {
    Sha256::new_with_prefix(package_digest).chain_update(request).finalize().into()
}
