//! One write through the real gate, into a folder that is thrown away.

use aumos_amp::time::{self, Timestamp};
use aumos_fund::DEFAULT_PORTFOLIO;
use aumos_gateway::workspace::{self, Places, Workspace};
use aumos_home::{Error, Home, Result, data};
use aumos_package::Package;
use aumos_validator::{Expected, FolderError, FolderPath};
use serde::Serialize;

use super::Progress;

/// What a package's write gate made of a file.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Validation {
    schema: u32,
    /// Where the file would have landed.
    pub path: FolderPath,
    /// Whether it may.
    pub accepted: bool,
    /// The recipes that stand in front of that path.
    pub recipes: Vec<String>,
    /// Why it may not.
    pub refusal: Option<Refusal>,
}

/// A checker's refusal.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Refusal {
    /// The recipe that refused.
    pub recipe_id: String,
    /// What it printed.
    pub printed: String,
}

/// Asks the write gate of `package` whether `content` may land on `path`. Checkers are given `as_of`.
pub fn validate(
    home: &Home,
    package: &Package,
    path: FolderPath,
    content: String,
    as_of: Timestamp,
    progress: &mut dyn FnMut(Progress),
) -> Result<Validation> {
    let recipes = if workspace::validates(&package.manifest).is_empty() {
        None
    } else {
        let pool = home.pool()?;
        let account = super::lease(&pool, progress)?;
        let vendors = data::vendors(home, DEFAULT_PORTFOLIO);
        let recipes = super::for_workspace(home, &pool, account, package, time::format(as_of), vendors)?;
        // The gate would refuse the file, which is not what is wrong on a machine that cannot confine.
        recipes.runner.enforced()?;
        Some(recipes)
    };

    let making = || Error::io("make a scratch folder");
    let scratch = tempfile::tempdir_in(home.folder(super::FOLDER)?).map_err(making())?;
    let places = Places { own: scratch.path().into(), shared: scratch.path().into(), throw_away: None };
    let workspace = Workspace::new(places, recipes).map_err(making())?;
    let folder = workspace.own_folder()?;

    let recipes = folder.gate().recipes_for(&path).into_iter().map(String::from).collect();
    let refusal = match folder.write(vec![(path.clone(), content, Expected::Anything)]) {
        Ok(()) => None,
        Err(FolderError::Refused { recipe, printed, .. }) => Some(Refusal { recipe_id: recipe, printed }),
        Err(other) => return Err(other.into()),
    };
    Ok(Validation { schema: 1, path, accepted: refusal.is_none(), recipes, refusal })
}
