//! `source install`, `list` and `remove`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use aumos_amp::{manifest, text};
use aumos_sources::{LARGEST_DOCUMENT, Registry, Secrets, SourceSpec};

use super::{Pacing, keys, list, summary, withdrawals};
use crate::output::{self, Format};
use crate::{Code, Error, Home, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Install or replace a SourceSpec/1 document, with its credentials
    ///
    /// A terminal is asked for each credential. Otherwise they are read from stdin, as NAME=VALUE lines or as one
    /// value a line in the document's order. Those that are left out keep their stored values.
    Install {
        /// A source.json, its folder, or an id in a catalogue
        #[arg(value_name = "FILE")]
        document: String,
        #[command(flatten)]
        pacing: Pacing,
        #[command(flatten)]
        format: Format,
    },
    /// List the installed sources
    List(Format),
    /// Remove a source and its credentials; what the cache holds from it stays
    Remove {
        /// As `source list` shows it
        id: String,
    },
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let registry = Registry::open(home.path());
        match self {
            Self::Install { document, pacing, format } => install(home, &registry, &document, &pacing, format),
            Self::List(format) => list(
                registry.sources(),
                format,
                "No source is installed. Add one with `aumos-supervisor source install`.",
            ),
            Self::Remove { id } if registry.remove_source(&id)? => output::text(&format!("Removed {id}.")),
            Self::Remove { id } => {
                let message =
                    format!("no source {id:?} is installed; `aumos-supervisor source list` shows those that are");
                Err(Error::new(Code::SourceNotInstalled, message))
            }
        }
    }
}

fn install(home: &Home, registry: &Registry, named: &str, pacing: &Pacing, format: Format) -> Result {
    let spec = SourceSpec::parse(&read(home, named)?).map_err(|fault| {
        Error::from_word(fault.code(), format!("{named}: {fault}")).with_status(crate::Status::BadInput)
    })?;
    for notice in withdrawals(home, &spec)? {
        output::note(&format!("warning: {}", text::line(&notice.message)));
    }
    // Whoever is about to type a key sees first where it will go.
    output::note(&described(&spec));
    let standing = registry.draft_source(spec.clone(), pacing.settings(Secrets::new()))?;
    let draft = registry.draft_source(spec, pacing.settings(keys::ask(&standing)?))?;
    registry.save(&draft)?;
    let lacking = draft.lacking().join(", ");
    if !lacking.is_empty() {
        output::note(&format!("warning: no run can use it until it has {lacking}; install it again to enter that"));
    }
    format.print(&summary(&draft), || format!("Installed {} {}.", draft.spec.id, draft.spec.version))
}

fn read(home: &Home, named: &str) -> Result<Vec<u8>> {
    let path = Path::new(named);
    // What could be a file's name is taken for one, so that a typing slip asks no catalogue.
    if manifest::is_id(named) && !named.contains(['/', '.']) && !path.exists() {
        let (document, origin) = crate::packages::catalogues::fetch_source(home, named)?;
        output::note(&aumos_amp::text::line(&format!("{named} is {origin}")));
        return Ok(document);
    }
    let path = if path.is_dir() { path.join("source.json") } else { path.into() };
    let mut bytes = Vec::new();
    let read = File::open(&path).and_then(|file| file.take(LARGEST_DOCUMENT as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|cause| Error::new(Code::InvalidSource, format!("cannot read {}: {cause}", path.display())))?;
    Ok(bytes)
}

fn described(spec: &SourceSpec) -> String {
    let mut lines = vec![format!("{} {} lets managers make these GET requests:", spec.id, spec.version)];
    lines.extend(spec.endpoints.iter().map(|endpoint| {
        let port = endpoint.port.map(|port| format!(":{port}")).unwrap_or_default();
        format!("  {}{port}{}", endpoint.host, endpoint.path)
    }));
    if !spec.credentials.is_empty() {
        lines.push(format!("Its credentials are sent to {}.", spec.hosts.join(" and ")));
    }
    lines.extend(spec.caveat.iter().map(|caveat| format!("Its author notes: {}", text::line(caveat))));
    lines.join("\n")
}
