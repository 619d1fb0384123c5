//! Data sources. Installing one takes two steps, so that whoever enters a key has seen where it will go.

use std::path::Path;

use aumos_amp::manifest;
use aumos_package::catalogue::Notice;
use aumos_sources::{LARGEST_DOCUMENT, Relay, Secrets, Settings, SourceSpec};

use super::{Listing, Summary, withdrawals};
use crate::packages::{Origin, catalogues};
use crate::{Code, Error, Home, Result};

/// A valid source document that no catalogue has blocked.
#[non_exhaustive]
pub struct Found {
    /// The document.
    pub spec: SourceSpec,
    /// Where it was downloaded from, unless it is a file.
    pub origin: Option<Origin>,
    /// What catalogues say of it.
    pub warnings: Vec<Notice>,
}

/// Reads a `source.json`, the one in a folder, or the one that a catalogue lists under this id.
pub fn find(home: &Home, named: &str) -> Result<Found> {
    // What could be a file's name is taken for one, so that a typing slip asks no catalogue.
    let is_id = manifest::is_id(named) && !named.contains(['/', '.']) && !Path::new(named).exists();
    let (document, origin) = if is_id {
        catalogues::fetch_source(home, named).map(|(document, origin)| (document, Some(origin)))?
    } else {
        (read(Path::new(named))?, None)
    };

    let spec =
        SourceSpec::parse(&document).map_err(|fault| Error::new(Code::InvalidSource, format!("{named}: {fault}")))?;
    Ok(Found { warnings: withdrawals(home, &spec)?, spec, origin })
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let path = if path.is_dir() { path.join("source.json") } else { path.into() };
    aumos_store::read_file(&path, LARGEST_DOCUMENT as u64).map_err(|cause| {
        let too_large = format!("a source document may be {} MiB at most", LARGEST_DOCUMENT >> 20);
        let cause = if aumos_store::is_too_large(&cause) { too_large } else { cause.to_string() };
        Error::new(Code::InvalidSource, format!("cannot read {}: {cause}", path.display()))
    })
}

impl Found {
    /// Installs it, or replaces the one with its id. `ask` is given the source as it would stand with no new
    /// credential, and supplies those that are to change.
    pub fn install(
        self,
        home: &Home,
        settings: Settings,
        ask: impl FnOnce(&Relay) -> Result<Secrets>,
    ) -> Result<Summary> {
        let registry = home.registry();
        let secrets = ask(&registry.draft_source(self.spec.clone(), Settings::default())?)?;
        let draft = registry.draft_source(self.spec, Settings { secrets, ..settings })?;
        registry.save(&draft)?;
        Ok(Summary::from(&draft))
    }
}

/// The installed sources, by id.
pub fn list(home: &Home) -> Listing {
    Listing::of(&home.registry().sources())
}

/// Removes a source and its credentials. What the cache holds from it stays.
pub fn remove(home: &Home, id: &str) -> Result {
    let was_installed = home.registry().remove_source(id)?;
    let message = format!("no source {id:?} is installed; `aumos-supervisor source list` shows those that are");
    if was_installed { Ok(()) } else { Err(Error::new(Code::SourceNotInstalled, message)) }
}
