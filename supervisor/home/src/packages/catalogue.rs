//! `catalogue`, and looking an id up.

use aumos_amp::{text, time};
use aumos_package::PackageError;
use aumos_package::catalogue::{Catalogue, Catalogues, Kind, PUBLIC, Row};
use serde_json::{Value, json};

use super::origin::Origin;
use super::resolve::{check_withdrawals, warn};
use crate::output::{self, Format};
use crate::{Code, Error, Home, Result};

pub const FOLDER: &str = "catalogues";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fetch a catalogue and keep it. Until one is added, the public catalogue is used
    Add {
        /// A git repository: an https or ssh address, or a directory
        #[arg(default_value = PUBLIC)]
        url: String,
        #[command(flatten)]
        format: Format,
    },
    /// List the managers and data sources on offer
    Search {
        /// Keep the rows that hold all of these
        words: Vec<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Fetch every catalogue again, with its withdrawal list
    Refresh(Format),
    /// List the catalogues that have been added
    List(Format),
    /// Forget a catalogue that no instance came from
    Remove {
        /// Its address, as `catalogue list` shows it
        url: String,
    },
}

impl Command {
    pub fn run(self, home: &Home) -> Result {
        let catalogues = open(home)?;
        match self {
            Self::Add { url, format } => report(&[fetch(&catalogues, &url)?], format),
            Self::Search { words, format } => search(&catalogues, &words, format),
            Self::Refresh(format) => refresh(home, &catalogues, format),
            Self::List(format) => report(&catalogues.list()?, format),
            Self::Remove { url } => remove(home, &catalogues, &url),
        }
    }
}

fn open(home: &Home) -> Result<Catalogues> {
    home.folder(FOLDER).map(Catalogues::open)
}

fn fetch(catalogues: &Catalogues, url: &str) -> Result<Catalogue> {
    let catalogue = catalogues.fetch(url)?;
    for dropped in catalogue.dropped.iter().take(20) {
        output::note(&text::line(&format!(
            "warning: {} of {} is left out: {}",
            dropped.row, catalogue.url, dropped.cause
        )));
    }
    Ok(catalogue)
}

fn fetch_public(catalogues: &Catalogues) -> Result<Catalogue> {
    output::note(&format!("No catalogue has been added, so the public one is fetched: {PUBLIC}"));
    fetch(catalogues, PUBLIC)
}

/// The row of `id`, as its catalogue has it now, or as it last had it if it cannot be reached.
pub fn find(home: &Home, kind: Kind, id: &str, only: Option<&str>) -> Result<Row> {
    let catalogues = open(home)?;
    let mut known = match only {
        Some(url) => vec![catalogues.get(url)?],
        None => catalogues.list()?,
    };
    if known.is_empty() {
        let explain =
            |failure: Error| Error { message: format!("{id} is no directory here, and {failure}"), ..failure };
        known.push(fetch_public(&catalogues).map_err(explain)?);
    } else {
        let listed = known.iter().any(|catalogue| catalogue.row(kind, id).is_some());
        for catalogue in known.iter_mut().filter(|catalogue| !listed || catalogue.row(kind, id).is_some()) {
            match catalogues.fetch(&catalogue.url) {
                Ok(current) => *catalogue = current,
                Err(error) => output::note(&text::line(&format!(
                    "warning: {error}; using the copy of {}",
                    time::format(catalogue.fetched_at)
                ))),
            }
        }
    }
    match &known.iter().filter_map(|catalogue| catalogue.row(kind, id)).collect::<Vec<_>>()[..] {
        [row] => Ok((*row).clone()),
        [] => {
            let dropped = known.iter().flat_map(|catalogue| &catalogue.dropped).find(|dropped| dropped.row == id);
            let hint = dropped.map_or_else(
                || "; `aumos-supervisor catalogue search` shows what is listed".into(),
                |dropped| format!(" in a row that can be read: {}", dropped.cause),
            );
            Err(PackageError::NotListed { id: id.into(), hint }.into())
        }
        rows => {
            Err(PackageError::Ambiguous { id: id.into(), urls: rows.iter().map(|row| row.catalogue.clone()).collect() }
                .into())
        }
    }
}

/// For the service: fetches again each added catalogue that is a day old, so that withdrawals arrive unasked.
pub fn refresh_old_catalogues(home: &Home) -> Result {
    let catalogues = Catalogues::open(home.path().join(FOLDER));
    let is_old = |catalogue: &Catalogue| time::now().duration_since(catalogue.fetched_at).as_hours() >= 24;
    let fetched: Vec<_> = catalogues.list()?.into_iter().filter(is_old).map(|old| catalogues.fetch(&old.url)).collect();
    Ok(fetched.into_iter().try_for_each(|fetched| fetched.map(drop))?)
}

/// The `source.json` that a catalogue pins for `id`, unless it has been withdrawn.
pub fn fetch_source(home: &Home, id: &str) -> Result<Vec<u8>> {
    let row = find(home, Kind::Source, id, None)?;
    let origin = Origin::listed(row.clone());
    warn(&check_withdrawals(home, &row.id, &row.version, &origin)?);
    output::note(&text::line(&format!("{} {} is {origin}", row.id, row.version)));
    Ok(open(home)?.download_source(&row)?)
}

fn report(catalogues: &[Catalogue], format: Format) -> Result {
    let count = |catalogue: &Catalogue, kind| catalogue.rows.iter().filter(|row| row.kind == kind).count();
    let summary = |catalogue: &Catalogue| {
        json!({
            "url": catalogue.url,
            "commit": catalogue.commit,
            "fetchedAt": time::format(catalogue.fetched_at),
            "managers": count(catalogue, Kind::Manager),
            "sources": count(catalogue, Kind::Source),
            "withdrawalList": catalogue.has_withdrawal_list,
            "dropped": catalogue.dropped,
        })
    };
    format.print(&catalogues.iter().map(summary).collect::<Vec<Value>>(), || {
        if catalogues.is_empty() {
            return format!("No catalogue has been added. The public one is fetched when it is first needed: {PUBLIC}");
        }
        let rows = catalogues.iter().map(|catalogue| {
            let list = if catalogue.has_withdrawal_list { "yes" } else { "none" };
            let [managers, sources] = [Kind::Manager, Kind::Source].map(|kind| count(catalogue, kind).to_string());
            [catalogue.url.clone(), managers, sources, list.into(), time::format(catalogue.fetched_at)]
        });
        output::table(["CATALOGUE", "MANAGERS", "SOURCES", "WITHDRAWAL LIST", "FETCHED"], rows)
    })
}

fn search(catalogues: &Catalogues, words: &[String], format: Format) -> Result {
    let mut known = catalogues.list()?;
    if known.is_empty() {
        known.push(fetch_public(catalogues)?);
    }
    let rows = known.iter().flat_map(|catalogue| &catalogue.rows).filter(|row| row.matches(words));
    let withdrawn =
        |row: &Row| matches!(catalogues.check(&row.id, &row.version, None), Err(PackageError::Withdrawn { .. }));
    let rows: Vec<(&Row, bool)> = rows.map(|row| (row, withdrawn(row))).collect();
    let as_json = rows.iter().map(|(row, withdrawn)| {
        let mut row = json!(row);
        row["withdrawn"] = (*withdrawn).into();
        row
    });
    format.print(&as_json.collect::<Vec<_>>(), || {
        if rows.is_empty() {
            return "Nothing matches. `aumos-supervisor catalogue refresh` fetches the newest rows.".into();
        }
        let rows = rows.iter().map(|(row, withdrawn)| {
            let kind = if row.kind == Kind::Manager { "manager" } else { "source" };
            let version = format!("{}{}", row.version, if *withdrawn { " (withdrawn)" } else { "" });
            let publisher = super::sheet::clip(row.publisher.as_deref().unwrap_or("-"), 30);
            [row.id.clone(), version, kind.into(), publisher, super::sheet::clip(&row.description, 70)]
        });
        output::table(["ID", "VERSION", "KIND", "PUBLISHER", "DESCRIPTION"], rows)
    })
}

/// One catalogue that cannot be reached does not keep the others from being refreshed.
fn refresh(home: &Home, catalogues: &Catalogues, format: Format) -> Result {
    let known = catalogues.list()?;
    if known.is_empty() {
        fetch_public(catalogues)?;
    }
    let failures: Vec<Error> = known.iter().filter_map(|catalogue| fetch(catalogues, &catalogue.url).err()).collect();
    report(&catalogues.list()?, format)?;
    for instance in home.open_fund()?.instances()? {
        match catalogues.check(&instance.package.id, &instance.package.version, None) {
            Ok(notices) => warn(&notices),
            Err(error) => output::note(&text::line(&format!("warning: {} will not run: {error}", instance.name))),
        }
    }
    let messages: Vec<String> = failures.iter().map(|failure| text::line(&failure.message)).collect();
    failures
        .first()
        .map_or(Ok(()), |first| Err(Error::new(first.code, messages.join("\n")).with_status(crate::Status::Failed)))
}

fn remove(home: &Home, catalogues: &Catalogues, url: &str) -> Result {
    let catalogue = catalogues.get(url)?;
    for instance in home.open_fund()?.instances()? {
        if Origin::of(&instance.package)?.catalogue() == Some(&catalogue.url) {
            let message =
                format!("{} came from {url} and needs its withdrawal list; remove that instance first", instance.name);
            return Err(Error::new(Code::CatalogueInUse, message));
        }
    }
    catalogues.remove(&catalogue)?;
    output::text(&format!("Removed {}.", catalogue.url))
}
