//! `validate`: one write through the real gate, into a folder that is thrown away.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use aumos_amp::time::{self, Timestamp};
use aumos_amp::{json, text};
use aumos_gateway::workspace::{self, Places, Workspace};
use aumos_home::data;
use aumos_home::output::Format;
use aumos_home::packages;
use aumos_home::{Code, Error, Result};
use aumos_sandbox::Pool;
use aumos_validator::{Expected, FILE_LIMIT, FolderError, FolderPath};
use serde_json::json;

#[derive(clap::Args)]
pub struct Validate {
    /// A package's directory, or a catalogue id
    package: String,
    /// Where in the manager's folder the file would land, as in state/positions.json
    path: String,
    /// The content to try
    #[arg(long)]
    file: PathBuf,
    /// The asOf that checkers are given [default: now]
    #[arg(long, value_name = "TIME", value_parser = time::parse_or_date)]
    as_of: Option<Timestamp>,
    #[command(flatten)]
    format: Format,
}

impl Validate {
    pub fn run(self) -> Result {
        let home = aumos_home::process::home()?;
        let package = packages::resolve(&home, &self.package)?;
        let (path, content) = (FolderPath::parse(&self.path)?, self.content()?);
        let recipes = if workspace::validates(&package.manifest).is_empty() {
            None
        } else {
            let (pool, as_of) = (Pool::open()?, time::format(self.as_of.unwrap_or_else(time::now)));
            let recipes = super::for_workspace(
                &home,
                &pool,
                super::lease(&pool)?,
                &package,
                as_of,
                data::vendors(&home, "default"),
            )?;
            // The gate would refuse the file, which is not what is wrong on a machine that cannot confine.
            recipes.runner.enforced()?;
            Some(recipes)
        };
        let making = || Error::io("make a scratch folder");
        let scratch = tempfile::tempdir_in(home.folder(super::FOLDER)?).map_err(making())?;
        let places = Places { own: scratch.path().into(), shared: scratch.path().into(), throw_away: None };
        let workspace = Workspace::new(places, recipes).map_err(making())?;
        let folder = workspace.own_folder()?;

        let checkers = folder.gate().recipes_for(&path);
        let refusal = match folder.write(vec![(path.clone(), content, Expected::Anything)]) {
            Ok(()) => None,
            Err(FolderError::Refused { recipe, printed, .. }) => Some((recipe, printed)),
            Err(other) => return Err(other.into()),
        };
        let refused = refusal.as_ref().map(|(recipe, printed)| json!({ "recipeId": recipe, "printed": printed }));
        let report = json!({ "schema": 1, "path": path, "accepted": refusal.is_none(), "recipes": checkers, "refusal": refused });
        self.format.print(&report, || match &refusal {
            Some((recipe, printed)) => format!("{path} is refused by {recipe}:\n{}", text::block(printed)),
            None if checkers.is_empty() => format!("{path} is accepted: no recipe stands in front of it"),
            None => format!("{path} is accepted by {}", checkers.join(", ")),
        })?;
        refusal.map_or(Ok(()), |_| Err(Error::new(Code::ValidationRefused, "the gate would not let this file land")))
    }

    /// A manager sends text, so the file's encoding is no part of what is judged.
    fn content(&self) -> Result<String> {
        let unreadable = |why: &dyn std::fmt::Display| {
            Error::new(Code::InvalidArguments, format!("cannot read {}: {why}", self.file.display()))
        };
        let (mut bytes, most) = (Vec::new(), 2 * FILE_LIMIT + 2);
        let read = File::open(&self.file).and_then(|file| file.take(most as u64 + 1).read_to_end(&mut bytes));
        if read.map_err(|error| unreadable(&error))? > most {
            return Err(unreadable(&"it is larger than 16 MiB, the limit for one file"));
        }
        Ok(json::decode(&bytes).map_err(|error| unreadable(&error))?.into())
    }
}
